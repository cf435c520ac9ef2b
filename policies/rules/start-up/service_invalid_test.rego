package ecsaudit.rules.service_invalid_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.service_invalid as rule

_create_plan(service, definition, request) := fixture.plan({
	"plan": {"action": "create", "touched": true, "sets_revision": true, "request": object.union(
		{"changes": [], "unknown": [], "sets": [], "connect_ports": [], "creates_first": false, "keeps_name": false},
		request,
	)},
	"declared": {
		"service": object.union({"launch_type": "FARGATE", "minimum_percent": 100, "maximum_percent": 200}, service),
		"definition": object.union({"cpu": 256, "memory": 512}, definition),
	},
})

_service(overrides) := _create_plan(overrides, {}, {})

_update_plan(service, request) := object.union(_create_plan(service, {}, request), {"plan": {"action": "update", "sets_revision": false}})

_code_deploy(request, plan) := object.union(
	_update_plan({"controller": "CODE_DEPLOY"}, request),
	{"plan": object.union({"before": {"controller": "CODE_DEPLOY"}}, plan)},
)

_spot := {"capacity": [{"provider": "FARGATE_SPOT", "weight": 1, "base": 0}]}

_no_network(document) := fixture.without(document, ["declared/service/network"])

_no_task_role(definition) := fixture.without(_create_plan({"exec": true}, definition, {}), ["declared/definition/task_role"])

test_fires_for[words] if {
	some words, document in {
		"uses bridge and not awsvpc": _no_network(_create_plan({}, {"network_mode": "bridge"}, {})),
		"has no cpu": fixture.without(_service(_spot), ["declared/definition/cpu", "declared/service/launch_type"]),
		"needs platform_version 1.4.0": _create_plan({"platform_version": "1.3.0"}, {"cpu": 8192}, {}),
		"needs a network_configuration": _no_network(_service({})),
		"only for awsvpc": _create_plan({"launch_type": "EC2"}, {"network_mode": "host"}, {}),
		"assign_public_ip": _service({"launch_type": "EC2", "network": {"public_ip": true}}),
		"EC2 cannot": fixture.without(_service({"capacity": [{"provider": "own"}], "network": {"public_ip": true}}), ["declared/service/launch_type"]),
		"on EC2 cannot": _create_plan({"network": {"public_ip": true}}, {}, {"new_provider": true}),
		"same name": _create_plan({}, {}, {"namesake": "aws_ecs_service.other"}),
		"DAEMON service cannot use Fargate": _service({"daemon": true}),
		"DAEMON service cannot use CODE_DEPLOY": _service({"daemon": true, "launch_type": "EC2", "controller": "CODE_DEPLOY"}),
		"not allow placement_constraints": _create_plan({}, {}, {"sets": ["placement_constraints"]}),
		"both a launch_type": _service(_spot),
		"needs a task_role_arn": _no_task_role({}),
		"the port grpc": _create_plan({}, {}, {"connect_ports": ["grpc"]}),
		"101, above 100": _service({"minimum_percent": 101}),
		"99, below 100": _service({"maximum_percent": 99}),
		"both be 100": _service({"maximum_percent": 100}),
		"rebalancing is ENABLED": _update_plan(
			{"minimum_percent": 0, "maximum_percent": 100},
			{"zone_rebalancing": "ENABLED", "changes": ["deployment_maximum_percent"]},
		),
		"change its task_definition": _code_deploy({}, {"sets_revision": true}),
		"change its network_configuration": _code_deploy({"changes": ["network_configuration"]}, {}),
		"force_new_deployment is on": _code_deploy({"changes": ["desired_count"], "sets": ["force_new_deployment"]}, {}),
		"created first": _create_plan({}, {}, {"creates_first": true, "keeps_name": true}),
	}
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, words)
	not contains(finding.message, ";")
}

test_no_finding_for[name] if {
	some name, document in {
		"a sound service": _service({}),
		"a grace period and no load balancer": _service({"grace_period": 60, "load_balancers": []}),
		"a daemon with the provider's defaults": _service({"daemon": true, "launch_type": "EC2"}),
		"an unknown task role": _no_task_role({"unknown_settings": ["taskRoleArn"]}),
		"a named port": _create_plan({}, {"containers": [fixture.container({"port_names": ["grpc"]})]}, {"connect_ports": ["grpc"]}),
		"an unknown port name": _create_plan({}, {"containers": [fixture.container({"port_names": ["(unknown)"]})]}, {"connect_ports": ["grpc"]}),
		"rebalancing that AWS chooses": _service({"minimum_percent": 0, "maximum_percent": 100}),
		"what AWS has accepted": _update_plan({"maximum_percent": 100}, {"changes": ["desired_count"]}),
		"a move to capacity providers": _update_plan(_spot, {"changes": ["capacity_provider_strategy"]}),
		"a count under CodeDeploy": _code_deploy({"changes": ["desired_count"]}, {}),
		"leaving CodeDeploy": object.union(_code_deploy({}, {"sets_revision": true}), {"declared": {"service": {"controller": "ECS"}}}),
		"task sets": _no_network(_service({"controller": "EXTERNAL"})),
		"a new name": _create_plan({}, {}, {"creates_first": true}),
		"destroying first": _create_plan({}, {}, {"keeps_name": true}),
	}
	count(rule.finding) == 0 with input as document
}

test_fires_with_the_import_for_a_name_that_is_taken if {
	taken := {"kind": "name", "name": "web", "place": "shop", "met": false, "cause": "taken", "planned": false}
	finding := fixture.only(rule.finding) with input as object.union(_service({}), {"startup": {"place": [taken]}})
	finding.paste == "import {\n  to = aws_ecs_service.web\n  id = \"shop/web\"\n}"
}

test_skips_a_value_that_may_turn_out_unchanged if {
	document := _code_deploy({"unknown": ["network_configuration"]}, {})
	count(rule.finding) == 0 with input as document
	count(rule.skip) == 1 with input as document
}

test_fires_as_a_warning_for_an_unlisted_capacity_provider if {
	unlisted := {"kind": "capacity_provider", "name": "own", "place": "shop", "met": false, "planned": false}
	finding := fixture.only(rule.finding) with input as object.union(_service({}), {"startup": {"place": [unlisted]}})
	finding.level == "warning"
}

test_fires_as_a_warning_for_an_undeployed_revision if {
	plan := {"plan": {"action": "no-op", "registers": true}}
	document := object.union(_update_plan({}, {"connect_ports": ["grpc"]}), plan)
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "warning"
	contains(finding.message, "the port grpc")
}

test_skips_without_the_definition[attribute] if {
	settings := {"revision": fixture.revision(9), "exec": true, "platform_version": "1.3.0"}
	some attribute in [
		"service_connect_configuration", "enable_execute_command", "network_configuration",
		"platform_version", "capacity_provider_strategy",
	]
	document := _update_plan(settings, {"changes": [attribute], "connect_ports": ["grpc"]})
	count(rule.skip) == 1 with input as document
}

test_skips_an_unknown_port_name if {
	containers := [fixture.container({"port_names": ["(unknown)"]})]
	count(rule.skip) == 1 with input as _create_plan({}, {"containers": containers}, {"connect_ports": ["grpc"]})
}
