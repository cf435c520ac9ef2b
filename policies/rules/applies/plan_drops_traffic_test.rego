package ecsaudit.rules.plan_drops_traffic_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plan_drops_traffic as rule

_rule := "aws_lb_listener_rule.web"

_dropped_traffic := {"group": "arn:web", "before": [_rule], "after": []}

_plan(traffic, overrides) := fixture.plan(object.union({"plan": {"traffic": traffic}}, overrides))

_pair := {"load_balancers": [{"group": "arn:blue", "alternate": "arn:web"}]}

_with_weight_shift(held, other) := _plan(
	[
		object.union(_dropped_traffic, {"targets": held, "shifted_by": _rule}),
		{"group": "arn:blue", "before": [], "after": [_rule], "targets": other},
	],
	{"plan": {"before": _pair}, "declared": {"service": _pair}, "running": {"service": _pair}},
)

test_fires_when_the_last_rule_is_deleted if {
	finding := fixture.only(rule.finding) with input as _plan([_dropped_traffic], {})
	endswith(finding.message, "Now, that traffic comes from aws_lb_listener_rule.web.")
}

test_fires_when_the_weights_go_back_to_the_empty_group if {
	finding := fixture.only(rule.finding) with input as _with_weight_shift(2, 0)
	finding.paste == "lifecycle {\n  ignore_changes = [action]\n}"
}

test_no_finding_when_the_other_group_has_tasks if {
	count(rule.finding) == 0 with input as _with_weight_shift(0, 2)
	count(rule.finding) == 0 with input as _with_weight_shift(2, 2)
}

test_no_finding_when_another_rule_stays if {
	count(rule.finding) == 0 with input as _plan([object.union(_dropped_traffic, {"after": ["arn:rule"]})], {})
}

test_no_finding_when_the_service_moves_or_stops if {
	moves := {"plan": {"sets_load_balancers": true}, "declared": {"service": {"load_balancers": [{"group": "arn:new"}]}}}
	count(rule.finding) == 0 with input as _plan([_dropped_traffic], moves)
	count(rule.finding) == 0 with input as _plan([_dropped_traffic], {"declared": {"service": {"desired_count": 0}}})
}
