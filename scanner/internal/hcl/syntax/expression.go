package syntax

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// ListTraversalNames returns the root and attribute names of traversal, without its indexes.
func ListTraversalNames(traversal hcl.Traversal) []string {
	var names []string
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		}
	}
	return names
}

// GetAttributeName returns the name of the step at index in traversal, if that is an attribute access.
func GetAttributeName(traversal hcl.Traversal, index int) (name string, ok bool) {
	if index >= len(traversal) {
		return "", false
	}
	step, ok := traversal[index].(hcl.TraverseAttr)
	return step.Name, ok
}

// GetLiteralString returns the text of a bare object key or of a string without interpolation, and otherwise "".
func GetLiteralString(expression hclsyntax.Expression) string {
	switch node := expression.(type) {
	case *hclsyntax.ObjectConsKeyExpr:
		if keyword := hcl.ExprAsKeyword(node.Wrapped); keyword != "" {
			return keyword
		}
		return GetLiteralString(node.Wrapped)
	case *hclsyntax.TemplateExpr:
		if node.IsStringLiteral() {
			if value, _ := node.Value(nil); value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
				return value.AsString()
			}
		}
	}
	return ""
}
