# METADATA
# title: Traffic to an EFS volume is not encrypted
# description: |
#   Data between the task and its EFS volume crosses the network without encryption.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 5.0
#   aliases: [ECS.18, CKV_AWS_97, AWS-0035]
#   kinds: [service, scheduled_task, task_definition]
#   uses: [declared_definition, running_definition]
#   fix: Set transit_encryption = "ENABLED" in the efs_volume_configuration block, then apply.
#   example:
#     before: |-
#       efs_volume_configuration {
#         file_system_id = aws_efs_file_system.data.id
#       }
#     after: |-
#       efs_volume_configuration {
#         file_system_id     = aws_efs_file_system.data.id
#         transit_encryption = "ENABLED"
#       }
package ecsaudit.rules.efs_unencrypted

import data.ecsaudit.lib

_sources[volume.name] contains source if {
	some source, definition in lib.definitions
	some volume in definition.volumes
	volume.efs
	volume.transit_encryption == false
}

finding contains object.union(base, {"key": name}) if {
	some name, sources in _sources
	at := $"volume[{name}].efs_volume_configuration.transit_encryption"
	base := lib.definition_fault(sources, at, $"the EFS volume {name} has no transit encryption, so others on the network could read its data")
}

skip contains $"the transit encryption of volume {volume.name} is unknown until the apply" if {
	some volume in input.declared.definition.volumes
	not "transit_encryption" in object.keys(volume)
}
