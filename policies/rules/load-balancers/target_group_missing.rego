# METADATA
# title: The service uses a target group that does not exist
# description: |
#   The service, one of its task sets or the plan names a target group that is not in AWS. A Classic load balancer is
#   checked in the same way. AWS lets you delete a group that a service uses. The tasks keep running, but they get no
#   traffic from it, and ECS cannot register new tasks.
#
#   A group that exists in AWS is not reported, even if it is in no input. It is a note when the plan removes the group
#   from the service.
# custom:
#   level: error
#   group: Load balancers
#   applies_to: [standard, target_groups]
#   uses: [target_groups, service]
#   fix: >-
#     Declare the target group in the code, use it in the service's load_balancer block, then apply. The service must
#     not have load_balancer in ignore_changes. If you do not need the group, remove the block, then apply.
#   fixes:
#     awscc: >-
#       Declare the target group in the code, use it in the service's load_balancers, then apply. If you do not need the
#       group, remove that entry, then apply.
#   example:
#     before: |-
#       # The ARN of a group that was deleted
#       load_balancer {
#         target_group_arn = var.old_target_group_arn
#       }
#     after: |-
#       load_balancer {
#         target_group_arn = aws_lb_target_group.web.arn
#       }
package ecsaudit.rules.target_group_missing

import data.ecsaudit.lib

finding contains {
	"message": concat(" ", [
		$"{input.label} is attached to {lib.group_name(group)}, which does not exist.",
		"Its tasks get no traffic from there, and ECS cannot register new tasks.",
	]),
	"key": group.name,
	"at": $"load_balancer[{group.name}].target_group_arn",
	"at_most": _max_level(key),
	"replaces": ["target-group-drift"],
} if {
	some key, group in input.target_groups
	group.exists == false
	key in lib.live_groups
}

finding contains {
	"message": $"The plan attaches {input.label} to {lib.group_name(group)}, which does not exist. The apply will fail.",
	"key": group.name,
	"at": $"load_balancer[{group.name}].target_group_arn",
	"replaces": ["target-group-drift"],
} if {
	input.plan.sets_load_balancers
	some key, group in input.target_groups
	group.exists == false
	key in lib.future_groups
	not _is_live_group(key)
}

_is_live_group(key) if key in lib.live_groups

_max_level(key) := lib.gate if {
	key in lib.future_groups
} else := "note"
