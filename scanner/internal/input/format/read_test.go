package format

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/resource"
)

func mustReadStack(t *testing.T, document string) *resource.Stack {
	t.Helper()
	read, err := Read(strings.NewReader(document), false)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

// summarizeServices gives each service's address, action, and its name before and after.
func summarizeServices(read *resource.Stack) string {
	var lines []string
	for _, service := range resource.Services.List(read) {
		name := func(values *resource.Service) string {
			if values == nil {
				return "-"
			}
			return values.Name
		}
		lines = append(lines, fmt.Sprint(service.Address, " ", service.Action, " ", name(service.Before), ">", name(service.Values)))
	}
	return strings.Join(lines, "\n")
}

func TestRead_MapsPlanActions(t *testing.T) {
	for actions, expected := range map[string]string{
		`"no-op"`: "no-op new>new", `"create"`: "create ->new", `"update"`: "update old>new", `"delete"`: "delete old>-",
		`"delete", "create"`: "replace old>new", `"create", "delete"`: "replace old>new",
		`"forget"`: "forget old>-", `"create", "forget"`: "create ->new", `"forget", "create"`: "create ->new",
	} {
		actual := summarizeServices(mustReadStack(t, `{"format_version": "1.2", "resource_changes": [{"address": "a", "mode": "managed", "type": "aws_ecs_service",
			"change": {"actions": [`+actions+`], "before": {"name": "old"}, "after": {"name": "new"}}}]}`))
		if actual != "a "+expected {
			t.Errorf("%s gives %q, expected %q", actions, actual, expected)
		}
	}
}

func TestRead_PlanKeepsUnplannedAndDeposedObjects(t *testing.T) {
	read := mustReadStack(t, `{"format_version": "1.2", "resource_changes": [
		{"address": "aws_ecs_service.a", "type": "aws_ecs_service", "deposed": "x", "change": {"actions": ["delete"], "before": {"name": "deposed"}}},
		{"address": "aws_ecs_service.a", "type": "aws_ecs_service", "change": {"actions": ["update"], "before": {"name": "a"}, "after": {"name": "a"},
			"after_unknown": {"load_balancer": [{"target_group_arn": true}], "tags": {"true": false}}, "after_sensitive": {"name": true}}},
		{"address": "data.aws_ecs_service.d", "mode": "data", "type": "aws_ecs_service", "change": {"actions": ["read"], "after": {}}}],
		"prior_state": {"values": {"root_module": {"child_modules": [{"resources": [
			{"address": "aws_ecs_service.b", "type": "aws_ecs_service", "name": "b", "index": 0, "values": {"name": "b"}}], "address": "module.m"}]}}}}`)
	expected := "aws_ecs_service.a delete deposed>-\naws_ecs_service.a update a>a\nmodule.m.aws_ecs_service.b[0] unplanned b>b"
	if actual := summarizeServices(read); actual != expected {
		t.Errorf("actual:\n%s", actual)
	}
	if updated := resource.Services.List(read)[1]; fmt.Sprint(updated.Unknown, updated.Sensitive) != "[load_balancer.0.target_group_arn] [name]" {
		t.Errorf("unknown %v, sensitive %v", updated.Unknown, updated.Sensitive)
	}
}

func TestRead_StateKeepsTaintedAndDeposedObjects(t *testing.T) {
	read := mustReadStack(t, `{"version": 4, "serial": 1, "resources": [
		{"instances": [
			{"index_key": "a\"${b}", "status": "tainted", "attributes": {"name": "tainted"}},
			{"index_key": "c", "deposed": "x", "attributes": {"name": "deposed"}}
		], "module": "module.m[0]", "mode": "managed", "type": "aws_ecs_service", "name": "s"},
		{"mode": "data", "type": "aws_ecs_service", "name": "d", "instances": [{"attributes": {}}]},
		{"mode": "managed", "type": "aws_alb_target_group", "name": "g", "instances": [{"attributes": {"arn": "arn"}}]}]}`)
	expected := `module.m[0].aws_ecs_service.s["a\"$${b}"]  ->tainted` + "\n" + `module.m[0].aws_ecs_service.s["c"]  deposed>-`
	if actual := summarizeServices(read); actual != expected || len(resource.TargetGroups.List(read)) != 1 {
		t.Errorf("actual %d groups and:\n%s", len(resource.TargetGroups.List(read)), actual)
	}
}

func TestRead_StateFormatsHaveEqualSensitivePaths(t *testing.T) {
	raw := mustReadStack(t, `{"version": 4, "serial": 1, "resources": [{"type": "aws_ecs_service", "name": "s", "instances": [{"attributes": {}, "sensitive_attributes": [
		[{"type": "get_attr", "value": "network_configuration"}, {"type": "index", "value": {"value": 0, "type": "number"}}, {"type": "get_attr", "value": "subnets"}],
		[{"type": "get_attr", "value": "tags"}, {"type": "index", "value": {"value": "team/name", "type": "string"}}],
		[{"type": "get_attr", "value": "load_balancer"}, {"type": "index", "value": {"value": {"container_port": 80}, "type": ["object", {}]}}, {"type": "get_attr", "value": "container_name"}]]}]}]}`)
	shown := mustReadStack(t, `{"format_version": "1.0", "values": {"root_module": {"resources": [{"type": "aws_ecs_service", "name": "s", "values": {},
		"sensitive_values": {"network_configuration": [{"subnets": true}], "tags": {"team/name": true}, "load_balancer": true}}]}}}`)
	for _, read := range []*resource.Stack{raw, shown} {
		if actual := fmt.Sprint(resource.Services.List(read)[0].Sensitive); actual != "[network_configuration.0.subnets tags.team/name load_balancer]" {
			t.Errorf("actual %s", actual)
		}
	}
}

func TestRead_NestsFlatAttributes(t *testing.T) {
	read := mustReadStack(t, `{"version": 3, "serial": 1, "modules": [{"path": ["root"], "resources": {"aws_ecs_service.s": {"primary": {"attributes": {
		"load_balancer.#": "1", "load_balancer.914.container_port": "80", "load_balancer.914.elb_name": "old", "load_balancer.914.target_group_arn": "",
		"network_configuration.#": "1", "network_configuration.0.assign_public_ip": "true",
		"network_configuration.0.subnets.#": "2", "network_configuration.0.subnets.77": "b", "network_configuration.0.subnets.9": "a",
		"tags.%": "1", "tags.team.name": "shop"}}}}}]}`)
	settings := resource.Services.List(read)[0].Values.Settings(nil)
	if actual := fmt.Sprint(settings.LoadBalancers, settings.Network.Subnets, *settings.Network.PublicIP, *settings.Tags, settings.CircuitBreaker); actual != "[{classic/old   80}] [a b] true map[team.name:shop] <nil>" {
		t.Errorf("actual %s", actual)
	}
}

func TestRead_PulumiInputsOverrideOutputs(t *testing.T) {
	read := mustReadStack(t, `{"version": 3, "checkpoint": {"latest": {"resources": [
		{"urn": "urn:pulumi:prod::shop::aws:ecs/service:Service::s", "type": "aws:ecs/service:Service", "id": "id",
			"inputs": {"desiredCount": 2, "name": {"4dabf18193072939515e22adb298388d": "x", "ciphertext": "v1:abc"}, "cluster": "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
				"deploymentCircuitBreaker": {"enable": true}, "loadBalancers": [{"containerPort": 80}], "tags": {"costCentre": "a", "__defaults": []}},
			"outputs": {"desiredCount": 9, "launchType": "FARGATE", "name": "canary"},
			"ignoreChanges": ["taskDefinition", "loadBalancers[0].targetGroupArn"], "sourcePosition": "project:///src/my%20app.ts#12,3"},
		{"urn": "read", "type": "aws:ecs/service:Service", "external": true}]}}}`)
	service := resource.Services.List(read)[0]
	settings := service.Values.Settings(nil)
	declaration, _ := read.Evaluator.FindDeclaration(service.Object)
	actual := fmt.Sprintln(len(resource.Services.List(read)), read.Lineage, *settings.DesiredCount, settings.LaunchType, *settings.CircuitBreaker, settings.LoadBalancers[0].Port,
		*settings.Tags, service.Values.Name == "", service.Sensitive.Contains("name") && service.Unknown.Contains("cluster"), declaration.Ignores(), declaration.Locate("", ""))
	if expected := "1 urn:pulumi:prod::shop 2 FARGATE {true false} 80 map[costCentre:a] true true [task_definition load_balancer.target_group_arn] {src/my app.ts 12 true false false []}\n"; actual != expected {
		t.Errorf("actual %s", actual)
	}
}

type repeatingReader byte

func (e repeatingReader) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestRead_StopsAtSizeAndDepthLimits(t *testing.T) {
	for start, test := range map[string]struct {
		rest     repeatingReader
		expected string
	}{
		`{"outputs": "`:            {'x', "one value in it is larger than the limit of 128 MiB"},
		`{"outputs": `:             {'[', "nested deeper than the limit"},
		`{"resource_changes": [{"`: {'x', "larger than the limit"},
	} {
		if _, err := Read(io.MultiReader(strings.NewReader(start), test.rest), false); err == nil || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("%s gives %v", start, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	state, err := os.ReadFile("../../../../testdata/states/insecure/terraform.tfstate")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(state)
	for _, seed := range []string{
		`{"version":3,"serial":1,"modules":[{"path":["root","a"],"resources":{"aws_ecs_service.s.0":{"primary":{"attributes":{"tags.%":"1","alarms.#":"1","alarms.0.enable":"true"}},"deposed":[{}]}}}]}`,
		`{"format_version":"1.2","resource_changes":[{"address":"a","type":"aws_ecs_task_definition","change":{"actions":["create"],"after":{"volume":[{}]},"after_unknown":{"arn":true},"replace_paths":[["a"]]}}],` +
			`"configuration":{"root_module":{"module_calls":{"a":{"expressions":{"b":{"references":["c"]}},"module":{"outputs":{"a":{"expression":{}}}}}}}},"prior_state":{"values":{"root_module":{"resources":[{"type":"aws_ecs_service"}]}}}}`,
		`{"version":3,"deployment":{"resources":[{"urn":"a::b::c","type":"aws:ecs/service:Service","inputs":{"loadBalancers":[{}]},"ignoreChanges":["*"],"sourcePosition":"project:///a#1"}]}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		minimal, minimalErr := Read(bytes.NewReader(document), false)
		complete, completeErr := Read(bytes.NewReader(document), true)
		if minimalErr != nil && strings.Contains(minimalErr.Error(), "hunter2") && bytes.Contains(document, []byte(`\"value\":\"canary-hunter2`)) {
			t.Errorf("the error quotes the input: %v", minimalErr)
		}
		if minimalErr == nil && completeErr == nil && summarizeServices(minimal) != summarizeServices(complete) {
			t.Errorf("keeping everything changes the services:\n%s\n%s", summarizeServices(minimal), summarizeServices(complete))
		}
	})
}
