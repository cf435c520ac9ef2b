package ecsaudit.rules.privileged_container_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.privileged_container as rule

_privileged := {"definition": {"containers": [fixture.container({"privileged": true})]}}

test_fires_once_when_both_sides_have_it if {
	document := fixture.with_container({"privileged": true})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Found in the code and in AWS.")
}

test_fires_for_the_running_side if {
	document := fixture.service({"running": _privileged})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Found in AWS (web:5).")
	finding.at == "task_definition"
}

test_fires_for_the_declared_side if {
	document := fixture.service({"declared": _privileged})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Found in the code.")
}

test_fires_as_a_note_when_the_plan_repairs_it if {
	document := object.union(
		fixture.service({"running": _privileged}),
		{"plan": {"action": "update", "touched": true, "sets_revision": true}},
	)
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "note"
}

test_no_finding_for_an_ordinary_container if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_skips_an_unknown_value if {
	document := fixture.with_container({"unknown_settings": ["privileged"]})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "privileged of container app")
}
