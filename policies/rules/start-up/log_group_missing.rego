# METADATA
# title: A task's log group does not exist
# description: |
#   The `awslogs` driver does not create its group, unless `awslogs-create-group` is `"true"`. Without the group, the
#   task stops before its first line of output. The group must be in the region that `awslogs-region` names.
#
#   It is a warning on EC2 in non-blocking mode, which is the default. There the task starts, and only its logs are lost.
#
#   A plan is also reported when it destroys or renames a group that the next task still writes to.
# custom:
#   level: error
#   group: Start-up
#   kinds: [service, scheduled_task, task_definition]
#   applies_to: [startup]
#   uses: [log_groups]
#   reads: [startup]
#   optional: [declared_definition]
#   fix: Correct `awslogs-group` and `awslogs-region`, or create the group.
#   fixes:
#     destroyed: Deploy a revision that writes to a different group. Destroy this one in a later apply.
#     express: >-
#       Correct `log_group` in `aws_logs_configuration`, or create the group.
#   example:
#     before: |-
#       awslogs-group = "/ecs/webapp"
#     after: |-
#       awslogs-group = aws_cloudwatch_log_group.web.name
package ecsaudit.rules.log_group_missing

import data.ecsaudit.lib

finding contains object.union_n([base, lib.container_place(failures[0]), _advice(failures[0])]) if {
	unmet := lib.unmet(input.startup.log_groups)
	failures := array.concat([group | some group in unmet; not group.optional], [group | some group in unmet; group.optional])
	failures != []
	base := _base_finding(failures, {_message(failures, group) | some group in failures})
}

_base_finding(failures, messages) := object.union(lib.startup_fault(failures, messages, "warning"), {"message": message}) if {
	failures[0].optional
	message := concat(" ", array.flatten([
		$"On EC2, tasks of {input.label} start without their log group, and their logs are lost.",
		sort(messages),
		lib.undeployed_notice(failures),
	]))
} else := lib.startup_fault(failures, messages, "error")

_message(failures, group) := $"The logs of {containers} go to log group {group.name}, but {lib.absence(group)}." if {
	containers := lib.listed({other.container | some other in failures; other.name == group.name})
}

_advice(group) := {"fix": "destroyed"} if {
	group.cause == "destroyed"
} else := {}
