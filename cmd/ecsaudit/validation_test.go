package main

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/result"
)

func (r commandResult) filterFindings(rule string) (findings []result.Finding) {
	r.t.Helper()
	for _, finding := range r.requireReport().Findings {
		if finding.Rule == rule {
			findings = append(findings, finding)
		}
	}
	return findings
}

func formatDefinitionHCL(expression string) string {
	return "resource \"aws_ecs_task_definition\" \"web\" {\n  container_definitions = " + expression + "\n}\n"
}

// newNoOpPlanProject writes files, and a no-op plan for a task definition in module with the given containers.
func newNoOpPlanProject(t *testing.T, module, containers string, files map[string]string) *project {
	t.Helper()
	p := newProject(t, "")
	for name, content := range files {
		writeFile(t, p.resolvePath(name), content)
	}
	values := mergeAttributes(newRegisteredDefinition(""), "container_definitions", containers)
	entry := newChange(webDefinition, "no-op", values, values)
	if module != "" {
		entry = mergeAttributes(entry, "module_address", module, "address", module+"."+webDefinition)
	}
	p.writePlan(entry)
	return p
}

const (
	defaultContainersJSON = `[{"name":"app","image":"app:1"}]`
	remoteModuleCall      = "module \"app\" {\n  source = \"example/app/aws\"\n  extra  = %s\n}\n"
	modulesManifest       = `{"Modules":[{"Key":"app","Dir":".terraform/modules/app"}]}`
)

func TestSettingDropped_LocatesKeyInEveryStyle(t *testing.T) {
	t.Parallel()
	newAppFiles := func(settings string) map[string]string {
		return map[string]string{"main.tf": formatDefinitionHCL("jsonencode([{\n name = \"app\"\n" + settings + "\n}])")}
	}
	newRemoteModuleFiles := func(argument, containers string) map[string]string {
		return map[string]string{
			"main.tf": fmt.Sprintf(remoteModuleCall, argument), ".terraform/modules/modules.json": modulesManifest,
			".terraform/modules/app/main.tf": "variable \"extra\" {}\n" + formatDefinitionHCL(containers), "app.json": "[{\"name\": \"app\",\n\"usr\": \"1\"}]",
		}
	}
	for name, test := range map[string]struct {
		files                                            map[string]string
		module, containersJSON, location, expectedOutput string
	}{
		"jsonencode": {files: newAppFiles(`envirronment = [{ name = "A", value = "canary" }]`), location: "main.tf:4", expectedOutput: "ECS calls environment"},
		"deep":       {files: newAppFiles("secrets = [{\nname = \"A\"\nvalue_from = \"canary\"\n}]"), location: "main.tf:6", expectedOutput: "secrets.value_from of container app, which ECS calls valueFrom"},
		"misplaced":  {files: newAppFiles("initProcessEnabled = true"), location: "main.tf:4", expectedOutput: "belongs at linuxParameters.initProcessEnabled"},
		"heredoc": {
			files:    map[string]string{"main.tf": formatDefinitionHCL("<<-JSON\n  [{\n    \"name\": \"app\",\n    \"image\": \"${var.image}\",\n\n    \"stop_timeout\": 9\n  }]\n  JSON")},
			location: "main.tf:7", expectedOutput: "stopTimeout",
		},
		"templatefile": {
			files:    map[string]string{"main.tf": formatDefinitionHCL(`templatefile("${path.module}/app.tftpl", { n = 1 })`), "app.tftpl": "[{\n\"name\": \"app\",\n\"memroy\": ${n}\n}]"},
			location: "app.tftpl:3", expectedOutput: "ECS calls memory",
		},
		"yaml": {
			files:    map[string]string{"main.tf": formatDefinitionHCL(`jsonencode(yamldecode(file("app.yaml")))`), "app.yaml": "- name: app\n  comand: [canary]\n"},
			location: "app.yaml:2", expectedOutput: "ECS calls command",
		},
		"locals and merge": {
			files:    map[string]string{"main.tf": formatDefinitionHCL(`jsonencode([merge(local.base, { name = "app" })])`), "locals.tf": "locals {\n  base = { esssential = false }\n}\n"},
			location: "locals.tf:2", expectedOutput: "ECS calls essential",
		},
		"the second of two containers": {
			files:    map[string]string{"main.tf": formatDefinitionHCL("jsonencode([\n{ name = \"a\", dockerLabels = { usr = \"x\" } },\n{ name = \"b\", usr = \"1\" },\n])")},
			location: "main.tf:4", expectedOutput: "usr of container b",
		},
		"given to a downloaded module":    {files: newRemoteModuleFiles("{\n usr = \"1\"\n}", `jsonencode([merge({ name = "app" }, var.extra)])`), module: "module.app", location: "main.tf:4"},
		"a file for a downloaded module":  {files: newRemoteModuleFiles(`"app.json"`, "file(var.extra)"), module: "module.app", location: "app.json:2"},
		"written by a downloaded module":  {files: newRemoteModuleFiles(`"1"`, `jsonencode([{ name = "app", usr = var.extra }])`), module: "module.app"},
		"lost by an old provider":         {files: newAppFiles("restartPolicy = { enabled = true }"), location: "main.tf:4", expectedOutput: "this version of the provider"},
		"kept by a new enough provider":   {files: newAppFiles("restartPolicy = { enabled = true }"), containersJSON: `[{"name":"app","restartPolicy":{"enabled":true}}]`},
		"kept by a newer provider":        {files: newAppFiles("futureSetting = 1"), containersJSON: `[{"name":"app","futureSetting":1}]`},
		"empty":                           {files: newAppFiles("port_mappings = []\nusr = null")},
		"another case, labels or options": {files: newAppFiles("IMAGE = \"a\"\ndockerLabels = { any_key = 1 }\nlogConfiguration = { options = { any_key = 1 } }")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			containersJSON := test.containersJSON
			if containersJSON == "" {
				containersJSON = defaultContainersJSON
			}
			output := newNoOpPlanProject(t, test.module, containersJSON, test.files).runScan("plan.json", "--source", ".", "--offline").assertExitCode(0).assertOutputContains(test.expectedOutput)
			var locations []string
			for _, finding := range output.filterFindings("setting-dropped") {
				locations = append(locations, fmt.Sprint(finding.Location.File, ":", finding.Location.Line))
			}
			assertEqualLines(t, locations, []string{test.location})
		})
	}
}

