package eval

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/syntax"
)

func (e *Evaluator) evaluateCall(node *hclsyntax.FunctionCallExpr, scope Scope, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	name := strings.TrimPrefix(node.Name, "core::")
	if name == "try" || name == "can" {
		return e.evaluateTry(name, node.Args, scope, ctx)
	}
	if name == "nonsensitive" && len(node.Args) == 1 && !node.ExpandFinal {
		return e.evaluateNonsensitive(node.Args[0], scope, ctx)
	}
	if name == "element" && len(node.Args) == 2 && !node.ExpandFinal {
		if value, diagnostics, ok := e.evaluateElement(node.Args[0], node.Args[1], scope, ctx); ok {
			return value, diagnostics
		}
	}
	var arguments []cty.Value
	for _, argument := range node.Args {
		value, diagnostics := e.evaluateNode(argument, scope, ctx)
		if diagnostics.HasErrors() {
			return cty.DynamicVal, diagnostics
		}
		arguments = append(arguments, value)
	}
	if node.ExpandFinal && len(arguments) > 0 {
		last, marks := arguments[len(arguments)-1].Unmark()
		if !last.IsKnown() || hasUnknownOrder(arguments[len(arguments)-1]) && !slices.Contains([]string{"concat", "merge", "setunion"}, name) {
			return e.deriveUnknown(arguments...), nil
		}
		arguments = arguments[:len(arguments)-1]
		for _, element := range last.Elements() {
			arguments = append(arguments, element.WithMarks(marks))
		}
	}
	return e.dispatchCall(name, arguments)
}

// dispatchCall calls the function name with evaluated arguments.
func (e *Evaluator) dispatchCall(name string, arguments []cty.Value) (cty.Value, hcl.Diagnostics) {
	if value, diagnostics, ok := e.callPartiallyKnown(name, arguments); ok {
		return value, diagnostics
	}
	switch {
	case name == "lookup" && len(arguments) >= 2:
		return evaluateLookup(arguments[0], arguments[1], arguments[2:])
	case name == "file" && len(arguments) == 1, name == "templatefile" && len(arguments) == 2:
		return e.evaluateFile(arguments[0], arguments[1:]), nil
	case name == "templatestring" && len(arguments) == 2:
		return e.Render("of templatestring", arguments[0], arguments[1]), nil
	case slices.Contains(positionalFunctions, name) && slices.ContainsFunc(arguments, hasUnknownOrder):
		return e.deriveUnknown(arguments...), nil
	case name == "sensitive" && len(arguments) == 1 && e.chargeSteps(arguments[0]):
		return e.MarkSensitive(arguments[0]), nil
	case name == "coalesce" && e.chargeSteps(cty.TupleVal(arguments)):
		return e.evaluateCoalesce(arguments)
	}
	return e.callLibrary(name, arguments)
}

func (e *Evaluator) evaluateFile(path cty.Value, variables []cty.Value) cty.Value {
	name, ok := AsString(path)
	if !ok || unknown.HasPlaceholder(name) {
		return e.RecordUnknown("the path of a file that it reads is not known")
	}
	content, err := e.ReadFile(name)
	if err != nil {
		return e.RecordUnknown("%v", err)
	}
	e.steps += len(content) / 16
	if len(variables) == 0 {
		return cty.StringVal(string(content))
	}
	return e.Render(name, cty.StringVal(string(content)), variables[0])
}

// Render evaluates the template content with only variables in scope. name is used in unknown reasons.
func (e *Evaluator) Render(name string, content, variables cty.Value) cty.Value {
	text, ok := AsString(content)
	if !ok {
		return e.deriveUnknown(content, variables)
	}
	e.steps += len(text) / 16
	template, err := syntax.ParseTemplate(name, []byte(text))
	if err != nil {
		return e.RecordUnknown("%v", err)
	}
	bound, marks := variables.Unmark()
	if !bound.IsKnown() {
		return e.deriveUnknown(variables)
	}
	if bound.IsNull() || !bound.Type().IsObjectType() && !bound.Type().IsMapType() {
		return e.RecordUnknown("the variables of the template %s are not a map", name)
	}
	value, diagnostics := e.evaluateNode(template, nil, &hcl.EvalContext{Variables: bound.AsValueMap()})
	if diagnostics.HasErrors() {
		return e.RecordUnknown("the template %s could not be evaluated", name)
	}
	return value.WithMarks(marks)
}

