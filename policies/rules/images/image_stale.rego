# METADATA
# title: The tag points to a newer image, but the service still uses the old one
# description: |
#   When a deployment starts, ECS saves the digest that the tag points to. The tag now points to a newer image in ECR,
#   but each new task still pulls the old digest. The old image usually has no tag any more, and lifecycle policies
#   often delete such images.
#
#   It is an error when a lifecycle rule will delete or archive the old image. That is so when the first rule that
#   matches the image uses its age, or uses a count that is reached at the next push. With CodeDeploy and external
#   controllers it stays a warning, because AWS does not document this behaviour for them. It is a note when the plan
#   starts a new deployment.
# custom:
#   level: warning
#   group: Images
#   applies_to: [running.definition]
#   needs: [running_definition]
#   reads: [images, lifecycle, service]
#   optional:
#     [repositories, declared_definition, startup,
#     roles, secrets, log_groups, permissions, platforms, service_place, launch, network, load_balancers]
#   fix: Start a new deployment to run the newer image. To prevent this in future, use a tag that names one build.
#   example:
#     before: |-
#       image = "web:latest"
#     after: |-
#       image = "web:1.6.2" # then apply
package ecsaudit.rules.image_stale

import data.ecsaudit.lib

_pinning_containers := [container |
	some container in input.running.definition.containers
	not container.image.digest
	not container.version_consistency == "disabled"
]

finding contains object.union_n([_base_finding(container), _advice, {
	"key": container.name,
	"at": "definition.container_definitions.image",
	"at_most": lib.gate_unless_redeployed,
	"evidence": [repository | repository := container.image.repository],
}]) if {
	some container in _pinning_containers
	lib.moved(container.image)
}

_advice := lib.guard_deployment("running", {"paste": lib.redeploy_command})

_base_finding(container) := {"message": $"{_stale_text(container)} {expiry}. After that, no new task can start.", "level": _level} if {
	expiry := _expiry_text(container.image.ecr.lifecycle, container.image.ecr.pinned)
} else := {"message": $"{_stale_text(container)} New tasks also pull the old image, and cannot start if it is deleted."}

_stale_text(container) := concat(" ", [
	$"The tag {lib.image_name(container.image)} points to a newer image, but container {container.name} of {input.label}",
	$"still uses {lib.short_digest(container.image.pinned_digest)}.",
])

_level := "warning" if {
	lib.controlled_elsewhere
} else := "error"

# Only the first matching lifecycle rule applies to an image.
_expiry_text(lifecycle, image) := $"Lifecycle rule {rule.priority} will {verb} the old image {_due_text(rule, lifecycle, image)}" if {
	image.status == "ACTIVE"
	rule := [rule | some rule in lifecycle.rules; _matches_image(rule, image)][0]
	_due_text(rule, lifecycle, image)
	verb := {"expire": "delete", "transition": "archive"}[rule.action]
}

_matches_image(rule, image) if {
	rule.storage_class == "standard"
	_matches_tags(rule, image.tags)
}

_matches_tags(rule, _) if rule.tag_status == "any"

_matches_tags(rule, []) if rule.tag_status == "untagged"

_matches_tags(rule, tags) if {
	rule.tag_status == "tagged"
	count(tags) > 0
	every pattern in rule.tag_patterns {
		some tag in tags
		lib.matches_any([pattern], tag)
	}
}

_due_text(rule, _, image) := _date_text(image.pushed_at, rule.count) if rule.count_type == "sinceImagePushed"

_due_text(rule, _, image) := $"{_date_text(last_pull, rule.count)}, unless it is pulled before then" if {
	rule.count_type == "sinceImagePulled"
	last_pull := object.get(image, "used_at", image.pushed_at)
}

_due_text(rule, lifecycle, image) := text if {
	rule.count_type == "imageCountMoreThan"
	newer := count([other | some other in lifecycle.images; other.pushed_at > image.pushed_at; _matches_image(rule, other)])
	text := {0: "on its next run", 1: "after one more push"}[max([rule.count - newer, 0])]
}

_date_text(start_time, days) := $"after {lib.when(due)}" if {
	due := start_time + (days * 86400)
	due > input.now
} else := "on its next run"

skip contains reason if {
	input.running.definition
	some reason in object.filter(input.unknown, ["images", "lifecycle"])
}

skip contains $"container {container.name}: {_unreadable_reason(container.image)}" if {
	input.health.running_count > 0
	not input.unknown.images
	some container in _pinning_containers
	not container.image.never_pinned
	_unreadable_reason(container.image)
	_may_move(container.image)
}

_unreadable_reason(image) := reason if {
	reason := image.unreadable
} else := "ECS reports no digest for it" if {
	not image.pinned_digest
}

_may_move(image) if lib.floats(image)

_may_move(image) if not image.version_known
