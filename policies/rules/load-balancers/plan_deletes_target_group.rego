# METADATA
# title: The apply deletes a target group that a service still uses
# description: |
#   The plan destroys or replaces a target group, but a service will still use the old group after the apply. Either
#   the service ignores load_balancer, or something else manages it. AWS allows this, and the service then gets no
#   traffic.
#
#   When a plan deletes a group, ecsaudit checks every service in that region, with or without --sweep.
# custom:
#   level: error
#   group: Load balancers
#   kinds: [service, outside_service, target_group]
#   applies_to: [target_groups.*.planned]
#   uses: [all_services]
#   reads: [service]
#   optional: [target_groups]
#   fix: >-
#     Keep the target group in the code, then plan again. Or first move the service to a different group, and delete
#     this one later.
#   example:
#     before: |-
#       # The plan replaces the service's target group
#       lifecycle {
#         ignore_changes = [load_balancer]
#       }
#     after: |-
#       # The apply also moves the service to the new group
#       lifecycle {
#         ignore_changes = []
#       }
package ecsaudit.rules.plan_deletes_target_group

import data.ecsaudit.lib

finding contains {
	"message": concat(" ", [
		$"The apply deletes target group {group.name} ({group.resource}), but {input.label} stays attached to it.",
		"The service will get no traffic from this group.",
	]),
	"key": group.name,
	"at": "target_group",
	"replaces": ["target-group-drift"],
} if {
	some key, group in input.target_groups
	group.planned == "delete"
	key in lib.future_groups
	not group.exists == false
}

skip contains input.unknown.service if {
	not input.plan.sets_load_balancers
	some group in input.target_groups
	group.planned == "delete"
}
