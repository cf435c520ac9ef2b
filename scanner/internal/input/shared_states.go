package input

import (
	"fmt"
	"slices"
	"strings"
)

// getStateAddress returns the URL or path of the state of workspace, or "" if only Terraform can resolve it.
func (r *rootModule) getStateAddress(workspace string) string {
	if location, inS3 := r.backend.getS3Location(); inS3 {
		return s3Scheme + location.Bucket + "/" + location.formatStateKey(workspace)
	}
	if r.backend.isLocal() {
		return matchPathStyle(r.dir, makeAbsolute(r.backend.getLocalStatePath(r.workDir, workspace)))
	}
	return ""
}

// deduplicateStates keeps one of the discovered roots that have the same state. It marks that root as shared, because the HCL of any of them may be
// wrong.
func (o *Opener) deduplicateStates(targets []openTarget) (unique []openTarget) {
	type states struct{ address, workspaces string }
	getKey := func(r *rootModule) states {
		location, _ := r.backend.getS3Location()
		return states{r.getStateAddress(defaultWorkspace), location.WorkspacePrefix}
	}
	var first []*rootModule
	dirs, rootByState := map[*rootModule][]string{}, map[states]*rootModule{}
	for _, target := range targets {
		r := target.root
		if r == nil || target.stateOnly || !r.discovered || r.getStateAddress(defaultWorkspace) == "" {
			unique = append(unique, target)
			continue
		}
		key := getKey(r)
		if rootByState[key] == nil {
			rootByState[key], first, unique = r, append(first, r), append(unique, target)
		}
		if owner := rootByState[key]; !slices.ContainsFunc(dirs[owner], func(dir string) bool { return makeAbsolute(dir) == makeAbsolute(r.dir) }) {
			dirs[owner] = append(dirs[owner], r.dir)
		}
	}
	for _, r := range first {
		if r.shared = len(dirs[r]) > 1; r.shared {
			o.Notices = append(o.Notices, fmt.Sprintf("%s name the same state, %s, so it is audited without HCL; correct the backend, "+
				"or name the right directory as an input", strings.Join(dirs[r], " and "), r.formatName(defaultWorkspace)))
		}
	}
	return slices.DeleteFunc(unique, func(target openTarget) bool { return target.stateOnly && rootByState[getKey(target.root)] != nil })
}
