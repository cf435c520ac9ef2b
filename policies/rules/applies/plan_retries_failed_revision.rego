# METADATA
# title: The apply deploys the revision that failed last time
# description: |
#   After a rollback, the service runs the older revision, but the code still names the one that failed. The next
#   apply deploys it again, and it will probably fail in the same way.
#
#   It is not reported when the plan changes something that the task depends on: its roles, secrets, log groups,
#   network, target groups or the service's settings. Nor when one of its images was pushed after the failure.
# custom:
#   level: warning
#   group: Applies
#   plans_only: true
#   applies_to: [plan.sets_revision]
#   reads: [service, startup]
#   optional:
#     [declared_definition, history, images,
#     roles, secrets, log_groups, permissions, platforms, service_place, launch, network, load_balancers]
#   fix: >-
#     Find the cause in the service's events, and correct it in this change. If you have corrected it somewhere else,
#     apply.
#   example:
#     before: |-
#       # This release was rolled back
#       image = "web:1.5.0"
#     after: |-
#       image = "web:1.5.1"
package ecsaudit.rules.plan_retries_failed_revision

import data.ecsaudit.lib

finding contains {
	"message": concat(" ", [
		$"The apply deploys {_target_revision.name} to {input.label} again.",
		$"It failed on {lib.when(_failed_deployment.created_at)}{lib.because(object.get(_failed_deployment, "reason", ""))},",
		"and this plan changes nothing that it depends on.",
	]),
	"at": "task_definition",
	"paste": lib.events_command,
	"occurred_at": _failed_deployment.created_at,
} if {
	_target_revision == _failed_deployment.revision
	not _changes_dependency
}

_target_revision := input.declared.service.revision if {
	input.plan.sets_revision
	input.plan.action == "update"
	input.declared.service.revision.number
}

_failed_deployment := lib.latest_deployment if {
	startswith(lib.latest_deployment.status, "ROLLBACK_")
} else := [deployment |
	some deployment in input.health.deployments
	deployment.state == "FAILED"
	deployment.created_at >= lib.primary.created_at
][0]

_changes_dependency if input.startup[_][_].planned

_changes_dependency if input.plan.changes_surroundings

_changes_dependency if input.plan.sets_load_balancers

_changes_dependency if count(input.plan.changed_settings) > 0

_changes_dependency if input.declared.definition.containers[_].image.ecr.tagged.pushed_at > _failed_deployment.created_at

skip contains input.unknown.history if _target_revision

skip contains input.unknown.service if _target_revision
