package apply

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

const (
	ecsPrefix = "arn:aws:ecs:us-east-1:123456789012:"
	elbPrefix = "arn:aws:elasticloadbalancing:us-east-1:123456789012:"
	groupARN  = elbPrefix + "targetgroup/web/1"
)

// formatChange returns an element of resource_changes. actions is separated by spaces.
func formatChange(address, actions, before, after, afterUnknown string) string {
	resourceType, name, _ := strings.Cut(address, ".")
	return fmt.Sprintf(`{"address": %q, "mode": "managed", "type": %q, "name": %q,
		"change": {"actions": ["%s"], "before": %s, "after": %s, "after_unknown": {%s}}}`,
		address, resourceType, name, strings.ReplaceAll(actions, " ", `","`), before, after, afterUnknown)
}

func formatService(attributes string) string {
	return `{"id": "` + ecsPrefix + `service/main/web", "name": "web", "cluster": "main", "task_definition": "web:1", ` + attributes + "}"
}

// analyzePlan analyzes changes offline, with code as main.tf unless it is empty, and returns the document of address.
func analyzePlan(t *testing.T, address, code string, changes ...string) *model.Document {
	t.Helper()
	stack, err := format.Read(strings.NewReader(`{"format_version": "1.2", "resource_changes": [`+strings.Join(changes, ",")+`]}`), true)
	if err != nil {
		t.Fatal(err)
	}
	plan := &resource.Input{Name: "plan", Stack: stack, NoSourceReason: "no HCL"}
	if code != "" {
		tree, err := hcl.Open(hcl.Options{Archive: &hcl.Archive{Files: map[string]map[string][]byte{"": {"main.tf": []byte(code)}}}})
		if err != nil {
			t.Fatal(err)
		}
		tree.Bind(t.Context(), stack)
		plan.Evaluator = tree
	}
	inventory := link.New([]*resource.Input{plan})
	results := Analyze(projection.New(inventory), live.NewOffline(&live.Request{Inventory: inventory, Redactor: redact.NewRedactor(inventory)}, 0))
	document := &model.Document{Plan: &model.Plan{}, Unknown: map[model.Fact]string{}}
	for object := range results {
		if object.Address == address {
			results.Populate(document, object)
		}
	}
	return document
}

func assertJSON(t *testing.T, name string, value any, expected string) {
	t.Helper()
	if actual, err := json.Marshal(value); err != nil || string(actual) != expected {
		t.Errorf("%s:\ngot      %s (%v)\nexpected %s", name, actual, err, expected)
	}
}

func TestAnalyze_ServiceWaitsForListenerOfNewBalancer(t *testing.T) {
	const codeFormat = `
resource "aws_lb" "main" {}
resource "aws_lb_target_group" "web" {}
resource "aws_lb_listener" "web" {
  load_balancer_arn = aws_lb.main.arn
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
  }
  %s
}
resource "aws_ecs_service" "web" {
  load_balancer { target_group_arn = aws_lb_target_group.web.arn }
  %s
}
locals { listener = aws_lb_listener.web.arn }
module "absent" { source = "acme/absent/aws" }`
	const prefix = `[{"kind":"listener","resource":"aws_lb_listener.web","group":"aws_lb_target_group.web",`
	for name, test := range map[string]struct{ listenerArgument, serviceArgument, expected string }{
		"depends_on":      {"", "depends_on = [aws_lb_listener.web]", prefix + `"ordered":true}]`},
		"through a local": {"", "tags = { a = local.listener }", prefix + `"ordered":true}]`},
		"no dependency":   {"", "", prefix + `"ordered":false,"dependent":"aws_ecs_service.web","dependency":"aws_lb_listener.web"}]`},
		"reverse order":   {"depends_on = [aws_ecs_service.web]", "", prefix + `"ordered":false}]`},
		"unreadable module": {"", "depends_on = [module.absent]", `[{"kind":"listener","group":"aws_lb_target_group.web","unknown":"it is unknown if the ` +
			"service waits for its listener; a part of the HCL could not be followed; run `terraform get` if a module is not installed\"}]"},
	} {
		document := analyzePlan(t, "aws_ecs_service.web", fmt.Sprintf(codeFormat, test.listenerArgument, test.serviceArgument),
			formatChange("aws_lb.main", "create", "null", "{}", `"arn": true`),
			formatChange("aws_lb_target_group.web", "create", "null", `{"name": "web"}`, `"arn": true`),
			formatChange("aws_lb_listener.web", "create", "null", `{"default_action": [{"type": "forward"}]}`,
				`"arn": true, "load_balancer_arn": true, "default_action": [{"target_group_arn": true}]`),
			formatChange("aws_ecs_service.web", "create", "null", `{"name": "web", "load_balancer": [{}]}`, `"load_balancer": [{"target_group_arn": true}]`))
		assertJSON(t, name, document.Plan.Waits, test.expected)
	}
}

func TestAnalyze_OrdersDefinitionsOfOneFamily(t *testing.T) {
	const codeFormat = "resource \"aws_ecs_task_definition\" \"a\" {}\nresource \"aws_ecs_task_definition\" \"b\" { %s }"
	const prefix = `[{"kind":"definition","resource":"aws_ecs_task_definition.b",`
	for name, test := range map[string]struct{ code, otherFamily, expected string }{
		"concurrent":       {fmt.Sprintf(codeFormat, ""), "web", prefix + `"ordered":false}]`},
		"ordered":          {fmt.Sprintf(codeFormat, "depends_on = [aws_ecs_task_definition.a]"), "web", prefix + `"ordered":true}]`},
		"no HCL":           {"", "web", prefix + `"unknown":"it is unknown if two definitions register its family at once; no HCL"}]`},
		"different family": {fmt.Sprintf(codeFormat, ""), "worker", `[]`},
	} {
		document := analyzePlan(t, "aws_ecs_task_definition.a", test.code,
			formatChange("aws_ecs_task_definition.a", "create", "null", `{"family": "web"}`, `"arn": true`),
			formatChange("aws_ecs_task_definition.b", "create", "null", `{"family": "`+test.otherFamily+`"}`, `"arn": true`))
		assertJSON(t, name, document.Plan.Waits, test.expected)
	}
}

