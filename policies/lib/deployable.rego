package ecsaudit.lib

# METADATA
# description: Whether a plan registers the declared definition and leaves the service on another revision.
registers_undeployed if {
	_registers_declared
	input.kind == "service"
	not _deploys_declared
}

_registers_declared if input.plan.registers

_registers_declared if input.declared.definition.request

_deploys_declared if inline

_deploys_declared if {
	input.plan.sets_revision
	not input.declared.service.revision.number
}

# METADATA
# description: The sentence to add to a finding about a revision that the plan registers without deploying.
undeployed_sentence := "The apply does not deploy that revision, but CI's next release copies it."

# METADATA
# description: The display name of a requirement, such as "secret prod/db".
requirement_name(requirement) := $"{requirement.action} on {requirement.name}" if {
	requirement.action
	requirement.name
} else := trim_space($"{replace(requirement.kind, "_", " ")} {object.get(requirement, "name", "")}")

# METADATA
# description: Whether a container maps a port.
maps_port(container, port) if {
	some ports in container.ports
	ports.from <= port
	port <= ports.to
}

# METADATA
# description: >-
#   Returns `finding`, whose fix is to deploy the `running` revision, the `declared` one, or the `next` one, which is the
#   declared one with another image. If that revision lacks something that its tasks need, the fix names that instead.
guard_deployment(source, finding) := object.union(finding, {"advice": advice, "paste": ""}) if {
	missing := _missing_requirements(source)
	count(missing) > 0
	advice := concat(" ", [
		$"Do not deploy the {source} revision yet: its tasks may fail to start, because it lacks {listed(missing)}.",
		"Correct that first, then scan again.",
	])
} else := finding

_missing_requirements("running") := _unmet_names(object.get(_startups, "running", {}))

_missing_requirements("declared") := _missing_except_images | _missing_images

_missing_requirements("next") := _missing_except_images

_missing_except_images := _unmet_names(object.get(_startups, "declared", {})) | (_missing_ports | _missing_network_mode)

_startups["declared"] := input.declared_startup

_startups["declared"] := input.startup if {
	not input.declared_startup
	input.startup.declared
}

_startups["running"] := input.startup if input.startup.revision == input.running.definition.revision

_unmet_names(startup) := {requirement_name(requirement) |
	some requirement in array.flatten([list | some list in startup; is_array(list)])
	requirement.met == false
	not requirement.partly
	not _is_other_revision(startup, requirement)
}

_is_other_revision(startup, requirement) if {
	requirement.undeployed
	not startup.declared
}

_missing_images contains $"the image {image_name(container.image)}" if {
	some container in input.declared.definition.containers
	some stored in [object.get(container.image, ["ecr", name, "status"], "") | some name in ["tagged", "pinned"]]
	stored in {"MISSING", "ARCHIVED"}
}

_missing_images contains $"the image {image_name(container.image)}" if {
	some container in input.declared.definition.containers
	container.image.ecr.deleted_by
}

_missing_ports contains $"the load balancer's port {attachment.container}:{attachment.port}" if {
	input.declared.definition.all_containers
	some attachment in serving_attachments
	attachment.port
	attachment.container
	every container in input.declared.definition.containers {
		not _may_serve(container, attachment)
	}
}

# A change to or from awsvpc also needs another network_configuration, which a deployment of the revision alone lacks.
_missing_network_mode contains $"the service's network mode {running_mode}" if {
	running_mode := input.running.definition.network_mode
	modes := {running_mode, input.declared.definition.network_mode}
	count(modes) == 2
	"awsvpc" in modes
	not "network_configuration" in object.get(input, ["plan", "deployment", "causes"], [])
}

_may_serve(container, attachment) if {
	container.name == attachment.container
	maps_port(container, attachment.port)
}

_may_serve(container, _) if "portMappings" in container.unknown_settings
