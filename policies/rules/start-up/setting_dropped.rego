# METADATA
# title: The provider drops a container's setting
# description: |
#   The AWS provider ignores every key in container_definitions that it does not know, at any depth, without a warning.
#   The plan shows no change, and the container runs without the setting. Only the HCL still has the key.
#
#   The keys are those of the AWS SDK, in any case. A newer key counts as known once the plan or state shows that the
#   provider kept it. A key that ECS has is reported when a plan shows that an older provider lost it. A key with a null
#   or empty value loses nothing, and one that a downloaded module writes cannot be edited, so neither is reported. It
#   is a note when the definition also has each such setting, with the same value, where ECS reads it. Without HCL the
#   rule is listed as skipped only where a plan registers the definition.
# custom:
#   level: warning
#   group: Start-up
#   kinds: [service, scheduled_task, task_definition]
#   applies_to: [declared.definition.dropped_keys or declared.definition.request or unknown.declared_definition]
#   optional: [declared_definition, source]
#   fix: Spell each key as ECS does, or remove it. The next apply then registers a revision with that setting.
#   fixes:
#     upgrade: Upgrade the AWS provider, and correct any other key that is named.
#   example:
#     before: |-
#       enviroment = [{ name = "MODE", value = "live" }]
#     after: |-
#       environment = [{ name = "MODE", value = "live" }]
package ecsaudit.rules.setting_dropped

import data.ecsaudit.lib

finding contains {
	"message": $"{input.label}: the provider silently drops {concat("; ", [_key_text(key) | some key in keys])}.",
	"at": $"definition.container_definitions.{keys[0].path}",
	"container": keys[0].container,
	"containers": {key.container | some key in keys},
	"at_most": _max_level(keys),
	"evidence": {$"{key.container} {key.path}" | some key in keys},
	"fix": concat("", {"upgrade" | some key in keys; key.old_provider}),
	"edit": _edit(keys),
} if {
	input.declared.definition.dropped_keys[0]
	dropped := [key | some key in input.declared.definition.dropped_keys; not key.empty; not key.downloaded]

	keys := [key | some rank in [0, 1, 2]; some key in dropped; _rank(key) == rank]
	count(keys) > 0
}

# Misspelled keys sort first, because they were meant to have an effect. Redundant keys sort last.
_rank(key) := 2 if {
	key.redundant
} else := 0 if {
	key.nearest
} else := 1

_max_level(keys) := "note" if {
	keys[0].redundant
} else := lib.gate_when_off

skip contains input.unknown.declared_definition if {
	input.source
	not input.declared.definition
}

skip contains object.get(input.unknown, "source", "the HCL of its containers cannot be evaluated") if {
	input.declared.definition.request
	not input.declared.definition.dropped_keys
}

_edit(keys) := {"from": regex.replace(keys[0].path, `.*\.`, ""), "to": keys[0].nearest} if {
	count(keys) == 1
	not keys[0].nearest_set
	keys[0].nearest
} else := {}

_key_text(key) := $"{key.path} of container {key.container}{_hint(key)}"

_hint(key) := ", which repeats a setting that the definition has" if {
	key.redundant
} else := ", which this version of the provider does not know" if {
	key.old_provider
} else := $", which ECS calls {key.nearest}" if {
	key.nearest
} else := ", which is a setting of the task" if {
	key.elsewhere == "task"
} else := $", which belongs at {key.elsewhere}" if {
	key.elsewhere
} else := ""
