# METADATA
# title: An image has no build for the task's platform
# description: |
#   Fargate runs linux/amd64, unless `runtime_platform` says otherwise. An image that was built on a laptop is often
#   for linux/arm64 only. The pull then fails, or the container stops with `exec format error`.
#
#   ECR counts the reading of a manifest as a pull. So ecsaudit reads one only when a plan brings a new image or a new
#   platform, or when a deployment fails. On EC2, only a definition that names a platform is checked. It is a warning
#   when the container is not essential.
# custom:
#   level: error
#   group: Start-up
#   kinds: [service, scheduled_task, task_definition]
#   applies_to: [startup.platforms]
#   uses: [platforms]
#   reads: [startup]
#   optional: [declared_definition, running_definition]
#   fix: >-
#     Build the image for the task's platform with `docker buildx build --platform`, and push it. Or change
#     `runtime_platform` in the task definition to the image's platform.
#   fixes:
#     express: >-
#       Build the image for the task's platform with `docker buildx build --platform`, and push it.
#   example:
#     before: |-
#       # The image is built for linux/arm64
#       runtime_platform {
#         cpu_architecture = "X86_64"
#       }
#     after: |-
#       runtime_platform {
#         cpu_architecture = "ARM64"
#       }
package ecsaudit.rules.image_platform_mismatch

import data.ecsaudit.lib

finding contains object.union_n([base, lib.container_place(failures[0]), {"paste": _snippet(failures)}]) if {
	failures := lib.unmet(input.startup.platforms)
	failures != []
	base := lib.startup_fault(failures, {_message(image) | some image in failures}, _level(failures))
}

_message(image) := $"Container {image.container} runs on {image.place}, but image {image.name} is built only for {image.detail}."

_level(failures) := "warning" if {
	optional := {container.name | some container in lib.containers; container.essential == false}
	every image in failures { image.container in optional }
} else := "error"

# Suggests another platform only if every container's image supports it.
_snippet(failures) := $"runtime_platform \{\n  operating_system_family = \"LINUX\"\n  cpu_architecture        = \"{architecture}\"\n}" if {
	input.startup.declared
	count(failures) == count(input.declared.definition.containers)
	every image in failures { image.detail == failures[0].detail }
	architecture := {"linux/amd64": "X86_64", "linux/arm64": "ARM64"}[failures[0].detail]
} else := ""
