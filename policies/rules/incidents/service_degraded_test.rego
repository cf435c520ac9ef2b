package ecsaudit.rules.service_degraded_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.service_degraded as rule

_below_desired(health) := fixture.service({"health": object.union({"running_count": 1}, health)})

_with_change(age) := {"deployments": [{
	"primary": true,
	"revision": fixture.revision(5),
	"state": "COMPLETED",
	"created_at": fixture.now - 86400,
	"updated_at": fixture.now - age,
}]}

_problem_event(age) := {"problem_events": [{"at": fixture.now - age, "message": "(service web) was unable to place a task: insufficient memory."}]}

test_fires_after_15_minutes if {
	document := _below_desired(_with_change(1000))
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "only 1 of 2 tasks")
}

test_fires_when_the_problem_is_older_than_the_last_change if {
	document := _below_desired(object.union(_with_change(20), _problem_event(1000)))
	finding := fixture.only(rule.finding) with input as document
	contains(finding.cause, "enough room")
}

test_fires_as_a_note_when_the_plan_lowers_the_count if {
	plan := {"action": "update", "touched": true, "changed_settings": ["desired_count"]}
	document := object.union(_below_desired({}), {"plan": plan, "declared": {"service": {"desired_count": 1}}})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "note"
}

test_no_finding_when_it_has_not_lasted[name] if {
	some name, health in {
		"scaling out": _with_change(20),
		"a new problem": object.union(_with_change(600), _problem_event(590)),
		"an earlier problem": object.union_n([_with_change(20), _problem_event(5000), {"steady_at": fixture.now - 4000}]),
		"a task has just stopped": {"stopped_tasks": [fixture.stopped({})]},
		"all run": {"running_count": 2},
	}
	document := _below_desired(health)
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_a_task_set_at_half_scale if {
	document := object.union(_below_desired({}), {"running": {"service": {"task_sets": [{"status": "PRIMARY", "scale": 50}]}}})
	count(rule.finding) == 0 with input as document
}
