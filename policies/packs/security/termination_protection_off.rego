# METADATA
# title: Auto Scaling can terminate instances that still run tasks
# description: |
#   Without managed termination protection, the Auto Scaling group does not look at tasks when it chooses which
#   instances to terminate. It is reported once, on the capacity provider.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 4.0
#   aliases: [ECS.19]
#   kinds: [capacity_provider]
#   uses: [capacity_provider]
#   fix: >-
#     Set protect_from_scale_in = true on the Auto Scaling group. Set managed_termination_protection = "ENABLED" on the
#     capacity provider, with managed_scaling enabled. Then apply.
#   example:
#     before: |-
#       managed_termination_protection = "DISABLED"
#     after: |-
#       managed_termination_protection = "ENABLED"
package ecsaudit.rules.termination_protection_off

import data.ecsaudit.lib

_sources contains source if {
	some source in ["declared", "running"]
	input[source].capacity_provider.termination_protection == false
}

_violation := "has no managed termination protection, so a scale-in can stop running tasks"

finding contains lib.setting_fault(_sources, "auto_scaling_group_provider.managed_termination_protection", _violation) if {
	count(_sources) > 0
}
