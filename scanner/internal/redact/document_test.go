package redact

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// newTestInventory reads a state with a service, its definition, a role and a policy. Each entry of sensitive is TYPE.ATTRIBUTE.
func newTestInventory(t *testing.T, lineage string, sensitive ...string) *link.Inventory {
	t.Helper()
	const arnPrefix = "arn:aws:ecs:us-east-1:123456789012:"
	var resources []string
	for _, entry := range [][2]string{
		{"aws_ecs_service", `"id": "` + arnPrefix + `service/main/checkout", "name": "checkout", "cluster": "main", "task_definition": "payments:1",
			"network_configuration": [{"subnets": ["subnet-0a1"]}]`},
		{"aws_ecs_task_definition", `"arn": "` + arnPrefix + `task-definition/payments:1", "family": "payments",
			"container_definitions": "[{\"name\": \"app\", \"image\": \"123456789012.dkr.ecr.us-east-1.amazonaws.com/private:v7\"}]"`},
		{"aws_iam_role", `"arn": "arn:aws:iam::123456789012:role/executor", "name": "executor"`},
		{"aws_iam_role_policy", `"name": "restriction", "role": "other"`},
	} {
		var paths []string
		for _, path := range sensitive {
			if attribute, ok := strings.CutPrefix(path, entry[0]+"."); ok {
				paths = append(paths, fmt.Sprintf(`[{"type": "get_attr", "value": %q}]`, attribute))
			}
		}
		resources = append(resources, fmt.Sprintf(`{"mode": "managed", "type": %q, "name": "this",
			"instances": [{"attributes": {%s}, "sensitive_attributes": [%s]}]}`, entry[0], entry[1], strings.Join(paths, ",")))
	}
	stack, err := format.Read(strings.NewReader(fmt.Sprintf(`{"version": 4, "serial": 1, "lineage": %q, "resources": [%s]}`, lineage, strings.Join(resources, ","))), false)
	if err != nil {
		t.Fatal(err)
	}
	return link.New([]*resource.Input{{Name: "state", Stack: stack}})
}

func newTestDocument() *model.Document {
	definition := &model.Definition{
		Revision:   model.Revision{Name: "payments:1", Family: "payments", Number: 1},
		Containers: []model.Container{{Name: "app", User: "operator", Image: model.Image{Reference: "private:v7", Repository: "private", Tag: "v7"}}},
	}
	return &model.Document{
		Kind: model.KindService, Tool: "Terraform", Resource: "aws_ecs_service.this", Name: "checkout", Label: "checkout", Cluster: "main",
		Unknown:     map[model.Fact]string{},
		Running:     model.ResourceState{Definition: definition, Service: &model.Service{DesiredCount: new(4321), Network: &model.Network{Subnets: []string{"subnet-0a1"}}}},
		Differences: model.Differences{Definition: &model.Comparison{Fields: []model.Difference{{Path: "containers.app.image", Running: "private:v7"}}}},
		Health:      &model.Health{Events: []model.Event{{Message: "(service checkout) has started 4321 tasks of payments in subnet-0a1"}}},
		Startup:     &model.Startup{Roles: []model.Requirement{{Name: "executor"}}},
	}
}

func TestRedactDocument_RemovesOnlySensitiveValues(t *testing.T) {
	values := []string{"checkout", "4321", "subnet-0a1", "payments", "private", "operator", "executor"}
	for sensitive, expectedRemoved := range map[string][]string{
		"":                                      nil,
		"aws_ecs_service.name":                  {"checkout"},
		"aws_ecs_service.desired_count":         {"4321"},
		"aws_ecs_service.network_configuration": {"subnet-0a1"},
		"aws_ecs_service.task_definition":       {"payments"},
		"aws_ecs_task_definition.container_definitions": {"private", "operator"},
		"aws_iam_role.name":                             {"executor"},
	} {
		t.Run(sensitive, func(t *testing.T) {
			inventory, original := newTestInventory(t, "a", sensitive), newTestDocument()
			encoded := encodeJSON(NewRedactor(inventory).RedactDocument(original, inventory.Services[0], nil).Redacted())
			for _, value := range values {
				if isRemoved := !strings.Contains(encoded, value); isRemoved != slices.Contains(expectedRemoved, value) {
					t.Errorf("%s: removed is %t in %s", value, isRemoved, encoded)
				}
			}
			if encodeJSON(original) != encodeJSON(newTestDocument()) {
				t.Errorf("the original was modified: %s", encodeJSON(original))
			}
		})
	}
}

func TestRedactDocument_MasksPolicyNameInEveryRevision(t *testing.T) {
	newStartup := func() *model.Startup {
		return &model.Startup{Permissions: []model.Requirement{{Detail: "inline policy restriction"}}}
	}
	for sensitive, expectedCount := range map[string]int{"": 3, "aws_iam_role_policy.name": 0} {
		inventory, document := newTestInventory(t, "a", sensitive), newTestDocument()
		document.Startup, document.DeclaredStartup, document.FailedRevision = newStartup(), newStartup(), &model.FailedRevision{Startup: newStartup()}
		encoded := encodeJSON(NewRedactor(inventory).RedactDocument(document, inventory.Services[0], nil).Redacted())
		if count := strings.Count(encoded, "restriction"); count != expectedCount {
			t.Errorf("sensitive = %q: the name occurs %d times, expected %d: %s", sensitive, count, expectedCount, encoded)
		}
	}
}

func TestRestore_InvertsAliasesOnlyForSameLineage(t *testing.T) {
	recorder := NewRedactor(newTestInventory(t, "a", "aws_ecs_service.name"))
	stored := ApplyAliases(recorder.Aliases(nil, nil), "main/checkout")
	if strings.Contains(stored, "checkout") {
		t.Fatalf("%q has the sensitive name", stored)
	}
	for lineage, expected := range map[string]string{"a": "main/checkout", "b": stored} {
		reader := NewRedactor(newTestInventory(t, lineage, "aws_ecs_service.name"))
		if actual := string(reader.Restore([]byte(stored), recorder.Lineages())); actual != expected {
			t.Errorf("lineage %s: got %q, expected %q", lineage, actual, expected)
		}
	}
}

func TestRedactDifferences_KeepsPresenceOfSensitiveVariables(t *testing.T) {
	redactor := NewRedactor(newTestInventory(t, "a", "aws_ecs_task_definition.container_definitions"))
	actual := redactor.RedactDifferences([]model.Difference{
		{Path: "containers.app.environment.A", Declared: "1", Running: taskdef.Unset},
		{Path: "containers.app.privileged", Declared: "true", Running: taskdef.Unset},
		{Path: "cpu", Declared: "512", Running: "256"},
	}, "payments")
	expected := []model.Difference{
		{Path: "containers.app.environment.A", Declared: taskdef.RedactedValue, Running: taskdef.Unset},
		{Path: "containers.app.privileged", Declared: taskdef.RedactedValue, Running: taskdef.RedactedValue},
		{Path: "cpu", Declared: "512", Running: "256"},
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestListPublicRepositories_OmitsSensitiveImages(t *testing.T) {
	for sensitive, expectedCount := range map[string]int{"": 1, "aws_ecs_task_definition.container_definitions": 0} {
		inventory := newTestInventory(t, "a", sensitive)
		if repositories, omitted := NewRedactor(inventory).ListPublicRepositories(inventory); len(repositories) != expectedCount || len(omitted) != 1-expectedCount {
			t.Errorf("%q: got repositories %v and omitted %v", sensitive, repositories, omitted)
		}
	}
}
