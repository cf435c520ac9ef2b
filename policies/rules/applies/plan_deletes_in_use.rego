# METADATA
# title: The apply deletes something that is still in use
# description: |
#   AWS refuses to delete a target group that a listener forwards to, a Cloud Map service that has tasks, or a capacity
#   provider that a service or a cluster uses. The apply then stops halfway.
#
#   Terraform deletes first, and updates what depends on the deleted resource after that. `create_before_destroy`
#   reverses this order. A rule of another stack, or one that ignores `action`, is never updated at all.
#
#   It is a warning when the block was removed from the code, and the plan updates all that use it. A plan does not show
#   if such a resource had `create_before_destroy`.
# custom:
#   level: error
#   group: Applies
#   kinds: [service, target_group]
#   plans_only: true
#   applies_to: [plan.deletions]
#   uses: [routes]
#   optional: [service]
#   fix: >-
#     Use two applies. In the first, keep the old resource and move everything that uses it. Delete it in the second.
#     If you only renamed its block, add a `moved` block.
#   fixes:
#     order: Add `create_before_destroy` to the target group, so that the listener moves before the old group is deleted.
#     name: >-
#       Add `create_before_destroy` to the target group. Two groups cannot have one name, so also replace `name` with
#       `name_prefix`.
#     instances: >-
#       Set `force_destroy` on the Cloud Map service, and apply that alone first. Then apply this change, and start a new
#       deployment, so that the tasks register again.
#   example:
#     before: |-
#       resource "aws_lb_target_group" "web" {
#         name = "web"
#       }
#     after: |-
#       resource "aws_lb_target_group" "web" {
#         name_prefix = "web-"
#         lifecycle {
#           create_before_destroy = true
#         }
#       }
package ecsaudit.rules.plan_deletes_in_use

import data.ecsaudit.lib

finding contains object.union(_advice(deletion), {
	"message": $"The apply deletes {_deleted_name(deletion)} while {lib.listed(users)} still {_verb(users)} it. {_outcome_text(deletion)}",
	"key": deletion.resource,
	"at": {"target_group": "load_balancer", "cloud_map_service": "service_registries", "capacity_provider": "capacity_provider_strategy"}[deletion.kind],
	"level": _level(deletion),
}) if {
	some deletion in input.plan.deletions
	users := {user.resource | some user in deletion.users; _blocks_deletion(deletion, user)}
	count(users) > 0
	not _has_no_instances(deletion)
}

_deleted_name(deletion) := $"target group {input.label} ({deletion.resource})" if {
	input.kind == "target_group"
} else := deletion.resource

_blocks_deletion(_, user) if not user.moves

_blocks_deletion(deletion, user) if {
	user.depends
	not deletion.first == false
}

# A Cloud Map service has instances only for running tasks.
_has_no_instances(deletion) if {
	deletion.kind == "cloud_map_service"
	_task_count == 0
}

_task_count := running if {
	running := input.health.running_count
} else := input.plan.before.desired_count

_has_remaining_user(deletion) if {
	some user in deletion.users
	not user.moves
}

_level(deletion) := "warning" if {
	not deletion.first
	not _has_remaining_user(deletion)
} else := "error"

_verb(users) := "uses" if {
	count(users) == 1
} else := "use"

_outcome_text(deletion) := "Unless it was applied with create_before_destroy, AWS will refuse, and the apply will stop halfway." if {
	_level(deletion) == "warning"
} else := "AWS will refuse, and the apply will stop halfway." if {
	_has_remaining_user(deletion)
} else := "Without create_before_destroy, Terraform deletes before it updates. AWS will refuse, and the apply will stop halfway."

_lifecycle_snippet := "lifecycle {\n  create_before_destroy = true\n}"

_advice(deletion) := {"fix": "instances", "paste": "force_destroy = true"} if {
	deletion.kind == "cloud_map_service"
	deletion.replaced
} else := {"fix": "name", "paste": $"name_prefix = \"tg-\"\n{_lifecycle_snippet}"} if {
	_is_fixed_by_order(deletion)
	deletion.keeps_name
} else := {"fix": "order", "paste": _lifecycle_snippet} if {
	_is_fixed_by_order(deletion)
} else := {}

_is_fixed_by_order(deletion) if {
	deletion.kind == "target_group"
	deletion.replaced
	not _has_remaining_user(deletion)
}
