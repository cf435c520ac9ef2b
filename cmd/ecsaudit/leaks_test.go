package main

import (
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ecsaudit/internal/fleettest"
	"ecsaudit/internal/proptest"
	"ecsaudit/report"
	"ecsaudit/scanner/result"
)

type object = map[string]any

// secretSetters each assign a secret to container fields that are always redacted.
var secretSetters = []func(container object, secret string){
	func(container object, secret string) {
		container["environment"] = []object{{"name": "DB_PASSWORD", "value": secret}, {"name": "PLAIN", "value": secret}}
	},
	func(container object, secret string) { container["command"] = []string{"run", "--token", secret} },
	func(container object, secret string) { container["entryPoint"] = []string{"sh", "-c", secret} },
	func(container object, secret string) {
		container["healthCheck"] = object{"command": []string{"CMD-SHELL", "curl -u " + secret}}
	},
	func(container object, secret string) {
		container["logConfiguration"] = object{"logDriver": "splunk", "options": object{"splunk-token": secret, "mode": secret}}
	},
	func(container object, secret string) {
		container["firelensConfiguration"] = object{"type": "fluentbit", "options": object{"key": secret}}
	},
	func(container object, secret string) { container["dockerLabels"] = object{"auth": secret} },
	func(container object, secret string) {
		container["secrets"] = []object{{"name": "PASTED", "valueFrom": secret}}
	},
}

// sensitiveSetters each assign a secret to container fields that are redacted only if Terraform marks them sensitive.
var sensitiveSetters = []func(container object, secret string){
	func(container object, secret string) {
		container["user"], container["workingDirectory"], container["hostname"] = secret, "/"+secret, secret
	},
	func(container object, secret string) {
		container["extraHosts"] = []object{{"hostname": secret, "ipAddress": "10.0.0.1"}}
	},
	func(container object, secret string) {
		container["repositoryCredentials"] = object{"credentialsParameter": "arn:" + secret}
	},
}

func drawContainer(t *rapid.T, name, tag string, sensitive bool) object {
	container, locations := fleettest.NewContainer(name, tag), secretSetters
	if sensitive {
		locations = slices.Concat(locations, sensitiveSetters)
	}
	for _, setSecret := range locations {
		if rapid.IntRange(0, 3).Draw(t, "planted") > 0 {
			setSecret(container, "canary"+rapid.StringMatching(`[a-z0-9 "\\$é]{0,8}`).Draw(t, "secret"))
		}
	}
	return container
}

func drawFleet(t *rapid.T) *fleettest.Fleet {
	fleet := &fleettest.Fleet{ForEach: rapid.Bool().Draw(t, "for_each")}
	for i := range rapid.IntRange(3, 6).Draw(t, "services") {
		service := fleettest.Service{Name: fmt.Sprint("svc", i), Sensitive: rapid.Bool().Draw(t, "sensitive")}
		service.IgnoresTaskDefinition = !fleet.ForEach && rapid.Bool().Draw(t, "ignores")
		service.Declared = drawContainer(t, service.Name, rapid.SampledFrom([]string{"1.4.0", "latest"}).Draw(t, "tag"), service.Sensitive)
		if i == 0 || rapid.Bool().Draw(t, "drifted") {
			service.Deployed = drawContainer(t, service.Name, "1.5.0", service.Sensitive)
		}
		fleet.Services = append(fleet.Services, service)
	}
	return fleet
}

func newFleetProject(t testing.TB, fleet *fleettest.Fleet) *project {
	t.Helper()
	p := newProject(t, "")
	p.expectedDenials = dependencyActions
	requireNoError(t, fleet.Write(p.dir))
	p.startServer(p.loadFixture("aws.json"))
	return p
}

