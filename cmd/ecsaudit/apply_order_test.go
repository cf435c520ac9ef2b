package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
)

// listRuleResults returns the findings of rule as "LEVEL RESOURCE SNIPPET", and its skips as "skip RESOURCE".
func (r commandResult) listRuleResults(rule string) (lines []string) {
	r.t.Helper()
	report := r.requireReport()
	for _, finding := range report.Findings {
		if finding.Rule == rule {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(finding.Level, " ", finding.Resource, " ", strings.Join(strings.Fields(finding.Snippet), " "))))
		}
	}
	for _, skip := range report.Skipped {
		if skip.Rule == rule {
			lines = append(lines, "skip "+skip.Resource)
		}
	}
	return slices.Compact(lines)
}

func addModuleAddress(module string, change object) object {
	return mergeAttributes(change, "module_address", module, "address", fmt.Sprint(module, ".", change["address"]))
}

func TestPlanStopsService_RequiresRemovalOrZeroCount(t *testing.T) {
	t.Parallel()
	running := mergeAttributes(newServiceAttributes(1), "desired_count", 2)
	destroyed := newChange(webService, "delete", running, nil)
	for name, test := range map[string]struct {
		changes  []object
		expected []string
	}{
		"destroyed":        {[]object{destroyed}, []string{"note " + webService}},
		"sensitive":        {[]object{newChange(webService, "delete", mergeAttributes(running, "name", "canary", "id", ecsARNPrefix+"service/main/canary"), nil, "!name")}, []string{"note " + webService}},
		"scaled to zero":   {[]object{newChange(webService, "update", running, mergeAttributes(running, "desired_count", 0))}, []string{"note " + webService}},
		"an unknown count": {[]object{newChange(webService, "update", running, running, "desired_count")}, nil},
		"already at zero":  {[]object{newChange(webService, "delete", mergeAttributes(running, "desired_count", 0), nil)}, nil},
		"forgotten":        {[]object{newChange(webService, "forget", running, nil)}, nil},
		"moved":            {[]object{mergeAttributes(newChange(webService, "no-op", running, running), "previous_address", "aws_ecs_service.old")}, nil},
		"renamed":          {[]object{destroyed, newChange("aws_ecs_service.new", "create", nil, running, "id")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			p.writePlan(test.changes...)
			assertEqualLines(t, p.runScan("plan.json", "--offline").listRuleResults("plan-stops-service"), test.expected)
		})
	}
}

func TestCustomRule_DestroyedServiceRequiresKind(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.writePlan(newChange(webService, "delete", newServiceAttributes(1), nil))
	for name, kind := range map[string]string{"asks": "destroyed_service", "other": "service"} {
		writeFile(t, p.resolvePath("rules/"+name+".rego"), "# METADATA\n# title: T\n# description: D\n# custom: {level: error, fix: F, kinds: ["+kind+"]}\n"+
			"package ecsaudit.rules."+name+"\nfinding contains {\"message\": input.plan.before.revision.name, \"at\": \"desired_count\"}\n")
	}
	assertEqualLines(t, p.runScan("plan.json", "--offline", "--policy", "rules", "--pack", "security").listFindings(), []string{"error asks " + webService})
}

