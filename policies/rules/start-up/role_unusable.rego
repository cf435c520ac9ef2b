# METADATA
# title: ECS cannot assume a task's role
# description: |
#   ECS assumes the execution role and the task role before it starts a task. Each must exist, and its trust policy must
#   allow `ecs-tasks.amazonaws.com`. `ecs.amazonaws.com` is a different principal, and does not work.
#   A condition on `aws:SourceArn` must match `task/*`; one that names a cluster or a task definition never does.
#
#   A wrong trust policy is a warning for a service that runs today and that no plan changes. It is a note if one of its
#   tasks started in the last hour. A condition that cannot be evaluated causes the check to be skipped.
# custom:
#   level: error
#   group: Start-up
#   kinds: [service, scheduled_task, task_definition]
#   applies_to: [startup]
#   uses: [roles]
#   reads: [startup]
#   optional: [declared_definition]
#   fix: Allow `ecs-tasks.amazonaws.com` in the role's `assume_role_policy`.
#   fixes:
#     condition: >-
#       Correct that condition in the role's `assume_role_policy`. ECS sends the task's account as `aws:SourceAccount`, and
#       `arn:aws:ecs:REGION:ACCOUNT:task/*` as `aws:SourceArn`.
#     absent: Correct the role's ARN, or create the role.
#     destroyed: Deploy a revision with a different role. Destroy this one in a later apply.
#   example:
#     before: |-
#       Principal = { Service = "ecs.amazonaws.com" }
#     after: |-
#       Principal = { Service = "ecs-tasks.amazonaws.com" }
package ecsaudit.rules.role_unusable

import data.ecsaudit.lib

finding contains object.union_n([base, {"at": _attribute_path(failures[0])}, _advice(failures[0])]) if {
	failures := lib.unmet(input.startup.roles)
	failures != []
	base := lib.startup_fault(failures, {_message(role) | some role in failures}, _level(failures))
}

_level(failures) := lib.inferred_level(failures) if {
	every role in failures { role.cause == "not_trusted" }
} else := "error"

_attribute_path(role) := {"execution_role": "definition.execution_role_arn", "task_role": "definition.task_role_arn"}[role.kind] if {
	lib.in_declared_definition(role)
} else := "task_definition"

_advice(role) := {"fix": role.cause} if {
	role.cause != "not_trusted"
} else := {"fix": "condition"} if {
	role.detail
} else := {"paste": concat("\n", [
	`{`,
	`  "Effect": "Allow",`,
	`  "Principal": { "Service": "ecs-tasks.amazonaws.com" },`,
	`  "Action": "sts:AssumeRole"`,
	`}`,
])}

_message(role) := $"The trust policy of its {replace(role.kind, "_", " ")} {role.name} {refusal}." if {
	role.cause == "not_trusted"
	role.detail
	refusal := $"refuses ecs-tasks.amazonaws.com because of its condition on {role.detail}"
} else := $"Its {replace(role.kind, "_", " ")} {role.name} does not trust ecs-tasks.amazonaws.com." if {
	role.cause == "not_trusted"
} else := $"Its {replace(role.kind, "_", " ")} is {role.name}, but {lib.absence(role)}."
