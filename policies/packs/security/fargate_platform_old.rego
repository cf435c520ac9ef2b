# METADATA
# title: The tasks use an old Fargate platform version
# description: |
#   Linux platform versions below 1.4.0 do not have the current runtime fixes. It is also reported with a Fargate
#   capacity provider. For Windows, 1.0.0 is the current version.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 5.0
#   aliases: [ECS.10, CKV_AWS_332]
#   kinds: [service, scheduled_task]
#   uses: [service]
#   reads: [running_definition, declared_definition]
#   fix: Set platform_version = "LATEST" or "1.4.0", then apply.
#   example:
#     before: |-
#       platform_version = "1.3.0"
#     after: |-
#       platform_version = "LATEST"
package ecsaudit.rules.fargate_platform_old

import data.ecsaudit.lib

_old_versions[source] := service.platform_version if {
	some source, service in lib.services
	service.platform_version in {"1.0.0", "1.1.0", "1.2.0", "1.3.0"}
	not object.get(service, "launch_type", "") in {"EC2", "EXTERNAL"}
}

_is_linux if {
	some definition in lib.definitions
	definition.all_containers
	not definition.windows
}

# The only Windows platform version is 1.0.0.
_is_linux if max({version | some version in _old_versions}) != "1.0.0"

finding contains lib.setting_fault(object.keys(_old_versions), "platform_version", $"uses Fargate platform {oldest}, which has no current fixes") if {
	oldest := min({version | some version in _old_versions})
	_is_linux
}

skip contains "platform 1.0.0 is current on Windows, and the task definition is unknown" if {
	count(_old_versions) > 0
	not _is_linux
	not _is_windows
}

_is_windows if {
	some definition in lib.definitions
	definition.windows
}

skip contains reason if some reason in lib.unrecorded("platform_version")
