# METADATA
# title: The newest deployment failed and was not rolled back
# description: |
#   The circuit breaker or an alarm stopped the newest deployment, and there was no rollback, or the rollback failed
#   too. ECS starts no more tasks for a failed deployment. When a running task stops, nothing replaces it.
#
#   A deployment that a newer one replaced, or that a person stopped, is not a failure. It is a note when the plan
#   starts a new deployment.
# custom:
#   level: error
#   group: Deployments
#   applies_to: [running.service]
#   needs: [service]
#   uses: [history]
#   reads: [stopped_tasks, target_health, failed_revision]
#   optional: [
#     running_definition, declared_definition, images,
#     startup, roles, network, secrets, permissions, platforms, log_groups, load_balancers]
#   fix: Read the failed revision's logs from that time, and check what it changed. Correct the fault, then deploy again.
#   example:
#     before: |-
#       # The tasks stop, because this tag does not exist
#       image = "web:1.50.0"
#     after: |-
#       image = "web:1.5.0" # then deploy again
package ecsaudit.rules.deployment_failed

import data.ecsaudit.lib

finding contains object.union(lib.deployment_diagnosis(_failed_deployment), {
	"message": concat(" ", [
		$"The deployment of {_revision_name} to {input.label} on {lib.when(_failed_deployment.created_at)}",
		$"{_outcome_text}{lib.because(object.get(_failed_deployment, "reason", ""))}.",
		$"{input.health.running_count} of {input.running.service.desired_count} tasks are running, and ECS will not start more.",
	]),
	"at": "task_definition",
	"at_most": lib.gate_unless_redeployed,
	"occurred_at": _failed_deployment.created_at,
	"evidence": _evidence,
	"replaces": ["service-down", "service-degraded", "targets-unhealthy", "tasks-crashing"],
}) if {
	_failed_deployment
}

_failed_deployment := lib.latest_deployment if {
	lib.latest_deployment.status == "ROLLBACK_FAILED"
} else := lib.primary if {
	lib.primary.state == "FAILED"
	not _is_rolling_back
} else := lib.latest_deployment if {
	lib.latest_deployment.status == "STOPPED"
	regex.match(`(?i)(^|\s)(fail(ed|ure)|circuit breaker|alarms?|invalid networking)([\s.:,(]|$)`, lib.latest_deployment.reason)
}

_is_rolling_back if startswith(lib.latest_deployment.status, "ROLLBACK_")

_evidence contains "its rollback" if lib.latest_deployment.status == "ROLLBACK_FAILED"

_revision_name := name if {
	name := _failed_deployment.revision.name
} else := "a new version"

_outcome_text := "failed, and its rollback failed too" if {
	lib.latest_deployment.status == "ROLLBACK_FAILED"
} else := "failed"

skip contains "CodeDeploy or an external controller deploys the service, so ECS has no deployment history for it" if {
	input.running.service.controller != "ECS"
}
