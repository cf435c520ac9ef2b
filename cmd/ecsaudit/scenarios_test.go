package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/result"
)

type scenario struct{ name, dir, arguments string }

var scenarios = []scenario{
	{"estate", "estate", "terraform.tfstate --source src --sweep"},
	{"estate-refreshed", "estate", "refreshed.tfstate --source src"},
	{"estate-without-hcl", "estate", "terraform.tfstate"},
	{"estate-offline", "estate", "terraform.tfstate --source src --offline"},
	{"estate-pulumi", "estate", "pulumi.json"},
	{"pull-request", "pull-request", "plan.json --source src"},
	{"pull-request-without-hcl", "pull-request", "plan.json"},
	{"pull-request-bare", "pull-request", "plan.json --offline"},
	{"first-apply", "first-apply", "plan.json --source src"},
	{"first-apply-without-hcl", "first-apply", "plan.json"},
	{"applies", "applies", "plan.json --source src"},
	{"applies-offline", "applies", "plan.json --offline"},
	{"new-balancer", "new-balancer", "plan.json --source src --offline"},
	{"insecure", "insecure", "--pack security"},
	{"refused", "refused", "plan.json --source src --offline"},
	{"managed-twice", "shop", "terraform.tfstate other.tfstate --offline"},
	{"checkout", "checkout", "plan.json --offline"},
	{"launch", "launch", "plan.json --source src"},
	{"launch-offline", "launch", "plan.json --source src --offline"},
	{"incidents", "incidents", "terraform.tfstate"},
	{"paths-offline", "paths", "plan.json --source src --offline"},
	{"schedules", "schedules", "terraform.tfstate --source src"},
	{"schedules-plan", "schedules", "plan.json --source src"},
	{"schedules-first-plan", "schedules", "first-plan.json --source src --offline"},
}

func (s scenario) newProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, s.dir)
	if s.name == "managed-twice" {
		writeFile(t, p.resolvePath("other.tfstate"), readFile(t, p.resolvePath("terraform.tfstate")))
		p.editFile("other.tfstate", `"lineage": "`, `"lineage": "other-`)
	}
	return p
}

