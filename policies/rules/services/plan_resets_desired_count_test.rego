package ecsaudit.rules.plan_resets_desired_count_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plan_resets_desired_count as rule

_with_live_count(number) := fixture.plan({
	"plan": {"action": "update", "before": {"desired_count": number}},
	"running": {"service": {"desired_count": number}},
})

test_fires_when_lowering if {
	document := object.union(_with_live_count(9), {"autoscaled": true})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "to 9 tasks, and the apply lowers that to 2")
}

test_no_finding_when_raising if {
	document := object.union(_with_live_count(1), {"autoscaled": true})
	count(rule.finding) == 0 with input as document
}

test_no_finding_without_auto_scaling if {
	document := object.union(_with_live_count(9), {"autoscaled": false})
	count(rule.finding) == 0 with input as document
}

test_skips_when_auto_scaling_is_unknown if {
	document := object.union(_with_live_count(9), {"unknown": {"autoscaling": "offline"}})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "offline")
}
