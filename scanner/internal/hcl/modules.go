package hcl

import (
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"strings"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

func (t *Tree) newNotInstalledError(key string) error {
	if unit := t.options.Unit; unit != nil {
		return resource.NotInstalledError{Key: key, Command: "terragrunt init", Dir: unit.Dir}
	}
	return resource.NotInstalledError{Key: key, Command: "terraform get", Dir: t.options.Dir}
}

// parseCallSource returns the source argument of call, and whether that is a local path.
func parseCallSource(call *syntax.Block) (address string, isLocal bool) {
	address, _ = eval.AsString(call.Constant("source"))
	address = strings.ReplaceAll(address, `\`, "/")
	return address, strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../")
}

// LocateRootCall implements resource.ModuleTree.
func (t *Tree) LocateRootCall(address string) resource.Position {
	name, inModule := strings.CutPrefix(address, "module.")
	name, _, _ = strings.Cut(name, ".")
	name, _, _ = strings.Cut(name, "[")
	call := t.root.module.Calls[name]
	if !inModule || call == nil {
		return resource.Position{}
	}
	return resource.Position{File: call.Range.Filename, Line: call.Range.Start.Line}
}

// MaxModules limits the number of module calls that are loaded, which can grow exponentially with the nesting depth.
const MaxModules = 20_000

// moduleNode is one module call in the static tree.
type moduleNode struct {
	loadResult
	parent   *moduleNode
	call     *syntax.Block
	callPath string
	dir      string
	// isDownloaded is true if the module is not the user's own code.
	isDownloaded bool
	children     map[string]*moduleNode
}

// readManifest returns the installed modules, or nil without a valid manifest. locateModule then reports each module that is needed.
func (t *Tree) readManifest() []InstalledModule {
	if t.options.Archive != nil {
		return t.options.Archive.Modules
	}
	return t.options.Cache.manifests.loadOrCompute(t.options.DataDir, func() []InstalledModule {
		var manifest struct{ Modules []InstalledModule }
		content, err := text.ReadFile(filepath.Join(t.options.DataDir, "modules", "modules.json"), syntax.MaxJSONBytes)
		if err != nil || json.Unmarshal(content, &manifest) != nil {
			return nil
		}
		return manifest.Modules
	})
}

func (t *Tree) loadModule(key, dir string) loadResult {
	if archive := t.options.Archive; archive != nil {
		return t.options.Cache.loadArchivedModule(dir, archive.Files[key])
	}
	return t.options.Cache.loadModule(dir)
}

// loadChild returns the module that parent calls as name, and loads it on first use.
func (t *Tree) loadChild(parent *moduleNode, name string) *moduleNode {
	if cached := parent.children[name]; cached != nil {
		return cached
	}
	child := &moduleNode{parent: parent, callPath: resource.FormatBlockAddress(parent.callPath, name), children: map[string]*moduleNode{}}
	parent.children[name] = child
	if child.err = t.locateModule(child, name); child.err == nil {
		child.loadResult = t.loadModule(child.callPath, child.dir)
	}
	return child
}

// locateModule sets the call and the directory of child.
func (t *Tree) locateModule(child *moduleNode, name string) error {
	parent := child.parent
	if parent.err != nil {
		return parent.err
	}
	if child.call = parent.module.Calls[name]; child.call == nil {
		return fmt.Errorf("%s has no module %q, %w", parent.dir, name, ErrUndeclared)
	}
	if t.moduleCount++; t.moduleCount > MaxModules {
		return resource.InvalidSourceError{Err: fmt.Errorf("%s calls more than the limit of %d modules", t.options.Dir, MaxModules)}
	}
	address, isLocal := parseCallSource(child.call)
	child.isDownloaded = parent.isDownloaded || !isLocal
	if isLocal {
		child.dir = filepath.Join(parent.dir, filepath.FromSlash(address))
	} else if child.dir = t.installedDirs[child.callPath]; child.dir == "" {
		return t.newNotInstalledError(child.callPath)
	}
	for ancestor := parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.dir == child.dir {
			return resource.InvalidSourceError{Err: fmt.Errorf("%s:%d calls a module that calls this module again", child.call.Range.Filename, child.call.Range.Start.Line)}
		}
	}
	return nil
}

// walkModules loads and visits module and all its descendants.
func (t *Tree) walkModules(module *moduleNode, visit func(*moduleNode)) {
	visit(module)
	if module.err == nil {
		for _, name := range listSortedKeys(module.module.Calls) {
			t.walkModules(t.loadChild(module, name), visit)
		}
	}
}

// listLoadedModules returns the modules that have been loaded, in breadth-first order.
func (t *Tree) listLoadedModules() []*moduleNode {
	nodes := []*moduleNode{t.root}
	for index := 0; index < len(nodes); index++ {
		for _, name := range listSortedKeys(nodes[index].children) {
			nodes = append(nodes, nodes[index].children[name])
		}
	}
	return nodes
}