// timestampPattern matches the times in messages, which vary because awstest shifts fixtures to the current time.
var timestampPattern = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d UTC`)

// formatTranscript prints each finding of report, except that skips and the two most frequent notes are only counted.
func formatTranscript(report *result.Report) string {
	var text strings.Builder
	counts := map[string]int{}
	for _, finding := range report.Findings {
		if finding.Rule == "rollback-unreported" || finding.Rule == "circuit-breaker-off" {
			counts["note "+finding.Rule]++
			continue
		}
		fmt.Fprintf(&text, "%s %s %s %s:%d\n    %s\n", finding.Level, finding.Rule, finding.Resource,
			finding.Location.File, finding.Location.Line, timestampPattern.ReplaceAllString(finding.Message, "(time)"))
		if finding.Cause != "" {
			fmt.Fprintf(&text, "    Cause: %s\n", timestampPattern.ReplaceAllString(finding.Cause, "(time)"))
		}
	}
	for _, skip := range report.Skipped {
		counts["skipped "+skip.Rule+": "+skip.Reason]++
	}
	for _, line := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "%3d x %s\n", counts[line], line)
	}
	return text.String()
}

func TestScenarios_FindingsMatchGoldenAndCoverEveryRule(t *testing.T) {
	t.Parallel()
	var firedRules sync.Map
	var scenarioCount atomic.Int32
	t.Run("scenario", func(t *testing.T) {
		for _, test := range scenarios {
			t.Run(test.name, func(t *testing.T) {
				t.Parallel()
				p := test.newProject(t)
				scenarioCount.Add(1)
				output := p.runInNewProcess(strings.Fields("scan --format json " + test.arguments)...)
				report := output.requireReport()
				output.assertExitCode(min(report.Summary.Errors, 1))
				assertMatchesGolden(t, test.name+".txt", formatTranscript(report))
				for _, finding := range report.Findings {
					firedRules.Store(finding.Rule, true)
				}
				if strings.Contains(test.arguments, "--offline") && p.server != nil && len(p.server.TakeCallCounts()) > 0 {
					t.Error("an offline scan called AWS")
				}
			})
		}
	})
	if int(scenarioCount.Load()) < len(scenarios) { // -run selected a subset
		return
	}
	catalog, err := policy.LoadCatalog()
	requireNoError(t, err)
	for _, rule := range catalog.Rules() {
		if _, ok := firedRules.Load(rule.ID); !ok {
			t.Errorf("%s fires in no scenario", rule.ID)
		}
	}
}

func TestStateFormats_RawAndJSONProduceSameReport(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	p.runScan("terraform.tfstate", "--record", "snapshot.json").assertExitCode(1)
	scan := func(name string) []string {
		writeFile(t, p.resolvePath("input"), readFile(t, p.resolvePath(name)))
		return strings.Split(p.runScan("input", "--source", "src", "--snapshot", "snapshot.json").assertExitCode(1).assertOutputContains("revision-drift").stdout, "\n")
	}
	assertEqualLines(t, scan("state.json"), scan("terraform.tfstate"))
}

func TestScenarios_EveryCommandFormatAndSnapshot(t *testing.T) {
	t.Parallel()
	for _, test := range scenarios {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			p, arguments := test.newProject(t), strings.Fields(test.arguments)
			if slices.Contains(arguments, "--offline") || p.server == nil {
				assertNoSecrets(t, collectAllOutputs(p, arguments...))
				return
			}
			p.runCommand(append([]string{"iam-policy"}, arguments...)...).assertExitCode(0)
			outputs := collectAllOutputs(p, slices.Concat(arguments, []string{"--record", "out/snapshot"})...)
			assertNoSecrets(t, outputs)
			p.server.TakeCallCounts()
			replayed := p.runScan(slices.Concat(arguments, []string{"--pack", "security", "--snapshot", "out/snapshot"})...)
			replayed.assertExitCode(min(replayed.requireReport().Summary.Errors, 1))
			actual, skips := replayed.listFindings(), replayed.requireReport().Skipped
			expected := slices.DeleteFunc(newCommandResult(t, 0, outputs["json"], "").listFindings(), func(finding string) bool {
				// This service's containers are a Pulumi secret. Snapshots omit them, so those checks must be skipped.
				return strings.HasSuffix(finding, "::commit_tag") && !slices.Contains(actual, finding) &&
					slices.ContainsFunc(skips, func(skip result.Skip) bool { return strings.HasSuffix(finding, " "+skip.Rule+" "+skip.Resource) })
			})
			assertEqualLines(t, actual, expected)
			if calls := p.server.TakeCallCounts(); len(calls) > 0 {
				t.Errorf("a scan of a snapshot called %v", calls)
			}
		})
	}
}

func TestFingerprint_IsStableAcrossLineRevisionAndFormat(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	drift := func(input string) result.Finding {
		findings := p.runScan(input, "--source", "src").requireReport().Findings
		return findings[slices.IndexFunc(findings, func(f result.Finding) bool { return f.Name == "drifted" && f.Rule == "revision-drift" })]
	}
	before := drift("terraform.tfstate")
	p.editFile("src/drifted.tf", `resource "aws_ecs_service"`, "\n\n\n"+`resource "aws_ecs_service"`)
	p.editFile("aws.json", "drifted:2", "drifted:9")
	p.startServer(p.loadFixture("aws.json"))
	after := drift("state.json")
	if after.Fingerprint != before.Fingerprint || after.Message == before.Message || after.Location.Line != before.Location.Line+3 {
		t.Errorf("got %+v after %+v", after, before)
	}
}

// copyToOtherAccount copies the state to eu/ with another account and region, and returns the matching fixture.
func copyToOtherAccount(p *project) *awstest.AccountFixture {
	p.t.Helper()
	for _, name := range []string{"terraform.tfstate", "aws.json"} {
		writeFile(p.t, p.resolvePath("eu/"+name), readFile(p.t, p.resolvePath(name)))
		p.editFile("eu/"+name, "123456789012", "555566667777", "us-east-1", "eu-west-1")
	}
	fixture := p.loadFixture("eu/aws.json")
	fixture.ExternalID = "nightly"
	return fixture
}

func TestMultipleAccounts_UseSeparateCredentials(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	p.startServer(p.loadFixture("aws.json"), copyToOtherAccount(p))
	singleAccount := p.runScan("terraform.tfstate").assertExitCode(1).requireReport()

	wrongAccount := p.runScan("terraform.tfstate", "eu/terraform.tfstate").assertExitCode(3).assertOutputContains("the credentials are for account 123456789012", "--role-arn")
	if actual := wrongAccount.requireReport().Summary.Errors; actual != singleAccount.Summary.Errors {
		t.Errorf("%d errors with the wrong credentials, expected the %d of the account that was read", actual, singleAccount.Summary.Errors)
	}
	const role = "arn:aws:iam::555566667777:role/audit"
	p.runScan("eu/terraform.tfstate", "--role-arn", role).assertExitCode(3).assertOutputContains("sts:AssumeRole", "external id")

	writeFile(t, p.resolvePath(".ecsaudit.yaml"), "version: 1\ninputs: [{path: terraform.tfstate}, {path: eu/terraform.tfstate}]\n"+
		"accounts: [{role_arn: '"+role+"', external_id: nightly}]\n")
	combined := p.runScan().assertExitCode(1).assertOutputContains("drifted (555566667777, eu-west-1) runs").requireReport()
	fingerprints := map[string]bool{}
	for _, finding := range combined.Findings {
		fingerprints[finding.Fingerprint] = true
	}
	if len(fingerprints) != 2*len(singleAccount.Findings) {
		t.Errorf("%d distinct findings, expected %d", len(fingerprints), 2*len(singleAccount.Findings))
	}
}
