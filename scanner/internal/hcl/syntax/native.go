package syntax

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// ToNative converts a JSON-syntax expression to native syntax, so that one evaluator handles both.
func ToNative(expression hcl.Expression) hclsyntax.Expression {
	if native, ok := expression.(hclsyntax.Expression); ok {
		return native
	}
	literal, diagnostics := expression.Value(nil) // without a context, JSON strings are not expanded
	if diagnostics.HasErrors() {
		literal = cty.DynamicVal
	}
	return convertJSONValue(literal)
}

// ToNativeWithLines is like ToNative, but preserves the source ranges of JSON object members and array elements.
func ToNativeWithLines(expression hcl.Expression) hclsyntax.Expression {
	if native, ok := expression.(hclsyntax.Expression); ok {
		return native
	}
	if pairs, notObject := hcl.ExprMap(expression); !notObject.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: expression.Range()}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: ToNativeWithLines(pair.Key), ValueExpr: ToNativeWithLines(pair.Value)})
		}
		return object
	}
	if elements, notArray := hcl.ExprList(expression); !notArray.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: expression.Range()}
		for _, element := range elements {
			tuple.Exprs = append(tuple.Exprs, ToNativeWithLines(element))
		}
		return tuple
	}
	return &hclsyntax.ParenthesesExpr{Expression: ToNative(expression), SrcRange: expression.Range()}
}

// ContainsFor reports whether expression may contain a `for` expression. If so, it must not be evaluated by the HCL library,
// which has no step limit.
func ContainsFor(expression hcl.Expression) (found bool) {
	native, ok := expression.(hclsyntax.Expression)
	if !ok { // in JSON syntax, a type constraint is a string that is parsed later
		literal, _ := expression.Value(nil)
		return literal.Type() == cty.String && literal.IsKnown() && !literal.IsNull() && forKeyword.MatchString(literal.AsString())
	}
	_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
		_, loop := node.(*hclsyntax.ForExpr)
		found = found || loop
		return nil
	})
	return found
}

var forKeyword = regexp.MustCompile(`(?s)[\[{].*\bfor\b.*\bin\b`)

func convertJSONValue(value cty.Value) hclsyntax.Expression {
	switch {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.String && strings.Contains(value.AsString(), "{"):
		if template, err := ParseTemplate("", []byte(value.AsString())); err == nil {
			return template
		}
		value = cty.DynamicVal
	case value.Type().IsTupleType():
		tuple := &hclsyntax.TupleConsExpr{}
		for _, element := range value.Elements() {
			tuple.Exprs = append(tuple.Exprs, convertJSONValue(element))
		}
		return tuple
	case value.Type().IsObjectType():
		object := &hclsyntax.ObjectConsExpr{}
		for key, element := range value.Elements() {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: convertJSONValue(key), ValueExpr: convertJSONValue(element)})
		}
		return object
	}
	return &hclsyntax.LiteralValueExpr{Val: value}
}
