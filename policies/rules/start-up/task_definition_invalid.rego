# METADATA
# title: ECS will refuse the task definition
# description: |
#   The plan registers a definition that RegisterTaskDefinition refuses, so the apply fails halfway. This covers
#   Fargate's sizes and the settings that it lacks, memory and CPU limits, ports, dependencies between containers,
#   volumes, secrets, log options, health checks and the execution role. A value that is unknown until the apply is not
#   checked.
#
#   AWS adds sizes and features, so what it has accepted is not checked again: a revision that changes only images, or a
#   size that the previous revision had. A size above the largest known one is skipped. A parameter in another account
#   is only a warning, because it may be shared.
# custom:
#   level: error
#   group: Start-up
#   kinds: [service, scheduled_task, task_definition]
#   plans_only: true
#   applies_to: [declared.definition.request or unknown.declared_definition]
#   optional: [declared_definition]
#   fix: Correct each of these settings in the task definition.
#   fixes:
#     size: Choose a size that Fargate has, and correct any other setting that is named.
#     express: >-
#       Correct each of these settings in the service.
#   example:
#     before: |-
#       cpu    = 256
#       memory = 4096
#     after: |-
#       cpu    = 512
#       memory = 4096
package ecsaudit.rules.task_definition_invalid

import data.ecsaudit.lib

finding contains object.union(_advice, {
	"message": $"ECS will refuse the task definition of {input.label}: {concat("; ", texts)}.",
	"at": $"definition.{first[1]}",
	"container": first[2],
	"containers": {violation[2] | some violation in _violations},
	"evidence": {$"{violation[1]} {violation[2]}" | some violation in _violations},
	"replaces": [
		"execution-role-denied", "image-platform-mismatch", "load-balancer-blocked", "log-group-missing",
		"network-unreachable", "role-unusable", "secret-missing", "service-invalid",
	],
}) if {
	input.declared.definition.request
	not _changes_only_images
	first := min(_violations)
	texts := [violation[0] | some violation in sort(_violations)]
}

finding contains {
	"message": $"ECS may refuse the task definition of {input.label}: the parameter for {lib.listed(names)} is in another account.",
	"at": "definition.container_definitions.secrets",
	"level": "warning",
	"at_most": "warning",
} if {
	input.declared.definition.request
	not _changes_only_images
	count(_violations) == 0
	names := {secret.name |
		some container in _definition.containers
		some secret in container.secret_sources
		secret.store == "ssm"
		startswith(secret.from, "arn:")
		split(secret.from, ":")[4] != input.account
	}
	count(names) > 0
}

skip contains input.unknown.declared_definition if _registers_revision

_registers_revision if input.plan.registers

_registers_revision if {
	input.kind == "task_definition"
	input.plan.action in {"create", "replace"}
}

skip contains $"its {setting} is not known before the apply" if {
	input.declared.definition.request
	some setting in _definition.unknown_settings
	setting in {"cpu", "memory", "networkMode", "requiresCompatibilities"}
}

skip contains $"{setting} of container {container.name} is unknown until the apply" if {
	input.declared.definition.request
	some container in _definition.containers
	some setting in container.unknown_settings
	setting in {"cpu", "dependsOn", "essential", "healthCheck", "logConfiguration", "memory", "mountPoints", "portMappings", "secrets"}
}

skip contains "its size is above the largest that ecsaudit knows for Fargate" if {
	input.declared.definition.request
	_is_fargate
	_exceeds_max_size
}

_definition := input.declared.definition

_changes_only_images if {
	input.plan.changes.complete
	_registries(_definition) == _registries(input.plan.previous)
	every field in input.plan.changes.fields { glob.match("containers.*.image", ["."], field.path) }
}

_registries(definition) := {container.image.registry | some container in definition.containers}

_is_fargate if "FARGATE" in _definition.request.compatibilities

# Each violation is [message, attribute, container name].
_violations contains [text, attribute, ""] if some [attribute, text] in _task_violations

