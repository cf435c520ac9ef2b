package policy

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/scanner/model"
)

// precondition is a necessary condition on the input, in conjunctive normal form. The nil value always holds.
// Dropping a clause only weakens it, so a size limit cannot make it wrong.
type precondition []clause

// clause holds if any of its predicates does. An empty clause never holds.
type clause []predicate

// predicate holds if the operator accepts any value at Path.
type predicate struct {
	// Path is a dotted path in the input, in which model.Element matches every element of a collection.
	Path     string   `json:"path"`
	Operator operator `json:"op"`
	// Operand is the Rego text of a scalar, for operatorEqual.
	Operand string `json:"operand,omitzero"`
}

type operator string

const (
	operatorDefined  operator = "defined"
	operatorTruthy   operator = "truthy"
	operatorFalsy    operator = "falsy"
	operatorNonEmpty operator = "non_empty"
	operatorEqual    operator = "equal"
)

const maxClauses = 8

var unsatisfiable = precondition{{}}

func (p precondition) matchesInput(input *ast.Term) bool {
	for _, predicates := range p {
		if !slices.ContainsFunc(predicates, func(item predicate) bool { return item.matches(input, item.Path) }) {
			return false
		}
	}
	return true
}

func (p predicate) matches(term *ast.Term, path string) bool {
	if term == nil {
		return p.Operator == operatorFalsy
	}
	if path == "" {
		return p.accepts(term.Value)
	}
	name, rest, _ := strings.Cut(path, ".")
	switch collection := term.Value.(type) {
	case ast.Object:
		if name != model.Element {
			return p.matches(collection.Get(ast.InternedTerm(name)), rest)
		}
		return collection.Until(func(_, element *ast.Term) bool { return p.matches(element, rest) })
	case *ast.Array:
		if name == model.Element {
			return collection.Until(func(element *ast.Term) bool { return p.matches(element, rest) })
		}
	}
	return p.matches(nil, rest)
}

func (p predicate) accepts(value ast.Value) bool {
	switch p.Operator {
	case operatorTruthy, operatorFalsy:
		return (value == ast.Boolean(false)) == (p.Operator == operatorFalsy)
	case operatorNonEmpty:
		collection, isCollection := value.(interface{ Len() int })
		return !isCollection || collection.Len() > 0
	case operatorEqual:
		return value.String() == p.Operand
	}
	return true
}

// requireDefined returns the precondition that path is defined. It omits the trailing fields that their parent always has.
func requireDefined(path []string) precondition {
	current, length := reflect.TypeFor[model.Document](), 0
	for i, name := range path {
		if current.Kind() == reflect.Pointer {
			current, length = current.Elem(), i
		}
		var fields []jsonField
		if current.Kind() == reflect.Struct {
			fields = listJSONFields(current)
		}
		switch index := slices.IndexFunc(fields, func(item jsonField) bool { return item.name == name }); {
		case index >= 0 && fields[index].optional:
			current, length = current.Field(fields[index].index).Type, i+1
		case index >= 0:
			current = current.Field(fields[index].index).Type
		case current.Kind() == reflect.Slice || current.Kind() == reflect.Map:
			current, length = current.Elem(), i+1
		}
	}
	return requirePredicate(path[:length], operatorDefined, "")
}

func requirePredicate(path []string, op operator, operand string) precondition {
	if len(path) == 0 {
		return nil
	}
	return precondition{{{strings.Join(path, "."), op, operand}}}
}

// requireAll returns the conjunction of operands, without the clauses that another clause implies.
func requireAll(operands ...precondition) (simplified precondition) {
	clauses := slices.Concat(operands...)
	slices.SortStableFunc(clauses, func(a, b clause) int { return len(a) - len(b) })
	for _, candidate := range clauses {
		if !slices.ContainsFunc(simplified, func(kept clause) bool { return kept.implies(candidate) }) {
			simplified = append(slices.DeleteFunc(simplified, candidate.implies), candidate)
		}
	}
	return simplified[:min(len(simplified), maxClauses)]
}

// requireAny returns the disjunction of a and b.
func requireAny(a, b precondition) precondition {
	var product precondition
	for _, left := range a {
		for _, right := range b {
			merged := slices.Concat(left, right)
			slices.SortFunc(merged, func(x, y predicate) int {
				return cmp.Or(cmp.Compare(x.Path, y.Path), cmp.Compare(x.Operator, y.Operator), cmp.Compare(x.Operand, y.Operand))
			})
			product = append(product, slices.Compact(merged))
		}
	}
	return requireAll(product)
}

func (c clause) implies(other clause) bool {
	return !slices.ContainsFunc(c, func(item predicate) bool { return !slices.ContainsFunc(other, item.implies) })
}

func (p predicate) implies(other predicate) bool {
	return p == other || other.Operator == operatorDefined && p.Operator != operatorFalsy && strings.HasPrefix(p.Path+".", other.Path+".")
}
