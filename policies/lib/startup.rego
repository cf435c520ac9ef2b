package ecsaudit.lib

# METADATA
# description: The requirements in a list of `input.startup` that are not met.
unmet(requirements) := [requirement | some requirement in requirements; requirement.met == false]

# METADATA
# description: >-
#   One finding for requirements that are not met. `messages` is a set of sentences that describe them, and `level` is
#   the level before any limit. It is at most a warning when the desired count is zero, when a plan is not the cause, or
#   when only a revision that the plan registers without deploying has them.
startup_fault(failures, messages, level) := {
	"message": concat(" ", array.flatten([_summary_text(failures, level), sort(messages), undeployed_notice(failures)])),
	"level": _startup_level(failures, level),
	"at_most": startup_gate(failures),
	"containers": {object.get(failure, "container", "") | some failure in failures},
	"evidence": sort({concat(" ", [failure[field] | some field in ["cause", "action", "name"]]) | some failure in failures}),
}

# METADATA
# description: >-
#   A list with one sentence if only a revision that the plan registers without deploying has some of the failures, or
#   else none.
undeployed_notice(failures) := [undeployed_sentence] if {
	_all_undeployed(failures)
} else := [$"Only {declared_name} needs {listed(names)}. {undeployed_sentence}"] if {
	names := {requirement_name(failure) | some failure in failures; failure.undeployed}
	count(names) > 0
} else := []

_all_undeployed(failures) if {
	count(failures) > 0
	every failure in failures {
		failure.undeployed
	}
}

_summary_text(failures, level) := $"The plan registers {declared_name}, whose tasks {verb} start in {input.label}." if {
	_all_undeployed(failures)
	verb := {true: "will not", false: "may not"}[level == "error"]
} else := _consequence_text(level)

_startup_level(failures, level) := "warning" if {
	_all_undeployed(failures)
} else := "warning" if {
	level == "note"
	failures[_].undeployed
} else := _level_for_desired_count(level)

_consequence_text(level) := $"A task of {input.label} cannot start." if {
	not input.startup.wanted
} else := $"New tasks of {input.label} will not start." if {
	level == "error"
} else := $"New tasks of {input.label} may not start."

_level_for_desired_count(level) := "warning" if {
	level == "error"
	not input.startup.wanted
} else := level

_is_caused_by_plan(_) if input.startup.deploys

_is_caused_by_plan(failures) if {
	some failure in failures
	failure.planned
}

# METADATA
# description: Like `gate`, for requirements that are not met. A plan that changes what decides them is their cause.
startup_gate(failures) := "warning" if {
	_all_undeployed(failures)
} else := "error" if {
	not input.schedule.enabled == false
	_is_caused_by_plan(failures)
} else := gate

# METADATA
# description: >-
#   The level of a conclusion from IAM or the network. Tasks that run are evidence against it, unless a plan
#   changes what they depend on.
inferred_level(failures) := "error" if {
	_is_caused_by_plan(failures)
} else := "note" if {
	input.now - input.startup.last_started_at < 3600
} else := "warning" if {
	input.startup.running
} else := "error"

# METADATA
# description: The `at` location of a requirement of a container. That is the service, unless the next task runs the declared definition.
container_place(requirement) := {
	"at": $"definition.container_definitions.{_setting_path(requirement)}",
	"container": requirement.container,
} if {
	in_declared_definition(requirement)
} else := {"at": "task_definition"}

# METADATA
# description: Whether a requirement is one of the declared definition.
# scope: document
in_declared_definition(_) if input.startup.declared

in_declared_definition(requirement) if requirement.undeployed

_setting_path(requirement) := $"secrets[{requirement.variable}].valueFrom" if {
	requirement.setting == "secrets"
	requirement.variable
} else := $"logConfiguration.secretOptions[{requirement.variable}].valueFrom" if {
	requirement.setting == "logConfiguration"
	requirement.variable
} else := "logConfiguration.options.awslogs-group" if {
	requirement.kind == "log_group"
} else := requirement.setting

# METADATA
# description: Why something that a task needs is missing, as the end of a sentence.
absence(requirement) := $"this plan destroys it ({requirement.address})" if {
	requirement.cause == "destroyed"
} else := $"it does not exist in {requirement.place}, and this plan does not create it" if {
	input.plan
} else := $"it does not exist in {requirement.place}"
