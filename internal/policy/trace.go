package policy

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/scanner/model"
)

// tracer finds the input fields that a rule can refer to, by abstract interpretation: it evaluates the compiled rule on origins instead of values, and
// takes every branch. The compiler has ordered each body so that a variable is bound before its use, and has rejected recursion.
type tracer struct {
	compiler *ast.Compiler
	reached  map[*model.Field]bool
	results  map[*ast.Rule][]traceResult
}

// traceResult is the result of one definition of a rule or function for some arguments.
type traceResult struct {
	arguments []origins
	result    origins
}

type bindings map[ast.Var]origins

var everyKey = map[string]bool{anyKey: true}

// findReachedFields returns the fields that the findings and skips of module can depend on.
func findReachedFields(compiler *ast.Compiler, module *ast.Module) map[*model.Field]bool {
	t := &tracer{compiler, map[*model.Field]bool{}, map[*ast.Rule][]traceResult{}}
	for _, name := range []string{findingRule, skipRule} {
		t.markSubtreesRead(t.traceReference(module.Package.Path.Append(ast.StringTerm(name)), bindings{}))
	}
	return t.reached
}

// markSubtreesRead marks the fields of values and all their descendants as reached, for a use that cannot be traced, such as json.marshal.
func (t *tracer) markSubtreesRead(values ...origins) {
	var read func(*model.Field)
	read = func(field *model.Field) {
		t.reached[field] = true
		for _, child := range field.Children {
			read(child)
		}
	}
	for item := range mergeOrigins(values...) {
		if item.field != nil {
			read(item.field)
		}
	}
}

func (t *tracer) lookUp(collection origins, requestedKeys map[string]bool) (elements, keys origins) {
	elements, keys = collection.lookUp(requestedKeys)
	for item := range elements {
		if item.field != nil {
			t.reached[item.field] = true
		}
	}
	return elements, keys
}

// traceBody returns the bindings after body, and does not modify outer.
func (t *tracer) traceBody(body ast.Body, outer bindings) bindings {
	bound := maps.Clone(outer)
	for _, expression := range body {
		t.traceExpression(expression, bound)
	}
	return bound
}

func (t *tracer) traceExpression(expression *ast.Expr, bound bindings) {
	for _, replacement := range expression.With {
		t.markSubtreesRead(t.traceTerm(replacement.Value, bound))
	}
	switch terms := expression.Terms.(type) {
	case *ast.Term:
		t.traceTerm(terms, bound)
	case []*ast.Term:
		operator, operands := expression.Operator(), terms[1:]
		if expression.IsEquality() {
			t.unify(operands[0], operands[1], bound)
		} else if arity := t.compiler.GetArity(operator); arity >= 0 && len(operands) > arity {
			t.bind(operands[arity], t.traceCall(operator, operands[:arity], bound), bound)
		} else {
			t.traceCall(operator, operands, bound)
		}
	case *ast.Every:
		elements, keys := t.lookUp(t.traceTerm(terms.Domain, bound), everyKey)
		inner := maps.Clone(bound)
		t.bind(terms.Key, keys, inner)
		t.bind(terms.Value, elements, inner)
		t.traceBody(terms.Body, inner)
	case *ast.Not:
		t.traceBody(terms.Body, bound)
	case *ast.LogicalAnd:
		t.traceBody(terms.Rhs, t.traceBody(terms.Lhs, bound))
	case *ast.LogicalOr:
		t.traceBody(terms.Lhs, bound)
		t.traceBody(terms.Rhs, bound)
	default: // a node from a later version of OPA may read any field
		t.markSubtreesRead(origins{{field: model.Fields()}: true})
	}
}

func (t *tracer) unify(left, right *ast.Term, bound bindings) {
	if isPattern(right, bound) && !isPattern(left, bound) {
		left, right = right, left
	}
	lefts, leftIsArray := left.Value.(*ast.Array)
	rights, rightIsArray := right.Value.(*ast.Array)
	if leftIsArray && rightIsArray && lefts.Len() == rights.Len() { // each side may bind some of the other
		for i := range lefts.Len() {
			t.unify(lefts.Elem(i), rights.Elem(i), bound)
		}
		return
	}
	t.bind(left, t.traceTerm(right, bound), bound)
}

