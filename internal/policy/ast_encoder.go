package policy

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
)

// astEncoder is the inverse of astDecoder.
type astEncoder struct {
	tokens []string
	// variables renumbers generated variables for each rule, because the compiler's numbers change with every edit of any policy.
	variables map[ast.Var]string
	// err is set by a node that the format cannot represent.
	err error
}

func (w *astEncoder) writeToken(kind byte, value any) {
	w.tokens = append(w.tokens, fmt.Sprintf("%c%v", kind, value))
}

func (w *astEncoder) encodeRule(rule *ast.Rule) {
	switch {
	case rule == nil:
		w.writeToken(tokenNil, "")
		return
	case rule.Default:
		w.writeToken(tokenDefault, rule.Location.Row)
	default:
		w.writeToken(tokenRule, rule.Location.Row)
	}
	w.writeToken(tokenVariable, rule.Head.Name)
	w.encodeOperands(tokenReference, rule.Head.Reference)
	w.encodeOperands(tokenArray, rule.Head.Args)
	w.encodeTerms(rule.Head.Key, rule.Head.Value)
	w.encodeBody(rule.Body)
	w.encodeRule(rule.Else)
}

func (w *astEncoder) encodeBody(body ast.Body) {
	w.writeToken(tokenBody, len(body))
	for _, expression := range body {
		if expression.Negated {
			w.writeToken(tokenNot, "")
		}
		switch terms := expression.Terms.(type) {
		case []*ast.Term:
			w.encodeOperands(tokenCall, terms)
		case *ast.Every:
			w.writeToken(tokenEvery, "")
			w.encodeTerms(terms.Key, terms.Value, terms.Domain)
			w.encodeBody(terms.Body)
		case *ast.Term:
			w.encodeTerms(terms)
		default:
			w.err = fmt.Errorf("%s: the precompiled format does not support %T", expression.Location, terms)
		}
		if len(expression.With) > 0 {
			w.err = fmt.Errorf("%s: the precompiled format does not support `with`", expression.Location)
		}
	}
}

func (w *astEncoder) encodeOperands(kind byte, terms []*ast.Term) {
	w.writeToken(kind, len(terms))
	w.encodeTerms(terms...)
}

func (w *astEncoder) encodeTerms(terms ...*ast.Term) {
	for _, term := range terms {
		if term == nil {
			w.writeToken(tokenNil, "")
		} else {
			w.encodeValue(term.Value)
		}
	}
}

func (w *astEncoder) encodeValue(value ast.Value) {
	switch value := value.(type) {
	case ast.String:
		w.tokens = append(w.tokens, strconv.Quote(string(value)))
	case ast.Null:
		w.writeToken(tokenNull, "")
	case ast.Boolean:
		w.writeToken(map[ast.Boolean]byte{true: tokenTrue, false: tokenFalse}[value], "")
	case ast.Number:
		w.writeToken(tokenNumber, value)
	case ast.Var:
		if w.variables[value] == "" && (value.IsGenerated() || value.IsWildcard()) {
			w.variables[value] = "_" + strconv.Itoa(len(w.variables))
		}
		w.writeToken(tokenVariable, cmp.Or(w.variables[value], string(value)))
	case ast.Ref:
		w.encodeOperands(tokenReference, value)
	case ast.Call:
		w.encodeOperands(tokenCall, value)
	case ast.Set:
		w.encodeOperands(tokenSet, value.Slice())
	case *ast.Array:
		w.writeToken(tokenArray, value.Len())
		value.Foreach(func(element *ast.Term) { w.encodeTerms(element) })
	case ast.Object:
		w.writeToken(tokenObject, value.Len())
		value.Foreach(func(key, element *ast.Term) { w.encodeTerms(key, element) })
	case *ast.ArrayComprehension:
		w.writeToken(tokenArrayComprehension, "")
		w.encodeTerms(value.Term)
		w.encodeBody(value.Body)
	case *ast.SetComprehension:
		w.writeToken(tokenSetComprehension, "")
		w.encodeTerms(value.Term)
		w.encodeBody(value.Body)
	case *ast.ObjectComprehension:
		w.writeToken(tokenObjectComprehension, "")
		w.encodeTerms(value.Key, value.Value)
		w.encodeBody(value.Body)
	default:
		w.err = fmt.Errorf("the precompiled format does not support %T", value)
	}
}
