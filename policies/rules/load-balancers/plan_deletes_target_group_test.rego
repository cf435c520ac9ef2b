package ecsaudit.rules.plan_deletes_target_group_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plan_deletes_target_group as rule

_deleted_group := fixture.plan({"target_groups": {"arn:web": {"planned": "delete"}}})

test_fires_when_the_service_keeps_the_group if {
	finding := fixture.only(rule.finding) with input as _deleted_group
	contains(finding.message, "deletes target group web (aws_lb_target_group.web)")
	finding.at == "target_group"
}

test_fires_for_a_service_in_no_input if {
	document := fixture.without(_deleted_group, ["plan", "declared/service"])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "stays attached")
}

test_no_finding_when_the_service_leaves_it if {
	document := object.union(_deleted_group, {"plan": {"touched": true, "sets_load_balancers": true}, "declared": {"service": {"load_balancers": []}}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_the_group_stays if {
	document := fixture.plan({})
	count(rule.finding) == 0 with input as document
}
