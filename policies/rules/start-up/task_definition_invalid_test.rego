package ecsaudit.rules.task_definition_invalid_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.task_definition_invalid as rule

_options := ["awslogs-group", "awslogs-region", "awslogs-stream-prefix"]

_container(overrides) := fixture.container(object.union({"request": {"log_options": _options}}, overrides))

_task(overrides) := fixture.plan({"plan": {"registers": true}, "declared": {"definition": object.union(
	{"cpu": 256, "memory": 512, "containers": [_container({})], "request": {"compatibilities": ["FARGATE"], "sets": []}},
	overrides,
)}})

_app(overrides) := _task({"containers": [_container(overrides)]})

_pair(app, proxy) := _task({"containers": [_container(app), _container(object.union({"name": "proxy"}, proxy))]})

_on_ec2(document) := object.union(document, {"declared": {"definition": {"request": {"compatibilities": ["EC2"]}}}})

_without(document, field) := fixture.without(document, [$"declared/definition/{field}"])

_port(first, last, more) := {"request": {"ports": [object.union({"from": first, "to": last, "protocol": "tcp"}, more)]}}

_with_dependency(condition) := {"request": {"depends_on": [{"container": "proxy", "condition": condition}]}}

_source(more) := {"secrets": ["KEY"], "secret_sources": [object.union({"name": "KEY", "store": "ssm", "selects": false}, more)]}

_ranges := {"request": {"ports": [{"from": 1, "to": 5, "protocol": "tcp"}, {"from": 3, "to": 9, "protocol": "tcp"}]}}

test_fires_for[words] if {
	some words, document in {
		"no task with cpu 256 and memory 1536": _task({"memory": 1536}),
		"no task with cpu 300": _task({"cpu": 300}),
		"no task with cpu 8192 and memory 17408": _task({"cpu": 8192, "memory": 17408}),
		"no Windows task": _task({"windows": true}),
		"awsvpc, not bridge": _task({"network_mode": "bridge"}),
		"needs cpu on the task": _without(_task({}), "cpu"),
		"reserve 384 cpu units": _pair({"cpu": 256}, {"cpu": 128}),
		"no container is essential": _app({"essential": false}),
		"needed for ECR images and awslogs": _without(_task({}), "execution_role"),
		"needed for secrets": _without(_on_ec2(_app({"secrets": ["KEY"]})), "execution_role"),
		"from 21 to 200": _task({"request": {"ephemeral_storage": 20}}),
		"EC2 cannot have ephemeral_storage": _on_ec2(_task({"request": {"ephemeral_storage": 30}})),
		"it sets ipc_mode": _task({"request": {"sets": ["ipc_mode"]}}),
		"pid_mode is host": _task({"pid_mode": "host"}),
		"is privileged": _app({"privileged": true}),
		"sets linuxParameters.devices": _app({"request": {"sets": ["linuxParameters.devices"]}}),
		"adds NET_ADMIN": _app({"request": {"capabilities": ["NET_ADMIN"]}}),
		"stopTimeout of 121": _app({"stop_timeout": 121}),
		"logs with json-file": _app({"log_driver": "json-file"}),
		"sets hostname": _on_ec2(_app({"request": {"sets": ["hostname"]}})),
		"app is there twice": _pair({}, {"name": "app #2"}),
		"has memory 1024, and the task has 512": _app({"memory": 1024}),
		"memoryReservation 257": _app({"memory": 256, "request": {"memory_reservation": 257}}),
		"needs memory or memoryReservation": _without(_on_ec2(_task({})), "memory"),
		"hostPort 80 for containerPort 8080": _app(_port(8080, 8080, {"host": 80})),
		"maps port 80, as container app does": _pair(_port(70, 90, {}), _port(80, 80, {})),
		"maps port 443": object.union(
			_on_ec2(_pair(_port(1, 1, {"host": 443}), _port(2, 2, {"host": 443}))),
			{"declared": {"definition": {"network_mode": "bridge"}}},
		),
		"overlap at 3": _app(_ranges),
		"port name http again": _pair({"port_names": ["http"]}, {"port_names": ["http"]}),
		"not a container of the task": _app(_with_dependency("START")),
		"essential, to reach SUCCESS": _pair(_with_dependency("SUCCESS"), {}),
		"no health check": _pair(_with_dependency("HEALTHY"), {"health_check": false}),
		"mounts data": _app({"request": {"mounts": ["data"]}}),
		"KEY both as a secret": _app({"secrets": ["KEY"], "environment": [{"name": "KEY"}]}),
		"whole ARN": _app(_source({"selects": true})),
		"option awslogs-stream-prefix": _app({"request": {"log_options": ["awslogs-group", "awslogs-region"]}}),
		"no container has a firelensConfiguration": _app({"log_driver": "awsfirelens"}),
		"retries of 11": _app({"request": {"health_check": {"retries": 11}}}),
		"timeout of 121": _app({"request": {"health_check": {"timeout": 121}}}),
	}
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, words)
	not contains(finding.message, ";")
}

