package ecsaudit.rules.plan_deletes_in_use_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plan_deletes_in_use as rule

_group := {
	"kind": "target_group", "resource": "aws_lb_target_group.web", "replaced": true, "keeps_name": true, "first": true,
	"users": [{"resource": "aws_lb_listener_rule.web", "moves": true, "depends": true}],
}

_deletion(overrides) := fixture.plan({"plan": {"deletions": [object.union(_group, overrides)]}})

test_fires_when_the_old_group_is_deleted_first if {
	finding := fixture.only(rule.finding) with input as _deletion({})
	finding.level == "error"
	finding.paste == "name_prefix = \"tg-\"\nlifecycle {\n  create_before_destroy = true\n}"
}

test_fires_in_any_order_for_a_rule_that_stays if {
	document := _deletion({"first": false, "users": [{"resource": "arn:rule", "moves": false, "depends": false}]})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
	not finding.paste
}

test_fires_as_a_warning_when_the_order_is_in_the_state if {
	finding := fixture.only(rule.finding) with input as fixture.without(_deletion({"replaced": false}), ["plan/deletions/0/first"])
	finding.level == "warning"
}

test_no_finding_when_the_new_group_comes_first if {
	count(rule.finding) == 0 with input as _deletion({"first": false})
}

test_no_finding_when_the_rule_moves_at_the_same_time if {
	count(rule.finding) == 0 with input as _deletion({"users": [{"resource": "aws_lb_listener_rule.web", "moves": true, "depends": false}]})
}

test_no_finding_for_a_cloud_map_service_without_tasks if {
	count(rule.finding) == 0 with input as object.union(_deletion({"kind": "cloud_map_service"}), {"health": {"running_count": 0}})
}