_violations contains [$"{text}, which Fargate does not allow", attribute, ""] if {
	_is_fargate
	some [attribute, text] in _fargate_violations
}

_violations contains [$"container {name} {text}", $"container_definitions.{setting}", name] if some [name, setting, text] in _container_violations

_task_violations contains ["network_mode", $"Fargate needs network_mode awsvpc, not {_definition.network_mode}"] if {
	_is_fargate
	_definition.network_mode != "awsvpc"
}

_task_violations contains [setting, $"Fargate needs {setting} on the task"] if {
	_is_fargate
	some setting in ["cpu", "memory"]
	_is_unset(setting, setting)
}

_task_violations contains ["memory", $"Fargate has no {system}task with cpu {_definition.cpu} and memory {_definition.memory}"] if {
	_has_invalid_size
	system := {true: "Windows ", false: ""}[_definition.windows]
}

_task_violations contains ["cpu", $"the containers reserve {total} cpu units, and the task has {_definition.cpu}"] if {
	total := sum([container.cpu | some container in _definition.containers])
	total > _definition.cpu
	_limits_apply
}

_task_violations contains ["container_definitions", "no container is essential"] if {
	_definition.all_containers
	every container in _definition.containers {
		not container.essential
		not "essential" in container.unknown_settings
	}
}

_task_violations contains ["execution_role_arn", $"execution_role_arn is not set, and is needed for {concat(" and ", _execution_role_features)}"] if {
	_is_unset("execution_role", "executionRoleArn")
	count(_execution_role_features) > 0
}

_task_violations contains ["ephemeral_storage", $"ephemeral storage is {size} GiB, and must be from 21 to 200"] if {
	size := _definition.request.ephemeral_storage
	_is_out_of_range(size, [21, 200])
}

_task_violations contains ["ephemeral_storage", "tasks on EC2 cannot have ephemeral_storage"] if {
	_definition.request.ephemeral_storage
	_definition.request.compatibilities == ["EC2"]
}

_fargate_violations contains [attribute, $"it sets {attribute}"] if some attribute in _definition.request.sets

_fargate_violations contains ["pid_mode", "pid_mode is host"] if _definition.pid_mode == "host"

_execution_role_features contains "secrets" if {
	some container in _definition.containers
	some name in container.secrets
	name != ""
}

_execution_role_features contains "awslogs" if {
	_is_fargate
	some container in _definition.containers
	container.log_driver == "awslogs"
}

_execution_role_features contains "ECR images" if {
	_is_fargate
	some container in _definition.containers
	regex.match(`^\d{12}\.dkr\.ecr\.`, container.image.registry)
}

_execution_role_features contains "ECR images" if {
	_is_fargate
	some container in _definition.containers
	container.image.ecr.planned == "create"
}

_container_violations contains [container.name, setting, $"{text}, which Fargate does not allow"] if {
	_is_fargate
	some container in _definition.containers
	some [setting, text] in array.flatten([
		[["privileged", "is privileged"] | container.privileged],
		[[split(name, ".")[0], $"sets {name}"] | some name in container.request.sets; not name in {"firelensConfiguration", "hostname"}],
		[["linuxParameters", $"adds {name}"] | some name in container.request.capabilities; name != "SYS_PTRACE"; lib.known(name)],
		[["stopTimeout", $"has a stopTimeout of {container.stop_timeout}, above 120"] | container.stop_timeout > 120],
		[["logConfiguration", $"logs with {name}"] | name := container.log_driver; not name in {"awslogs", "awsfirelens", "splunk"}; lib.known(name)],
	])
}

_container_violations contains [container.name, "hostname", "sets hostname, which awsvpc does not allow"] if {
	_definition.network_mode == "awsvpc"
	some container in _definition.containers
	"hostname" in container.request.sets
}

_container_violations contains [name, "name", "is there twice"] if {
	some container in _definition.containers
	endswith(container.name, " #2")
	name := trim_suffix(container.name, " #2")
	lib.known(name)
}

