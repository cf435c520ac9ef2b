package ecsaudit.lib

# METADATA
# description: >-
#   The highest level for a violation that is already in AWS, for `at_most`. It is `warning` in a plan that does not
#   change the service, its definition or its groups, or changes only their tags. It is `note` for a scheduled task that
#   is disabled, and `error` in all other cases.
gate := "note" if {
	input.schedule.enabled == false
} else := "warning" if {
	input.plan.touched == false
} else := "warning" if {
	input.plan.tags_only
} else := "error"

# METADATA
# description: For `at_most`, where a plan makes no difference. It is `note` for a scheduled task that is disabled.
gate_when_off := "note" if {
	gate == "note"
} else := "error"

# METADATA
# description: Like `gate`, for a violation that only another revision fixes. It is `note` when the plan sets the revision.
gate_unless_revision_set := "note" if {
	input.plan.sets_revision
} else := gate

# METADATA
# description: Whether the apply is certain to replace the service's tasks. A count that rises from zero only adds tasks.
replaces_tasks if {
	input.plan.deployment.uncertain == false
	some cause in input.plan.deployment.causes
	cause != "desired_count"
}

# METADATA
# description: Like `gate`, for a violation that a new deployment fixes. It is `note` when the plan starts a deployment.
gate_unless_redeployed := "note" if {
	replaces_tasks
} else := gate_unless_revision_set

# METADATA
# description: Like `gate_unless_redeployed`, for a violation in the running tasks. It is also `note` when the plan sets the count to zero.
gate_unless_restarted := "note" if {
	input.plan.action == "update"
	input.declared.service.desired_count == 0
} else := gate_unless_redeployed

# METADATA
# description: A `level` for drift. It is `note` while `rollout_young` is true, because an apply may still be running.
drift_level(default_level) := "note" if {
	rollout_young
} else := default_level
