package locate

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
)

// Limits for tracing one value. A trace that reaches one is unresolved.
const (
	maxTraceSteps  = 200_000
	maxChainLength = 100
)

// tracer traces values to their definitions. It reads the syntax, and evaluates only conditions, keys and paths. Traces of
// named values are cached across resources.
type tracer struct {
	locator   *Locator
	cache     map[cacheKey]trace
	stepCount int
	// assumedVarFile is the tfvars file that is assumed if the input does not record the root variables. needsVarFile is set when a
	// trace depends on that assumption.
	assumedVarFile *syntax.VarFile
	needsVarFile   bool
}

type cacheKey struct {
	module     *Module
	kind, name string
}

func newTracer(locator *Locator, assumedVarFile *syntax.VarFile) *tracer {
	return &tracer{locator: locator, assumedVarFile: assumedVarFile, cache: map[cacheKey]trace{}}
}

// term is an unevaluated value: an expression in its scope, or the result of one of its function fields.
type term struct {
	expression hclsyntax.Expression
	scope      frame
	// forceTrace computes a lazy term, listMembers returns all members of a collection, and lookupMember returns one.
	forceTrace   func() trace
	listMembers  func() *collectionMembers
	lookupMember func(name string) trace
	// isBlockList is true for the list of the nested blocks of one type.
	isBlockList bool

	reduced *trace
	members *collectionMembers
}

// Sentinel terms: unresolved means that the expression cannot be traced; unset means that the attribute is not configured.
var unresolved, unset = &term{}, &term{}

// trace is a term and the chain of lines in the user's files that lead to it.
type trace struct {
	*term
	provenanceChain []sourceLocation
}

// sourceLocation is one line of a provenance chain.
type sourceLocation struct {
	file   string
	line   int
	module *Module
	// call is the module call of which the line is an argument, or nil.
	call *syntax.Block
	// isShared starts a part of the chain that other resources may use. isExclusive starts a part that only this resource uses.
	isShared, isExclusive bool
	// isOutput is true for the header of a module call whose output the chain enters.
	isOutput bool
}

// appendTrace returns the term of next with both provenance chains concatenated.
func (t trace) appendTrace(next trace) trace {
	if len(next.provenanceChain) == 0 {
		return t.withTerm(next.term)
	}
	if len(t.provenanceChain) == 0 {
		return next
	}
	chain := slices.Concat(t.provenanceChain, next.provenanceChain)
	return trace{next.term, chain[max(0, len(chain)-maxChainLength):]}
}

func (t trace) withTerm(newTerm *term) trace { return trace{newTerm, t.provenanceChain} }

// updateLastLocation returns a copy of t with update applied to its last location.
func (t trace) updateLastLocation(update func(*sourceLocation)) trace {
	if t.provenanceChain = slices.Clone(t.provenanceChain); len(t.provenanceChain) > 0 {
		update(&t.provenanceChain[len(t.provenanceChain)-1])
	}
	return t
}

func (t trace) markShared() trace {
	return t.updateLastLocation(func(last *sourceLocation) { last.isShared = true })
}

func (t trace) markExclusive() trace {
	return t.updateLastLocation(func(last *sourceLocation) { last.isExclusive = true })
}

// frame is the lexical scope of a term.
type frame struct {
	blockScope
	bindings *binding
	// isDownloaded is true in a downloaded file. isIsolated is true in a template, where only bindings are in scope.
	isDownloaded, isIsolated bool
}

// binding is a variable of a loop, a dynamic block or a template.
type binding struct {
	outer    *binding
	name     string
	trace    trace
	evaluate func() cty.Value
}

func newFrame(scope blockScope) frame {
	return frame{blockScope: scope, isDownloaded: scope.module.IsDownloaded}
}

func (f frame) withBinding(name string, source trace, value func() cty.Value) frame {
	f.bindings = &binding{f.bindings, name, source, value}
	return f
}

func (f frame) findBinding(name string) *binding {
	binding := f.bindings
	for binding != nil && binding.name != name {
		binding = binding.outer
	}
	return binding
}

// Resolve implements eval.Scope.
func (f frame) Resolve(reference hcl.Traversal) (cty.Value, hcl.Diagnostics) {
	if binding := f.findBinding(reference.RootName()); binding != nil {
		return eval.Traverse(binding.evaluate(), reference[1:])
	}
	if f.isIsolated {
		return cty.DynamicVal, nil
	}
	return f.blockScope.Resolve(reference)
}

func (f frame) traceExpression(expression hclsyntax.Expression) trace {
	return trace{term: &term{expression: expression, scope: f}}
}

// traceRange returns a trace with the first line of sourceRange, or with no location if the user cannot edit it.
func (f frame) traceRange(sourceRange hcl.Range) trace {
	if f.isDownloaded || sourceRange.Filename == "" {
		return trace{term: unresolved}
	}
	return trace{unresolved, []sourceLocation{{file: sourceRange.Filename, line: sourceRange.Start.Line, module: f.module}}}
}

