package main

import (
	"encoding/csv"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/fleettest"
	"ecsaudit/report"
)

func (r commandResult) listServiceNames() (names []string) {
	r.t.Helper()
	for _, service := range r.requireReport().Services {
		names = append(names, service.Name)
	}
	return names
}

func TestServiceFilter_MatchesEveryIdentifierForm(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	for pattern, expected := range map[string]string{
		"web": "web", "shop/web": "web", "arn:aws:ecs:us-east-1:123456789012:service/shop/web": "web", "c*": "catalog checkout", "*/se*": "search",
	} {
		for _, input := range []string{".", "--sweep"} {
			assertEqualLines(t, p.runScan(input, "--service", pattern).listServiceNames(), strings.Fields(expected))
		}
	}
	assertEqualLines(t, p.runScan("--service", "aws_ecs_service.mailer", "--service", "web").listServiceNames(), []string{"mailer", "web"})
	p.runCommand("input", "--service", "mailer").assertExitCode(0).assertOutputContains(`"name": "mailer"`)
}

func TestServiceFilter_PreservesFindings(t *testing.T) {
	t.Parallel()
	for _, test := range []scenario{{"", "estate", "terraform.tfstate --source src"}, {"", "launch", "plan.json --source src"}} {
		p := test.newProject(t)
		unfiltered := p.runScan(strings.Fields(test.arguments)...).requireReport()
		const servicePattern = "*e*t*"
		filtered := p.runScan(append(strings.Fields(test.arguments), "--service", "shop/"+servicePattern)...).requireReport()
		selected := map[string]bool{}
		for _, service := range filtered.Services {
			selected[service.Resource] = true
		}
		var actual, expected []string
		for _, finding := range unfiltered.Findings {
			if selected[finding.Resource] {
				expected = append(expected, finding.Level.String()+finding.Fingerprint+timestampPattern.ReplaceAllString(finding.Message, ""))
			}
		}
		for _, finding := range filtered.Findings {
			if selected[finding.Resource] {
				actual = append(actual, finding.Level.String()+finding.Fingerprint+timestampPattern.ReplaceAllString(finding.Message, ""))
			}
		}
		if assertEqualLines(t, actual, expected); len(expected) == 0 || len(filtered.Services) == len(unfiltered.Services) {
			t.Errorf("%s: %d findings in %d services are too few to compare", test.dir, len(expected), len(filtered.Services))
		}
	}
}

func TestServiceFilter_LimitsCallCounts(t *testing.T) {
	t.Parallel()
	for _, arguments := range []string{"why svc00007", "scan terraform.tfstate --service svc00007"} {
		p := newFleetProject(t, fleettest.New(60, 100))
		p.runCommand(strings.Fields(arguments)...)
		for call, count := range p.server.TakeCallCounts() {
			if count > 2 || call == "ecs:ListServices" {
				t.Errorf("%s: %d calls of %s", arguments, count, call)
			}
		}
	}
}

func TestServiceFilter_NoMatchSuggestsNames(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.runCommand("scan", "--service", "chekout").assertExitCode(2).assertOutputContains(`no service matches "chekout" in the inputs`, "shop/checkout")
	p.runCommand("scan", "--service", "web", "--service", "nobody").assertExitCode(2).assertOutputContains(`"nobody"`, "--sweep")
	p.runCommand("why", "chekout").assertExitCode(2).assertOutputContains("us-east-1 of account 123456789012", "shop/checkout")
	p.runCommand("why").assertExitCode(2).assertOutputContains("takes one service")
	p.runCommand("why", "c*").assertExitCode(2).assertOutputContains("fits 2 services", "shop/catalog", "shop/checkout")
	p.env = newProject(t, "").env
	p.runCommand("why", "checkout", "--timeout", "200ms").assertExitCode(3) // AWS is unreachable, so the service may exist
}

func TestServiceFilter_MarksReportAndSnapshotAsPartial(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.runCommand("scan", "--service", "web", "--format", "sarif").assertOutputContains(`"ecsaudit/live-services-`)
	p.runCommand("why", "web", "--record", "one.json").assertExitCode(0)
	p.runCommand("why", "web", "--snapshot", "one.json").assertExitCode(0).assertOutputContains("Runs web:2")
	p.runScan("--sweep", "--snapshot", "one.json").assertExitCode(3).assertOutputContains("without --service")
	p.runScan("--snapshot", "one.json").assertExitCode(3)
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), "version: 1\nwaivers: [{rule: revision-drift, service: web, reason: known}]\n")
	if notices := strings.Join(p.runScan("--service", "search").requireReport().Notices, "\n"); strings.Contains(notices, "unused") {
		t.Errorf("the notices are %q", notices)
	}
}

func TestStatus_FormatsMatchGoldenOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	for _, format := range report.StatusFormats.Names() {
		if output := p.runCommand("status", "--snapshot", "snapshot.json", "--format", format).assertExitCode(0); format != "json" {
			assertMatchesGolden(t, "status."+format, output.stdout)
		}
	}
	sweepResult := p.runCommand("status", "--sweep").assertExitCode(0).assertOutputContains("1.6.2").stdout
	if strings.Contains(sweepResult, "service-unmanaged") {
		t.Errorf("with no input, nothing is unmanaged:\n%s", sweepResult)
	}
	if offline := p.runCommand("status", "--offline").assertExitCode(0).stdout; strings.Contains(offline, "none") {
		t.Errorf("a skipped check is shown as passed:\n%s", offline)
	}
}

