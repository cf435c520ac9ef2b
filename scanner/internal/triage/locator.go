package triage

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/internal/policy"
	"ecsaudit/internal/repository"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/result"
)

// locator converts paths to locations that are relative to the repository root, or else to the working directory.
type locator struct {
	root, configPath string
	inputs           []*resource.Input
	// The maps cache file system lookups.
	relativePaths     map[string]string
	fileExists        map[string]bool
	fallbackLocations map[*resource.Input]result.Location
}

func newLocator(configuration string, inputs []*resource.Input) *locator {
	p := &locator{
		configPath: configuration, inputs: inputs,
		relativePaths: map[string]string{}, fileExists: map[string]bool{}, fallbackLocations: map[*resource.Input]result.Location{},
	}
	for _, input := range inputs {
		if input.CanEvaluate() && p.root == "" {
			p.root = repository.FindRoot(resolvePath(input.Dir))
		}
	}
	p.root = cmp.Or(p.root, repository.FindRoot(resolvePath(".")), resolvePath("."))
	return p
}

// resolvePath makes path absolute and resolves its symbolic links as far as they exist, as code scanning requires.
func resolvePath(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(absolute)); err == nil {
		return filepath.Join(dir, filepath.Base(absolute))
	}
	return absolute
}

func (p *locator) newLocation(path string, line int) result.Location {
	if p.relativePaths[path] == "" {
		resolved := resolvePath(path)
		relative, err := filepath.Rel(p.root, resolved)
		if err != nil { // on another drive
			relative = resolved
		}
		p.relativePaths[path] = filepath.ToSlash(relative)
	}
	return result.Location{File: p.relativePaths[path], Line: line}
}

func (p *locator) hasFile(location result.Location) bool {
	if _, isCached := p.fileExists[location.File]; !isCached {
		path := filepath.FromSlash(location.File)
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.root, path)
		}
		info, err := os.Stat(path)
		p.fileExists[location.File] = err == nil && info.Mode().IsRegular()
	}
	return p.fileExists[location.File]
}

// locateAttribute returns the line that sets path in block, or the zero value.
func locateAttribute(block *link.Block, path, container string) resource.Position {
	if !isLocatable(block) {
		return resource.Position{}
	}
	return block.SourceBlock().Locate(path, container)
}

// locateBlock returns the location of block's declaration, if its file exists.
func (p *locator) locateBlock(block *link.Block) result.Location {
	if preferred := p.convertPosition(block, locateAttribute(block, "", "")); p.hasFile(preferred) {
		return preferred
	}
	return result.Location{}
}

// convertPosition converts a position in block to a location, whose file may not exist.
func (p *locator) convertPosition(block *link.Block, position resource.Position) result.Location {
	switch {
	case position.File == "":
		return result.Location{}
	case !position.InProject:
		return p.newLocation(position.File, position.Line)
	}
	if relativeToInput := p.newLocation(filepath.Join(block.Input.Dir, filepath.FromSlash(position.File)), position.Line); p.hasFile(relativeToInput) {
		return relativeToInput
	}
	return result.Location{File: position.File, Line: position.Line}
}

// selectExistingLocation returns preferred if its file exists, and otherwise the closest location whose file does.
func (p *locator) selectExistingLocation(preferred result.Location, block *link.Block, auditTarget *document.AuditTarget) result.Location {
	if p.hasFile(preferred) {
		return preferred
	}
	if owner := cmp.Or(block, auditTarget.Block); owner != nil {
		if call := p.locateRootCall(owner); p.hasFile(call) {
			return call
		}
		return p.getFallbackLocation(owner.Input)
	}
	cluster, input := auditTarget.FindClusterOwner()
	if location := p.locateBlock(cluster); location.File != "" {
		return location
	}
	if configuration := p.newLocation(p.configPath, 1); input == nil && p.hasFile(configuration) && filepath.IsLocal(configuration.File) {
		return configuration
	}
	if input != nil {
		return p.getFallbackLocation(input)
	}
	return p.locateRun()
}

// locateRootCall returns the location of the root module's call that contains block.
func (p *locator) locateRootCall(block *link.Block) result.Location {
	if block.Input.ModuleTree() == nil {
		return result.Location{}
	}
	return p.convertPosition(block, block.Input.ModuleTree().LocateRootCall(block.Address))
}

// locateRun returns the location for a result that belongs to no input.
func (p *locator) locateRun() result.Location {
	if len(p.inputs) == 0 {
		return p.getFallbackLocation(nil)
	}
	return p.getFallbackLocation(p.inputs[0])
}

// getFallbackLocation returns the input file, a file of its root, the configuration, or another file. Code scanning drops a result whose file is outside
// the repository, so such a file is the last choice.
func (p *locator) getFallbackLocation(input *resource.Input) result.Location {
	if _, known := p.fallbackLocations[input]; !known {
		p.fallbackLocations[input] = p.findFallbackLocation(cmp.Or(input, &resource.Input{}))
	}
	return p.fallbackLocations[input]
}

func (p *locator) findFallbackLocation(input *resource.Input) result.Location {
	candidates := slices.DeleteFunc([]result.Location{p.newLocation(input.File, 1), p.locateRootFile(input), p.newLocation(p.configPath, 1)}, func(location result.Location) bool { return !p.hasFile(location) })
	for _, location := range candidates {
		if filepath.IsLocal(location.File) {
			return location
		}
	}
	if file := findStableFile(os.DirFS(p.root)); file != "" {
		return result.Location{File: file, Line: 1}
	}
	return append(candidates, result.Location{File: ".", Line: 1})[0]
}

func (p *locator) locateRootFile(input *resource.Input) result.Location {
	dir := input.Root
	if dir == "" && input.CanEvaluate() {
		dir = input.Dir
	}
	if dir == "" {
		return result.Location{}
	}
	return p.newLocation(filepath.Join(dir, findFirstFile(os.DirFS(dir), "terragrunt.hcl*", "main.tf", "*.tf", "*.tofu", "*.tf.json", "*.tofu.json")), 1)
}

// findStableFile prefers files that are usually committed, so that the location is the same on every run.
func findStableFile(root fs.FS) string {
	return findFirstFile(root, "README*", "*.tf", ".gitignore", "*/*.tf", "*/*/*.tf", "*", "[^.]*/*", "[^.]*/*/*", ".github/*/*")
}

func findFirstFile(root fs.FS, patterns ...string) string {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(root, pattern) // the patterns are valid
		for _, match := range matches {
			if info, err := fs.Stat(root, match); err == nil && info.Mode().IsRegular() && match != ".git" {
				return match
			}
		}
	}
	return ""
}

// resolveAtPath resolves the finding's `at` to a block, which may be nil, and an attribute path in it.
func resolveAtPath(evaluated *Evaluated, ruleFinding *policy.RuleFinding) (*link.Block, string) {
	auditTarget := evaluated.Target
	switch start, rest, _ := strings.Cut(ruleFinding.At, "."); start {
	case policy.AtDefinition:
		if definition := auditTarget.Definition; definition != nil && (isLocatable(definition) || !isLocatable(auditTarget.Block)) {
			return definition, rest
		}
		return auditTarget.Block, "task_definition"
	case policy.AtGroup:
		if group := auditTarget.Group(evaluated.Groups[ruleFinding.Key]); isLocatable(group) || auditTarget.Block == nil {
			return group, ""
		}
		return auditTarget.Block, "load_balancer"
	}
	return auditTarget.Block, ruleFinding.At
}

func isLocatable(block *link.Block) bool {
	return block != nil && block.SourceBlock() != nil
}