_container_violations contains [container.name, "memory", $"has memory {container.memory}, and the task has {_definition.memory}"] if {
	_limits_apply
	some container in _definition.containers
	container.memory > _definition.memory
}

_container_violations contains [container.name, "memoryReservation", $"has memoryReservation {reserved}, above its memory {container.memory}"] if {
	some container in _definition.containers
	reserved := container.request.memory_reservation
	reserved > container.memory
}

_container_violations contains [container.name, "memory", "needs memory or memoryReservation, since the task has no memory"] if {
	not _is_fargate
	_is_unset("memory", "memory")
	some container in _definition.containers
	not container.memory
	not container.request.memory_reservation
	not "memory" in container.unknown_settings
	not "memoryReservation" in container.unknown_settings
}

_container_violations contains [name, "portMappings", $"has hostPort {port.host} for containerPort {port.from}, and they must be equal"] if {
	_shares_network
	some [name, port] in _ports
	port.host != port.from
}

_container_violations contains [name, "portMappings", $"maps port {max([range_a[0], other[0]])}, as container {other_name} does"] if {
	count(_definition.containers) > 1
	some [name, port] in _ports
	some [other_name, other_port] in _ports
	other_name < name
	port.protocol == other_port.protocol
	lib.known(port.protocol)
	range_a := _host_port_range(port)
	other := _host_port_range(other_port)
	range_a[0] <= other[1]
	other[0] <= range_a[1]
}

_container_violations contains [name, "portMappings", $"has port ranges that overlap at {port.from}"] if {
	some [name, port] in _ports
	port.from < port.to
	some [other_name, other] in _ports
	other_name == name
	other != port
	other.protocol == port.protocol
	other.from <= port.from
	port.from < other.to
}

_container_violations contains [container.name, "portMappings", $"uses the port name {name} again"] if {
	some i, container in _definition.containers
	some j, name in container.port_names
	some k, other in _definition.containers
	some l, other_name in other.port_names
	name == other_name
	[k, l] < [i, j]
	lib.known(name)
}

_container_violations contains [container.name, "dependsOn", $"waits for {dependency.container}, {_dependency_error(dependency)}"] if {
	some container in _definition.containers
	some dependency in container.request.depends_on
	lib.known(dependency.container)
	_dependency_error(dependency)
}

_container_violations contains [container.name, "mountPoints", $"mounts {name}, and the task has no such volume"] if {
	some container in _definition.containers
	some name in container.request.mounts
	lib.known(name)
	not name in _volume_names
	_has_known_volumes
}

_container_violations contains [container.name, "secrets", $"has {variable.name} both as a secret and as a variable"] if {
	some container in _definition.containers
	count(container.secrets) > 0
	some variable in container.environment
	variable.name in container.secrets
	lib.known(variable.name)
}

_container_violations contains [container.name, "secrets", $"picks a key for {secret.name}, which needs the secret's whole ARN"] if {
	some container in _definition.containers
	some secret in container.secret_sources
	secret.selects
	secret.store == "ssm"
}

_container_violations contains [container.name, "logConfiguration", $"lacks the log option {concat(" and ", missing)}"] if {
	some container in _definition.containers
	container.log_driver == "awslogs"
	options := {name | some name in container.request.log_options}
	missing := ({"awslogs-group", "awslogs-region"} | {"awslogs-stream-prefix" | _is_fargate}) - options
	count(missing) > 0
	every name in options { lib.known(name) }
}

_container_violations contains [container.name, "logConfiguration", "logs with awsfirelens, and no container has a firelensConfiguration"] if {
	_definition.all_containers
	some container in _definition.containers
	container.log_driver == "awsfirelens"
	every other in _definition.containers {
		not "firelensConfiguration" in array.concat(object.get(other.request, "sets", []), other.unknown_settings)
	}
}

