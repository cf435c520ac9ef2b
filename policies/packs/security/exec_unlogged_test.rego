package ecsaudit.rules.exec_unlogged_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.exec_unlogged as rule

_cluster(declared, running) := fixture.service({"declared": {"cluster": declared}, "running": {"cluster": running}})

test_fires_for_none if {
	document := _cluster({"exec": {"logging": "NONE"}}, {})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "does not log")
}

test_no_finding_for_default if {
	document := _cluster({"exec": {"logging": "DEFAULT"}}, {})
	count(rule.finding) == 0 with input as document
}
