package ecsaudit.rules.termination_protection_off_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.termination_protection_off as rule

test_fires_when_off if {
	document := fixture.service({"running": {"capacity_provider": {"termination_protection": false}}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "no managed termination")
}

test_no_finding_when_on if {
	document := fixture.service({"running": {"capacity_provider": {"termination_protection": true}}})
	count(rule.finding) == 0 with input as document
}
