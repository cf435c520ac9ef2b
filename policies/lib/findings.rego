package ecsaudit.lib

# METADATA
# description: >-
#   One finding for a violation in a container. `sources` is the set of `declared` and `running` that have it, and
#   `setting` is the container setting at which the finding is located.
container_fault(container, sources, setting, violation) := object.union(
	_definition_finding(sources, $"container_definitions.{setting}", $"Container {container} of {input.label} {violation}"),
	{"key": container},
)

# METADATA
# description: One finding for a violation in the task definition. `attribute` is the attribute at which the finding is located.
definition_fault(sources, attribute, violation) := _definition_finding(sources, attribute, $"In the task definition of {input.label}, {violation}")

_definition_finding(sources, attribute, message) := {
	"message": $"{message}. {_definition_source_text(sources)}",
	"at": $"definition.{attribute}",
	"at_most": gate,
} if {
	"declared" in sources
} else := {
	"message": $"{message}. {_definition_source_text(sources)}",
	"at": "task_definition",
	"at_most": gate_unless_revision_set,
}

_definition_source_text(sources) := "Found in the code and in AWS." if {
	count(sources) == 2
} else := "Found in the code." if {
	"declared" in sources
} else := $"Found in AWS ({input.running.definition.revision.name}). If CI registered this revision, correct it in CI and deploy again."

# METADATA
# description: One finding for a violation in the resource's own settings. `attribute` is the attribute at which the finding is located.
setting_fault(sources, attribute, violation) := {
	"message": $"{input.label} {violation}. Found {_setting_source_text(sources)}.",
	"at": attribute,
	"at_most": _setting_max_level(sources),
}

_setting_source_text(sources) := "in the code and in AWS" if {
	count(sources) == 2
} else := "in the code" if {
	"declared" in sources
} else := "in AWS"

_setting_max_level(sources) := "note" if {
	not "declared" in sources
	input.plan.action in {"update", "replace"}
} else := gate

# METADATA
# description: Reasons to skip, one for each container in which a setting, such as `privileged`, is unknown.
unknown_setting(setting) := {$"{setting} of container {container.name} is unknown until the apply" |
	some container in containers
	setting in container.unknown_settings
}

# METADATA
# description: Reasons to skip, one if a snapshot leaves out a live attribute whose name starts with `prefix`.
unrecorded(prefix) := {"a setting is sensitive, so no snapshot holds it; scan without --snapshot to check it" |
	some attribute in input.running.service.unknown_settings
	startswith(attribute, prefix)
}
