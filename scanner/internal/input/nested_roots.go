package input

import (
	"context"
	"path/filepath"
	"slices"
)

var errNestedRoot = SkippedPathError{"a directory that is a root module or a unit stands only for itself", "add these directories, or a glob for them, as inputs"}

// addNestedRoots returns the targets for a root that the user named. If it declares no ECS resources, as a root that creates the state bucket, the
// result includes the roots below it.
func (o *Opener) addNestedRoots(ctx context.Context, namedRoot openTarget) []openTarget {
	r := namedRoot.root
	if namedRoot.err != nil || namedRoot.Source != "" || o.mayDeclareECS(r) {
		return []openTarget{namedRoot}
	}
	namedRoot.searched = true
	if len(o.listNestedRoots(ctx, r.dir)) == 0 {
		return []openTarget{namedRoot}
	}
	below := o.searchTargets(ctx, namedRoot.Spec, []string{r.dir})
	if !slices.ContainsFunc(below, func(target openTarget) bool { return !target.stateOnly }) {
		return []openTarget{namedRoot}
	}
	if _, inS3 := r.backend.getS3Location(); inS3 || r.hasState() { // its state may still have ECS resources
		r.discovered = true
		return append([]openTarget{namedRoot}, below...)
	}
	return below
}

// listNestedRoots lists the directories below dir that appear to have their own states and may declare ECS resources. It runs no subprocess.
func (o *Opener) listNestedRoots(ctx context.Context, dir string) []string {
	if !isSearchable(dir) {
		return nil
	}
	directories, cleanDir := o.walkDirectories(ctx, []string{dir}), filepath.Clean(dir)
	modules := slices.DeleteFunc(directories.modules, func(module string) bool {
		if module == cleanDir {
			return true
		}
		r := o.newModuleRoot(module)
		return r.backend.Type == "" && !r.hasState() || !o.mayDeclareECS(r)
	})
	for _, failure := range directories.failures {
		if pathExists(filepath.Join(failure.Name, stackFile)) {
			modules = append(modules, failure.Name)
		}
	}
	return slices.Concat(modules, slices.DeleteFunc(directories.units, func(unit string) bool { return unit == cleanDir }))
}

// listOmittedRoots returns an omission for each root that is below a named root and is not among targets.
func (o *Opener) listOmittedRoots(ctx context.Context, targets []openTarget) (omitted []openTarget) {
	isCovered := map[string]bool{}
	for _, target := range targets {
		isCovered[makeAbsolute(target.Path)] = true
		if target.root == nil && target.err == nil {
			isCovered[makeAbsolute(filepath.Dir(target.Path))] = true
		}
	}
	for _, current := range targets {
		if current.root == nil || current.root.discovered || current.searched {
			continue
		}
		for _, dir := range o.listNestedRoots(ctx, current.root.dir) {
			if !isCovered[makeAbsolute(dir)] {
				isCovered[makeAbsolute(dir)] = true
				omitted = append(omitted, openTarget{Path: dir, err: errNestedRoot})
			}
		}
	}
	return omitted
}

func isSearchable(dir string) bool {
	return !isTopLevelDirectory(makeAbsolute(dir)) || pathExists(filepath.Join(dir, ".git"))
}

// HasTerraform reports whether dir has Terraform or Terragrunt files, at any depth.
func (o *Opener) HasTerraform(ctx context.Context, dir string) bool {
	if !isSearchable(dir) {
		return false
	}
	directories := o.walkDirectories(ctx, []string{dir})
	return len(directories.modules)+len(directories.units) > 0
}
