# METADATA
# title: The service should run tasks, but no task is running
# description: |
#   The desired count is above zero, and no task is running. A pending task does not count as running. With the
#   CODE_DEPLOY and EXTERNAL controllers, a task set at 0% needs no tasks.
#
#   It is not reported for ten minutes after the count goes up or a deployment starts, unless tasks are already
#   failing. It is a note when the plan starts a new deployment or sets the count to zero.
# custom:
#   level: error
#   group: Deployments
#   applies_to: [running.service]
#   needs: [service]
#   reads: [stopped_tasks, target_health]
#   optional: [
#     history, failed_revision, running_definition, declared_definition, images,
#     startup, roles, network, secrets, permissions, platforms, log_groups, load_balancers, service_place, launch]
#   fix: >-
#     Start a new deployment, and scan again to see why its tasks stop. If the service should be off, set
#     desired_count = 0, then apply.
#   fixes:
#     express: >-
#       Start a new deployment, and scan again to see why its tasks stop.
#   example:
#     before: |-
#       # The tasks stop, because this tag does not exist
#       image = "web:1.50.0"
#     after: |-
#       image = "web:1.5.0" # then deploy again
package ecsaudit.rules.service_down

import data.ecsaudit.lib

finding contains object.union(_diagnosis, {
	"message": $"{input.label} is down. Its desired count is {input.running.service.desired_count}, but no task is running.",
	"at": "desired_count",
	"at_most": lib.gate_unless_restarted,
	"occurred_at": lib.outage_began,
	"replaces": array.concat(["targets-unhealthy", "tasks-crashing"], ["deployment-stuck" | lib.rollout_young]),
}) if {
	input.health.running_count == 0
	input.running.service.desired_count > 0
	not _is_scaled_to_zero
	not _is_starting
}

_is_scaled_to_zero if {
	count(input.running.service.task_sets) > 0
	every set in input.running.service.task_sets {
		set.scale == 0
	}
}

_is_starting if {
	not _is_failing
	some timestamp in _change_times
	_is_recent(timestamp)
}

_is_recent(timestamp) if input.now - timestamp <= 600

_change_times contains input.health.created_at

_change_times contains lib.rollout_began

_change_times contains timestamp if {
	some rollout in _active_rollouts
	some field in ["created_at", "updated_at"]
	timestamp := rollout[field]
}

_active_rollouts contains lib.primary

_active_rollouts contains set if some set in input.running.service.task_sets

_is_failing if lib.primary.failed_tasks > 0

_is_failing if count(lib.recent_failures) >= 3

_is_failing if {
	some event in input.health.unsteady_events
	regex.match(`\) (was unable|is unable|failed) to |failed: |is unhealthy`, event.message)
}

# Tasks that start and then stop do not increase failed_tasks, and each start updates the deployment's updated_at.
_is_failing if {
	some event in input.health.unsteady_events
	contains(event.message, "has started")
	not _is_recent(event.at)
}

_diagnosis := lib.diagnosis if {
	lib.diagnosis.advice
} else := object.union(lib.diagnosis, lib.guard_deployment("running", {"paste": lib.redeploy_command}))

skip contains reason if {
	input.health.running_count == 0
	some reason in lib.unrecorded("desired_count")
}

# Failed tasks would end the ten-minute grace period early.
skip contains input.unknown.stopped_tasks if {
	input.health.running_count == 0
	input.running.service.desired_count > 0
	not _is_scaled_to_zero
	_is_starting
}
