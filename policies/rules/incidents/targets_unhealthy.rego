# METADATA
# title: The service's targets fail their health checks
# description: |
#   Targets of the service fail the load balancer's health check, or ECS stopped three or more tasks for that in the last
#   hour. It is an error when a group has no healthy target, and otherwise a warning.
#
#   It is not reported while a deployment is younger than its bake time plus one hour, or while new tasks are in their
#   grace period, for at most an hour. It is a note when the plan starts a new deployment or sets the count to zero.
# custom:
#   level: error
#   group: Incidents
#   applies_to: [running.service, target_groups]
#   needs: [service]
#   reads: [target_health, stopped_tasks]
#   optional: [history, running_definition, failed_revision, startup, log_groups]
#   fix: Make the target group's health check agree with the port and the path on which the application answers.
#   fixes:
#     express: >-
#       Set container_port and health_check_path to the port and the path on which the application answers, then apply.
#   example:
#     before: |-
#       # The application answers 404 on /
#       health_check {
#         path = "/"
#       }
#     after: |-
#       health_check {
#         path = "/health"
#       }
package ecsaudit.rules.targets_unhealthy

import data.ecsaudit.lib

finding contains object.union(_diagnosis, {
	"message": _message,
	"at": "load_balancer",
	"level": {true: "error", false: "warning"}[count(_unavailable_groups) > 0],
	"at_most": lib.gate_unless_restarted,
	"occurred_at": lib.failures_began,
	"replaces": ["service-degraded", "tasks-crashing"],
}) if {
	_is_failing
	not lib.rollout_young
	not input.running.service.desired_count == 0
}

_replaced_tasks := [task | some task in lib.recent_failures; lib.failed_balancer_checks(task)]

_is_failing if count(_replaced_tasks) >= 3

_is_failing if {
	lib.unhealthy_targets != []
	not _is_in_grace_period
}

# Health checks are expected to fail during the grace period, while the application starts.
_is_in_grace_period if {
	_replaced_tasks == []
	some event in input.health.unsteady_events
	regex.match(`has started|registered \d`, event.message)
	input.now - event.at <= min([input.running.service.grace_period, 3600])
}

_diagnosis := lib.tasks_diagnosis(lib.recent_failures) if {
	lib.recent_failures != []
} else := lib.targets_diagnosis

_unhealthy_groups contains target.group if some target in lib.unhealthy_targets

_unhealthy_groups contains group if {
	some task in _replaced_tasks
	some group, details in input.target_groups
	not input.unknown.target_health
	contains(task.reason, {true: $"(elb {details.name})", false: group}[details.classic])
}

_unavailable_groups := _unhealthy_groups - _healthy_groups

_healthy_groups contains target.group if {
	some target in input.health.targets
	target.state == "healthy"
}

# Either group of a blue/green pair can be the active one.
_healthy_groups contains group if {
	some attachment in input.running.service.load_balancers
	pair := {attachment.group, attachment.alternate}
	some target in input.health.targets
	target.state == "healthy"
	target.group in pair
	some group in pair
}

_message := $"{input.label} has no healthy target in {_groups_text(_unavailable_groups)}. Requests to it may fail." if {
	count(_unavailable_groups) > 0
} else := $"Some targets of {input.label} in {_groups_text(_unhealthy_groups)} fail their health checks." if {
	lib.unhealthy_targets != []
} else := $"ECS keeps replacing tasks of {input.label}, because they fail the load balancer's health checks."

_groups_text(groups) := $"{kind} {lib.listed({input.target_groups[group].name | some group in groups})}" if {
	kind := {true: "target group", false: "load balancer"}[false in {input.target_groups[group].classic | some group in groups}]
}

skip contains reason if {
	count(input.target_groups) > 0
	some fact in ["target_health", "stopped_tasks"]
	reason := input.unknown[fact]
}
