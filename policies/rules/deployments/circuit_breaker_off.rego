# METADATA
# title: The service has no circuit breaker or alarm to stop a bad deployment
# description: |
#   The service uses rolling deployments, and has no deployment circuit breaker and no deployment alarms. If the tasks
#   of a new revision cannot start, ECS tries again and never stops. It is not reported behind a Classic load balancer,
#   because ECS has no circuit breaker there.
# custom:
#   level: note
#   group: Deployments
#   applies_to: [standard]
#   optional: [service]
#   fix: Turn on deployment_circuit_breaker with rollback in the service, then apply.
#   fixes:
#     awscc: >-
#       In deployment_configuration, set deployment_circuit_breaker = { enable = true, rollback = true }, then apply.
#   example:
#     before: |-
#       deployment_circuit_breaker {
#         enable   = false
#         rollback = false
#       }
#     after: |-
#       deployment_circuit_breaker {
#         enable   = true
#         rollback = true
#       }
package ecsaudit.rules.circuit_breaker_off

import data.ecsaudit.lib

finding contains {
	"message": $"{input.label} has no circuit breaker and no alarms. If new tasks cannot start, the deployment will never end.",
	"at": "deployment_circuit_breaker.enable",
	"paste": "deployment_circuit_breaker {\n  enable   = true\n  rollback = true\n}",
	"at_most": lib.gate,
} if {
	lib.service.circuit_breaker.enabled == false
	lib.service.controller == "ECS"
	lib.service.strategy == "ROLLING"
	not lib.service.alarms.enabled
	not _has_classic_load_balancer
}

_has_classic_load_balancer if {
	some group in input.target_groups
	group.classic
}

skip contains input.unknown.service if not lib.service

skip contains "its deployment configuration is unknown until the apply" if {
	input.variant
	not lib.service.circuit_breaker
}
