# METADATA
# title: The tasks use the network of the host
# description: |
#   With networkMode host, a container can reach services that listen only on the instance itself, and its traffic
#   looks like traffic from the host. The task has no security group of its own.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 5.0
#   aliases: [ECS.17]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: >-
#     Set network_mode = "awsvpc", then apply. What runs it then needs a network_configuration block, and any target
#     groups need target_type = "ip".
#   example:
#     before: |-
#       network_mode = "host"
#     after: |-
#       network_mode = "awsvpc"
package ecsaudit.rules.host_network

import data.ecsaudit.lib

_sources contains source if {
	some source, definition in lib.definitions
	definition.network_mode == "host"
}

_violation := "networkMode is host, so its containers can reach local services of the instance"

finding contains lib.definition_fault(_sources, "network_mode", _violation) if {
	count(_sources) > 0
}

skip contains "network_mode is unknown until the apply" if {
	"networkMode" in input.declared.definition.unknown_settings
	not input.declared.definition.network_mode
}
