package main

import (
	"encoding/json/v2"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	hub "github.com/aws/aws-sdk-go-v2/service/securityhub/types"

	"ecsaudit/internal/fleettest"
)

// scanASFF runs a scan, decodes its ASFF records into the SDK's types, and checks them against the documented limits.
func (p *project) scanASFF(arguments ...string) []hub.AwsSecurityFinding {
	t := p.t
	t.Helper()
	var records []hub.AwsSecurityFinding
	requireNoError(t, json.Unmarshal([]byte(p.runCommand(append([]string{"scan", "--format", "asff"}, arguments...)...).stdout), &records, json.RejectUnknownMembers(true)))
	product, seen := regexp.MustCompile(`^arn:aws[a-z-]*:securityhub:[a-z0-9-]+:(\d{12}):product/(\d{12})/default$`), map[string]bool{}
	for _, record := range records {
		id, resource := aws.ToString(record.Id), record.Resources[0]
		assertLength := func(name string, text *string, limit int) {
			if size := len(aws.ToString(text)); size < 1 || size > limit {
				t.Errorf("%s: %s has %d bytes; the limit is %d", id, name, size, limit)
			}
		}
		assertLength("Id", record.Id, 512)
		assertLength("GeneratorId", record.GeneratorId, 512)
		assertLength("Title", record.Title, 256)
		assertLength("Description", record.Description, 1024)
		assertLength("the resource's Id", resource.Id, 512)
		assertLength("the resource's Type", resource.Type, 256)
		if record.Remediation != nil {
			assertLength("the recommendation", record.Remediation.Recommendation.Text, 512)
		}
		for key, value := range record.ProductFields {
			assertLength("a key", &key, 128)
			assertLength(key, &value, 2048)
		}
		for _, timestamp := range []*string{record.CreatedAt, record.UpdatedAt} {
			_, err := time.Parse(time.RFC3339, aws.ToString(timestamp))
			requireNoError(t, err)
		}
		accounts := product.FindStringSubmatch(*record.ProductArn)
		for fault, isViolated := range map[string]bool{
			"a repeated id":      seen[id],
			"a wrong product":    accounts == nil || accounts[1] != *record.AwsAccountId || accounts[2] != *record.AwsAccountId,
			"a wrong version":    *record.SchemaVersion != "2018-10-08",
			"too long a list":    len(record.ProductFields) > 50 || len(record.Compliance.RelatedRequirements) > 32,
			"a wrong type":       !strings.HasPrefix(record.Types[0], "Software and Configuration Checks/"),
			"a wrong severity":   !slices.Contains(record.Severity.Label.Values(), record.Severity.Label) || record.FindingProviderFields.Severity.Label != record.Severity.Label,
			"a wrong state":      !slices.Contains(record.RecordState.Values(), record.RecordState),
			"a wrong compliance": !slices.Contains(record.Compliance.Status.Values(), record.Compliance.Status),
			"a wrong partition":  resource.Partition != "" && !slices.Contains(resource.Partition.Values(), resource.Partition),
		} {
			if isViolated {
				t.Errorf("%s has %s", id, fault)
			}
		}
		seen[id] = true
	}
	return records
}

func findRecord(t *testing.T, records []hub.AwsSecurityFinding, rule string) hub.AwsSecurityFinding {
	t.Helper()
	index := slices.IndexFunc(records, func(record hub.AwsSecurityFinding) bool { return *record.GeneratorId == "ecsaudit/"+rule })
	if index < 0 {
		t.Fatalf("no record of %s", rule)
	}
	return records[index]
}

func TestASFF_IncludesEveryFindingWithinLimits(t *testing.T) {
	t.Parallel()
	for _, test := range []scenario{scenarios[0], scenarios[3], scenarios[5], {"", "insecure", "--pack security"}, {"", "first-apply", "plan.json --offline"}} {
		p, arguments := test.newProject(t), strings.Fields(test.arguments)
		records := p.scanASFF(arguments...)
		for _, finding := range p.runScan(arguments...).requireReport().Findings {
			if !slices.ContainsFunc(records, func(record hub.AwsSecurityFinding) bool {
				return *record.Id == "ecsaudit/"+finding.Fingerprint && record.RecordState == hub.RecordStateActive
			}) {
				t.Errorf("%s: %s on %s has no ASFF record", test.dir, finding.Rule, finding.Name)
			}
		}
	}
	p, longText := newProject(t, "shop"), strings.Repeat("é", 3000)
	writeFile(t, p.resolvePath("own/rule.rego"), strings.NewReplacer(`"m"`, `"`+longText+`"`, "fix: f", "fix: "+longText, `"2"`, `"`+longText+`"`).Replace(snippetRule))
	if snippet := findRecord(t, p.scanASFF("--policy", "own"), "pasting").ProductFields["ecsaudit/paste"]; snippet != "" {
		t.Errorf("the snippet was truncated: %s", snippet)
	}
}

