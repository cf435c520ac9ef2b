package main

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
)

const (
	expressImage = "docker.io/acme/web:1.0.0"
	expressRole  = "arn:aws:iam::123456789012:role/web"
)

var expressTypes = []string{"aws_ecs_express_gateway_service", "awscc_ecs_express_gateway_service"}

// newNestedBlock returns attributes as a nested block: an object for an awscc resourceType, and otherwise a one-element list.
func newNestedBlock(resourceType string, attributes object) any {
	if strings.HasPrefix(resourceType, "awscc") {
		return attributes
	}
	return []object{attributes}
}

func newExpressService(resourceType, image string) object {
	return object{
		"service_arn": ecsARNPrefix + "service/shop/web", "service_name": "web", "cluster": "shop", "cpu": "256", "memory": "512", "wait_for_steady_state": true,
		"execution_role_arn":    expressRole,
		"network_configuration": newNestedBlock(resourceType, object{"subnets": []string{"subnet-1"}, "security_groups": []string{}}),
		"primary_container": newNestedBlock(resourceType, object{
			"image": image, "container_port": 80, "command": []string{"canary"}, "environment": []object{{"name": "KEY", "value": "canary"}},
		}),
	}
}

// serveExpressService serves the service and task definition that ECS creates for newExpressService, including generated settings.
func (p *project) serveExpressService(image string) {
	service := newSteadyStateService("web", "shop-web:3")
	service["resourceManagementType"] = "ECS"
	service["loadBalancers"] = []object{{"targetGroupArn": "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/ecs-gateway/1", "containerName": "Main", "containerPort": 80}}
	service["networkConfiguration"] = object{"awsvpcConfiguration": object{"subnets": []string{"subnet-1"}, "securityGroups": []string{"sg-1"}, "assignPublicIp": "ENABLED"}}
	p.serveFixtureObject(object{"services": []object{service}, "taskDefinitions": []object{{
		"taskDefinitionArn": ecsARNPrefix + "task-definition/shop-web:3", "family": "shop-web", "revision": 3, "status": "ACTIVE",
		"cpu": "256", "memory": "512", "executionRoleArn": expressRole, "networkMode": "awsvpc", "requiresCompatibilities": []string{"FARGATE"},
		"containerDefinitions": []object{{
			"name": "Main", "image": image, "cpu": 256, "command": []string{"canary"}, "environment": []object{{"name": "KEY", "value": "canary"}},
			"portMappings":     []object{{"name": "main-80-tcp", "containerPort": 80}},
			"logConfiguration": object{"logDriver": "awslogs", "options": object{"awslogs-group": "/aws/ecs/shop/web-1"}},
		}},
	}}})
}

