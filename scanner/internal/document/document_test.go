package document_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/check/apply"
	"ecsaudit/scanner/internal/check/startup"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

const ecsARNPrefix = "arn:aws:ecs:us-east-1:123456789012:"

// listTargets links the JSON documents in contents without AWS data.
func listTargets(t *testing.T, contents ...string) []*document.AuditTarget {
	t.Helper()
	var inputs []*resource.Input
	for i, content := range contents {
		stack, err := format.Read(strings.NewReader(content), false)
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, &resource.Input{Name: fmt.Sprint("input", i), Stack: stack, Evaluator: stack.Evaluator, NoSourceReason: "no source"})
	}
	inventory := link.New(inputs)
	redactor, projected := redact.NewRedactor(inventory), projection.New(inventory)
	data := live.NewOffline(&live.Request{Inventory: inventory, Redactor: redactor}, 0)
	return document.ListTargets(inventory, data, document.Options{
		Kinds:    map[string]bool{model.KindTaskDefinition: true, model.KindCluster: true, model.KindDestroyedService: true},
		Redactor: redactor, Startup: startup.Analyze(projected, data, redactor, nil), Apply: apply.Analyze(projected, data),
		Config: func(*document.AuditTarget) model.Config { return model.Config{} },
	})
}

func buildDocument(target *document.AuditTarget) *model.Document {
	return target.BuildDocument().Redacted().Document
}

func formatPlan(changes ...string) string {
	return `{"format_version": "1.2", "resource_changes": [` + strings.Join(changes, ",") + `]}`
}

func formatChange(resourceType, actions, before, after string) string {
	return fmt.Sprintf(`{"address": "%s.web", "mode": "managed", "type": %[1]q, "name": "web", "change": {"actions": ["%s"], "before": %s, "after": %s}}`,
		resourceType, strings.ReplaceAll(actions, " ", `","`), before, after)
}

func formatService(cluster, extraAttributes string) string {
	return fmt.Sprintf(`{"id": "%sservice/%s/web", "name": "web", "cluster": %[2]q, "task_definition": "web:1" %s}`, ecsARNPrefix, cluster, extraAttributes)
}

func formatDefinition(image string) string {
	return fmt.Sprintf(`{"arn": "%stask-definition/web:1", "family": "web", "container_definitions": %q}`, ecsARNPrefix, `[{"name": "app", "image": "`+image+`"}]`)
}

func TestListTargets_AssignsKinds(t *testing.T) {
	for expected, change := range map[string]string{
		model.KindService:          formatChange("aws_ecs_service", "create", "null", `{"name": "web"}`),
		model.KindDestroyedService: formatChange("aws_ecs_service", "delete", formatService("main", ""), "null"),
		model.KindTaskDefinition:   formatChange("aws_ecs_task_definition", "create", "null", formatDefinition("app:1")),
		model.KindCluster:          formatChange("aws_ecs_cluster", "create", "null", `{"name": "main"}`),
		model.KindTargetGroup:      formatChange("aws_lb_target_group", "delete", `{"arn": "group", "name": "web"}`, "null"),
		model.KindScheduledTask:    formatChange("aws_scheduler_schedule", "create", "null", `{"name": "web", "target": [{"ecs_parameters": [{}]}]}`),
	} {
		targets := listTargets(t, formatPlan(change))
		if len(targets) != 1 || buildDocument(targets[0]).Kind != expected || !targets[0].IsChanged() {
			t.Errorf("%d targets, expected one changed %s", len(targets), expected)
		}
	}
}

func TestBuildDocument_DescribesPlannedSettings(t *testing.T) {
	before := formatService("main", `, "desired_count": 1`)
	for _, test := range []struct{ action, after, expected string }{
		{"no-op", before, "false false []"},
		{"update", formatService("main", `, "desired_count": 2`), "true false [desired_count]"},
		{"update", formatService("main", `, "desired_count": 1, "tags": {"team": "a"}`), "true true []"},
	} {
		target := listTargets(t, formatPlan(formatChange("aws_ecs_service", test.action, before, test.after)))[0]
		plan := buildDocument(target).Plan
		if actual := fmt.Sprint(plan.Changed, plan.TagsOnly, plan.ChangedSettings); actual != test.expected || target.IsChanged() != plan.Changed {
			t.Errorf("%s: Changed, TagsOnly, ChangedSettings = %s, expected %s", test.after, actual, test.expected)
		}
	}
}

