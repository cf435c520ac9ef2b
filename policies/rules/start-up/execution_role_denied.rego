# METADATA
# title: The execution role may not do what a task needs
# description: |
#   The agent uses the execution role to pull images from ECR, write `awslogs`, and read secrets, parameters and
#   environment files. A secret with a customer key also needs `kms:Decrypt`. `AmazonECSTaskExecutionRolePolicy` allows
#   only the pulls and the writes. On EC2 those two are not checked, because the instance's role may do them.
#
#   The check reads the role's inline and attached policies, its permissions boundary, and the policy of the secret, key
#   or repository. It reports only a request that none of them can allow. A condition that cannot be evaluated, a policy
#   that cannot be read, and a resource in another account cause the check to be skipped. Service control policies are
#   not read. A secret's policy is not read if the role's policies allow the request and a running task started after
#   the secret last changed. A condition key that the request never has, such as `kms:ViaService` outside KMS, counts as
#   absent.
#
#   It is a warning for a service that runs today and that no plan changes, and a note if one of its tasks started in the
#   last hour.
# custom:
#   level: error
#   group: Start-up
#   kinds: [service, scheduled_task, task_definition]
#   applies_to: [startup]
#   uses: [permissions]
#   reads: [startup]
#   optional: [declared_definition]
#   fix: Allow it in a policy of the execution role. The task role does not count here.
#   fixes:
#     denied: Take the resource out of that Deny statement. An Allow never overrides it.
#     boundary: Allow it in the role's permissions boundary too.
#     resource_policy: Allow the role, or its account, in the resource's own policy.
#     left_behind: >-
#       Set `role` to the role's `id` and not its `name`. Terraform then gives the policy to the new role in the same apply.
#     key: Enable the key again, or store the secret with a different key.
#   example:
#     before: |-
#       Action   = "ssm:GetParameter"
#       Resource = aws_ssm_parameter.token.arn
#     after: |-
#       Action   = "ssm:GetParameters" # the agent calls the plural
#       Resource = aws_ssm_parameter.token.arn
package ecsaudit.rules.execution_role_denied

import data.ecsaudit.lib

finding contains object.union_n([base, lib.container_place(denials[0]), _advice(denials)]) if {
	denials := lib.unmet(input.startup.permissions)
	denials != []
	base := lib.startup_fault(denials, {_message(denials, cause) | some denial in denials; cause := lib.refusal(denial)}, lib.inferred_level(denials))
}

_message(denials, reason) := $"Its execution role {denials[0].role} may not {concat(", or ", operations)}: {reason}." if {
	same_reason := [denial | some denial in denials; lib.refusal(denial) == reason]
	operations := {$"{operation} ({concat(", ", actions)})" |
		some denial in same_reason
		operation := _operation_text(denial)
		actions := {other.action | some other in same_reason; _operation_text(other) == operation}
	}
}

_operation_text(denial) := $"decrypt {denial.name} for {_usage_text(denial)}" if {
	denial.kind == "key"
} else := $"read {denial.kind} {denial.name} for {_usage_text(denial)}" if {
	denial.kind in {"secret", "parameter"}
} else := $"create log group {denial.name}" if {
	denial.action == "logs:CreateLogGroup"
} else := concat(" ", [
	{"image": "pull from repository", "log_group": "write to log group", "environment_file": "read environment file"}[denial.kind],
	denial.name,
])

_usage_text(denial) := object.get(denial, "variable", "a registry's credentials")

_advice(denials) := {"paste": lib.statements(denials, "not_allowed")} if {
	some denial in denials
	denial.cause == "not_allowed"
} else := {"fix": "boundary", "paste": lib.statements(denials, "boundary")} if {
	denials[0].cause == "boundary"
} else := {"fix": denials[0].cause} if {
	denials[0].cause in {"denied", "left_behind", "resource_policy"}
} else := {"fix": "key"}
