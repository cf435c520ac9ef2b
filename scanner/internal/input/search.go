package input

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/parallel"
	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/syntax"
)

// excludedDirectories are the directories in which tools cache third-party code.
var excludedDirectories = []string{
	".git", ".terraform", ".terraform.d", unitCache, workspacesDir, "node_modules", ".venv", "site-packages",
	".external_modules", ".infracost",
}

var (
	errNotGenerated  = errors.New("the units of its stack are not there; run `terragrunt stack generate` in it")
	errExternalLink  = SkippedPathError{"a search does not follow a symbolic link out of the repository", "if it leads to root modules, add it as an input"}
	errStackTemplate = SkippedPathError{"a stack that uses `values` has no generated units", "unless it is a template, run `terragrunt stack generate` in it"}
	errUnitTemplate  = SkippedPathError{"a terragrunt.hcl that other units may use as a template or a parent cannot be read as a unit", "if it is one, run `terragrunt render` in it to see why"}
)

// searchResult lists the configuration directories that a walk found.
type searchResult struct {
	// modules have HCL or a state, and units have a Terragrunt configuration.
	modules, units []string
	failures       []*Error
}

// walker visits each directory once, even if several paths lead to it.
type walker struct {
	searchResult
	// visited holds paths whose symbolic links are resolved.
	visited map[string]bool
	links   []string
}

// walkDirectories follows a symbolic link to a directory only inside the repository, since untrusted code could otherwise
// make it read any state and run any unit on the machine.
func (o *Opener) walkDirectories(ctx context.Context, dirs []string) searchResult {
	w := &walker{visited: map[string]bool{}}
	for _, dir := range dirs {
		w.visitDirectory(ctx, filepath.Clean(dir), resolveLinks(dir))
	}
	for i := 0; i < len(w.links); i++ {
		link, destination := w.links[i], resolveLinks(w.links[i])
		switch parent := filepath.Dir(link); {
		case w.visited[destination] || containsPath(destination, resolveLinks(parent)):
		case containsPath(resolveLinks(findReadBoundary(parent)), destination):
			w.visitDirectory(ctx, matchPathStyle(link, destination), destination)
		default:
			w.failures = append(w.failures, &Error{Name: link, Cause: errExternalLink})
		}
	}
	return w.searchResult
}

func (w *walker) visitDirectory(ctx context.Context, dir, resolved string) {
	if w.visited[resolved] || ctx.Err() != nil {
		return
	}
	w.visited[resolved] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.failures = append(w.failures, &Error{Name: dir, Cause: text.UnwrapPathError(err)})
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	switch {
	case slices.Contains(names, unitFile) || slices.Contains(names, unitFile+".json"):
		w.units = append(w.units, dir)
	case len(syntax.SelectFiles(names)) > 0 || slices.Contains(names, stateFile) || slices.Contains(names, workspacesDir):
		w.modules = append(w.modules, dir)
	}
	if slices.Contains(names, stackFile) && !slices.Contains(names, generatedStack) {
		failure := &Error{Name: dir, Cause: errNotGenerated}
		if lacksValues(dir, stackFile) {
			failure.Cause = errStackTemplate
		}
		w.failures = append(w.failures, failure)
	}
	for _, entry := range entries {
		switch inner := filepath.Join(dir, entry.Name()); {
		case entry.Type().IsRegular() || slices.Contains(excludedDirectories, entry.Name()) || inner == getDataDir(dir):
		case entry.Type() == fs.ModeDir:
			w.visitDirectory(ctx, inner, filepath.Join(resolved, entry.Name()))
		case isDir(inner):
			w.links = append(w.links, inner)
		}
	}
}

