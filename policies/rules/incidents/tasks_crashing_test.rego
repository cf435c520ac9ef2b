package ecsaudit.rules.tasks_crashing_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.tasks_crashing as rule

_stopped(times, overrides) := {"health": {"stopped_tasks": [fixture.stopped(overrides) | some _ in numbers.range(1, times)]}}

_with_sidecar(health) := object.union(
	fixture.with_definition({"containers": [fixture.container({}), fixture.container({"name": "agent", "essential": false})]}),
	health,
)

_impaired(name) := {"health": {"impaired_tasks": [{"revision": fixture.revision(5), "containers": [{"name": name, "exit_code": 2}]}]}}

test_fires_for_three_failures if {
	document := fixture.service(_stopped(3, {}))
	finding := fixture.only(rule.finding) with input as document
	[finding.level, finding.at_most] == ["error", "error"]
	finding.cause == "Container app exited 3 times in the last hour with code 1."
}

test_fires_at_the_level_of_the_gate[level] if {
	some level, plan in {"warning": {}, "note": {"action": "update", "touched": true, "sets_revision": true}}
	document := fixture.plan(object.union(_stopped(3, {}), {"plan": plan}))
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == level
}

test_fires_as_error_at_any_rollout_age[[minutes, reason]] if {
	some minutes in [25, 70, 600]
	some reason in ["Essential container in task exited", "Task failed ELB health checks in (target-group arn:web)"]
	deployment := {"primary": true, "revision": fixture.revision(5), "state": "IN_PROGRESS", "created_at": fixture.now - (minutes * 60)}
	health := {"deployments": [deployment], "targets": [{"group": "arn:web", "state": "healthy"}]}
	document := fixture.service(object.union(_stopped(3, {"reason": reason}), {"health": health}))
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
}

test_fires_with_occurred_at_of_the_event_series[name] if {
	some name, [health, expected] in {
		"series start": [{"activity_started_at": fixture.now - 5000, "steady_at": fixture.now - 60}, fixture.now - 5000],
		"start dropped from the events": [{"steady_at": fixture.now - 60}, fixture.now - 86400],
	}
	document := fixture.service(object.union(_stopped(3, {}), {"health": health}))
	finding := fixture.only(rule.finding) with input as document
	finding.occurred_at == expected
}

test_fires_for_a_stopped_sidecar if {
	document := _with_sidecar(_impaired("agent"))
	finding := fixture.only(rule.finding) with input as document
	finding.occurred_at == fixture.now - 86400
	[finding.level, finding.key, finding.cause] == ["warning", "agent", "It exited with code 2."]
}

test_no_finding_for_a_container_that_aws_adds if {
	document := _with_sidecar(_impaired("aws-guardduty-agent"))
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_two_failures if {
	document := fixture.service(_stopped(2, {}))
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_what_is_no_failure[name] if {
	some name, task in {
		"clean": {"containers": [{"name": "app", "exit_code": 0}]},
		"stopped with a clean one": {"containers": [{"name": "app", "exit_code": 0}, {"name": "proxy", "exit_code": 137}]},
		"killed after a helper exited": {"containers": [{"name": "app", "exit_code": 137}, {"name": "init", "exit_code": 0}]},
		"not essential": {"containers": [{"name": "app", "exit_code": 0}, {"name": "agent", "exit_code": 1}]},
		"scaling": {"stop_code": "ServiceSchedulerInitiated", "reason": "Scaling activity initiated by (deployment ecs-svc/1)"},
		"maintenance": {"stop_code": "ServiceSchedulerInitiated", "reason": "ECS is performing maintenance on the underlying infrastructure"},
		"person": {"stop_code": "UserInitiated"},
		"spot": {"stop_code": "SpotInterruption"},
		"notice": {"stop_code": "TerminationNotice"},
		"hardware": {"stop_code": "InfrastructureHealth"},
		"old": {"stopped_at": fixture.now - 3700},
		"another revision": {"revision": fixture.revision(4)},
	}
	document := _with_sidecar(_stopped(3, task))
	count(rule.finding) == 0 with input as document
}

test_fires_as_a_warning_once_the_failures_have_ended if {
	document := fixture.service(_stopped(3, {"stopped_at": fixture.now - 2000}))
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}

test_no_finding_after_a_later_deployment_has_completed if {
	done := {"primary": true, "revision": fixture.revision(5), "state": "COMPLETED", "created_at": fixture.now - 100}
	document := fixture.service(object.union(_stopped(3, {}), {"health": {"deployments": [done]}}))
	count(rule.finding) == 0 with input as document
}

test_fires_for_the_application_and_not_its_sidecar[codes] if {
	some codes in [[143, 137], [2, 139]]
	ended := {"containers": [{"name": "datadog", "exit_code": codes[0]}, {"name": "web", "exit_code": codes[1]}]}
	document := fixture.service(object.union(_stopped(3, ended), {"running": {"service": {"load_balancers": []}}}))
	finding := fixture.only(rule.finding) with input as document
	startswith(finding.cause, "Container web exited")
}

test_fires_for_a_container_that_the_others_wait_for if {
	ended := [{"name": "agent", "exit_code": 1}, {"name": "app"}]
	document := _with_sidecar(_stopped(3, {"stop_code": "TaskFailedToStart", "reason": "Task failed to start", "containers": ended}))
	finding := fixture.only(rule.finding) with input as document
	contains(finding.cause, "container agent exited with code 1")
}

test_fires_only_for_a_task_set_that_is_newer_than_the_primary[age] if {
	some age, findings in {100: 1, 9000: 0}
	sets := [
		{"status": "PRIMARY", "revision": fixture.revision(5), "created_at": fixture.now - 5000},
		{"status": "ACTIVE", "revision": fixture.revision(6), "created_at": fixture.now - age},
	]
	document := fixture.service(object.union(_stopped(3, {"revision": fixture.revision(6)}), {"running": {"service": {"task_sets": sets}}}))
	count(rule.finding) == findings with input as document
}
