package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/result"
)

var (
	planWithSourceArguments = []string{"plan.json", "--source", "src"}
	grantRules              = []string{"secret-missing", "log-group-missing", "role-unusable", "execution-role-denied"}
)

// groupGrantResults maps each resource to its grantRules findings, as "LEVEL RULE: MESSAGE", and skips, as "skip: REASON".
func groupGrantResults(report *result.Report) map[string]string {
	results := map[string]string{}
	for _, finding := range report.Findings {
		if slices.Contains(grantRules, finding.Rule) {
			results[finding.Resource] += fmt.Sprintf("%s %s: %s\n", finding.Level, finding.Rule, finding.Message)
		}
	}
	for _, skip := range report.Skipped {
		if slices.Contains(grantRules, skip.Rule) {
			results[skip.Resource] += "skip: " + skip.Reason + "\n"
		}
	}
	return results
}

// scanNewGrantService scans only the service new-grant of the "launch" plan, and returns its grantRules results.
func (p *project) scanNewGrantService() string {
	p.t.Helper()
	const address = "aws_ecs_service.new_grant"
	return groupGrantResults(p.runScan(append(planWithSourceArguments, "--service", address)...).assertOutputContains(address).requireReport())[address]
}

func newEmptyAccount(t *testing.T) *awstest.AccountFixture {
	t.Helper()
	fixture, err := awstest.ParseFixture([]byte(`{"account": "123456789012", "region": "us-east-1", "roles": [], "secrets": [], "parameters": [], "logGroups": []}`))
	requireNoError(t, err)
	return fixture
}

