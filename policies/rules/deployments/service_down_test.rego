package ecsaudit.rules.service_down_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.service_down as rule

_without_tasks(deployment, events) := fixture.service({"health": {
	"running_count": 0,
	"unsteady_events": events,
	"deployments": [object.union(
		{"primary": true, "revision": fixture.revision(5), "state": "COMPLETED", "created_at": _past_time(86400)},
		deployment,
	)],
}})

_past_time(seconds) := fixture.now - seconds

_with_external_controller(scale) := fixture.service({
	"health": {"running_count": 0, "deployments": []},
	"running": {"service": {
		"controller": "EXTERNAL",
		"task_sets": [{"status": "PRIMARY", "scale": scale, "created_at": _past_time(86400)}],
	}},
})

test_fires_with_no_task if {
	document := fixture.service({"health": {"running_count": 0}})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "error"
	contains(finding.message, "Its desired count is 2")
}

test_fires_as_a_warning_in_a_plan_about_something_else if {
	document := fixture.plan({"health": {"running_count": 0}})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "warning"
}

test_no_finding_with_one_task if {
	document := fixture.service({"health": {"running_count": 1}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_scaled_to_zero if {
	document := object.union(fixture.with_settings({"desired_count": 0}), {"health": {"running_count": 0}})
	count(rule.finding) == 0 with input as document
}

test_fires_during_a_long_rollout if {
	count(rule.finding) == 1 with input as _without_tasks({"state": "IN_PROGRESS", "created_at": _past_time(660)}, [])
}

test_fires_early_when_tasks_fail_to_start if {
	count(rule.finding) == 1 with input as _without_tasks({"state": "IN_PROGRESS", "created_at": _past_time(120), "failed_tasks": 2}, [])
}

test_fires_early_when_no_task_can_be_placed if {
	event := {"at": _past_time(60), "message": "(service web) was unable to place a task."}
	count(rule.finding) == 1 with input as _without_tasks({"updated_at": _past_time(120)}, [event])
}

test_fires_when_tasks_keep_starting_and_stopping if {
	event := {"at": _past_time(900), "message": "(service web) has started 1 tasks: (task 1)."}
	count(rule.finding) == 1 with input as _without_tasks({"updated_at": _past_time(20)}, [event])
}

test_fires_for_a_task_set_that_has_desired_tasks if {
	count(rule.finding) == 1 with input as _with_external_controller(1)
}

test_no_finding_for_a_task_set_at_zero_percent if {
	count(rule.finding) == 0 with input as _with_external_controller(0)
}

test_no_finding_when_a_rollout_has_just_begun if {
	count(rule.finding) == 0 with input as _without_tasks({"state": "IN_PROGRESS", "created_at": _past_time(540)}, [])
}

test_no_finding_when_the_count_has_just_risen if {
	event := {"at": _past_time(2), "message": "(service web) has started 1 tasks: (task 1)."}
	count(rule.finding) == 0 with input as _without_tasks({"updated_at": _past_time(5)}, [event])
}

test_no_finding_when_just_created_behind_a_classic_load_balancer if {
	document := fixture.without(_without_tasks({"created_at": _past_time(120)}, []), ["health/deployments/0/state"])
	count(rule.finding) == 0 with input as document
}

test_fires_with_occurred_at_of_the_outage[name] if {
	some name, [state, health, expected] in {
		"steady after the deployment": ["COMPLETED", {"steady_at": _past_time(7200)}, _past_time(7200)],
		"steady before an unfinished deployment": ["IN_PROGRESS", {"steady_at": _past_time(90000)}, _past_time(90000)],
		"no steady event": ["COMPLETED", {}, _past_time(86400)],
	}
	document := object.union(_without_tasks({"state": state}, []), {"health": health})
	finding := fixture.only(rule.finding) with input as document
	finding.occurred_at == expected
}

test_skips_while_starting_if_stopped_tasks_are_unknown if {
	document := object.union(_without_tasks({"updated_at": _past_time(5)}, []), {"unknown": {"stopped_tasks": "denied"}})
	rule.skip == {"denied"} with input as document
}