# The SDK documents a maximum timeout of 60, and the CDK accepts 120.
_container_violations contains [container.name, "healthCheck", text] if {
	some container in _definition.containers
	some name, value in container.request.health_check
	range := {"interval": [5, 300], "retries": [1, 10], "startPeriod": [0, 300], "timeout": [2, 120]}[name]
	_is_out_of_range(value, range)
	text := $"has a health check {name} of {value}, which must be from {range[0]} to {range[1]}"
}

_is_unset(field, setting) if {
	not _definition[field]
	not setting in _definition.unknown_settings
}

_is_out_of_range(value, range) if value < range[0]

_is_out_of_range(value, range) if value > range[1]

# On EC2, Windows ignores the task's limits.
_limits_apply if _is_fargate

_limits_apply if not _definition.windows

_shares_network if _definition.network_mode in {"awsvpc", "host"}

_ports contains [container.name, port] if {
	some container in _definition.containers
	some port in container.request.ports
}

# The range of host ports that a mapping reserves.
_host_port_range(port) := [port.from, port.to] if {
	_shares_network
} else := [port.host, port.host]

_dependency_error(dependency) := "which is not a container of the task" if {
	_definition.all_containers
	every other in _definition.containers { other.name != dependency.container }
} else := $"which is essential, to reach {dependency.condition}" if {
	dependency.condition in {"COMPLETE", "SUCCESS"}
	some other in _definition.containers
	other.name == dependency.container
	other.essential
	not "essential" in other.unknown_settings
} else := "which has no health check, to be HEALTHY" if {
	dependency.condition == "HEALTHY"
	some other in _definition.containers
	other.name == dependency.container
	not other.health_check
	not "healthCheck" in other.unknown_settings
}

_volume_names contains volume.name if some volume in _definition.volumes

_has_known_volumes if not "volumes" in _definition.unknown_settings

_has_known_volumes if min(_volume_names) != ""

# GiB of memory for each number of cpu units.
_memory_gib_by_cpu := {
	256: [0.5, 1, 2], 512: numbers.range(1, 4), 1024: numbers.range(2, 8), 2048: numbers.range(4, 16), 4096: numbers.range(8, 30),
	8192: numbers.range_step(16, 60, 4), 16384: numbers.range_step(32, 120, 8), 32768: [60, 120, 244],
}

_sizes contains [cpu, round(gib * 1024)] if {
	some cpu, memories in _memory_gib_by_cpu
	not _is_invalid_windows_cpu(cpu)
	some gib in memories
}

_is_invalid_windows_cpu(cpu) if {
	_definition.windows
	not cpu in {1024, 2048, 4096}
}

_exceeds_max_size if _definition.cpu > 32768

_exceeds_max_size if _definition.memory > 244 * 1024

_has_invalid_size if {
	_is_fargate
	_definition.cpu
	_definition.memory
	not _is_valid_size
	not _exceeds_max_size
}

_is_valid_size if {
	[_definition.cpu, _definition.memory] == [input.plan.previous.cpu, input.plan.previous.memory]
	every field in input.plan.changes.fields { not regex.match(`^(requiresCompatibilities|runtimePlatform)`, field.path) }
}

_is_valid_size if {
	not _is_invalid_windows_cpu(_definition.cpu)
	some gib in _memory_gib_by_cpu[_definition.cpu]
	round(gib * 1024) == _definition.memory
}

_advice := {"fix": "size", "paste": concat("\n# or\n", [$"cpu    = {size[0]}\nmemory = {size[1]}" | some size in _nearest_sizes])} if {
	_has_invalid_size
} else := {}

# Suggested sizes: the nearest with the same cpu, the smallest that satisfies both values, and the largest if cpu exceeds all.
_nearest_sizes contains [_definition.cpu, min({[abs(size[1] - _definition.memory), size[1]] | some size in _sizes; size[0] == _definition.cpu})[1]]

_nearest_sizes contains min({size | some size in _sizes; size[0] >= _definition.cpu; size[1] >= _definition.memory})

_nearest_sizes contains max(_sizes) if _definition.cpu > max(_sizes)[0]
