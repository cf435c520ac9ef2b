package ecsaudit.rules.rollback_unreported_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.rollback_unreported as rule

test_fires_without_waiting if {
	document := fixture.service({"declared": {"service": {"wait_for_steady_state": false}}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "will report success")
}

test_no_finding_when_waiting if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_no_finding_without_rollback if {
	document := object.union(
		fixture.with_settings({"circuit_breaker": {"rollback": false}}),
		{"declared": {"service": {"wait_for_steady_state": false}}},
	)
	count(rule.finding) == 0 with input as document
}
