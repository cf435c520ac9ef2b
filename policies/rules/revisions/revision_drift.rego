# METADATA
# title: The running revision is not the one that the code declares
# description: |
#   The service runs one task definition, and its code refers to a different one. Either the next apply undoes a
#   release, or the code no longer describes what runs. The running revision is that of the PRIMARY deployment or task
#   set.
#
#   It is an error when the next apply will change the service to the declared revision. If it will not, it is a
#   warning. Without the HCL this is unknown, so it is a warning at most.
#
#   It is a note in four cases. The two revisions have the same contents. `terraform apply` does not change the
#   service's task definition, and only fields that CI owns differ. The plan replaces the running revision. A deployment
#   has just started, so an apply may still be running.
#
#   With --sweep, a service in a CloudFormation stack is compared with the stack's revision. That is a warning, because
#   CloudFormation reverts nothing until an update changes the service. It is a note while the stack is being updated.
# custom:
#   level: error
#   group: Revisions
#   applies_to: [running.definition, declared.definition or unknown.declared_definition or unknown.stack]
#   needs: [running_definition]
#   reads: [declared_definition, registration, service, source]
#   optional:
#     [history, stack, images, startup,
#     roles, secrets, log_groups, permissions, platforms, service_place, launch, network, load_balancers]
#   fix: >-
#     To keep what runs, copy the running values into the code, then apply. To go back to the declared values, only
#     apply.
#   fixes:
#     equal: You do not need to do anything.
#     expected: You do not need to do anything.
#     planned: >-
#       Check that you do not need the running values. If you need them, copy them into the code, then plan again.
#     deploying: Scan again when the deployment has finished.
#     delegated: >-
#       Copy the running values into the code, then apply. Or, if CI sets these fields on purpose, list them under
#       ci_owns in .ecsaudit.yaml.
#     unknown: >-
#       Copy the running values into the code, then apply. Or, if CI deploys this service, add task_definition to the
#       service's ignore_changes.
#     stack: >-
#       To keep what runs, copy the running values into the template or the CDK code, then update the stack. To go back,
#       deploy the stack's revision yourself. An update with the same template does nothing.
#     stack_failed: Find the cause in the stack's events. Complete the rollback or the update, then scan again.
#     no_source: >-
#       Pass --source, so that ecsaudit can see if an apply deploys this service. If it does, copy the running values
#       into the code, then apply.
#     express_unknown: >-
#       Copy the running values into the code, then apply. Or, if CI deploys this service, add what it sets to
#       ignore_changes.
#   example:
#     before: |-
#       # The service runs web:1.6.2
#       image = "web:1.4.0"
#     after: |-
#       image = "web:1.6.2" # then apply
package ecsaudit.rules.revision_drift

import data.ecsaudit.lib

_comparison := input.differences.definition

_running_name := input.running.definition.revision.name

_drift := $"{input.label} {lib.runs} {_running_name}, which differs from the code" if {
	lib.inline
} else := $"{input.label} {lib.runs} {_running_name}, but {_owner} declares {lib.declared_name}"

_owner := $"the CloudFormation stack {input.health.stack}" if {
	input.health.stack
} else := input.tool

finding contains object.union(_base_finding, {"at": "task_definition", "at_most": lib.gate, "differences": _comparison.fields}) if {
	_comparison
	not input.plan.sets_revision
	not _matches_inline_definition
}

# ECS registers the revisions of an Express service, so only the contents can be compared.
_matches_inline_definition if {
	lib.inline
	count(_comparison.fields) == 0
}

# A release is not drift if the service runs the revision that Terraform last registered.
finding contains {
	"message": $"{_drift}. The apply replaces {_running_name}.",
	"fix": "planned",
	"at": "task_definition",
	"at_most": "note",
	"differences": _comparison.fields,
} if {
	input.plan.sets_revision
	input.declared.definition.resource
	not lib.inline
	previous := object.get(input.plan, "previous", input.declared.definition)
	previous.revision.name != _running_name
}

skip contains input.unknown.declared_definition if {
	input.running.definition
	not input.plan.sets_revision
}

skip contains input.unknown.stack

skip contains "secret or unknown values were not compared, because the snapshot or the plan does not have them" if {
	_comparison.complete == false
	not input.plan.sets_revision
}

_base_finding := {"message": $"{_drift}. {_equality_text}.", "level": "note", "fix": "equal"} if {
	count(_comparison.fields) == 0
} else := {"message": $"{_drift}. They differ only in fields that CI owns.", "level": "note", "fix": "expected"} if {
	_is_deployed_by_ci
	count(lib.beyond_ci(_comparison)) == 0
} else := _stack_finding if {
	input.health.stack
} else := {"message": $"{_drift}. A deployment has just started, so an apply may still be running.", "level": "note", "fix": "deploying"} if {
	_is_deploying
} else := lib.guard_deployment("declared", {"message": $"{_drift}. The next apply will {_action}."}) if {
	lib.enforced
	not lib.inline
} else := {
	"message": $"{_drift}. They differ in {lib.listed(lib.beyond_ci(_comparison))}. An apply does not deploy this service, so they will stay different.",
	"level": "warning",
	"fix": "delegated",
	"paste": lib.ci_owns_yaml(lib.beyond_ci(_comparison)),
} if {
	lib.delegated
} else := {"message": $"{_drift}. The next apply may {_action}.", "level": "warning", "fix": _unknown_fix}

_is_deployed_by_ci if lib.delegated

# A stack has no ignore_changes, so only ci_owns can show that CI deploys the service.
_is_deployed_by_ci if {
	input.health.stack
	input.config.ci_owns
}

_stack_finding := {"message": $"{_drift}. The stack is being changed now.", "level": "note", "fix": "deploying"} if {
	endswith(input.health.stack_status, "_IN_PROGRESS")
} else := {"message": $"{_drift}. The stack is in the state {input.health.stack_status}.", "level": "warning", "fix": "stack_failed"} if {
	endswith(input.health.stack_status, "_FAILED")
} else := {
	"message": $"{_drift}. They differ in {lib.listed(lib.beyond_ci(_comparison))}, and the stack does not deploy this service.",
	"level": "warning",
	"fix": "stack",
} if {
	lib.controlled_elsewhere
} else := {
	"message": $"{_drift}. It stays so until a stack update changes the service or its task definition. That update can undo what runs now.",
	"level": "warning",
	"fix": "stack",
}

_unknown_fix := "no_source" if {
	input.unknown.source
} else := "unknown"

_equality_text := "Their contents are the same" if {
	_comparison.complete
} else := "All the values that could be compared are the same"

_action := "go back to the values in the code" if {
	lib.inline
} else := $"go back to {lib.declared_name}" if {
	input.declared.definition.revision.number <= input.running.definition.revision.number
} else := $"deploy {lib.declared_name}"

_is_deploying if {
	not lib.delegated
	lib.rollout_young
}

# An apply registers the revision and writes the state shortly before it updates the service.
_is_deploying if {
	not lib.delegated
	input.declared.definition.registered_at > lib.primary.created_at
	input.now - input.declared.definition.registered_at < 300
}
