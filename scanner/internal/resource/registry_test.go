package resource

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/taskdef"
)

// buildStack returns a stack with one instance of resourceType. An empty before or after is absent.
func buildStack(t *testing.T, resourceType string, action Action, before, after string, unknownPaths ...string) *Stack {
	t.Helper()
	entry := &Entry{Object: &Object{Address: resourceType + ".web", Type: resourceType, Name: "web", Action: action, Unknown: unknownPaths}}
	if before != "" {
		entry.Before = jsontext.Value(before)
	}
	if after != "" {
		entry.After = jsontext.Value(after)
	}
	stack := &Stack{}
	if err := stack.AddEntries([]*Entry{entry}, true); err != nil {
		t.Fatal(err)
	}
	return stack
}

func TestRegistry_DecodesEachWorkloadKindAsService(t *testing.T) {
	for resourceType, attributes := range map[string]string{
		"aws_ecs_service":                 `{"name": "web", "cluster": "main", "task_definition": "web:1"}`,
		"awscc_ecs_service":               `{"service_name": "web", "cluster": "main", "task_definition": "web:1"}`,
		"aws_ecs_express_gateway_service": `{"service_name": "web", "cluster": "main", "task_definition_arn": "web:1"}`,
		"aws_cloudwatch_event_target":     `{"rule": "web", "arn": "main", "ecs_target": [{"task_definition_arn": "web:1"}]}`,
		"aws_scheduler_schedule":          `{"name": "web", "target": [{"arn": "main", "ecs_parameters": [{"task_definition_arn": "web:1"}]}]}`,
	} {
		services := Services.List(buildStack(t, resourceType, "", "", attributes))
		if len(services) != 1 {
			t.Fatalf("%s: %d services, expected 1", resourceType, len(services))
		}
		if values := services[0].ExistingValues(); values.Name != "web" || values.Cluster != "main" || values.TaskDefinition != "web:1" {
			t.Errorf("%s: values = %+v", resourceType, values)
		}
	}
	if services := Services.List(buildStack(t, "aws_cloudwatch_event_target", "", "", `{"rule": "web", "ecs_target": []}`)); len(services) != 0 {
		t.Error("an event target without ecs_target was decoded as a workload")
	}
}

func TestIsRegistered_DistinguishesDataSources(t *testing.T) {
	for name, expected := range map[string]bool{
		"aws_ecs_cluster": true, "data.aws_ecs_cluster": false, "aws_alb_listener_rule": true, "terraform_data": false, "aws_sqs_queue": false,
	} {
		if key := parseTypeKey(name); IsRegistered(key.isDataSource, key.resourceType) != expected {
			t.Errorf("IsRegistered(%s) = %t", name, !expected)
		}
	}
}

func TestAddEntries_ClassifiesUpdates(t *testing.T) {
	for _, test := range []struct {
		resourceType, after, expected string
	}{
		{"aws_ecs_cluster", `{"name": "b"}`, "[name] false true"},
		{"aws_ecs_cluster", `{"name": "a", "tags": {"team": "x"}}`, "[] true false"},
		{"aws_ecs_service", `{"name": "b"}`, "[name] false false"},
		{"awscc_ecs_task_definition", `{"name": "b"}`, "[name] false false"},
	} {
		stack := buildStack(t, test.resourceType, Update, `{"name": "a"}`, test.after)
		object := stack.Objects[test.resourceType+".web"][0]
		if actual := fmt.Sprint(object.Changed, object.TagsOnly, stack.ChangesDependencies); actual != test.expected {
			t.Errorf("%s %s: Changed, TagsOnly, ChangesDependencies = %s, expected %s", test.resourceType, test.after, actual, test.expected)
		}
	}
}

func TestExpress_ReplacesInlineDefinitionOnlyIfRevisionChanges(t *testing.T) {
	const before = `{"service_name": "web", "cpu": "256", "primary_container": [{"image": "app:1", "secret": [{"name": "A", "value_from": "arn"}]}]}`
	for after, expected := range map[string]Action{
		strings.Replace(before, "app:1", "app:2", 1): Replace,
		strings.Replace(before, "256", "512", 1):     Replace,
		strings.Replace(before, "web", "api", 1):     NoOp,
	} {
		definition := Definitions.List(buildStack(t, "aws_ecs_express_gateway_service", Update, before, after))[0]
		if definition.Action != expected || !definition.IsInline() || !strings.Contains(definition.Values.Containers, `"valuefrom":"arn"`) {
			t.Errorf("%s: action = %s, expected %s; containers = %s", after, definition.Action, expected, definition.Values.Containers)
		}
	}
}

func TestAWSCCService_ConvertsNestedAttributes(t *testing.T) {
	service := Services.List(buildStack(t, "awscc_ecs_service", Create, "", `{
		"tags": [{"key": "team", "value": "shop"}], "load_balancers": [{"load_balancer_name": "front", "container_port": 80}],
		"network_configuration": {"awsvpc_configuration": {"subnets": ["s"], "assign_public_ip": "ENABLED"}},
		"deployment_configuration": {"deployment_circuit_breaker": {"enable": true}}}`, "service_arn"))[0]
	settings := service.Values.Settings(service.Unknown)
	actual := fmt.Sprintln(service.Unknown, *settings.Tags, settings.LoadBalancers[0].Port, *settings.Network.PublicIP, settings.CircuitBreaker.Enabled)
	if expected := "[id] map[team:shop] 80 true true\n"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestDefinitionContents_IsIncompleteOnlyForUnknownSettings(t *testing.T) {
	const attributes = `{"family": "web", "cpu": 256, "container_definitions": "[{\"name\": \"app\", \"image\": \"app:1\"}]",
		"volume": [{"name": "data", "efs_volume_configuration": [{"file_system_id": "fs-1"}]}]}`
	for unknownPath, expected := range map[string]bool{"arn": true, "volume.0.configure_at_launch": true, "volume.0.name": false, "cpu": false} {
		definition := Definitions.List(buildStack(t, "aws_ecs_task_definition", Create, "", attributes, unknownPath))[0]
		contents := definition.Values.Contents(taskdef.ParseContainers(definition.Values.Containers), definition.Unknown)
		if contents.IsComplete() != expected || !slices.Contains(contents.ListResourceIdentifiers(), "fs-1") {
			t.Errorf("unknown %s: IsComplete = %t, identifiers = %v", unknownPath, !expected, contents.ListResourceIdentifiers())
		}
	}
}
