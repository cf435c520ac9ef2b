package input

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ecsaudit/internal/parallel"
)

// openTarget is one unit of work for Open: root if that is set, or else the file or URL at Path.
type openTarget struct {
	Spec
	root *rootModule
	// matched is true for a file that a glob matched, which may have another format.
	matched bool
	// stateOnly is true for a root that a search found whose code declares no ECS resources. Its state may still have some.
	stateOnly bool
	// searched is true if the directories below a named root have been searched.
	searched bool
	// err is set if discovery has already failed for the target.
	err error
}

// findTargets expands directories and globs, and removes duplicates.
func (o *Opener) findTargets(ctx context.Context, specs []Spec) (targets []openTarget) {
	expanded := make([][]openTarget, len(specs))
	parallel.ForEachLimit(maxConcurrency, specs, func(i int, spec Spec) { expanded[i] = o.expandSpec(ctx, spec) })
	seen := map[string]bool{}
	for _, target := range slices.Concat(expanded...) {
		if key := fmt.Sprintf("%q %t", target.Spec, target.root != nil && target.root.discovered); !seen[key] {
			seen[key] = true
			targets = append(targets, target)
		}
	}
	return targets
}

func (o *Opener) expandSpec(ctx context.Context, spec Spec) []openTarget {
	switch {
	case spec.Path == Stdin || strings.Contains(spec.Path, "://"):
	case isDir(spec.Path):
		return o.expandDirectory(ctx, spec)
	case !pathExists(spec.Path) && strings.ContainsAny(spec.Path, "*?[{"):
		return o.expandGlob(ctx, spec)
	}
	return []openTarget{{Spec: spec}}
}

func (o *Opener) expandDirectory(ctx context.Context, spec Spec) []openTarget {
	dir, moduleRoot := spec.Path, o.newModuleRoot(spec.Path)
	selfTarget := []openTarget{{Spec: spec, root: moduleRoot}}
	if !isUnit(dir) && o.isRootModule(moduleRoot) {
		return o.addNestedRoots(ctx, selfTarget[0])
	}
	if isUnit(dir) && !o.isParent(dir, o.walkDirectories(ctx, []string{dir}).units) {
		// A local state in a unit's directory may be stale, so only a backend that Terraform recorded there replaces Terragrunt.
		if unit, err := o.renderUnit(ctx, dir); err == nil || !errors.Is(err, errNoModule) && !moduleRoot.backend.initialised {
			return o.addNestedRoots(ctx, openTarget{Spec: spec, root: unit, err: err})
		}
	}
	if moduleRoot.hasState() {
		return o.addNestedRoots(ctx, selfTarget[0])
	}
	if below := o.searchTargets(ctx, spec, []string{dir}); len(below) > 0 {
		return below
	}
	if o.hcl.HasFiles(dir) {
		return selfTarget
	}
	return []openTarget{{Spec: spec, err: errors.New("it has no .tf files and no terraform.tfstate, and no root module or Terragrunt unit is below it; " +
		"give a root module's directory, a state or a plan")}}
}

// listTargetFiles lists the local state and plan files of targets.
func listTargetFiles(targets []openTarget) (paths []string) {
	for _, target := range targets {
		if target.root != nil {
			paths = append(paths, target.root.listLocalStates()...)
		} else {
			paths = append(paths, target.Path)
		}
	}
	return paths
}

// FindBackendLocations lists the S3 backends of the roots that specs expand to. It calls no AWS API.
func (o *Opener) FindBackendLocations(ctx context.Context, specs []Spec) (locations []Location) {
	for _, target := range o.findTargets(ctx, specs) {
		if target.root == nil {
			continue
		}
		if location, inS3 := target.root.backend.getS3Location(); inS3 {
			locations = append(locations, location)
		}
	}
	return locations
}
