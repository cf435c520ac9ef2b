package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ecsaudit/internal/fleettest"
	"ecsaudit/internal/proptest"
)

// markSensitive marks attributes as sensitive in every resource of the raw state file named state.
func (p *project) markSensitive(state string, attributes ...string) {
	p.t.Helper()
	var paths []string
	for _, attribute := range attributes {
		paths = append(paths, `[{"type":"get_attr","value":"`+attribute+`"}]`)
	}
	p.editFile(state, `"sensitive_attributes":[]`, `"sensitive_attributes":[`+strings.Join(paths, ",")+`]`)
}

var markableAttributes = []string{
	"name", "cluster", "family", "task_definition", "container_definitions", "desired_count", "load_balancer", "network_configuration", "tags",
	"deployment_circuit_breaker", "deployment_controller", "launch_type", "enable_execute_command", "wait_for_steady_state", "platform_version",
	"network_mode", "cpu", "memory", "task_role_arn", "execution_role_arn", "volume", "pid_mode", "setting", "configuration", "target_type",
}

// listResultKeys returns a sorted line for each finding and skip, without its message or reason.
func (r commandResult) listResultKeys() (lines []string) {
	r.t.Helper()
	report := r.requireReport()
	for _, finding := range report.Findings {
		lines = append(lines, fmt.Sprint(finding.Level, " ", finding.Rule, " ", finding.Resource, " ", finding.Location, " ", len(finding.Differences)))
	}
	for _, skip := range report.Skipped {
		lines = append(lines, "skip "+skip.Rule+" "+skip.Resource)
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}

func TestSensitiveAttributes_DoNotChangeResults(t *testing.T) {
	t.Parallel()
	for name, arguments := range map[string][]string{"estate": {"terraform.tfstate", "--source", "src"}, "insecure": nil} {
		arguments = append(arguments, "--pack", "security")
		expected := newProject(t, name).runScan(arguments...).listResultKeys()
		assertSameResults := func(attributes []string) {
			p := newProject(t, name)
			p.markSensitive("terraform.tfstate", attributes...)
			assertEqualLines(t, p.runScan(arguments...).listResultKeys(), expected)
		}
		assertSameResults(markableAttributes)
		proptest.Check(t, 3, func(generator *rapid.T) {
			assertSameResults(rapid.SliceOfNDistinct(rapid.SampledFrom(markableAttributes), 1, 6, rapid.ID).Draw(generator, "attributes"))
		})
	}
}

func TestSensitiveNumbersAndImages_AreRedactedInEveryOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFile("terraform.tfstate", "8080", "48151", `"desired_count":2`, `"desired_count":62342`, "/web:1.4.0", "/web:canary-1", "/fluent-bit:", "/canary:")
	p.editFixture("8080", "48151", `"desiredCount":2`, `"desiredCount":62343`, `"runningCount":2`, `"runningCount":62342`, "/web:1.4.0", "/web:canary-1", "/web:1.6.2", "/web:canary-2", "/fluent-bit:", "/canary:")
	p.editFile("modules/service/main.tf", "8080", "48151")
	p.markSensitive("terraform.tfstate", "desired_count", "load_balancer", "container_definitions")
	outputs := collectAllOutputs(p, "--record", "out/snapshot")
	assertNoSecrets(t, outputs)
	for name, content := range outputs {
		if leaked := regexp.MustCompile(`.{0,60}\b(48151|6234[23])\b`).FindString(content); leaked != "" {
			t.Errorf("%s shows a sensitive number: %s", name, leaked)
		}
	}
	p.runScan().assertFindingPresence(true, "service-drift").assertFindingPresence(true, "mutable-image-tag")
	p.runScan("--snapshot", "out/snapshot").assertFindingPresence(false, "target-group-drift").assertFindingPresence(false, "mismatch").assertOutputContains("no snapshot holds it")
}

func TestSensitiveClusters_RemainDistinctAcrossWorkspaces(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	for _, cluster := range []string{"ECS", "ACTIVE"} { // cluster names that equal string literals in rules
		writeFile(t, p.resolvePath(cluster), readFile(t, p.resolvePath("terraform.tfstate")))
		p.editFile(cluster, "/shop", "/"+cluster, `"lineage": "`, `"lineage": "`+cluster)
		p.markSensitive(cluster, "cluster")
	}
	expected := p.runScan("terraform.tfstate").listFindings()
	p.editFixture("/shop", "/ECS")
	assertEqualLines(t, p.runScan("ECS").listFindings(), expected)

	report := p.runScan("ECS", "ACTIVE").assertFindingPresence(true, "service-missing").assertFindingPresence(true, "revision-drift").requireReport()
	fingerprints := map[string]bool{}
	for _, finding := range report.Findings {
		fingerprints[finding.Fingerprint] = true
	}
	if report.Summary.Services != 10 || len(fingerprints) != len(report.Findings) {
		t.Errorf("%d services, and %d fingerprints for %d findings", report.Summary.Services, len(fingerprints), len(report.Findings))
	}
}

func TestSensitiveName_IsRedactedInReferences(t *testing.T) {
	t.Parallel()
	p := newProject(t, "insecure")
	p.markSensitive("terraform.tfstate", "name")
	var names []string
	for _, match := range regexp.MustCompile(`(?:cluster|capacity-provider)/([\w-]+)`).FindAllStringSubmatch(string(readFile(t, p.resolvePath("aws.json"))), -1) {
		names = append(names, match[1])
	}
	p.runScan("--pack", "security", "--sweep", ".", "--record", "snapshot").assertExitCode(1)
	if leaked := regexp.MustCompile(`.*[/"](` + strings.Join(names, "|") + `)[/"].*`).FindString(string(readFile(t, p.resolvePath("snapshot")))); leaked != "" || len(names) < 2 {
		t.Errorf("of %q, the snapshot shows %s", names, leaked)
	}
	assertEqualLines(t, p.runScan("--pack", "security", "--snapshot", "snapshot").listFindings(), p.runScan("--pack", "security").listFindings())
}

func TestAWSMessages_RedactSecrets(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(1, 1)
	fleet.Services[0].Deployed["repositoryCredentials"] = object{"credentialsParameter": "canary-pasted"}
	fleet.Services[0].Deployed["command"] = []string{"run", "canary-token-1"}
	p := newFleetProject(t, fleet)
	p.editFixture(`"rolloutState":"COMPLETED"`, `"rolloutState":"FAILED","rolloutStateReason":"no postgres://app:canary@db/svc00000 for canary-token-1 or canary-pasted"`)
	outputs := collectAllOutputs(p, "terraform.tfstate", "--record", "out/snapshot")
	if assertNoSecrets(t, outputs); !strings.Contains(outputs["json"], "no (withheld) for (withheld)") {
		t.Error("redaction removed the non-secret part of the AWS message")
	}
}

func TestCustomRule_SensitiveValueIsRedactedAndSkipped(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFile("terraform.tfstate", "/web:1.4.0", "/web:canary")
	p.markSensitive("terraform.tfstate", "container_definitions")
	writeFile(t, p.resolvePath("own/rule.rego"), "# METADATA\n# title: t\n# description: d\n# custom: {level: error, fix: f}\npackage ecsaudit.rules.peek\n\n"+
		"finding contains {\"message\": \"seen\"} if contains(json.marshal(input.declared), concat(\"\", [\"can\", \"ary\"]))\n")
	p.runScan("--policy", "own", "--offline").assertFindingPresence(false, "peek").assertOutputContains("which is sensitive, and your own rules never see such values")
}
