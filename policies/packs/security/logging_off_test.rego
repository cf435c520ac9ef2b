package ecsaudit.rules.logging_off_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.logging_off as rule

test_fires_without_a_driver if {
	document := fixture.without(fixture.service({}), ["declared/definition/containers/0/log_driver"])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "no log driver")
}

test_no_finding_with_one if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}
