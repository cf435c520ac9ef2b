# METADATA
# title: The apply stops all tasks of a service
# description: |
#   The plan destroys a service whose desired count is above zero, or sets its count to zero. That may be what you want.
#   It is easy to miss in a long plan, for example when a key leaves a `for_each`.
#
#   A `moved` or `removed` block that keeps the service in AWS is not reported. Neither is a service that the plan
#   creates again: see plan-replaces-service.
# custom:
#   level: note
#   group: Applies
#   kinds: [service, destroyed_service]
#   plans_only: true
#   applies_to: [plan.before]
#   optional: [service]
#   fix: If the service must keep running, set `desired_count` to the earlier number.
#   fixes:
#     destroyed: >-
#       If the service must keep running, put it back in the code. To stop managing it, use a `removed` block with
#       `destroy = false`.
#   example:
#     before: |-
#       desired_count = 0
#     after: |-
#       desired_count = 2
package ecsaudit.rules.plan_stops_service

finding contains {"message": $"The apply destroys {input.label}, and stops {_tasks_text}.", "fix": "destroyed"} if {
	input.kind == "destroyed_service"
	_has_desired_tasks
}

finding contains {
	"message": $"The apply sets the count of {input.label} to 0, and stops {_tasks_text}.",
	"at": "desired_count",
} if {
	input.declared.service.desired_count == 0
	input.plan.before.desired_count > 0
	not input.declared.service.daemon
	not input.running.service.desired_count == 0
}

_has_desired_tasks if input.plan.before.desired_count > 0

_has_desired_tasks if input.plan.before.daemon

_tasks_text := "its task" if {
	input.plan.before.desired_count == 1
} else := $"its {input.plan.before.desired_count} tasks" if {
	input.plan.before.desired_count > 1
} else := "its tasks"