// searchRoots finds the root modules under dirs and, if withUnits is true, the Terragrunt units.
func (o *Opener) searchRoots(ctx context.Context, dirs []string, withUnits bool) ([]*rootModule, []*Error) {
	directories := o.walkDirectories(ctx, dirs)
	if !withUnits {
		directories.units = nil
	}
	units, failures := o.findUnits(ctx, directories.units)

	modules, calls := make([]*rootModule, len(directories.modules)), make([][]string, len(directories.modules))
	parallel.ForEach(directories.modules, func(i int, dir string) { modules[i], calls[i] = o.newModuleRoot(dir), o.hcl.ListCalledDirectories(dir) })
	isUnitModule := map[string]bool{}
	for _, unit := range units {
		calls = append(calls, append(o.hcl.ListCalledDirectories(unit.dir), unit.module))
		isUnitModule[makeAbsolute(unit.module)] = isUnitModule[makeAbsolute(unit.module)] || unit.module != ""
	}
	called := map[string]bool{}
	for _, dir := range distinct.Sorted(slices.Concat(calls...)) {
		called[resolveLinks(dir)] = true
	}
	modules = slices.DeleteFunc(modules, func(r *rootModule) bool {
		if !called[resolveLinks(r.dir)] {
			return !o.isRootModule(r) && o.hcl.ParseError(r.dir) == nil
		}
		// An example or a test may call a root module. In a unit's module, Terragrunt fills the backend block.
		_, inS3 := r.backend.getS3Location()
		return !inS3 && !r.hasState() && (r.backend.Type == "" || isUnitModule[makeAbsolute(r.dir)])
	})

	roots := slices.Concat(modules, units)
	for _, r := range roots {
		r.discovered = true
	}
	slices.SortFunc(roots, func(a, b *rootModule) int { return strings.Compare(a.dir, b.dir) })
	if ctx.Err() != nil {
		failures = []*Error{{Name: dirs[0], Cause: context.Cause(ctx)}}
	}
	return roots, slices.Concat(directories.failures, failures)
}

func (o *Opener) findUnits(ctx context.Context, dirs []string) ([]*rootModule, []*Error) {
	units, failures := make([]*rootModule, len(dirs)), make([]*Error, len(dirs))
	parallel.ForEachLimit(maxConcurrency, dirs, func(i int, dir string) {
		parent := o.isParent(dir, dirs)
		if parent && !readTerragrunt(filepath.Join(dir, unitFile)).MayHaveSource() {
			return
		}
		switch unit, err := o.renderUnit(ctx, dir); {
		case err == nil:
			units[i] = unit
		case errors.Is(err, errNoModule):
		case parent || lacksValues(dir, unitFile):
			failures[i] = &Error{Name: dir, Cause: errUnitTemplate}
		default:
			failures[i] = &Error{Name: dir, Cause: err}
		}
	})
	return slices.DeleteFunc(units, func(unit *rootModule) bool { return unit == nil }), slices.DeleteFunc(failures, func(failure *Error) bool { return failure == nil })
}

// lacksValues reports whether file uses a stack's `values` and dir has no values file. The file is then a template, or has defaults.
func lacksValues(dir, file string) bool {
	return readTerragrunt(filepath.Join(dir, file)).UsesValues() && !pathExists(filepath.Join(dir, valuesFile))
}

// isParent reports whether the units below dir include or read its terragrunt.hcl. dir may also be a unit.
func (o *Opener) isParent(dir string, units []string) bool {
	return !readTerragrunt(filepath.Join(dir, unitFile)).HasInclude() && !o.hcl.HasFiles(dir) && slices.ContainsFunc(units, func(other string) bool {
		if below, err := filepath.Rel(dir, other); err != nil || below == "." || !filepath.IsLocal(below) {
			return false
		}
		content, _ := text.ReadFile(filepath.Join(other, unitFile), syntax.MaxFileBytes) // Terragrunt reports a failure
		return bytes.Contains(content, []byte("find_in_parent_folders()")) || bytes.Contains(content, []byte(unitFile+`"`))
	})
}

// searchTargets returns a target for each root under dirs, and for each search failure.
func (o *Opener) searchTargets(ctx context.Context, spec Spec, dirs []string) (targets []openTarget) {
	roots, failures := o.searchRoots(ctx, dirs, true)
	declaresECS := make([]bool, len(roots))
	parallel.ForEach(roots, func(i int, r *rootModule) { declaresECS[i] = o.mayDeclareECS(r) })
	for i, r := range roots {
		rootSpec := Spec{Path: r.dir, VarFiles: spec.VarFiles}
		if r.unit == nil && !o.hcl.HasFiles(r.dir) {
			rootSpec.Source = spec.Source
		}
		targets = append(targets, openTarget{Spec: rootSpec, root: r, stateOnly: !declaresECS[i]})
	}
	for _, failure := range failures {
		targets = append(targets, openTarget{Path: failure.Name, err: failure.Cause})
	}
	return targets
}

var errNoECS = errors.New("there is nothing to audit: no root module or Terragrunt unit there has ECS resources; to read one anyway, name it")
