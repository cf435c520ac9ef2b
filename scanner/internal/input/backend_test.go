package input

import (
	"testing"

	"ecsaudit/scanner/internal/hcl/syntax"
)

func formatS3Backend(arguments string) string {
	return "terraform {\n  backend \"s3\" {\n" + arguments + "\n  }\n}\n"
}

func TestBackend_ResolvesWorkspaceKey(t *testing.T) {
	const (
		complete = "bucket = \"b\"\nkey = \"k\"\n"
		record   = ".terraform/terraform.tfstate"
		recorded = `{"backend": {"type": "s3", "config": {"bucket": "b", "key": "given", "workspace_key_prefix": null}}}`
	)
	for name, test := range map[string]struct {
		files    map[string]string
		expected string
	}{
		"complete":         {map[string]string{"a.tf": formatS3Backend(complete)}, "b/env:/prod/k"},
		"own prefix":       {map[string]string{"a.tf": formatS3Backend(complete + `workspace_key_prefix = "ws/x"`)}, "b/ws/x/prod/k"},
		"empty prefix":     {map[string]string{"a.tf": formatS3Backend(complete + `workspace_key_prefix = ""`)}, "b/prod/k"},
		"computed prefix":  {map[string]string{"a.tf": formatS3Backend(complete + `workspace_key_prefix = var.p`)}, ""},
		"JSON":             {map[string]string{"a.tf.json": `{"terraform": {"backend": {"s3": {"bucket": "b", "key": "k"}}}}`}, "b/env:/prod/k"},
		"overridden":       {map[string]string{"z.tf": formatS3Backend(complete), "a_override.tf": formatS3Backend("bucket = \"c\"\nkey = \"l\"")}, "c/env:/prod/l"},
		"beside a fault":   {map[string]string{"a.tf": formatS3Backend(complete), "b.tf": "resource {"}, "b/env:/prod/k"},
		"partial":          {map[string]string{"a.tf": formatS3Backend(`bucket = "b"`)}, ""},
		"partial, then":    {map[string]string{"a.tf": formatS3Backend(`key = "k"`), record: recorded}, "b/env:/prod/given"},
		"computed, then":   {map[string]string{"a.tf": formatS3Backend("bucket = \"b\"\nkey = var.k"), record: recorded}, "b/env:/prod/given"},
		"moved since init": {map[string]string{"a.tf": formatS3Backend(complete), record: recorded}, ""},
		"block removed":    {map[string]string{"a.tf": "", record: recorded}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			createWorkingDirectory(t, test.files)
			actual := ""
			if location, inS3 := new(Opener).newModuleRoot(".").backend.getS3Location(); inS3 {
				actual = location.Bucket + "/" + location.formatStateKey("prod")
			}
			if actual != test.expected {
				t.Errorf("actual %q, expected %q", actual, test.expected)
			}
		})
	}
}

func FuzzBackend(f *testing.F) {
	f.Add(formatS3Backend("bucket = \"b\"\nkey = \"k\"\nworkspace_key_prefix = \"a//b/\"\nendpoints = { s3 = \"x\" }"), false)
	f.Add(formatS3Backend("bucket = 1\nkey = [for a in b : a]\nassume_role {\n}"), false)
	f.Add(`{"terraform": {"backend": {"s3": {"bucket": "b", "key": "k", "region": null}}}}`, true)
	f.Fuzz(func(t *testing.T, content string, isJSON bool) {
		name := "main.tf"
		if isJSON {
			name += ".json"
		}
		module, err := syntax.Load(".", []string{name}, func(string) ([]byte, error) { return []byte(content), nil })
		if err != nil {
			return
		}
		location, inS3 := backend{Backend: module.Settings.Backend}.getS3Location()
		if !inS3 {
			return
		}
		if location.Bucket == syntax.NonLiteral || location.Key == syntax.NonLiteral || location.region == syntax.NonLiteral {
			t.Errorf("%q has a part that is not known", location)
		}
		for _, workspace := range []string{defaultWorkspace, "prod"} {
			if actual, named := location.parseWorkspace(location.formatStateKey(workspace)); !named || actual != workspace {
				t.Errorf("the key of %s in %q is that of %q", workspace, location, actual)
			}
		}
	})
}