// collectAllOutputs returns the output of scan in every format, and of input, status and why, by file name. newCommandResult checks stdout and stderr
// for secrets.
func collectAllOutputs(p *project, arguments ...string) map[string]string {
	p.t.Helper()
	arguments = append(arguments, "--pack", "security")
	scan := append([]string{"scan", "--verbose"}, arguments...)
	for _, format := range report.Formats.Names() {
		scan = append(scan, "--format", format+"=out/"+format)
	}
	requireNoError(p.t, os.MkdirAll(p.resolvePath("out"), 0o755))
	if output := p.runCommand(scan...); output.exitCode > 1 {
		p.t.Fatalf("exit code %d: %s", output.exitCode, output.stderr)
	}
	if index := slices.Index(arguments, "--record"); index >= 0 { // the later commands must not overwrite the scan's snapshot
		arguments = slices.Delete(slices.Clone(arguments), index, index+2)
	}
	outputs := map[string]string{"input": p.runCommand(append([]string{"input"}, arguments...)...).assertExitCode(0).stdout}
	p.runCommand(slices.Concat([]string{"status", "--format", "table=out/status", "--format", "markdown=out/status.md", "--format", "csv=out/status.csv"}, arguments)...).assertExitCode(0)
	var scanned result.Report
	requireNoError(p.t, json.Unmarshal(readFile(p.t, p.resolvePath("out/json")), &scanned))
	if strings.HasPrefix(arguments[0], "--") { // unlike scan, why has no default input
		arguments = append(arguments, ".")
	}
	if len(scanned.Services) > 0 {
		output := p.runCommand(slices.Concat([]string{"why", scanned.Services[0].Resource, "--verbose", "--format", "table=out/why", "--format", "json=out/why.json"}, arguments)...)
		if output.exitCode > 1 { // the error that lists several matches is also checked for secrets
			output.assertExitCode(2).assertOutputContains("fits")
		}
	}
	files, err := filepath.Glob(p.resolvePath("out/*"))
	requireNoError(p.t, err)
	for _, file := range files {
		outputs[filepath.Base(file)] = string(readFile(p.t, file))
	}
	return outputs
}

func assertNoSecrets(t testing.TB, outputs map[string]string) {
	t.Helper()
	for name, content := range outputs {
		for _, encoding := range []string{"canary", base64.StdEncoding.EncodeToString([]byte("canary"))} {
			if index := strings.Index(content, encoding); index >= 0 {
				t.Errorf("%s shows a secret: %.200s", name, content[max(0, index-100):])
			}
		}
	}
}

func TestGeneratedSecrets_AreRedactedInEveryOutput(t *testing.T) {
	t.Parallel()
	proptest.Check(t, 8, func(generator *rapid.T) {
		p := newFleetProject(t, drawFleet(generator))
		for _, input := range []string{"terraform.tfstate", "state.json", "plan.json"} {
			outputs := collectAllOutputs(p, input, "--source", "src", "--record", "out/snapshot")
			if !strings.Contains(outputs["json"], `"path": "containers.app.`) {
				generator.Fatal("no difference was reported, so nothing was tested")
			}
			assertNoSecrets(t, outputs)
		}
		requireNoError(t, os.Rename(p.resolvePath("out/snapshot"), p.resolvePath("snapshot")))
		assertNoSecrets(t, collectAllOutputs(p, "plan.json", "--snapshot", "snapshot"))
	})
}

func TestStateFormats_ProduceSameFindingsForGeneratedFleet(t *testing.T) {
	t.Parallel()
	proptest.Check(t, 8, func(generator *rapid.T) {
		p := newFleetProject(t, drawFleet(generator))
		arguments := []string{"--source", "src", "--pack", "security"}
		if raw, shown := p.runScan(append(arguments, "terraform.tfstate")...), p.runScan(append(arguments, "state.json")...); raw.stripRunMetadata() != strings.ReplaceAll(shown.stripRunMetadata(), "state.json", "terraform.tfstate") {
			generator.Fatalf("raw:\n%s\nshown:\n%s", raw.stdout, shown.stdout)
		}
	})
}

