package ecsaudit.lib_test

import data.ecsaudit.fixture
import data.ecsaudit.lib

_start_failure(text) := fixture.stopped({"stop_code": "TaskFailedToStart", "reason": text, "containers": [{"name": "app"}]})

_with_stopped_tasks(tasks) := fixture.service({"health": {"stopped_tasks": tasks}})

# regal ignore:with-outside-test-context
_diagnosis(document) := actual if actual := lib.diagnosis with input as document

_with_event(message) := fixture.service({"health": {"problem_events": [{"at": fixture.now - 60, "message": $"(service web) {message}"}]}})

_pull_error := "CannotPullContainerError: pull image manifest has been retried 1 time(s):"

_secrets_error := "ResourceInitializationError: unable to pull secrets or registry auth:"

_logs_error := "ResourceInitializationError: failed to validate logger args:"

_efs_error := "ResourceInitializationError: failed to invoke EFS utils commands to set up EFS volumes: stderr:"

test_each_text_of_a_task_has_its_cause[words] if {
	some text, words in {
		$"{_logs_error} The task cannot find the Amazon CloudWatch log group. There is a connection issue": "the network does not",
		"CannotStartContainerError: failed to initialize logging driver: dial tcp 127.0.0.1:24224: connection refused": "local port",
		$"{_pull_error} dial tcp: lookup regsitry.example: no such host": "cannot be resolved",
		$"{_secrets_error} dial tcp 10.0.0.1:443: i/o timeout": "network does not reach",
		$"{_secrets_error} AccessDeniedException: User is not authorized to perform: ssm:GetParameters": "lacks a permission",
		$"{_pull_error} failed to resolve ref web:2: not found": "image is not in the registry",
		$"{_pull_error} image Manifest does not contain descriptor matching platform 'linux/amd64'": "another CPU architecture",
		$"{_pull_error} toomanyrequests: You have reached your pull rate limit": "limits how often",
		$"{_pull_error} pull access denied, repository does not exist": "refuses the pull",
		$"{_pull_error} write /var/lib/x: no space left on device": "disk is full",
		$"{_secrets_error} ResourceNotFoundException: Secrets Manager can't find the specified secret.": "a secret does not exist",
		$"{_secrets_error} retrieved secret from Secrets Manager did not contain json key password": "lacks a JSON key",
		$"{_secrets_error} unable to retrieve secrets from ssm: invalid parameters: /shop/flags": "parameter does not exist",
		$"{_logs_error} ResourceNotFoundException: The specified log group does not exist.": "log group does not exist, ",
		`CannotStartContainerError: exec: "serve": executable file not found in $PATH`: "command cannot be run",
		$"{_efs_error} mount.nfs4: access denied by server while mounting 127.0.0.1:/": "denies the mount",
		$"{_efs_error} Failed to resolve fs-1.efs.us-east-1.amazonaws.com": "no mount target",
		$"{_efs_error} mounting :/data failed, reason given by server: No such file or directory": "root directory",
		$"{_efs_error} mount.nfs4: Connection timed out": "cannot connect to the EFS",
		$"{_efs_error} mount.nfs4: mount system call failed": "cannot connect to the EFS",
		$"{_efs_error} exit status 1": "cannot be mounted",
		$"{_logs_error} : signal: killed": "path to CloudWatch Logs",
		$"{_secrets_error} trying to retrieve secret resulted in error: an invalid ARN format was specified": "ARN is malformed",
		"ResourceInitializationError: failed to download env files: file download command: non empty error stream": "environment file",
		"TaskFailedToStart: EMPTY CAPACITY PROVIDER": "no container instances",
	}
	actual := _diagnosis(_with_stopped_tasks([_start_failure(text)]))
	[lead, quoted] := split(actual.cause, ". AWS says: ")
	contains($"{lead}, ", words)
	quoted == $"\"{text}\""
	actual.advice != _diagnosis(_with_stopped_tasks([_start_failure("Something new")])).advice
}

