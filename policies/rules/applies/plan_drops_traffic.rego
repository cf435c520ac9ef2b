# METADATA
# title: After the apply, no listener sends traffic to the tasks
# description: |
#   The plan deletes or changes the last listener or rule that forwards to the group with the service's tasks. The
#   tasks stay healthy, and get no requests.
#
#   Blue/green deployments change the listener in AWS. Unless the code ignores that, the next apply sends the traffic
#   back to the empty group.
#
#   It is not reported when the plan also detaches the service from the group, or stops the service. A group that has no
#   load balancer today is reported by target-group-detached.
# custom:
#   level: error
#   group: Applies
#   plans_only: true
#   applies_to: [plan.traffic]
#   uses: [routes]
#   optional: [service]
#   fix: >-
#     Keep a listener or rule that forwards to the group. If the service needs no more traffic, remove its
#     `load_balancer` block too.
#   fixes:
#     weights: Let the deployments own the weights. Add this to the listener or rule, then plan again.
#     awscc: >-
#       Keep a listener or rule that forwards to the group. If the service needs no more traffic, remove the group from
#       `load_balancers` too.
#   example:
#     before: |-
#       resource "aws_lb_listener_rule" "web" {
#       }
#     after: |-
#       resource "aws_lb_listener_rule" "web" {
#         lifecycle {
#           ignore_changes = [action]
#         }
#       }
package ecsaudit.rules.plan_drops_traffic

import data.ecsaudit.lib

finding contains object.union(_advice(traffic), {
	"message": concat(" ", [
		$"After the apply, no listener sends traffic to target group {name}, which holds the tasks of {input.label}.",
		$"Now, that traffic comes from {lib.listed(traffic.before)}.",
	]),
	"key": name,
	"at": $"load_balancer[{name}].target_group_arn",
}) if {
	input.plan.traffic
	not _stops_service
	some traffic in input.plan.traffic
	traffic.before != []
	traffic.after == []
	traffic.group in lib.future_groups
	_has_tasks(traffic)
	not input.target_groups[traffic.group].planned
	name := input.target_groups[traffic.group].name
}

_stops_service if {
	input.declared.service.desired_count == 0
	not input.declared.service.daemon
}

# In a blue/green pair, only the registered targets show which group has the tasks.
_has_tasks(traffic) if {
	traffic.targets > 0
	not _is_alternate_active(traffic)
}

_has_tasks(traffic) if {
	not _is_paired(traffic)
	traffic.group in lib.groups_of(lib.serving_attachments)
}

_is_paired(traffic) if {
	some attachment in input.plan.before.load_balancers
	traffic.group in {attachment.group, attachment.alternate}
}

_is_alternate_active(traffic) if {
	some attachment in input.plan.before.load_balancers
	some partner in input.plan.traffic
	{traffic.group, partner.group} == {attachment.group, attachment.alternate}
	partner.targets > 0
	partner.after != []
}

_advice(traffic) := {"fix": "weights", "paste": $"lifecycle \{\n  ignore_changes = [{_action_argument(traffic.shifted_by)}]\n}"} if {
	traffic.shifted_by
	_is_blue_green(traffic)
} else := {}

_is_blue_green(traffic) if _is_paired(traffic)

_is_blue_green(_) if lib.controlled_elsewhere

_action_argument(address) := "action" if {
	contains(address, "lb_listener_rule.")
} else := "default_action"
