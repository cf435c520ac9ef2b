package ecsaudit.rules.logging_blocks_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.logging_blocks as rule

test_fires_for_blocking if {
	document := fixture.with_container({"log_mode": "blocking"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "blocking mode")
}

test_no_finding_for_non_blocking if {
	document := fixture.with_container({"log_mode": "non-blocking"})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_not_set if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}
