package locate

import (
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// traceReference traces a prefix of reference, and returns the remaining steps. A reference to another resource is unresolved.
func (t *tracer) traceReference(scope frame, reference hcl.Traversal) (trace, hcl.Traversal) {
	root := reference.RootName()
	if binding := scope.findBinding(root); binding != nil {
		return binding.trace, reference[1:]
	}
	name, withName := syntax.GetAttributeName(reference, 1)
	if !withName || scope.isIsolated {
		return trace{term: unresolved}, nil
	}
	module, rest := scope.module, reference[2:]
	switch label, _ := syntax.GetAttributeName(reference, 2); {
	case root == "each" && name == "value":
		return t.traceEachValue(scope.blockScope), rest
	case root == "each":
		return t.traceEachValue(scope.blockScope).appendTrace(newConstant(cty.StringVal(scope.key.Text))), rest
	case root == "var":
		return t.memoize(module, root, name, func() trace { return t.traceVariable(module, name) }), rest
	case root == "local":
		return t.traceLocal(module, name), rest
	case root == "include" && module.includes.term != nil:
		return module.includes, reference[1:]
	case root == "module":
		return t.traceInstances(module, module.Syntax.Calls[name], "module."+resource.FormatBlockAddress(module.CallPath, name), func(call blockScope) trace {
			return t.traceOutputs(module.FindChild(resource.ModuleStep{Name: name, Key: call.key}))
		}), rest
	case root == "terraform_data":
		return t.traceInstances(module, module.Syntax.Resources[root+"."+name], root+"."+name, t.traceTerraformData), rest
	case root == "data" && name == "template_file" && label != "":
		address := "data.template_file." + label
		return t.traceInstances(module, module.Syntax.Resources[address], address, t.traceTemplateFile), rest[1:]
	}
	return trace{term: unresolved}, nil
}

func (t *tracer) traceLocal(module *Module, name string) trace {
	return t.memoize(module, "local", name, func() trace {
		return newFrame(blockScope{module: module}).traceArgument(module.Syntax.Locals[name]).markShared()
	})
}

func (t *tracer) memoize(module *Module, kind, name string, compute func() trace) trace {
	key := cacheKey{module, kind, name}
	if _, isKnown := t.cache[key]; !isKnown {
		t.cache[key] = trace{term: unresolved}
		t.cache[key] = compute()
	}
	return t.cache[key]
}

// traceEachValue traces the for_each element of the instance scope.key.
func (t *tracer) traceEachValue(scope blockScope) trace {
	if scope.key.Kind != resource.NameKey {
		return trace{term: unresolved}
	}
	elements := t.memoize(scope.module, "for_each", scope.name, func() trace {
		iterable := t.resolveTrace(newFrame(blockScope{module: scope.module}).traceArgument(scope.block.Attribute("for_each")))
		return iterable.appendTrace(newCollection(func() *collectionMembers { return t.convertToSet(t.traceAllMembers(trace{term: iterable.term})) }))
	})
	if element := t.traceMember(elements, scope.key.Text); element.term != unresolved && element.term != unset {
		return element.markExclusive()
	}
	return trace{term: unresolved}
}

// traceInstances returns the only instance of block, or the collection of its instances if it has count or for_each.
func (t *tracer) traceInstances(module *Module, block *syntax.Block, name string, traceInstance func(blockScope) trace) trace {
	if block == nil {
		return trace{term: unresolved}
	}
	return t.memoize(module, "instances", name, func() trace {
		kind := block.KeyKind()
		if kind == resource.NoKey {
			return traceInstance(blockScope{module, block, name, resource.Key{}})
		}
		return newCollection(func() *collectionMembers {
			keys := module.EvaluateKeys(block, name)
			result := &collectionMembers{isList: kind == resource.IndexKey, isIncomplete: !keys.IsKnown()}
			if keys.IsKnown() {
				for index := range keys.Elements() {
					key, _ := resource.NewKey(index)
					result.addMember(key.Text, newLazyTrace(func() trace { return traceInstance(blockScope{module, block, name, key}) }))
				}
			}
			return result
		})
	})
}

func (t *tracer) traceOutputs(module *Module) trace {
	if module.Syntax == nil {
		return trace{term: unresolved}
	}
	return trace{term: &term{lookupMember: func(name string) trace {
		return t.memoize(module, "output", name, func() trace {
			block := module.Syntax.Outputs[name]
			if block == nil {
				return trace{term: unset}
			}
			call := t.traceCaller(module).updateLastLocation(func(last *sourceLocation) { last.isShared, last.isExclusive, last.isOutput = true, false, true })
			return call.appendTrace(newFrame(blockScope{module: module}).traceArgument(block.Attribute("value")))
		})
	}}}
}

func (t *tracer) traceTerraformData(scope blockScope) trace {
	return trace{term: &term{lookupMember: func(name string) trace {
		if name != "input" && name != "output" {
			return trace{term: unresolved}
		}
		return newFrame(scope).traceArgument(scope.block.Attribute("input")).markShared()
	}}}
}

// traceCaller returns the location at which the user would add an argument for module: its call or, if a downloaded module
// makes that call with for_each, the for_each element.
func (t *tracer) traceCaller(module *Module) trace {
	if module.Parent == nil { // a Terragrunt unit calls the root module
		return trace{unresolved, []sourceLocation{{file: filepath.Join(t.locator.Unit.Dir, "terragrunt.hcl"), line: 1, module: module}}}
	}
	if !module.Parent.IsDownloaded {
		return newFrame(module.callScope()).traceRange(module.Call.Range)
	}
	return t.traceCaller(module.Parent).appendTrace(t.traceEachValue(module.callScope())).withTerm(unresolved)
}
