# METADATA
# title: ECS will refuse the service
# description: |
#   The plan creates or updates a service in a way that CreateService or UpdateService refuses, so the apply fails
#   halfway. This covers settings that conflict with each other or with the task definition, a change that only
#   CodeDeploy may make, a cluster that does not exist, and a name that is in use. An update is checked only for what it
#   changes. A daemon's desired count and maximum percent are not checked, because the provider does not send them.
#
#   It is a warning when the cluster does not list a capacity provider, because ECS has accepted such services. It is also a
#   warning for a revision that the plan registers without deploying, because CI's next release copies it.
# custom:
#   level: error
#   group: Start-up
#   plans_only: true
#   applies_to: [plan.request]
#   reads: [service_place, startup]
#   optional: [declared_definition, running_definition, service]
#   fix: Correct each of these settings in the service, or in its task definition.
#   fixes:
#     code_deploy: Make the change with a CodeDeploy deployment, and add the argument to the service's ignore_changes.
#     destroy_first: Give the new service another name, or remove create_before_destroy from it and from all that depends on it.
#     name: Take over the service that exists with an import block, or give this one another name.
#     cluster: Correct the cluster, or create it first.
#     capacity_provider: Add the capacity provider to the cluster's aws_ecs_cluster_capacity_providers, or correct its name.
#   example:
#     before: |-
#       launch_type         = "FARGATE"
#       scheduling_strategy = "DAEMON"
#     after: |-
#       launch_type         = "FARGATE"
#       scheduling_strategy = "REPLICA"
package ecsaudit.rules.service_invalid

import data.ecsaudit.lib

finding contains {
	"message": $"{_outcome_text}: {concat("; ", [violation[1] | some violation in sort(_violations)])}.",
	"level": {true: "error", false: "warning"}[_is_rejected],
	"at": first[0],
	"fix": _fix,
	"paste": concat("", _import_blocks),
	# The key prevents task-definition-invalid, which has a different cause, from replacing this finding.
	"key": _fix,
	"evidence": {violation[0] | some violation in _violations},
	"replaces": ["deployment-deadlock" | first[0] == "deployment_maximum_percent"],
} if {
	input.plan.request
	first := min(_violations)
}

finding contains {
	"message": concat(" ", [
		$"ECS will refuse to deploy {lib.declared_name} to {input.label}: {concat("; ", [violation[1] | some violation in sort(violations)])}.",
		lib.undeployed_sentence,
	]),
	"at": first[0],
	"level": "warning",
	"at_most": "warning",
	"evidence": {violation[0] | some violation in violations},
} if {
	count(_violations) == 0
	violations := {[violation[1], violation[2]] | some violation in _definition_violations; violation[0] == "undeployed"}
	first := min(violations)
}

_is_rejected if {
	some violation in _violations
	not violation in _unlisted_providers
} else := false

_outcome_text := $"ECS will refuse to {_verb} {input.label}" if {
	_is_rejected
} else := $"ECS may be unable to place the tasks of {input.label}"

skip contains _no_definition_reason if {
	input.plan.request
	_needs_definition
	_service.controller != "EXTERNAL"
	not _definitions.next.network_mode
}

_needs_definition if _sends_any({"task_definition", "network_configuration"})

_needs_definition if {
	_is_fargate
	_sends_any({"capacity_provider_strategy"})
}

_needs_definition if {
	_has_old_platform
	_sends_any({"platform_version"})
}

_needs_definition if {
	_service.exec
	_sends_any({"enable_execute_command"})
}

_needs_definition if {
	count(_request.connect_ports) > 0
	_sends_any({"service_connect_configuration"})
}

_no_definition_reason := reason if {
	reason := input.unknown.declared_definition
} else := reason if {
	reason := input.unknown.running_definition
} else := reason if {
	reason := input.unknown.service
} else := "the revision that the service will run is unknown until the apply"

skip contains "the port names that Service Connect needs are unknown until the apply" if {
	some key, definition in _definitions
	definition.network_mode
	_sends_definition_or_any(key, {"service_connect_configuration"})
	some name in _request.connect_ports
	not name in _port_names(definition)
	not _has_known_port_names(definition)
}

skip contains $"{attribute} is unknown until the apply, and only CodeDeploy may change it" if {
	input.plan.request
	_is_code_deploy
	some attribute in _request.unknown
	attribute in _code_deploy_attributes
	not attribute in _changed_attributes
}

skip contains input.unknown.service_place if {
	input.plan.request
	_sends_any({"capacity_provider_strategy"})
}

