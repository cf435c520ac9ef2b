package main

import (
	"bytes"
	stdjson "encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ecsaudit/scanner/result"
)

func newUTF16Encoder(order unicode.Endianness) func([]byte) []byte {
	return func(text []byte) []byte {
		converted, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(text)
		return converted
	}
}

func convertToCRLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) }

// sortJSONKeys re-encodes JSON with sorted keys, so "change" precedes "type" and "resources" follows "child_modules".
func sortJSONKeys(text []byte) []byte {
	var value any
	if stdjson.Unmarshal(text, &value) != nil {
		return text
	}
	sorted, _ := stdjson.MarshalIndent(value, "", "\t")
	return sorted
}

var fileConversions = map[string]func([]byte) []byte{
	"BOM":        func(text []byte) []byte { return append([]byte("\ufeff"), text...) },
	"CRLF":       convertToCRLF,
	"UTF-16LE":   func(text []byte) []byte { return newUTF16Encoder(unicode.LittleEndian)(convertToCRLF(text)) },
	"UTF-16BE":   newUTF16Encoder(unicode.BigEndian),
	"key order":  sortJSONKeys,
	"no newline": bytes.TrimSpace,
}

// Each conversion applies to every file that a scan reads: input, HCL, tfvars, template, configuration, policy, snapshot and baseline.
func TestFileEncodings_DoNotChangeReport(t *testing.T) {
	t.Parallel()
	for _, test := range []scenario{
		{"raw state", "shop", "terraform.tfstate --snapshot snapshot.json"},
		{"shown state", "estate", "state.json --source src --offline"},
		{"plan", "pull-request", "plan.json --source src --offline"},
		{"plan with a template", "first-apply", "plan.json --source src --offline"},
		{"Pulumi export", "estate", "pulumi.json --offline"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			p, arguments := newProject(t, test.dir), strings.Fields(test.arguments)
			configuration := "version: 1\nwaivers:\n  - rule: mutable-image-tag\n    resource: '*a*'\n    reason: später, 後で\n"
			if test.dir == "shop" { // compiling policies is slow, and independent of the input format
				requireNoError(t, os.CopyFS(p.resolvePath("policies"), os.DirFS("../../docs/examples/policies")))
				configuration += "policies: [policies]\n"
			}
			writeFile(t, p.resolvePath(".ecsaudit.yaml"), configuration)
			writeFile(t, p.resolvePath("baseline.json"), p.runScan(arguments...).stdout)
			arguments = append(arguments, "--baseline", "baseline.json")
			expected := p.runScan(arguments...).assertExitCode(0).assertOutputContains(`"fingerprint"`).stdout // two empty reports would be equal too
			originals := map[string][]byte{}
			requireNoError(t, filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					originals[path] = readFile(t, path)
				}
				return err
			}))
			for form, convert := range fileConversions {
				for path, content := range originals {
					writeFile(t, path, convert(content))
				}
				if actual := p.runScan(arguments...); actual.exitCode != exitClean || actual.stdout != expected {
					t.Errorf("%s: exit code %d, or the report differs:\n%s%s", form, actual.exitCode, actual.stderr, actual.stdout)
				}
			}
		})
	}
}

func TestPaths_SupportSpacesAndNonASCII(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	requireNoError(t, os.CopyFS(p.resolvePath("mon dépôt/#1"), os.DirFS(filepath.Join(fixturesDirectory, "shop"))))
	requireNoError(t, os.Rename(p.resolvePath("mon dépôt/#1/terraform.tfstate"), p.resolvePath("mon dépôt/#1/état.txt")))
	for _, name := range []string{"état.txt", "mailer.tf"} {
		p.editFile("mon dépôt/#1/"+name, `"mailer"`, `"郵便"`)
	}
	p.editFile("mon dépôt/#1/mailer.tf", ".mailer.", ".郵便.")
	p.runCommand("scan", "mon dépôt/#1/état.txt", "--offline", "--format", "sarif").assertExitCode(0).
		assertOutputContains(`"uri": "mon%20d%C3%A9p%C3%B4t/%231/mailer.tf"`, "aws_ecs_service.郵便", "task-definition-ignored")
}

func TestLocations_AreRelativeToRepositoryRoot(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	requireNoError(t, os.CopyFS(p.resolvePath("infra/prod"), os.DirFS(filepath.Join(fixturesDirectory, "shop"))))
	writeFile(t, p.resolvePath(".git/HEAD"), "")
	p.dir = p.resolvePath("infra/prod")
	p.runScan("--offline").assertOutputContains(`"file": "infra/prod/mailer.tf"`)
}

