package ecsaudit.lib

# METADATA
# description: >-
#   Why the service's tasks fail now, as the `cause`, `advice` and `paste` of a finding. It comes from the stopped tasks,
#   the targets and the events, or else from the start-up checks.
diagnosis := result if {
	events := [event | some event in input.health.problem_events; _is_current_event(event)]
	result := _observed_diagnosis(_current_tasks, events, unhealthy_targets)
} else := inferred if {
	inferred := _inferred_diagnosis(object.get(input, "startup", {}), object.get(input.running, ["definition", "revision"], {}))
} else := {"cause": $"Not known. {_no_evidence_message}", "paste": events_command}

_is_current_event(event) if event.at >= object.get(input.health, "steady_at", 0)

# Excludes the tasks of a revision that was rolled back, which are no evidence about the running revision.
_current_tasks := [task | some task in input.health.stopped_tasks; task.revision.name in _current_revisions]

_current_revisions contains input.running.definition.revision.name

_current_revisions contains set.revision.name if some set in input.running.service.task_sets

_no_evidence_message := $"Its stopped tasks could not be read: {input.unknown.stopped_tasks}." if {
	input.unknown.stopped_tasks
} else := "No stopped task or event says why. ECS keeps stopped tasks for about an hour."

# METADATA
# description: >-
#   Like `diagnosis`, for a deployment that failed: an object with its `created_at` and, where known, its `revision` and `reason`.
#   When its tasks are gone, the cause also says how its revision differs from the last good one.
deployment_diagnosis(deployment) := result if {
	tasks := _deployment_tasks(deployment)
	tasks != []
	not _cause_from_reason(deployment)
	result := _observed_diagnosis(tasks, _deployment_events(deployment), [])
} else := object.union(result, {"cause": concat(" ", array.flatten([result.cause, _change_summary]))}) if {
	result := _diagnosis_without_tasks(deployment)
}

_diagnosis_without_tasks(deployment) := result if {
	result := _cause_from_reason(deployment)
} else := result if {
	result := _observed_diagnosis([], _deployment_events(deployment), [])
} else := result if {
	result := _inferred_diagnosis(object.get(input, ["failed_revision", "startup"], {}), object.get(deployment, "revision", {}))
} else := {"cause": $"Not known. {_no_evidence_message}", "paste": _logs_command_since(deployment.created_at)}

_logs_command_since(timestamp) := command if {
	group := [container.log_group | some container in input.failed_revision.definition.containers; container.essential][0]
	command := _tail_command(group, time.format([timestamp * 1000000000, "UTC", "RFC3339"]))
} else := events_command

_cause_from_reason(deployment) := object.filter(row, ["cause", "advice"]) if {
	row := [row | some row in _deployment_causes; regex.match($"(?is){row.text}", _stop_reason(deployment))][0]
	not _is_overridden_by_tasks(row, deployment)
}

_stop_reason(deployment) := object.get(deployment, "rollback_reason", object.get(deployment, "reason", ""))

_is_overridden_by_tasks(row, deployment) if {
	row.only_without_failed_tasks
	some task in _deployment_tasks(deployment)
	_failure_kind(task)
}

_deployment_tasks(deployment) := [task |
	some task in input.health.stopped_tasks
	task.created_at >= deployment.created_at - 60
	task.revision.name == deployment.revision.name
] if {
	deployment.revision
} else := [task | some task in input.health.stopped_tasks; task.revision.name != primary.revision.name; not _is_routine_stop(task)]

# Excludes events after the rollback, which concern the restored revision. If the deployment has no revision, created_at is the
# time of the rollback event, so the window starts an hour earlier.
_deployment_events(deployment) := [event | some event in input.health.problem_events; event.at >= start_time; event.at <= end_time] if {
	start_time := deployment.created_at - {true: 60, false: 3600}["revision" in object.keys(deployment)]
	an_hour_later := deployment.created_at + 3600
	end_times := [event.at | some event in input.health.events; event.at >= deployment.created_at]
	end_time := min(array.concat(end_times, [an_hour_later | end_times == []]))
}

# METADATA
# description: The entries of `input.health.targets` that fail their health checks.
unhealthy_targets := [target | some target in input.health.targets; target.state == "unhealthy"]