test_each_event_has_its_cause[words] if {
	some text, words in {
		"was unable to place a task. Reason: No Container Instances were found in your cluster.": "has no container instances",
		"was unable to place a task. The closest matching (container-instance 1) has insufficient CPU units available.": "enough room",
		"was unable to place a task. The closest matching (container-instance 1) is already using a port required by your task.": "host port",
		"was unable to place a task. The closest matching (container-instance 1) is missing an attribute required by your task.": "constraints",
		"was unable to place a task. Reason: You've reached the limit on the number of vCPUs you can run concurrently.": "a quota",
		"was unable to place a task. Reason: Capacity is unavailable at this time.": "Fargate has no capacity",
		"was unable to place a task. Reason: InsufficientFreeAddressesInSubnet.": "no free IP address",
		"failed to launch a task with (error ECS was unable to assume the role 'web').": "cannot assume a role",
		"(port 80) is unhealthy in (target-group web) due to (reason Request timed out).": "no answer in time",
		"(port 80) is unhealthy in (target-group web) due to (reason Target is in an Availability Zone that is not enabled).": "that zone",
		"(port 80) is unhealthy in (target-group web) due to (reason Health checks failed with these codes: [503]).": "server error",
		"(port 80) is unhealthy in (target-group web) due to (reason Health checks failed due to an internal error).": "had an internal error",
		"failed to register targets in (target-group web) with (error User: x is not authorized to perform: ec2:Describe)": "manages the load",
		"was unable to stop or start tasks during a deployment because of the service deployment configuration.": "could not replace a task",
		"was unable to scale in due to (reason 2 tasks under protection)": "could not stop a task",
		"was unable to place a task. Reason: MemberOf placement constraint unsatisfied.": "meets the task's constraints",
		"(task 1) failed container health checks.": "a container's health check",
	}
	contains(_diagnosis(_with_event(text)).cause, words)
}

test_each_reason_of_a_target_has_its_cause[reason] if {
	some reason, words in {
		"Target.ResponseCodeMismatch": "path and matcher",
		"Target.Timeout": "security group",
		"Target.FailedHealthChecks": "0.0.0.0",
	}
	actual := _diagnosis(fixture.service({"health": {"targets": [{"group": "arn:web", "state": "unhealthy", "reason": reason}]}}))
	contains(actual.advice, words)
}

test_each_exit_code_is_explained[code] if {
	some code, words in {1: "once in the last hour with code 1.", 137: "SIGKILL", 139: "segmentation fault", 143: "SIGTERM", 0: "by itself"}
	contains(_diagnosis(_with_stopped_tasks([fixture.stopped({"containers": [{"name": "app", "exit_code": code}]})])).cause, words)
}

test_text_that_matches_no_row_is_quoted if {
	_diagnosis(_with_stopped_tasks([_start_failure("Something new")])).cause == `1 task could not start in the last hour. AWS says: "Something new"`
}

test_a_containers_reason_is_read_too if {
	detail := "CannotPullContainerError: request canceled (Client.Timeout exceeded while awaiting headers)"
	task := object.union(_start_failure("Task failed to start"), {"containers": [{"name": "app", "reason": detail}]})
	endswith(_diagnosis(_with_stopped_tasks([task])).cause, $"does not reach a registry or an AWS service. AWS says: \"{detail}\"")
}

test_memory_names_the_limit_and_the_most_common_cause_wins if {
	out_of_memory := fixture.stopped({"containers": [{"name": "app", "exit_code": 137, "reason": "OutOfMemoryError: container killed"}]})
	document := object.union(_with_stopped_tasks([fixture.stopped({}), out_of_memory, out_of_memory]), {"running": {"definition": {"memory": 512}}})
	actual := _diagnosis(document)
	startswith(actual.cause, "Container app was killed for memory 2 times in the last hour; the task's limit is 512 MiB.")
	endswith(actual.cause, "1 task failed for another reason.")
}

test_failed_health_checks_are_distinguished[reason] if {
	some reason, words in {
		"Task failed ELB health checks in (target-group arn:web)": "the load balancer's health check",
		"Task failed container health checks": "a container's health check",
	}
	contains(_diagnosis(_with_stopped_tasks([fixture.stopped({"stop_code": "ServiceSchedulerInitiated", "reason": reason})])).cause, words)
}

test_the_container_that_crashed_is_the_cause_and_not_one_that_was_stopped_with_it if {
	task := fixture.stopped({"containers": [{"name": "app", "exit_code": 143}, {"name": "proxy", "exit_code": 2}]})
	startswith(_diagnosis(_with_stopped_tasks([task])).cause, "Container proxy exited once in the last hour with code 2")
}

test_no_evidence_gives_unknown_cause if {
	startswith(_diagnosis(fixture.service({})).cause, "Not known. No stopped task")
	contains(_diagnosis(fixture.service({"unknown": {"stopped_tasks": "AWS denied it"}})).cause, "could not be read: AWS denied it")
}

_rollback := {"created_at": fixture.now - 86400, "revision": fixture.revision(6)}

_with_expired_tasks(startup) := fixture.service({"failed_revision": {
	"definition": {"revision": fixture.revision(6)},
	"last_good": fixture.revision(5),
	"changes": {"fields": [
		{"path": "containers.app.environment.MODE", "declared": "(withheld)", "running": "(withheld)"},
		{"path": "containers.app.image", "declared": fixture.image("2").reference, "running": fixture.image("1").reference},
	]},
	"startup": object.union({"revision": fixture.revision(6)}, startup),
}})

