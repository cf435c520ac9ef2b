package ecsaudit.lib

# METADATA
# description: >-
#   The stopped tasks that failed, of every revision, newest first. A clean exit, scaling, a deployment, Spot,
#   maintenance and a stop by a person are not failures.
failed_tasks := [task | some task in input.health.stopped_tasks; _failure_kind(task)]

# METADATA
# description: >-
#   Those of `failed_tasks` that stopped in the last hour, and are of the running revision or of a newer task set.
#   A later deployment that has completed ends the count.
recent_failures := [task |
	some task in failed_tasks
	task.revision.name in _desired_revisions
	input.now - _stop_time(task) <= 3600
	not _has_later_deployment(task)
]

_desired_revisions contains input.running.definition.revision.name

_desired_revisions contains set.revision.name if {
	some set in input.running.service.task_sets
	some serving in input.running.service.task_sets
	[set.status, serving.status] == ["ACTIVE", "PRIMARY"]
	set.created_at > serving.created_at
}

_has_later_deployment(task) if {
	primary.state == "COMPLETED"
	primary.created_at > task.stopped_at
}

# METADATA
# description: Whether ECS stopped a task because it failed a load balancer's health checks.
failed_balancer_checks(task) if contains(task.reason, "ELB health checks")

_stop_time(task) := object.get(task, "stopped_at", input.now)

_is_routine_stop(task) if task.stop_code in {"UserInitiated", "SpotInterruption", "TerminationNotice", "InfrastructureHealth"}

_is_routine_stop(task) if _is_scale_in_stop(task)

_is_scale_in_stop(task) if startswith(task.reason, "Scaling activity")

# The key by which tasks that stopped for the same reason are grouped.
_failure_kind(task) := _stop_kind(task) if not _is_routine_stop(task)

_stop_kind(task) := ["memory", _oom_containers(task)[0]] if {
	_oom_containers(task) != []
} else := ["balancer_health"] if {
	failed_balancer_checks(task)
} else := ["container_health"] if {
	contains(task.reason, "container health checks")
} else := ["start", object.get(_cause_or_empty(_task_text(task)), "id", "")] if {
	_did_not_start(task)
} else := ["exit", container.name, container.exit_code] if {
	_has_exited(task)
	container := _failed_container(task)
}

_cause_or_empty(text) := row if {
	row := _matching_cause(text)
} else := {}

_oom_containers(task) := names if {
	names := [container.name | some container in _essential_containers(task); _is_out_of_memory(container.reason)]
	names != []
} else := [container.name | some container in candidates] if {
	_is_out_of_memory(task.reason)
	killed := [container | some container in _essential_containers(task); container.exit_code == 137]
	candidates := array.concat([container | container := _failed_container(task)], killed)
} else := []

_is_out_of_memory(reason) if regex.match(`(^|: )OutOfMemory(Error)?(: |$)`, reason)

_did_not_start(task) if task.stop_code == "TaskFailedToStart"

_did_not_start(task) if regex.match(`^(Cannot\w+|ResourceInitialization|ContainerRuntime\w*)Error|^Task failed to start`, task.reason)

_did_not_start(task) if {
	some container in _essential_containers(task)
	regex.match(`^Cannot(Pull|Start|Create)`, container.reason)
}

_has_exited(task) if task.stop_code == "EssentialContainerExited"

_has_exited(task) if startswith(task.reason, "Essential container")

_essential_containers(task) := [container | some container in task.containers; not _is_sidecar(task.revision, container.name)]

_is_sidecar(revision, name) if _revision_container(revision, name).essential == false

# When an essential container exits, ECS sends the others SIGTERM (143) and then SIGKILL (137). So those two codes
# identify the failed container only if no essential container exited with 0.
_failed_container(task) := array.flatten([[candidate | some candidate in crashed; candidate.name in main], crashed, killed, signalled])[0] if {
	main := _main_containers(task)
	failed := [container | some container in _essential_containers(task); container.exit_code != 0]
	completed := [container | some container in _essential_containers(task); container.exit_code == 0]
	crashed := [container | some container in failed; not container.exit_code in {137, 143}]
	signalled := [container | completed == []; some container in failed]
	killed := [container | some container in signalled; container.exit_code == 137; container.name in main]
}

default _is_application(_, _) := false

_is_application(task, container) if container.name in _main_containers(task)

_is_application(task, _) if count(_essential_containers(task)) == 1

# ECS does not identify the application container. Use the load-balanced containers, or else match by name.
_main_containers(task) := serving if {
	serving := {attachment.container | some attachment in input.running.service.load_balancers}
	count(serving) > 0
} else := {container.name | some container in task.containers; _is_main_name(container.name, task.revision)}

_is_main_name(name, _) if name in {"app", "main", input.name}

_is_main_name(name, revision) if name in array.concat([revision.family], regex.split(`[-_]`, revision.family))

_revision_definition(revision) := input.running.definition if {
	input.running.definition.revision.name == revision.name
} else := input.failed_revision.definition if {
	input.failed_revision.definition.revision.name == revision.name
}

_revision_container(revision, name) := [container | some container in _revision_definition(revision).containers; container.name == name][0]

# task.reason can be generic, with the detail in a container's reason.
_task_text(task) := concat(" ", array.concat(
	[task.reason | not _has_generic_reason(task, details)],
	[detail | some detail in details; not contains(object.get(task, "reason", ""), detail)],
)) if {
	details := {container.reason | some container in _essential_containers(task)} | _blocking_reasons(task)
}

# A non-essential container can prevent the start of containers that depend on it.
_blocking_reasons(task) := {_blocking_reason(container) |
	task.stop_code == "TaskFailedToStart"
	some container in task.containers
	_is_sidecar(task.revision, container.name)
}

_blocking_reason(container) := container.reason if {
	regex.match(`^(Cannot|OutOfMemory)`, container.reason)
} else := $"container {container.name} exited with code {container.exit_code}" if {
	not container.exit_code in {0, 137, 143}
	container.exit_code
}

_has_generic_reason(task, details) if {
	count(details) > 0
	task.reason in {"Task failed to start", "Essential container in task exited"}
}
