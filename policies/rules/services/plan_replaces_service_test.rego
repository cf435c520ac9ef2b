package ecsaudit.rules.plan_replaces_service_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plan_replaces_service as rule

test_fires_with_the_attribute if {
	document := fixture.plan({"plan": {"action": "replace", "forced_by": ["name"]}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "because name cannot")
	finding.at == "name"
}

test_fires_for_a_tainted_service if {
	document := fixture.plan({"plan": {"action": "replace", "reason": "replace_because_tainted"}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "tainted")
}

test_fires_for_an_unfamiliar_reason if {
	document := fixture.plan({"plan": {"action": "replace", "reason": "other"}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "The apply replaces web. All")
}

test_fires_for_a_new_address if {
	document := fixture.plan({"plan": {"action": "create", "destroyed_as": "aws_ecs_service.old"}})
	finding := fixture.only(rule.finding) with input as document
	finding.fix == "moved"
}

test_no_finding_for_an_update if {
	document := fixture.plan({"plan": {"action": "update", "touched": true, "sets_revision": true}})
	count(rule.finding) == 0 with input as document
}
