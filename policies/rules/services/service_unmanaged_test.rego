package ecsaudit.rules.service_unmanaged_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.service_unmanaged as rule

_unmanaged := fixture.without(fixture.service({}), ["tool"])

test_fires_for_a_service_in_no_input if {
	finding := fixture.only(rule.finding) with input as _unmanaged
	contains(finding.message, "no input manages it")
}

test_fires_as_a_note_for_cloudformation if {
	document := object.union(_unmanaged, {"health": {"stack": "billing"}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
	contains(finding.message, "stack billing")
}

test_fires_as_a_note_for_ecs_itself if {
	document := object.union(_unmanaged, {"health": {"owned_by_ecs": true}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
}

test_no_finding_for_a_managed_service if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_skips_when_an_input_was_not_read if {
	document := object.union(_unmanaged, {"unknown": {"all_services": "unread"}})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "unread")
}
