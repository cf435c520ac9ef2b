package hcl

import (
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/locate"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// moduleInstance is one instance of a module. It evaluates each named value on first use.
type moduleInstance struct {
	tree    *Tree
	node    *moduleNode
	parent  *moduleInstance
	address string
	key     resource.Key

	valueCache   map[valueKey]cty.Value
	objectsByKey map[string]map[resource.Key]*resource.Object
	// loadRootVariables caches the variables of the root module.
	rootVariables map[string]rootVariable
	locatorModule *locate.Module
}

type valueKey struct {
	name                string
	usesSensitiveValues bool
}

func newModuleInstance(tree *Tree, module *moduleNode, parent *moduleInstance, address string, key resource.Key) *moduleInstance {
	m := &moduleInstance{tree: tree, node: module, parent: parent, address: address, key: key, valueCache: map[valueKey]cty.Value{}}
	m.locatorModule = m.newLocatorModule()
	return m
}

func (m *moduleInstance) getChild(step resource.ModuleStep) *moduleInstance {
	address := resource.FormatBlockAddress(m.address, "module."+step.Name+step.Key.String())
	if m.tree.instances[address] == nil {
		m.tree.instances[address] = newModuleInstance(m.tree, m.tree.loadChild(m.node, step.Name), m, address, step.Key)
	}
	return m.tree.instances[address]
}

func (m *moduleInstance) getDescendant(steps []resource.ModuleStep) *moduleInstance {
	for _, step := range steps {
		m = m.getChild(step)
	}
	return m
}

// memoize caches the result of evaluate under name. A self-referential value is unknown.
func (m *moduleInstance) memoize(name string, evaluate func() cty.Value) cty.Value {
	key := valueKey{name, m.tree.evaluator.UsesSensitiveValues()}
	if _, isCached := m.valueCache[key]; !isCached {
		m.valueCache[key] = cty.DynamicVal
		m.valueCache[key] = evaluate()
	}
	return m.valueCache[key]
}

// Resolve implements eval.Scope.
func (m *moduleInstance) Resolve(reference hcl.Traversal) (cty.Value, hcl.Diagnostics) {
	name, ok := syntax.GetAttributeName(reference, 1)
	if !ok {
		return cty.DynamicVal, nil
	}
	value, rest := cty.DynamicVal, reference[2:]
	switch root := reference.RootName(); root {
	case "var":
		value = m.memoize("var."+name, func() cty.Value { return m.evaluateVariable(name) })
	case "local":
		if local := m.node.module.Locals[name]; local != nil {
			value = m.memoize("local."+name, func() cty.Value { return m.tree.evaluator.Evaluate(local.Expr, m) })
		}
	case "path":
		value = m.evaluatePath(name)
	case "terraform":
		if workspace := m.tree.options.Workspace; name == "workspace" && workspace != "" {
			value = cty.StringVal(workspace)
		}
	case "module":
		value, rest = m.resolveCall(name, rest)
	case "data":
		if label, ok := syntax.GetAttributeName(reference, 2); ok {
			value, rest = m.resolveResource("data."+name+"."+label, reference[3:])
		}
	default:
		value, rest = m.resolveResource(root+"."+name, rest)
	}
	return eval.Traverse(value, rest)
}

func (m *moduleInstance) evaluatePath(name string) cty.Value {
	if relative, err := filepath.Rel(m.tree.options.Dir, m.node.dir); err == nil && name == "module" {
		return cty.StringVal(filepath.ToSlash(relative))
	}
	return cty.StringVal(".")
}
