# METADATA
# title: The service uses a task definition that is deregistered
# description: |
#   A deregistered revision still runs and scales. But you cannot create a service with it, or update a service to it.
#   So after the next deployment, you cannot go back to it. Terraform deregisters the old revision each time it
#   replaces a definition, unless skip_destroy is set.
#
#   It is an error when a plan sets a service to a deregistered revision. It is also an error when the same plan, or
#   the plan of another input, deregisters the revision that it sets. It is a note when the plan moves the service to a
#   different revision.
# custom:
#   level: warning
#   group: Revisions
#   applies_to: [running.definition or plan.sets_revision or plan.deregistered]
#   uses: [running_definition]
#   reads: [service]
#   optional:
#     [declared_definition, images, repositories, startup,
#     roles, secrets, log_groups, permissions, platforms, service_place, launch, network, load_balancers]
#   fix: >-
#     Deploy an active revision. To keep old revisions active in future, set skip_destroy = true on the task
#     definition, then apply.
#   fixes:
#     planned: Set the service's task_definition to an active revision, then plan again.
#     deregistered: >-
#       Set the service's task_definition to the new revision, then plan again. To keep the old revision, first apply
#       only skip_destroy = true on the task definition.
#     express: >-
#       Update the service, so that ECS registers a new revision.
#     awscc: >-
#       Deploy an active revision.
#     awscc_deregistered: >-
#       Set the service's task_definition to the new revision, then plan again.
#   example:
#     before: |-
#       resource "aws_ecs_task_definition" "web" {
#         family = "web"
#       }
#     after: |-
#       resource "aws_ecs_task_definition" "web" {
#         family       = "web"
#         skip_destroy = true
#       }
package ecsaudit.rules.task_definition_inactive

import data.ecsaudit.lib

finding contains object.union(_advice, {
	"message": concat(" ", [
		$"{input.label} {lib.runs} {input.running.definition.revision.name}, which is deregistered.",
		"After the next deployment, you cannot go back to this revision.",
	]),
	"at": "task_definition",
	"at_most": lib.gate_unless_revision_set,
}) if {
	input.running.definition.status in {"INACTIVE", "DELETE_IN_PROGRESS"}
}

_advice := lib.guard_deployment("declared", {"paste": command}) if {
	input.declared.definition.revision.number > input.running.definition.revision.number
	not input.plan
	not lib.replaces_image
	command := lib.deploy_command(input.declared.definition.revision.name)
} else := {"paste": ""}

finding contains {
	"message": $"The plan sets {input.label} to {input.declared.service.revision.name}, which {_status_text}. The apply will fail.",
	"key": "planned",
	"level": "error",
	"at": "task_definition",
	"fix": "planned",
} if {
	_status_text
}

finding contains {
	"message": concat(" ", [
		$"The plan sets {input.label} to {deregistered.revision.name}, but the change to {deregistered.resource}",
		"deregisters that revision. The apply will fail, or the service will stay on a deregistered revision.",
	]),
	"key": "planned",
	"level": "error",
	"at": "task_definition",
	"fix": "deregistered",
} if {
	deregistered := input.plan.deregistered
	not _status_text
}

_status_text := {
	"INACTIVE": "is deregistered",
	"DELETE_IN_PROGRESS": "is being deleted",
	"MISSING": "does not exist",
}[input.plan.target_status]

skip contains input.plan.target_unreadable
