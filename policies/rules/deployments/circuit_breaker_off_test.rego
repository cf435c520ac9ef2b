package ecsaudit.rules.circuit_breaker_off_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.circuit_breaker_off as rule

_disabled_breaker := fixture.with_settings({"circuit_breaker": {"enabled": false}})

test_fires_with_neither_breaker_nor_alarms if {
	finding := fixture.only(rule.finding) with input as _disabled_breaker
	contains(finding.message, "no circuit breaker")
}

test_no_finding_with_the_breaker if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_no_finding_with_alarms if {
	document := object.union(_disabled_breaker, {"declared": {"service": {"alarms": {"enabled": true}}}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_blue_green if {
	document := object.union(_disabled_breaker, {"declared": {"service": {"strategy": "BLUE_GREEN"}}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_behind_a_classic_load_balancer if {
	document := object.union(_disabled_breaker, {"target_groups": {"arn:web": {"classic": true}}})
	count(rule.finding) == 0 with input as document
}
