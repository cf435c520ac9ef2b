# METADATA
# title: A secret or parameter that a task reads is missing
# description: |
#   The agent reads each `valueFrom` before it starts a container. The task stops if the secret or parameter does not
#   exist, is scheduled for deletion, or has no current value. A plan is also reported when it destroys one that the
#   next task still reads.
#
#   A `valueFrom` that is not an ARN is always the name of an SSM parameter, and never that of a secret. No value is
#   ever read, so a JSON key that a secret lacks is not found.
#
#   It is a warning for a secret that the plan creates without a value, because you may set one after the apply.
#   The check is skipped for another account's secret, and for AWS's own parameters.
# custom:
#   level: error
#   group: Start-up
#   kinds: [service, scheduled_task, task_definition]
#   applies_to: [startup]
#   uses: [secrets]
#   reads: [startup]
#   optional: [declared_definition]
#   fix: Correct the `valueFrom`, or create the secret or parameter.
#   fixes:
#     destroyed: Deploy a revision that does not read it. Destroy it in a later apply.
#     scheduled_for_deletion: Restore the secret with `aws secretsmanager restore-secret`, or read a different one.
#     no_value: Give the secret a value, with `aws secretsmanager put-secret-value`.
#     no_value_yet: Add an `aws_secretsmanager_secret_version`, or set the value before you start tasks.
#     ambiguous_arn: Use the secret's whole ARN, with the six characters at its end.
#     name_of_secret: Give the secret's ARN in `valueFrom`. ECS takes any other text for the name of a parameter.
#     malformed: To read one key of a secret, end the `valueFrom` with two colons, as in `ARN:key::`.
#     express: >-
#       Correct the `value_from`, or create the secret or parameter.
#   example:
#     before: |-
#       valueFrom = aws_secretsmanager_secret.db.name # read as a parameter
#     after: |-
#       valueFrom = aws_secretsmanager_secret.db.arn
package ecsaudit.rules.secret_missing

import data.ecsaudit.lib

finding contains object.union_n([base, lib.container_place(failures[0]), _advice(failures[0].cause)]) if {
	failures := lib.unmet(input.startup.secrets)
	failures != []
	base := lib.startup_fault(failures, {_message(failures, secret) | some secret in failures}, _level(failures))
}

_level(failures) := "warning" if {
	every secret in failures { secret.cause == "no_value_yet" }
} else := "error"

_advice(cause) := {"fix": cause} if {
	cause != "absent"
} else := {}

_message(failures, secret) := $"{subject} {usages} from {secret.kind} {secret.name}, but {_reason(secret)}." if {
	same_name := [other | some other in failures; other.name == secret.name]
	subject := _subject_text({other.container | some other in same_name})
	usages := lib.listed({_usage_text(other) | some other in same_name})
}

_subject_text(containers) := $"Container {lib.listed(containers)} reads" if {
	count(containers) == 1
} else := $"Containers {lib.listed(containers)} read"

_usage_text(secret) := object.get(secret, "variable", "a registry's credentials")

_reason(secret) := {
	"scheduled_for_deletion": "it is scheduled for deletion",
	"no_value": "it has no current value",
	"no_value_yet": "this plan creates it without a value",
	"ambiguous_arn": "AWS takes the end of that name for the suffix of an ARN, and does not find it",
	"name_of_secret": "that is the name of a secret, and not of a parameter",
	"malformed": "the ARN has the wrong number of colons",
}[secret.cause] if {
	not secret.cause in {"absent", "destroyed"}
} else := lib.absence(secret)
