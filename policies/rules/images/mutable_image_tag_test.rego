package ecsaudit.rules.mutable_image_tag_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.mutable_image_tag as rule

_floating := {"containers": [fixture.container({"image": fixture.image("latest")})]}

test_fires_once_for_both_sides if {
	document := fixture.with_definition(_floating)
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "the floating tag web:latest")
	finding.at == "definition.container_definitions.image"
}

test_fires_for_no_tag if {
	document := fixture.without(fixture.service({}), ["declared/definition/containers/0/image/tag"])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "(no tag means latest)")
}

test_fires_for_what_only_ci_registered if {
	document := fixture.service({"running": {"definition": _floating}})
	finding := fixture.only(rule.finding) with input as document
	finding.at == "task_definition"
}

test_fires_as_a_note_when_the_plan_pins_it if {
	document := object.union(
		fixture.service({"running": {"definition": _floating}}),
		{"plan": {"action": "update", "touched": true, "sets_revision": true}},
	)
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "note"
}

test_no_finding_for_a_version if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_disabled if {
	document := fixture.with_container({"image": fixture.image("latest"), "version_consistency": "disabled"})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_enabled if {
	document := fixture.with_container({"image": fixture.image("latest"), "version_consistency": "enabled"})
	count(rule.finding) == 0 with input as document
}

test_skips_an_unknown_tag if {
	document := fixture.with_container({"image": {"version_known": false}})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "tag of container app")
}
