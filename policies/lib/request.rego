package ecsaudit.lib

# METADATA
# description: Whether the apply is certain to give the service another revision. One that is looked up at the apply may be unchanged.
# scope: document
moves_revision if {
	input.plan.sets_revision
	input.declared.service.revision.number
}

moves_revision if {
	input.plan.sets_revision
	input.plan.registers
	input.link.revision_from != "lookup"
}

# METADATA
# description: Whether the apply calls UpdateService with `force_new_deployment`.
forces_deployment if {
	"force_new_deployment" in input.plan.request.sets
	some attribute in input.plan.request.changes
	attribute != "wait_for_steady_state"
}
