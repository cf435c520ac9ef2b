# METADATA
# title: No load balancer sends traffic to the target group of the service
# description: |
#   No listener forwards to the group. So the service gets no traffic from it, and ECS refuses to create a service with
#   it. The idle group of a blue/green pair is not reported.
#
#   It is a note when the plan attaches the group, or removes it from the service. A group that the plan creates is
#   reported only when the HCL shows that nothing forwards to it. That is a warning, because another stack may attach
#   it.
# custom:
#   level: error
#   group: Load balancers
#   applies_to: [standard, target_groups or link.unknown_groups]
#   uses: [target_groups, service]
#   fix: Add a listener or a listener rule that forwards to the target group, then apply.
#   example:
#     before: |-
#       resource "aws_lb_target_group" "web" {}
#     after: |-
#       resource "aws_lb_target_group" "web" {}
#
#       resource "aws_lb_listener_rule" "web" {
#         listener_arn = aws_lb_listener.https.arn
#         action {
#           type             = "forward"
#           target_group_arn = aws_lb_target_group.web.arn
#         }
#         condition {
#           path_pattern { values = ["/*"] }
#         }
#       }
package ecsaudit.rules.target_group_detached

import data.ecsaudit.lib

finding contains {
	"message": $"Target group {group.name} of {input.label} belongs to no load balancer. The service gets no traffic from it.",
	"key": group.name,
	"at": $"load_balancer[{group.name}].target_group_arn",
	"at_most": _max_level(attachment, group),
} if {
	some attachment in array.concat(lib.live_attachments, lib.serving_attachments)
	group := input.target_groups[attachment.group]
	group.attached == false
	not _is_alternate_attached(attachment)
}

finding contains {
	"message": concat(" ", [
		$"No listener in this code forwards to the new target group {group.name}.",
		$"ECS will refuse to attach {input.label} to it, unless another stack adds a listener first.",
	]),
	"key": group.name,
	"at": $"load_balancer[{group.name}].target_group_arn",
	"level": "warning",
} if {
	some attachment in _planned_attachments
	group := input.target_groups[attachment.group]
	group.forwarded == false
	not _is_alternate_attached(attachment)
}

_planned_attachments := input.declared.service.load_balancers if input.plan.sets_load_balancers

_is_alternate_attached(attachment) if input.target_groups[attachment.alternate].attached

_is_alternate_attached(attachment) if input.target_groups[attachment.alternate].forwarded

_max_level(attachment, group) := lib.gate if {
	attachment.group in lib.future_groups
	not group.forwarded
} else := "note"

skip contains $"a target group is unknown until the apply; {lib.source_advice}" if {
	input.plan
	input.link.unknown_groups
}

skip contains $"it is unknown if a listener forwards to the new target group {group.name}; {lib.source_advice}" if {
	some attachment in _planned_attachments
	group := input.target_groups[attachment.group]
	group.planned == "create"
	not "forwarded" in object.keys(group)
}
