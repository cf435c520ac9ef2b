# METADATA
# title: A scheduled task cannot be started
# description: |
#   EventBridge calls RunTask with the schedule's role. When ECS refuses that call, there is no task, no event and no
#   log. Only CloudTrail and a metric show it.
#
#   ECS refuses a revision that is deregistered. Terraform deregisters the old revision each time it registers a new
#   one, so this happens to a target that stays on the old one. It is also reported when the cluster or the role does
#   not exist, when the role does not trust EventBridge, and when the role may not run this revision or pass the task's
#   roles. A grant for a family needs `:*` at its end, even when the target names only the family. A schedule that was
#   deleted outside Terraform is reported too, unless it was to run only once.
#
#   A condition that cannot be evaluated and a policy that cannot be read cause the check to be skipped. It is a note
#   when the schedule is disabled, and a warning in a plan that is not the cause.
# custom:
#   level: error
#   group: Schedules
#   kinds: [scheduled_task]
#   uses: [launch]
#   reads: [service, running_definition, startup]
#   fix: Allow it in a policy of the schedule's role.
#   fixes:
#     revision: >-
#       Point task_definition_arn at the definition's `arn`, and do not ignore changes to it. To follow the revisions of
#       CI, use its `arn_without_revision`.
#     cluster: Point the target at a cluster that exists.
#     role: Give the schedule a role that exists.
#     condition: Correct that condition in the role's trust policy.
#     not_trusted: Add this statement to the role's trust policy.
#     denied: Take the resource out of that Deny statement. An Allow never overrides it.
#     boundary: Allow it in the role's permissions boundary too.
#     left_behind: >-
#       Set `role` to the role's `id` and not its `name`. Terraform then gives the policy to the new role in the same apply.
#     missing: Apply to create it again, or remove it from the code.
#   example:
#     before: |-
#       Action   = "ecs:RunTask"
#       Resource = aws_ecs_task_definition.job.arn_without_revision
#     after: |-
#       Action   = "ecs:RunTask"
#       Resource = "${aws_ecs_task_definition.job.arn_without_revision}:*"
package ecsaudit.rules.schedule_broken

import data.ecsaudit.lib

finding contains {
	"message": $"{input.label} never runs: it is in the state, but not in AWS.",
	"key": "missing",
	"at_most": lib.gate,
	"fix": "missing",
	"replaces": ["*"],
} if {
	input.schedule.missing
	not startswith(object.get(input.schedule, "expression", ""), "at(")
	not object.get(input, ["plan", "action"], "") in {"create", "replace"}
}

finding contains {
	"message": $"{input.label} {_effect}. {_revision_message}",
	"key": "revision",
	"at": "task_definition",
	"at_most": lib.gate,
	"fix": "revision",
	"replaces": ["schedule-behind"],
} if {
	_revision_message
}

_effect := "is switched off, and could not start its task" if {
	not input.schedule.enabled
} else := "will not start its task"

_revision_message := $"It runs {deregistered.revision.name}, which this plan deregisters ({deregistered.resource})." if {
	deregistered := input.schedule.deregistered
} else := $"The apply points it at {input.declared.service.revision.name}, which is {state}." if {
	state := _status_labels[input.plan.target_status]
} else := $"It runs the family {input.running.definition.revision.family}, which has no active revision." if {
	input.schedule.follows_family
	_remains_inactive
	not input.plan.registers
} else := $"It runs {input.running.definition.revision.name}, which is {_status_labels[input.running.definition.status]}." if {
	not input.schedule.follows_family
	_remains_inactive
}

_remains_inactive if {
	not input.plan.sets_revision
	_status_labels[input.running.definition.status]
}

_status_labels := {"INACTIVE": "deregistered", "DELETE_IN_PROGRESS": "deleted", "MISSING": "not in AWS"}

_failures := lib.unmet(input.startup.launch)

finding contains object.union(_advice, {
	"message": concat(" ", array.flatten([$"{input.label} {_effect}.", sort({_message(failure) | some failure in _failures})])),
	"at_most": lib.startup_gate(_failures),
	"evidence": sort({concat(" ", [failure.cause, object.get(failure, "action", failure.kind), split(failure.name, ":")[0]]) |
		some failure in _failures
	}),
}) if {
	count(_failures) > 0
}

_principal := {"rule": "events.amazonaws.com", "scheduler": "scheduler.amazonaws.com"}[input.schedule.type]

_message(failure) := $"The trust policy of its role {failure.name} {refusal}." if {
	failure.cause == "not_trusted"
	failure.detail
	refusal := $"refuses {_principal} because of its condition on {failure.detail}"
} else := $"Its role {failure.name} does not trust {_principal}." if {
	failure.cause == "not_trusted"
} else := $"Its role {failure.role} may not {_action_text(failure)} ({failure.action}): {lib.refusal(failure)}." if {
	failure.action
} else := $"Its {failure.kind} is {failure.name}, but {lib.absence(failure)}."

_action_text(failure) := $"pass the {replace(failure.kind, "_", " ")} {failure.name}" if {
	failure.kind != "revision"
} else := $"run {failure.name}" if {
	contains(failure.name, ":")
} else := $"run the new revision of {failure.name}"

_advice := {"at": "role_arn", "fix": "condition"} if {
	_failures[0].cause == "not_trusted"
	_failures[0].detail
} else := {"at": "role_arn", "fix": "not_trusted", "paste": _trust_statement} if {
	_failures[0].cause == "not_trusted"
} else := {"at": {"cluster": "cluster", "role": "role_arn"}[_failures[0].kind], "fix": _failures[0].kind} if {
	not _failures[0].action
} else := {"at": "role_arn", "paste": lib.statements(_failures, "not_allowed")} if {
	some failure in _failures
	failure.cause == "not_allowed"
} else := {"at": "role_arn", "fix": _failures[0].cause, "paste": lib.statements(_failures, "boundary")}

_trust_statement := concat("\n", [
	`{`,
	`  "Effect": "Allow",`,
	$`  "Principal": \{ "Service": "{_principal}" },`,
	`  "Action": "sts:AssumeRole"`,
	`}`,
])

skip contains input.unknown.service if {
	not input.plan.sets_revision
	not input.schedule.deregistered
}

skip contains input.plan.target_unreadable
