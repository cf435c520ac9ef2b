# METADATA
# title: A container runs in privileged mode
# description: |
#   A privileged container has root access to the instance and its devices. An attacker who controls the container also
#   controls the host.
# custom:
#   level: error
#   group: Security
#   pack: security
#   security_severity: 8.5
#   aliases: [ECS.4, CKV_AWS_334]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: >-
#     Remove privileged from the container, then apply. If it needs special rights, add only those under
#     linuxParameters.capabilities.
#   example:
#     before: |-
#       privileged = true
#     after: |-
#       linuxParameters = { capabilities = { add = ["NET_ADMIN"] } }
package ecsaudit.rules.privileged_container

import data.ecsaudit.lib

_sources[container.name] contains source if {
	some source, definition in lib.definitions
	some container in definition.containers
	container.privileged
}

finding contains lib.container_fault(name, sources, "privileged", "is privileged, so an attacker in it can control the host") if {
	some name, sources in _sources
}

skip contains reason if some reason in lib.unknown_setting("privileged")
