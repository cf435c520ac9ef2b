# METADATA
# title: A deployment is taking too long
# description: |
#   A deployment has been in progress for longer than its bake time plus one hour. Probably its tasks fail their health
#   checks, or ECS cannot place them. Without a circuit breaker, ECS never stops trying.
#
#   It is reported after ten minutes if no new task runs, or none has started for that long, and an event says what blocks it.
#
#   It is a note when a lifecycle hook pauses a deployment that nothing blocks, and when the plan starts a new deployment.
# custom:
#   level: warning
#   group: Deployments
#   applies_to: [running.service]
#   needs: [service]
#   reads: [stopped_tasks, target_health]
#   optional: [
#     history, failed_revision, running_definition, declared_definition, images,
#     startup, roles, network, secrets, permissions, platforms, log_groups, load_balancers]
#   fix: >-
#     Read the logs of the new tasks to see why they are not healthy. Correct that, then deploy again. A circuit
#     breaker stops such a deployment early.
#   example:
#     before: |-
#       # The application answers on /health
#       health_check {
#         path = "/status"
#       }
#     after: |-
#       health_check {
#         path = "/health"
#       }
package ecsaudit.rules.deployment_stuck

import data.ecsaudit.lib

finding contains object.union(lib.diagnosis, {
	"message": concat(" ", [
		$"The deployment of {lib.primary.revision.name} to {input.label} has been in progress since {lib.when(lib.rollout_began)}.",
		"The release is not complete until it finishes.",
	]),
	"at": "task_definition",
	"level": _level(lib.primary, lib.rollout_began),
	"at_most": lib.gate_unless_redeployed,
	"occurred_at": lib.rollout_began,
	"replaces": ["service-degraded", "targets-unhealthy", "tasks-crashing"],
}) if {
	_is_stuck(lib.primary, lib.rollout_began)
}

finding contains object.union(lib.diagnosis, {
	"message": concat(" ", [
		$"{input.label} has been starting a task set of {set.revision.name} since {lib.when(set.created_at)}.",
		"The release is not complete until that finishes.",
	]),
	"key": "task set",
	"at": "task_definition",
	"level": _level(set, set.created_at),
	"at_most": lib.gate_unless_redeployed,
	"occurred_at": set.created_at,
	"replaces": ["service-degraded", "targets-unhealthy", "tasks-crashing"],
}) if {
	some set in input.running.service.task_sets
	set.status == "ACTIVE"
	set.stabilizing
	some primary in input.running.service.task_sets
	primary.status == "PRIMARY"
	primary.created_at < set.created_at
	_is_stuck(set, set.created_at)
}

_is_stuck(_, _) if not lib.rollout_young

_is_stuck(rollout, start_time) if _is_blocked(rollout, start_time)

# `rollout` is a deployment or a task set. A task that started after the last blocking event shows that it is unblocked.
_is_blocked(rollout, start_time) if {
	input.now - start_time > 600
	blocked_at := max({event.at | some event in input.health.problem_events; regex.match(_blocking_event_pattern, event.message)})
	blocked_at >= max([start_time, object.get(input.health, "steady_at", 0)])
	_last_start_time <= blocked_at
	_has_no_progress(rollout)
}

_blocking_event_pattern := `unable to (place a task|stop or start tasks)|failed to (launch a task|register)`

_last_start_time := max({0} | {event.at | some event in input.health.unsteady_events; contains(event.message, "has started")})

_has_no_progress(rollout) if rollout.running_count == 0

_has_no_progress(rollout) if {
	input.now - _last_start_time > 600
	not rollout.running_count >= input.running.service.desired_count
}

_level(rollout, start_time) := "note" if {
	input.health.pauses
	not _is_blocked(rollout, start_time)
} else := "warning"
