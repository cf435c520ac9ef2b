# METADATA
# title: A container can write to its root file system
# description: |
#   An attacker can change the programs in the container and install tools. Windows containers do not have this
#   setting, and are not reported.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 7.0
#   aliases: [ECS.5, CKV_AWS_336]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: >-
#     Set readonlyRootFilesystem = true in the container, and mount a volume at each path that it writes to. Then
#     apply.
#   fixes:
#     express: >-
#       An Express service has no argument for this. To set it, run the container from a task definition of your own.
#   example:
#     before: |-
#       readonlyRootFilesystem = false
#     after: |-
#       readonlyRootFilesystem = true
package ecsaudit.rules.writable_root_filesystem

import data.ecsaudit.lib

_sources[container.name] contains source if {
	some source, definition in lib.definitions
	some container in definition.containers
	not definition.windows
	not container.readonly_root
	not "readonlyRootFilesystem" in container.unknown_settings
}

_violation := "can write to its root file system, so an attacker can change its programs"

finding contains lib.container_fault(name, sources, "readonlyRootFilesystem", _violation) if {
	some name, sources in _sources
}

skip contains reason if some reason in lib.unknown_setting("readonlyRootFilesystem")
