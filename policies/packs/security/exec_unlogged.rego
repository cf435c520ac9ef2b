# METADATA
# title: ECS Exec sessions are not logged
# description: |
#   The cluster sets ECS Exec logging to NONE. There is no record of what people do inside a container. It is reported
#   once, on the cluster.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 5.0
#   aliases: [CKV_AWS_223]
#   kinds: [cluster]
#   uses: [cluster]
#   fix: >-
#     Set logging = "DEFAULT" in the execute_command_configuration block, then apply. To choose where the logs go, use
#     "OVERRIDE" with a log_configuration block.
#   example:
#     before: |-
#       execute_command_configuration {
#         logging = "NONE"
#       }
#     after: |-
#       execute_command_configuration {
#         logging = "DEFAULT"
#       }
package ecsaudit.rules.exec_unlogged

import data.ecsaudit.lib

_sources contains source if {
	some source in ["declared", "running"]
	input[source].cluster.exec.logging == "NONE"
}

_attribute_path := "configuration.execute_command_configuration.logging"

finding contains lib.setting_fault(_sources, _attribute_path, "does not log ECS Exec sessions, so you cannot see what people did in a container") if {
	count(_sources) > 0
}