func TestPlanRaces_FollowsDependencyGraph(t *testing.T) {
	t.Parallel()
	const edge = `
resource "aws_lb" "main" {}
resource "aws_lb_target_group" "web" {}
resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.main.arn
  default_action { target_group_arn = aws_lb_target_group.web.arn }
}
output "listener" { value = aws_lb_listener.http.arn }
output "group" { value = aws_lb_target_group.web.arn }
output "attached" {
  value      = aws_lb_target_group.web.arn
  depends_on = [aws_lb_listener.http]
}`
	const app = `
variable "group" {}
variable "after" { default = null }
locals { after = [var.after] }
resource "aws_ecs_service" "web" {
  tags = { after = local.after[0] }
  load_balancer {
    target_group_arn = var.group
    container_name   = "app"
    container_port   = 80
  }
}`
	const plain = "group = module.edge.group\n"
	races := []string{"warning module.app." + webService + " depends_on = [module.edge]"}
	for name, test := range map[string]struct {
		app, edge, override string
		expected            []string
	}{
		"no dependency":                      {app: plain, expected: races},
		"an argument that is not used":       {app: plain + "unused = module.edge.listener", expected: races},
		"a dependency that would be a cycle": {app: plain, edge: "peer = module.app.name", expected: []string{"warning module.app." + webService}},
		"the suggested snippet":              {app: plain + "depends_on = [module.edge]"},
		"a variable and a local":             {app: plain + "after = module.edge.listener"},
		"an output with depends_on":          {app: "group = module.edge.attached"},
		"a data source in between":           {app: plain + "after = data.external.wait.id"},
		"quotes in an override in JSON":      {app: plain, override: `{"module": {"app": {"depends_on": ["module.edge"]}}}`},
		"a module that is not there":         {app: plain + "after = module.absent.id", expected: []string{"skip module.app." + webService}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			writeFile(t, p.resolvePath("edge/main.tf"), edge+"\nvariable \"peer\" { default = null }\nresource \"aws_security_group\" \"edge\" { name = var.peer }\n")
			writeFile(t, p.resolvePath("app/main.tf"), app+"\noutput \"name\" { value = \"web\" }\n")
			writeFile(t, p.resolvePath("main.tf"), fmt.Sprintf("module \"edge\" {\nsource = \"./edge\"\n%s\n}\nmodule \"app\" {\nsource = \"./app\"\n%s\n}\n", test.edge, test.app)+
				"module \"absent\" { source = \"example/absent/aws\" }\ndata \"external\" \"wait\" { depends_on = [module.edge] }\n")
			if test.override != "" {
				writeFile(t, p.resolvePath("override.tf.json"), test.override)
			}
			p.writePlan(
				addModuleAddress("module.edge", newChange("aws_lb.main", "create", nil, object{}, "arn")),
				addModuleAddress("module.edge", newChange("aws_lb_target_group.web", "create", nil, object{"name": "web"}, "arn")),
				addModuleAddress("module.edge", newChange("aws_lb_listener.http", "create", nil, object{}, "arn", "load_balancer_arn", "default_action")),
				addModuleAddress("module.app", newChange(webService, "create", nil, newServiceAttributes(1), "id", "load_balancer")),
			)
			assertEqualLines(t, p.runScan("plan.json", "--source", ".", "--offline").listRuleResults("plan-races"), test.expected)
		})
	}
}

func TestPlanRaces_WithoutHCLRequiresCompleteReferences(t *testing.T) {
	t.Parallel()
	const service = `"address":"aws_ecs_service.this","mode":"managed","type":"aws_ecs_service","name":"this","provider_config_key"`
	for added, expected := range map[string][]string{
		"":                                       {"warning aws_ecs_service.this depends_on = [aws_lb_listener.this]"},
		`"depends_on":["aws_lb_listener.this"],`: nil,
		`"count_expression":{"references":["local.enabled"]},`: {"skip aws_ecs_service.this"},
	} {
		p := newProject(t, "new-balancer")
		p.editFile("plan.json", service, added+service)
		assertEqualLines(t, p.runScan("plan.json", "--offline").listRuleResults("plan-races"), expected)
	}
}

func TestPlanRaces_SameFamilyWithoutDependency(t *testing.T) {
	t.Parallel()
	const job = "aws_ecs_task_definition.job"
	for name, test := range map[string]struct {
		job      object
		hcl      string
		expected []string
	}{
		"concurrent":     {newChange(job, "create", nil, mergeAttributes(newPlannedDefinition("job:1.0.0"), "region", "us-east-1")), "", []string{"warning " + job, "warning " + webDefinition}},
		"depends_on":     {newChange(job, "create", nil, newPlannedDefinition("job:1.0.0")), "depends_on = [" + webDefinition + "]", nil},
		"another region": {newChange(job, "create", nil, mergeAttributes(newPlannedDefinition("job:1.0.0"), "region", "eu-west-1")), "", nil},
		"one exists":     {newChange(job, "no-op", newRegisteredDefinition("job:1.0.0"), newRegisteredDefinition("job:1.0.0")), "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			writeFile(t, p.resolvePath("main.tf"), "resource \"aws_ecs_task_definition\" \"web\" {}\nresource \"aws_ecs_task_definition\" \"job\" {\n"+test.hcl+"\n}\n")
			p.writePlan(test.job, newChange(webDefinition, "create", nil, mergeAttributes(newPlannedDefinition("app:1.0.0"), "region", "us-east-1")))
			assertEqualLines(t, p.runScan("plan.json", "--offline").listRuleResults("plan-races"), test.expected)
		})
	}
}

