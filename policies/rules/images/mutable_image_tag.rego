# METADATA
# title: A container uses an image tag that can be pushed again
# description: |
#   The tag is a floating tag, such as latest, and versionConsistency is not set. When a deployment starts, ECS saves
#   the digest that the tag points to. All later tasks pull that digest. So a new push is not deployed, and when the
#   old image is deleted, no new task can start. A scheduled task saves no digest: each run pulls the newest push.
#
#   A tag is floating when it is missing, when it is a name such as latest, main, v2 or 3.12-slim, or when ecsaudit
#   sees that it has moved. It is not floating when the image has a digest, or when ECR makes the tag immutable. It is
#   also not floating when it contains a commit hash, a full x.y.z version, or three digits in a row. If the
#   repository's setting is unknown, the tag counts as mutable. If a snapshot leaves the setting out, the check is
#   skipped. You can add your own patterns under tags in .ecsaudit.yaml.
#
#   It is not reported when versionConsistency is set, to either value. The running revision is checked too, because CI
#   may have registered it. It is a note when the plan replaces the tag. It is also a note when the tag is only in the
#   code, and ci_owns in .ecsaudit.yaml lists the service.
# custom:
#   level: warning
#   group: Images
#   kinds: [service, scheduled_task, task_definition]
#   applies_to: [declared.definition or running.definition]
#   uses: [declared_definition, running_definition]
#   reads: [repositories, service, source]
#   optional:
#     [images, startup,
#     roles, secrets, log_groups, permissions, platforms, service_place, launch, network, load_balancers]
#   fix: >-
#     Use a tag that names one build, or a digest, then apply. If you want this tag, set versionConsistency in the
#     container: "disabled" pulls the newest image for each task, and "enabled" keeps one image for each deployment.
#   fixes:
#     delegated: >-
#       Use a tag that names one build, or a digest, in the code and in your pipeline. Apply, then deploy the new
#       revision, because an apply does not deploy this service.
#     scheduled: Use a tag that names one build, or a digest, then apply. Check that the schedule gets the new revision.
#     hidden: >-
#       Use a tag that names one build, or a digest. Remove container_definitions from ignore_changes, or the apply
#       will not see your edit. Then apply, and deploy the new revision.
#     placeholder: >-
#       The running revision does not have this problem. If CI always sets the image, list it under ci_owns in
#       .ecsaudit.yaml. If not, use a tag that names one build, then apply.
#     declared: The code no longer has this problem. Deploy the declared revision.
#     running: >-
#       Use a tag that names one build, or a digest, in the pipeline that registered this revision. Then deploy again.
#     express: >-
#       Use a tag that names one build, or a digest, as the image of primary_container. Then apply.
#     express_hidden: >-
#       Use a tag that names one build, or a digest. Remove primary_container from ignore_changes, or the apply will not
#       see your edit.
#   example:
#     before: |-
#       image = "web:latest"
#     after: |-
#       image = "web:1.6.2"
package ecsaudit.rules.mutable_image_tag

import data.ecsaudit.lib

_floating_images[container.name][source] := container.image if {
	some source, definition in lib.definitions
	some container in definition.containers
	not container.version_consistency
	lib.floats(container.image)
	not "versionConsistency" in container.unknown_settings
	not _may_be_immutable(container.image)
}

_may_be_immutable(image) if {
	image.ecr.unrecorded
	not image.ecr.mutability
	not lib.moved(image)
}

finding contains object.union(_advice(images), {
	"message": $"Container {name} of {input.label} uses {_tag_text(images.declared)}. {_effect}.",
	"key": name,
	"at": "definition.container_definitions.image",
	"level": _declared_level(images),
	"at_most": lib.gate,
	"evidence": [repository | repository := images.declared.repository],
}) if {
	some name, images in _floating_images
	images.declared
}

finding contains object.union(_running_advice, {
	"message": $"Container {name} of {input.label} {lib.runs} {_tag_text(images.running)} in {input.running.definition.revision.name}. {_effect}.",
	"key": name,
	"at": "task_definition",
	"at_most": lib.gate_unless_revision_set,
	"evidence": [repository | repository := images.running.repository],
}) if {
	some name, images in _floating_images
	not images.declared
}

_advice(images) := {"fix": "placeholder", "paste": _ci_owns_snippet} if {
	_is_overridden_by_ci(images)
} else := {"fix": "hidden"} if {
	lib.ignores_containers
} else := {"fix": "scheduled"} if {
	input.schedule
} else := lib.guard_deployment("next", {"fix": "delegated", "paste": _deploy_command}) if {
	lib.delegated
} else := {}

_ci_owns_snippet := lib.ci_owns_yaml(set()) if {
	not input.config.ci_owns
} else := ""

_deploy_command := lib.deploy_command(input.declared.definition.revision.family) if {
	input.declared.definition.revision.family
} else := ""

_running_advice := {"fix": "declared"} if {
	input.plan.sets_revision
} else := lib.guard_deployment("declared", {"fix": "declared", "paste": command}) if {
	input.declared.definition.revision.family == input.running.definition.revision.family
	input.declared.definition.revision.number > input.running.definition.revision.number
	not lib.replaces_image
	command := lib.deploy_command(input.declared.definition.revision.name)
} else := {"fix": "running"}

_tag_text(image) := $"the floating tag {lib.image_name(image)}" if {
	image.tag
} else := $"the floating tag {lib.image_name(image)}:latest (no tag means latest)"

_effect := "ECS keeps using the image that the tag pointed to at the deployment. If that image is deleted, new tasks cannot start" if {
	input.kind == "service"
} else := "Each run pulls the newest push, so what it runs can change without an apply" if {
	input.schedule
} else := "A service with this task definition will not get new pushes until its next deployment"

_declared_level(images) := "note" if {
	input.config.ci_owns
	_is_overridden_by_ci(images)
} else := "warning"

_is_overridden_by_ci(images) if {
	lib.delegated
	input.running.definition.all_containers
	not images.running
}

skip contains $"the tag of container {container.name} is unknown or sensitive" if {
	some container in lib.containers
	not container.image.version_known
	not container.version_consistency
}

skip contains $"the snapshot does not say if the tag of container {container.name} can be pushed again; scan without --snapshot" if {
	some container in lib.containers
	container.image.ecr.unrecorded
	not container.version_consistency
	lib.floats(object.remove(container.image, ["ecr"]))
	not _floating_images[container.name]
}

skip contains reason if some reason in lib.unknown_setting("versionConsistency")
