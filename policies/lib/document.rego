# METADATA
# description: Helpers for built-in and custom rules.
package ecsaudit.lib

# METADATA
# description: The task definitions that are known, keyed by `declared` and `running`.
definitions[name] := source.definition if some name, source in _sources

# METADATA
# description: The service's settings that are known, keyed by `declared` and `running`.
services[name] := source.service if some name, source in _sources

_sources := {"declared": input.declared, "running": input.running}

# METADATA
# description: The containers of both definitions, in one list.
containers := [container |
	some definition in definitions
	some container in definition.containers
]

# METADATA
# description: The service's settings as declared or, when no input manages it, as they run.
service := declared if {
	declared := input.declared.service
} else := input.running.service

# METADATA
# description: The declared revision for a message, also when it is new in a plan and has no number.
declared_name := input.declared.definition.revision.name if {
	input.declared.definition.revision.number
} else := $"the settings of {input.label}" if {
	inline
} else := $"a new revision of {input.declared.definition.revision.family}"

# METADATA
# description: Whether the declared definition is written inside the service, as in an Express service. It then has no revision.
inline if {
	input.variant == "express"
	input.declared.definition.resource == input.resource
}

# METADATA
# description: The verb between a service and its running revision. It is "is set to run" when no task of it runs.
runs := "is set to run" if {
	_no_task_of_running_revision
} else := "runs"

_no_task_of_running_revision if input.health.running_count == 0

_no_task_of_running_revision if {
	rollouts := array.concat(input.health.deployments, input.running.service.task_sets)
	some current in rollouts
	_is_primary(current)
	some other in rollouts
	other.running_count > 0
	every rollout in rollouts {
		_lacks_revision_tasks(rollout, current.revision)
	}
}

_is_primary(rollout) if rollout.primary

_is_primary(rollout) if rollout.status == "PRIMARY"

_lacks_revision_tasks(rollout, _) if rollout.running_count == 0

_lacks_revision_tasks(rollout, revision) if rollout.revision != revision

# METADATA
# description: A time in Unix seconds, formatted as a UTC date and time.
when(seconds) := time.format([seconds * 1000000000, "UTC", "2006-01-02 15:04 UTC"])

# METADATA
# description: Whether a name is fully known, with no `(unknown)` or `(sensitive)` for a part of it.
known(name) if not regex.match(`^$|\((unknown|sensitive)\)`, name)

# METADATA
# description: Up to three names joined by commas, and a count of the rest.
listed(names) := concat(", ", names) if {
	count(names) < 4
} else := $"{concat(", ", array.slice(sort(names), 0, 3))} and {count(names) - 3} more"

# METADATA
# description: The end of a reason to skip, for something that only the HCL can show. It asks for `--source` only when no HCL was read.
source_advice := reason if {
	reason := input.unknown.source
} else := "the HCL was read, but does not show it"