func TestStatus_RespectsWidthAndEscapesFormulas(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFile("terraform.tfstate", `shop/catalog"`, `shop/=`+strings.Repeat("very-long-", 12)+`;@name"`)
	for line := range strings.Lines(p.runCommand("status", "--offline").assertExitCode(0).assertOutputContains("name").stdout) {
		if utf8.RuneCountInString(line) > 101 {
			t.Errorf("too wide: %s", line)
		}
	}
	rows, err := csv.NewReader(strings.NewReader(p.runCommand("status", "--offline", "--format", "csv").stdout)).ReadAll()
	requireNoError(t, err)
	if name := rows[1][0]; !strings.HasPrefix(name, "'=very") || !strings.HasSuffix(name, ";'@name") {
		t.Errorf("the name is %q", name)
	}
}

func TestWhy_ReportsUnreadTerraform(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	requireNoError(t, os.Mkdir(p.resolvePath(".git"), 0o750))
	if stdout := p.runCommand("why", "catalog").assertExitCode(0).assertOutputContains("add . after the name").stdout; strings.Contains(stdout, "--sweep") {
		t.Errorf("the output mentions --sweep, which was not passed:\n%s", stdout)
	}
}

func TestWhy_PrintsDiagnosisAndTimeline(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	for _, columns := range []string{"80", "160"} {
		p.env = append(p.env, "COLUMNS="+columns)
		assertMatchesGolden(t, "why-"+columns+".txt", p.runCommand("why", "checkout", ".", "--snapshot", "snapshot.json").assertExitCode(1).stdout)
	}
	p.runCommand("why", "checkout").assertExitCode(1).assertOutputContains("deployment-rolled-back", "It was rolled back.", "from checkout:1 to checkout:2")
	p.runCommand("why", "catalog").assertExitCode(0).assertOutputContains("Runs catalog:1", "steady state")
	p.runCommand("why", "web", ".").assertExitCode(1).assertOutputContains("revision-drift", ".tf:")
	if diagnosis := p.runCommand("why", "checkout", "--format", "json").requireReport().Diagnosis; diagnosis == nil || diagnosis.Failed.LastGood != "checkout:1" {
		t.Errorf("diagnosis = %+v", diagnosis)
	}
}

func TestWhy_FindsUnmanagedServiceInAWS(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	writeFile(t, p.resolvePath("empty.tfstate"), `{"version": 4, "serial": 1, "lineage": "other", "resources": []}`)
	p.runCommand("why", "catalog", "empty.tfstate").assertExitCode(0).assertOutputContains("service-unmanaged", "Runs catalog:1")
}

func TestWhy_TimelineRedactsSecrets(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(1, 1))
	p.editFixture(`"environment":[`, `"environment":[{"name":"DB_PASSWORD","value":"canary-in-an-event"},`,
		`"events":[`, `"events":[{"createdAt":1798000000,"message":"(service svc00000) said canary-in-an-event"},`)
	p.runCommand("why", "svc00000", "--verbose").assertOutputContains("said (withheld)")
}

func TestWhy_DisambiguatesServiceAndSchedule(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(1, 1))
	writeFile(t, p.resolvePath("jobs.tfstate"), `{"version": 4, "serial": 1, "lineage": "jobs", "resources": [{"mode": "managed", "type": "aws_scheduler_schedule", "name": "job",
		"instances": [{"attributes": {"name": "svc00000", "arn": "arn:aws:scheduler:us-east-1:123456789012:schedule/default/svc00000",
		"target": [{"arn": "arn:aws:ecs:us-east-1:123456789012:cluster/shop", "ecs_parameters": [{"task_definition_arn": "job:1"}]}]}}]}]}`)
	const service = "arn:aws:ecs:us-east-1:123456789012:service/"
	ambiguous := p.runCommand("why", "svc00000", "terraform.tfstate", "jobs.tfstate", "--offline").assertExitCode(2).assertOutputContains("aws_scheduler_schedule.job", service)
	_, rest, _ := strings.Cut(ambiguous.stderr, service)
	name := service + strings.Fields(rest)[0]
	assertEqualLines(t, p.runCommand("why", name, "terraform.tfstate", "jobs.tfstate", "--offline", "--format", "json").listServiceNames(), []string{"svc00000"})
}

func TestSweep_DeniedScheduleListingIsSkip(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.server.InjectFaults(failAction("events:ListRules", awstest.Denied))
	p.runScan("--sweep").assertOutputContains("scheduled tasks in 123456789012/us-east-1")
	p.runCommand("why", "nightly").assertExitCode(2).assertOutputContains("scheduled tasks were not searched")
}

func TestEncryptedSchedules_SkippedWithNoticeInEveryFormat(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.server.InjectFaults(failAction("events:ListRules", awstest.DecryptDenied))
	const notice = "AWS denied kms:Decrypt for events:ListRules"
	for _, format := range report.StatusFormats.Names() {
		stdout := p.runCommand("status", "--sweep", "--format", format).assertExitCode(0).stdout
		if strings.Count(stdout, notice) != 1 || !strings.Contains(stdout, "grant it on that key") && format != "table" {
			t.Errorf("status --format %s lacks the notice or the skip:\n%s", format, stdout)
		}
	}
	p.runCommand("status", "--sweep").assertOutputContains("Skipped:", " skipped.")
}

func TestWhy_EveryFormatShowsNotices(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.server.InjectFaults(failAction(targetHealthAction, awstest.Denied))
	for _, format := range report.WhyFormats.Names() {
		p.runCommand("why", "catalog", "--format", format).assertExitCode(0).assertOutputContains("some checks were skipped")
	}
}