test_no_finding_for[name] if {
	some name, document in {
		"a sound task": _task({}),
		"a definition that stays": _without(_task({"memory": 1}), "request"),
		"the largest size": _task({"cpu": 32768, "memory": 249856}),
		"any size on EC2": _on_ec2(_task({"cpu": 300})),
		"an unknown size": _without(_task({"unknown_settings": ["cpu"]}), "cpu"),
		"an unknown role": _without(_task({"unknown_settings": ["executionRoleArn"]}), "execution_role"),
		"logs and images on EC2": _without(_on_ec2(_task({})), "execution_role"),
		"a sum of memory": _pair({"memory": 512}, {"memory": 512}),
		"a slow health check": _app({"request": {"health_check": {"timeout": 120}}}),
		"an equal reservation": _app({"memory": 256, "request": {"memory_reservation": 256}}),
		"what Fargate allows": _app({"start_timeout": 121, "stop_timeout": 120, "request": {"capabilities": ["SYS_PTRACE"]}}),
		"privileges on EC2": _on_ec2(_app({"privileged": true, "request": {"log_options": ["awslogs-group", "awslogs-region"]}})),
		"two protocols": _pair(_port(53, 53, {}), _port(53, 53, {"protocol": "udp"})),
		"ports that ECS chooses": object.union(
			_on_ec2(_pair(_port(80, 80, {}), _port(80, 80, {}))),
			{"declared": {"definition": {"network_mode": "bridge"}}},
		),
		"a migration": _pair(_with_dependency("SUCCESS"), {"essential": false}),
		"an unknown essential": _pair(_with_dependency("SUCCESS"), {"unknown_settings": ["essential"]}),
		"containers that are unknown": _task({"all_containers": false, "containers": [_container(_with_dependency("START"))]}),
		"volumes that are unknown": _task({"unknown_settings": ["volumes"], "containers": [_container({"request": {"mounts": ["data"]}})]}),
		"unknown names": _app({"secrets": ["(unknown)"], "environment": [{"name": "(unknown)"}], "log_driver": "(unknown)"}),
		"a log router": _pair({"log_driver": "awsfirelens"}, {"request": {"sets": ["firelensConfiguration"]}}),
		"a key of a secret": _app(_source({"store": "secretsmanager", "selects": true})),
	}
	count(rule.finding) == 0 with input as document
}

test_fires_with_the_nearest_sizes if {
	finding := fixture.only(rule.finding) with input as _task({"memory": 4096})
	finding.paste == "cpu    = 256\nmemory = 2048\n# or\ncpu    = 512\nmemory = 4096"
	"secret-missing" in finding.replaces
}

test_fires_as_a_warning_for_a_parameter_that_may_be_shared if {
	finding := fixture.only(rule.finding) with input as _app(_source({"from": "arn:aws:ssm:us-east-1:555566667777:parameter/key"}))
	finding.at_most == "warning"
}

test_skips_a_size_above_all_that_are_known if {
	count(rule.finding) == 0 with input as _task({"cpu": 65536})
	count(rule.skip) == 1 with input as _task({"cpu": 65536})
}

_update(document, path) := object.union(document, {"plan": {
	"previous": document.declared.definition,
	"changes": {"complete": true, "fields": [{"path": path, "declared": "a", "running": "b"}]},
}})

test_no_finding_for_what_aws_accepted_in_the_previous_revision if {
	every document in [_update(_app({"privileged": true}), "containers.app.image"), _update(_task({"memory": 1536}), "containers.app.user")] {
		count(rule.finding) == 0 with input as document
	}
}

test_fires_when_more_than_that_changes if {
	every document in [_update(_app({"privileged": true}), "containers.app.privileged"), _update(_task({"memory": 1536}), "requiresCompatibilities")] {
		count(rule.finding) == 1 with input as document
	}
}
