package main

import (
	"fmt"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
)

const (
	gateRepositoryURL = "123456789012.dkr.ecr.us-east-1.amazonaws.com/web"
	gateRepository    = "aws_ecr_repository.web"
)

// newGateAccount returns an account whose service web runs revision 1 of two. Only the log group /ecs/web exists.
func newGateAccount(t *testing.T, runningLogGroup string) *awstest.AccountFixture {
	t.Helper()
	formatRevision := func(number int, logGroup string) string {
		return fmt.Sprintf(`{"taskDefinitionArn": %q, "family": "web", "revision": %d, "status": "ACTIVE", "networkMode": "bridge",
			"memory": "512", "containerDefinitions": %s}`, formatRevisionARN(number), number, formatGateContainers(logGroup, 80))
	}
	account, err := awstest.ParseFixture(fmt.Appendf(nil, `{"account": "123456789012", "region": "us-east-1", "roles": [],
		"logGroups": [{"logGroupName": "/ecs/web"}],
		"clusters": [{"clusterName": "main", "clusterArn": "%[1]scluster/main", "status": "ACTIVE"}],
		"services": [{"serviceName": "web", "serviceArn": "%[1]sservice/main/web", "clusterArn": "%[1]scluster/main", "status": "ACTIVE",
			"launchType": "EC2", "desiredCount": 1, "runningCount": 1, "taskDefinition": %[2]q,
			"deployments": [{"status": "PRIMARY", "taskDefinition": %[2]q, "rolloutState": "COMPLETED", "desiredCount": 1, "runningCount": 1}]}],
		"taskDefinitions": [%[3]s, %[4]s]}`, ecsARNPrefix, formatRevisionARN(1), formatRevision(1, runningLogGroup), formatRevision(2, "/ecs/missing")))
	requireNoError(t, err)
	return account
}

func formatGateContainers(logGroup string, port int) string {
	return fmt.Sprintf(`[{"name": "app", "image": "app:1.0.0", "portMappings": [{"containerPort": %d}], "logConfiguration": {"logDriver": "awslogs",
		"options": {"awslogs-group": %q, "awslogs-region": "us-east-1", "awslogs-stream-prefix": "app", "mode": "blocking"}}}]`, port, logGroup)
}

func newGateDefinition(logGroup string, port int) object {
	return mergeAttributes(setContainers(newRegisteredDefinition(""), formatGateContainers(logGroup, port)), "network_mode", "bridge")
}

func TestGate_LevelOfExistingFaultDependsOnChange(t *testing.T) {
	t.Parallel()
	broken, running := newGateDefinition("/ecs/missing", 80), mergeAttributes(newServiceAttributes(1), "desired_count", 1, "force_new_deployment", true)
	tags := object{"team": "a"}
	for name, test := range map[string]struct {
		service, definition object
		expected            string
	}{
		"service tags":      {mergeAttributes(running, "tags", tags), broken, "warning"},
		"all tags":          {mergeAttributes(running, "tags_all", tags), mergeAttributes(broken, "tags_all", tags), "warning"},
		"forced deployment": {mergeAttributes(running, "tags", tags, "triggers", object{"at": "now"}), broken, "error"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			p.startServer(newGateAccount(t, "/ecs/missing"))
			definitionAction := map[bool]string{true: "no-op", false: "update"}[test.definition["tags_all"] == nil]
			p.writePlan(newChange(webDefinition, definitionAction, broken, test.definition), newChange(webService, "update", running, test.service))
			assertEqualLines(t, p.runScan("plan.json").listRuleResults("log-group-missing"), []string{test.expected + " " + webService})
		})
	}
}

