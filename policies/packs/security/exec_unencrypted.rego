# METADATA
# title: ECS Exec sessions are not encrypted with your own KMS key
# description: |
#   The cluster configures ECS Exec without a KMS key. Only TLS protects the sessions, and no key policy limits who can
#   open one. It is reported once, on the cluster.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 3.0
#   aliases: [CKV_AWS_224]
#   kinds: [cluster]
#   uses: [cluster]
#   fix: Set kms_key_id in the execute_command_configuration block, then apply.
#   example:
#     before: |-
#       execute_command_configuration {
#         logging = "DEFAULT"
#       }
#     after: |-
#       execute_command_configuration {
#         logging    = "DEFAULT"
#         kms_key_id = aws_kms_key.exec.arn
#       }
package ecsaudit.rules.exec_unencrypted

import data.ecsaudit.lib

_sources contains source if {
	some source in ["declared", "running"]
	input[source].cluster.exec.customer_key == false
}

finding contains lib.setting_fault(_sources, "configuration", "has no KMS key for ECS Exec, so only TLS protects the sessions") if {
	count(_sources) > 0
}