_observed_diagnosis(tasks, events, targets) := _events_diagnosis(events) if {
	failed := [task | some task in tasks; _failure_kind(task)]
	_informative_events(events)[0].at > _stop_time(failed[0]) + {true: 300, false: 30}[count(failed) >= 3]
} else := result if {
	result := tasks_diagnosis([task | some task in tasks; _failure_kind(task)])
} else := targets_diagnosis if {
	targets != []
} else := _events_diagnosis(events) if {
	_events_diagnosis(events)
} else := _other_stops_diagnosis([task | some task in tasks; not _is_scale_in_stop(task)])

# METADATA
# description: Like `diagnosis`, from a list of `failed_tasks`. It gives the most common cause, and is undefined for an empty list.
tasks_diagnosis(tasks) := object.union(result, {"cause": concat(" ", array.flatten([result.cause, rest]))}) if {
	kinds := [_failure_kind(task) | some task in tasks]
	ranks := {[count([other | some other in kinds; other == kind]), 0 - min({i | some i, other in kinds; other == kind})] |
		some kind in {candidate | some candidate in kinds}
	}
	kind := kinds[0 - max(ranks)[1]]
	same_kind := [task | some i, task in tasks; kinds[i] == kind]
	result := _kind_diagnosis(kind, same_kind)
	others := $"{_task_count_text(count(tasks) - count(same_kind))} failed for another reason."
	rest := [others | count(tasks) > count(same_kind)]
}

_kind_diagnosis(["memory", name], tasks) := {
	"cause": $"Container {name} was killed for memory {_frequency_text(tasks)}{limit}.{_aws_quote(_task_text(tasks[0]))}",
	"advice": _fixes.memory,
} if {
	limit := _memory_limit_clause(tasks[0].revision, name)
}

_kind_diagnosis(["exit", name, code], tasks) := {
	"cause": $"Container {name} exited {_frequency_text(tasks)} with code {code}{_signal_clause(code)}.{_aws_quote(_task_text(tasks[0]))}",
	"advice": _fixes[{true: "killed", false: "exit"}[code == 137]],
	"paste": logs_command(tasks[0].revision, name),
}

_kind_diagnosis(["start", _], tasks) := _text_diagnosis(
	$"{_task_count_text(count(tasks))} could not start {_period_text(tasks)}",
	_task_text(tasks[0]),
)

_kind_diagnosis(["container_health"], tasks) := {
	"cause": $"ECS stopped {_task_count_text(count(tasks))} {_period_text(tasks)} for failing a container's health check.{_aws_quote(tasks[0].reason)}",
	"advice": _fixes.container_health,
}

_kind_diagnosis(["balancer_health"], tasks) := _health_check_diagnosis(
	$"ECS stopped {_task_count_text(count(tasks))} {_period_text(tasks)} for failing the load balancer's health check",
	array.flatten([
		[_target_text(target) | tasks[0].revision.name in _current_revisions; some target in unhealthy_targets],
		[_event_reason(event) | some event in input.health.problem_events; _is_event_for_tasks(event, tasks)],
		tasks[0].reason,
	])[0],
)

_is_event_for_tasks(event, tasks) if {
	contains(event.message, "is unhealthy")
	event.at >= min({task.created_at | some task in tasks})
	event.at <= _stop_time(tasks[0])
}

# METADATA
# description: Like `diagnosis`, from the first of `unhealthy_targets`. It is undefined when there is none.
targets_diagnosis := _health_check_diagnosis("Targets fail the load balancer's health check", _target_text(unhealthy_targets[0]))

_target_text(target) := concat(": ", [target[field] | some field in ["reason", "description"]])

_event_reason(event) := result[0][1] if {
	result := regex.find_all_string_submatch_n(`due to \(reason (.*)\)`, event.message, 1)
	result != []
} else := _event_text(event)

_event_text(event) := regex.replace(event.message, `^\(service [^)]*\) | For more information, see .*`, "")

_health_check_diagnosis(prefix, text) := {"cause": $"{prefix}{_reason_clause(row)}.{_aws_quote(text)}", "advice": row.fix} if {
	row := [row | some row in _health_causes; regex.match(row.text, text)][0]
}

_text_diagnosis(prefix, text) := {"cause": $"{prefix}{_reason_clause(row)}.{_aws_quote(text)}", "advice": object.get(row, "fix", _fixes.quoted)} if {
	row := _cause_or_empty(text)
}