func TestGrants_EvaluateEveryDeclarationStyleInInitialPlan(t *testing.T) {
	t.Parallel()
	p := newProject(t, "grants")
	p.startServer(newEmptyAccount(t))
	results := groupGrantResults(p.runScan(planWithSourceArguments...).assertExitCode(1).requireReport())
	services := regexp.MustCompile(`"address":"(module.\w+\[\\"(\w+)\\"\][\w.]*aws_ecs_service.this)"`).FindAllStringSubmatch(string(readFile(t, p.resolvePath("plan.json"))), -1)
	var transcript strings.Builder
	for _, match := range services {
		actual := results[strings.ReplaceAll(match[1], `\`, "")]
		if broken := strings.HasPrefix(match[2], "no_"); broken && !strings.HasPrefix(actual, "error") || !broken && actual != "" || strings.Count(actual, "\n") > 1 {
			t.Errorf("%s has %q", match[1], actual)
		}
		transcript.WriteString(actual)
	}
	assertMatchesGolden(t, "grants.txt", transcript.String())
	if calls := p.server.TakeCallCounts(); calls["iam:GetRole"]+calls["logs:DescribeLogGroups"] > 0 {
		t.Errorf("the scan read planned resources from AWS: %v", calls)
	}
}

func TestGrants_InitialPlanWithoutHCLOrAccountIsSkip(t *testing.T) {
	t.Parallel()
	p := newProject(t, "grants")
	p.startServer(newEmptyAccount(t))
	for resource, actual := range groupGrantResults(p.runScan("plan.json").requireReport()) {
		if !strings.HasPrefix(actual, "skip") && !strings.Contains(resource, "no_secret_by_name") { // that name is a literal in the plan
			t.Errorf("without HCL, %s has %s", resource, actual)
		}
	}
	p.editFile("plan.json", `"expressions":{"region":`, `"expressions":{"profile":{"constant_value":"prod"},"region":`)
	actual := groupGrantResults(p.runScan(planWithSourceArguments...).requireReport())[`module.service["no_secret_by_name"].aws_ecs_service.this`]
	if strings.Contains(actual, "secret-missing") || !strings.Contains(actual, "does not show its account") {
		t.Errorf("a parameter was looked for in an account that may be another: %s", actual)
	}
}

func TestExecutionRoleDenied_SnippetResolvesFinding(t *testing.T) {
	t.Parallel()
	p := newProject(t, "launch")
	const service = "aws_ecs_service.narrow_role"
	at := slices.IndexFunc(p.runScan(planWithSourceArguments...).requireReport().Findings, func(finding result.Finding) bool {
		if finding.Resource != service || finding.Rule != "execution-role-denied" {
			return false
		}
		fixture := p.loadFixture("aws.json")
		var statement any
		requireNoError(t, json.Unmarshal([]byte(finding.Snippet), &statement))
		for _, role := range fixture.Roles {
			role["Inline"].(map[string]any)["pasted"] = map[string]any{"Statement": statement}
		}
		p.startServer(fixture)
		return true
	})
	if actual := groupGrantResults(p.runScan(planWithSourceArguments...).requireReport())[service]; at < 0 || actual != "" {
		t.Errorf("finding %d became %q", at, actual)
	}
}

func TestStartupChecks_UnchangedPlanMakesOnlyCoreCalls(t *testing.T) {
	t.Parallel()
	p := newProject(t, "launch")
	plan := regexp.MustCompile(`(?m)^.*"actions":\["(create|update|delete)".*\n`).ReplaceAllString(string(readFile(t, p.resolvePath("plan.json"))), "")
	writeFile(t, p.resolvePath("plan.json"), strings.ReplaceAll(plan, ",\n]", "\n]"))
	if results := groupGrantResults(p.runScan(planWithSourceArguments...).requireReport()); len(results) > 0 {
		t.Errorf("got %v", results)
	}
	core, calls := listCoreActions(t), p.server.TakeCallCounts()
	for call := range calls {
		if !slices.Contains(core, call) && call != "sts:GetCallerIdentity" || calls["ecs:DescribeServices"] == 0 {
			t.Errorf("%s was called, of %v", call, calls)
		}
	}
}

func TestStartupChecks_SnapshotReplaysOrSkips(t *testing.T) {
	t.Parallel()
	p := newProject(t, "launch")
	live := groupGrantResults(p.runScan(append(planWithSourceArguments, "--record", "snapshot.json")...).requireReport())
	if replayed := groupGrantResults(p.runScan(append(planWithSourceArguments, "--snapshot", "snapshot.json")...).requireReport()); !maps.Equal(live, replayed) || len(live) < 5 {
		t.Errorf("live: %v\nreplayed: %v", live, replayed)
	}
	p.runScan(append(planWithSourceArguments, "--record", "old.json", "--skip-rule", strings.Join(grantRules, ","))...)
	report := p.runScan(append(planWithSourceArguments, "--snapshot", "old.json")...).assertExitCode(1).requireReport()
	if actual := groupGrantResults(report)["aws_ecs_service.absent_role"]; !strings.HasPrefix(actual, "skip") || len(report.Notices) != 1 {
		t.Errorf("got %q and the notices %q", actual, report.Notices)
	}
}

func TestSecretValueFrom_IsCheckedAndRedacted(t *testing.T) {
	t.Parallel()
	for name, edits := range map[string][]string{
		"pasted":    {`\"/platform/payments\"`, `\"canary-9Xz\"`},
		"sensitive": {`\"/platform/payments\"`, `\"/platform/canary\"`, `"after_sensitive":{}`, `"after_sensitive":{"container_definitions":true}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "launch")
			p.editFile("plan.json", edits...)
			if actual := groupGrantResults(p.runScan("plan.json").requireReport())["aws_ecs_service.bare_name"]; !strings.HasPrefix(actual, "error secret-missing") {
				t.Errorf("got %q", actual)
			}
			assertNoSecrets(t, collectAllOutputs(p, "plan.json", "--record", "out/snapshot"))
		})
	}
}

func TestSensitiveNameInARN_IsCheckedAndRedacted(t *testing.T) {
	t.Parallel()
	p := newProject(t, "launch")
	for _, file := range []string{"plan.json", "aws.json"} {
		p.editFile(file, ":shop/grant-removed", ":shop/canary-secret", `"shop/grant-removed`, `"shop/canary-secret`,
			"role/grant-removed", "role/canary-role", "/ecs/grant-removed", "/ecs/canary-logs")
	}
	p.editFile("aws.json", `"RoleName":"grant-removed"`, `"RoleName":"canary-role"`)
	p.editFile("plan.json", `"role":"grant-removed"`, `"role":"canary-role"`)
	lines := strings.Split(string(readFile(t, p.resolvePath("plan.json"))), "\n")
	for i, line := range lines {
		if regexp.MustCompile(`^{"address":"aws_(iam_role|secretsmanager_secret|cloudwatch_log_group)\.grant_removed"`).MatchString(line) {
			lines[i] = strings.NewReplacer(`"after_sensitive":{}`, `"after_sensitive":{"name":true}`, `"name":"grant-removed"`, `"name":"canary-role"`).Replace(line)
		}
	}
	writeFile(t, p.resolvePath("plan.json"), strings.Join(lines, "\n"))
	p.startServer(p.loadFixture("aws.json"))
	assertNoSecrets(t, collectAllOutputs(p, "plan.json", "--record", "out/snapshot"))
	actual := groupGrantResults(p.runScan("plan.json").requireReport())["aws_ecs_service.grant_removed"]
	replayed := groupGrantResults(p.runScan("plan.json", "--snapshot", "out/snapshot").requireReport())["aws_ecs_service.grant_removed"]
	if !strings.HasPrefix(actual, "error execution-role-denied") || replayed != actual && !strings.HasPrefix(replayed, "skip") {
		t.Errorf("got %q, and from the snapshot %q", actual, replayed)
	}
}

func TestSecretKMSKey_UsesLiveStateAndPolicy(t *testing.T) {
	t.Parallel()
	const keyARN, role = "arn:aws:kms:us-east-1:123456789012:key/1", "arn:aws:iam::123456789012:role/new-grant"
	formatKeyPolicy := func(principal string) string {
		return `{"Statement": {"Effect": "Allow", "Action": "kms:*", "Resource": "*", "Principal": {"AWS": "` + principal + `"}}}`
	}
	for expected, key := range map[string]map[string]any{
		"no policy allows it":                 {"Policy": formatKeyPolicy("arn:aws:iam::123456789012:root")},
		"a grant may let":                     {"Policy": formatKeyPolicy("123456789012"), "Grants": []any{map[string]any{"GranteePrincipal": role}}},
		"the key is disabled":                 {"Policy": formatKeyPolicy(role), "KeyState": "PendingDeletion"},
		"the key does not exist":              {"Aliases": nil},
		"no finding: its policy has the role": {"Policy": formatKeyPolicy(role)},
		"no finding: AWS manages it":          {"KeyManager": "AWS"},
	} {
		t.Run(expected, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "launch")
			p.editFile("aws.json", `"Name":"platform/payments"`, `"Name":"platform/payments","KmsKeyId":"alias/payments"`)
			fixture := p.loadFixture("aws.json")
			fixture.Keys = append(fixture.Keys, map[string]any{"Arn": keyARN, "Aliases": []any{"alias/payments"}, "KeyState": "Enabled"})
			maps.Copy(fixture.Keys[0], key)
			p.startServer(fixture)
			actual := p.scanNewGrantService()
			if expectsNoFinding := strings.HasPrefix(expected, "no finding"); expectsNoFinding && actual != "" || !expectsNoFinding && !strings.Contains(actual, expected) {
				t.Errorf("got %q", actual)
			}
		})
	}
}

func TestExecutionRoleDenied_RunningTasksLowerLevel(t *testing.T) {
	t.Parallel()
	for expected, age := range map[string]time.Duration{"warning": 2 * time.Hour, "note": time.Minute} {
		p := newProject(t, "launch")
		fixture := p.loadFixture("aws.json")
		var resources []string
		for _, service := range fixture.Services {
			if service["serviceName"] == "new-grant" {
				resources = append(resources, fmt.Sprintf(`{"mode": "managed", "type": "aws_ecs_service", "name": "web", "instances": [{"attributes":
					{"id": %q, "name": "new-grant", "cluster": %q, "task_definition": %q}}]}`, service["serviceArn"], service["clusterArn"], service["taskDefinition"]))
			}
		}
		writeFile(t, p.resolvePath("state"), `{"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "a", "resources": [`+strings.Join(resources, ",")+`]}`)
		for _, role := range fixture.Roles {
			delete(role, "Inline")
		}
		for _, task := range fixture.Tasks {
			task["startedAt"] = time.Now().Add(-age).Unix()
		}
		p.startServer(fixture)
		if actual := groupGrantResults(p.runScan("state").requireReport())["aws_ecs_service.web"]; !strings.HasPrefix(actual, expected+" execution-role-denied") {
			t.Errorf("with tasks of age %s, got %q", age, actual)
		}
	}
}

func TestExecutionRoleDenied_DetectsPolicyChangeOfExternalRole(t *testing.T) {
	t.Parallel()
	p := newProject(t, "launch")
	role := regexp.MustCompile(`(?m)^{"address":"aws_iam_role(_policy_attachment)?\.grant_removed".*"change".*\n`)
	plan := readFile(t, p.resolvePath("plan.json"))
	writeFile(t, p.resolvePath("plan.json"), role.ReplaceAll(plan, nil))
	if actual := groupGrantResults(p.runScan("plan.json").requireReport())["aws_ecs_service.grant_removed"]; !role.Match(plan) || !strings.HasPrefix(actual, "error execution-role-denied") {
		t.Errorf("got %q", actual)
	}
}

func TestNetwork_UnknownLaunchTypeIsSkip(t *testing.T) {
	t.Parallel()
	p := newProject(t, "checkout")
	p.editFile("plan.json", `"launch_type":"FARGATE",`, "", `["FARGATE"]`, `["EC2","FARGATE"]`)
	report := p.runScan("plan.json", "--offline").requireReport()
	if !slices.ContainsFunc(report.Skipped, func(skip result.Skip) bool {
		return skip.Rule == "network-unreachable" && strings.Contains(skip.Reason, "its cluster decides")
	}) {
		t.Errorf("got %v", report.Skipped)
	}
}

func TestLogGroupMissing_SkipDestroyAddsNoFinding(t *testing.T) {
	t.Parallel()
	p := newProject(t, "launch")
	p.editFile("plan.json", `"skip_destroy":false`, `"skip_destroy":true`)
	if actual := groupGrantResults(p.runScan(planWithSourceArguments...).requireReport())["aws_ecs_service.logs_renamed"]; actual != "" {
		t.Errorf("got %q", actual)
	}
}
