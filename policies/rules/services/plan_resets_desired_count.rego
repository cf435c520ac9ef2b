# METADATA
# title: The apply lowers a task count that Auto Scaling has raised
# description: |
#   Auto Scaling has raised the count, and the plan sets it back to the number in the code. The service then has too
#   few tasks until Auto Scaling raises the count again. It is not reported when the plan also removes the scaling
#   target.
# custom:
#   level: warning
#   group: Services
#   plans_only: true
#   applies_to: [plan.before]
#   reads: [autoscaling, service]
#   fix: Add desired_count to the service's ignore_changes, then plan again.
#   example:
#     before: |-
#       desired_count = 2
#     after: |-
#       desired_count = 2
#
#       lifecycle {
#         ignore_changes = [desired_count]
#       }
package ecsaudit.rules.plan_resets_desired_count

_planned_count := input.declared.service.desired_count

_live_count := number if {
	number := input.running.service.desired_count
} else := input.plan.before.desired_count

_lowers_count if {
	input.plan.action != "no-op"
	_planned_count != input.plan.before.desired_count
	_planned_count < _live_count
}

finding contains {
	"message": $"Auto Scaling set {input.label} to {_live_count} tasks, and the apply lowers that to {_planned_count}. The service may be overloaded.",
	"at": "desired_count",
	"paste": "lifecycle {\n  ignore_changes = [desired_count]\n}",
	"differences": [{"path": "desired_count", "declared": $"{_planned_count}", "running": $"{_live_count}"}],
	"replaces": ["plan-stops-service"],
} if {
	input.autoscaled
	_lowers_count
}

skip contains input.unknown.autoscaling if _lowers_count
