// Package policy compiles and runs the Rego rules.
package policy

import (
	"io/fs"
	"path"
	"strings"

	"ecsaudit/policies"
)

const (
	libDir     = "lib"
	rulesDir   = "rules"
	packsDir   = "packs"
	testingDir = "testing"
	testSuffix = "_test.rego"
)

// sourceFile is one Rego file.
type sourceFile struct {
	path string
	text string
}

// readEmbedded returns the built-in policy files under dirs or, if tests is true, their test files.
func readEmbedded(tests bool, dirs ...string) []sourceFile {
	var files []sourceFile
	for _, dir := range dirs {
		// The files are compiled in, so reading them cannot fail.
		_ = fs.WalkDir(policies.Files, dir, func(name string, _ fs.DirEntry, _ error) error {
			if path.Ext(name) == ".rego" && strings.HasSuffix(name, testSuffix) == tests {
				text, _ := policies.Files.ReadFile(name)
				files = append(files, sourceFile{name, string(text)})
			}
			return nil
		})
	}
	return files
}

// ListPacks lists the built-in packs.
func ListPacks() []string {
	entries, _ := policies.Files.ReadDir(packsDir)
	var packs []string
	for _, entry := range entries {
		packs = append(packs, entry.Name())
	}
	return packs
}
