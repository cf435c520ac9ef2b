package ecsaudit.lib

# METADATA
# description: Text as one word of a POSIX shell, in quotes where it needs them. Use it for every name in a `paste` command.
shell_word(text) := text if {
	regex.match(`^[\w@%+:,./-][\w@%+=:,./-]*$`, text)
} else := $"'{replace(text, "'", `'\''`)}'"

# METADATA
# description: A list of arguments as an AWS CLI command in the resource's region, for `paste`. It is empty when the region is unknown.
aws_command(arguments) := concat(" ", [shell_word(argument) | some argument in array.flatten(["aws", arguments, "--region", region])]) if {
	region := input.region
} else := ""

# METADATA
# description: >-
#   The whole `aws ecs update-service` command for this service, with a list of additional arguments. It is empty when
#   the cluster is unknown, and for a scheduled task.
update_service(arguments) := aws_command(array.concat(["ecs", "update-service", "--cluster", cluster, "--service", input.name], arguments)) if {
	not input.schedule
	cluster := input.cluster
} else := ""

# METADATA
# description: The command that starts a new deployment of the running revision. It is empty unless ECS itself deploys the service.
redeploy_command := update_service(["--force-new-deployment"]) if {
	not controlled_elsewhere
} else := ""

# METADATA
# description: The command that deploys a revision, or the newest one of a family. It is empty unless ECS itself deploys the service.
deploy_command(revision) := update_service(["--task-definition", revision]) if {
	not input.variant == "express"
	not controlled_elsewhere
} else := ""

# METADATA
# description: The command that prints the service's newest events. It is empty when the cluster is unknown.
events_command := aws_command(["ecs", "describe-services", "--cluster", cluster, "--services", input.name, "--query", "services[0].events[:10]"]) if {
	cluster := input.cluster
} else := ""

# METADATA
# description: A configuration file which says that CI deploys this one service, and owns a set of field paths besides the images.
ci_owns_yaml(paths) := $"version: 1\nci_owns:\n  - {concat("\n    ", array.flatten([_scope_name, _scope_environment, fields]))}" if {
	fields := [$"fields: {json.marshal(paths)}" | count(paths) > 0]
}

_scope_name := $"service: {json.marshal(concat("/", [cluster, input.name]))}" if {
	cluster := input.cluster
	input.name != ""
	not input.schedule
} else := $"resource: {json.marshal(input.resource)}"

_scope_environment := [$"{key}: {json.marshal(value)}" | some key, value in {"account": _account, "region": _region}; value != ""]

default _account := ""

_account := input.account

default _region := ""

_region := input.region
