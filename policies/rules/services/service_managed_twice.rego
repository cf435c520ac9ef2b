# METADATA
# title: Two states manage the same service
# description: |
#   An apply in one state undoes the changes of the other. A destroy in either state deletes the service.
#
#   ecsaudit uses the lineage to see if two states are separate. Two states with the same lineage are also separate when
#   each has services that the other does not have, for example after you split a state by copying it. This does not
#   apply if all the services that only the older state has no longer exist in AWS.
#
#   Plans, and the output of terraform show, have no lineage. They count as separate when they have different addresses
#   for the service. If the addresses are the same, the check is skipped.
# custom:
#   level: error
#   group: Services
#   applies_to: [declared.service]
#   fix: >-
#     Choose one state to keep the service. In the other, delete the service from the code, and remove it from the
#     state without destroying it (terraform state rm).
#   example:
#     before: |-
#       # In both root modules
#       resource "aws_ecs_service" "web" {}
#     after: |-
#       # In one of them; then apply
#       removed {
#         from = aws_ecs_service.web
#         lifecycle {
#           destroy = false
#         }
#       }
package ecsaudit.rules.service_managed_twice

import data.ecsaudit.lib

_other_owners contains $"{other.resource} in {other.input}" if {
	some other in input.also_managed_by
	other.separate
}

finding contains {
	"message": $"{input.label} is also managed by {lib.listed(_other_owners)}. An apply in one state will undo the changes of the other.",
	"at_most": lib.gate,
	"paste": _state_rm_command,
	"evidence": [other.resource | some other in input.also_managed_by; other.separate],
} if {
	count(_other_owners) > 0
}

_state_rm_command := $"terraform state rm {lib.shell_word(input.resource)}" if {
	input.tool == "Terraform"
} else := ""

skip contains "two inputs have the service at the same address; scan raw states (terraform state pull) to see if they are separate" if {
	some other in input.also_managed_by
	not other.separate
}