func TestInvalidInput_ErrorIdentifiesContent(t *testing.T) {
	t.Parallel()
	state := string(readFile(t, filepath.Join(fixturesDirectory, "shop", "terraform.tfstate")))
	for name, test := range map[string]struct{ content, expectedOutput string }{
		"empty":          {"", "it is empty"},
		"blank":          {" \r\n", "it is empty"},
		"truncated":      {state[:len(state)/2], "not complete"},
		"broken":         {`{"version": 4, "resources": [canary]}`, "broken at byte"},
		"two documents":  {state + state, "more text after its JSON"},
		"other JSON":     {`{"name": "canary", "version": "1.0.0"}`, "it is JSON, but not a Terraform state"},
		"a JSON list":    {`["canary"]`, "not a JSON object"},
		"other command":  {`{"format_version": "1.0", "valid": true}`, "some other command"},
		"plan log":       {`{"@level":"info","type":"version","ui":"1.2"}` + "\n" + `{"@level":"info"}`, "progress log of `terraform plan -json`"},
		"plan text":      {"Terraform will perform the following actions:", "text output of Terraform"},
		"failed plan":    {`{"format_version": "1.2", "planned_values": {}, "errored": true}`, "a plan that failed"},
		"wrapper before": {"[command]/tmp/terraform-bin show -json\n" + state, "setup-terraform"},
		"wrapper after":  {state + "::debug::stdout: canary", "terraform_wrapper: false"},
		"backend":        {`{"version": 3, "serial": 1, "lineage": "a", "backend": {"config": {"secret_key": "canary"}}, "modules": []}`, "backend settings"},
		"encrypted":      {`{"serial": 1, "encryption_version": "v0", "encrypted_data": "AAAA"}`, "encrypted by OpenTofu"},
		"state 1":        {`{"version": 1, "serial": 1, "modules": []}`, "version 1, which is too old"},
		"state 5":        {`{"version": 5, "serial": 1, "resources": []}`, "upgrade ecsaudit"},
		"plan 2":         {`{"format_version": "2.0", "planned_values": {}}`, "upgrade ecsaudit"},
		"Pulumi 5":       {`{"version": 5, "deployment": {}}`, "upgrade ecsaudit"},
		"HCL":            {`resource "aws_ecs_service" "canary" {}`, "HCL source"},
		"snapshot":       {`{"snapshot_version": 1}`, "pass it with --snapshot"},
		"gzip":           {"\x1f\x8b\x08", "gunzip"},
		"other zip":      {string(createZip(t, map[string][]byte{"a": nil})), "a zip file, but not"},
		"damaged zip":    {"PK\x03\x04canary", "damaged zip"},
		"wrong type":     {strings.ReplaceAll(state, `"launch_type":"FARGATE"`, `"launch_type":["canary"]`), "an attribute (launch_type)"},
		"no resources":   {`{"version": 4, "serial": 1, "lineage": "a", "resources": "canary"}`, "not a Terraform state"},
		"no changes":     {`{"format_version": "1.2", "resource_changes": {"a": "canary"}}`, "not a Terraform state"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			writeFile(t, p.resolvePath("input"), test.content)
			if output := p.runScan("input").assertExitCode(2).assertOutputContains("cannot read input", test.expectedOutput); output.stdout != "" {
				t.Errorf("a report was written: %s", output.stdout)
			}
		})
	}
}

func TestInputWithoutECS_Passes(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	for _, content := range []string{
		`{"version": 4, "serial": 1, "lineage": "a", "resources": []}`, `{"format_version": "1.0"}`,
		`{"format_version": "1.2", "planned_values": {"root_module": {}}}`, `{"version": 3, "deployment": {}}`,
	} {
		writeFile(t, p.resolvePath("input"), content)
		p.runCommand("scan", "input").assertExitCode(0).assertOutputContains("PASSED: found no ECS services")
	}
}

func TestInvalidHCL_ErrorIdentifiesFile(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		file, content, expectedOutput string
	}{
		"syntax error":          {"broken.tf", "locals {\n  password = \"canary\" \"canary\"\n}\n", "broken.tf:2 does not parse"},
		"open string":           {"broken.tf", "locals {\n  password = \"canary\\q\n}\n", "broken.tf:2 does not parse"},
		"repeated argument":     {"broken.tf", "locals {\n  a = \"canary\"\n  a = \"canary\"\n}\n", "broken.tf:3 does not parse"},
		"broken JSON":           {"broken.tf.json", `{"locals": {"password": canary}}`, "broken.tf.json is not valid JSON"},
		"error in a module":     {"modules/service/broken.tf", "canary {", "broken.tf:1 does not parse"},
		"module that is itself": {"override.tf", "module \"api\" {\n  source = \"./\"\n}\n", "calls a module that calls this module again"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "shop")
			writeFile(t, p.resolvePath(test.file), test.content)
			p.runScan("--offline").assertExitCode(3).assertOutputContains(test.expectedOutput)
		})
	}
	t.Run("another stack's", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, "shop")
		writeFile(t, p.resolvePath("other/main.tf"), `resource "aws_s3_bucket" "logs" {}`)
		p.runScan("--offline", "--source", "other").assertExitCode(3).assertOutputContains("the HCL does not match the input")
		// Without --source, mismatched HCL is ignored.
		requireNoError(t, os.Rename(p.resolvePath("terraform.tfstate"), p.resolvePath("other/terraform.tfstate")))
		p.runScan("other/terraform.tfstate", "--offline").assertExitCode(0).assertOutputContains("needs the HCL; pass --source")
	})
}

func TestInvalidHCL_SkipsLifecycleCheck(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFile("mailer.tf", `= "FARGATE"`, `= "FARGATE" oops`)
	report := p.runScan("--snapshot", "snapshot.json").assertExitCode(3).assertOutputContains("mailer.tf:", "does not parse").requireReport()
	if !slices.ContainsFunc(report.Skipped, func(skip result.Skip) bool {
		return skip.Rule == "task-definition-ignored" && skip.Resource == "aws_ecs_service.mailer"
	}) {
		t.Errorf("the check is not among the skipped: %+v", report.Skipped)
	}
	if len(report.Problems) != 1 {
		t.Errorf("problems = %q, expected one", report.Problems)
	}
	p.runCommand("input", "--snapshot", "snapshot.json").assertExitCode(3).assertOutputContains("does not parse")
}