_unmet_requirements contains requirement if {
	some requirement in input.startup.place
	requirement.met == false
}

_import_blocks contains $"import \{\n  to = {input.resource}\n  id = \"{requirement.place}/{requirement.name}\"\n}" if {
	input.plan.action == "create"
	some requirement in _unmet_requirements
	requirement.kind == "name"
}

_request := input.plan.request

_service := input.declared.service

_creates_service if input.plan.action in {"create", "replace"}

_verb := "create" if {
	_creates_service
} else := "update"

_fix := "code_deploy" if {
	count(_code_deploy_changes) > 0
} else := "destroy_first" if {
	_has_replacement_name_conflict
} else := kind if {
	kind := min({requirement.kind | some requirement in _unmet_requirements})
} else := ""

_changed_attributes contains attribute if {
	some attribute in _request.changes
	attribute != "task_definition"
}

_changed_attributes contains "task_definition" if lib.moves_revision

# Whether the request includes one of these attributes.
_sends_any(_) if _creates_service

_sends_any(attributes) if count(attributes & _changed_attributes) > 0

# Whether the deployment of _definitions[key] sends that definition, or one of these attributes.
_sends_definition_or_any("undeployed", _)

_sends_definition_or_any("next", attributes) if _sends_any(attributes | {"task_definition"})

_definitions["next"] := _next_definition

_definitions["undeployed"] := input.declared.definition if {
	lib.registers_undeployed
	_service.controller != "EXTERNAL"
}

# The definition of the service after the apply. With the EXTERNAL controller, only task sets have one.
_next_definition := input.declared.definition if {
	_service.controller != "EXTERNAL"
	_uses_declared_definition
} else := input.running.definition if {
	_service.controller != "EXTERNAL"
	input.running.definition.revision.name == _service.revision.name
}

_uses_declared_definition if input.declared.definition.revision.name == _service.revision.name

_uses_declared_definition if {
	input.plan.sets_revision
	input.plan.registers
	not _service.revision.number
}

_is_fargate if _service.launch_type == "FARGATE"

_is_fargate if {
	not _service.launch_type
	some strategy in _service.capacity
	strategy.provider in {"FARGATE", "FARGATE_SPOT"}
}

_is_ec2 if _service.launch_type == "EC2"

_is_ec2 if _request.new_provider

_is_ec2 if {
	count(_service.capacity) > 0
	not _service.launch_type
	not _is_fargate
}

_has_old_platform if _service.platform_version in {"1.0.0", "1.1.0", "1.2.0", "1.3.0"}

# Each violation is [attribute, message].
_violations contains [violation[1], violation[2]] if {
	some violation in _definition_violations
	violation[0] == "next"
}

# Each violation of a definition is [key in _definitions, attribute, message].
_definition_violations contains [key, "launch_type", $"it runs on Fargate, and its task definition {text}"] if {
	_is_fargate
	some key, definition in _definitions
	_sends_definition_or_any(key, {"capacity_provider_strategy"})
	some text in _fargate_violations(definition)
}

_definition_violations contains [key, "platform_version", $"cpu {definition.cpu} needs platform_version 1.4.0"] if {
	_has_old_platform
	some key, definition in _definitions
	definition.cpu >= 8192
	_sends_definition_or_any(key, {"platform_version"})
}

_definition_violations contains [key, "network_configuration", text] if {
	not _service.network
	not "network_configuration" in _request.unknown
	not _keeps_network
	text := "its task definition uses awsvpc, which needs a network_configuration"
	some key, definition in _definitions
	definition.network_mode == "awsvpc"
	_sends_definition_or_any(key, set())
}

_definition_violations contains [key, "network_configuration", text] if {
	is_boolean(_service.network.public_ip)
	some key, definition in _definitions
	definition.network_mode != "awsvpc"
	_sends_definition_or_any(key, {"network_configuration"})
	text := $"network_configuration is only for awsvpc, and its task definition uses {definition.network_mode}"
}

_definition_violations contains [key, "enable_execute_command", "ECS Exec needs a task_role_arn in the task definition"] if {
	_service.exec
	some key, definition in _definitions
	_is_unset(definition, "task_role", "taskRoleArn")
	_sends_definition_or_any(key, {"enable_execute_command"})
}

_definition_violations contains [key, "service_connect_configuration", text] if {
	some name in _request.connect_ports
	some key, definition in _definitions
	_sends_definition_or_any(key, {"service_connect_configuration"})
	_has_known_port_names(definition)
	not name in _port_names(definition)
	text := $"Service Connect offers the port {name}, and no port mapping has that name"
}

