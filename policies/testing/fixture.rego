# METADATA
# description: Documents for tests. Objects are merged into a healthy service; lists replace its lists.
package ecsaudit.fixture

# METADATA
# description: The time of every fixture, 2027-01-01 00:00 UTC.
now := 1798761600

# METADATA
# description: A healthy service called web that runs what Terraform declares, with overrides.
service(overrides) := object.union(_service, overrides)

# METADATA
# description: The same service in a plan that does not change it, with overrides.
plan(overrides) := service(object.union({"plan": _plan}, overrides))

# METADATA
# description: The same service with overrides for its one container, both declared and running.
with_container(overrides) := with_definition({"containers": [container(overrides)]})

# METADATA
# description: The same service with overrides for its task definition, both declared and running.
with_definition(overrides) := service({"declared": {"definition": overrides}, "running": {"definition": overrides}})

# METADATA
# description: The same service with overrides for its settings, both declared and running.
with_settings(overrides) := service({"declared": {"service": overrides}, "running": {"service": overrides}})

# METADATA
# description: The same service with overrides for what its next task needs.
startup(overrides) := service({"startup": object.union(
	{"revision": revision(7), "declared": true, "deploys": false, "wanted": true, "running": true, "fargate": true},
	overrides,
)})

# METADATA
# description: A task of the running revision whose container exited with code 1 two minutes ago, with overrides.
stopped(overrides) := object.union(
	{
		"id": "0f3a",
		"revision": revision(5),
		"created_at": now - 300,
		"stopped_at": now - 120,
		"stop_code": "EssentialContainerExited",
		"reason": "Essential container in task exited",
		"containers": [{"name": "app", "exit_code": 1}],
	},
	overrides,
)

# METADATA
# description: A healthy scheduled task called web, with overrides.
scheduled_task(overrides) := object.union_n([
	object.remove(_service, ["health", "standard"]),
	{
		"kind": "scheduled_task",
		"resource": "aws_cloudwatch_event_target.web",
		"schedule": {"type": "rule", "expression": "rate(1 day)", "enabled": true, "follows_family": false},
	},
	overrides,
])

# METADATA
# description: A document without the fields at some paths, such as `running/service`.
without(document, paths) := json.remove(document, paths)

# METADATA
# description: The one finding in a set. Undefined when there are none or several.
only(findings) := [finding | some finding in findings][0] if count(findings) == 1

# METADATA
# description: A revision of the family web.
revision(number) := {"name": $"web:{number}", "family": "web", "number": number}

# METADATA
# description: A container called app that violates no rule, with overrides.
container(overrides) := object.union(
	{
		"name": "app",
		"image": image("1.4.0"),
		"essential": true,
		"ports": [{"from": 8080, "to": 8080}],
		"privileged": false,
		"readonly_root": true,
		"user": "1000",
		"health_check": true,
		"log_driver": "awslogs",
		"environment": [],
		"secrets": [],
		"unknown_settings": [],
	},
	overrides,
)

# METADATA
# description: An image of the ECR repository web, with a tag.
image(tag) := {
	"reference": $"123456789012.dkr.ecr.us-east-1.amazonaws.com/web:{tag}",
	"known": true,
	"version_known": true,
	"registry": "123456789012.dkr.ecr.us-east-1.amazonaws.com",
	"repository": "web",
	"tag": tag,
}

_settings := {
	"controller": "ECS",
	"strategy": "ROLLING",
	"daemon": false,
	"revision": revision(5),
	"desired_count": 2,
	"network": {"subnets": ["subnet-a"], "security_groups": ["sg-a"], "public_ip": false},
	"circuit_breaker": {"enabled": true, "rollback": true},
	"alarms": {"enabled": false, "rollback": false},
	"load_balancers": [{"group": "arn:web", "container": "app", "port": 8080}],
	"task_sets": [],
	"tags": {"team": "shop"},
}

_definition := {
	"revision": revision(5),
	"status": "ACTIVE",
	"track_latest": false,
	"network_mode": "awsvpc",
	"windows": false,
	"task_role": "web-task",
	"execution_role": "web-execution",
	"containers": [container({})],
	"all_containers": true,
	"volumes": [],
	"unknown_settings": [],
	"tags": {"team": "shop"},
}

_service := {
	"version": 1,
	"kind": "service",
	"resource": "aws_ecs_service.web",
	"name": "web",
	"label": "web",
	"account": "123456789012",
	"region": "us-east-1",
	"cluster": "shop",
	"tool": "Terraform",
	"standard": true,
	"now": now,
	"unknown": {},
	"declared": {
		"service": object.union(_settings, {"wait_for_steady_state": true}),
		"definition": object.union(_definition, {"resource": "aws_ecs_task_definition.web"}),
	},
	"running": {"service": _settings, "definition": _definition},
	"differences": {"service": []},
	"link": {"revision_from": "definition", "unknown_groups": false},
	"health": {
		"status": "ACTIVE",
		"running_count": 2,
		"deployments": [{"primary": true, "revision": revision(5), "state": "COMPLETED", "created_at": now - 86400}],
		"events": [],
		"bake_minutes": 0,
		"pauses": false,
		"owned_by_ecs": false,
	},
	"target_groups": {"arn:web": {
		"name": "web",
		"classic": false,
		"resource": "aws_lb_target_group.web",
		"referenced": true,
		"exists": true,
		"attached": true,
		"target_type": "ip",
	}},
	"source": {"service_ignores": [], "definition_ignores": []},
	"also_managed_by": [],
	"config": {"floating_tags": [], "fixed_tags": []},
}

_plan := {
	"action": "no-op",
	"touched": false,
	"forced_by": [],
	"changed_settings": [],
	"before": _settings,
	"sets_revision": false,
	"sets_load_balancers": false,
	"sets_task_sets": false,
	"defers_reads": false,
	"registers": false,
}
