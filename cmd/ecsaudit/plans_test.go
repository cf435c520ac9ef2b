package main

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

const (
	ecsARNPrefix      = "arn:aws:ecs:us-east-1:123456789012:"
	oldTargetGroupARN = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/0123456789abcdef"
	webDefinition     = "aws_ecs_task_definition.web"
	webService        = "aws_ecs_service.web"
)

func mergeAttributes(base object, overrides ...any) object {
	merged := maps.Clone(base)
	for pair := range slices.Chunk(overrides, 2) {
		merged[pair[0].(string)] = pair[1]
	}
	return merged
}

func formatRevisionARN(number int) string {
	return fmt.Sprint(ecsARNPrefix, "task-definition/web:", number)
}

func newPlannedDefinition(image string) object {
	containers := fmt.Sprintf(`[{"name":"app","image":%q,"portMappings":[{"containerPort":80}]}]`, image)
	return object{"family": "web", "network_mode": "awsvpc", "memory": "512", "container_definitions": containers}
}

func newRegisteredDefinition(image string) object {
	return mergeAttributes(newPlannedDefinition(image), "arn", formatRevisionARN(1))
}

func newServiceAttributes(number int) object {
	return object{"id": ecsARNPrefix + "service/main/web", "name": "web", "cluster": "main", "task_definition": formatRevisionARN(number)}
}

// newChange returns an entry of resource_changes. Each of marks is the name of an unknown attribute or, with the prefix "!", of a sensitive one.
func newChange(address, actions string, before, after object, marks ...string) object {
	unknown, sensitive := object{}, object{}
	for _, mark := range marks {
		if attribute, isSensitive := strings.CutPrefix(mark, "!"); isSensitive {
			sensitive[attribute] = true
		} else {
			unknown[mark], after = true, mergeAttributes(after, mark, nil)
		}
	}
	block, isData := strings.CutPrefix(address, "data.")
	resourceType, name, _ := strings.Cut(block, ".")
	return object{"address": address, "mode": map[bool]string{true: "data", false: "managed"}[isData], "type": resourceType, "name": name, "change": object{
		"actions": strings.Fields(actions), "before": before, "after": after, "after_unknown": unknown,
		"before_sensitive": sensitive, "after_sensitive": sensitive,
	}}
}

func (p *project) writePlan(changes ...object) {
	p.t.Helper()
	plan, err := json.Marshal(object{"format_version": "1.2", "resource_changes": changes}, json.FormatNilMapAsNull(true))
	requireNoError(p.t, err)
	writeFile(p.t, p.resolvePath("plan.json"), plan)
}

func formatWebHCL(containers, taskDefinition string) string {
	return fmt.Sprintf("resource \"aws_ecs_task_definition\" \"web\" {\n  container_definitions = %s\n}\n"+
		"resource \"aws_ecs_service\" \"web\" {\n  task_definition = %s\n}\n", containers, taskDefinition)
}

func TestInputOrder_DoesNotChangeFindings(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	search := mergeAttributes(newServiceAttributes(1), "id", ecsARNPrefix+"service/shop/search", "name", "search", "cluster", "shop")
	unchanged := newChange("aws_ecs_service.search", "no-op", search, search)
	for _, finding := range p.runScan().requireReport().Findings {
		if finding.Rule == "target-group-missing" {
			unchanged["module_address"], _, _ = strings.Cut(finding.Resource, ".aws_ecs_service.")
			unchanged["name"] = finding.Resource[strings.LastIndex(finding.Resource, ".")+1:]
		}
	}
	p.writePlan(unchanged)
	p.runScan("plan.json").assertOutputContains(`"level": "warning"`, "target-group-missing")
	assertEqualLines(t, p.runScan("plan.json", "terraform.tfstate").listFindings(), p.runScan("terraform.tfstate", "plan.json").listFindings())
}

func TestClassicLoadBalancer_IsMissingUnlessPlanned(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	attached := mergeAttributes(newServiceAttributes(1), "load_balancer", []object{{"elb_name": "front", "container_name": "app", "container_port": 80}})
	changes := []object{
		newChange(webDefinition, "no-op", newRegisteredDefinition("app:1.0.0"), newRegisteredDefinition("app:1.0.0")),
		newChange(webService, "create", nil, mergeAttributes(attached, "name", "front", "cluster", ecsARNPrefix+"cluster/shop"), "id"),
	}
	p.writePlan(changes...)
	p.runScan("plan.json").assertExitCode(1).assertOutputContains("Classic load balancer front, which does not exist")
	p.writePlan(append(changes, newChange("aws_elb.front", "create", nil, object{"name": "front"}))...)
	p.runScan("plan.json").assertExitCode(0)
}

