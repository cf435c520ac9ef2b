package main

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ecsaudit/internal/proptest"
	"ecsaudit/scanner/result"
)

// listChanges formats each entry of the report's Changes and Related, with its differing fields.
func (r commandResult) listChanges() (lines []string) {
	r.t.Helper()
	report := r.requireReport()
	for _, change := range slices.Concat(report.Changes, report.Related) {
		line := string(change.Action) + map[bool]string{true: "?"}[change.Uncertain] + " " + change.Name
		for _, field := range change.Differences {
			if change.Action != result.Create {
				line += fmt.Sprintf("; %s %s > %s%s", field.Path, field.Before, field.After, map[bool]string{true: " unshipped"}[field.NotDeployed])
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func setContainers(values object, containers string) object {
	return mergeAttributes(values, "container_definitions", containers)
}

func TestChangeSummary_ClassifiesPlanChanges(t *testing.T) {
	t.Parallel()
	const (
		replace = "delete create"
		release = "containers.app.image app:1.0.0 > app:1.1.0"
		newARN  = "(known after apply)"
	)
	running := newServiceAttributes(1)
	unchangedDefinition := newChange(webDefinition, "no-op", newRegisteredDefinition("app:1.0.0"), newRegisteredDefinition("app:1.0.0"))
	newRevision := newChange(webDefinition, replace, newRegisteredDefinition("app:1.0.0"), newPlannedDefinition("app:1.1.0"), "arn")
	updatedService := newChange(webService, "update", running, running, "task_definition")
	unchangedService := newChange(webService, "no-op", running, running)
	updateService := func(base object, overrides ...any) []object {
		return []object{unchangedDefinition, newChange(webService, "update", base, mergeAttributes(base, overrides...))}
	}
	network := func(subnets ...string) []object { return []object{{"subnets": subnets}} }
	forced, byCodeDeploy := mergeAttributes(running, "force_new_deployment", true), mergeAttributes(running, "deployment_controller", []object{{"type": "CODE_DEPLOY"}})
	deferredRead := newChange("data.aws_ecs_task_definition.web", "read", nil, object{})
	target := func(revision string, overrides ...any) object {
		return mergeAttributes(object{"rule": "nightly", "target_id": "run", "arn": ecsARNPrefix + "cluster/main", "ecs_target": []object{{"task_definition_arn": revision}}}, overrides...)
	}
	const targetAddress, family = "aws_cloudwatch_event_target.nightly", ecsARNPrefix + "task-definition/web"
	rule := object{"name": "nightly", "schedule_expression": "rate(1 day)"}

	for name, test := range map[string]struct {
		plan           []object
		expected       []string
		expectedOutput string
	}{
		"nothing":                     {[]object{unchangedDefinition, unchangedService}, nil, "What this apply deploys: nothing."},
		"a release":                   {[]object{newRevision, updatedService}, []string{"deploy web; " + release}, "app: image 1.0.0 → 1.1.0"},
		"a revision that is not used": {[]object{newRevision, unchangedService}, []string{"unshipped web; " + release + " unshipped"}, "It stays on web:1."},
		"a deployment that leaves the new revision out": {
			[]object{newRevision, newChange(webService, "update", running, mergeAttributes(running, "platform_version", "1.4.0"))},
			[]string{"deploy web; " + release + " unshipped; platform_version (unset) > 1.4.0"}, "app (not deployed): image",
		},
		"CodeDeploy": {
			[]object{newRevision, newChange(webService, "update", byCodeDeploy, byCodeDeploy, "task_definition")},
			[]string{"unshipped web; " + release + " unshipped"}, "Only CodeDeploy",
		},
		"a revision that is read late": {[]object{unchangedDefinition, deferredRead, updatedService}, []string{"deploy? web; task_definition web:1 > " + newARN}, "may deploy"},
		"an earlier revision": {
			[]object{unchangedDefinition, newChange(webService, "update", newServiceAttributes(2), running)}, []string{"deploy web; task_definition web:2 > web:1"}, "What is in web:2 was not read.",
		},
		"unknown containers": {
			[]object{newChange(webDefinition, replace, newRegisteredDefinition("app:1.0.0"), newPlannedDefinition(""), "arn", "container_definitions"), updatedService},
			[]string{"deploy web; containers (present) > " + newARN}, "task: containers known after apply",
		},
		"variables and containers": {
			[]object{newChange(webDefinition, replace,
				setContainers(newRegisteredDefinition(""), `[{"name":"app","image":"a:1","environment":[{"name":"A","value":"canary1"},{"name":"B","value":"canary"}]},{"name":"old","image":"o:1"}]`),
				setContainers(newPlannedDefinition(""), `[{"name":"app","image":"a:1","environment":[{"name":"A","value":"canary2"},{"name":"C","value":"canary"}]}]`), "arn"), updatedService},
			[]string{"deploy web; containers.app.environment.A (withheld) > (withheld); containers.app.environment.B (withheld) > (unset); " +
				"containers.app.environment.C (unset) > (withheld); containers.old (present) > (unset)"},
			"app: variable A changed; variable B removed; variable C added",
		},
		"a count":           {updateService(mergeAttributes(running, "desired_count", 2), "desired_count", 0), []string{"update web; desired_count 2 > 0"}, "desired count 2 → 0"},
		"a count from zero": {updateService(mergeAttributes(running, "desired_count", 0), "desired_count", 2), []string{"deploy web; desired_count 0 > 2"}, "desired count 0 → 2"},
		"a new percentage of zero": {
			updateService(running, "deployment_minimum_healthy_percent", 0), []string{"update web; deployment_minimum_healthy_percent (unset) > 0"}, "(unset) → 0",
		},
		"a new weight of zero": {
			updateService(running, "capacity_provider_strategy", []object{{"weight": 0, "base": 0}}), []string{"update web; capacity_provider_strategy.weight (unset) > 0"}, "",
		},
		"a subnet": {
			updateService(mergeAttributes(running, "network_configuration", network("b")), "network_configuration", network("b", "a")),
			[]string{"deploy web; network_configuration.subnets b > a, b"}, "subnets a added",
		},
		"Service Connect": {
			updateService(running, "service_connect_configuration", []object{{"log_configuration": []object{{"options": object{"token": "canary"}}}}}),
			[]string{"deploy web; service_connect_configuration.log_configuration.options.token (unset) > (withheld)"}, "token added",
		},
		"triggers alone":    {updateService(running, "triggers", object{"at": "canary"}), []string{"update web; triggers.at (unset) > (withheld)"}, ""},
		"triggers by force": {updateService(forced, "triggers", object{"at": "canary"}), []string{"deploy web; triggers.at (unset) > (withheld)"}, "force_new_deployment is set"},
		"a tag by force":    {updateService(forced, "tags", object{"team": "a"}), []string{"update web; tags.team (unset) > a"}, "tag team"},
		"a sensitive count": {
			[]object{unchangedDefinition, newChange(webService, "update", mergeAttributes(running, "desired_count", 2), mergeAttributes(running, "desired_count", 3), "!desired_count")},
			[]string{"update web; desired_count (withheld) > (withheld)"}, "desired count changed",
		},
		"destroy, then create": {[]object{unchangedDefinition, newChange(webService, replace, running, mergeAttributes(running, "name", "www"), "id")}, []string{"replace web; name web > www"}, "destroyed first"},
		"create, then destroy": {[]object{unchangedDefinition, newChange(webService, "create delete", running, mergeAttributes(running, "name", "www"), "id")}, []string{"replace web; name web > www"}, "created first"},
		"a rename without moved": {
			[]object{unchangedDefinition, newChange("aws_ecs_service.old", "delete", running, nil), newChange(webService, "create", nil, running, "id")},
			[]string{"replace web"}, "destroyed as aws_ecs_service.old",
		},
		"moved":     {[]object{unchangedDefinition, mergeAttributes(unchangedService, "previous_address", "aws_ecs_service.old")}, []string{"move web"}, "What this apply deploys: nothing."},
		"forgotten": {[]object{unchangedDefinition, newChange(webService, "forget", running, nil)}, []string{"forget web"}, "It keeps running"},
		"destroyed": {[]object{newChange(webDefinition, "delete", newRegisteredDefinition("app:1.0.0"), nil), newChange(webService, "delete", running, nil)}, []string{"destroy web"}, ""},
		"a sensitive name that is destroyed": {
			[]object{newChange(targetAddress, "delete", target(formatRevisionARN(1), "rule", "canary"), nil, "!rule")}, []string{"destroy " + targetAddress}, "",
		},
		"a definition alone": {[]object{newRevision}, []string{"register " + webDefinition + "; " + release}, "Also in this apply"},
		"an Express service": {
			[]object{newChange(expressTypes[0]+".web", "update", newExpressService(expressTypes[0], "app:1"), mergeAttributes(newExpressService(expressTypes[0], "app:2"), "memory", "1024"))},
			[]string{"deploy web; containers.Main.image app:1 > app:2; memory 512 > 1024"}, "Main",
		},
		"a cluster": {
			[]object{newChange("aws_ecs_cluster.main", "update", object{"name": "main"}, object{"name": "main", "tags": object{"team": "a"}})},
			[]string{"update aws_ecs_cluster.main; tags.team (unset) > a"}, "",
		},
		"a scheduled task that follows its family": {
			[]object{newRevision, newChange(targetAddress, "no-op", target(family), target(family))}, []string{"deploy nightly; " + release}, "nightly (scheduled)",
		},
		"a scheduled task on one revision": {
			[]object{newRevision, newChange(targetAddress, "no-op", target(formatRevisionARN(1)), target(formatRevisionARN(1)))}, []string{"unshipped nightly; " + release + " unshipped"}, "",
		},
		"a schedule and its input": {
			[]object{
				unchangedDefinition, newChange(targetAddress, "update", target(family), target(family, "input", "canary")),
				newChange("aws_cloudwatch_event_rule.nightly", "update", rule, mergeAttributes(rule, "schedule_expression", "rate(1 hour)")),
			},
			[]string{"update nightly; input (unset) > (withheld); schedule_expression rate(1 day) > rate(1 hour)"}, "rate(1 day) → rate(1 hour)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			p.writePlan(test.plan...)
			assertEqualLines(t, p.runScan("plan.json", "--offline", "--format", "table=table", "--format", "markdown=comment").listChanges(), test.expected)
			table := string(readFile(t, p.resolvePath("table")))
			if !strings.HasPrefix(table, "What this apply deploys") || !strings.Contains(table, test.expectedOutput) {
				t.Errorf("the table lacks %q:\n%s", test.expectedOutput, table)
			}
			assertNoSecrets(t, map[string]string{"table": table, "comment": string(readFile(t, p.resolvePath("comment")))})
		})
	}
}

func TestChangeSummary_UsesHCLForUnknownValues(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	updatedService := newChange(webService, "update", newServiceAttributes(1), newServiceAttributes(1), "task_definition")
	before := setContainers(newRegisteredDefinition(""), `[{"name":"app","image":"app:1.0.0"}]`)
	writeFile(t, p.resolvePath("main.tf"), "variable \"token\" { sensitive = true }\nresource \"aws_sqs_queue\" \"jobs\" {}\n"+
		formatWebHCL(`jsonencode([{ name = "app", image = "app:1.1.0", environment = [{ name = "QUEUE", value = "canary-${aws_sqs_queue.jobs.url}" }] }])`, webDefinition+".arn"))
	p.writePlan(newChange(webDefinition, "delete create", before, newPlannedDefinition(""), "arn", "container_definitions"), updatedService)
	assertEqualLines(t, p.runScan("plan.json", "--offline").listChanges(),
		[]string{"deploy web; containers.app.environment.QUEUE (unset) > (known after apply); containers.app.image app:1.0.0 > app:1.1.0"})

	p.editFile("main.tf", `"canary-${aws_sqs_queue.jobs.url}"`, "var.token")
	after := setContainers(newPlannedDefinition(""), `[{"name":"app","image":"app:1.1.0","environment":[{"name":"QUEUE","value":"canary"}]}]`)
	p.writePlan(newChange(webDefinition, "delete create", before, after, "arn", "!container_definitions"), updatedService)
	p.runCommand("scan", "plan.json", "--offline").assertOutputContains("app: image 1.0.0 → 1.1.0; variable QUEUE added")

	// Without HCL, the sensitive part of container_definitions is unknown.
	p = newProject(t, "")
	after = setContainers(after, `[{"name":"app","image":"app:canary"},{"name":"side","image":"canary","user":"canary","privileged":true}]`)
	p.writePlan(newChange(webDefinition, "delete create", before, after, "arn", "!container_definitions"), updatedService)
	assertNoSecrets(t, collectAllOutputs(p, "plan.json", "--offline"))
	assertEqualLines(t, p.runScan("plan.json", "--offline").listChanges(), []string{
		"deploy web; containers.app.image (withheld) > (withheld); containers.side (unset) > (present); containers.side.image (unset) > (withheld)",
	})
}

func TestChangeSummary_MatchesGoldenOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pull-request")
	p.env = append(p.env, "COLUMNS=80")
	arguments := []string{"plan.json", "--source", "src"}
	output := p.runScan(append(arguments, "--format", "table=table", "--format", "markdown=comment")...)
	table, _, _ := strings.Cut(string(readFile(t, p.resolvePath("table"))), "\n  error")
	assertMatchesGolden(t, "changes-80.table", table)
	comment, _, _ := strings.Cut(string(readFile(t, p.resolvePath("comment"))), "**Findings**")
	assertMatchesGolden(t, "changes.markdown", comment)

	assertEqualLines(t, p.runScan(append(arguments, "--skip-rule", "plan-reverts-deployment", "--skip-rule", "plan-stops-service")...).listChanges(), output.listChanges())
	assertEqualLines(t, p.runScan(append(arguments, "--service", "retired")...).listChanges(), []string{"destroy retired"})
}

func TestReport_ListsUnchangedResourcesLast(t *testing.T) {
	t.Parallel()
	const heading = "Findings about what this plan does not touch"
	p := newProject(t, "launch")
	report := p.runScan("plan.json", "--source", "src", "--format", "table=table").requireReport()
	_, unchangedSection, _ := strings.Cut(string(readFile(t, p.resolvePath("table"))), heading)
	for _, finding := range report.Findings {
		listed := slices.ContainsFunc(slices.Concat(report.Changes, report.Related), func(change result.Change) bool { return change.Resource == finding.Resource })
		if listed == finding.Unchanged || finding.Level > result.Note && finding.Unchanged != strings.Contains(unchangedSection, finding.Resource+"\n") {
			t.Errorf("%s of %s is in the wrong section", finding.Rule, finding.Resource)
		}
	}
	if !slices.ContainsFunc(report.Related, func(change result.Change) bool {
		return change.Action == result.Affect && change.Name == "grant-removed"
	}) {
		t.Error("a service whose role changes is not listed")
	}

	p = newProject(t, "")
	p.writePlan(newChange(webDefinition, "no-op", newRegisteredDefinition("app:latest"), newRegisteredDefinition("app:latest")), newChange(webService, "no-op", newServiceAttributes(1), newServiceAttributes(1)))
	p.runCommand("scan", "plan.json", "--offline").assertOutputContains(heading + "\n─")
	p.runCommand("scan", "plan.json", "--offline", "--format", "markdown").assertExitCode(0).assertOutputContains("<details><summary>" + heading + ": 1 warning")
	p.runCommand("scan", "plan.json", "--offline", "--format", "markdown", "--fail-on", "warning").assertExitCode(1).assertOutputContains("<details open><summary>" + heading)
}

func TestChangeSummary_HandlesTargetedAndRefreshOnlyPlans(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	writePlanWithPriorState := func(changes ...object) {
		service := object{"address": webService, "mode": "managed", "type": "aws_ecs_service", "name": "web", "values": newServiceAttributes(1)}
		plan, err := json.Marshal(object{
			"format_version": "1.2", "resource_changes": changes, "prior_state": object{"values": object{"root_module": object{"resources": []object{service}}}},
		})
		requireNoError(t, err)
		writeFile(t, p.resolvePath("plan.json"), plan)
	}
	writePlanWithPriorState(newChange(webDefinition, "delete create", newRegisteredDefinition("app:1.0.0"), newPlannedDefinition("app:1.1.0"), "arn"))
	p.runCommand("scan", "plan.json", "--offline").assertOutputContains("unshipped  web", "It stays on web:1: it is not in the plan.")
	writePlanWithPriorState()
	p.runCommand("scan", "plan.json", "--offline").assertOutputContains("What this apply deploys: nothing.")
}

func TestChangeSummary_RedactsSecrets(t *testing.T) {
	t.Parallel()
	proptest.Check(t, 5, func(generator *rapid.T) {
		sensitive := rapid.Bool().Draw(generator, "sensitive")
		containers := func(names ...string) string {
			var list []object
			for _, name := range names {
				list = append(list, mergeAttributes(drawContainer(generator, name, "1.4.0", sensitive), "name", name))
			}
			text, err := json.Marshal(list)
			requireNoError(t, err)
			return string(text)
		}
		marks := []string{"arn"}
		if sensitive {
			marks = append(marks, "!container_definitions")
		}
		p := newProject(t, "")
		p.writePlan(newChange(webDefinition, "delete create", setContainers(newRegisteredDefinition(""), containers("app", "old")), setContainers(newPlannedDefinition(""), containers("app", "new")), marks...),
			newChange(webService, "update", newServiceAttributes(1), newServiceAttributes(1), "task_definition"))
		outputs := collectAllOutputs(p, "plan.json", "--offline")
		if assertNoSecrets(t, outputs); !strings.Contains(outputs["table"], "new: new container") {
			t.Errorf("the change is not listed:\n%s", outputs["table"])
		}
	})
}

func TestChangeSummary_IsEmptyForState(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.runScan().assertOutputContains(`"changes": []`)
	if table := p.runCommand("scan").stdout; strings.Contains(table, "this apply") || strings.Contains(table, "this plan") {
		t.Errorf("the table mentions a plan:\n%s", table)
	}
}

func TestChangeSummary_DisambiguatesEqualNames(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	for _, cluster := range []string{"blue", "green"} {
		p.writePlan(newChange(webService, "delete", mergeAttributes(newServiceAttributes(1), "cluster", cluster, "id", ecsARNPrefix+"service/"+cluster+"/web"), nil))
		writeFile(t, p.resolvePath(cluster), readFile(t, p.resolvePath("plan.json")))
	}
	p.runCommand("scan", "blue", "green", "--offline").assertOutputContains("web (blue), web (green)")
}

func TestChangeSummary_TruncatesLargePlanAndKeepsErrors(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	var plan []object
	for i := range 1000 {
		name := fmt.Sprintf("svc%d", i)
		service := object{"id": ecsARNPrefix + "service/main/" + name, "name": name + "|<b>@all\x1b[2J", "cluster": "main", "desired_count": 1}
		plan = append(plan, newChange("aws_ecs_service."+name, "update", service, mergeAttributes(service, "desired_count", i+2, "tags", object{"<img>\n::error::": "*x*"})))
	}
	p.writePlan(append(plan, newChange(webDefinition, "create", nil, mergeAttributes(newPlannedDefinition("app:latest"), "cpu", "3", "requires_compatibilities", []string{"FARGATE"}), "arn"))...)
	p.runScan("plan.json", "--offline", "--format", "table=table", "--format", "markdown=comment").assertExitCode(1)
	comment, table := string(readFile(t, p.resolvePath("comment"))), string(readFile(t, p.resolvePath("table")))
	visible, _, _ := strings.Cut(comment, "<details>")
	if len(comment) > 65_536 || strings.Count(visible, "\n") > 15 || !strings.Contains(comment, "🔴") || !strings.Contains(comment, "more** did not fit") {
		t.Errorf("the comment has %d bytes, and opens with:\n%s", len(comment), visible)
	}
	if strings.Contains(comment, "<img>") || strings.Contains(comment+table, "\x1b") || strings.Contains(comment+table, "\n::") || !strings.Contains(table, "and 970 more") {
		t.Errorf("a name is not escaped, or the list is not truncated:\n%.2000s", table)
	}
}