// callLibrary calls the library function name. Placeholders are passed to it only where getArgumentMode allows.
func (e *Evaluator) callLibrary(name string, arguments []cty.Value) (cty.Value, hcl.Diagnostics) {
	implementation, ok := libraryFunctions()[name]
	if !ok {
		e.RecordUnknown("the function %s is not supported", name)
		return e.deriveUnknown(arguments...), nil
	}
	initialSteps, hasPlaceholders, measured := e.steps, false, make([]measuredArgument, len(arguments))
	for i, argument := range arguments {
		stepsBefore := e.steps
		argumentHasPlaceholders, _ := e.measureValue(argument)
		unmarked, _ := argument.Unmark()
		hasPlaceholders, measured[i] = hasPlaceholders || argumentHasPlaceholders, measuredArgument{unmarked, float64(e.steps - stepsBefore)}
	}
	if e.steps < MaxSteps {
		e.steps += estimateSteps(name, implementation, measured)
	}
	if isCanceled := e.Context.Err() != nil; isCanceled || e.steps >= MaxSteps {
		e.steps = MaxSteps
		return cty.DynamicVal, nil //nolint:nilerr // the caller reports the cancellation or the step limit
	}
	originalArguments := slices.Clone(arguments)
	call := &hclsyntax.FunctionCallExpr{Name: name}
	for i, argument := range arguments {
		switch getArgumentMode(name, originalArguments, i) {
		case modeInspect:
			argument = e.ConvertPlaceholders(argument)
		case modeSerialize:
			argument = replaceUnknowns(argument)
		case modeTransform:
			argument = transformStrings(argument, func(text string) cty.Value { return cty.StringVal(unknown.EraseReferences(text)) })
		}
		call.Args = append(call.Args, &hclsyntax.LiteralValueExpr{Val: argument})
	}
	value, diagnostics := e.callCancellable(call, implementation, e.steps-initialSteps)
	if failed := diagnostics.HasErrors(); failed && (hasPlaceholders || !cty.TupleVal(originalArguments).IsWhollyKnown()) || !failed && !value.IsKnown() && name != "length" {
		return e.deriveUnknown(originalArguments...), nil // the call might succeed with the actual values
	}
	if hasPlaceholders && (value.Type().IsSetType() || name == "sort" || name == "zipmap" && containsString(originalArguments[0], unknown.HasPlaceholder)) {
		value = value.Mark(Unordered)
	}
	return value, diagnostics
}

// callCancellable returns early when e.Context ends. The library cannot be interrupted, so a call of more than maxInlineSteps
// runs on its own goroutine.
func (e *Evaluator) callCancellable(call *hclsyntax.FunctionCallExpr, implementation function.Function, steps int) (cty.Value, hcl.Diagnostics) {
	const maxInlineSteps = 1000
	ctx := &hcl.EvalContext{Functions: map[string]function.Function{call.Name: implementation}}
	if steps <= maxInlineSteps {
		return call.Value(ctx)
	}
	value, diagnostics, done := cty.DynamicVal, genericError, make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }() // as in evaluate
		value, diagnostics = call.Value(ctx)
	}()
	select {
	case <-done:
		return value, diagnostics
	case <-e.Context.Done():
		e.steps = MaxSteps
		return cty.DynamicVal, nil
	}
}

// The argument modes specify how a function uses the strings in an argument.
const (
	modeInspect     = iota // reads the characters, so a string with a placeholder becomes unknown
	modePassThrough        // copies the strings to the result unchanged
	modeSerialize          // serializes the value, so an unknown value becomes a placeholder
	modeTransform          // preserves the positions of placeholders, but not their references
)

var (
	passThroughFunctions = []string{
		"merge", "concat", "flatten", "values", "element", "slice", "reverse", "one", "coalescelist", "tolist", "tomap",
		"tostring", "trimspace", "chomp", "indent", "jsondecode", "yamldecode", "chunklist",
	}
	// positionalFunctions depend on the order of a list.
	positionalFunctions = []string{"element", "slice", "chunklist", "zipmap"}
	// comparingFunctions compare elements, which is possible for references to identifiers.
	comparingFunctions = []string{"toset", "distinct", "setunion", "sort"}
	plainFormat        = regexp.MustCompile(`^(?:[^%]|%[%sv])*$`)
)

func getArgumentMode(name string, arguments []cty.Value, index int) int {
	first, _ := AsString(arguments[0])
	switch {
	case name == "jsonencode", name == "join" && index > 0 && arguments[index].IsKnown(),
		name == "format" && index > 0 && plainFormat.MatchString(first):
		return modeSerialize
	case slices.Contains(passThroughFunctions, name), name == "zipmap" && index == 1, name == "formatlist" && index > 0 && plainFormat.MatchString(first):
		return modePassThrough
	case name == "lower", name == "upper":
		return modeTransform
	case slices.Contains(comparingFunctions, name) && !containsString(arguments[index], func(text string) bool { return !unknown.IsTraceable(text) }):
		return modePassThrough
	case name == "zipmap" && !containsString(arguments[index], mayBeNull):
		return modePassThrough // modules key their ports by the ARNs of new target groups
	case name == "split" && first == "," && !containsString(arguments[index], mayBeNull):
		return modePassThrough // older modules pass a list of ids as one string
	case name == "length" && first != "" && !strings.Contains(first, unknown.SensitivePlaceholder):
		return modePassThrough
	case name == "replace" && index == 0 && (strings.HasPrefix(first, "[") || strings.HasPrefix(first, "{")):
		return modePassThrough // modules post-process JSON with replace, where a placeholder is always inside one value
	case name == "compact" && !containsString(arguments[index], unknown.MayBeEmpty):
		return modePassThrough
	}
	return modeInspect
}
