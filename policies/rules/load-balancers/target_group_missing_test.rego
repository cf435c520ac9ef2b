package ecsaudit.rules.target_group_missing_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.target_group_missing as rule

_group(facts) := fixture.service({"target_groups": {"arn:web": facts}})

_attachment(group) := {"group": group, "container": "app", "port": 8080}

_old_group := fixture.service({"target_groups": {"arn:old": {"name": "old", "classic": false, "exists": false}}})

test_fires_for_the_live_service if {
	document := _group({"exists": false})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "error"
	contains(finding.message, "target group web, which does not exist")
}

test_fires_for_a_classic_load_balancer if {
	document := _group({"exists": false, "classic": true})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Classic load balancer web")
}

test_fires_for_the_alternate_group if {
	document := object.union(_old_group, {"running": {"service": {"load_balancers": [{"group": "arn:web", "alternate": "arn:old"}]}}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "group old")
}

test_fires_for_a_task_set if {
	document := object.union(_old_group, {"running": {"service": {"task_sets": [{"status": "ACTIVE", "load_balancers": [_attachment("arn:old")]}]}}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "group old")
}

test_fires_for_the_plan if {
	document := object.union(_old_group, {
		"plan": {"sets_load_balancers": true},
		"declared": {"service": {"load_balancers": [_attachment("arn:old")]}},
	})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "The apply will fail")
}

test_fires_as_a_note_when_the_plan_detaches_it if {
	document := object.union(
		_group({"exists": false}),
		{"plan": {"touched": true, "sets_load_balancers": true}, "declared": {"service": {"load_balancers": []}}},
	)
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "note"
}

test_no_finding_for_a_group_in_no_input if {
	document := fixture.without(fixture.service({}), ["target_groups/arn:web/resource"])
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_a_group_that_nothing_names_any_more if {
	count(rule.finding) == 0 with input as _old_group
}
