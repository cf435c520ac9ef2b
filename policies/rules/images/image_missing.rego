# METADATA
# title: A new task cannot pull its image
# description: |
#   The image that a new task must pull is not in ECR, or it is archived. That image is the digest that ECS saved for
#   the deployment or, without one, the tag. Running tasks are not affected. So you see no problem until a task stops
#   or the service scales up.
#
#   It is a warning for an image that only the plan uses, because your pipeline may push it before the apply. It is
#   also a warning for a definition that no service uses, and with CodeDeploy or an external controller when the tag or
#   the digest still exists. It is a note when the plan starts a deployment that pulls an image that exists.
#
#   A plan is also reported when it destroys, renames or replaces the repository of an image that the service runs or
#   will run. That needs no AWS. Without force_delete, ECR refuses to delete the images, and the apply fails instead.
#
#   The check is skipped when the registry cannot be read. That is so for a registry that is not ECR, another account
#   that denies access, a pull-through cache, and a repository that the plan creates.
# custom:
#   level: error
#   group: Images
#   kinds: [service, scheduled_task, task_definition]
#   applies_to: [declared.definition or running.definition or unknown.declared_definition]
#   uses: [images]
#   reads: [declared_definition, running_definition, service]
#   optional:
#     [startup,
#     roles, secrets, log_groups, permissions, platforms, service_place, launch, network, load_balancers]
#   fix: Push the image again, or deploy an image that exists. Do this before a running task stops.
#   fixes:
#     declared: Push the image, or correct its tag in the code.
#     repository: >-
#       Keep the repository: use a moved block if only its address changes. To migrate, create the new repository, push
#       the image and deploy it. Destroy the old repository in a later apply.
#     archived: Restore the image from the ECR archive, or deploy a different image.
#     restoring: Wait until ECR has restored the image, or deploy a different image.
#     redeploy: >-
#       Start a new deployment before a running task stops. ECS then uses the image that the tag points to now.
#   example:
#     before: |-
#       # A lifecycle rule deleted this image
#       image = "web:1.4.0"
#     after: |-
#       image = "web:1.6.2" # then apply
package ecsaudit.rules.image_missing

import data.ecsaudit.lib

_running_containers := object.get(input.running, ["definition", "containers"], [])

finding contains object.union(_advice(container, ecr_image), {
	"message": concat(" ", [
		$"Container {container.name} of {input.label} needs the image {_required_image(container)}, which is {_status_text(ecr_image)}.",
		"New tasks will not start.",
	]),
	"key": container.name,
	"at": "definition.container_definitions.image",
	"level": _level(container),
	"at_most": _max_level(container),
	"evidence": [_evidence(container)],
	"replaces": ["image-stale"],
}) if {
	some container in _running_containers
	ecr_image := _pulled_image(container)
	_status_text(ecr_image)
}

# A deployment of the same revision resolves the tag again, which helps only if the tag exists.
_max_level(container) := lib.gate_unless_redeployed if {
	_can_resolve_tag(container)
} else := lib.gate_unless_revision_set

_can_resolve_tag(container) if {
	not container.image.digest
	container.image.ecr.tagged.status == "ACTIVE"
}

finding contains {
	"message": concat(" ", [
		$"Container {name} of {input.label} needs the image {lib.image_name(image)}, but the plan destroys its",
		$"repository ({image.ecr.deleted_by}). {_deletion_outcome(name)}",
	]),
	"key": $"{name} repository",
	"container": name,
	"at": "definition.container_definitions.image",
	"level": _deletion_level(name),
	"at_most": _deletion_max_level(name),
	"evidence": [image.ecr.deleted_by],
	"fix": "repository",
} if {
	some name, image in _deleted_images
}

_deleted_images := object.union(_deleted_repository_images(_declared_containers), _deleted_repository_images(_containers_before))

_deleted_repository_images(containers) := {container.name: container.image |
	some container in containers
	container.image.ecr.deleted_by
}

