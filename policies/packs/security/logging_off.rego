# METADATA
# title: A container has no log driver
# description: |
#   The output of the container is lost when the task stops. You then have no logs to explain a failure or an attack.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 7.0
#   aliases: [ECS.9]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: Add a logConfiguration to the container, for example with the awslogs driver, then apply.
#   example:
#     before: |-
#       name = "app"
#     after: |-
#       name = "app"
#       logConfiguration = {
#         logDriver = "awslogs"
#         options = {
#           awslogs-group         = aws_cloudwatch_log_group.web.name
#           awslogs-region        = "us-east-1"
#           awslogs-stream-prefix = "web"
#         }
#       }
package ecsaudit.rules.logging_off

import data.ecsaudit.lib

_sources[container.name] contains source if {
	some source, definition in lib.definitions
	some container in definition.containers
	not container.log_driver
	not "logConfiguration" in container.unknown_settings
}

finding contains lib.container_fault(name, sources, "logConfiguration", "has no log driver, so its output is lost when the task stops") if {
	some name, sources in _sources
}

skip contains reason if some reason in lib.unknown_setting("logConfiguration")
