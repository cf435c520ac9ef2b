# METADATA
# title: The tasks get public IP addresses
# description: |
#   The service, one of its task sets, or the schedule gives each task a public IP address. Only the security groups
#   then protect the task from the internet.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 7.5
#   aliases: [ECS.2, ECS.16, CKV_AWS_333]
#   kinds: [service, scheduled_task]
#   uses: [service]
#   fix: >-
#     Give the subnets a NAT gateway or VPC endpoints, so that tasks can still pull their images. Then set
#     assign_public_ip = false, and apply.
#   fixes:
#     express: >-
#       ECS gives public IPs to an Express service in public subnets. Use private subnets with a NAT gateway, which also
#       makes its load balancer internal.
#     awscc: >-
#       Give the subnets a NAT gateway or VPC endpoints, so that tasks can still pull their images. Then set
#       assign_public_ip = "DISABLED", and apply.
#   example:
#     before: |-
#       assign_public_ip = true
#     after: |-
#       assign_public_ip = false
package ecsaudit.rules.public_ip

import data.ecsaudit.lib

_sources contains source if {
	some source, service in lib.services
	service.network.public_ip
}

_sources contains source if {
	some source, service in lib.services
	some set in service.task_sets
	set.public_ip
}

_violation := "gives its tasks public IPs, so only security groups protect them from the internet"

finding contains lib.setting_fault(_sources, "network_configuration.assign_public_ip", _violation) if {
	count(_sources) > 0
}

skip contains "assign_public_ip is unknown or sensitive" if {
	not "public_ip" in object.keys(input.declared.service.network)
}

skip contains reason if some reason in lib.unrecorded("network_configuration.assign_public_ip")
