# METADATA
# title: A container has a credential in a plain environment variable
# description: |
#   Everyone who can read the task definition can read its environment variables. Old revisions keep them too.
#
#   A variable is reported when its value looks like a credential: a URL or connection string with a password, a
#   private key, or a well-known kind of token. It is also reported when its name ends in a word such as PASSWORD,
#   SECRET, TOKEN or API_KEY, unless its value is true or false, a small number, a path, a URL or an ARN. The value is
#   never shown, and rules do not see it.
# custom:
#   level: error
#   group: Security
#   pack: security
#   security_severity: 9.1
#   aliases: [ECS.8, AWS-0036]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: >-
#     Create a new credential, and store it in Secrets Manager or Parameter Store. Move the variable from environment
#     to secrets, let the execution role read it, and apply. Then revoke the old credential.
#   example:
#     before: |-
#       environment = [{ name = "DB_PASSWORD", value = var.db_password }]
#     after: |-
#       secrets = [{ name = "DB_PASSWORD", valueFrom = aws_secretsmanager_secret.db.arn }]
package ecsaudit.rules.plaintext_secret

import data.ecsaudit.lib

_sources[container.name][variable.name] contains source if {
	some source, definition in lib.definitions
	some container in definition.containers
	some variable in container.environment
	variable.credential
}

finding contains object.union(base, {"key": $"{container} {variable}", "container": container}) if {
	some container, variables in _sources
	some variable, sources in variables
	at := $"environment[{variable}].value"
	base := lib.container_fault(container, sources, at, $"has a credential in the variable {variable}, where other people can read it")
}

skip contains reason if some reason in lib.unknown_setting("environment")

skip contains $"the value of {variable.name} in container {container.name} is unknown until the apply" if {
	some container in lib.containers
	some variable in container.environment
	not "credential" in object.keys(variable)
}
