package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/scanner/model"
)

// preconditionAnalyzer derives from a compiled rule what the input must satisfy for the rule to produce a value.
// An AST node that it does not recognise adds no requirement, so the rule runs.
type preconditionAnalyzer struct {
	compiler *ast.Compiler
	// cache holds the values of the rules that take no arguments, by their path.
	cache map[string]abstractValue
}

// abstractValue is what is known about a Rego term before the input is. The zero value knows nothing.
type abstractValue struct {
	// path is the input field that the term equals, if it is not nil.
	path []string
	// constant is the value of a literal.
	constant ast.Value
	// Each of these is necessary for the term to be defined, to be other than false, and to have an element.
	defined, truthy, nonEmpty precondition
	// isArray is true if the term is always an array.
	isArray bool
	// positive is necessary for the result of count to exceed zero.
	positive precondition
}

type abstractBindings map[ast.Var]abstractValue

func newPreconditionAnalyzer(compiler *ast.Compiler) *preconditionAnalyzer {
	return &preconditionAnalyzer{compiler, map[string]abstractValue{}}
}

// analyzeSet returns the precondition for the set at path to have a member.
func (a *preconditionAnalyzer) analyzeSet(path ast.Ref) precondition {
	return a.analyzeRef(path, nil).nonEmpty
}

// analyzeBody returns the precondition for body to succeed, and adds its variables to bindings.
func (a *preconditionAnalyzer) analyzeBody(body ast.Body, bindings abstractBindings) (required precondition) {
	for _, expression := range body {
		term, isTerm := expression.Terms.(*ast.Term)
		switch {
		case len(expression.With) > 0:
		case expression.Negated && isTerm:
			if path := a.analyzeTerm(term, bindings).path; !slices.Contains(path, model.Element) {
				required = requireAll(required, requirePredicate(path, operatorFalsy, ""))
			}
		case expression.Negated:
		case isTerm:
			value := a.analyzeTerm(term, bindings)
			required = requireAll(value.truthy, required, value.defined)
		case expression.IsCall():
			required = requireAll(a.analyzeCall(expression, bindings), required)
		}
	}
	return required
}

func (a *preconditionAnalyzer) analyzeCall(call *ast.Expr, bindings abstractBindings) (required precondition) {
	terms, arity := call.Operands(), a.compiler.GetArity(call.Operator())
	if arity < 0 || len(terms) < arity {
		return nil
	}
	arguments := make([]abstractValue, arity)
	for i := range arguments {
		arguments[i] = a.analyzeTerm(terms[i], bindings)
		required = requireAll(required, arguments[i].defined)
	}
	var output abstractValue
	switch name := call.Operator().String(); {
	case call.Operator().HasPrefix(ast.DefaultRootRef):
		output = a.analyzeRules(a.compiler.GetRulesExact(call.Operator()), arguments)
	case name == ast.Count.Name:
		output.positive = arguments[0].nonEmpty
	case call.IsEquality():
		bindings.bind(terms[0], arguments[1])
		bindings.bind(terms[1], arguments[0])
		fallthrough
	case arity == 2:
		output.truthy = analyzeComparison(name, arguments[0], arguments[1])
	}
	if len(terms) == arity {
		return requireAll(output.truthy, output.defined, required)
	}
	bindings.bind(terms[arity], output)
	return requireAll(output.defined, required)
}

// analyzeComparison returns the precondition for a binary built-in function to return true.
func analyzeComparison(name string, left, right abstractValue) precondition {
	switch name {
	case ast.Equality.Name, ast.Equal.Name:
		if left.constant != nil {
			left, right = right, left
		}
		switch right.constant.(type) { // equal numbers can have different texts
		case ast.String, ast.Boolean:
			return requirePredicate(left.path, operatorEqual, right.constant.String())
		}
	case ast.NotEqual.Name:
		if left.isArray && ast.InternedEmptyArray.Value.Compare(replaceNilWithNull(right.constant)) == 0 {
			return left.nonEmpty
		}
	case ast.GreaterThan.Name:
		if number, isNumber := right.constant.(ast.Number); isNumber && !strings.HasPrefix(string(number), "-") {
			return left.positive
		}
	case ast.Member.Name:
		return right.nonEmpty
	}
	return nil
}

func replaceNilWithNull(value ast.Value) ast.Value {
	if value == nil {
		return ast.Null{}
	}
	return value
}

// bind records value for term, if term is a variable that has none.
func (b abstractBindings) bind(term *ast.Term, value abstractValue) {
	if name, isVariable := term.Value.(ast.Var); isVariable {
		if _, isBound := b[name]; !isBound {
			b[name] = value
		}
	}
}

