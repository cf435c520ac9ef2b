package ecsaudit.rules.public_ip_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.public_ip as rule

test_fires_for_the_service if {
	document := fixture.with_settings({"network": {"public_ip": true}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Found in the code and in AWS")
}

test_fires_for_a_task_set if {
	document := fixture.service({"running": {"service": {"task_sets": [{"public_ip": true}]}}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Found in AWS")
}

test_no_finding_for_private_tasks if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_skips_an_unknown_setting if {
	document := json.remove(fixture.service({}), ["declared/service/network/public_ip"])
	count(rule.skip) == 1 with input as document
}
