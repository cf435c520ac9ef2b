# METADATA
# title: The service is in the state, but not in AWS
# description: |
#   Someone deleted the service or its cluster outside the code, or the service is draining. No other rule reports this
#   service. Credentials for the wrong account never cause this finding. They make the audit incomplete.
#
#   A refresh-only plan shows this without AWS. It is a note when a plan creates the service again, and when only an
#   older copy of a state has it.
# custom:
#   level: error
#   group: Services
#   applies_to: [declared.service, health or plan.found_deleted]
#   needs: [service]
#   fix: Apply to create the service again. If it was deleted on purpose, remove it from the code, then apply.
#   fixes:
#     superseded: Remove the old copy of the state from the inputs.
#     created: If it was deleted on purpose, remove it from the code, then plan again.
#   example:
#     before: |-
#       # Deleted in the console on purpose
#       resource "aws_ecs_service" "web" {}
#     after: |-
#       # The block is removed; then apply
package ecsaudit.rules.service_missing

import data.ecsaudit.lib

finding contains {
	"message": $"{input.label} is in the {input.tool} state, but {_status_text}. It cannot serve requests.",
	"at_most": _max_level,
	"replaces": ["*"],
} if {
	input.health.status != "ACTIVE"
	not input.link.superseded
}

finding contains {
	"message": $"{input.label} is only in an older copy of a state, and {_status_text}.",
	"level": "note",
	"replaces": ["*"],
	"fix": "superseded",
} if {
	input.health.status != "ACTIVE"
	input.link.superseded
}

finding contains {
	"message": $"{input.label} was deleted outside {input.tool}. The apply will create it again.",
	"at_most": "note",
	"fix": "created",
} if {
	input.plan.found_deleted
	not input.health
}

_status_text := object.get(
	{"CLUSTER_MISSING": $"its cluster {input.cluster} does not exist", "DRAINING": "it is being deleted in AWS"},
	input.health.status,
	"it has been deleted in AWS",
)

_max_level := "note" if {
	input.plan.action in {"create", "replace"}
} else := lib.gate
