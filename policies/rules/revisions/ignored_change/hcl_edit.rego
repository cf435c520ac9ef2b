# The containers in the HCL were edited, and the definition ignores container_definitions.
package ecsaudit.ignored_change.hcl_edit

import data.ecsaudit.ignored_change.common
import data.ecsaudit.lib

case_finding := {
	"message": concat(" ", [
		$"The code of {input.label} changes {lib.listed(_edited_paths)}, but its task definition ignores",
		"container_definitions. No apply will register or deploy this change.",
	]),
	"key": "hidden",
	"at": "definition.ignore_changes.container_definitions",
	"level": _level,
	"differences": [field | some field in input.source.hidden_edits.fields; field.path in _edited_paths],
	"fix": "hidden",
	"replaces": _replaced_rules,
} if {
	count(_edited_paths) > 0
	not _tracks_latest
}

_tracks_latest if input.declared.definition.track_latest

_non_ci_paths := lib.beyond_ci(input.source.hidden_edits)

# If only images are edited, they are reported unless ci_owns lists the service.
_edited_paths := _non_ci_paths if {
	count(_non_ci_paths) > 0
} else := {field.path | some field in input.source.hidden_edits.fields} if {
	not input.config.ci_owns
}

_has_only_image_edits if count(_non_ci_paths) == 0

_level := "note" if {
	lib.controlled_elsewhere
} else := "note" if {
	_is_already_deployed
	input.source.hidden_edits_running.complete
} else := common.level_when_ci_deploys if {
	input.config.ci_owns
} else := "warning" if {
	_is_already_deployed
} else := "warning" if {
	_has_only_image_edits
} else := "error"

_is_already_deployed if {
	not _has_only_image_edits
	count(lib.beyond_ci(input.source.hidden_edits_running)) == 0
}

_is_already_deployed if {
	_has_only_image_edits
	every field in input.source.hidden_edits_running.fields {
		not field.path in _edited_paths
	}
}

# Keeps revision-drift if the edit is already deployed, or if fields other than the edited images differ.
_replaced_rules := [] if {
	_is_already_deployed
	not lib.delegated
} else := [] if {
	_has_only_image_edits
	count(lib.beyond_ci(input.differences.definition)) > 0
} else := ["revision-drift"]

skip_reasons contains input.source.unevaluated if not _tracks_latest

skip_reasons contains "parts of the containers in the HCL are unknown, and were not compared" if {
	input.source.hidden_edits.complete == false
	not _tracks_latest
}
