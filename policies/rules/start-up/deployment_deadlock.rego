# METADATA
# title: A deployment can neither stop nor start a task
# description: |
#   ECS rounds the minimum healthy percent up and the maximum percent down. With few tasks, both can equal the desired
#   count. A rolling deployment may then neither stop an old task nor start a new one, and waits for ever. It is an
#   error when the plan starts such a deployment of a service that has tasks. In a state, the live count is used where
#   AWS was read.
# custom:
#   level: warning
#   group: Start-up
#   applies_to: [standard]
#   optional: [service]
#   fix: Raise deployment_maximum_percent so that one more task may start, or lower the minimum so that one may stop.
#   fixes:
#     awscc: >-
#       In deployment_configuration, raise maximum_percent so that one more task may start, or lower the minimum so that
#       one may stop.
#   example:
#     before: |-
#       desired_count              = 1
#       deployment_maximum_percent = 150
#     after: |-
#       desired_count              = 1
#       deployment_maximum_percent = 200
package ecsaudit.rules.deployment_deadlock

import data.ecsaudit.lib

finding contains {
	"message": concat(" ", [
		$"{input.label} wants {_count_text} with a minimum of {min_percent}% and a maximum of {max_percent}%,",
		$"so {_subject} neither stop nor start a task.",
	]),
	"at": "deployment_maximum_percent",
	"level": {true: "error", false: "warning"}[_starts_deployment],
	"at_most": lib.gate,
	"paste": $"deployment_maximum_percent = {required}",
	"edit": {"from": $"{max_percent}", "to": $"{required}"},
} if {
	max_percent := lib.service.maximum_percent
	max_percent < 200
	min_percent := lib.service.minimum_percent
	_desired_count > 0
	_desired_count * max_percent < (_desired_count + 1) * 100
	_desired_count * min_percent > (_desired_count - 1) * 100
	lib.service.controller == "ECS"
	lib.service.strategy == "ROLLING"
	not lib.service.daemon
	required := ceil(((_desired_count + 1) * 100) / _desired_count)
}

_desired_count := live if {
	not input.plan
	live := input.running.service.desired_count
} else := lib.service.desired_count

_count_text := "1 task" if {
	_desired_count == 1
} else := $"{_desired_count} tasks"

_subject := "the deployment that this apply starts can" if {
	_starts_deployment
} else := "its next deployment can"

_starts_deployment if {
	input.plan.action == "update"
	input.plan.before.desired_count > 0
	lib.replaces_tasks
} else := false
