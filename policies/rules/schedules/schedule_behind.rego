# METADATA
# title: A scheduled task does not run the declared revision
# description: |
#   The target names one revision, and Terraform has registered a newer one that differs. So each run uses the old code.
#   This happens when the target ignores changes to task_definition_arn.
#
#   It is an error when the plan registers the new revision and does not update the target. That is a note if ci_owns in
#   .ecsaudit.yaml lists the scheduled task. It is also a note when the plan updates the target, or the schedule is
#   disabled.
#
#   A newer revision is assumed to come from CI. It is a note when only the images or the fields under ci_owns differ,
#   and a warning when more does.
# custom:
#   level: warning
#   group: Schedules
#   kinds: [scheduled_task]
#   uses: [declared_definition, running_definition]
#   reads: [service]
#   fix: Point task_definition_arn at the definition's `arn`, and do not ignore changes to it. Then apply.
#   fixes:
#     newer: Put these changes into the code. If CI owns the fields, list them under ci_owns in .ecsaudit.yaml.
#     planned: Nothing to do. The apply moves it to the declared revision.
#     ci: Nothing to do, if your pipeline made this revision.
#   example:
#     before: |-
#       ignore_changes = [ecs_target[0].task_definition_arn]
#     after: |-
#       ignore_changes = []
package ecsaudit.rules.schedule_behind

import data.ecsaudit.lib

_declared_revision := input.declared.definition.revision

_running_revision := input.running.definition.revision

# Without AWS, the plan still shows what the new revision changes.
_comparison := comparison if {
	comparison := input.differences.definition
} else := input.plan.changes

finding contains object.union(_base_finding, {
	"key": "revision",
	"at": "task_definition",
	"differences": _comparison.fields,
}) if {
	count(_comparison.fields) > 0
}

_base_finding := {
	"message": $"This plan registers {lib.declared_name}, but {input.label} stays on {input.declared.service.revision.name}.",
	"level": _undeployed_level,
	"at_most": lib.gate,
} if {
	input.plan.registers
	input.declared.service.revision
	not input.plan.sets_revision
	not input.schedule.follows_family
} else := {
	"message": $"{input.label} runs {_running_revision.name}, which is older than the declared {_declared_revision.name} and differs from it.",
	"at_most": lib.gate,
} if {
	_is_running_older
	not input.plan.sets_revision
} else := {
	"message": $"{input.label} runs {_running_revision.name}, which is older than the declared {_declared_revision.name}.",
	"at_most": "note",
	"fix": "planned",
} if {
	_is_running_older
} else := object.union(_newer_revision_advice, {
	"message": $"{input.label} runs {_running_revision.name}, which differs from the declared {_declared_revision.name}.",
	"at_most": lib.gate_unless_revision_set,
}) if {
	_declared_revision.number
	_running_revision.number
}

_is_running_older if {
	_declared_revision.family == _running_revision.family
	_declared_revision.number > _running_revision.number
}

_undeployed_level := "note" if {
	input.config.ci_owns
} else := "error"

_newer_revision_advice := {"level": "note", "fix": "ci"} if {
	count(lib.beyond_ci(_comparison)) == 0
} else := {"fix": "newer", "paste": lib.ci_owns_yaml(lib.beyond_ci(_comparison))}

skip contains "a part of its task definition is unknown or withheld, so more may differ" if {
	not input.plan.sets_revision
	not input.schedule.follows_family
	_comparison.complete == false
	count(_comparison.fields) == 0
}
