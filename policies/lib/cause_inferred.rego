package ecsaudit.lib

# Fallback without stopped tasks or events: a start-up check that fails now is the likely cause of the earlier failure.
_inferred_diagnosis(startup, revision) := {
	"cause": $"It is likely that {result.text}. No stopped task says why; this is from a check of {revision.name} now.",
	"advice": _fixes[result.fix],
} if {
	result := array.concat(_missing_image_causes(revision), [_candidate_cause(list, requirement) |
		startup.revision.name == revision.name
		some list in ["roles", "network", "secrets", "permissions", "platforms", "log_groups", "load_balancers"]
		some requirement in unmet(startup[list])
		not requirement.optional
	])[0]
}

_missing_image_causes(revision) := [{"text": text, "fix": "image"} |
	some definition in definitions
	definition.revision.name == revision.name
	some container in definition.containers
	container.image.ecr.tagged.status == "MISSING"
	text := $"the image {image_name(container.image)} is not in ECR"
]

_candidate_cause("roles", requirement) := {"text": $"ECS cannot assume the {_kind_label(requirement)} {requirement.name}", "fix": "role"}

_candidate_cause("network", requirement) := {"text": $"the {_kind_label(requirement)} {requirement.name} is in another VPC", "fix": "other_vpc"} if {
	requirement.cause == "other_vpc"
} else := {"text": $"the {_kind_label(requirement)} {requirement.name} does not exist", "fix": "gone"} if {
	requirement.kind in {"subnet", "security_group"}
} else := {"text": $"the task cannot reach {requirement.name} from {requirement.place}", "fix": "network"}

_candidate_cause("secrets", requirement) := {"text": $"{requirement.kind} {requirement.name} is missing, or has no value", "fix": requirement.kind}

_candidate_cause("permissions", requirement) := {
	"text": $"the execution role {requirement.role} is not allowed {requirement.action} on {requirement.name}",
	"fix": "permission",
}

_candidate_cause("platforms", requirement) := {"text": $"the image {_without_ecr_host(requirement.name)} is not in ECR", "fix": "image"} if {
	requirement.cause == "absent"
} else := {"text": $"image {requirement.name} is built for {requirement.detail}, and not for {requirement.place}", "fix": "platform"}

_candidate_cause("log_groups", requirement) := {"text": $"the log group {requirement.name} does not exist", "fix": "log_group"}

_candidate_cause("load_balancers", _) := {"text": "the load balancer cannot reach the tasks", "fix": "load_balancer"}

_kind_label(requirement) := replace(requirement.kind, "_", " ")

_change_summary := [$"Changed since {input.failed_revision.last_good.name}: {concat("; ", array.concat(array.slice(changes, 0, 3), suffix))}."] if {
	changes := [_change_text(field) | some field in input.failed_revision.changes.fields]
	changes != []
	rest := $"and {count(changes) - 3} more"
	suffix := [rest | count(changes) > 3]
} else := []

_change_text(field) := $"{_field_name(field)} added" if {
	field.running == "(unset)"
} else := $"{_field_name(field)} removed" if {
	field.declared == "(unset)"
} else := $"{_field_name(field)} changed" if {
	startswith(field.declared, "(withheld")
} else := $"{_field_name(field)} {_without_ecr_host(field.running)} → {_without_ecr_host(field.declared)}"

_field_name(field) := trim_prefix(field.path, "containers.")

_without_ecr_host(value) := regex.replace(value, `^\d{12}\.dkr\.ecr\.[^/]+/`, "")
