package hcl

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/taskdef"
)

// HasOnlyKnownKeys implements resource.KeyFinder. It avoids evaluating most containers. A Recent key counts as unknown.
func (r *Resource) HasOnlyKnownKeys(argument string, keys taskdef.Keys) bool {
	attribute := r.block.Attribute(argument)
	if attribute == nil {
		return false
	}
	call, ok := attribute.Expr.(*hclsyntax.FunctionCallExpr)
	checker := keyChecker{module: r.module.node.module}
	return ok && call.Name == "jsonencode" && checker.allHaveKnownKeys(keys, call.Args...)
}

type keyChecker struct {
	module     *syntax.Module
	localCount int
}

// maxLocalCount stops the check if locals refer to each other cyclically or exponentially.
const maxLocalCount = 100

func (p *keyChecker) allHaveKnownKeys(keys taskdef.Keys, expressions ...hclsyntax.Expression) bool {
	return keys == nil || !slices.ContainsFunc(expressions, func(expression hclsyntax.Expression) bool { return !p.hasKnownKeys(keys, expression) })
}

func (p *keyChecker) hasKnownKeys(keys taskdef.Keys, expression hcl.Expression) bool {
	switch node := expression.(type) {
	case *hclsyntax.LiteralValueExpr:
		return true
	case *hclsyntax.TupleConsExpr:
		return p.allHaveKnownKeys(keys, node.Exprs...)
	case *hclsyntax.ConditionalExpr:
		return p.allHaveKnownKeys(keys, node.TrueResult, node.FalseResult)
	case *hclsyntax.ForExpr:
		return node.KeyExpr == nil && p.allHaveKnownKeys(keys, node.ValExpr)
	case *hclsyntax.FunctionCallExpr:
		return (node.Name == "concat" || node.Name == "merge" || node.Name == "flatten") && p.allHaveKnownKeys(keys, node.Args...)
	case *hclsyntax.ObjectConsExpr:
		return !slices.ContainsFunc(node.Items, func(item hclsyntax.ObjectConsItem) bool {
			key, isKnown := keys[strings.ToLower(syntax.GetLiteralString(item.KeyExpr))]
			return !isKnown || key.Recent || !p.allHaveKnownKeys(key.Children, item.ValueExpr)
		})
	case *hclsyntax.ScopeTraversalExpr:
		name, _ := syntax.GetAttributeName(node.Traversal, 1)
		local := p.module.Locals[name]
		p.localCount++
		return node.Traversal.RootName() == "local" && len(node.Traversal) == 2 && local != nil && p.localCount < maxLocalCount && p.hasKnownKeys(keys, local.Expr)
	}
	return false
}
