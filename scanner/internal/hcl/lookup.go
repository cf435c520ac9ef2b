package hcl

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/resource"
)

// FindExpression implements resource.ModuleTree. Sensitive values never match.
func (t *Tree) FindExpression(module, sourceModule string, matches func(value string) bool) (expression string) {
	steps, _ := resource.ParseModule(module)
	current := t.rootInstance.getDescendant(steps)
	if current.node.err != nil {
		return ""
	}
	testCandidate := func(candidate string, evaluate func() cty.Value) {
		t.evaluator.Run(func() {
			if expression != "" {
				return
			}
			if value, isString := eval.AsString(evaluate()); isString && matches(value) {
				expression = candidate
			}
		})
	}
	for _, name := range listSortedKeys(current.node.module.Variables) {
		testCandidate("var."+name, func() cty.Value { return current.evaluateVariable(name) })
	}
	sourceSteps, _ := resource.ParseModule(sourceModule)
	if len(sourceSteps) <= len(steps) || !slices.Equal(steps, sourceSteps[:len(steps)]) {
		return expression
	}
	call := sourceSteps[len(steps)]
	if child := current.getChild(call); child.node.err == nil {
		for _, name := range listSortedKeys(child.node.module.Outputs) {
			testCandidate("module."+call.Name+call.Key.String()+"."+name, func() cty.Value { return child.evaluateOutput(name) })
		}
	}
	return expression
}
