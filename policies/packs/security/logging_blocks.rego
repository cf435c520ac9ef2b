# METADATA
# title: A container stops responding when its logs cannot be sent
# description: |
#   The log option mode is set to blocking. When the log service is down, the application waits for it and stops
#   responding. A container that does not set the mode uses the default of the account, and is not reported. The other
#   id of this rule is from Prowler.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 3.0
#   aliases: [ecs_task_definitions_logging_block_mode]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: In the log options, set mode = "non-blocking" and a max-buffer-size, then apply.
#   fixes:
#     express: >-
#       An Express service has no argument for this. To set it, run the container from a task definition of your own.
#   example:
#     before: |-
#       options = { mode = "blocking" }
#     after: |-
#       options = { mode = "non-blocking", max-buffer-size = "25m" }
package ecsaudit.rules.logging_blocks

import data.ecsaudit.lib

_sources[container.name] contains source if {
	some source, definition in lib.definitions
	some container in definition.containers
	container.log_mode == "blocking"
}

_violation := "logs in blocking mode, so it stops responding when the log service is down"

finding contains lib.container_fault(name, sources, "logConfiguration.options.mode", _violation) if {
	some name, sources in _sources
}

skip contains reason if some reason in lib.unknown_setting("logConfiguration")
