package ecsaudit.rules.container_insights_off_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.container_insights_off as rule

_cluster(declared, running) := fixture.service({"declared": {"cluster": declared}, "running": {"cluster": running}})

test_fires_when_disabled if {
	document := _cluster({"container_insights": "enabled"}, {"container_insights": "disabled"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Found in AWS")
}

test_no_finding_when_enabled_or_enhanced if {
	document := _cluster({"container_insights": "enabled"}, {"container_insights": "enhanced"})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_the_account_turns_it_on if {
	document := _cluster({}, {"container_insights": "enabled"})
	count(rule.finding) == 0 with input as document
}
