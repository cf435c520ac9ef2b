// Package eval evaluates HCL expressions and preserves the known parts of partially unknown values.
//
// In HCL, a string is unknown if any part of it is. Here a template keeps its known text and gets a placeholder
// (package unknown) for each unknown part. Operations that only copy strings preserve placeholders. Before an operation
// reads the characters of a string with a placeholder, the string is converted to an unknown value, so that no result
// is a guess. HCL's own nodes evaluate everything else.
package eval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"ecsaudit/scanner/internal/hcl/syntax"
)

// Limits for evaluating one argument, including its transitive references.
const (
	// MaxSteps counts expressions, values and every 16 bytes of text.
	MaxSteps = 3_000_000
	maxDepth = 2 * syntax.MaxNesting
	// maxOverruns is the number of runs that may reach MaxSteps before all evaluation stops.
	maxOverruns = 3
)

// Scope resolves references such as var.name or aws_lb_target_group.web["a"].arn. An index key in the traversal may be unknown
// or contain placeholders.
type Scope interface {
	Resolve(reference hcl.Traversal) (cty.Value, hcl.Diagnostics)
}

// Evaluator evaluates expressions within a step limit. It is not safe for concurrent use.
type Evaluator struct {
	// ReadFile reads the path argument of `file` and `templatefile`.
	ReadFile func(path string) ([]byte, error)
	// Pattern returns the known parts of the value of placeholder, with AnyDigit, AnyAlphanumeric or unknown.Placeholder for the rest.
	Pattern func(placeholder rune) string
	Context context.Context

	steps, depth, overrunCount int
	unknownReason              string
	usesSensitiveValues        bool
}

// Run calls evaluate with the step count reset, and returns the first reason recorded by RecordUnknown, or "".
func (e *Evaluator) Run(evaluate func()) (unknownReason string) {
	e.steps, e.depth, e.unknownReason = 0, 0, ""
	if e.overrunCount >= maxOverruns || e.Context.Err() != nil {
		e.steps = MaxSteps
	}
	evaluate()
	if e.steps >= MaxSteps {
		e.overrunCount++
		return fmt.Sprintf("evaluating it takes more than the limit of %d steps", MaxSteps)
	}
	return e.unknownReason
}

// RecordUnknown records the reason why a value is unknown, unless one is already recorded, and returns cty.DynamicVal.
func (e *Evaluator) RecordUnknown(format string, arguments ...any) cty.Value {
	if e.unknownReason == "" {
		e.unknownReason = fmt.Sprintf(format, arguments...)
	}
	return cty.DynamicVal
}

// Evaluate returns the value of expression, which is unknown on failure. Diagnostics are dropped because they quote values.
func (e *Evaluator) Evaluate(expression hcl.Expression, scope Scope) cty.Value {
	value, diagnostics := e.evaluateNode(syntax.ToNative(expression), scope, &hcl.EvalContext{})
	if diagnostics.HasErrors() {
		e.RecordUnknown("line %d could not be evaluated", expression.Range().Start.Line)
	}
	if !e.chargeSteps(value) {
		return cty.DynamicVal
	}
	return value
}

// operand is a child expression that calls back into the evaluator.
type operand struct {
	hclsyntax.Expression
	evaluator *Evaluator
	scope     Scope
	// isInspected is true if the parent node depends on the characters of strings in the value.
	isInspected bool
}

func (o operand) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := o.evaluator.evaluateNode(o.Expression, o.scope, ctx)
	if o.isInspected {
		value = o.evaluator.ConvertPlaceholders(value)
	}
	return value, diagnostics
}