func TestSensitiveVariable_RedactsImage(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(2, 1)
	for i := range fleet.Services {
		fleet.Services[i].Sensitive = true
	}
	secret := &fleet.Services[0]
	secret.Declared, secret.Deployed = fleettest.NewContainer(secret.Name, "canary-1"), fleettest.NewContainer(secret.Name, "canary-2")
	p := newFleetProject(t, fleet)
	p.editFile("aws.json", `"1.4.0"]`, `"1.4.0","other"]`)
	p.editFile("src/services000.tf", ":canary-1", ":${var.tag}", "postgres://app:canary@db/svc00001", "${var.tag}")
	writeFile(t, p.resolvePath("src/variables.tf"), "variable \"tag\" {\n  sensitive = true\n}\n")
	// Only the HCL shows that the second service's image is not sensitive.
	for source, shown := range map[string]int{"src": 1, "": 0} {
		for _, input := range []string{"terraform.tfstate", "plan.json"} {
			outputs := collectAllOutputs(p, input, "--source", source, "--record", "out/snapshot")
			assertNoSecrets(t, outputs)
			if digests := p.countSnapshotDigests("out/snapshot"); digests != shown {
				t.Errorf("the snapshot has the digests of %d services; a digest identifies a sensitive image", digests)
			}
			if strings.Contains(outputs["json"], "svc00001:1.5.0") != (shown == 1) {
				t.Errorf("%s with the source %q has the wrong redaction of the second image", input, source)
			}
		}
	}
}

func (p *project) countSnapshotDigests(name string) (services int) {
	p.t.Helper()
	var snapshot struct {
		Digests map[string]struct {
			Value map[string]string `json:"value"`
		} `json:"digests"`
	}
	requireNoError(p.t, json.Unmarshal(readFile(p.t, p.resolvePath(name)), &snapshot))
	for _, entry := range snapshot.Digests {
		if entry.Value["app"] != "" {
			services++
		}
	}
	return services
}

func TestSnapshot_RedactsNamesOfEveryWorkspace(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	for _, name := range []string{"a", "b"} {
		writeFile(t, p.resolvePath(name), readFile(t, p.resolvePath("terraform.tfstate")))
		p.editFile(name, "/shop", "/canary-"+name, `"lineage": "`, `"lineage": "`+name,
			`"sensitive_attributes":[]`, `"sensitive_attributes":[[{"type":"get_attr","value":"cluster"}]]`)
	}
	recorded := p.runScan("a", "b", "--record", "both").assertExitCode(1).listFindings()
	assertNoSecrets(t, map[string]string{"snapshot": string(readFile(t, p.resolvePath("both")))})
	assertEqualLines(t, p.runScan("b", "a", "--snapshot", "both").assertExitCode(1).listFindings(), recorded)
	p.runScan("b", "--snapshot", "both").assertExitCode(3).assertOutputContains("record a snapshot with these inputs")
}

func TestSensitiveIdentifiers_AreRedacted(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	for _, name := range []string{"terraform.tfstate", "aws.json"} {
		p.editFile(name, `"subnet-`, `"canary-`, "targetgroup/search", "targetgroup/canary")
	}
	p.editFile("aws.json", `"subnets":["canary-`, `"subnets":["canary-new`)
	p.editFile("terraform.tfstate", `"sensitive_attributes":[]`,
		`"sensitive_attributes":[[{"type":"get_attr","value":"network_configuration"}],[{"type":"get_attr","value":"load_balancer"}]]`)
	p.startServer(p.loadFixture("aws.json"))
	outputs := collectAllOutputs(p, "--record", "out/snapshot")
	assertNoSecrets(t, outputs)
	skipArguments := []string{"--skip-rule", "service-drift", "--skip-rule", "network-unreachable"} // a snapshot redacts the subnets
	assertEqualLines(t, p.runScan(append(skipArguments, "--snapshot", "out/snapshot")...).listFindings(), p.runScan(skipArguments...).listFindings())
	for _, requiredText := range []string{"network_configuration.subnets", "target-group-missing"} {
		if !strings.Contains(outputs["json"], requiredText) {
			t.Errorf("redaction removed %s", requiredText)
		}
	}
}
