package ecsaudit.rules.efs_unencrypted_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.efs_unencrypted as rule

test_fires_without_encryption if {
	document := fixture.with_definition({"volumes": [{"name": "data", "efs": true, "transit_encryption": false}]})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "EFS volume data")
}

test_no_finding_with_encryption if {
	document := fixture.with_definition({"volumes": [{"name": "data", "efs": true, "transit_encryption": true}]})
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_another_kind_of_volume if {
	document := fixture.with_definition({"volumes": [{"name": "data", "efs": false, "transit_encryption": false}]})
	count(rule.finding) == 0 with input as document
}

test_skips_an_unknown_setting if {
	document := fixture.service({"declared": {"definition": {"volumes": [{"name": "data", "efs": true}]}}})
	count(rule.finding) == 0 with input as document
	count(rule.skip) == 1 with input as document
}