func TestPlanDeletesInUse_DependsOnApplyOrder(t *testing.T) {
	t.Parallel()
	const group, rule, lifecycle = "aws_lb_target_group.web", "aws_lb_listener_rule.web", "lifecycle { create_before_destroy = true }"
	const registry, provider = "aws_service_discovery_service.web", "aws_ecs_capacity_provider.spot"
	hcl := func(inRule string) string {
		return "resource \"aws_lb_target_group\" \"web\" {}\nresource \"aws_lb_listener_rule\" \"web\" {\ndepends_on = [" + group + "]\n" + inRule + "\n}\n"
	}
	old := object{"arn": oldTargetGroupARN, "name": "web"}
	forwardingRule := object{"arn": "arn:rule/1", "listener_arn": "arn:listener/2", "action": []object{{"target_group_arn": oldTargetGroupARN}}}
	deleted, updatedRule := newChange(group, "delete", old, nil), newChange(rule, "update", forwardingRule, mergeAttributes(forwardingRule, "action", []object{{"target_group_arn": oldTargetGroupARN + "0"}}))
	referencingService := mergeAttributes(newServiceAttributes(1), "desired_count", 1, "service_registries", []object{{"registry_arn": "arn:registry"}},
		"capacity_provider_strategy", []object{{"capacity_provider": "spot"}})
	unchangedService, entry, spot := newChange(webService, "no-op", referencingService, referencingService), object{"arn": "arn:registry", "name": "web"}, object{"name": "spot"}
	associated := object{"cluster_name": "main", "capacity_providers": []string{"spot"}}
	for name, test := range map[string]struct {
		changes  []object
		hcl      string
		expected []string
	}{
		"an instance that is deleted first":  {[]object{deleted, updatedRule}, hcl(""), []string{"error " + group}},
		"create_before_destroy propagates":   {[]object{deleted, updatedRule}, hcl(lifecycle), nil},
		"a deposed group":                    {[]object{mergeAttributes(deleted, "deposed", "0a"), updatedRule}, hcl(""), nil},
		"a rule that is also deleted":        {[]object{deleted, newChange(rule, "delete", forwardingRule, nil)}, "", nil},
		"a rule that ignores it":             {[]object{newChange(group, "create delete", old, old, "arn"), newChange(rule, "no-op", forwardingRule, forwardingRule)}, "", []string{"error " + group}},
		"a Cloud Map service":                {[]object{unchangedService, newChange(registry, "delete create", entry, entry, "arn")}, "", []string{"error " + webService + " force_destroy = true"}},
		"one with force_destroy":             {[]object{unchangedService, newChange(registry, "delete create", mergeAttributes(entry, "force_destroy", true), entry, "arn")}, "", nil},
		"one whose service is deleted first": {[]object{newChange(webService, "delete create", referencingService, referencingService), newChange(registry, "delete", entry, nil)}, "", nil},
		"a capacity provider":                {[]object{unchangedService, newChange(provider, "delete create", spot, spot)}, "", []string{"error " + webService}},
		"one that nothing uses":              {[]object{newChange(webService, "no-op", newServiceAttributes(1), newServiceAttributes(1)), newChange(provider, "delete", spot, nil)}, "", nil},
		"one that only the cluster has": {[]object{
			newChange(webService, "no-op", newServiceAttributes(1), newServiceAttributes(1)), newChange(provider, "delete", spot, nil),
			newChange("aws_ecs_cluster_capacity_providers.main", "no-op", associated, associated),
		}, "", []string{"error " + webService}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			p.writePlan(test.changes...)
			arguments := []string{"plan.json", "--offline"}
			if test.hcl != "" {
				writeFile(t, p.resolvePath("main.tf"), test.hcl)
				arguments = append(arguments, "--source", ".")
			}
			actual := p.runScan(arguments...).listRuleResults("plan-deletes-in-use")
			assertEqualLines(t, slices.DeleteFunc(actual, func(line string) bool { return line == "skip "+group }), test.expected) // offline, the listener rules of other root modules are unknown
		})
	}
}

func TestPlanDropsTraffic_IncludesUnmanagedListenerRules(t *testing.T) {
	t.Parallel()
	p := newProject(t, "applies")
	fixture := p.loadFixture("aws.json")
	rules := fixture.Listeners[0]["Rules"].([]any)
	for _, group := range fixture.TargetGroups {
		if name := group["TargetGroupName"].(string); name == "unrouted" || name == "new-first" {
			rules = append(rules, object{"RuleArn": "arn:rule/" + name, "Priority": "7", "Actions": []any{object{"TargetGroupArn": group["TargetGroupArn"]}}})
		}
	}
	fixture.Listeners[0]["Rules"], fixture.PageSize = rules, 2
	p.startServer(fixture)
	output := p.runScan("plan.json", "--source", "src", "--record", "snapshot.json").assertOutputContains("while rule 7 of the listener on port")
	assertEqualLines(t, output.listRuleResults("plan-drops-traffic"), []string{"error aws_ecs_service.shifts lifecycle { ignore_changes = [action] }"})
	assertEqualLines(t, p.runScan("plan.json", "--source", "src", "--snapshot", "snapshot.json").listFindings(), output.listFindings())
	if snapshot := string(readFile(t, p.resolvePath("snapshot.json"))); strings.Contains(snapshot, "canary") {
		t.Error("the snapshot has a secret")
	}
}

