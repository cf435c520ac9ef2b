package ecsaudit.rules.root_user_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.root_user as rule

test_fires_for_root if {
	document := fixture.with_container({"user": "root"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Container app")
}

test_fires_for_zero_with_a_group if {
	document := fixture.with_container({"user": "0:1000"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Container app")
}

test_fires_for_an_administrator if {
	document := fixture.with_container({"user": "ContainerAdministrator"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Container app")
}

test_fires_when_not_set if {
	document := fixture.without(fixture.service({}), ["running/definition/containers/0/user"])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Container app")
}

test_no_finding_for_a_user_in_the_root_group if {
	document := fixture.with_container({"user": "1000:0"})
	count(rule.finding) == 0 with input as document
}
