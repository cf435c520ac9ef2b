package ecsaudit.lib

# METADATA
# description: The keys of `input.target_groups` that a list of attachments names.
groups_of(attachments) := {key |
	some attachment in attachments
	some key in [object.get(attachment, "group", ""), object.get(attachment, "alternate", "")]
	key != ""
}

# METADATA
# description: The groups that the live service and its task sets name.
live_groups := groups_of(input.running.service.load_balancers) | _task_set_groups

_task_set_groups contains key if {
	some set in input.running.service.task_sets
	set.status != "DRAINING"
	some key in groups_of(set.load_balancers)
}

# METADATA
# description: The groups that the service will name after any plan is applied.
future_groups := groups_of(_planned_attachments) if {
	_planned_attachments
} else := live_groups if {
	input.running.service
} else := groups_of(input.declared.service.load_balancers)

# METADATA
# description: The attachments that will carry traffic after any plan is applied. CodeDeploy's idle group is not one.
serving_attachments := _planned_attachments if {
	_planned_attachments
} else := live_attachments if {
	input.running.service
} else := input.declared.service.load_balancers

_planned_attachments := [attachment |
	some set in input.declared.service.task_sets
	some attachment in set.load_balancers
] if {
	input.plan.sets_task_sets
} else := input.declared.service.load_balancers if {
	input.plan.sets_load_balancers
}

# METADATA
# description: The attachments that carry traffic now.
live_attachments := input.running.service.load_balancers if {
	input.running.service.controller == "ECS"
} else := [attachment |
	some set in input.running.service.task_sets
	set.status == "PRIMARY"
	some attachment in set.load_balancers
]

# METADATA
# description: The display name of a group, such as "target group web".
group_name(group) := $"Classic load balancer {group.name}" if {
	group.classic
} else := $"target group {group.name}"
