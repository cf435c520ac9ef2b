package ecsaudit.rules.target_group_drift_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.target_group_drift as rule

_attachment(group) := {"group": group, "container": "app", "port": 8080}

_running(attachments) := fixture.service({
	"running": {"service": {"load_balancers": attachments}},
	"target_groups": {"arn:other": {"name": "other", "referenced": false}},
})

_pair(first, second) := {"service": {"load_balancers": [object.union(_attachment(first), {"alternate": second})]}}

_drift := _running([_attachment("arn:other"), _attachment("arn:web")])

_with_ignore_changes := {"source": {"service_ignores": ["load_balancer"]}}

test_fires_for_an_added_attachment if {
	finding := fixture.only(rule.finding) with input as _drift
	finding.differences[0].running == "other (app:8080), web (app:8080)"
}

test_fires_for_one_that_the_hcl_no_longer_has if {
	document := fixture.service({"source": {"load_balancers": []}})
	finding := fixture.only(rule.finding) with input as document
	finding.differences[0].declared == "no load balancer"
}

test_fires_for_an_unused_group_of_a_service_that_ignores_them if {
	document := object.union(_running([_attachment("arn:other")]), _with_ignore_changes)
	finding := fixture.only(rule.finding) with input as document
	finding.fix == "unused"
}

test_no_finding_for_an_addition_that_is_ignored if {
	document := object.union(_drift, _with_ignore_changes)
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_a_pair_swaps_groups if {
	document := object.union(_drift, {"declared": _pair("arn:web", "arn:other"), "running": _pair("arn:other", "arn:web")})
	count(rule.finding) == 0 with input as document
}

test_no_finding_under_code_deploy if {
	document := object.union(_drift, {"running": {"service": {"controller": "CODE_DEPLOY"}}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_the_plan_sets_them if {
	document := object.union(_drift, {"plan": {"touched": true, "sets_load_balancers": true}, "declared": {"service": {"load_balancers": []}}})
	count(rule.finding) == 0 with input as document
}