func TestApplyChecks_FailedCallIsSkip(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		action        string
		fault         awstest.Fault
		rule, service string
	}{
		{"elasticloadbalancing:DescribeListeners", awstest.Denied, "plan-drops-traffic", "unrouted"},
		{"elasticloadbalancing:DescribeRules", awstest.Denied, "plan-drops-traffic", "unrouted"},
		{"elasticloadbalancing:DescribeTargetHealth", awstest.Denied, "plan-drops-traffic", "shifts"},
		{"ecr:BatchGetImage", awstest.Denied, "image-platform-mismatch", "arm_image"},
		{"ecr:GetDownloadUrlForLayer", awstest.Denied, "image-platform-mismatch", "arm_image"},
		{awstest.Download, awstest.Denied, "image-platform-mismatch", "arm_image"},
		{awstest.Download, awstest.Truncated, "image-platform-mismatch", "arm_image"},
	} {
		p := newProject(t, "applies")
		p.server.InjectFaults(failAction(test.action, test.fault))
		actual := slices.DeleteFunc(p.runScan("plan.json", "--source", "src").assertExitCode(1).listRuleResults(test.rule), func(line string) bool { return !strings.Contains(line, "."+test.service) })
		assertEqualLines(t, actual, []string{"skip aws_ecs_service." + test.service})
	}
}

func TestImageManifest_ReadOnlyForNewImageOrFailure(t *testing.T) {
	t.Parallel()
	p := newProject(t, "applies")
	p.runScan("plan.json").assertExitCode(1)
	if calls := p.server.TakeCallCounts(); calls["ecr:BatchGetImage"] != 4 || calls["elasticloadbalancing:DescribeListeners"] != 1 {
		t.Errorf("expected one pull for each of the 4 new images or platforms, and one list of listeners; got %v", calls)
	}

	fixture := p.loadFixture("aws.json")
	p.startServer(fixture)
	sweep := func() []string {
		return p.runScan("--sweep", "--region", "us-east-1").listRuleResults("image-platform-mismatch")
	}
	for _, repository := range fixture.Repositories {
		for _, image := range repository["images"].([]any) {
			image.(object)["platforms"] = []any{"linux/arm64", "unknown/unknown"}
		}
	}
	if actual := sweep(); len(actual) > 0 || p.server.TakeCallCounts()["ecr:BatchGetImage"] > 1 { // one call is for the rolled-back revision
		t.Errorf("the images of services that run were read: %v", actual)
	}
	deployment := fixture.Services[0]["deployments"].([]any)[0].(object)
	deployment["rolloutState"], deployment["runningCount"] = "FAILED", 0
	assertEqualLines(t, sweep(), []string{fmt.Sprint("error ", fixture.Services[0]["serviceArn"])})
}

func TestImagePlatformMismatch_RedactsSensitiveImage(t *testing.T) {
	t.Parallel()
	p := newProject(t, "applies")
	p.editFile("aws.json", "/arm-image\"", "/canary\"", `"repositoryName":"arm-image"`, `"repositoryName":"canary"`)
	p.startServer(p.loadFixture("aws.json"))
	secret := mergeAttributes(newPlannedDefinition("123456789012.dkr.ecr.us-east-1.amazonaws.com/canary:1.5.0"), "requires_compatibilities", []string{"FARGATE"}, "cpu", "256", "memory", "512", "execution_role_arn", "agent")
	p.writePlan(newChange(webDefinition, "create", nil, secret, "!container_definitions"))
	actual := p.runScan("plan.json", "--record", "snapshot.json").listRuleResults("image-platform-mismatch")
	if len(actual) != 1 || !strings.Contains(actual[0], "ARM64") {
		t.Errorf("got %v, expected one finding", actual)
	}
	p.runCommand("input", "plan.json").assertExitCode(0)
	if strings.Contains(string(readFile(t, p.resolvePath("snapshot.json"))), "canary") {
		t.Error("the snapshot has the image")
	}
}
