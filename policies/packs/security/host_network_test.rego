package ecsaudit.rules.host_network_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.host_network as rule

test_fires_for_host if {
	document := fixture.with_definition({"network_mode": "host"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "networkMode is host")
}

test_no_finding_for_bridge if {
	document := fixture.with_definition({"network_mode": "bridge"})
	count(rule.finding) == 0 with input as document
}
