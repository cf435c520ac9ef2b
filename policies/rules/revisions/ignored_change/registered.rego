# An earlier apply registered a different definition, and the service still runs an older one.
package ecsaudit.ignored_change.registered

import data.ecsaudit.ignored_change.common
import data.ecsaudit.lib

_running_revision := input.running.definition.revision

case_finding := object.union(common.advice, {
	"message": concat(" ", [
		$"{input.tool} registered {lib.declared_name}, but {input.label} {_verb} {_running_revision.name}.",
		$"The change to {lib.changed(comparison)} is not deployed, and no apply will deploy it.",
	]),
	"at": "ignore_changes.task_definition",
	"level": common.level(comparison, comparison),
	"at_most": lib.gate,
	"differences": comparison.fields,
	"replaces": ["revision-drift"],
}) if {
	comparison := input.differences.definition
	count(comparison.fields) > 0
	_is_undeployed
}

_is_undeployed if {
	input.declared.definition.resource
	input.declared.definition.revision.family == _running_revision.family
	input.declared.definition.revision.number > _running_revision.number
	not input.plan.sets_revision
	common.apply_does_not_deploy
}

_verb := "still runs" if {
	lib.runs == "runs"
} else := "is still set to run"

skip_reasons contains "secret or unknown values were not compared, because the snapshot or the plan does not have them" if {
	_is_undeployed
	input.differences.definition.complete == false
	count(input.differences.definition.fields) == 0
}

skip_reasons contains input.unknown.running_definition if {
	common.apply_does_not_deploy
	not input.plan.registers
}

skip_reasons contains input.unknown.declared_definition if {
	common.apply_does_not_deploy
	not input.declared.definition
}
