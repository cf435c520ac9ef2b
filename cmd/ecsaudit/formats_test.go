package main

import (
	"bytes"
	"encoding/json/v2"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"ecsaudit/internal/fleettest"
	"ecsaudit/report"
)

var demoArguments = []string{"scan", "--snapshot", "snapshot.json"}

var runMetadataPattern = regexp.MustCompile(`"(read_at|input)": ".*"|"inputs": \[[^\]]*\]`)

// stripRunMetadata returns the JSON report without the scan time and the input names.
func (r commandResult) stripRunMetadata() string {
	return runMetadataPattern.ReplaceAllString(r.stdout, "")
}

func TestFormats_MatchGoldenOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	for _, format := range report.Formats.Names() {
		rendered := p.runCommand(append(demoArguments, "--format", format)...).assertExitCode(1).stdout
		if format == "sarif" { // the generated rule reference covers the rule descriptions
			rendered = regexp.MustCompile(`(?s)"version": "[^"]*",\s+"rules": \[.*?\n {10}\]`).ReplaceAllString(rendered, `"rules": []`)
		}
		if format == "json" {
			rendered = regexp.MustCompile(`"version": "[^"]*"`).ReplaceAllString(rendered, `"version": ""`)
		}
		if format == "html" { // the style and script are embedded files
			rendered = regexp.MustCompile(`(?s)<style>.*</style>|<script>.*</script>|sha256-[^ ]*|Made by ecsaudit \S*`).ReplaceAllString(rendered, "…")
		}
		assertMatchesGolden(t, "demo."+format, rendered)
	}
	p.env = append(p.env, "COLUMNS=80")
	assertMatchesGolden(t, "demo-80-verbose.table", p.runCommand(append(demoArguments, "--verbose")...).stdout)
}

func TestTable_RespectsColumnWidth(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	p.runScan("terraform.tfstate", "--sweep", "--record", "snapshot.json")
	snippets := "" // snippets are never wrapped
	for _, finding := range p.runScan("terraform.tfstate", "--source", "src", "--sweep", "--snapshot", "snapshot.json").requireReport().Findings {
		snippets += finding.Snippet + "\n"
	}
	for _, width := range []int{40, 60, 80, 160} {
		p.env = append(p.env, fmt.Sprint("COLUMNS=", width))
		table := p.runCommand(append(demoArguments, "terraform.tfstate", "--source", "src", "--sweep", "--verbose")...).stdout + p.runCommand("rules").stdout
		for line := range strings.Lines(table) {
			if utf8.RuneCountInString(line)-1 > width && !strings.Contains(snippets, strings.TrimSpace(line)) {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
	}
}

// loadSARIFSchema compiles the OASIS schema from a constant in go-sarif's source. go-sarif's Validate method would check a re-encoded report instead of
// the bytes that GitHub receives.
var loadSARIFSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Run]().PkgPath()).Output()
	if err != nil {
		return nil, err
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		return nil, err
	}
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(source[bytes.IndexByte(source, '`')+1 : bytes.LastIndexByte(source, '`')]))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("sarif.json", schema); err != nil {
		return nil, err
	}
	return compiler.Compile("sarif.json")
})

