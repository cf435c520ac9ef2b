# METADATA
# title: Container Insights is off in the cluster
# description: |
#   Without Container Insights, there are no metrics for single tasks and containers. It is reported once, on the
#   cluster. If the code does not set it, ecsaudit uses the value in AWS, when that is known.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 4.0
#   aliases: [ECS.12, CKV_AWS_65, AWS-0034]
#   kinds: [cluster]
#   uses: [cluster]
#   fix: Set containerInsights to "enabled" or "enhanced" in a setting block of the cluster, then apply.
#   example:
#     before: |-
#       setting {
#         name  = "containerInsights"
#         value = "disabled"
#       }
#     after: |-
#       setting {
#         name  = "containerInsights"
#         value = "enabled"
#       }
package ecsaudit.rules.container_insights_off

import data.ecsaudit.lib

_sources contains source if {
	some source in ["declared", "running"]
	cluster := input[source].cluster
	not object.get(cluster, "container_insights", "") in {"enabled", "enhanced"}
	not _uses_account_default(source)
}

_attribute_path := "setting[containerInsights].value"

finding contains lib.setting_fault(_sources, _attribute_path, "has Container Insights off, so there are no metrics for its tasks and containers") if {
	count(_sources) > 0
}

_uses_account_default("declared") if {
	not input.declared.cluster.container_insights
	input.running.cluster
}
