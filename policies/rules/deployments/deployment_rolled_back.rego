# METADATA
# title: The newest deployment was rolled back
# description: |
#   The newest deployment failed, and ECS went back to the one before it. The service looks healthy again, and your
#   apply or pipeline may have reported success. But the release is not running.
#
#   ecsaudit reads this from the deployment history, which ECS keeps for 90 days, or from the service's events. It is
#   not reported after a later deployment has started. It is a note when the plan deploys a different revision.
# custom:
#   level: error
#   group: Deployments
#   applies_to: [running.service]
#   needs: [service]
#   uses: [history]
#   reads: [declared_definition, stopped_tasks, target_health, failed_revision]
#   optional: [
#     running_definition, images,
#     startup, roles, network, secrets, permissions, platforms, log_groups, load_balancers]
#   fix: Read the failed revision's logs from that time, and check what it changed. Correct the fault, then deploy again.
#   example:
#     before: |-
#       # The tasks stop, because this tag does not exist
#       image = "web:1.50.0"
#     after: |-
#       image = "web:1.5.0" # then deploy again
package ecsaudit.rules.deployment_rolled_back

import data.ecsaudit.lib

finding contains object.union(lib.deployment_diagnosis(_rollback), {
	"message": concat(" ", [
		$"The deployment of {_revision_name} to {input.label} on {lib.when(_rollback.created_at)} {_verb} rolled",
		$"back{lib.because(object.get(_rollback, "reason", ""))}. The service {lib.runs} {_running_text}, not the new release.",
	]),
	"at": "task_definition",
	"at_most": _max_level,
	"occurred_at": _rollback.created_at,
	"replaces": array.concat(_replaced_rules, ["tasks-crashing" | _rollback.revision == lib.primary.revision]),
}) if {
	_rollback
}

_rollback := lib.latest_deployment if {
	lib.latest_deployment.status in {"ROLLBACK_REQUESTED", "ROLLBACK_IN_PROGRESS", "ROLLBACK_SUCCESSFUL"}
} else := _failed_deployments[0] if {
	not lib.latest_deployment.status == "ROLLBACK_FAILED"
	not lib.primary.state == "FAILED"
	count(_failed_deployments) > 0
} else := {"created_at": max(_rollback_event_times)} if {
	not lib.latest_deployment
	not lib.primary.state == "FAILED"
}

_failed_deployments := [deployment |
	some deployment in input.health.deployments
	deployment.state == "FAILED"
	deployment.created_at > lib.primary.created_at
]

_rollback_event_times contains event.at if {
	some event in input.health.events
	event.at > lib.primary.created_at
	regex.match(`roll(ing|ed) back`, event.message)
}

_revision_name := name if {
	name := _rollback.revision.name
} else := "a new version"

_verb := "is being" if {
	lib.rollout_began
} else := "was"

_running_text := $"the earlier deployment of {lib.primary.revision.name}" if {
	lib.primary.revision == _rollback.revision
} else := lib.primary.revision.name if {
	lib.primary
} else := "what it ran before"

# A plan that deploys the failed revision again does not lower the level.
_max_level := lib.gate if {
	input.declared.service.revision == _rollback.revision
} else := lib.gate_unless_redeployed

_replaced_rules := ["revision-drift", "task-definition-change-ignored", "deployment-stuck"] if {
	_is_declared_revision_failed
} else := ["deployment-stuck"]

_is_declared_revision_failed if input.declared.definition.revision == _rollback.revision

_is_declared_revision_failed if {
	not _rollback.revision
	input.declared.definition.revision.number > lib.primary.revision.number
}

skip contains "CodeDeploy or an external controller deploys the service, so ECS has no deployment history for it" if {
	input.running.service.controller != "ECS"
}