// applyFixes applies the replacements of the SARIF report, whose columns are in UTF-16 code units.
func (p *project) applyFixes(t *testing.T, report string) {
	t.Helper()
	for _, findings := range requireValidSARIF(t, report).Results {
		for _, fix := range findings.Fixes {
			path, replacement := p.resolvePath(*fix.ArtifactChanges[0].ArtifactLocation.URI), fix.ArtifactChanges[0].Replacements[0]
			lines, region := strings.Split(string(readFile(p.t, path)), "\n"), replacement.DeletedRegion
			units := utf16.Encode([]rune(lines[*region.StartLine-1]))
			lines[*region.StartLine-1] = string(utf16.Decode(units[:*region.StartColumn-1])) + *replacement.InsertedContent.Text + string(utf16.Decode(units[*region.EndColumn-1:]))
			writeFile(p.t, path, strings.Join(lines, "\n"))
		}
	}
}

func TestSARIFFix_IsExactOrOmitted(t *testing.T) {
	t.Parallel()
	const misspelled = `jsonencode([{ name = "app", image = "é🙂", usr = "usr" }])`
	plain := formatDefinitionHCL(misspelled)
	for name, test := range map[string]struct {
		content string
		fixable bool
	}{
		"wide characters":          {plain, true},
		"CRLF":                     {string(convertToCRLF([]byte(plain))), true},
		"BOM on other line":        {"\uFEFF" + plain, true},
		"BOM on that line":         {"\uFEFFlocals { containers = " + misspelled + " }\n" + formatDefinitionHCL("local.containers"), false},
		"UTF-16":                   {string(newUTF16Encoder(unicode.LittleEndian)([]byte(plain))), false},
		"twice on a line":          {strings.Replace(plain, "image", "dockerLabels = { usr = 1 }, image", 1), false},
		"correct key also present": {strings.Replace(plain, "image", `user = "1", image`, 1), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newNoOpPlanProject(t, "", defaultContainersJSON, map[string]string{"main.tf": test.content})
			p.applyFixes(t, p.runCommand("scan", "plan.json", "--source", ".", "--offline", "--format", "sarif").assertOutputContains("drops usr").stdout)
			expected := test.content
			if test.fixable {
				expected = strings.Replace(expected, "usr =", "user =", 1)
			}
			assertEqualLines(t, []string{string(readFile(t, p.resolvePath("main.tf")))}, []string{expected})
		})
	}
}