func TestASFF_ArchivesFixedWaivedAndReplacedFindings(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	replaced := p.runScan("--format", "json=baseline.json").requireReport().Replaced
	before := findRecord(t, p.scanASFF(), "revision-drift")
	assertEqualLines(t, []string{*before.Resources[0].Type, *before.Resources[0].Id}, []string{"AwsEcsService", "arn:aws:ecs:us-east-1:123456789012:service/shop/web"})
	p.editFixture(`"taskDefinition":"arn:aws:ecs:us-east-1:123456789012:task-definition/web:2"`, `"taskDefinition":"arn:aws:ecs:us-east-1:123456789012:task-definition/web:1"`)
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), "version: 1\nwaivers: [{rule: target-group-missing, service: search, reason: known}]\n")
	records := p.scanASFF("--baseline", "baseline.json")
	states := map[string]string{}
	for _, record := range records {
		states[*record.Id] = fmt.Sprint(record.RecordState, " ", record.Compliance.Status, " ", record.ProductFields["ecsaudit/status"])
	}
	assertEqualLines(t, []string{
		states[*before.Id], states[*findRecord(t, records, "target-group-missing").Id],
		states["ecsaudit/"+replaced[0].Fingerprint], states[*findRecord(t, records, "deployment-rolled-back").Id],
	}, []string{"ARCHIVED PASSED fixed", "ARCHIVED FAILED waived", "ARCHIVED FAILED replaced", "ACTIVE FAILED baselined"})
}

func TestASFF_FirstPlanGetsAccountOfCredentials(t *testing.T) {
	t.Parallel()
	p := newProject(t, "first-apply")
	p.startServer(newProject(t, "shop").loadFixture("aws.json"))
	for _, record := range p.scanASFF("plan.json", "--source", "src") {
		if account := *record.AwsAccountId; account != "123456789012" {
			t.Errorf("%s has the account %s", *record.GeneratorId, account)
		}
	}
}

func TestASFF_ArchivesFindingOfDeletedService(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.runScan("terraform.tfstate", "--format", "json=baseline.json").assertExitCode(1)
	before := findRecord(t, p.scanASFF(), "task-definition-ignored")
	p.editFile("terraform.tfstate", `"aws_ecs_service"`, `"aws_sqs_queue"`)
	records := p.scanASFF("terraform.tfstate", "--baseline", "baseline.json")
	after := findRecord(t, records, "task-definition-ignored")
	assertEqualLines(t, []string{*after.Id, string(after.RecordState), after.ProductFields["ecsaudit/status"]}, []string{*before.Id, "ARCHIVED", "removed"})
}

func TestASFF_ReportsSkippedChecks(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(2, 100))
	complete, offline := findRecord(t, p.scanASFF("terraform.tfstate", "--source", "src"), "coverage"), findRecord(t, p.scanASFF("terraform.tfstate", "--offline"), "coverage")
	broken := findRecord(t, p.scanASFF("terraform.tfstate", "absent.tfstate"), "coverage")
	assertEqualLines(t, []string{string(complete.RecordState), string(offline.RecordState), string(broken.RecordState), string(broken.Severity.Label), *broken.Id},
		[]string{"ARCHIVED", "ACTIVE", "ACTIVE", "HIGH", *complete.Id})
}

func TestASFF_UsesARNOnlyWhenKnown(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFile("terraform.tfstate", "arn:aws:", "arn:aws-us-gov:", "us-east-1", "us-gov-west-1")
	record := findRecord(t, p.scanASFF("--offline"), "task-definition-ignored")
	assertEqualLines(t, []string{*record.ProductArn, *record.Resources[0].Id, string(record.Resources[0].Partition)}, []string{
		"arn:aws-us-gov:securityhub:us-gov-west-1:123456789012:product/123456789012/default", "arn:aws-us-gov:ecs:us-gov-west-1:123456789012:service/shop/mailer", "aws-us-gov",
	})
	p.markSensitive("terraform.tfstate", "cluster")
	redacted := findRecord(t, p.scanASFF("--offline"), "task-definition-ignored").Resources[0]
	assertEqualLines(t, []string{*redacted.Type, *redacted.Id}, []string{"Other", "aws_ecs_service.mailer"})
	plannedRecord := newProject(t, "first-apply").scanASFF("plan.json", "--offline")[0]
	assertEqualLines(t, []string{*plannedRecord.AwsAccountId, *plannedRecord.Resources[0].Type}, []string{"000000000000", "Other"})
}
