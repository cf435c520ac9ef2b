// Package hcl evaluates a Terraform configuration for what no state or plan records: the declaration of each resource, its
// ignore_changes, its references, and the attributes that a plan leaves unknown.
package hcl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"ecsaudit/scanner/internal/depgraph"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/locate"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// ErrNoFiles means that a directory is not a module.
var ErrNoFiles = errors.New("has no .tf files")

// Tree is a root module and the modules that it calls, which are loaded on demand. It implements resource.Evaluator, and is not
// safe for concurrent use.
type Tree struct {
	references *resource.References
	// arnPatterns caches buildARNPattern.
	arnPatterns map[*resource.Object]string

	options  Options
	varFiles []syntax.VarFile
	root     *moduleNode
	// installedDirs maps the call path of a remote module to its directory.
	installedDirs map[string]string
	moduleCount   int

	stack        *resource.Stack
	evaluator    *eval.Evaluator
	rootInstance *moduleInstance
	instances    map[string]*moduleInstance
	graph        *depgraph.Module
	// listenerReferences is nil until HasForwardingListener is called.
	listenerReferences *listenerReferences
	locator            *locate.Locator
}

// Open parses the root module.
func Open(options Options) (*Tree, error) {
	options.Cache = cmp.Or(options.Cache, &Cache{})
	tree := &Tree{references: &resource.References{}, arnPatterns: map[*resource.Object]string{}, options: options, installedDirs: map[string]string{}}
	for _, path := range options.VarFiles {
		file := options.Cache.loadVarFile(path)
		if file.Err != nil {
			return nil, fmt.Errorf("%w: %w", ErrVarFile, file.Err)
		}
		tree.varFiles = append(tree.varFiles, file)
	}
	tree.root = &moduleNode{dir: options.Dir, isDownloaded: options.Unit != nil && options.Unit.Downloaded, children: map[string]*moduleNode{}}
	if tree.root.loadResult = tree.loadModule("", options.Dir); tree.root.err != nil {
		return nil, tree.root.err
	}
	tree.graph = depgraph.New(tree.ReferenceGraph())
	for _, module := range tree.readManifest() {
		dir := filepath.FromSlash(strings.ReplaceAll(module.Dir, `\`, "/"))
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(cmp.Or(options.WorkDir, options.Dir), dir)
		}
		tree.installedDirs[module.Key] = dir
	}
	return tree, nil
}

// Bind sets the state or plan that supplies the resource instances and their attributes. It must precede evaluation.
func (t *Tree) Bind(ctx context.Context, stack *resource.Stack) {
	t.stack = stack
	t.evaluator = &eval.Evaluator{ReadFile: t.readFile, Pattern: t.findPattern, Context: ctx}
	t.rootInstance = newModuleInstance(t, t.root, nil, "", resource.Key{})
	t.instances = map[string]*moduleInstance{"": t.rootInstance}
	t.locator = &locate.Locator{
		Environment: environment{t}, Root: t.rootInstance.locatorModule, Graph: t.graph, Evaluator: t.evaluator,
		HasPlannedVariables: t.hasPlannedVariables(), Unit: t.options.Unit,
	}
}

// Waivers implements resource.Evaluator.
func (t *Tree) Waivers() []*resource.Waiver {
	var waivers []*resource.Waiver
	seen := map[*syntax.Module]bool{}
	for _, node := range t.listLoadedModules() {
		if node.err == nil && !node.isDownloaded && !seen[node.module] {
			seen[node.module] = true
			waivers = append(waivers, node.module.Waivers...)
		}
	}
	return waivers
}

// LazyParseError returns the first syntax error in a block, module or automatic tfvars file that was loaded on demand.
func (t *Tree) LazyParseError() error {
	for _, node := range t.listLoadedModules() {
		if invalidSource, ok := errors.AsType[resource.InvalidSourceError](node.err); ok && node.dir != "" { // a call beyond MaxModules has no directory
			return invalidSource
		}
		if node.err == nil && node.module.LazyParseError() != nil {
			return node.module.LazyParseError()
		}
	}
	if t.hasPlannedVariables() {
		return nil
	}
	cache := t.options.Cache
	for _, path := range cache.listVarFiles(t.options.Dir).automatic {
		if err := cache.loadVarFile(path).Err; err != nil {
			return err
		}
	}
	return nil
}