func TestSARIFFix_RequiresLiteralValue(t *testing.T) {
	t.Parallel()
	for value, expected := range map[string]string{"150 # 150": "200 # 150", "150 * 1": "150 * 1", "local.most # 150": "local.most # 150"} {
		p := newProject(t, "refused")
		p.editFile("src/main.tf", "percent = 150", "percent = "+value)
		p.applyFixes(t, p.runCommand("scan", "plan.json", "--source", "src", "--offline", "--format", "sarif").stdout)
		if !strings.Contains(string(readFile(t, p.resolvePath("src/main.tf"))), "percent = "+expected+"\n") {
			t.Errorf("%q did not become %q", value, expected)
		}
	}
}

func TestTaskDefinitionInvalid_FollowsProviderDecoding(t *testing.T) {
	t.Parallel()
	const log = `logConfiguration = { logDriver = "awslogs", options = { awslogs-group = "g" }, secretOptions = [{ name = "awslogs-region", valueFrom = "/r" }] }`
	for settings, expected := range map[string]string{
		`portMappings = [{ containerPort = 80, hostPort = 81 }]`:                  "hostPort 81",
		`portMappings = [{ containerPort = 80, hostPort = 80 }]`:                  "",
		`port_mappings = [{ containerPort = 80, hostPort = 81 }]`:                 "",
		`portMappings = [{ containerPort = 80, hostPort = random_integer.a.id }]`: "",
		`healthCheck = { command = ["canary"], interval = 301, timeout = 5 }`:     "interval of 301",
		`secrets = [{ name = "A", valueFrom = "canary:password::" }]`:             "whole ARN",
		`secrets = [{ name = "A", valueFrom = "/a:3" }]`:                          "",
		`secrets = [{ name = "A", valueFrom = "${other_thing.a.arn}:key::" }]`:    "",
		`mountPoints = [{ sourceVolume = "data" }]`:                               "mounts data",
		`mountPoints = [{}, { sourceVolume = other_thing.a.id }]`:                 "",
		`linuxParameters = { capabilities = { add = ["NET_ADMIN"] } }`:            "adds NET_ADMIN",
		`links = [], dnsServers = null, disableNetworking = false`:                "",
		`resourceRequirements = [{ type = "GPU", value = "1" }]`:                  "sets GPU",
		`essential = other_thing.a.on, privileged = other_thing.a.on`:             "",
		log: "lacks the log option awslogs-stream-prefix.",
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			writeFile(t, p.resolvePath("main.tf"), formatDefinitionHCL(`jsonencode([{ name = "app", image = "app:1", `+settings+" }])"))
			values := mergeAttributes(newPlannedDefinition(""), "cpu", "0.25 vCPU", "memory", "1 GB", "requires_compatibilities", []string{"FARGATE"}, "execution_role_arn", "arn:aws:iam::123456789012:role/run")
			p.writePlan(newChange(webDefinition, "create", nil, values, "arn", "container_definitions"))
			findings := p.runScan("plan.json", "--source", ".", "--offline").assertOutputContains(expected).filterFindings("task-definition-invalid")
			if (len(findings) > 0) != (expected != "") {
				t.Errorf("got %+v", findings)
			}
		})
	}
}

func TestServiceInvalid_ValidatesPlannedRequest(t *testing.T) {
	t.Parallel()
	network := func(group string) []object {
		return []object{{"subnets": []string{"subnet-a"}, "security_groups": []string{group}}}
	}
	running := mergeAttributes(newServiceAttributes(1), "network_configuration", network("sg-a"))
	inCluster := mergeAttributes(running, "cluster", ecsARNPrefix+"cluster/main")
	blueGreen := mergeAttributes(running, "deployment_controller", []object{{"type": "CODE_DEPLOY"}})
	newGroup := []object{
		newChange("aws_security_group.web", "create", nil, object{}, "id"), newChange(webService, "update", blueGreen, blueGreen, "network_configuration"),
	}
	for name, test := range map[string]struct {
		changes        []object
		expectedOutput string
	}{
		"new one first":                  {[]object{newChange(webService, "create delete", running, running, "id")}, "created first"},
		"new one first, renamed":         {[]object{newChange(webService, "create delete", running, mergeAttributes(running, "name", "next"), "id")}, ""},
		"one name twice":                 {[]object{newChange("aws_ecs_service.old", "no-op", inCluster, inCluster), newChange(webService, "create", nil, inCluster, "id")}, "aws_ecs_service.old has"},
		"one name, maybe in two regions": {[]object{newChange("aws_ecs_service.old", "no-op", running, running), newChange(webService, "create", nil, running, "id")}, ""},
		"old one first":                  {[]object{newChange(webService, "delete create", running, running, "id")}, ""},
		"CodeDeploy, another group":      {[]object{newChange(webService, "update", blueGreen, mergeAttributes(blueGreen, "network_configuration", network("sg-b")))}, "only CodeDeploy"},
		"CodeDeploy, a new group":        {newGroup, "only CodeDeploy"},
		"CodeDeploy, an unknown part":    {newGroup[1:], ""},
		"CodeDeploy, another count":      {[]object{newChange(webService, "update", blueGreen, mergeAttributes(blueGreen, "desired_count", 3))}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			writeFile(t, p.resolvePath("main.tf"), formatDefinitionHCL(`"[]"`)+"resource \"aws_security_group\" \"web\" {}\nresource \"aws_ecs_service\" \"web\" {\n"+
				"task_definition = aws_ecs_task_definition.web.arn\nnetwork_configuration {\nsecurity_groups = [aws_security_group.web.id]\n}\n}\n")
			p.writePlan(append(test.changes, newChange(webDefinition, "no-op", newRegisteredDefinition("app:1"), newRegisteredDefinition("app:1")))...)
			findings := p.runScan("plan.json", "--source", ".", "--offline").assertOutputContains(test.expectedOutput).filterFindings("service-invalid")
			if (len(findings) > 0) != (test.expectedOutput != "") {
				t.Errorf("got %+v", findings)
			}
		})
	}
}

