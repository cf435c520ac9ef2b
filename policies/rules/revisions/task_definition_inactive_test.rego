package ecsaudit.rules.task_definition_inactive_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.task_definition_inactive as rule

test_fires_for_the_running_revision if {
	document := fixture.service({"running": {"definition": {"status": "INACTIVE"}}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "web runs web:5, which is deregistered")
}

test_fires_as_a_note_when_the_plan_changes_the_revision if {
	document := object.union(
		fixture.service({"running": {"definition": {"status": "INACTIVE"}}}),
		{"plan": {"action": "update", "touched": true, "sets_revision": true}},
	)
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "note"
}

test_fires_as_an_error_for_the_planned_revision if {
	document := fixture.plan({"plan": {"target_status": "INACTIVE"}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
}

test_no_finding_for_active_revisions if {
	document := fixture.plan({"plan": {"target_status": "ACTIVE"}})
	count(rule.finding) == 0 with input as document
}

_deregistered := {"revision": {"name": "web:4"}, "resource": "aws_ecs_task_definition.web"}

test_fires_for_a_revision_that_the_plan_deregisters if {
	document := fixture.plan({"plan": {"target_status": "ACTIVE", "deregistered": _deregistered}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
	contains(finding.message, "to web:4, but the change to aws_ecs_task_definition.web deregisters")
}

test_fires_once_when_it_is_deregistered_already if {
	document := fixture.plan({"plan": {"target_status": "INACTIVE", "deregistered": _deregistered}})
	count(rule.finding) == 1 with input as document
}