// isPattern reports whether a term is, or is built from, a variable that is not bound yet.
func isPattern(term *ast.Term, bound bindings) bool {
	switch value := term.Value.(type) {
	case ast.Var:
		return bound[value] == nil && !ast.RootDocumentNames.Contains(term)
	case *ast.Array:
		return value.Until(func(element *ast.Term) bool { return isPattern(element, bound) })
	case ast.Object:
		return value.Until(func(_, element *ast.Term) bool { return isPattern(element, bound) })
	}
	return false
}

// bind binds the variables of pattern to their parts of value. A term that is not a pattern is compared with value.
func (t *tracer) bind(pattern *ast.Term, value origins, bound bindings) {
	if !isPattern(pattern, bound) {
		t.markSubtreesRead(t.traceTerm(pattern, bound), value)
		return
	}
	switch parts := pattern.Value.(type) {
	case ast.Var:
		bound[parts] = mergeOrigins(value)
	case *ast.Array:
		elements, _ := t.lookUp(value, everyKey)
		parts.Foreach(func(element *ast.Term) { t.bind(element, elements, bound) })
	case ast.Object:
		parts.Foreach(func(key, element *ast.Term) { t.bind(element, t.traceIndex(value, key, bound), bound) })
	}
}

func (t *tracer) traceTerm(term *ast.Term, bound bindings) origins {
	result := origins{}
	switch value := term.Value.(type) {
	case ast.String:
		return origins{{text: string(value)}: true}
	case ast.Var:
		return t.traceReference(ast.Ref{term}, bound)
	case ast.Ref:
		return t.traceReference(value, bound)
	case ast.Call:
		return t.traceCall(value[0].Value.(ast.Ref), value[1:], bound)
	case *ast.Array:
		value.Foreach(func(element *ast.Term) { maps.Copy(result, t.traceTerm(element, bound).nestUnder(anyKey)) })
	case ast.Set:
		value.Foreach(func(member *ast.Term) { maps.Copy(result, t.traceTerm(member, bound).nestUnder(memberKey)) })
	case ast.Object:
		value.Foreach(func(key, element *ast.Term) { maps.Copy(result, t.traceEntry(key, t.traceTerm(element, bound), bound)) })
	case *ast.ArrayComprehension:
		return t.traceTerm(value.Term, t.traceBody(value.Body, bound)).nestUnder(anyKey)
	case *ast.SetComprehension:
		return t.traceTerm(value.Term, t.traceBody(value.Body, bound)).nestUnder(memberKey)
	case *ast.ObjectComprehension:
		inner := t.traceBody(value.Body, bound)
		return t.traceEntry(value.Key, t.traceTerm(value.Value, inner), inner)
	case ast.Null, ast.Boolean, ast.Number:
		return newComputedOrigins()
	default: // a node from a later version of OPA may read any field
		t.markSubtreesRead(origins{{field: model.Fields()}: true})
		return newComputedOrigins()
	}
	return result
}

// traceEntry returns the origins of an object that holds value at key.
func (t *tracer) traceEntry(key *ast.Term, value origins, bound bindings) origins {
	keys, object := t.traceTerm(key, bound), origins{}
	t.markSubtreesRead(keys)
	for name := range keys.keys() {
		maps.Copy(object, mergeOrigins(value, newComputedOrigins()).nestUnder(name))
	}
	return object
}

func (t *tracer) traceReference(ref ast.Ref, bound bindings) origins {
	var value origins
	switch head, isVariable := ref[0].Value.(ast.Var); {
	case !isVariable:
		value = t.traceTerm(ref[0], bound)
	case ref[0].Equal(ast.InputRootDocument):
		value = origins{{field: model.Fields()}: true}
	case ref[0].Equal(ast.DefaultRootDocument):
		value = t.traceDefinitions(ref, nil)
	case bound[head] == nil:
		value = newComputedOrigins()
	default:
		value = bound[head]
	}
	for _, key := range ref[1:] {
		value = t.traceIndex(value, key, bound)
	}
	return value
}