func (p *project) writeRule(message string) {
	writeFile(p.t, p.resolvePath("own/rule.rego"), "# METADATA\n# title: t\n# description: d\n# custom: {level: note, fix: f}\n"+
		"package ecsaudit.rules.seen\n\nfinding contains {\"message\": "+message+"}\n")
}

func TestCustomRule_ReceivesStartupSettings(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	values := mergeAttributes(newRegisteredDefinition(""), "runtime_platform", []object{{"cpu_architecture": "ARM64"}}, "container_definitions", `[{"name":"app","image":"app:1",
		"startTimeout":10,"stopTimeout":20,"logConfiguration":{"logDriver":"awslogs","options":{"awslogs-group":"/ecs/web","other":"canary"}},
		"secrets":[{"name":"A","valueFrom":"/web/a"},{"name":"B","valueFrom":"canary"}]}]`)
	service := mergeAttributes(newServiceAttributes(1), "health_check_grace_period_seconds", 30)
	p.writePlan(newChange(webDefinition, "no-op", values, values), newChange(webService, "no-op", service, service),
		newChange("aws_appautoscaling_target.web", "create", nil, object{"resource_id": "service/main/web", "min_capacity": 2, "max_capacity": 9}))
	p.writeRule(`$"{input.declared.definition.architecture} {app.log_group} {app.start_timeout} {app.stop_timeout} {app.secret_sources[0].from} ` +
		`{app.secret_sources[1].store} {input.declared.service.grace_period} {input.scaling.minimum} {input.scaling.maximum}"} if {
	app := input.declared.definition.containers[0]
`)
	p.runScan("plan.json", "--offline", "--policy", "own").assertExitCode(0).assertOutputContains("ARM64 /ecs/web 10 20 /web/a ssm 30 2 9")
	p.runCommand("input", "plan.json", "--offline").assertExitCode(0)
}

func TestCustomRule_ReceivesScalingBoundsFromSnapshot(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pull-request")
	p.editFile("plan.json", "aws_appautoscaling_target", "aws_other_target")
	p.writeRule(`$"from {bounds.minimum} to {bounds.maximum}"} if {` + "\n\tbounds := input.scaling\n")
	p.runScan("plan.json", "--policy", "own", "--record", "snapshot.json").assertOutputContains("from 2 to 20")
	p.runScan("plan.json", "--policy", "own", "--snapshot", "snapshot.json").assertOutputContains("from 2 to 20")
}