_port_names(definition) := {name | some container in definition.containers; some name in container.port_names}

_has_known_port_names(definition) if {
	definition.all_containers
	every container in definition.containers {
		not "portMappings" in container.unknown_settings
	}
	every name in _port_names(definition) {
		lib.known(name)
	}
}

_violations contains ["network_configuration.assign_public_ip", "tasks on EC2 cannot have assign_public_ip"] if {
	_service.network.public_ip
	_is_ec2
	_service.controller != "EXTERNAL"
	_sends_any({"network_configuration"})
}

_violations contains ["scheduling_strategy", $"a DAEMON service cannot use {feature}"] if {
	_service.daemon
	_creates_service
	some feature in ({"Fargate" | _is_fargate} | ({_service.controller} & {"CODE_DEPLOY", "EXTERNAL"}))
}

_violations contains [attribute, $"Fargate does not allow {attribute}"] if {
	_is_fargate
	_service.controller != "EXTERNAL"
	some attribute in _request.sets
	attribute != "force_new_deployment"
	_sends_any({attribute})
}

_violations contains ["launch_type", "it has both a launch_type and a capacity_provider_strategy"] if {
	count(_service.capacity) > 0
	_service.launch_type
	_service.controller != "EXTERNAL"
	_creates_service
}

_violations contains ["deployment_maximum_percent", text] if {
	not _service.daemon
	_service.controller == "ECS"
	_sends_any({"deployment_maximum_percent", "deployment_minimum_healthy_percent", "availability_zone_rebalancing"})
	some text in _percent_violations
}

_violations contains [attribute, $"only CodeDeploy may change its {attribute}"] if some attribute in _code_deploy_changes

_violations contains ["force_new_deployment", "only CodeDeploy may start its deployments, and force_new_deployment is on"] if {
	_is_code_deploy
	lib.forces_deployment
}

_violations contains ["name", "the new service is created first, while the old one still has the name"] if _has_replacement_name_conflict

_violations contains ["name", $"{_request.namesake} has the same name in the same cluster"] if _request.namesake

_violations contains ["name", $"cluster {requirement.place} already has a service called {requirement.name}"] if {
	some requirement in _unmet_requirements
	requirement.kind == "name"
}

_violations contains ["cluster", $"it needs cluster {requirement.name}, but {lib.absence(requirement)}"] if {
	some requirement in _unmet_requirements
	requirement.kind == "cluster"
}

_violations contains violation if some violation in _unlisted_providers

_unlisted_providers contains ["capacity_provider_strategy", text] if {
	some requirement in _unmet_requirements
	requirement.kind == "capacity_provider"
	text := $"cluster {requirement.place} does not have the capacity provider {requirement.name}"
}

_has_replacement_name_conflict if {
	_request.creates_first
	_request.keeps_name
}

# An update without network_configuration keeps the existing one.
_keeps_network if {
	not _creates_service
	input.plan.before.network
}

# ECS checks the settings of the definition, regardless of requires_compatibilities.
_fargate_violations(definition) := union({
	{$"uses {definition.network_mode} and not awsvpc" | definition.network_mode != "awsvpc"},
	{$"has no {setting}" | some setting in ["cpu", "memory"]; _is_unset(definition, setting, setting)},
	{"has a privileged container" | some container in definition.containers; container.privileged},
})

_percent_violations contains $"the minimum healthy percent is {_service.minimum_percent}, above 100" if _service.minimum_percent > 100

_percent_violations contains $"the maximum percent is {_service.maximum_percent}, below 100" if _service.maximum_percent < 100

_percent_violations contains "the minimum and the maximum percent cannot both be 100" if {
	_service.maximum_percent == 100
	_service.minimum_percent == 100
	_service.strategy == "ROLLING"
}

_percent_violations contains "availability_zone_rebalancing is ENABLED, which needs a maximum percent above 100" if {
	_service.maximum_percent == 100
	_request.zone_rebalancing == "ENABLED"
}

_is_code_deploy if {
	_service.controller == "CODE_DEPLOY"
	input.plan.before.controller == "CODE_DEPLOY"
	not _creates_service
}

_code_deploy_attributes := {"load_balancer", "network_configuration", "platform_version", "task_definition"}

_code_deploy_changes := _changed_attributes & _code_deploy_attributes if _is_code_deploy

# A revision that could not be read has no network_mode, and none of its fields counts as unset.
_is_unset(definition, field, setting) if {
	definition.network_mode
	not definition[field]
	not setting in definition.unknown_settings
}