func requireValidSARIF(t *testing.T, text string) *sarif.Run {
	t.Helper()
	schema, err := loadSARIFSchema()
	requireNoError(t, err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	requireNoError(t, err)
	requireNoError(t, schema.Validate(document))
	log, err := sarif.FromString(text)
	requireNoError(t, err)
	return log.Runs[0]
}

func TestSARIF_MeetsSchemaAndGitHubRequirements(t *testing.T) {
	t.Parallel()
	categories := map[string]bool{}
	for _, test := range []scenario{scenarios[0], scenarios[3], scenarios[5], {"", "insecure", "--pack security --category prod"}} {
		text := newProject(t, test.dir).runCommand(strings.Fields("scan --format sarif " + test.arguments)...).stdout
		run := requireValidSARIF(t, text)
		category := *run.AutomationDetails.ID
		if categories[category] || !strings.HasSuffix(category, "/") {
			t.Errorf("the category %q is a duplicate, or has no trailing slash", category)
		}
		categories[category] = true
		for _, rule := range run.Tool.Driver.Rules {
			if full := *rule.FullDescription.Text; full == "" || len(full) > 1024 || *rule.ShortDescription.Text == "" || *rule.Help.Text == "" {
				t.Errorf("%s lacks a description or help text that GitHub requires", *rule.ID)
			}
		}
		seen := map[string]bool{"": true}
		for _, sarifResult := range run.Results {
			location, fingerprint := sarifResult.Locations[0].PhysicalLocation, sarifResult.PartialFingerprints["primaryLocationLineHash"]
			if seen[fingerprint] || *location.Region.StartLine < 1 || strings.HasPrefix(*location.ArtifactLocation.URI, "/") ||
				*run.Tool.Driver.Rules[sarifResult.RuleIndex].ID != *sarifResult.RuleID {
				t.Errorf("the result %q would not be shown", *sarifResult.Message.Text)
			}
			seen[fingerprint] = true
		}
		if test.dir == "insecure" && (!strings.Contains(text, `"security-severity": "8.5"`) || !strings.Contains(text, `"CKV_AWS_334"`)) {
			t.Error("the security rules lack their severity or their other ids")
		}
	}
}

func TestMarkdown_RespectsCommentSizeLimit(t *testing.T) {
	t.Parallel()
	text := newFleetProject(t, fleettest.New(600, 1)).runCommand("scan", "plan.json", "--offline", "--format", "markdown").assertExitCode(1).
		assertOutputContains("600 errors in 600 services", " more | ", "</details>").stdout
	if len(text) > 65_536 {
		t.Errorf("the comment has %d bytes", len(text))
	}
}

func TestPolicyInput_MatchesSchema(t *testing.T) {
	t.Parallel()
	schema, err := jsonschema.NewCompiler().Compile("../../policies/input.schema.json")
	requireNoError(t, err)
	for _, test := range []scenario{scenarios[0], scenarios[4], scenarios[5], scenarios[8], scenarios[9], scenarios[10]} {
		dump := newProject(t, test.dir).runCommand(strings.Fields("input --pack security " + test.arguments)...).assertExitCode(0).stdout
		documents, err := jsonschema.UnmarshalJSON(strings.NewReader(dump))
		requireNoError(t, err)
		if len(documents.([]any)) == 0 {
			t.Errorf("%s has no documents", test.name)
		}
		for _, document := range documents.([]any) {
			if err := schema.Validate(document); err != nil {
				t.Errorf("%s: %v", test.name, err)
			}
		}
	}
}

func TestFormats_EscapeUntrustedNames(t *testing.T) {
	t.Parallel()
	const untrustedName = "\x1b[2J\u009b\u202e\x00\r\n::error::x ##[error]y <img src=x> [a](http://b) | `c` @team #1 ]]> {0} 100% " +
		"::stop-commands::z"
	fleet := fleettest.New(1, 1)
	fleet.Services[0].Declared["name"] = untrustedName
	fleet.Services[0].Declared["image"] = "nginx"
	fleet.Services[0].Deployed["environment"] = []object{{"name": untrustedName, "value": "1"}}
	p := newFleetProject(t, fleet)
	quoted, err := json.Marshal(untrustedName)
	requireNoError(t, err)
	p.editFile("terraform.tfstate", `"dependencies":["aws_ecs_task`, `"index_key":`+string(quoted)+`,"dependencies":["aws_ecs_task`)
	p.env = append(p.env, "COLUMNS=40") // wrapping at 40 columns would move "::" to the start of a line

	outputs := collectAllOutputs(p, "terraform.tfstate")
	command := regexp.MustCompile(`^::(error|warning|notice) (title=ecsaudit|file=terraform.tfstate,line=1,title=[a-z-]+)::[^\r]*\n$`)
	for name, text := range outputs {
		includesNames := !strings.HasPrefix(name, "status") || name == "status.csv" // the other status formats have no address or container name
		if includesNames && !strings.Contains(text, "stop-commands") || strings.ContainsAny(text, "\x1b\u009b\u202e\x00\r") || strings.Contains(text, "##[") {
			t.Errorf("%s lacks the name, or has a control character or a log command:\n%q", name, text)
		}
		for line := range strings.Lines(text) {
			if isCommand := strings.HasPrefix(strings.TrimSpace(line), "::"); isCommand != (name == "github") || isCommand && !command.MatchString(line) {
				t.Errorf("%s has the line %q", name, line)
			}
		}
	}
	for _, active := range []string{"<img", "[a](", " `c`", "@team", " #1", "http://", "b) | "} {
		if strings.Contains(outputs["markdown"], active) {
			t.Errorf("the Markdown has %q", active)
		}
	}
	if message := *requireValidSARIF(t, outputs["sarif"]).Results[0].Message.Text; strings.Contains(message, "](") || strings.Contains(message, " {0}") {
		t.Errorf("the SARIF message has a link or a placeholder: %s", message)
	}
	var suites struct {
		Cases []struct{} `xml:"testsuite>testcase"`
	}
	if requireNoError(t, xml.Unmarshal([]byte(outputs["junit"]), &suites)); len(suites.Cases) == 0 {
		t.Error("the JUnit report has no cases")
	}
	if output := newCommandResult(t, 0, outputs["json"], ""); !strings.Contains(fmt.Sprint(output.requireReport().Findings), untrustedName) {
		t.Error("the JSON report does not preserve the name")
	}
}
