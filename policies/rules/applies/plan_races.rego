# METADATA
# title: Two steps of the apply run at once, and one needs the other
# description: |
#   ECS refuses a target group that belongs to no load balancer. A new load balancer takes minutes to create, and its
#   listeners come after that. A service that does not depend on the listener, or the rule, is created too early. The
#   provider retries for a few minutes, so the apply fails only sometimes.
#
#   ECS also refuses to register two revisions of one family at the same time.
#
#   ecsaudit follows references and `depends_on` through locals, variables, outputs and modules, as Terraform does.
# custom:
#   level: warning
#   group: Applies
#   kinds: [service, scheduled_task, task_definition]
#   plans_only: true
#   applies_to: [plan.waits]
#   optional: [declared_definition]
#   fix: Add this `depends_on` to the block that the message names.
#   fixes:
#     cycle: >-
#       Pass the ARN of the listener or rule to the service's module, in a variable or an output, and name that in
#       the service's `depends_on`. A `depends_on` on the whole module would make a cycle.
#     family: Give each task definition its own `family`.
#   example:
#     before: |-
#       resource "aws_ecs_service" "web" {
#       }
#     after: |-
#       resource "aws_ecs_service" "web" {
#         depends_on = [aws_lb_listener.https]
#       }
package ecsaudit.rules.plan_races

import data.ecsaudit.lib

# One depends_on can be the fix for several groups.
finding contains object.union(_advice(listener), {
	"message": concat(" ", array.flatten([
		$"{input.label} does not wait for {lib.listed({_relative_address(other.resource) | some other in same_fix})}.",
		$"Until that attaches target group {lib.listed({_relative_address(name) | some name in names})} to the new load balancer,",
		"ECS refuses the service, so the apply may fail.",
		[$"{dependent} needs a depends_on." | dependent := listener.dependent],
	])),
	"key": min(names),
	"at": "depends_on",
}) if {
	some listener in _unordered_listeners
	same_fix := [other | some other in _unordered_listeners; _advice(other) == _advice(listener)]
	names := {input.target_groups[other.group].name | some other in same_fix}
}

finding contains {
	"message": concat(" ", [
		$"{input.declared.definition.resource} and {wait.resource} register family {input.declared.definition.revision.family} at the same time.",
		"ECS may refuse one of them, and either may become the newest revision.",
	]),
	"at": "definition.family",
	"fix": "family",
} if {
	some wait in input.plan.waits
	wait.kind == "definition"
	wait.ordered == false
}

# Removes the module path, which can exceed the line width.
_relative_address(address) := regex.replace(address, `^(module\.[\w-]+(\[[^\]]*\])?\.)+`, "")

_unordered_listeners contains wait if {
	some wait in input.plan.waits
	wait.kind == "listener"
	wait.ordered == false
}

_advice(listener) := {"paste": $"depends_on = [{listener.dependency}]"} if {
	listener.dependency
} else := {"fix": "cycle"}

skip contains wait.unknown if some wait in input.plan.waits
