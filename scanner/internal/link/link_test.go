package link

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/resource"
)

const ecsARNPrefix = "arn:aws:ecs:us-east-1:123456789012:"

func openInput(t *testing.T, name, document, source string) *resource.Input {
	t.Helper()
	stack, err := format.Read(strings.NewReader(document), true)
	if err != nil {
		t.Fatal(err)
	}
	opened := &resource.Input{Name: name, Stack: stack, Evaluator: stack.Evaluator}
	if source == "" {
		return opened
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	tree, err := hcl.Open(hcl.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	tree.Bind(t.Context(), stack)
	opened.Evaluator = tree
	return opened
}

func formatService(name, revision string) string {
	return fmt.Sprintf(`{"id": "%sservice/main/%s", "name": %[2]q, "cluster": "main", "task_definition": %q}`, ecsARNPrefix, name, revision)
}

func formatDefinition(family, extraAttributes string) string {
	return fmt.Sprintf(`{"arn": "%stask-definition/%s:1", "family": %[2]q %s}`, ecsARNPrefix, family, extraAttributes)
}

// formatChange is an element of resource_changes or resource_drift.
func formatChange(address, action, before, after, unknown string) string {
	resourceType, name, _ := strings.Cut(address, ".")
	return fmt.Sprintf(`{"address": %q, "mode": "managed", "type": %q, "name": %q,
		"change": {"actions": ["%s"], "before": %s, "after": %s, "after_unknown": {%s}}}`,
		address, resourceType, name, strings.ReplaceAll(action, " ", `","`), before, after, unknown)
}

func formatPlan(changes ...string) string {
	return `{"format_version": "1.2", "resource_changes": [` + strings.Join(changes, ",") + `]}`
}

// openState returns a state with a cluster and, for each name, a service and its definition.
func openState(t *testing.T, name, lineage string, serial int, services string) *resource.Input {
	t.Helper()
	resource := func(resourceType, name, attributes string) string {
		return fmt.Sprintf(`{"mode": "managed", "type": %q, "name": %q, "instances": [{"attributes": %s}]}`, resourceType, name, attributes)
	}
	resources := []string{resource("aws_ecs_cluster", "main", `{"id": "`+ecsARNPrefix+`cluster/main"}`)}
	for serviceName := range strings.FieldsSeq(services) {
		resources = append(resources, resource("aws_ecs_service", serviceName, formatService(serviceName, serviceName+":1")), resource("aws_ecs_task_definition", serviceName, formatDefinition(serviceName, "")))
	}
	return openInput(t, name, fmt.Sprintf(`{"version": 4, "lineage": %q, "serial": %d, "resources": [%s]}`, lineage, serial, strings.Join(resources, ",")), "")
}

func summarizeInventory(inventory *Inventory) string {
	var parts []string
	for _, item := range inventory.Services {
		part := item.Input.Name + ":" + item.ID.Name
		if item.Superseded {
			part += " superseded"
		}
		if item.Definition == nil {
			part += " undeclared"
		}
		for _, other := range item.OtherManagingResources {
			part += " and " + other.Input
		}
		parts = append(parts, part)
	}
	clusters := 0
	for _, item := range inventory.Inputs {
		clusters += len(resource.Clusters.List(item.Stack))
	}
	return fmt.Sprintf("%s; %d definitions, %d clusters", strings.Join(parts, ", "), len(inventory.Definitions), clusters)
}

func TestLineage_ClassifiesBackupsAndSplits(t *testing.T) {
	for name, c := range map[string]struct {
		newer, older, otherLineage, deleted, expected string
	}{
		"a backup":           {newer: "a b", older: "a", expected: "new:a, new:b; 2 definitions, 1 clusters"},
		"a removed service":  {newer: "a", older: "a b", expected: "new:a, old:b superseded undeclared; 1 definitions, 1 clusters"},
		"a moved service":    {newer: "a", older: "a b", otherLineage: "b", expected: "new:a, other:b; 2 definitions, 2 clusters"},
		"a clean split":      {newer: "a", older: "b", expected: "new:a, old:b superseded; 2 definitions, 1 clusters"},
		"a careless split":   {newer: "a c", older: "b c", expected: "new:a, new:c and old, old:b superseded; 3 definitions, 1 clusters"},
		"a replaced service": {newer: "a c", older: "b c", deleted: "b", expected: "new:a, new:c, old:b superseded undeclared; 2 definitions, 1 clusters"},
		"another lineage":    {newer: "a", older: "a", otherLineage: "a", expected: "new:a and other, other:a and new; 2 definitions, 2 clusters"},
	} {
		inputs := []*resource.Input{openState(t, "old", "one", 3, c.older), openState(t, "new", "one", 9, c.newer)}
		if c.otherLineage != "" {
			inputs = append(inputs, openState(t, "other", "two", 1, c.otherLineage))
		}
		inventory := New(inputs)
		inventory.ExcludeBackups(func(id arn.Service) bool { return id.Name == c.deleted })
		if actual := summarizeInventory(inventory); actual != c.expected {
			t.Errorf("%s = %s", name, actual)
		}
	}
	duplicated := New([]*resource.Input{openState(t, "first", "one", 1, "a"), openState(t, "second", "one", 1, "a")})
	if actual := summarizeInventory(duplicated); actual != "first:a; 1 definitions, 1 clusters" {
		t.Errorf("one state, given twice, = %s", actual)
	}
}

func TestDeregistration_SetWhenPlanDeploysDeregisteredRevision(t *testing.T) {
	const skipDestroy = `, "skip_destroy": true`
	replaced := func(before, after string) string {
		return formatChange("aws_ecs_task_definition.web", "delete create", formatDefinition("web", before), `{"family": "web"`+after+`}`, `"arn": true`)
	}
	serviceUpdate := formatChange("aws_ecs_service.web", "update", formatService("web", "web:2"), formatService("web", "web:1"), "")
	for name, c := range map[string]struct {
		plans    []string
		expected bool
	}{
		"replaced":            {[]string{formatPlan(replaced("", ""), serviceUpdate)}, true},
		"destroyed":           {[]string{formatPlan(formatChange("aws_ecs_task_definition.web", "delete", formatDefinition("web", ""), "null", ""), serviceUpdate)}, true},
		"by another plan":     {[]string{formatPlan(serviceUpdate), formatPlan(replaced("", ""))}, true},
		"skip_destroy":        {[]string{formatPlan(replaced(skipDestroy, skipDestroy), serviceUpdate)}, false},
		"skip_destroy is new": {[]string{formatPlan(replaced("", skipDestroy), serviceUpdate)}, true},
		"forgotten":           {[]string{formatPlan(formatChange("aws_ecs_task_definition.web", "forget", formatDefinition("web", ""), "null", ""), serviceUpdate)}, false},
		"the service stays": {[]string{formatPlan(replaced("", ""),
			formatChange("aws_ecs_service.web", "update", formatService("web", "web:1"), formatService("web", "web:1"), ""))}, false},
		"a new task set": {[]string{formatPlan(replaced("", ""), formatChange("aws_ecs_service.web", "no-op", formatService("web", ""), formatService("web", ""), ""),
			formatChange("aws_ecs_task_set.web", "create", "null", `{"service": "web", "cluster": "main", "task_definition": "web:1"}`, ""))}, true},
	} {
		var inputs []*resource.Input
		for _, document := range c.plans {
			inputs = append(inputs, openInput(t, "plan", document, ""))
		}
		if actual := New(inputs).Services[0].Deregistration; (actual != nil) != c.expected {
			t.Errorf("%s = %+v", name, actual)
		}
	}
}

func TestRefreshOnlyPlan_KeepsDeletedServices(t *testing.T) {
	drift := `{"resource_drift": [` + strings.Join([]string{
		formatChange("aws_ecs_service.web", "delete", formatService("web", "web:1"), "null", ""),
		formatChange("aws_ecs_task_definition.web", "delete", formatDefinition("web", ""), "null", ""),
		formatChange("aws_ecs_task_definition.job", "delete", formatDefinition("job", ""), "null", ""),
		formatChange("aws_ecs_cluster.main", "delete", `{"name": "main"}`, "null", ""),
	}, ",") + `], `
	inventory := New([]*resource.Input{openInput(t, "plan", drift+`"format_version": "1.2", "planned_values": {}}`, "")})
	if actual := summarizeInventory(inventory); actual != "plan:web; 1 definitions, 0 clusters" {
		t.Fatal(actual)
	}
	if web := inventory.Services[0]; !web.IsDeleted || !web.Exists || !web.Definition.Deleted || web.Input.DescribesChange() {
		t.Errorf("after a refresh it is %+v", web)
	}
	recreatePlan := formatPlan(formatChange("aws_ecs_service.web", "create", "null", `{"name": "web"}`, ""))
	if web := New([]*resource.Input{openInput(t, "plan", drift+recreatePlan[1:], "")}).Services[0]; web.IsDeleted || !web.Deleted || !web.Input.DescribesChange() {
		t.Errorf("in a plan that creates it again it is %+v", web)
	}
}

func TestLinkGroups_ResolvesConditionalForEach(t *testing.T) {
	group := func(name string) string {
		return formatChange("aws_lb_target_group."+name, "create", "null", `{}`, `"arn": true, "id": true`)
	}
	document := formatPlan(group("a"), group("b"), formatChange("aws_ecs_service.web", "create", "null", `{"name": "web"}`, `"load_balancer": true`))
	for forEach, expected := range map[string]string{
		`local.all != null ? local.all : {}`:                      "a b",
		`length(local.all) > 0 ? local.all : {}`:                  "a b",
		`{ for each in values(local.all) : each.arn => each }`:    "a b",
		`{ for k, v in local.all : k => v if k == "b" }`:          "b",
		`[{ arn = sensitive(aws_lb_target_group.a.arn) }]`:        "a",
		`aws_lb_target_group.a.arn == "arn:x" ? local.all : {}`:   "unknown",
		`[{ arn = replace(aws_lb_target_group.a.arn, "a", "") }]`: "unknown",
	} {
		web := New([]*resource.Input{openInput(t, "plan", document, `
			resource "aws_lb_target_group" "a" {}
			resource "aws_lb_target_group" "b" {}
			locals { all = { a = { arn = aws_lb_target_group.a.arn }, b = { arn = aws_lb_target_group.b.id } } }
			resource "aws_ecs_service" "web" {
				dynamic "load_balancer" {
					for_each = `+forEach+`
					content { target_group_arn = load_balancer.value.arn }
				}
			}`)}).Services[0]
		actual := strings.ReplaceAll(strings.Join(web.Settings.Groups(), " "), "aws_lb_target_group.", "")
		if web.UnknownGroups {
			actual = "unknown"
		}
		if actual != expected {
			t.Errorf("%s = %s", forEach, actual)
		}
	}
}

func TestResolveDeclaration_PrefersSourceToRefreshedRevision(t *testing.T) {
	unchanged := func(address, values string) string { return formatChange(address, "no-op", values, values, "") }
	document := formatPlan(unchanged("aws_ecs_task_definition.a", formatDefinition("a", "")), unchanged("aws_ecs_task_definition.b", formatDefinition("b", "")),
		unchanged("aws_ecs_service.web", formatService("web", "b:1")))
	for expression, expected := range map[string]string{`aws_ecs_task_definition.a.arn`: "a", `"a:1"`: "a", `uuid()`: "b"} {
		web := New([]*resource.Input{openInput(t, "plan", document, `
			resource "aws_ecs_task_definition" "a" {}
			resource "aws_ecs_task_definition" "b" {}
			resource "aws_ecs_service" "web" { task_definition = `+expression+` }`)}).Services[0]
		if web.Definition == nil || web.Definition.Name != expected {
			t.Errorf("%s = %+v", expression, web.Declaration)
		}
	}
}
