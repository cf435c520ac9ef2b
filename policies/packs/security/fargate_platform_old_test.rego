package ecsaudit.rules.fargate_platform_old_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.fargate_platform_old as rule

test_fires_below_1_4 if {
	document := fixture.with_settings({"launch_type": "FARGATE", "platform_version": "1.3.0"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "platform 1.3.0")
}

test_fires_under_a_capacity_provider if {
	document := fixture.with_settings({"platform_version": "1.0.0"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "platform 1.0.0")
}

test_no_finding_for_1_4 if {
	document := fixture.with_settings({"platform_version": "1.4.0"})
	count(rule.finding) == 0 with input as document
}

test_no_finding_on_windows if {
	document := object.union(
		fixture.with_settings({"platform_version": "1.0.0"}),
		{"declared": {"definition": {"windows": true}}, "running": {"definition": {"windows": true}}},
	)
	count(rule.finding) == 0 with input as document
}
