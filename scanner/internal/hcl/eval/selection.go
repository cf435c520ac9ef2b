package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/unknown"
)

// evaluateTry implements `try` and `can`.
func (e *Evaluator) evaluateTry(name string, arguments []hclsyntax.Expression, scope Scope, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	for i, argument := range arguments {
		value, diagnostics := e.evaluateNode(argument, scope, ctx)
		_, template := argument.(*hclsyntax.TemplateExpr)
		switch text, _ := AsString(value); {
		case name == "can" && !diagnostics.HasErrors() && (!e.chargeSteps(value) || !value.IsWhollyKnown() || containsString(value, mayBeNull)):
			return cty.UnknownVal(cty.Bool), nil
		case name == "can":
			return cty.BoolVal(!diagnostics.HasErrors()), nil
		case diagnostics.HasErrors():
		case template && i < len(arguments)-1 && strings.Contains(text, unknown.Placeholder): // it may fail with the actual values
			return e.deriveUnknown(value), nil
		default:
			return value, nil
		}
	}
	return cty.DynamicVal, genericError
}

// evaluateCoalesce implements `coalesce`. The result has the marks of only the arguments that can be selected.
func (e *Evaluator) evaluateCoalesce(arguments []cty.Value) (cty.Value, hcl.Diagnostics) {
	arguments = slices.DeleteFunc(arguments, isNullOrEmpty)
	switch {
	case len(arguments) == 0:
		return cty.DynamicVal, genericError
	case len(arguments) == 1, isNonEmpty(arguments[0]):
		return arguments[0], nil
	}
	return e.deriveUnknown(arguments...).Mark(Uncertain), nil
}

// evaluateElement evaluates only the selected element of `element(list[*].id, count.index)`, which is otherwise quadratic. It
// returns false if the library must handle the call.
func (e *Evaluator) evaluateElement(list, index hclsyntax.Expression, scope Scope, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics, bool) {
	splat, isSplat := list.(*hclsyntax.SplatExpr)
	if isSplat {
		list = splat.Source
	}
	collection, _ := e.evaluateNode(list, scope, ctx)
	position, _ := e.evaluateNode(index, scope, ctx)
	if hasUnknownOrder(collection) {
		return cty.NilVal, nil, false
	}
	collection, marks := collection.Unmark()
	position, _ = position.Unmark()
	if valueType := collection.Type(); !valueType.IsTupleType() && !valueType.IsListType() || !collection.IsKnown() || collection.IsNull() ||
		position.Type() != cty.Number {
		return cty.NilVal, nil, false
	}
	value, diagnostics := hcl.Index(collection, position, nil)
	if diagnostics.HasErrors() || !position.IsKnown() {
		return cty.NilVal, nil, false
	}
	if isSplat {
		singleton := &hclsyntax.LiteralValueExpr{Val: cty.TupleVal([]cty.Value{value})}
		value, diagnostics = e.evaluateNode(&hclsyntax.SplatExpr{Source: singleton, Each: splat.Each, Item: splat.Item}, scope, ctx)
		value, _ = hcl.Index(value, cty.Zero, nil)
	}
	return value.WithMarks(marks), diagnostics, true
}

// evaluateLookup implements `lookup` without the library's traversal of the map, which is quadratic under a large for_each.
func evaluateLookup(collection, key cty.Value, fallback []cty.Value) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := Traverse(collection, hcl.Traversal{hcl.TraverseIndex{Key: key}})
	if diagnostics.HasErrors() && len(fallback) == 1 && !collection.IsNull() {
		return fallback[0], nil
	}
	return value, diagnostics
}