func TestBuildDocument_ComparesReplacedDefinition(t *testing.T) {
	built := buildDocument(listTargets(t, formatPlan(
		formatChange("aws_ecs_service", "update", formatService("main", ""), strings.Replace(formatService("main", ""), "web:1", "web", 1)),
		formatChange("aws_ecs_task_definition", "delete create", formatDefinition("app:1"), formatDefinition("app:2")),
	))[0])
	if plan := built.Plan; !plan.Registers || !plan.SetsRevision || plan.Changes == nil || !strings.Contains(fmt.Sprint(*plan.Changes), "app:2") || plan.Previous == nil {
		t.Errorf("plan = %+v, expected a new revision with one change", plan)
	}
	if built.Unknown[model.FactSource] != "no source" || built.Unknown[model.FactService] == "" {
		t.Errorf("Unknown = %v, expected the source and the live service", built.Unknown)
	}
}

func TestBuildDocument_UsesPulumiEvaluator(t *testing.T) {
	built := buildDocument(listTargets(t, `{"version": 3, "deployment": {"resources": [
		{"urn": "urn:pulumi:prod::shop::aws:ecs/service:Service::web", "type": "aws:ecs/service:Service", "ignoreChanges": ["desiredCount"]}]}}`)[0])
	if built.Plan != nil || built.Source == nil || !slices.Equal(built.Source.ServiceIgnores, []string{"desired_count"}) {
		t.Errorf("Plan = %v, Source = %+v; expected only the ignored attribute", built.Plan, built.Source)
	}
}

func TestListTargets_DisambiguatesEqualNames(t *testing.T) {
	var plans []string
	for _, cluster := range []string{"dev", "prod"} {
		plans = append(plans, formatPlan(formatChange("aws_ecs_service", "no-op", formatService(cluster, ""), formatService(cluster, ""))))
	}
	targets := listTargets(t, plans...)
	if label := buildDocument(targets[1]).Label; label != "web (prod)" || targets[0].Key() == targets[1].Key() {
		t.Errorf("label = %q and keys %q, %q; expected the cluster to distinguish them", label, targets[0].Key(), targets[1].Key())
	}
	if label := buildDocument(listTargets(t, plans[0])[0]).Label; label != "web" {
		t.Errorf("label of a unique name = %q", label)
	}
}

func TestBuildDocument_DescribesPlannedRepositoryAndTargetGroup(t *testing.T) {
	const repositoryURL, groupARN = "123456789012.dkr.ecr.us-east-1.amazonaws.com/web", "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/1"
	service := formatService("main", `, "load_balancer": [{"target_group_arn": "`+groupARN+`", "container_name": "app", "container_port": 80}]`)
	definition := formatDefinition(repositoryURL + ":1")
	target := listTargets(t, formatPlan(
		formatChange("aws_ecs_service", "no-op", service, service),
		formatChange("aws_ecs_task_definition", "no-op", definition, definition),
		formatChange("aws_ecr_repository", "create", "null", `{"name": "web"}`),
		formatChange("aws_lb_target_group", "delete", `{"arn": "`+groupARN+`", "name": "web"}`, "null"),
	))[0]
	built := buildDocument(target)
	if group := built.TargetGroups[groupARN]; group.Planned != "delete" || !built.Plan.Changed || !target.IsChanged() || target.Group(groupARN) == nil {
		t.Errorf("group = %+v, Changed = %t; expected a deleted group to change the service", group, built.Plan.Changed)
	}
	if image := built.Declared.Definition.Containers[0].Image; image.ECR == nil || image.ECR.Planned != "create" {
		t.Errorf("image = %+v, expected a repository that the plan creates", image)
	}
}
