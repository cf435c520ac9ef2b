# METADATA
# title: The apply reports success even if ECS rolls the deployment back
# description: |
#   The service rolls back a bad deployment, but the apply does not wait for the result. It reports success as soon as
#   the deployment starts.
#
#   To see a rollback, you also need AWS provider 6.4 or later. Older versions report success when the old revision is
#   stable again.
# custom:
#   level: note
#   group: Deployments
#   applies_to: [declared.service]
#   fix: Set wait_for_steady_state = true in the service, then apply. Use AWS provider 6.4 or later.
#   example:
#     before: |-
#       wait_for_steady_state = false
#     after: |-
#       wait_for_steady_state = true
package ecsaudit.rules.rollback_unreported

import data.ecsaudit.lib

finding contains {
	"message": $"{input.label} rolls back a failed deployment, but the apply does not wait for the result. It will report success after a failure too.",
	"at": "wait_for_steady_state",
	"at_most": lib.gate,
} if {
	service := input.declared.service
	service.wait_for_steady_state == false
	service.controller == "ECS"
	some mechanism in ["circuit_breaker", "alarms"]
	service[mechanism] == {"enabled": true, "rollback": true}
}
