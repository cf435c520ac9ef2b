# METADATA
# title: The task role is also the execution role
# description: |
#   The application gets the permissions that ECS uses to start it. These usually include reading every secret of the
#   task.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 5.0
#   aliases: [CKV_AWS_249]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: >-
#     Create a separate role with only the permissions that the application needs. Set it as task_role_arn, then apply.
#   example:
#     before: |-
#       execution_role_arn = aws_iam_role.execution.arn
#       task_role_arn      = aws_iam_role.execution.arn
#     after: |-
#       execution_role_arn = aws_iam_role.execution.arn
#       task_role_arn      = aws_iam_role.web.arn
package ecsaudit.rules.shared_task_role

import data.ecsaudit.lib

_sources contains source if {
	some source, definition in lib.definitions
	definition.task_role == definition.execution_role
}

_violation := "one role is both task role and execution role, so the application has more permissions than it needs"

finding contains lib.definition_fault(_sources, "task_role_arn", _violation) if {
	count(_sources) > 0
}

skip contains "its roles are unknown until the apply, or sensitive" if {
	some definition in lib.definitions
	"taskRoleArn" in definition.unknown_settings
	"executionRoleArn" in definition.unknown_settings
	not _has_both_roles(definition)
}

# A role that the plan creates is identified by its address.
_has_both_roles(definition) if {
	definition.task_role
	definition.execution_role
}
