# METADATA
# title: No state or plan in this scan manages the service
# description: |
#   The service exists in AWS, but it is in none of the states or plans that were read. Nobody reviews its changes as
#   code, and you cannot create it again from code. It is reported only with --sweep. It is a note when CloudFormation
#   or ECS itself owns the service. If CloudFormation cannot be read, the warning says that a stack may own it.
# custom:
#   level: warning
#   group: Services
#   optional: [all_services, service, stack]
#   fix: >-
#     If another state manages the service, add that state to the inputs. If not, write a resource block for it, import
#     it and apply, or delete the service.
#   fixes:
#     owned: You do not need to do anything.
#     unasked: >-
#       Scan AWS with the permissions that `ecsaudit iam-policy --sweep` prints, to see if a stack owns the service. If
#       another state manages it, add that state to the inputs.
#   example:
#     before: |-
#       # No code for the service web in the cluster shop
#     after: |-
#       import {
#         to = aws_ecs_service.web
#         id = "shop/web"
#       }
#
#       resource "aws_ecs_service" "web" {
#         name = "web"
#       }
package ecsaudit.rules.service_unmanaged

finding contains _base_finding if {
	not input.tool
	not input.unknown.all_services
}

_base_finding := _owner_finding($"the CloudFormation stack {input.health.stack}") if {
	input.health.stack
} else := _owner_finding("ECS itself") if {
	input.health.owned_by_ecs
} else := {
	"message": $"{input.label} is in cluster {input.cluster}, and no input manages it. It is unknown if a CloudFormation stack owns it.",
	"fix": "unasked",
} if {
	input.unknown.stack
} else := {
	"message": $"{input.label} is in cluster {input.cluster}, and no input manages it. If it is deleted, you cannot create it again from code.",
	"paste": $"import \{\n  to = aws_ecs_service.{_block_name}\n  id = \"{input.cluster}/{input.name}\"\n}",
}

# A name in HCL must start with a letter or an underscore.
_block_name := regex.replace(input.name, `^[\d-]`, "_$0")

_owner_finding(owner) := {
	"message": $"{input.label} in cluster {input.cluster} belongs to {owner}.",
	"level": "note",
	"fix": "owned",
}

skip contains input.unknown.all_services

skip contains input.unknown.stack if _base_finding.fix == "unasked"
