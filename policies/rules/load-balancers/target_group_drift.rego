# METADATA
# title: The service uses different target groups or ports in AWS than in the code
# description: |
#   Someone added, removed or changed a load balancer attachment outside the code. The two groups of a blue/green pair
#   may be swapped, and that is not reported. Services with CodeDeploy or an external controller are not checked,
#   because the controller changes their groups.
#
#   With the HCL, ecsaudit compares AWS with the load_balancer blocks, so a refresh does not hide the difference. If
#   the service ignores load_balancer, it reports only a group that was made for the service and is not used. It is not
#   reported when the plan sets the attachments.
# custom:
#   level: warning
#   group: Load balancers
#   applies_to: [standard, running.service, declared.service]
#   needs: [service]
#   reads: [source]
#   optional: [history]
#   fix: >-
#     To keep what runs, change the load_balancer blocks to the running values, then apply. To go back to the declared
#     values, only apply.
#   fixes:
#     unused: >-
#       Remove load_balancer from the service's ignore_changes, then apply. Or, if you do not need the group, remove it
#       from the code.
#     awscc: >-
#       To keep what runs, change load_balancers to the running values, then apply. To go back to the declared values,
#       only apply.
#     awscc_unused: >-
#       Remove load_balancers from the service's ignore_changes, then apply. Or, if you do not need the group, remove it
#       from the code.
#   example:
#     before: |-
#       # In AWS, the service uses the group web_v2
#       load_balancer {
#         target_group_arn = aws_lb_target_group.web.arn
#       }
#     after: |-
#       load_balancer {
#         target_group_arn = aws_lb_target_group.web_v2.arn
#       }
package ecsaudit.rules.target_group_drift

import data.ecsaudit.lib

_is_applicable if {
	input.running.service.controller == "ECS"
	not input.plan.sets_load_balancers
}

_live := input.running.service.load_balancers

_declared := configured if {
	configured := input.source.load_balancers
} else := input.declared.service.load_balancers

finding contains {
	"message": $"The load balancer settings of {input.label} in AWS differ from the code. Requests may not reach the service as you expect.",
	"at": "load_balancer",
	"level": lib.drift_level("warning"),
	"at_most": lib.gate,
	"differences": [{"path": "load_balancer", "declared": declared, "running": running}],
	"evidence": (_attachment_labels(_declared) | _attachment_labels(_live)) - (_attachment_labels(_declared) & _attachment_labels(_live)),
} if {
	_is_applicable
	_declared != _live
	_attachment_set(_declared) != _attachment_set(_live)
	not lib.ignores("load_balancer")
	not input.link.unknown_groups
	declared := _attachments_text(_declared)
	running := _attachments_text(_live)
}

finding contains {
	"message": concat(" ", [
		$"{input.tool} made target group {lib.listed(unused)} for {input.label}, but the service ignores",
		"load_balancer and is not attached to it. Requests to that group will fail.",
	]),
	"at": "ignore_changes.load_balancer",
	"at_most": lib.gate,
	"evidence": unused,
	"fix": "unused",
} if {
	lib.ignores("load_balancer")
	_is_applicable
	unused := {group.name |
		some key, group in input.target_groups
		group.referenced
		not key in lib.live_groups
	}
	count(unused) > 0
}

_attachment_set(attachments) := {[lib.groups_of([attachment]), object.remove(attachment, ["group", "alternate"])] |
	some attachment in attachments
}

_attachment_labels(attachments) := {_attachment_label(attachment) | some attachment in attachments}

_attachments_text([]) := "no load balancer"

_attachments_text(attachments) := concat(", ", [_attachment_label(attachment) | some attachment in attachments]) if count(attachments) > 0

_attachment_label(attachment) := $"{names} ({attachment.container}:{attachment.port})" if {
	names := concat("/", [_group_name(key) | some key in lib.groups_of([attachment])])
}

# A recreated group has the same name and a different id.
_group_name(key) := regex.replace(key, `^.*:targetgroup/`, "") if {
	count([group | some group in input.target_groups; group.name == input.target_groups[key].name]) > 1
} else := input.target_groups[key].name

skip contains "a declared target group is unknown or sensitive" if {
	_is_applicable
	input.link.unknown_groups
}

# A refresh copies the live attachments into the state, and only the HCL shows ignore_changes.
skip contains input.unknown.source if {
	_is_applicable
	count(input.target_groups) > 0
}

skip contains reason if some reason in lib.unrecorded("load_balancer")