# Without AWS, uses the containers of the service's revision if the input has that revision.
_containers_before := _running_containers if {
	count(_running_containers) > 0
} else := containers if {
	containers := input.plan.found.containers
} else := input.plan.previous.containers if {
	input.plan.previous.revision.name == input.plan.before.revision.name
} else := input.declared.definition.containers if {
	input.declared.definition.revision.name == input.declared.service.revision.name
} else := []

# A repository that the same plan creates is empty.
_moves_to_existing_repository(name) if {
	input.plan.sets_revision
	input.declared.definition.all_containers
	every container in [container | some container in _declared_containers; container.name == name] {
		container.image.known
		not container.image.ecr.deleted_by
		not container.image.ecr.planned == "create"
	}
}

_deletion_outcome(name) := "The apply deploys another image, and a rollback would fail." if {
	_moves_to_existing_repository(name)
} else := "New tasks will not start."

_deletion_max_level(name) := "note" if {
	_moves_to_existing_repository(name)
} else := lib.gate_when_off

_deletion_level(name) := "warning" if {
	not input.plan.sets_revision
	not name in object.keys(_deleted_repository_images(_containers_before))
} else := "error"

# The declared images are checked if a plan registers or deploys them, or if no service uses the definition.
_checks_declared_images if input.kind == "task_definition"

_checks_declared_images if true in {input.plan.sets_revision, input.plan.registers}

_declared_containers := [container | _checks_declared_images; some container in input.declared.definition.containers]

finding contains {
	"message": concat(" ", [
		$"The code gives container {container.name} of {input.label} the image {lib.image_name(container.image)}, which is",
		$"{_status_text(ecr_image)}. A task with this image cannot start.",
	]),
	"key": $"{container.name} as declared",
	"container": container.name,
	"at": "definition.container_definitions.image",
	"level": _declared_level(container),
	"at_most": lib.gate,
	"evidence": [repository | repository := container.image.repository],
	"fix": "declared",
} if {
	some container in _declared_containers
	ecr_image := _pulled_image(container)
	_status_text(ecr_image)
}

_is_pinned(container) if container.image.digest

_is_pinned(container) if {
	container.image.pinned_digest
	not container.version_consistency == "disabled"
}

_pulled_image(container) := container.image.ecr.pinned if {
	_is_pinned(container)
} else := container.image.ecr.tagged if {
	not _is_pinned(container)
}

_status_text(ecr_image) := {
	"MISSING": "not in ECR",
	"ARCHIVED": "archived",
	"ACTIVATING": "still being restored from the archive",
}[ecr_image.status]

_advice(container, ecr_image) := {"fix": "archived"} if {
	ecr_image.status == "ARCHIVED"
} else := {"fix": "restoring"} if {
	ecr_image.status == "ACTIVATING"
} else := lib.guard_deployment("running", {"fix": "redeploy", "paste": lib.redeploy_command}) if {
	_can_resolve_tag(container)
} else := {}

_required_image(container) := $"{lib.short_digest(container.image.pinned_digest)} (deployed as {lib.image_name(container.image)})" if {
	not container.image.digest
	_is_pinned(container)
} else := lib.image_name(container.image)

# Baselines store this text, so it must not change.
_evidence(container) := $"{lib.short_digest(container.image.pinned_digest)}, pinned from {lib.short(container.image)}" if {
	not container.image.digest
	_is_pinned(container)
} else := lib.short(container.image)

_level(container) := "warning" if {
	lib.controlled_elsewhere
	container.image.ecr.tagged.status == "ACTIVE"
} else := "error"

# An error if the running revision has the same missing image, and the plan deploys it again.
_declared_level(container) := "error" if {
	input.plan.sets_revision
	some running in _running_containers
	running.image.reference == container.image.reference
} else := "warning"

skip contains $"container {container.name}: {container.image.unreadable}" if {
	not input.unknown.images
	some containers in [_running_containers, _declared_containers]
	some container in containers
	container.image.unreadable
}

skip contains input.unknown.declared_definition if _checks_declared_images
