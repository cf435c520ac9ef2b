# METADATA
# title: The service runs fewer tasks than it should
# description: |
#   Some tasks run, but fewer than the desired count, and that has lasted for more than 15 minutes. ECS does not record
#   past counts, so the time comes from the service's events, deployments and stopped tasks.
#
#   It is a note when the plan starts a new deployment, or lowers the desired count to the running count.
# custom:
#   level: warning
#   group: Incidents
#   applies_to: [running.service]
#   needs: [service]
#   reads: [stopped_tasks, target_health]
#   optional: [
#     history, failed_revision, running_definition, declared_definition, images,
#     startup, roles, network, secrets, permissions, platforms, log_groups, load_balancers]
#   fix: Check that the cluster has room for the missing tasks. If you do not need them, lower desired_count.
#   fixes:
#     express: >-
#       Read the service's events to see why the missing tasks do not start. If you do not need them, change
#       scaling_target.
#   example:
#     before: |-
#       # The Auto Scaling group has room for two tasks of six
#       max_size = 1
#     after: |-
#       max_size = 3
package ecsaudit.rules.service_degraded

import data.ecsaudit.lib

finding contains object.union(lib.diagnosis, {
	"message": $"{input.label} runs only {input.health.running_count} of {_desired_count} tasks. Tasks have been missing for more than 15 minutes.",
	"at": "desired_count",
	"at_most": _max_level,
	"occurred_at": lib.outage_began,
}) if {
	input.health.running_count > 0
	input.health.running_count < _desired_count
	_is_persistent
}

# The scales of the task sets can sum to less than 100% of the desired count.
_desired_count := ceil((input.running.service.desired_count * percent) / 100) if {
	input.running.service.task_sets != []
	percent := min([100, sum([object.get(set, "scale", 100) | some set in input.running.service.task_sets])])
} else := input.running.service.desired_count

_steady_at := object.get(input.health, "steady_at", 0)

_is_old(timestamp) if input.now - timestamp > 900

# A problem event is older than 15 minutes, and no steady state followed it.
_is_persistent if {
	some event in input.health.problem_events
	event.at > _steady_at
	_is_old(event.at)
}

# Nothing that changes a task count has occurred in the last 15 minutes.
_is_persistent if _is_old(max(_change_times))

_change_times contains _steady_at

_change_times contains input.health.created_at

_change_times contains task.stopped_at if some task in input.health.stopped_tasks

_change_times contains event.at if {
	some event in input.health.unsteady_events
	regex.match(`has (started|stopped)`, event.message)
}

_change_times contains timestamp if {
	some rollout in array.concat(input.health.deployments, input.running.service.task_sets)
	some field in ["created_at", "updated_at"]
	timestamp := rollout[field]
}

_max_level := "note" if {
	"desired_count" in input.plan.changed_settings
	input.declared.service.desired_count <= input.health.running_count
} else := lib.gate_unless_restarted

skip contains reason if some reason in lib.unrecorded("desired_count")
