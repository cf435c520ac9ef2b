package ecsaudit.rules.task_definition_ignored_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.task_definition_ignored as rule

test_fires_for_the_service if {
	document := fixture.service({"source": {"service_ignores": ["task_definition"]}})
	finding := fixture.only(rule.finding) with input as document
	finding.at == "ignore_changes.task_definition"
}

test_fires_for_all if {
	document := fixture.service({"source": {"service_ignores": ["all"]}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "has task_definition in ignore_changes")
}

test_fires_for_the_definition if {
	document := fixture.service({"source": {"definition_ignores": ["container_definitions"]}})
	finding := fixture.only(rule.finding) with input as document
	finding.at == "definition.ignore_changes.container_definitions"
}

test_fires_as_a_note_once_acknowledged if {
	document := object.union(fixture.service({"source": {"service_ignores": ["task_definition"]}}), {"config": {"ci_owns": []}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
}

test_no_finding_for_other_attributes if {
	document := fixture.service({"source": {"service_ignores": ["desired_count", "task"]}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_under_code_deploy if {
	document := object.union(fixture.with_settings({"controller": "CODE_DEPLOY"}), {"source": {"service_ignores": ["task_definition"]}})
	count(rule.finding) == 0 with input as document
}

test_fires_as_a_note_in_a_plan_that_does_not_touch_it if {
	unchanged := fixture.plan({"source": {"service_ignores": ["task_definition"]}})
	touched := object.union(unchanged, {"plan": {"touched": true}})
	capped := fixture.only(rule.finding) with input as unchanged
	capped.at_most == "note"
	uncapped := fixture.only(rule.finding) with input as touched
	not uncapped.at_most
}