func TestServiceInvalid_ChecksClusterNameAndProviders(t *testing.T) {
	t.Parallel()
	service := func(cluster, name string, overrides ...any) object {
		values := mergeAttributes(newServiceAttributes(1), append(overrides, "cluster", ecsARNPrefix+"cluster/"+cluster, "name", name)...)
		return newChange(webService, "create", nil, values, "id")
	}
	spotService := service("shop", "next", "capacity_provider_strategy", []object{{"capacity_provider": "spot", "weight": 1}})
	old := mergeAttributes(newServiceAttributes(1), "id", ecsARNPrefix+"service/shop/web")
	for name, test := range map[string]struct {
		changes        []object
		expectedOutput string
	}{
		"a free name":           {[]object{service("shop", "next")}, ""},
		"a taken name":          {[]object{service("shop", "web")}, `id = \"shop/web\"`},
		"a name that is freed":  {[]object{service("shop", "web"), newChange("aws_ecs_service.old", "delete", old, nil)}, ""},
		"a forgotten service":   {[]object{service("shop", "web"), newChange("aws_ecs_service.old", "forget", old, nil)}, "already has a service"},
		"no such cluster":       {[]object{service("shoop", "web")}, "needs cluster shoop"},
		"a new cluster":         {[]object{service("shoop", "web"), newChange("aws_ecs_cluster.new", "create", nil, object{"name": "shoop"}, "id")}, ""},
		"an unknown cluster":    {[]object{service("shoop", "web"), newChange("aws_ecs_cluster.new", "create", nil, object{}, "id", "name")}, ""},
		"no such provider":      {[]object{spotService}, "does not have the capacity provider spot"},
		"a provider, added now": {[]object{spotService, newChange("aws_ecs_cluster_capacity_providers.all", "create", nil, object{"cluster_name": "shop", "capacity_providers": []string{"spot"}})}, ""},
		"unknown providers":     {[]object{spotService, newChange("aws_ecs_cluster_capacity_providers.all", "create", nil, object{"cluster_name": "shop"}, "capacity_providers")}, ""},
		"Managed Instances":     {[]object{spotService, newChange("aws_ecs_capacity_provider.spot", "create", nil, object{"name": "spot", "cluster": "shop"})}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "shop")
			p.writePlan(append(test.changes, newChange(webDefinition, "no-op", newRegisteredDefinition("app:1"), newRegisteredDefinition("app:1")))...)
			for _, arguments := range [][]string{{"--record", "now.json"}, {"--snapshot", "now.json"}} {
				findings := p.runScan(append(arguments, "plan.json")...).assertOutputContains(test.expectedOutput).filterFindings("service-invalid")
				if (len(findings) > 0) != (test.expectedOutput != "") {
					t.Errorf("with %s, got %+v", arguments[0], findings)
				}
			}
		})
	}
}

func TestServiceInvalid_UnreadableClusterIsSkip(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.writePlan(newChange(webDefinition, "no-op", newRegisteredDefinition("app:1"), newRegisteredDefinition("app:1")),
		newChange(webService, "create", nil, mergeAttributes(newServiceAttributes(1), "cluster", ecsARNPrefix+"cluster/shoop"), "id"))
	p.runScan("plan.json", "--snapshot", "snapshot.json").assertExitCode(0).assertOutputContains(`"rule": "service-invalid"`, "the snapshot does not hold")
	p.server.InjectFaults(func(permission string, _ int) awstest.Fault {
		return map[string]awstest.Fault{"ecs:DescribeClusters": awstest.Denied}[permission]
	})
	p.runScan("plan.json").assertExitCode(0).assertOutputContains("AWS denied ecs:DescribeClusters")
}

func TestValidationFindings_RedactSensitiveValues(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	task := mergeAttributes(newPlannedDefinition(""), "container_definitions", `[{"name":"app","image":"app:1","mountPoints":[{"sourceVolume":"canary"}],
		"portMappings":[{"name":"canary-port","containerPort":80}],"dependsOn":[{"containerName":"canary","condition":"START"}],
		"secrets":[{"name":"A","valueFrom":"/canary"}],"logConfiguration":{"logDriver":"awslogs","options":{"awslogs-group":"canary","canary":"1"}}}]`)
	service := mergeAttributes(newServiceAttributes(1), "cluster", ecsARNPrefix+"cluster/canary", "service_connect_configuration",
		[]object{{"enabled": true, "service": []object{{"port_name": "canary"}}}})
	p.writePlan(newChange(webDefinition, "create", nil, task, "arn", "!container_definitions"),
		newChange(webService, "create", nil, service, "id", "!cluster", "!service_connect_configuration"))
	output := p.runScan("plan.json", "--record", "now.json").assertExitCode(1)
	if len(output.filterFindings("task-definition-invalid")) != 1 || len(output.filterFindings("service-invalid")) != 1 {
		t.Errorf("got %q", output.listFindings())
	}
	if strings.Contains(string(readFile(t, p.resolvePath("now.json"))), "canary") {
		t.Error("the snapshot holds a sensitive value")
	}
	p.runCommand("input", "plan.json").assertExitCode(0)
}
