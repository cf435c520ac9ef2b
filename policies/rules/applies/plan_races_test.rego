package ecsaudit.rules.plan_races_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plan_races as rule

_listener := {"kind": "listener", "resource": "aws_lb_listener.http", "group": "arn:web"}

_unordered := object.union(_listener, {"ordered": false, "dependent": "aws_ecs_service.web", "dependency": "aws_lb_listener.http"})

_plan(waits) := fixture.plan({"plan": {"waits": waits}})

test_fires_with_the_line_to_add if {
	finding := fixture.only(rule.finding) with input as _plan([_unordered])
	finding.paste == "depends_on = [aws_lb_listener.http]"
}

test_fires_with_other_advice_where_that_makes_a_cycle if {
	finding := fixture.only(rule.finding) with input as _plan([object.union(_listener, {"ordered": false})])
	finding.fix == "cycle"
}

test_fires_for_two_definitions_of_a_family if {
	finding := fixture.only(rule.finding) with input as _plan([{"kind": "definition", "resource": "aws_ecs_task_definition.job", "ordered": false}])
	finding.at == "definition.family"
}

test_no_finding_when_it_waits if {
	count(rule.finding) == 0 with input as _plan([object.union(_listener, {"ordered": true})])
}

test_no_finding_but_skipped_when_the_order_is_unknown if {
	count(rule.finding) == 0 with input as _plan([_listener])
	rule.skip == {"no HCL"} with input as _plan([object.union(_listener, {"unknown": "no HCL"})])
}