func (f frame) traceArgument(attribute *hcl.Attribute) trace {
	if attribute == nil {
		return trace{term: unset}
	}
	return f.traceRange(attribute.NameRange).appendTrace(f.traceExpression(syntax.ToNativeWithLines(attribute.Expr)))
}

func newConstant(value cty.Value) trace {
	return frame{}.traceExpression(&hclsyntax.LiteralValueExpr{Val: value})
}

func newLazyTrace(forceTrace func() trace) trace { return trace{term: &term{forceTrace: forceTrace}} }

// resolveTrace reduces current until its term is a literal, a collection, a string or a sentinel.
func (t *tracer) resolveTrace(current trace) trace {
	for range maxChainLength {
		if current.term == unresolved || current.term == unset {
			return current
		}
		if t.stepCount++; t.stepCount > maxTraceSteps {
			break
		}
		if current.reduced == nil {
			current.reduced = &trace{term: unresolved} // the result for a self-referential term
			*current.reduced = t.reduceTerm(current.term)
		}
		if current.reduced.term == current.term {
			return current.appendTrace(*current.reduced)
		}
		current = current.appendTrace(*current.reduced)
	}
	return current.withTerm(unresolved)
}

// reduceTerm performs one reduction step. It returns current itself if that is irreducible.
func (t *tracer) reduceTerm(current *term) trace {
	if current.forceTrace != nil {
		return current.forceTrace()
	}
	scope := current.scope
	switch node := current.expression.(type) {
	case *hclsyntax.LiteralValueExpr, *hclsyntax.TemplateExpr:
		if sourceRange := node.Range(); sourceRange.End.Line-sourceRange.Start.Line <= 1 {
			return scope.traceRange(sourceRange).withTerm(current)
		}
	case *hclsyntax.ParenthesesExpr:
		return scope.traceExpression(node.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return scope.traceExpression(node.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		return t.traceSteps(t.traceReference(scope, node.Traversal))
	case *hclsyntax.RelativeTraversalExpr:
		return t.traceSteps(scope.traceExpression(node.Source), node.Traversal)
	case *hclsyntax.IndexExpr:
		return t.traceIndex(scope.traceExpression(node.Collection), scope.traceExpression(node.Key))
	case *hclsyntax.AnonSymbolExpr:
		return scope.findBinding(splatVariable).trace
	case *hclsyntax.ConditionalExpr:
		switch condition, _ := t.evaluateText(scope.traceExpression(node.Condition)); condition {
		case "true":
			return scope.traceExpression(node.TrueResult)
		case "false":
			return scope.traceExpression(node.FalseResult)
		}
		return trace{term: unresolved}
	case *hclsyntax.FunctionCallExpr:
		return t.reduceCall(current, node)
	}
	return trace{term: current}
}

func (t *tracer) traceSteps(current trace, steps hcl.Traversal) trace {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			current = t.traceMember(current, step.Name)
		case hcl.TraverseIndex:
			current = t.traceIndex(current, newConstant(step.Key))
		}
	}
	return current
}

func (t *tracer) traceIndex(collection, key trace) trace {
	name, isKnown := t.evaluateText(key)
	if !isKnown {
		return trace{term: unresolved}
	}
	return t.traceMember(collection, name)
}

// evaluateTrace evaluates the term of source. The result may be sensitive, and must not reach any output.
func (t *tracer) evaluateTrace(source trace) cty.Value {
	if source.expression == nil {
		if source = t.resolveTrace(source); source.expression == nil {
			return cty.DynamicVal
		}
	}
	if text := syntax.GetLiteralString(source.expression); text != "" {
		return cty.StringVal(text)
	}
	value, _ := t.locator.Evaluator.Evaluate(source.expression, source.scope).Unmark()
	return value
}

// evaluateText evaluates source to a string, number or boolean, and returns it as text.
func (t *tracer) evaluateText(source trace) (text string, isKnown bool) {
	if text, isKnown = convertToText(t.evaluateTrace(source)); isKnown {
		return text, true
	}
	if resolved := t.resolveTrace(source); resolved.isLiteral() { // such as a root variable's default, which the evaluator treats as unknown
		return convertToText(t.evaluateTrace(resolved))
	}
	return text, false
}

func convertToText(value cty.Value) (text string, isKnown bool) {
	converted, err := convert.Convert(value, cty.String)
	if err != nil {
		return "", false
	}
	text, isKnown = eval.AsString(converted)
	return text, isKnown && !unknown.HasPlaceholder(text)
}

func (t *term) isLiteral() bool {
	switch node := t.expression.(type) {
	case *hclsyntax.LiteralValueExpr:
		return true
	case *hclsyntax.TemplateExpr:
		return node.IsStringLiteral()
	}
	return false
}

func (t *term) isNull() bool {
	node, ok := t.expression.(*hclsyntax.LiteralValueExpr)
	return ok && node.Val.IsNull()
}
