# Rules shared by the three cases of task-definition-change-ignored.
package ecsaudit.ignored_change.common

import data.ecsaudit.lib

apply_does_not_deploy if lib.ignores("task_definition")

apply_does_not_deploy if lib.controlled_elsewhere

apply_does_not_deploy if lib.left_behind

registers_without_deploying if {
	input.plan.registers
	input.plan.action in {"no-op", "update"}
	not input.plan.sets_revision
}

registers_without_deploying if {
	input.plan.registers
	input.plan.action == "unplanned"
	apply_does_not_deploy
}

# The plan of the definition and the state of the service are separate inputs.
registers_without_deploying if {
	not input.plan
	input.declared.definition.resource
	not input.declared.definition.revision.number
	apply_does_not_deploy
}

is_equal(comparison) if {
	comparison.complete
	count(comparison.fields) == 0
}

level(change, running_comparison) := "note" if {
	is_equal(running_comparison)
} else := "note" if {
	lib.controlled_elsewhere
} else := "note" if {
	_ci_owns_image
	count(change.fields) > 0
	count(lib.beyond_ci(change)) == 0
} else := level_when_ci_deploys if {
	input.config.ci_owns
} else := "error"

level_when_ci_deploys := "note" if {
	input.plan
} else := "note" if {
	registers_without_deploying
} else := "warning"

_ci_owns_image if input.config.ci_owns

_ci_owns_image if {
	input.declared.definition.track_latest
	not input.plan.registers
}

advice := lib.guard_deployment("next", _deploy_advice) if {
	lib.replaces_image
} else := lib.guard_deployment("declared", _deploy_advice)

# An unregistered revision has no number. After the apply, the family name resolves to it.
_deploy_advice := {"fix": "controller"} if {
	lib.controlled_elsewhere
} else := {"fix": "reference"} if {
	input.source
	not lib.ignores("task_definition")
} else := {"fix": "image", "paste": lib.deploy_command(input.declared.definition.revision.family)} if {
	lib.replaces_image
} else := {"paste": lib.deploy_command(input.declared.definition.revision.name)} if {
	input.declared.definition.revision.number
} else := {"fix": "planned", "paste": lib.deploy_command(input.declared.definition.revision.family)} if {
	input.declared.definition.revision.family
} else := {"fix": "planned"}
