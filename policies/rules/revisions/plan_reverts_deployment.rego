# METADATA
# title: The apply undoes a deployment that was made outside Terraform
# description: |
#   Someone, usually CI, deployed a newer revision. This plan moves the service to an older revision, or to a new
#   revision that still has the old image. The plan shows only that a revision number changes, so it is easy to miss.
#   Each container is checked separately.
#
#   It is not reported when the plan itself changes the image, when you lower a revision number in the HCL, or when the
#   revision only waits for a data source. A new revision with the old image is always reported. Offline, a lower
#   revision number is enough to report it.
#
#   With track_latest, a saved refresh can remove the evidence. It is then a warning if the planned image was pushed
#   before the running image.
# custom:
#   level: error
#   group: Revisions
#   plans_only: true
#   applies_to: [plan.sets_revision]
#   reads: [running_definition, images, declared_definition]
#   fix: >-
#     Copy the running values into the code, then plan again. Or, if CI deploys this service, add task_definition to
#     the service's ignore_changes.
#   fixes:
#     express: >-
#       Copy the running image into the code, then plan again. Or, if CI deploys this service, add the image of
#       primary_container to ignore_changes.
#   example:
#     before: |-
#       # CI deployed web:1.6.2
#       image = "web:1.4.0"
#     after: |-
#       image = "web:1.6.2"
package ecsaudit.rules.plan_reverts_deployment

import data.ecsaudit.lib

_sets_revision if {
	input.plan.sets_revision
	input.plan.before
}

_current := revision if {
	revision := input.running.definition.revision
} else := input.plan.before.revision

_target := input.declared.service.revision

default _comparison := {}

_comparison := input.differences.definition if input.declared.definition.revision.name == _target.name

finding contains {
	"message": $"The apply moves {input.label} from {_current.name} back to {_target.name}. This undoes a deployment made outside {input.tool}.",
	"at": "task_definition",
	"differences": object.get(_comparison, "fields", []),
	"evidence": [_current.name],
	"replaces": ["revision-drift"],
} if {
	_sets_revision
	_target.number
	_is_revision_reverted
	_comparison != {"fields": [], "complete": true}
}

_is_revision_reverted if {
	_target.family == _current.family
	_target.number < _current.number
	_is_unintended
}

_is_revision_reverted if {
	_target.family != _current.family
	_target == input.plan.recorded_revision
}

_is_unintended if input.link.revision_from in {"definition", "lookup"}

_is_unintended if {
	input.link.revision_from == "unknown"
	input.declared.definition.resource
}

# The target equals the revision in the state before the refresh, so the code did not lower it.
_is_unintended if _target == input.plan.recorded_revision

# The definition that the service runs now, from AWS or from the plan itself.
_deployed_definition := input.running.definition if {
	input.running.definition.all_containers
} else := input.plan.found

_is_deployed_externally if {
	input.plan.previous.revision.family == _current.family
	input.plan.previous.revision.number < _current.number
}

_is_deployed_externally if {
	input.plan.previous.revision.family != _current.family
	input.plan.recorded_revision
}

# ECS names the revisions of an Express service, so only the images show an outside deployment.
_is_deployed_externally if lib.inline

# The planned and deployed image of each container whose image the apply changes.
_image_changes[planned.name] := {"planned": planned.image, "deployed": deployed.image} if {
	_sets_revision
	input.plan.registers
	some planned in input.declared.definition.containers
	some deployed in _deployed_definition.containers
	planned.name == deployed.name
	planned.image.known
	deployed.image.known
	planned.image.reference != deployed.image.reference
}

finding contains _image_finding(name, images, "This undoes a deployment made outside Terraform") if {
	_is_deployed_externally
	some name, images in _image_changes
	some previous in input.plan.previous.containers
	previous.name == name
	previous.image.reference == images.planned.reference
}

finding contains object.union(_image_finding(name, images, "That image was pushed earlier"), {"level": "warning"}) if {
	input.declared.definition.track_latest
	not _is_deployed_externally
	some name, images in _image_changes
	_pushed_at(images.planned) < _pushed_at(images.deployed)
}

_pushed_at(image) := image.ecr.pinned.pushed_at if {
	image.digest
} else := image.ecr.tagged.pushed_at

_image_finding(name, images, reason) := {
	"message": concat(" ", [
		$"The apply changes container {name} of {input.label} from {lib.image_name(images.deployed)}",
		$"back to {lib.image_name(images.planned)}. {reason}.",
	]),
	"key": name,
	"at": "definition.container_definitions.image",
	"differences": [{
		"path": $"containers.{name}.image",
		"declared": images.planned.reference,
		"running": images.deployed.reference,
	}],
	"paste": $"image = {json.marshal(images.deployed.reference)}",
	"evidence": [lib.short(images.deployed)],
	"replaces": ["revision-drift"],
}

_may_revert_image if {
	_sets_revision
	input.plan.registers
	_is_deployed_externally
}

skip contains input.unknown.running_definition if {
	_may_revert_image
	not _deployed_definition
}

skip contains input.unknown.declared_definition if _may_revert_image

skip contains input.unknown.declared_definition if {
	_sets_revision
	not input.declared.definition
	not _target
}

skip contains $"the image of container {container.name} is unknown or sensitive" if {
	_may_revert_image
	some container in input.declared.definition.containers
	not container.image.known
}

skip contains $"the deployed image of container {planned.name} is unknown or sensitive" if {
	_may_revert_image
	some planned in input.declared.definition.containers
	not _is_release(planned)
	some deployed in _deployed_definition.containers
	deployed.name == planned.name
	not deployed.image.known
}

skip contains $"the earlier image of container {name} is unknown or sensitive" if {
	_may_revert_image
	some name, _ in _image_changes
	some previous in input.plan.previous.containers
	previous.name == name
	not previous.image.known
}

# The plan itself changes this image, so the deployed one does not matter.
_is_release(planned) if {
	some previous in input.plan.previous.containers
	previous.name == planned.name
	previous.image.known
	previous.image.reference != planned.image.reference
}

skip contains $"with track_latest, only ECR shows if container {name} goes back to an older image: {reason}" if {
	input.declared.definition.track_latest
	not _is_deployed_externally
	some name, images in _image_changes
	reason := [image.unreadable | some image in [images.planned, images.deployed]][0]
}

skip contains $"the plan lowers the revision number, and it is unknown if you want that; {lib.source_advice}" if {
	_sets_revision
	_target.family == _current.family
	_target.number < _current.number
	input.link.revision_from == "unknown"
	not _is_unintended
}
