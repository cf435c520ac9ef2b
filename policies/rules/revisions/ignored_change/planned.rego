# The plan registers a different definition, and does not update the service.
package ecsaudit.ignored_change.planned

import data.ecsaudit.ignored_change.common
import data.ecsaudit.lib

case_finding := object.union(common.advice, {
	"message": $"The apply registers {lib.declared_name}{_change_clause}, but {input.label} stays on {_revision}. Its tasks will not get the change.",
	"at": "ignore_changes.task_definition",
	"level": common.level(_comparison, object.get(input.differences, "definition", {})),
	"differences": object.get(input.differences, ["definition", "fields"], _comparison.fields),
	"replaces": ["revision-drift"],
}) if {
	common.registers_without_deploying
	not common.is_equal(_comparison)
	not _may_be_equal
}

# A definition that the plan creates has no previous revision, so it is compared with the running one.
_comparison := changes if {
	changes := input.plan.changes
} else := input.differences.definition

# Without deferred reads, an unknown value comes from a resource that the apply creates, so it is a change.
_may_be_equal if {
	count(_comparison.fields) == 0
	not input.plan.defers_reads == false
}

_change_clause := $" with a change to {lib.changed(_comparison)}" if {
	count(_comparison.fields) > 0
} else := ""

_revision := name if {
	name := input.running.definition.revision.name
} else := input.declared.service.revision.name if {
	input.declared.service.revision
} else := "its current revision"

skip_reasons contains "the changes to the task definition are unknown until the apply" if {
	common.registers_without_deploying
	_may_be_equal
	not _comparison.complete
}

skip_reasons contains "the task definition is new in this plan, and could not be compared with the running one" if {
	common.registers_without_deploying
	not _comparison
}
