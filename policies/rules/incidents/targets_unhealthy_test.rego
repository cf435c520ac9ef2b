package ecsaudit.rules.targets_unhealthy_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.targets_unhealthy as rule

_unhealthy := {
	"group": "arn:web",
	"state": "unhealthy",
	"reason": "Target.ResponseCodeMismatch",
	"description": "Health checks failed with these codes: [404]",
}

_target(state) := {"group": "arn:web", "state": state}

_replaced_task := fixture.stopped({"stop_code": "ServiceSchedulerInitiated", "reason": "Task failed ELB health checks in (target-group arn:web)"})

test_fires_as_an_error_when_none_is_healthy if {
	document := fixture.service({"health": {"targets": [_unhealthy]}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
	contains(finding.cause, "[404]")
}

test_fires_as_a_warning_when_some_are if {
	document := fixture.service({"health": {"targets": [_unhealthy, _target("healthy")]}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}

test_fires_between_two_replacements if {
	document := fixture.service({"health": {"targets": [_target("initial")], "stopped_tasks": [_replaced_task, _replaced_task, _replaced_task]}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
}

test_fires_as_a_warning_when_the_targets_are_not_known if {
	document := fixture.service({"unknown": {"target_health": "denied"}, "health": {"stopped_tasks": [_replaced_task, _replaced_task, _replaced_task]}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
	rule.skip == {"denied"} with input as document
}

test_no_finding_in_other_states[state] if {
	some state in ["healthy", "initial", "draining", "unhealthy.draining", "unused", "unavailable"]
	document := fixture.service({"health": {"targets": [_target(state)], "stopped_tasks": [_replaced_task]}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_in_a_recent_rollout if {
	rolling := {"primary": true, "revision": fixture.revision(5), "state": "IN_PROGRESS", "created_at": fixture.now - 90}
	document := fixture.service({"health": {"targets": [_unhealthy], "deployments": [rolling]}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_in_the_grace_period if {
	started := {"at": fixture.now - 100, "message": "(service web) has started 2 tasks: (task 1) (task 2)."}
	document := object.union(fixture.with_settings({"grace_period": 300}), {"health": {"targets": [_unhealthy], "unsteady_events": [started]}})
	count(rule.finding) == 0 with input as document
}

test_fires_after_an_hour_of_a_long_grace_period if {
	started := {"at": fixture.now - 3700, "message": "(service web) has started 2 tasks: (task 1) (task 2)."}
	health := {"targets": [_unhealthy], "unsteady_events": [started], "activity_started_at": started.at}
	document := object.union(fixture.with_settings({"grace_period": 2147483647}), {"health": health})
	finding := fixture.only(rule.finding) with input as document
	[finding.level, finding.occurred_at] == ["error", started.at]
}