func (e *Evaluator) evaluateNode(expression hclsyntax.Expression, scope Scope, ctx *hcl.EvalContext) (value cty.Value, diagnostics hcl.Diagnostics) {
	if e.steps++; e.steps >= MaxSteps || e.depth > maxDepth {
		e.steps = MaxSteps
		return cty.DynamicVal, nil
	}
	e.depth++
	defer func() {
		e.depth--
		if recover() != nil { // cty panics on values that Terraform's validation would reject
			value, diagnostics = e.RecordUnknown("line %d could not be evaluated", expression.Range().Start.Line), nil
		}
	}()

	switch node := expression.(type) {
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr:
		return e.evaluateTraversal(node, scope, ctx)
	case *hclsyntax.TemplateExpr:
		return e.evaluateTemplate(node, scope, ctx)
	case *hclsyntax.ConditionalExpr:
		return e.evaluateConditional(node, scope, ctx)
	case *hclsyntax.FunctionCallExpr:
		return e.evaluateCall(node, scope, ctx)
	case *hclsyntax.BinaryOpExpr:
		if node.Op == hclsyntax.OpEqual || node.Op == hclsyntax.OpNotEqual {
			return e.evaluateEquality(node, scope, ctx)
		}
	case *hclsyntax.TemplateJoinExpr:
		parts, diagnostics := e.evaluateNode(node.Tuple, scope, ctx)
		if !e.chargeSteps(parts) {
			return cty.DynamicVal, nil
		}
		joined, moreDiagnostics := (&hclsyntax.TemplateJoinExpr{Tuple: &hclsyntax.LiteralValueExpr{Val: parts}}).Value(ctx)
		return joined, append(diagnostics, moreDiagnostics...)
	}
	return e.wrapOperands(expression, scope).Value(ctx)
}

// wrapOperands returns a copy of expression whose children are evaluated by e.
func (e *Evaluator) wrapOperands(expression hclsyntax.Expression, scope Scope) hclsyntax.Expression {
	wrap := func(child hclsyntax.Expression, isInspected bool) hclsyntax.Expression {
		if child == nil {
			return nil
		}
		return operand{child, e, scope, isInspected}
	}
	switch node := expression.(type) {
	case *hclsyntax.ParenthesesExpr:
		return wrap(node.Expression, false)
	case *hclsyntax.TemplateWrapExpr:
		return wrap(node.Wrapped, false)
	case *hclsyntax.ObjectConsKeyExpr:
		if node.ForceNonLiteral || hcl.ExprAsKeyword(node.Wrapped) == "" {
			return wrap(node.Wrapped, true)
		}
	case *hclsyntax.BinaryOpExpr:
		return &hclsyntax.BinaryOpExpr{LHS: wrap(node.LHS, true), Op: node.Op, RHS: wrap(node.RHS, true)}
	case *hclsyntax.UnaryOpExpr:
		return &hclsyntax.UnaryOpExpr{Op: node.Op, Val: wrap(node.Val, true)}
	case *hclsyntax.SplatExpr:
		return &hclsyntax.SplatExpr{Source: wrap(node.Source, false), Each: wrap(node.Each, false), Item: node.Item}
	case *hclsyntax.ForExpr:
		loop := *node
		loop.CollExpr, loop.ValExpr = wrap(node.CollExpr, false), wrap(node.ValExpr, false)
		loop.CondExpr = wrap(node.CondExpr, true)
		if node.KeyVar != "" {
			loop.CollExpr = indexedCollection{operand{node.CollExpr, e, scope, false}}
		}
		if node.KeyExpr != nil {
			loop.KeyExpr = loopKey{operand{node.KeyExpr, e, scope, false}}
		}
		return &loop
	case *hclsyntax.TupleConsExpr:
		tuple := &hclsyntax.TupleConsExpr{}
		for _, element := range node.Exprs {
			tuple.Exprs = append(tuple.Exprs, wrap(element, false))
		}
		return tuple
	case *hclsyntax.ObjectConsExpr:
		object := &hclsyntax.ObjectConsExpr{}
		for _, item := range node.Items {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: wrap(item.KeyExpr, true), ValueExpr: wrap(item.ValueExpr, false)})
		}
		return object
	}
	return expression
}