var (
	attachedService = formatService(`"load_balancer": [{"target_group_arn": "` + groupARN + `", "container_name": "app", "container_port": 80}]`)
	webGroup        = `{"arn": "` + groupARN + `", "name": "web"}`
	webListener     = `{"arn": "` + elbPrefix + `listener/app/main/1/2", "load_balancer_arn": "` + elbPrefix + `loadbalancer/app/main/1",
		"default_action": [{"type": "forward", "target_group_arn": "` + groupARN + `"}]}`
)

func TestAnalyze_ListsUsersOfDeletedTargetGroup(t *testing.T) {
	const codeFormat = `
resource "aws_ecs_service" "web" {}
resource "aws_lb_target_group" "web" {}
resource "aws_lb_listener" "web" {
  default_action { target_group_arn = aws_lb_target_group.web.arn }
  lifecycle { create_before_destroy = %t }
}`
	const prefix = `[{"kind":"target_group","resource":"aws_lb_target_group.web",`
	const users = `"users":[{"resource":"aws_lb_listener.web","moves":true,"depends":true}]}]`
	for name, test := range map[string]struct {
		actions, after      string
		createBeforeDestroy bool
		expected            string
	}{
		"replace":                          {"delete create", webGroup, false, prefix + `"replaced":true,"keeps_name":true,"first":true,` + users},
		"create first":                     {"create delete", `{"name": "new"}`, false, prefix + `"replaced":true,"keeps_name":false,"first":false,` + users},
		"delete":                           {"delete", "null", false, prefix + `"replaced":false,"keeps_name":false,"first":true,` + users},
		"propagated create_before_destroy": {"delete", "null", true, prefix + `"replaced":false,"keeps_name":false,"first":false,` + users},
	} {
		document := analyzePlan(t, "aws_ecs_service.web", fmt.Sprintf(codeFormat, test.createBeforeDestroy),
			formatChange("aws_lb_target_group.web", test.actions, webGroup, test.after, ""),
			formatChange("aws_lb_listener.web", "update", webListener, strings.Replace(webListener, "web/1", "web/2", 1), ""),
			formatChange("aws_ecs_service.web", "no-op", attachedService, attachedService, ""))
		assertJSON(t, name, document.Plan.Deletions, test.expected)
	}
}

func TestAnalyze_ListsServiceAsUserOfDeletedResource(t *testing.T) {
	const registryARN = "arn:aws:servicediscovery:us-east-1:123456789012:service/srv-1"
	const suffix = `"replaced":false,"keeps_name":false,"users":[{"resource":"aws_ecs_service.web","moves":%t,"depends":false}]}]`
	for _, test := range []struct{ kind, address, attributes, serviceAttribute string }{
		{"cloud_map_service", "aws_service_discovery_service.a", `{"arn": "` + registryARN + `"}`, `"service_registries": [{"registry_arn": "` + registryARN + `"}]`},
		{
			"capacity_provider", "aws_ecs_capacity_provider.a", `{"arn": "` + ecsPrefix + `capacity-provider/spot", "name": "spot"}`,
			`"capacity_provider_strategy": [{"capacity_provider": "spot"}]`,
		},
	} {
		before := formatService(test.serviceAttribute)
		for after, moves := range map[string]bool{before: false, formatService(`"desired_count": 1`): true} {
			document := analyzePlan(t, "aws_ecs_service.web", "",
				formatChange(test.address, "delete", test.attributes, "null", ""), formatChange("aws_ecs_service.web", "update", before, after, ""))
			assertJSON(t, test.kind, document.Plan.Deletions, fmt.Sprintf(`[{"kind":%q,"resource":%q,`+suffix, test.kind, test.address, moves))
		}
	}
}

func TestAnalyze_OfflineTrafficIsUnknownOnlyIfGroupLosesRoute(t *testing.T) {
	for after, expected := range map[string]bool{webListener: false, strings.Replace(webListener, "web/1", "other/1", 1): true} {
		document := analyzePlan(t, "aws_ecs_service.web", "",
			formatChange("aws_lb_listener.web", "update", webListener, after, ""), formatChange("aws_ecs_service.web", "no-op", attachedService, attachedService, ""))
		if reason := document.Unknown[model.FactRoutes]; strings.Contains(reason, "needs AWS") != expected || len(document.Plan.Traffic) > 0 {
			t.Errorf("with the listener %s, the reason is %q and the traffic is %v", after, reason, document.Plan.Traffic)
		}
	}
}

func TestSplitCommonModule_ReturnsSiblingBlocks(t *testing.T) {
	for _, test := range []struct{ a, b, expected string }{
		{"x.a", "module.m.x.b", " x.a module.m"},
		{"module.m.module.n.x.a", "module.m.x.b", "module.m. module.n x.b"},
	} {
		if prefix, blockA, blockB := splitCommonModule(test.a, test.b); prefix+" "+blockA+" "+blockB != test.expected {
			t.Errorf("%s and %s: got %q, %q and %q, expected %q", test.a, test.b, prefix, blockA, blockB, test.expected)
		}
	}
}
