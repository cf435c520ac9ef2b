package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMatch_OnlyStarIsWildcard(t *testing.T) {
	const address = `module.app["web"].aws_ecs_service.this[0]`
	for pattern, expected := range map[string]bool{
		address: true, "*": true, `module.app["web"].*`: true, `*["web"]*[0]`: true, "module.*.this[0]": true,
		`module.app["w"].*`: false, "module.app": false, "*.this": false, address + "*[0]": false, "module?app*": false,
	} {
		if Match(pattern, address) != expected {
			t.Errorf("Match(%q) is %v", pattern, !expected)
		}
	}
}

func loadContent(t *testing.T, content string) (*File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestLoad_ErrorNamesCause(t *testing.T) {
	for content, expected := range map[string]string{
		"":                                              "needs the line `version: 1`",
		"version: 2\nfuture: true":                      "upgrade ecsaudit",
		"version: 1\npack: [security]":                  `line 2: unknown key "pack"`,
		"version: 1\npacks: security":                   "line 2: this must be a list",
		"version: 1\nlevels: [a]":                       "line 2: this must be a mapping",
		"version: 1\nlevels: {a: high}":                 "use error, warning, note or off",
		"version: 1\n---\npacks: []":                    "second YAML document",
		"version: 1\npacks: []\npacks: []":              "already defined",
		"version: 1\nwaivers: [{rule: a, reason: b}]":   "needs a resource, service, account, region or input",
		"version: 1\nci_owns: [{account: prod}]":        "12 digits",
		"version: 1\ninputs: [{source: a}]":             "entry 1 of inputs needs a path",
		"version: 1\nwaivers: [{rule: a, resource: b}]": "entry 1 of waivers needs a reason",
		"version: 1\nwaivers: [{rule: a, resource: b, reason: c, expires: 01/02/2027}]": "YYYY-MM-DD",
		"version: 1\n#" + strings.Repeat("x", MaxBytes):                                 "larger than the limit of 4 MiB",
	} {
		if _, err := loadContent(t, content); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.60q gives %v, expected %q", content, err, expected)
		}
	}
}

func TestLoad_ResolvesPathsFromFile(t *testing.T) {
	file, err := loadContent(t, "version: 1\ninputs: [{path: a, source: b}, {path: 's3://c/'}]")
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Dir(file.Path)
	if file.Inputs[0] != (Input{filepath.Join(dir, "a"), filepath.Join(dir, "b")}) || file.Inputs[1] != (Input{Path: "s3://c/"}) {
		t.Errorf("got %v", file.Inputs)
	}
}

func TestLoad_FindsNearestFileInRepository(t *testing.T) {
	for files, expected := range map[string]string{
		"repo/.git repo/.ecsaudit.yml":                          "../../.ecsaudit.yml",
		"repo/.git repo/.ecsaudit.yaml repo/envs/.ecsaudit.yml": "../.ecsaudit.yml",
		"repo/envs/dev/.ecsaudit.yml":                           ".ecsaudit.yml",
		"repo/.git .ecsaudit.yaml":                              "",
		"repo/.ecsaudit.yaml":                                   "",
		"repo/.git repo/.ecsaudit.yaml repo/.ecsaudit.yml":      "an error",
	} {
		root := t.TempDir()
		if err := os.MkdirAll(filepath.Join(root, "repo/envs/dev"), 0o755); err != nil {
			t.Fatal(err)
		}
		for name := range strings.FieldsSeq(files) {
			if err := os.WriteFile(filepath.Join(root, name), []byte("version: 1"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		t.Chdir(filepath.Join(root, "repo/envs/dev"))
		got := "an error"
		if file, err := Load(""); err == nil {
			got = filepath.ToSlash(file.Path)
		}
		if got != expected {
			t.Errorf("with %s it finds %q, expected %q", files, got, expected)
		}
	}
}
