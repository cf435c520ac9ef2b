package ecsaudit.rules.shared_task_role_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.shared_task_role as rule

test_fires_for_one_role if {
	document := fixture.with_definition({"task_role": "web-execution"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "both task role and execution role")
}

test_no_finding_for_two if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_none if {
	document := fixture.without(fixture.service({}), ["declared/definition/task_role", "declared/definition/execution_role"])
	count(rule.finding) == 0 with input as document
}