// evaluateTraversal passes an entire chain such as module.app[each.key].arn to scope, which then evaluates only one output of
// one instance.
func (e *Evaluator) evaluateTraversal(expression hclsyntax.Expression, scope Scope, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	var steps hcl.Traversal
	for {
		switch node := expression.(type) {
		case *hclsyntax.RelativeTraversalExpr:
			steps, expression = slices.Concat(node.Traversal, steps), node.Source
		case *hclsyntax.IndexExpr:
			key, diagnostics := e.evaluateNode(node.Key, scope, ctx)
			if diagnostics.HasErrors() {
				return cty.DynamicVal, diagnostics
			}
			key, _ = key.UnmarkDeep()
			steps, expression = append(hcl.Traversal{hcl.TraverseIndex{Key: key}}, steps...), node.Collection
		case *hclsyntax.ScopeTraversalExpr:
			traversal := slices.Concat(node.Traversal, steps)
			for frame := ctx; frame != nil; frame = frame.Parent() {
				if bound, ok := frame.Variables[traversal.RootName()]; ok {
					return Traverse(bound, traversal[1:])
				}
			}
			if scope == nil {
				return cty.DynamicVal, nil
			}
			return scope.Resolve(traversal)
		default:
			base, diagnostics := e.evaluateNode(expression, scope, ctx)
			value, moreDiagnostics := Traverse(base, steps)
			return value, append(diagnostics, moreDiagnostics...)
		}
	}
}

func (e *Evaluator) evaluateTemplate(node *hclsyntax.TemplateExpr, scope Scope, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	var text strings.Builder
	var marks []cty.ValueMarks
	var diagnostics hcl.Diagnostics
	for _, part := range node.Parts {
		value, moreDiagnostics := e.evaluateNode(part, scope, ctx)
		diagnostics = append(diagnostics, moreDiagnostics...)
		value, partMarks := toPlaceholder(value).Unmark()
		if !e.chargeSteps(value) {
			return cty.DynamicVal, nil
		}
		converted, err := convert.Convert(value, cty.String)
		if err != nil || converted.IsNull() {
			return cty.DynamicVal, append(diagnostics, genericError...)
		}
		marks = append(marks, partMarks)
		text.WriteString(converted.AsString())
	}
	return cty.StringVal(text.String()).WithMarks(marks...), diagnostics
}

// evaluateConditional returns the selected branch with only its marks, or an Uncertain unknown value if the condition is unknown.
func (e *Evaluator) evaluateConditional(node *hclsyntax.ConditionalExpr, scope Scope, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	condition, diagnostics := e.evaluateNode(node.Condition, scope, ctx)
	condition, marks := e.ConvertPlaceholders(condition).Unmark()
	condition, err := convert.Convert(condition, cty.Bool)
	if err != nil || diagnostics.HasErrors() || condition.IsNull() {
		return cty.DynamicVal, genericError
	}
	if !condition.IsKnown() {
		trueValue, _ := e.evaluateNode(node.TrueResult, scope, ctx)
		falseValue, _ := e.evaluateNode(node.FalseResult, scope, ctx)
		return e.deriveUnknown(trueValue, falseValue).WithMarks(marks).Mark(Uncertain), nil
	}
	selectedBranch, otherBranch := node.FalseResult, node.TrueResult
	if condition.True() {
		selectedBranch, otherBranch = otherBranch, selectedBranch
	}
	value, diagnostics := e.evaluateNode(selectedBranch, scope, ctx)
	if value.Type() == cty.Number || value.Type() == cty.Bool { // converted to a string if the other branch is a string
		unknownReason := e.unknownReason
		if otherValue, _ := e.evaluateNode(otherBranch, scope, ctx); otherValue.Type() == cty.String {
			value, _ = convert.Convert(value, cty.String)
		}
		e.unknownReason = unknownReason
	}
	return value.WithMarks(marks), diagnostics
}

// genericError is a diagnostic that `try` can catch. Its text is never displayed.
var genericError = hcl.Diagnostics{{Severity: hcl.DiagError}}