# Excludes the "unable to consistently start tasks" event, which only summarizes other events.
_informative_events(events) := [event | some event in events; not contains(event.message, "unable to consistently")]

_events_diagnosis(events) := _event_diagnosis(_informative_events(events)[0])

_event_diagnosis(event) := _health_check_diagnosis($"A task failed the load balancer's health check on {when(event.at)}", _event_reason(event)) if {
	contains(event.message, "is unhealthy")
} else := {
	"cause": $"A task failed a container's health check on {when(event.at)}.{_aws_quote(_event_text(event))}",
	"advice": _fixes.container_health,
} if {
	contains(event.message, "container health checks")
} else := _text_diagnosis($"{summary} on {when(event.at)}", _event_text(event)) if {
	summary := object.get(_cause_or_empty(_event_text(event)), "summary", "ECS could not start a task")
}

# Stops that are not failures still explain why a task is missing.
_other_stops_diagnosis(tasks) := {
	"cause": $"Container {container.name} ended by itself {_frequency_text(finished)}, with code 0.",
	"advice": _fixes[{true: "finished", false: "essential_helper"}[_is_application(finished[0], container)]],
	"paste": logs_command(finished[0].revision, container.name),
} if {
	finished := [task | some task in tasks; _has_exited(task)]
	completed := [container | some container in _essential_containers(finished[0]); container.exit_code == 0]
	container := array.concat([candidate | some candidate in completed; _is_application(finished[0], candidate)], completed)[0]
} else := {"cause": $"The last task stopped on {when(_stop_time(tasks[0]))}.{_aws_quote(tasks[0].reason)}"} if {
	tasks[0].reason
}

# METADATA
# description: Like `diagnosis`, for a container of a task that has stopped while the task runs.
container_diagnosis(task, container) := {
	"cause": $"It was killed for memory{_memory_limit_clause(task.revision, container.name)}.{_aws_quote(container.reason)}",
	"advice": _fixes.memory,
} if {
	_is_out_of_memory(container.reason)
} else := {
	"cause": $"It exited with code {container.exit_code}{_signal_clause(container.exit_code)}.{_aws_quote(object.get(container, "reason", ""))}",
	"paste": logs_command(task.revision, container.name),
} if {
	container.exit_code
} else := _text_diagnosis("It could not start", object.get(container, "reason", ""))

# METADATA
# description: The command that prints the last hour of a container's log group. It is empty when the group is unknown or missing.
logs_command(revision, name) := command if {
	command := _tail_command(_revision_container(revision, name).log_group, "1h")
} else := ""

# Undefined if the start-up checks found the group missing. They also give its awslogs-region.
_tail_command(group, since) := concat(" ", [shell_word(word) | some word in words]) if {
	checks := [check | some check in _log_group_checks; check.name == group]
	[check | some check in unmet(checks); not check.cause == "destroyed"] == []
	region := array.concat([check.place | some check in checks], [input.region])[0]
	words := ["aws", "logs", "tail", group, "--since", since, "--region", region]
}

_log_group_checks contains check if some check in input.startup.log_groups

_log_group_checks contains check if some check in input.failed_revision.startup.log_groups

_memory_limit_clause(revision, name) := $"; its limit is {limit} MiB" if {
	limit := _revision_container(revision, name).memory
} else := $"; the task's limit is {limit} MiB" if {
	limit := _revision_definition(revision).memory
} else := ""

_signal_clause(code) := $"; {meaning}" if {
	meaning := _exit_code_meanings[code]
} else := ""

_reason_clause(row) := $", because {because}" if {
	because := row.because
} else := ""

_aws_quote(text) := "" if {
	text in {"", "Essential container in task exited"}
} else := $" AWS says: \"{text}\""

_task_count_text(number) := "1 task" if {
	number == 1
} else := $"{number} tasks"

_frequency_text(tasks) := $"once {_period_text(tasks)}" if {
	count(tasks) == 1
} else := $"{count(tasks)} times {_period_text(tasks)}"

_period_text(tasks) := "in the last hour" if {
	input.now - _stop_time(tasks[count(tasks) - 1]) <= 3600
} else := $"since {when(_stop_time(tasks[count(tasks) - 1]))}"
