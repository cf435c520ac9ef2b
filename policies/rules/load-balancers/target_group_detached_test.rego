package ecsaudit.rules.target_group_detached_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.target_group_detached as rule

_group(facts) := fixture.service({"target_groups": {"arn:web": facts}})

_attachment(group) := {"group": group, "container": "app", "port": 8080}

_new_group(facts) := fixture.plan({
	"plan": {"sets_load_balancers": true},
	"declared": {"service": {"load_balancers": [_attachment("new")]}},
	"target_groups": {"new": object.union({"name": "new", "planned": "create"}, facts)},
})

_pair := object.union(
	fixture.with_settings({"load_balancers": [{"group": "arn:web", "alternate": "arn:green"}]}),
	{"target_groups": {"arn:web": {"attached": false}, "arn:green": {"name": "green", "attached": true}}},
)

test_fires_for_a_group_without_a_load_balancer if {
	document := _group({"attached": false})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "error"
	contains(finding.message, "belongs to no load balancer")
}

test_fires_as_a_note_when_the_plan_attaches_it if {
	document := _group({"attached": false, "forwarded": true})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "note"
}

test_fires_as_a_warning_for_a_new_group if {
	document := _new_group({"forwarded": false})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}

test_no_finding_for_a_new_group_with_a_listener if {
	document := _new_group({"forwarded": true})
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_the_idle_half_of_a_pair if {
	count(rule.finding) == 0 with input as _pair
}

test_no_finding_for_the_idle_group_of_code_deploy if {
	document := object.union(_group({"attached": false}), {"running": {"service": {"controller": "CODE_DEPLOY"}}})
	count(rule.finding) == 0 with input as document
}

test_skips_a_new_group_without_the_hcl if {
	document := _new_group({})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "HCL")
}

test_asks_for_the_source_only_when_none_was_read if {
	document := fixture.plan({"link": {"unknown_groups": true}})
	rule.skip == {"a target group is unknown until the apply; the HCL was read, but does not show it"} with input as document
	without := object.union(fixture.without(document, ["source"]), {"unknown": {"source": "pass --source"}})
	rule.skip == {"a target group is unknown until the apply; pass --source"} with input as without
}