func TestUndeployedRevision_IsCheckedAndNeverRecommended(t *testing.T) {
	t.Parallel()
	const ignoredChange = "task-definition-change-ignored"
	healthy, running := newGateDefinition("/ecs/web", 80), mergeAttributes(newServiceAttributes(1), "desired_count", 1)
	scanPlan := func(definitionChange, service object) commandResult {
		p := newProject(t, "")
		p.startServer(newGateAccount(t, "/ecs/web"))
		p.writePlan(definitionChange, newChange(webService, "no-op", service, service))
		return p.runScan("plan.json")
	}
	register := func(after object) object { return newChange(webDefinition, "delete create", healthy, after, "arn") }

	broken := scanPlan(register(newGateDefinition("/ecs/missing", 80)), running).assertOutputContains("CI's next release copies it", "Do not deploy")
	assertEqualLines(t, broken.listRuleResults("log-group-missing"), []string{"warning " + webService})
	assertEqualLines(t, broken.listRuleResults(ignoredChange), []string{"error " + webService, "skip " + webService})

	valid := scanPlan(register(mergeAttributes(healthy, "memory", "1024")), running).assertOutputContains("--task-definition web")
	assertEqualLines(t, valid.listRuleResults("log-group-missing"), nil)

	applied := mergeAttributes(newGateDefinition("/ecs/missing", 80), "arn", formatRevisionARN(2))
	later := scanPlan(newChange(webDefinition, "no-op", applied, applied), running).assertOutputContains("Do not deploy", "log group /ecs/missing")
	assertEqualLines(t, later.listRuleResults(ignoredChange), []string{"warning " + webService, "skip " + webService})
	assertEqualLines(t, later.listRuleResults("log-group-missing"), nil)
}

func TestUndeployedRevision_LacksPlatformBuild(t *testing.T) {
	t.Parallel()
	for architecture, isRecommended := range map[string]bool{"X86_64": true, "ARM64": false} {
		p, account := newProject(t, ""), newGateAccount(t, "/ecs/web")
		containers := []any{object{"name": "app", "image": gateRepositoryURL + ":1.0.0"}}
		account.TaskDefinitions[0]["containerDefinitions"], account.TaskDefinitions[1]["containerDefinitions"] = containers, containers
		account.TaskDefinitions[1]["runtimePlatform"] = object{"cpuArchitecture": architecture}
		account.Repositories = append(account.Repositories, object{
			"repositoryName": "web", "registryId": "123456789012", "repositoryUri": gateRepositoryURL, "imageTagMutability": "IMMUTABLE",
			"images": []any{object{"imageDigest": "sha256:" + strings.Repeat("a", 64), "imageTags": []any{"1.0.0"}}},
		})
		p.startServer(account)
		applied := mergeAttributes(newRegisteredDefinition(gateRepositoryURL+":1.0.0"),
			"arn", formatRevisionARN(2), "network_mode", "bridge", "runtime_platform", []object{{"cpu_architecture": architecture}})
		service := mergeAttributes(newServiceAttributes(1), "desired_count", 1)
		p.writePlan(newChange(webDefinition, "no-op", applied, applied), newChange(webService, "no-op", service, service))
		output := p.runScan("plan.json").stdout
		if strings.Contains(output, "--task-definition web") != isRecommended || strings.Contains(output, "Do not deploy") == isRecommended {
			t.Errorf("%s: expected isRecommended = %t:\n%s", architecture, isRecommended, output)
		}
	}
}

func TestUndeployedRevision_LacksLoadBalancerPort(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	service := mergeAttributes(newServiceAttributes(1), "load_balancer", []object{{"elb_name": "front", "container_name": "app", "container_port": 80}})
	p.writePlan(newChange(webDefinition, "delete create", newGateDefinition("/ecs/web", 80), newGateDefinition("/ecs/web", 81), "arn"),
		newChange(webService, "no-op", service, service))
	scanned := p.runScan("plan.json", "--offline").assertOutputContains("Do not deploy")
	assertEqualLines(t, scanned.listRuleResults("target-group-mismatch"), []string{"warning " + webService, "skip " + webService})
}

