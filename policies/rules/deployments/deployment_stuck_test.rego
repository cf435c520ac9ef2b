package ecsaudit.rules.deployment_stuck_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.deployment_stuck as rule

_with_rollout(minutes) := fixture.service({"health": {"deployments": [{
	"primary": true,
	"revision": fixture.revision(5),
	"state": "IN_PROGRESS",
	"created_at": fixture.now - (minutes * 60),
}]}})

test_fires_after_an_hour if {
	document := _with_rollout(61)
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "since 2026-12-31 22:59 UTC")
}

test_fires_as_a_note_under_a_pause_hook if {
	document := object.union(_with_rollout(61), {"health": {"pauses": true}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
}

test_no_finding_within_an_hour if {
	document := _with_rollout(59)
	count(rule.finding) == 0 with input as document
}

test_no_finding_within_the_bake_time if {
	document := object.union(_with_rollout(170), {"health": {"bake_minutes": 120}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_a_rollback_has_just_resumed_an_old_deployment if {
	document := object.union(_with_rollout(9000), {"health": {"events": [{"at": fixture.now - 60, "message": "rolling back"}]}})
	count(rule.finding) == 0 with input as document
}

_with_task_set(age) := fixture.service({"running": {"service": {"task_sets": [
	{"status": "PRIMARY", "revision": fixture.revision(5), "stabilizing": false, "created_at": 1},
	{"status": "ACTIVE", "revision": fixture.revision(6), "stabilizing": true, "created_at": fixture.now - age},
]}}})

test_fires_for_a_task_set_that_never_stabilizes if {
	document := _with_task_set(7200)
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "a task set of web:6")
}

test_no_finding_for_a_recent_task_set if {
	document := _with_task_set(600)
	count(rule.finding) == 0 with input as document
}

_event(minutes, text) := {"at": fixture.now - (minutes * 60), "message": $"(service web) {text}"}

_placement_failure(minutes) := _event(minutes, "was unable to place a task. The closest matching has insufficient memory available.")

_with_events(minutes, running_count, problem, starts) := object.union(_with_rollout(minutes), {"health": {
	"pauses": true,
	"deployments": [object.union(_with_rollout(minutes).health.deployments[0], {"running_count": running_count})],
	"problem_events": [problem],
	"unsteady_events": [_event(start, "has started 1 tasks: (task 1).") | some start in starts],
}})

test_fires_as_warning_when_blocked[name] if {
	some name, document in {
		"no new task": _with_events(11, 0, _placement_failure(10), []),
		"still blocked after an hour": _with_events(70, 0, _placement_failure(69), []),
		"partial progress": _with_events(20, 1, _placement_failure(18), [19]),
		"deadlock": _with_events(20, 0, _event(19, "was unable to stop or start tasks during a deployment."), []),
	}
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}

test_no_finding_unless_blocked[name] if {
	some name, document in {
		"under ten minutes": _with_events(9, 0, _placement_failure(8), []),
		"event of an earlier deployment": _with_events(20, 0, _placement_failure(30), []),
		"capacity arrived": _with_events(20, 0, _placement_failure(19), [1]),
		"recent progress": _with_events(20, 1, _placement_failure(2), [3]),
		"task protection": _with_events(20, 2, _event(15, "was unable to scale in due to (reason 1 tasks under protection)"), [19]),
	}
	count(rule.finding) == 0 with input as document
}
