package scanner

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// stageOrder lists the directories of scanner/internal. A package belongs to the longest entry that contains it,
// and may import only its own stage and earlier ones.
var stageOrder = []string{
	"awsclient", "taskdef", "resource", "depgraph", "hcl", "check/iam", "check/reachability",
	"link", "redact", "live", "projection", "check", "document", "evaluation", "triage", "summary",
	"input", // only package scanner imports it, so that no later stage depends on a format
}

func findStageIndex(directory string) int {
	for ; directory != "."; directory = filepath.Dir(directory) {
		if index := slices.Index(stageOrder, filepath.ToSlash(directory)); index >= 0 {
			return index
		}
	}
	return -1
}

func TestImports_FollowStageOrder(t *testing.T) {
	err := filepath.WalkDir("internal", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		parsed, _ := build.ImportDir(path, 0) // a directory without Go files has no imports
		directory, _ := filepath.Rel("internal", path)
		for _, imported := range parsed.Imports {
			target, isStage := strings.CutPrefix(imported, "ecsaudit/scanner/internal/")
			if index := findStageIndex(target); isStage && (index < 0 || index > findStageIndex(directory)) {
				t.Errorf("%s imports %s, which does not precede it in stageOrder", directory, target)
			}
			if isStage && findStageIndex(target) == findStageIndex("hcl") && !strings.HasPrefix(directory, "hcl") && !strings.HasPrefix(directory, "input") {
				t.Errorf("%s imports %s; use resource.Evaluator", directory, target)
			}
			if isStage && findStageIndex(directory) == findStageIndex("input") && findStageIndex(target) > findStageIndex("hcl") && !strings.HasPrefix(target, "input") {
				t.Errorf("%s imports %s, which runs after the inputs are read", directory, target)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