func TestImageMissing_PlanDeletesRepository(t *testing.T) {
	t.Parallel()
	repository, current := object{"name": "web", "repository_url": gateRepositoryURL}, newRegisteredDefinition(gateRepositoryURL+":1.0.0")
	unchanged := []object{newChange(webDefinition, "no-op", current, current), newChange(webService, "no-op", newServiceAttributes(1), newServiceAttributes(1))}
	deploy := func(image string) []object {
		return []object{
			newChange(webDefinition, "delete create", current, newPlannedDefinition(image), "arn"), newChange(webService, "update", newServiceAttributes(1), newServiceAttributes(1), "task_definition"),
		}
	}
	deleted, renamed := newChange(gateRepository, "delete", repository, nil), newChange(gateRepository, "delete create", repository, object{"name": "www"}, "repository_url")
	for name, test := range map[string]struct {
		changes  []object
		expected string
	}{
		"deleted":                 {append(unchanged, deleted), "error"},
		"replaced":                {append(unchanged, newChange(gateRepository, "delete create", repository, repository, "repository_url")), "error"},
		"renamed and deployed":    {append(deploy(strings.TrimSuffix(gateRepositoryURL, "web")+"www:1.0.0"), renamed), "error"},
		"other image is deployed": {append(deploy(gateRepositoryURL+"-next:1.0.0"), deleted), "note"},
		"forgotten":               {append(unchanged, newChange(gateRepository, "forget", repository, nil)), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			p.writePlan(test.changes...)
			actual := ""
			for _, finding := range p.runScan("plan.json", "--offline").requireReport().Findings {
				if finding.Rule == "image-missing" && !finding.Unchanged {
					actual += finding.Level.String()
				}
			}
			if actual != test.expected {
				t.Errorf("level = %q, expected %q", actual, test.expected)
			}
		})
	}
}

func TestDeletedMountTarget_IsListedAndSkipped(t *testing.T) {
	t.Parallel()
	const mountTarget = "aws_efs_mount_target.data"
	mounting := mergeAttributes(newRegisteredDefinition("app:1.0.0"), "volume", []object{{"name": "data", "efs_volume_configuration": []object{{"file_system_id": "fs-1"}}}})
	for fileSystem, expected := range map[string][]string{"fs-1": {"affect web"}, "fs-2": nil} {
		p := newProject(t, "")
		p.writePlan(newChange(webDefinition, "no-op", mounting, mounting), newChange(webService, "no-op", newServiceAttributes(1), newServiceAttributes(1)),
			newChange(mountTarget, "delete", object{"file_system_id": fileSystem}, nil))
		scanned := p.runScan("plan.json", "--offline")
		assertEqualLines(t, scanned.listChanges(), expected)
		if isSkipped := strings.Contains(scanned.stdout, "the plan deletes "+mountTarget); isSkipped != (expected != nil) {
			t.Errorf("%s: skipped = %t", fileSystem, isSkipped)
		}
	}
}

func TestExpressService_UsesCPUArchitecture(t *testing.T) {
	t.Parallel()
	for architecture, expected := range map[any][]string{"ARM64": nil, nil: nil, "X86_64": {"error"}} {
		p := newProject(t, "applies")
		service := mergeAttributes(newExpressService(expressTypes[0], "123456789012.dkr.ecr.us-east-1.amazonaws.com/arm-image:1.5.0"), "cpu_architecture", architecture)
		p.writePlan(newChange(expressTypes[0]+".web", "create", nil, service))
		var levels []string
		for _, line := range p.runScan("plan.json").listRuleResults("image-platform-mismatch") {
			levels = append(levels, strings.Fields(line)[0])
		}
		assertEqualLines(t, levels, expected)
	}
}

func TestPlanDropsTraffic_ReadsNetworkLoadBalancerRules(t *testing.T) {
	t.Parallel()
	p := newProject(t, "applies")
	expected := p.runScan("plan.json").listRuleResults("plan-drops-traffic")
	p.editFile("plan.json", "/app/", "/net/")
	p.editFile("aws.json", "/app/", "/net/")
	p.startServer(p.loadFixture("aws.json"))
	assertEqualLines(t, p.runScan("plan.json").listRuleResults("plan-drops-traffic"), expected)
	if p.server.TakeCallCounts()["elasticloadbalancing:DescribeRules"] == 0 {
		t.Error("DescribeRules was not called")
	}
}
