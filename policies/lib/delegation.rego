package ecsaudit.lib

# METADATA
# description: Whether the service's `ignore_changes` covers an attribute or a part of it.
ignores(attribute) if {
	some path in input.source.service_ignores
	_path_covers(path, attribute)
}

_path_covers("all", _)

_path_covers(path, attribute) if startswith($"{attribute}.", $"{path}.")

_path_covers(path, attribute) if startswith(path, $"{attribute}.")

# METADATA
# description: Whether the declared definition ignores `container_definitions`.
ignores_containers if {
	some path in input.source.definition_ignores
	path in {"all", "container_definitions"}
}

# METADATA
# description: Whether CodeDeploy or an external controller deploys the service.
controlled_elsewhere if service.controller != "ECS"

# METADATA
# description: Whether, after the apply, the service will not use the definition that its code refers to.
left_behind if {
	input.plan.action in {"no-op", "update"}
	not input.plan.sets_revision
	not inline
	input.declared.definition.revision.name != input.declared.service.revision.name
}

# METADATA
# description: Whether it is known that terraform apply does not change the service's task definition to the declared revision.
# scope: document
delegated if ignores("task_definition")

delegated if controlled_elsewhere

delegated if input.link.revision_from == "lookup"

delegated if left_behind

delegated if {
	inline
	count(input.source.definition_ignores) > 0
}

delegated if {
	input.declared.definition.track_latest
	ignores_containers
}

# METADATA
# description: >-
#   Whether it is known that terraform apply changes the service's task definition to the declared revision. This and
#   `delegated` can both be undefined.
enforced if {
	input.source
	input.link.revision_from != "unknown"
	not input.declared.definition.track_latest
	not delegated
}

# METADATA
# description: The paths in a comparison that CI does not own. CI owns the images, and the fields under `ci_owns`.
beyond_ci(comparison) := {field.path |
	some field in comparison.fields
	not _is_ci_owned(field.path)
}

_is_ci_owned(path) if glob.match("containers.*.image", ["."], path)

_is_ci_owned(path) if {
	some pattern in input.config.ci_owns
	some suffix in ["", ".**"]
	glob.match($"{_wildcard_glob(pattern)}{suffix}", ["."], path)
}

# METADATA
# description: >-
#   Whether a deployment of the declared revision could undo a release, because it changes a running image.
#   A change from a floating tag to a fixed one does not count.
replaces_image if {
	some declared in input.declared.definition.containers
	some running in input.running.definition.containers
	declared.name == running.name
	declared.image.reference != running.image.reference
	not _pins_floating_tag(declared.image, running.image)
}

_pins_floating_tag(declared, running) if {
	floats(running)
	not floats(declared)
}

# METADATA
# description: The paths of a comparison, formatted with `listed`.
changed(comparison) := listed([field.path | some field in comparison.fields])
