package ecsaudit.rules.plaintext_secret_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plaintext_secret as rule

test_fires_for_a_credential if {
	document := fixture.with_container({"environment": [{"name": "DB_PASSWORD", "credential": true}]})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "variable DB_PASSWORD")
	finding.container == "app"
}

test_no_finding_for_a_setting if {
	document := fixture.with_container({"environment": [{"name": "TOKEN_TTL", "credential": false}]})
	count(rule.finding) == 0 with input as document
}

test_skips_an_unknown_value if {
	document := fixture.with_container({"environment": [{"name": "DB_SECRET"}]})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "DB_SECRET")
}