func (t *tracer) traceIndex(collection origins, key *ast.Term, bound bindings) origins {
	if isPattern(key, bound) {
		elements, keys := t.lookUp(collection, everyKey)
		t.bind(key, keys, bound)
		return elements
	}
	requestedKeys := t.traceTerm(key, bound)
	elements, keys := t.lookUp(collection, requestedKeys.keys())
	t.markSubtreesRead(requestedKeys, keys)
	return elements
}

// traceDefinitions returns the origins of the part of `data` that ref can refer to or, given arguments, of a function's result.
func (t *tracer) traceDefinitions(ref ast.Ref, arguments []origins) origins {
	all := origins{}
	for _, first := range t.compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{}) {
		for definition := first; definition != nil && len(definition.Head.Args) == len(arguments); definition = definition.Else {
			maps.Copy(all, t.traceDefinition(definition, arguments))
		}
	}
	return all
}

func (t *tracer) traceDefinition(definition *ast.Rule, arguments []origins) origins {
	for _, cachedResult := range t.results[definition] {
		if slices.EqualFunc(cachedResult.arguments, arguments, maps.Equal) {
			return cachedResult.result
		}
	}
	bound := bindings{}
	for i, parameter := range definition.Head.Args {
		t.bind(parameter, arguments[i], bound)
	}
	bound = t.traceBody(definition.Body, bound)
	var result origins
	if definition.Head.RuleKind() == ast.MultiValue {
		result = t.traceTerm(definition.Head.Key, bound).nestUnder(memberKey)
	} else {
		result = t.traceTerm(definition.Head.Value, bound)
	}
	if len(arguments) == 0 {
		for _, key := range slices.Backward(definition.Module.Package.Path.Extend(definition.Head.Ref())[1:]) {
			result = t.traceEntry(key, result, bound)
		}
	}
	t.results[definition] = append(t.results[definition], traceResult{arguments, result})
	return result
}

// traceCall follows a value through the built-in functions that only rearrange it. Every other function reads its arguments entirely.
func (t *tracer) traceCall(operator ast.Ref, operands []*ast.Term, bound bindings) origins {
	arguments := make([]origins, len(operands))
	for i, operand := range operands {
		arguments[i] = t.traceTerm(operand, bound)
	}
	if operator.HasPrefix(ast.DefaultRootRef) {
		if len(arguments) == 0 {
			return t.traceReference(operator, bound)
		}
		return t.traceDefinitions(operator, arguments)
	}
	switch operator.String() {
	case ast.ObjectGet.Name:
		return mergeOrigins(t.traceObjectGet(arguments[0], operands[1], arguments[1], bound), arguments[2])
	case ast.ObjectKeys.Name, ast.Count.Name:
		_, keys := t.lookUp(arguments[0], everyKey)
		t.markSubtreesRead(keys)
		return mergeOrigins(keys.nestUnder(memberKey), newComputedOrigins())
	case ast.ObjectUnion.Name, ast.ArrayConcat.Name:
		return mergeOrigins(arguments...)
	case ast.ObjectUnionN.Name:
		elements, _ := t.lookUp(arguments[0], everyKey)
		return elements
	case ast.ArraySlice.Name, ast.ArrayReverse.Name, ast.ObjectRemove.Name, ast.ObjectFilter.Name:
		t.markSubtreesRead(arguments[1:]...)
		return arguments[0]
	}
	t.markSubtreesRead(arguments...)
	return newComputedOrigins()
}

// traceObjectGet handles object.get, whose key is one key or a path of keys.
func (t *tracer) traceObjectGet(object origins, key *ast.Term, keyValue origins, bound bindings) origins {
	if path, literalValue := key.Value.(*ast.Array); literalValue {
		path.Foreach(func(step *ast.Term) { object = t.traceIndex(object, step, bound) })
		return object
	}
	for item := range keyValue {
		if item.text == "" || item.keyPath != "" { // the key may be a path to any descendant
			t.markSubtreesRead(object)
		}
	}
	return t.traceIndex(object, key, bound)
}
