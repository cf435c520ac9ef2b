# METADATA
# title: The tasks share the process namespace of the host
# description: |
#   With pidMode host, a container can see and stop every process on the instance. That includes the processes of other
#   tasks.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 7.5
#   aliases: [ECS.3, CKV_AWS_335]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: Remove pid_mode, or set it to "task", then apply.
#   example:
#     before: |-
#       pid_mode = "host"
#     after: |-
#       pid_mode = "task"
package ecsaudit.rules.host_pid_namespace

import data.ecsaudit.lib

_sources contains source if {
	some source, definition in lib.definitions
	definition.pid_mode == "host"
}

finding contains lib.definition_fault(_sources, "pid_mode", "pidMode is host, so its containers can see and stop all processes on the instance") if {
	count(_sources) > 0
}

skip contains "pid_mode is unknown until the apply" if {
	"pidMode" in input.declared.definition.unknown_settings
	not input.declared.definition.pid_mode
}
