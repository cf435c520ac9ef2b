# METADATA
# title: The load balancer settings of the service do not match its task definition
# description: |
#   The load_balancer block names a container or a port that the task definition does not have. Or the target type of
#   the group is wrong for the network mode: awsvpc needs ip, and bridge and host need instance. The plan shows no
#   error, but ECS rejects the service during the apply.
#
#   ecsaudit checks the definition that the service will run after the apply. If the plan registers a revision
#   without deploying it, that revision is checked too, as a warning, because CI's next release copies it.
# custom:
#   level: error
#   group: Load balancers
#   applies_to: [standard, target_groups or link.unknown_groups or declared.service.load_balancers or declared.service.task_sets]
#   reads: [running_definition, target_groups, declared_definition, service]
#   fix: >-
#     Set container_name and container_port in the load_balancer block to a container and a port from portMappings,
#     then apply.
#   fixes:
#     type: Change the target_type of the target group, then apply. This replaces the group.
#     awscc: >-
#       In load_balancers, set container_name and container_port to a container and one of its ports, then apply.
#   example:
#     before: |-
#       # portMappings has containerPort = 8080
#       load_balancer {
#         container_name = "app"
#         container_port = 80
#       }
#     after: |-
#       load_balancer {
#         container_name = "app"
#         container_port = 8080
#       }
package ecsaudit.rules.target_group_mismatch

import data.ecsaudit.lib

_next_definition := _planned_definition if {
	input.plan.sets_revision
} else := input.running.definition if {
	not input.plan.sets_revision
	input.running.definition.all_containers
} else := input.declared.definition if {
	input.declared.definition.revision == input.declared.service.revision
}

# Undefined if the service takes a revision from a lookup, and it is not the declared one.
_planned_definition := input.declared.definition if {
	input.plan.registers
} else := input.declared.definition if {
	input.declared.definition.revision == input.declared.service.revision
}

_definitions["next"] := _next_definition

_definitions["undeployed"] := input.declared.definition if lib.registers_undeployed

finding contains object.union(mismatch, {"message": message, "at_most": lib.gate}) if {
	some mismatch in _mismatches(_next_definition)
	message := $"{mismatch.message} ECS will reject these settings."
}

finding contains object.union(mismatch, {"message": message, "level": "warning", "at_most": "warning"}) if {
	some mismatch in _mismatches(_definitions.undeployed)
	not mismatch.key in {other.key | some other in _mismatches(_next_definition)}
	message := $"{mismatch.message} {lib.undeployed_sentence} ECS will reject that release."
}

_mismatches(definition) := union({_missing_containers(definition), _missing_ports(definition), _wrong_target_types(definition)})

_containers_by_name(definition) := {container.name: container | some container in definition.containers}

_missing_containers(definition) := {_mismatch(definition, attachment, "container_name", problem) |
	definition.all_containers
	names := object.keys(_containers_by_name(definition))
	some attachment in lib.serving_attachments
	attachment.container
	not attachment.container in names
	problem := $"there is no such container (it has {lib.listed(names)})"
}

_missing_ports(definition) := {_mismatch(definition, attachment, "container_port", problem) |
	some attachment in lib.serving_attachments
	container := _containers_by_name(definition)[attachment.container]
	not "portMappings" in container.unknown_settings
	attachment.port
	not lib.maps_port(container, attachment.port)
	problem := $"that container maps {_ports_text(container)}"
}

_ports_text(container) := "no port" if {
	count(container.ports) == 0
} else := $"only {lib.listed([_range_text(ports) | some ports in container.ports])}"

_range_text(ports) := $"{ports.from}" if {
	ports.from == ports.to
} else := $"{ports.from}-{ports.to}"

_mismatch(definition, attachment, argument, problem) := {
	"message": $"{input.label} sends traffic to {attachment.container}:{attachment.port}, but in {_revision_name(definition)} {problem}.",
	"key": $"{attachment.container}:{attachment.port}",
	"at": $"load_balancer[{attachment.container}:{attachment.port}].{argument}",
}

_revision_name(definition) := definition.revision.name if {
	definition.revision.number
} else := lib.declared_name

_wrong_target_types(definition) := {_wrong_target_type(definition, group, required) |
	required := {"awsvpc": "ip", "bridge": "instance", "host": "instance"}[definition.network_mode]
	some key in lib.groups_of(lib.serving_attachments)
	group := input.target_groups[key]
	group.target_type != required
}

_wrong_target_type(definition, group, required) := {
	"message": concat(" ", [
		$"Target group {group.name} has target type {group.target_type}, but {input.label} uses network",
		$"mode {definition.network_mode}, which needs {required}.",
	]),
	"key": group.name,
	"at": $"load_balancer[{group.name}].target_group_arn",
	"fix": "type",
	"paste": $"target_type = \"{required}\"",
}

skip contains _skip_reason if {
	count(lib.serving_attachments) > 0
	not _next_definition.all_containers
}

skip contains _skip_reason if {
	count(lib.serving_attachments) > 0
	_definitions.undeployed.all_containers == false
}

_skip_reason := reason if {
	reason := input.unknown.declared_definition
} else := input.unknown.running_definition if {
	input.unknown.running_definition
} else := "the revision that the service will run is unknown until the apply"

skip contains $"the ports of container {attachment.container} are unknown until the apply" if {
	some attachment in lib.serving_attachments
	some definition in _definitions
	"portMappings" in _containers_by_name(definition)[attachment.container].unknown_settings
}

skip contains "the container or the port in a load_balancer block is unknown until the apply" if {
	some attachment in lib.serving_attachments
	count({"container", "port"} - object.keys(attachment)) > 0
}

skip contains "a target group is unknown or sensitive, so its target type was not checked" if {
	input.link.unknown_groups
	some attachment in lib.serving_attachments
	not attachment.group
}

skip contains object.get(input.unknown, "target_groups", $"the target type of group {group.name} is unknown") if {
	some key in lib.groups_of(lib.serving_attachments)
	group := input.target_groups[key]
	not group.classic
	not group.target_type
	not group.exists == false
}

skip contains "the load_balancer blocks are unknown until the apply" if {
	input.plan.sets_load_balancers
	input.link.unknown_groups
	count(lib.serving_attachments) == 0
}

skip contains "the network mode is unknown until the apply" if {
	count(lib.serving_attachments) > 0
	some definition in _definitions
	"networkMode" in definition.unknown_settings
	not definition.network_mode
}
