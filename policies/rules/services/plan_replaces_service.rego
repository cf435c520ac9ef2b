# METADATA
# title: The apply destroys the service and creates it again
# description: |
#   This stops all tasks and deletes the deployment history. A normal deployment replaces the tasks step by step. It is
#   reported for both orders of destroy and create. It is also reported when the plan destroys one address and creates
#   the same service at another.
# custom:
#   level: warning
#   group: Services
#   plans_only: true
#   fix: >-
#     Remove the cause and plan again, or accept the downtime. To make the change with no downtime, create a second
#     service first, and remove this one later.
#   fixes:
#     moved: Add a moved block from the old address to the new one in the root module, then plan again.
#   example:
#     before: |-
#       # Renamed from aws_ecs_service.web
#       resource "aws_ecs_service" "site" {}
#     after: |-
#       resource "aws_ecs_service" "site" {}
#
#       moved {
#         from = aws_ecs_service.web
#         to   = aws_ecs_service.site
#       }
package ecsaudit.rules.plan_replaces_service

import data.ecsaudit.lib

finding contains {
	"message": $"The apply replaces {input.label}{_cause_clause}. All its tasks will stop.",
	"at": concat("", array.slice(input.plan.forced_by, 0, 1)),
	"evidence": input.plan.forced_by,
} if {
	input.plan.action == "replace"
}

finding contains {
	"message": $"The apply destroys {input.label} at {input.plan.destroyed_as}, and creates it again at this address. All its tasks will stop.",
	"fix": "moved",
	"paste": $"moved \{\n  from = {input.plan.destroyed_as}\n  to   = {input.resource}\n}",
} if {
	input.plan.destroyed_as
}

_cause_clause := $" because {lib.listed(input.plan.forced_by)} cannot be changed on an existing service" if {
	count(input.plan.forced_by) > 0
} else := {
	"replace_because_tainted": " because it is tainted",
	"replace_by_request": " because of the -replace option",
	"replace_by_triggers": " because of replace_triggered_by",
}[input.plan.reason] if {
	input.plan.reason
} else := ""
