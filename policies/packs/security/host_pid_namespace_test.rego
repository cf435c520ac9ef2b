package ecsaudit.rules.host_pid_namespace_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.host_pid_namespace as rule

test_fires_for_host if {
	document := fixture.with_definition({"pid_mode": "host"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "pidMode is host")
}

test_no_finding_for_task if {
	document := fixture.with_definition({"pid_mode": "task"})
	count(rule.finding) == 0 with input as document
}

test_skips_an_unknown_setting if {
	document := fixture.service({"declared": {"definition": {"unknown_settings": ["pidMode"]}}})
	count(rule.skip) == 1 with input as document
}