func (a *preconditionAnalyzer) analyzeTerm(term *ast.Term, bindings abstractBindings) abstractValue {
	switch value := term.Value.(type) {
	case ast.Var:
		return bindings[value]
	case ast.Ref:
		return a.analyzeRef(value, bindings)
	case ast.Boolean:
		if !value {
			return abstractValue{constant: value, truthy: unsatisfiable}
		}
		return abstractValue{constant: value}
	case ast.String, ast.Number:
		return abstractValue{constant: value}
	case *ast.Array:
		if value.Len() == 0 {
			return abstractValue{constant: value, isArray: true, nonEmpty: unsatisfiable}
		}
		return abstractValue{isArray: true}
	case *ast.ArrayComprehension:
		return abstractValue{isArray: true, nonEmpty: a.analyzeBody(value.Body, maps.Clone(bindings))}
	case *ast.SetComprehension:
		return abstractValue{nonEmpty: a.analyzeBody(value.Body, maps.Clone(bindings))}
	case *ast.ObjectComprehension:
		return abstractValue{nonEmpty: a.analyzeBody(value.Body, maps.Clone(bindings))}
	}
	return abstractValue{}
}

func (a *preconditionAnalyzer) analyzeRef(ref ast.Ref, bindings abstractBindings) (value abstractValue) {
	keys := ref[1:]
	switch {
	case ref[0].Equal(ast.InputRootDocument):
		value.path = []string{}
	case ref[0].Equal(ast.DefaultRootDocument):
		value, keys = a.analyzeDocument(ref)
	default:
		value = a.analyzeTerm(ref[0], bindings)
	}
	for _, key := range keys {
		if value.path == nil {
			value = abstractValue{defined: requireAll(value.nonEmpty, value.defined)}
			continue
		}
		name, isString := key.Value.(ast.String)
		if !isString || name == "" || strings.Contains(string(name), ".") {
			name = model.Element
		}
		path := append(slices.Clone(value.path), string(name))
		value = abstractValue{
			path: path, defined: requireAll(requireDefined(path), value.defined),
			truthy: requirePredicate(path, operatorTruthy, ""), nonEmpty: requirePredicate(path, operatorNonEmpty, ""),
		}
	}
	return value
}

// analyzeDocument returns the value of the rule that ref starts with, and the keys that follow its name.
func (a *preconditionAnalyzer) analyzeDocument(ref ast.Ref) (value abstractValue, keys ast.Ref) {
	for length := range len(ref.GroundPrefix()) {
		prefix := ref[:length+1]
		if rules := a.compiler.GetRulesExact(prefix); len(rules) > 0 && len(rules) == len(a.compiler.GetRulesWithPrefix(prefix)) {
			if _, isCached := a.cache[prefix.String()]; !isCached {
				a.cache[prefix.String()] = a.analyzeRules(rules, nil)
			}
			return a.cache[prefix.String()], ref[length+1:]
		}
	}
	return abstractValue{}, nil
}

// analyzeRules returns the union of the values of rules, which are all the definitions of one rule or function.
func (a *preconditionAnalyzer) analyzeRules(rules []*ast.Rule, arguments []abstractValue) abstractValue {
	if len(rules) == 0 {
		return abstractValue{}
	}
	// OPA returns them in no fixed order, and the order decides which clauses exceed maxClauses.
	slices.SortFunc(rules, func(x, y *ast.Rule) int { return x.Location.Compare(y.Location) })
	union := abstractValue{defined: unsatisfiable, truthy: unsatisfiable, nonEmpty: unsatisfiable, isArray: true}
	for _, first := range rules {
		for definition := first; definition != nil; definition = definition.Else {
			bindings := abstractBindings{}
			for i, parameter := range definition.Head.Args[:min(len(definition.Head.Args), len(arguments))] {
				bindings.bind(parameter, arguments[i])
			}
			succeeds := a.analyzeBody(definition.Body, bindings)
			value := abstractValue{nonEmpty: succeeds} // a partial set or object is always defined
			if definition.Head.RuleKind() == ast.SingleValue && definition.Head.Ref().IsGround() {
				value = a.analyzeTerm(definition.Head.Value, bindings)
				value.defined = requireAll(succeeds, value.defined)
			}
			union.defined = requireAny(union.defined, value.defined)
			union.truthy = requireAny(union.truthy, requireAll(value.truthy, value.defined))
			union.nonEmpty = requireAny(union.nonEmpty, requireAll(value.nonEmpty, value.defined))
			union.isArray = union.isArray && value.isArray
		}
	}
	return union
}
