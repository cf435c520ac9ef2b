package hcl

import (
	"path/filepath"
	"testing"

	"ecsaudit/scanner/internal/hcl/hcltest"
)

func TestCache_ParsesSharedModuleOnce(t *testing.T) {
	const call = `module "app" { source = "../app" }`
	repository, cache := hcltest.WriteModule(t, files{"prod/main.tf": call, "staging/main.tf": call, "app/main.tf": `variable "name" {}`}), &Cache{}
	openTree := func(dir, saved string) *Tree {
		options := Options{Dir: filepath.Join(repository, dir), Cache: cache}
		if saved != "" {
			options.Archive = &Archive{Files: map[string]map[string][]byte{"": {"main.tf": []byte(saved)}}}
		}
		tree, err := Open(options)
		if err != nil {
			t.Fatal(err)
		}
		return tree
	}
	prod, staging := openTree("prod", ""), openTree("staging", "")
	if openTree("prod", "").root.module != prod.root.module || prod.root.module == staging.root.module {
		t.Error("each root should be parsed exactly once")
	}
	if app := prod.loadChild(prod.root, "app").module; app == nil || app != staging.loadChild(staging.root, "app").module {
		t.Error("the module that two roots call was not parsed once")
	}
	saved := openTree("prod", `variable "a" {}`).root.module
	if saved != openTree("prod", `variable "a" {}`).root.module || saved == openTree("prod", `variable "b" {}`).root.module || saved == prod.root.module {
		t.Error("saved plans should share a module only when its files are the same")
	}
}
