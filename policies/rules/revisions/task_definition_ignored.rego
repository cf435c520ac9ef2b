# METADATA
# title: An apply does not deploy changes to the task definition
# description: |
#   The service has task_definition in ignore_changes, or its definition has container_definitions there. This lets CI
#   deploy the service. But when you add a variable, a secret or a limit in the code, the apply succeeds and no task
#   gets the change.
#
#   It is a note when ci_owns in .ecsaudit.yaml lists the service, and in a plan that does not change the service. It
#   is not reported for a resource that has no instance, or with the CODE_DEPLOY and EXTERNAL controllers, which need
#   this setting.
# custom:
#   level: warning
#   group: Revisions
#   applies_to: [standard, source]
#   needs: [source]
#   optional: [service]
#   fix: >-
#     If CI deploys this service, let CI copy the newest revision of the family for each release, and list the service
#     under ci_owns in .ecsaudit.yaml. If not, remove this entry from ignore_changes.
#   fixes:
#     acknowledged: >-
#       You do not need to do anything. ci_owns lists this service, and other rules report a change that is not
#       deployed.
#   example:
#     before: |-
#       # .ecsaudit.yaml
#       version: 1
#     after: |-
#       # .ecsaudit.yaml; the service is CLUSTER/NAME
#       version: 1
#       ci_owns:
#         - service: shop/web
package ecsaudit.rules.task_definition_ignored

import data.ecsaudit.lib

finding contains object.union_n([_base_finding, _advice, _max_level]) if {
	_base_finding
	not lib.controlled_elsewhere
}

_base_finding := {
	"message": $"{input.label} has task_definition in ignore_changes. When you change its task definition, the apply will not deploy it.",
	"at": "ignore_changes.task_definition",
	"evidence": ["task_definition"],
} if {
	lib.ignores("task_definition")
} else := {
	"message": $"The task definition of {input.label} ignores container_definitions. When you edit a container, the apply will do nothing.",
	"at": "definition.ignore_changes.container_definitions",
	"evidence": ["container_definitions"],
} if {
	lib.ignores_containers
}

_max_level := {"at_most": "note"} if {
	input.plan.touched == false
} else := {}

_advice := {"level": "note", "fix": "acknowledged"} if {
	input.config.ci_owns
} else := {"paste": lib.ci_owns_yaml(set())}
