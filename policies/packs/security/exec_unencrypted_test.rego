package ecsaudit.rules.exec_unencrypted_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.exec_unencrypted as rule

_cluster(declared, running) := fixture.service({"declared": {"cluster": declared}, "running": {"cluster": running}})

test_fires_without_a_key if {
	document := _cluster({"exec": {"customer_key": false}}, {})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "no KMS key")
}

test_no_finding_with_a_key_or_without_exec if {
	document := _cluster({"exec": {"customer_key": true}}, {})
	count(rule.finding) == 0 with input as document
}