func (p *project) writeState(resources map[string]object) {
	var entries []object
	for resourceType, attributes := range resources {
		entries = append(entries, object{"mode": "managed", "type": resourceType, "name": "web", "instances": []object{{"attributes": attributes}}})
	}
	state, err := json.Marshal(object{"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "a", "resources": entries})
	requireNoError(p.t, err)
	writeFile(p.t, p.resolvePath("terraform.tfstate"), state)
}

func TestExpressService_ComparesOnlyDeclaredFields(t *testing.T) {
	t.Parallel()
	for _, resourceType := range expressTypes {
		p := newProject(t, "")
		p.writeState(map[string]object{resourceType: newExpressService(resourceType, expressImage)})
		p.serveExpressService(expressImage)
		assertEqualLines(t, p.runScan("terraform.tfstate", "--sweep").assertExitCode(0).assertFinding("revision-drift", "").assertFinding("service-unmanaged", "").listFindings(), nil)
		p.runScan("terraform.tfstate", "--pack", "security").assertOutputContains("An Express service has no argument for this", "Use private subnets")

		p.serveExpressService("docker.io/acme/web:2.0.0")
		const drifted = "warning web runs shop-web:3, which differs from the code"
		p.runScan("terraform.tfstate", "--record", "snapshot.json").assertFinding("revision-drift", drifted).assertOutputContains("containers.Main.image")
		p.runScan("terraform.tfstate", "--snapshot", "snapshot.json").assertFinding("revision-drift", drifted)
		p.runCommand("input", "terraform.tfstate").assertExitCode(0).assertOutputContains(`"express"`)
		if strings.Contains(string(readFile(t, p.resolvePath("snapshot.json"))), "canary") {
			t.Error("the snapshot holds a secret")
		}

		writeFile(t, p.resolvePath("main.tf"), fmt.Sprintf("resource %q \"web\" {\n  lifecycle { ignore_changes = [primary_container[0].image] }\n}\n", resourceType))
		assertEqualLines(t, p.runScan("terraform.tfstate", "--source", ".").assertFinding("revision-drift", "note ").listFindings(), nil)
	}
}

func TestExpressService_PlanIsChecked(t *testing.T) {
	t.Parallel()
	for _, resourceType := range expressTypes {
		p, address, service := newProject(t, ""), resourceType+".web", newExpressService(resourceType, expressImage)
		p.serveExpressService(expressImage)
		scan := func(after object) commandResult {
			p.writePlan(newChange(address, "update", service, after))
			return p.runScan("plan.json")
		}
		assertEqualLines(t, scan(newExpressService(resourceType, "docker.io/acme/web:2.0.0")).assertOutputContains(`"deploy"`, "containers.Main.image").listFindings(), nil)
		assertEqualLines(t, scan(mergeAttributes(service, "health_check_path", "/up")).assertOutputContains("/up").listFindings(), nil)
		assertEqualLines(t, scan(mergeAttributes(service, "cpu", "1024")).listFindings(), []string{"error task-definition-invalid " + address})
		assertEqualLines(t, scan(newExpressService(resourceType, "docker.io/acme/web")).assertOutputContains("the image of primary_container").listFindings(), []string{"warning mutable-image-tag " + address})
	}
}

func TestExpressService_RevertingPlanFails(t *testing.T) {
	t.Parallel()
	p, resourceType := newProject(t, ""), expressTypes[0]
	written, released := newExpressService(resourceType, expressImage), newExpressService(resourceType, "docker.io/acme/web:2.0.0")
	plan, err := json.Marshal(object{
		"format_version": "1.2", "resource_drift": []object{newChange(resourceType+".web", "update", written, released)},
		"resource_changes": []object{newChange(resourceType+".web", "update", released, written)},
	})
	requireNoError(t, err)
	writeFile(t, p.resolvePath("plan.json"), plan)
	p.runScan("plan.json", "--offline").assertExitCode(1).assertFinding("plan-reverts-deployment", "error The apply changes container Main of web")
}

func TestExpressService_RedactsSensitiveImage(t *testing.T) {
	t.Parallel()
	const image = "docker.io/acme/canary:latest"
	for _, resourceType := range expressTypes {
		for _, mark := range []any{true, newNestedBlock(resourceType, object{"image": true})} {
			p := newProject(t, "")
			p.serveExpressService("docker.io/acme/canary:1")
			entry := newChange(resourceType+".web", "update", newExpressService(resourceType, "docker.io/acme/canary:1"), newExpressService(resourceType, image))
			marks := object{"primary_container": mark}
			p.writePlan(mergeAttributes(entry, "change", mergeAttributes(entry["change"].(object), "before_sensitive", marks, "after_sensitive", marks)))
			p.runScan("plan.json", "--record", "snapshot.json").assertFinding("mutable-image-tag", "warning ")
			p.runCommand("input", "plan.json").assertExitCode(0)
			p.runCommand("why", "web", "plan.json")
			if strings.Contains(string(readFile(t, p.resolvePath("snapshot.json"))), "canary") {
				t.Error("the snapshot holds a secret")
			}
		}
	}
}

func TestExpressService_ForgetActionRedactsSecrets(t *testing.T) {
	t.Parallel()
	const image = "docker.io/acme/canary:latest"
	p := newProject(t, "")
	p.serveExpressService(image)
	p.writePlan(newChange(expressTypes[0]+".web", "forget", newExpressService(expressTypes[0], image), nil, "!primary_container"))
	p.runScan("plan.json", "--sweep").assertFinding("mutable-image-tag", "warning ")
}

func TestAWSCC_PlannedResourceIsNotMissing(t *testing.T) {
	t.Parallel()
	p, resourceType := newProject(t, ""), expressTypes[1]
	p.serveFixtureObject(object{"roles": []object{}})
	service := newChange(resourceType+".web", "create", nil, mergeAttributes(newExpressService(resourceType, expressImage), "cluster", ecsARNPrefix+"cluster/shop"), "service_arn")
	p.writePlan(service)
	p.runScan("plan.json").assertFinding("role-unusable", "error ")
	p.writePlan(service, newChange("awscc_iam_role.web", "create", nil, object{"role_name": "web"}))
	p.runScan("plan.json").assertExitCode(0).assertFinding("role-unusable", "skip the plan changes awscc_iam_role.web")
}

func TestAWSCC_ServiceIsLinkedToItsTaskDefinition(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	// A refresh has written the running revision to the service's task_definition.
	p.writeState(map[string]object{
		"awscc_ecs_service": {
			"id": ecsARNPrefix + "service/shop/web|shop", "service_arn": ecsARNPrefix + "service/shop/web", "service_name": "web", "cluster": "shop",
			"task_definition": ecsARNPrefix + "task-definition/web:2", "desired_count": 1, "enable_execute_command": true, "tags": []object{{"key": "team", "value": "shop"}},
			"network_configuration":    object{"awsvpc_configuration": object{"subnets": []string{"subnet-1"}, "assign_public_ip": "ENABLED"}},
			"deployment_configuration": object{"deployment_circuit_breaker": object{"enable": false, "rollback": false}},
		},
		"awscc_ecs_task_definition": {
			"task_definition_arn": ecsARNPrefix + "task-definition/web:1", "family": "web", "ephemeral_storage": object{"size_in_gi_b": 30},
			"volumes": []object{{"name": "data", "host": object{"source_path": "/data"}}, {"name": "files", "efs_volume_configuration": object{"filesystem_id": "fs-1"}}},
			"container_definitions": []object{{
				"name": "web", "image": expressImage, "port_mappings": []object{{"container_port": 80}}, "docker_labels": object{"a_b": "canary"},
			}},
		},
	})
	const hcl = `
resource "awscc_ecs_task_definition" "web" {}
resource "awscc_ecs_service" "web" {
  task_definition = awscc_ecs_task_definition.web.task_definition_arn
}`
	writeFile(t, p.resolvePath("main.tf"), hcl)
	service := newSteadyStateService("web", "web:2")
	service["networkConfiguration"] = object{"awsvpcConfiguration": object{"subnets": []string{"subnet-1"}, "assignPublicIp": "ENABLED"}}
	p.serveFixtureObject(object{"services": []object{service}, "taskDefinitions": []object{{
		"taskDefinitionArn": ecsARNPrefix + "task-definition/web:2", "family": "web", "revision": 2, "status": "ACTIVE", "ephemeralStorage": object{"sizeInGiB": 30},
		"volumes": []object{{"name": "data", "host": object{"sourcePath": "/data"}}, {"name": "files", "efsVolumeConfiguration": object{"fileSystemId": "fs-1"}}},
		"containerDefinitions": []object{{
			"name": "web", "image": "docker.io/acme/web:2.0.0", "portMappings": []object{{"containerPort": 80}}, "dockerLabels": object{"a_b": "canary"},
		}},
	}}})
	scanned := p.runScan("terraform.tfstate", "--source", ".", "--pack", "security").assertFinding("service-drift", "").
		assertFinding("revision-drift", "error web runs web:2, but Terraform declares web:1").assertOutputContains(`assign_public_ip = \"DISABLED\"`, "In deployment_configuration, set")
	for _, finding := range scanned.requireReport().Findings {
		if finding.Rule == "revision-drift" && len(finding.Differences) != 1 {
			t.Errorf("only the image differs, but the differences are %v", finding.Differences)
		}
	}

	p.editFile("main.tf", "  task_definition =", "  enable_execute_command = true\n  task_definition =")
	p.runScan("terraform.tfstate", "--source", ".").assertFinding("service-drift", "warning Someone changed enable_execute_command of web")
	p.server.InjectFaults(failAction("ecs:DescribeServices", awstest.Denied))
	p.runScan("terraform.tfstate", "--source", ".").assertExitCode(3).assertFinding("service-down", "skip ")
}

func TestAWSCC_HCLResolvesUnknownPlanValues(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	task := newChange("awscc_ecs_task_definition.web", "create", nil, object{
		"family": "web", "container_definitions": []object{{"name": "web", "image": "docker.io/acme/web:latest", "memory": 512, "port_mappings": []object{{"container_port": 80}}}},
	}, "id", "task_definition_arn", "cpu", "memory", "network_mode", "pid_mode", "volumes", "tags", "requires_compatibilities", "task_role_arn", "execution_role_arn")
	task["change"].(object)["after_unknown"].(object)["container_definitions"] = []object{{
		"essential": true, "privileged": true, "secrets": true, "log_configuration": true, "version_consistency": true, "port_mappings": []object{{"host_port": true, "protocol": true}},
	}}
	p.writePlan(task, newChange("awscc_ecs_service.web", "create", nil, object{"service_name": "web", "cluster": "shop"},
		"id", "service_arn", "task_definition", "deployment_configuration", "deployment_controller", "load_balancers", "network_configuration", "desired_count"))
	assertEqualLines(t, p.runScan("plan.json", "--offline").assertFinding("circuit-breaker-off", "skip ").assertFinding("mutable-image-tag", "skip ").listFindings(), nil)

	writeFile(t, p.resolvePath("src/main.tf"), `
resource "awscc_ecs_task_definition" "web" {
  family                = "web"
  container_definitions = [{ name = "web", image = "docker.io/acme/web:latest", memory = 512, port_mappings = [{ container_port = 80 }] }]
}
resource "awscc_ecs_service" "web" {
  service_name    = "web"
  cluster         = "shop"
  task_definition = awscc_ecs_task_definition.web.task_definition_arn
}`)
	scanned := p.runScan("plan.json", "--offline", "--source", "src").assertFinding("circuit-breaker-off", "note ").assertFinding("target-group-mismatch", "")
	assertEqualLines(t, scanned.listFindings(), []string{"warning mutable-image-tag awscc_ecs_service.web"})
}
