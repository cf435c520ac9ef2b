package ecsaudit.rules.target_group_mismatch_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.target_group_mismatch as rule

_moved := {"containers": [fixture.container({"ports": [{"from": 9090, "to": 9090}]})]}

_registration_plan := fixture.plan({"plan": {"touched": true, "registers": true}, "declared": {"definition": _moved}})

test_fires_for_a_port if {
	document := fixture.with_container({"ports": [{"from": 9090, "to": 9090}]})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "maps only 9090")
}

test_fires_for_a_container if {
	document := fixture.with_container({"name": "api"})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "no such container (it has api)")
}

test_fires_for_a_target_type if {
	document := fixture.service({"target_groups": {"arn:web": {"target_type": "instance"}}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "which needs ip")
}

test_fires_for_the_planned_definition if {
	document := object.union(_registration_plan, {"plan": {"action": "update", "touched": true, "sets_revision": true}})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "error"
	contains(finding.message, "9090")
}

test_fires_as_a_warning_for_an_undeployed_revision if {
	finding := fixture.only(rule.finding) with input as _registration_plan
	finding.at_most == "warning"
	contains(finding.message, "CI's next release")
}

test_no_finding_within_a_port_range if {
	document := fixture.with_container({"ports": [{"from": 8000, "to": 8100}]})
	count(rule.finding) == 0 with input as document
}

test_skips_unknown_ports if {
	document := fixture.with_container({"ports": [], "unknown_settings": ["portMappings"]})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "ports of container app")
}

test_skips_a_group_whose_type_is_unknown if {
	document := fixture.without(fixture.service({}), ["target_groups/arn:web/target_type"])
	rule.skip == {"the target type of group web is unknown"} with input as document
}

test_skips_an_unknown_group if {
	document := fixture.plan({
		"plan": {"sets_load_balancers": true},
		"link": {"unknown_groups": true},
		"declared": {"service": {"load_balancers": [{"container": "app", "port": 8080}]}},
	})
	count(rule.skip) == 1 with input as document
}
