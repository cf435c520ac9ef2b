package hcl

import (
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/locate"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// environment implements locate.Environment.
type environment struct{ tree *Tree }

func (e environment) References() *resource.References { return e.tree.references }

func (e environment) ListVarFiles() (loaded, candidates []syntax.VarFile) {
	cache, dir := e.tree.options.Cache, e.tree.options.Dir
	paths := cache.listVarFiles(dir)
	for _, path := range paths.automatic {
		loaded = append(loaded, cache.loadVarFile(path))
	}
	if len(e.tree.varFiles) > 0 {
		return append(loaded, e.tree.varFiles...), nil
	}
	for _, path := range paths.candidates {
		candidates = append(candidates, cache.loadVarFile(filepath.Join(dir, path)))
	}
	return loaded, candidates
}

func (e environment) LookupVariable(name string) (value cty.Value, isAmbiguous bool) {
	variable := e.tree.rootInstance.getRootVariables()[name]
	return variable.value, variable.unknownReason != ""
}

func (e environment) ConvertVariable(value cty.Value, declaration *syntax.Block) cty.Value {
	return e.tree.rootInstance.convertVariable(value, declaration)
}

func (e environment) NewLocalsModule(code *syntax.Module, directory string) *locate.Module {
	return newModuleInstance(e.tree, &moduleNode{module: code, dir: directory}, nil, "", resource.Key{}).locatorModule
}

// newLocatorModule returns the description of m for package locate.
func (m *moduleInstance) newLocatorModule() *locate.Module {
	module := &locate.Module{
		Instance: m, Call: m.node.call, CallPath: m.node.callPath, Key: m.key, Syntax: m.node.module, Directory: m.node.dir, IsDownloaded: m.node.isDownloaded,
	}
	if m.parent != nil {
		module.Parent = m.parent.locatorModule
	}
	return module
}

// FindChild implements locate.Instance.
func (m *moduleInstance) FindChild(step resource.ModuleStep) *locate.Module {
	return m.getChild(step).locatorModule
}

// NewScope implements locate.Instance.
func (m *moduleInstance) NewScope(block *syntax.Block, name string, key resource.Key) eval.Scope {
	return blockScope{m, block, name, key}
}

// IsDownloadedFile implements locate.Instance.
func (m *moduleInstance) IsDownloadedFile(path string) bool {
	containsPath := func(dir string) bool {
		relativePath, err := resolveRelativePath(dir, path)
		return dir != "" && err == nil && filepath.IsLocal(relativePath)
	}
	for module := m.node; module != nil && module.isDownloaded; module = module.parent {
		if containsPath(module.dir) {
			return true
		}
	}
	return containsPath(m.tree.options.DataDir)
}
