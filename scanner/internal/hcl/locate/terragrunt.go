package locate

import (
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/hcl/terragrunt"
)

// traceUnitInput traces the Terragrunt input name. The result is unset if there is none.
func (t *tracer) traceUnitInput(name string) trace {
	unit := t.locator.Unit
	if unit == nil {
		return trace{term: unset}
	}
	for _, file := range unit.Files {
		input := t.traceMember(t.traceMember(t.traceUnitFile(file), "inputs"), name)
		if _, isSet := unit.Inputs[name]; input.term != unset && (input.term != unresolved || isSet) {
			return input
		}
	}
	return trace{term: unset}
}

// traceUnitFile returns the `inputs` and `locals` of the Terragrunt file at path.
func (t *tracer) traceUnitFile(path string) trace {
	return t.memoize(nil, "unit", path, func() trace {
		absolute, _ := filepath.Abs(path) // on failure, ReadFile fails too
		content, err := t.locator.Evaluator.ReadFile(absolute)
		if err != nil {
			return trace{term: unresolved}
		}
		parsed, _ := syntax.ParseFile(path, content)
		body, ok := parsed.(*hclsyntax.Body)
		if !ok {
			return trace{term: unresolved}
		}
		code := &syntax.Module{Locals: map[string]*hcl.Attribute{}}
		module := t.locator.NewLocalsModule(code, filepath.Dir(absolute))
		scope, includes := newFrame(blockScope{module: module}), &collectionMembers{}
		for _, block := range body.Blocks {
			if included := block.Body.Attributes["path"]; block.Type == "include" && len(block.Labels) == 1 && included != nil {
				includes.addMember(block.Labels[0], newLazyTrace(func() trace { return t.reduceReadConfig(scope.traceExpression(included.Expr)) }))
			}
			for name, attribute := range block.Body.Attributes {
				if block.Type == "locals" {
					code.Locals[name] = attribute.AsHCLAttribute()
				}
			}
		}
		module.includes = newCollection(func() *collectionMembers { return includes })
		file := &collectionMembers{}
		file.addMember("locals", trace{term: &term{lookupMember: func(name string) trace { return t.traceLocal(module, name) }}})
		if inputs := body.Attributes["inputs"]; inputs != nil {
			file.addMember("inputs", scope.traceArgument(inputs.AsHCLAttribute()))
		}
		return newCollection(func() *collectionMembers { return file })
	})
}

// reduceReadConfig reduces a call of read_terragrunt_config.
func (t *tracer) reduceReadConfig(path trace) trace {
	name, isKnown := t.evaluatePath(path)
	if !isKnown {
		return trace{term: unresolved}
	}
	return t.traceUnitFile(name)
}

// findInParents reduces a call of find_in_parent_folders. It starts at the unit's directory, whichever file calls it.
func (t *tracer) findInParents(file trace) trace {
	name, isKnown := t.evaluateText(file)
	if !isKnown || t.locator.Unit == nil {
		return trace{term: unresolved}
	}
	dir, _ := filepath.Abs(t.locator.Unit.Dir)
	if path := terragrunt.FindInParents(dir, name); path != "" {
		return newConstant(cty.StringVal(path))
	}
	return trace{term: unresolved}
}
