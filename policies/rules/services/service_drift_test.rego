package ecsaudit.rules.service_drift_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.service_drift as rule

_with_difference(path) := fixture.service({"differences": {"service": [{"path": path, "declared": "1", "running": "2"}]}})

_public_ip_difference := _with_difference("network_configuration.assign_public_ip")

test_fires_for_a_setting if {
	finding := fixture.only(rule.finding) with input as _public_ip_difference
	finding.at == "network_configuration.assign_public_ip"
}

test_fires_for_a_count_that_nothing_scales if {
	document := object.union(_with_difference("desired_count"), {"autoscaled": false})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "desired_count")
}

test_fires_beside_an_ignored_sibling if {
	document := object.union(_public_ip_difference, {"source": {"service_ignores": ["network_configuration.subnets"]}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "assign_public_ip")
}

test_no_finding_for_an_autoscaled_count if {
	document := object.union(_with_difference("desired_count"), {"autoscaled": true})
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_an_ignored_block if {
	document := object.union(_public_ip_difference, {"source": {"service_ignores": ["network_configuration"]}})
	count(rule.finding) == 0 with input as document
}

test_skips_a_count_when_auto_scaling_is_unknown if {
	document := object.union(_with_difference("desired_count"), {"unknown": {"autoscaling": "denied"}})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "denied")
}

test_no_finding_for_what_the_plan_changes if {
	differences := {"service": [{"path": "enable_execute_command", "declared": "true", "running": "false"}]}
	count(rule.finding) == 1 with input as fixture.plan({"differences": differences})
	changing := fixture.plan({"differences": differences, "plan": {"changed_settings": ["enable_execute_command"]}})
	count(rule.finding) == 0 with input as changing
}
