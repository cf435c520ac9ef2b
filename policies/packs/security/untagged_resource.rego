# METADATA
# title: A resource has no tags
# description: |
#   Without tags, you cannot see who owns a service, a task definition or a cluster, or who pays for it. Tags that AWS
#   adds itself (aws:) do not count.
# custom:
#   level: warning
#   group: Security
#   pack: security
#   security_severity: 2.0
#   aliases: [ECS.13, ECS.14, ECS.15]
#   kinds: [service, scheduled_task, task_definition, cluster]
#   uses: [tags, declared_definition, running_definition, cluster]
#   reads: [service]
#   fix: Add tags to the resource, or default_tags to the provider block, then apply.
#   fixes:
#     awscc: >-
#       Add tags to the resource, then apply.
#     express: >-
#       Add tags to the service, then apply.
#   example:
#     before: |-
#       tags = {}
#     after: |-
#       tags = { team = "shop" }
package ecsaudit.rules.untagged_resource

import data.ecsaudit.lib

_untagged[kind] contains source if {
	some kind in ["service", "definition", "cluster"]
	some source in ["declared", "running"]
	tags := input[source][kind].tags
	every key, _ in tags {
		startswith(key, "aws:")
	}
}

finding contains object.union(base, _max_level(sources)) if {
	some kind, sources in _untagged
	kind != "definition"
	base := lib.setting_fault(sources, "tags", "has no tags, so its owner and its costs are hard to find")
}

finding contains object.union_n([base, {"key": "definition"}, _max_level(_untagged.definition)]) if {
	base := lib.definition_fault(_untagged.definition, "tags", "there are no tags, so its owner is hard to find")
}

# A plan that changes only tags does not lower the level of this rule.
_max_level(sources) := {"at_most": lib.gate_when_off} if {
	input.plan.tags_only
	"declared" in sources
} else := {}

skip contains "its tags are unknown until the apply" if {
	input.plan.touched
	some kind, declared in input.declared
	[input.kind, kind] != ["scheduled_task", "service"] # a target has no tags
	not declared.tags
}
