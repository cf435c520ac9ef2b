package ecsaudit.lib

# METADATA
# description: The PRIMARY deployment.
primary := [deployment | some deployment in input.health.deployments; deployment.primary][0]

# METADATA
# description: The newest entry of the deployment history, unless the PRIMARY deployment began after it.
latest_deployment := input.health.latest_deployment if not _is_history_stale

# The deployment history and the service can record start times that differ by a few seconds.
_is_history_stale if primary.created_at > input.health.latest_deployment.created_at + 60

# METADATA
# description: When the deployment that is in progress began, in Unix seconds. Undefined when there is none.
rollout_began := max(_rollout_start_times) if _is_rolling_out

_is_rolling_out if primary.state == "IN_PROGRESS"

# With a Classic load balancer, deployments have no rollout state.
_is_rolling_out if {
	not primary.state
	count(input.health.deployments) > 1
}

# A rollback resumes an old deployment, whose created_at predates the rollout.
_rollout_start_times contains deployment.created_at if some deployment in input.health.deployments

_rollout_start_times contains event.at if {
	some event in input.health.events
	contains(event.message, "rolling back")
}

_rollout_start_times contains latest_deployment.created_at

# METADATA
# description: Whether a deployment is in progress, and is not older than its bake time plus one hour.
# scope: document
rollout_young if input.now - rollout_began <= (60 + input.health.bake_minutes) * 60

rollout_young if {
	some set in input.running.service.task_sets
	set.stabilizing
	input.now - set.created_at <= 3600
}

# METADATA
# description: Like `gate`, but `note` while `rollout_young` is true, because an apply may still be running.
gate_unless_rolling := "note" if {
	rollout_young
} else := gate

# METADATA
# description: AWS's reason in parentheses, to add to a sentence. It is empty when there is no reason.
because(reason) := "" if {
	reason == ""
} else := $" ({trim_suffix(reason, ".")})"

# METADATA
# description: >-
#   An `occurred_at` for missing tasks: when the service was last known to be in a steady state or, without such an
#   event, when its newest deployment began.
outage_began := max({input.health.steady_at} | {primary.created_at | primary.state == "COMPLETED"}) if {
	input.health.steady_at
} else := deployed_at

# METADATA
# description: >-
#   An `occurred_at` for tasks that keep failing, between which a service can reach a steady state: when its latest
#   series of events or its newest deployment began, whichever is later.
failures_began := max([deployed_at, object.get(input.health, "activity_started_at", 0)])

# METADATA
# description: When the newest deployment or task set began, in Unix seconds. It is 0 when there is none.
deployed_at := max(array.flatten([
	0,
	[deployment.created_at | some deployment in input.health.deployments],
	[set.created_at | some set in input.running.service.task_sets],
]))
