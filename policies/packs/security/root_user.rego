# METADATA
# title: A container can run as root or as administrator
# description: |
#   The user is root, 0 or ContainerAdministrator, or it is not set. The image may set a different user, but the task
#   definition does not show that, and the next image may not set it.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 5.0
#   aliases: [ECS.20, ECS.21]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: >-
#     Set user in the container to a user without special rights, then apply. For example, use "1000", or
#     "ContainerUser" on Windows.
#   fixes:
#     express: >-
#       An Express service has no argument for this. To set it, run the container from a task definition of your own.
#   example:
#     before: |-
#       user = "root"
#     after: |-
#       user = "1000"
package ecsaudit.rules.root_user

import data.ecsaudit.lib

_sources[container.name] contains source if {
	some source, definition in lib.definitions
	some container in definition.containers
	user := lower(split(object.get(container, "user", ""), ":")[0])
	user in {"", "root", "0", "containeradministrator"}
	not "user" in container.unknown_settings
}

finding contains lib.container_fault(name, sources, "user", "has no user set, or a root user, so an attacker in it can get full rights") if {
	some name, sources in _sources
}

skip contains reason if some reason in lib.unknown_setting("user")
