# METADATA
# title: The service's tasks keep failing
# description: |
#   Three or more tasks of the running revision failed in the last hour. ECS replaces each one, so the count can look
#   right. A container that exits with code 0 is not a failure. Nor is a stop for scaling, a deployment, Spot or
#   maintenance, or a stop by a person.
#
#   It is a warning when a container that is not essential has stopped with an error, and its task runs on without it.
#   It is also a warning when all tasks run, and none has failed for 30 minutes.
#   It is a note when the plan starts a new deployment or sets the count to zero.
# custom:
#   level: error
#   group: Incidents
#   applies_to: [running.service]
#   needs: [service]
#   uses: [stopped_tasks, running_tasks, running_definition]
#   reads: [target_health]
#   optional: [history, failed_revision, startup, log_groups]
#   fix: Read the container's last log lines, and correct the error that they show. Then deploy again.
#   fixes:
#     sidecar: >-
#       Read the container's last log lines and correct the error. To have it started again, give it a restartPolicy or
#       make it essential.
#   example:
#     before: |-
#       # The application needs about 700 MiB
#       memory = 512
#     after: |-
#       memory = 1024
package ecsaudit.rules.tasks_crashing

import data.ecsaudit.lib

finding contains object.union(lib.tasks_diagnosis(lib.recent_failures), {
	"message": $"The tasks of {input.label} ({lib.recent_failures[0].revision.name}) {_outcome_text}.",
	"at": "task_definition",
	"level": _level,
	"at_most": lib.gate_unless_restarted,
	"occurred_at": lib.failures_began,
	"replaces": array.concat(["service-degraded"], ["deployment-stuck" | lib.rollout_young]),
}) if {
	count(lib.recent_failures) >= 3
	not input.running.service.desired_count == 0
}

_outcome_text := "kept failing in the last hour, but none has failed for 30 minutes" if {
	_has_recovered
} else := "keep failing, and ECS keeps replacing them"

_has_recovered if {
	input.health.running_count >= input.running.service.desired_count
	not lib.rollout_began
	every task in lib.recent_failures {
		input.now - task.stopped_at > 1800
		task.revision == input.running.definition.revision
	}
}

# Outside a rollout, health check failures with a remaining healthy target get the level of targets-unhealthy: a warning.
_level := "warning" if {
	_has_recovered
} else := "warning" if {
	count([task | some task in lib.recent_failures; not lib.failed_balancer_checks(task)]) < 3
	not _is_in_rollout
	some target in input.health.targets
	target.state == "healthy"
} else := "error"

_is_in_rollout if lib.rollout_began

_is_in_rollout if {
	some set in input.running.service.task_sets
	set.stabilizing
}

finding contains object.union(lib.container_diagnosis(stopped[0].task, stopped[0].container), {
	"message": $"Container {sidecar.name} of {input.label} has stopped with an error. It is not essential, so its task runs on without it.",
	"key": sidecar.name,
	"at": "task_definition",
	"level": "warning",
	"at_most": lib.gate_unless_restarted,
	"occurred_at": lib.deployed_at,
	"fix": "sidecar",
}) if {
	some sidecar in input.running.definition.containers
	sidecar.essential == false
	stopped := [{"task": task, "container": container} |
		some task in input.health.impaired_tasks
		some container in task.containers
		container.name == sidecar.name
	]
	stopped != []
}
