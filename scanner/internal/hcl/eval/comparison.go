package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/unknown"
)

// Traverse applies steps to value. The result is unknown if a step depends on the value of a placeholder.
func Traverse(value cty.Value, steps hcl.Traversal) (cty.Value, hcl.Diagnostics) {
	for _, step := range steps {
		next, diagnostics := step.TraversalStep(value)
		index, isIndex := step.(hcl.TraverseIndex)
		key, _ := AsString(index.Key)
		switch {
		case unknown.HasPlaceholder(key) && (diagnostics.HasErrors() || !unknown.IsTraceable(key)):
			next = cty.DynamicVal.WithSameMarks(value)
		case diagnostics.HasErrors():
			return cty.DynamicVal, diagnostics
		case isIndex && hasUnknownOrder(value):
			next = cty.DynamicVal.WithSameMarks(value)
		}
		value = next
	}
	return value, nil
}

// hasUnknownOrder reports whether value is an Unordered list of several elements.
func hasUnknownOrder(value cty.Value) bool {
	unmarked, _ := value.Unmark()
	isList := unmarked.Type().IsListType() || unmarked.Type().IsTupleType()
	return value.HasMark(Unordered) && isList && unmarked.IsKnown() && !unmarked.IsNull() && unmarked.LengthInt() > 1
}

// MarkSets marks each set that contains placeholders as Unordered, since Terraform sorts a set by the actual values.
func MarkSets(value cty.Value) cty.Value {
	marked, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.Type().IsSetType() && containsString(part, unknown.HasPlaceholder) {
			return part.Mark(Unordered), nil
		}
		return part, nil
	})
	return marked
}

// containsString reports whether predicate is true for any string in value.
func containsString(value cty.Value, predicate func(string) bool) bool {
	for _, leaf := range cty.DeepValues(value) {
		if text, ok := AsString(leaf); ok && predicate(text) {
			return true
		}
	}
	return false
}

func mayBeNull(text string) bool { return !unknown.IsNonNull(text) }

// evaluateEquality implements == and !=. The result is known if it is the same for all values of the placeholders, as in null checks.
func (e *Evaluator) evaluateEquality(node *hclsyntax.BinaryOpExpr, scope Scope, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	left, diagnostics := e.evaluateNode(node.LHS, scope, ctx)
	right, moreDiagnostics := e.evaluateNode(node.RHS, scope, ctx)
	if diagnostics.HasErrors() || moreDiagnostics.HasErrors() {
		return cty.UnknownVal(cty.Bool), genericError
	}
	a, _ := AsString(left)
	b, _ := AsString(right)
	switch {
	case isNonEmpty(left) && isNullOrEmpty(right), isNullOrEmpty(left) && isNonEmpty(right):
		return cty.BoolVal(node.Op == hclsyntax.OpNotEqual).WithSameMarks(left, right), nil
	case a == b && unknown.HasPlaceholder(a) && unknown.IsTraceable(a):
		return cty.BoolVal(node.Op == hclsyntax.OpEqual).WithSameMarks(left, right), nil
	}
	return (&hclsyntax.BinaryOpExpr{
		LHS: &hclsyntax.LiteralValueExpr{Val: e.ConvertPlaceholders(left)}, Op: node.Op, RHS: &hclsyntax.LiteralValueExpr{Val: e.ConvertPlaceholders(right)},
	}).Value(ctx)
}

// isNullOrEmpty reports whether value is null or the empty string.
func isNullOrEmpty(value cty.Value) bool {
	text, isText := AsString(value)
	return value.IsNull() || isText && text == ""
}

// isNonEmpty reports whether value is known to be neither null nor the empty string.
func isNonEmpty(value cty.Value) bool {
	text, _ := AsString(value)
	return value.IsKnown() && !isNullOrEmpty(value) && !unknown.MayBeEmpty(text)
}

// loopKey is the key of a `for` expression. A reference to an identifier is a valid key although its value is unknown.
type loopKey struct{ operand }

func (k loopKey) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := k.operand.Value(ctx)
	if text, _ := AsString(value); unknown.HasPlaceholder(text) && unknown.IsNonNull(text) {
		return value.Mark(Unordered), diagnostics
	}
	return k.evaluator.ConvertPlaceholders(value), diagnostics
}

// indexedCollection is the collection of a `for` expression that declares a key variable.
type indexedCollection struct{ operand }

func (i indexedCollection) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := i.operand.Value(ctx)
	if hasUnknownOrder(value) {
		return i.evaluator.deriveUnknown(value), diagnostics
	}
	return value, diagnostics
}