test_an_old_failure_is_inferred_from_each_check[list] if {
	some list, words in {
		"roles": "cannot assume", "network": "cannot reach x", "secrets": "secret x is missing", "permissions": "not allowed s:Get on x",
		"platforms": "built for d, and not for p", "log_groups": "log group x", "load_balancers": "load balancer cannot",
	}
	document := _with_expired_tasks({list: [{"kind": "secret", "name": "x", "role": "r", "action": "s:Get", "place": "p", "detail": "d", "met": false}]})
	actual := lib.deployment_diagnosis(_rollback) with input as document
	startswith(actual.cause, "It is likely that")
	contains(actual.cause, words)
	endswith(actual.cause, "Changed since web:5: app.environment.MODE changed; app.image web:1 → web:2.")
}

test_optional_log_group_is_not_a_cause if {
	document := _with_expired_tasks({"log_groups": [{"kind": "log_group", "name": "x", "met": false, "optional": true}]})
	actual := lib.deployment_diagnosis(_rollback) with input as document
	not contains(actual.cause, "log group")
}

test_later_event_does_not_explain_an_old_failure if {
	later := {"stopped_tasks": [fixture.stopped({})], "problem_events": [{"at": fixture.now - 60, "message": "was unable to place a task."}]}
	document := object.union(_with_expired_tasks({}), {"health": later})
	actual := lib.deployment_diagnosis(_rollback) with input as document
	startswith(actual.cause, "Not known.")
}

_hook_failure := "Service deployment rolled back because PRE_SCALE_UP lifecycle hook(s) failed."

test_deployment_reason_gives_cause[reason] if {
	document := _with_expired_tasks({})
	some reason, expected in {
		"one or more active alarms": "A CloudWatch alarm",
		"Stopped by user": "Someone stopped",
		$"{_hook_failure} User: arn:aws:sts::1:assumed-role/hook is not authorized to perform: lambda:InvokeFunction": "A lifecycle hook",
		$"{_hook_failure} The function returned: active alarms, stopped by user": "A lifecycle hook",
		"User: arn:aws:sts::1:assumed-role/ecs is not authorized to perform: elasticloadbalancing:ModifyRule": "The role with which",
		"Service deployment rolled back because of invalid networking configuration.": "ECS rejected",
		"Failed for arn:aws:lambda:us-east-1:1:function:manual-user-alarm-lifecycle-hook-failed": "Not known.",
		"User: arn:aws:iam::1:user/alarm was throttled": "Not known.",
	}
	actual := lib.deployment_diagnosis(object.union(_rollback, {"reason": reason})) with input as document
	startswith(actual.cause, expected)
}

# Each pattern's words, joined as in the name of an image, secret, function or container, must match no row.
test_keywords_in_names_match_no_cause if {
	# regal ignore:leaked-internal-reference
	patterns := [row.text | some row in array.flatten([lib._causes, lib._health_causes, lib._deployment_causes]); row.text != ""]
	texts := {text |
		some alternative in split(replace(concat("|", patterns), `\s`, " "), "|")
		some separator in ["-", "_", ""]
		name := concat(separator, regex.find_n(`[A-Za-z]{2,}`, alternative, -1))
		some text in [$"Error in {name} of the task", $"Error in registry.example/{name}: exit", $"Error in (target-group {name})"]
	}
	count(texts) > count(patterns)
	any_pattern := $"(?is){concat("|", patterns)}"
	{text | some text in texts; regex.match(any_pattern, text)} == set()
}

test_out_of_memory_in_a_name_is_not_a_memory_failure if {
	container := {"name": "app", "reason": $"{_pull_error} failed to resolve ref tools/OutOfMemoryError:1: not found"}
	task := object.union(_start_failure("Task failed to start"), {"containers": [container]})
	contains(_diagnosis(_with_stopped_tasks([task])).cause, "image is not in the registry")
}

test_essential_container_that_exited_zero_is_the_cause[code] if {
	some code in [137, 143]
	actual := _diagnosis(_with_stopped_tasks([fixture.stopped({"containers": [{"name": "app", "exit_code": code}, {"name": "init", "exit_code": 0}]})]))
	startswith(actual.cause, "Container init ended by itself")
	contains(actual.advice, "essential = false")
}

test_logs_command_uses_the_log_group_check[name] if {
	some name, [check, expected] in {
		"missing": [{"met": false, "cause": "absent"}, ""],
		"another region": [{"met": true, "place": "eu-west-1"}, "aws logs tail /ecs/web --since 1h --region eu-west-1"],
		"another group": [{"met": false, "name": "/ecs/other"}, "aws logs tail /ecs/web --since 1h --region us-east-1"],
	}
	startup := {"log_groups": [object.union({"name": "/ecs/web"}, check)]}
	document := object.union(fixture.with_container({"log_group": "/ecs/web"}), {"startup": startup})
	lib.logs_command(fixture.revision(5), "app") == expected with input as document
}
