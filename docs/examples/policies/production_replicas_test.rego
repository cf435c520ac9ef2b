package ecsaudit.rules.production_replicas_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.production_replicas as rule

test_fires_for_one_task if {
	count(rule.finding) == 1 with input as fixture.with_settings({"desired_count": 1})
}

test_no_finding_outside_production if {
	document := object.union(fixture.with_settings({"desired_count": 1}), {"cluster": "staging"})
	count(rule.finding) == 0 with input as document
}
