package ecsaudit.rules.service_managed_twice_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.service_managed_twice as rule

_with_other_owner := {"input": "b.tfstate", "resource": "aws_ecs_service.site"}

test_fires_for_separate_states if {
	document := fixture.service({"also_managed_by": [object.union(_with_other_owner, {"separate": true})]})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "aws_ecs_service.site in b.tfstate")
}

test_no_finding_for_one_state if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_skips_without_lineages if {
	document := fixture.service({"also_managed_by": [_with_other_owner]})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "raw states")
}