func TestPlans_EdgeCasesProduceExpectedFindings(t *testing.T) {
	t.Parallel()
	const replace, definitionARN = "delete create", webDefinition + ".arn"
	unchangedService := newChange(webService, "no-op", newServiceAttributes(1), newServiceAttributes(1))
	unchanged := newChange(webDefinition, "no-op", newRegisteredDefinition("app:1.0.0"), newRegisteredDefinition("app:1.0.0"))
	revertedService := newChange(webService, "update", newServiceAttributes(2), newServiceAttributes(1))
	unknownContainers := newChange(webDefinition, replace, newRegisteredDefinition("app:1.0.0"), newPlannedDefinition(""), "container_definitions")
	group := object{"arn": oldTargetGroupARN, "name": "web", "target_type": "ip"}
	attachment := []object{{"target_group_arn": oldTargetGroupARN, "container_name": "app", "container_port": 80}}
	taskSet := object{"service": "web", "cluster": "main", "task_definition": formatRevisionARN(1), "load_balancer": attachment}
	external := mergeAttributes(newServiceAttributes(1), "task_definition", nil, "deployment_controller", []object{{"type": "EXTERNAL"}})
	balanced := mergeAttributes(newServiceAttributes(1), "load_balancer", attachment)

	for name, test := range map[string]struct {
		changes []object
		hcl     string
		// findings holds the expected rule IDs, and skips holds substrings of the expected skip reasons.
		findings, skips []string
	}{
		"a definition renamed without moved": {
			changes: []object{
				newChange("aws_ecs_task_definition.old", "delete", newRegisteredDefinition("app:1.0.0"), nil),
				newChange(webDefinition, "create", nil, newPlannedDefinition("app:2.0.0")), unchangedService,
			},
			hcl: formatWebHCL(`"[]"`, definitionARN), findings: []string{"task-definition-change-ignored"},
		},
		"a literal revision of a definition that is replaced": {
			changes: []object{newChange(webDefinition, replace, newRegisteredDefinition("app:1.0.0"), newPlannedDefinition("app:2.0.0")), unchangedService},
			hcl:     formatWebHCL(`"[]"`, `"web:1"`), findings: []string{"task-definition-change-ignored"},
		},
		"unknown containers": {changes: []object{unknownContainers, unchangedService}, findings: []string{"task-definition-change-ignored"}},
		"unknown containers and a deferred read": {
			changes: []object{unknownContainers, unchangedService, newChange("data.aws_region.this", "read", nil, object{}, "name")},
			skips:   []string{"the changes to the task definition are unknown"},
		},
		"a revision passed through terraform_data": {
			changes: []object{unchanged, revertedService, newChange("terraform_data.arn", "no-op", object{}, object{"output": formatRevisionARN(1)})},
			hcl:     formatWebHCL(`"[]"`, "terraform_data.arn.output") + `resource "terraform_data" "arn" {}`, findings: []string{"plan-reverts-deployment"},
		},
		"coalesce that always takes the definition": {
			changes: []object{unchanged, revertedService}, hcl: formatWebHCL(`"[]"`, `coalesce(null, `+definitionARN+`, "web")`), findings: []string{"plan-reverts-deployment"},
		},
		"a lower revision without a definition": {changes: []object{revertedService}, skips: []string{"it is unknown if you want that"}},
		"a network mode that is left out": {
			changes: []object{
				newChange(webDefinition, replace, newRegisteredDefinition("app:1.0.0"), newPlannedDefinition("app:1.0.0"), "network_mode"),
				newChange("aws_lb_target_group.web", "no-op", group, group), newChange(webService, "update", balanced, balanced, "task_definition"),
			},
			hcl: formatWebHCL(`"[]"`, definitionARN), findings: []string{"target-group-mismatch"},
		},
		"a group destroyed with its task set": {changes: []object{
			unchanged, newChange(webService, "no-op", external, external), newChange("aws_lb_target_group.web", "delete", group, nil),
			newChange("aws_ecs_task_set.web", replace, taskSet, mergeAttributes(taskSet, "load_balancer", nil)),
		}},
		"two containers with unknown names": {
			changes:  []object{unknownContainers, newChange(webService, "update", newServiceAttributes(1), newServiceAttributes(1), "task_definition")},
			hcl:      formatWebHCL(`jsonencode([for image in ["a", "b"] : { name = uuid(), image = image }])`, definitionARN),
			findings: []string{"mutable-image-tag", "mutable-image-tag"},
		},
		"a sensitive image in containers that become unknown": {
			changes: []object{
				newChange(webDefinition, replace, newRegisteredDefinition("app:canary-1"), newPlannedDefinition(""), "container_definitions", "!container_definitions"),
				newChange(webService, "update", newServiceAttributes(1), newServiceAttributes(1), "task_definition"),
			},
			hcl: formatWebHCL(`jsonencode([{ name = uuid(), image = "app:${sensitive("x")}" }])`, definitionARN), skips: []string{"unknown or sensitive"},
		},
		"a service of another resource type": {
			changes: []object{newChange("awscc_ecs_service.web", "create", nil, object{})}, skips: []string{"its task definition is unknown"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			p.writePlan(test.changes...)
			if test.hcl != "" {
				writeFile(t, p.resolvePath("main.tf"), test.hcl)
			}
			output := p.runScan("plan.json", "--offline").assertOutputContains(test.skips...)
			var rules []string
			for _, line := range output.listFindings() {
				rules = append(rules, strings.Fields(line)[1])
			}
			assertEqualLines(t, rules, test.findings)
			p.runCommand("input", "plan.json", "--offline").assertExitCode(0)
		})
	}
}
