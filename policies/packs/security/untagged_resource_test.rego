package ecsaudit.rules.untagged_resource_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.untagged_resource as rule

test_fires_for_a_service if {
	document := fixture.without(fixture.service({}), ["running/service/tags/team"])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Found in AWS")
}

test_fires_for_a_definition_with_only_system_tags if {
	document := fixture.without(fixture.service({"declared": {"definition": {"tags": {"aws:x": "y"}}}}), ["declared/definition/tags/team"])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "task definition of web, there are no tags")
}

test_no_finding_with_tags if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}
