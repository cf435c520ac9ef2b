package locate

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/syntax"
)

// applyTypeConstraint applies constraint to value, which adds the defaults of optional attributes.
func (t *tracer) applyTypeConstraint(value trace, scope frame, constraint hclsyntax.Expression) trace {
	typeCall, ok := constraint.(*hclsyntax.FunctionCallExpr)
	if !ok || len(typeCall.Args) == 0 {
		return value
	}
	if typeCall.Name == "optional" {
		return t.applyTypeConstraint(value, scope, typeCall.Args[0])
	}
	forceTrace := func() trace {
		configured := t.resolveTrace(trace{term: value.term})
		if configured.term == unresolved || configured.term == unset || configured.isNull() {
			return configured
		}
		list := func() *collectionMembers {
			return t.convertMembers(t.traceAllMembers(trace{term: configured.term}), scope, typeCall)
		}
		return configured.withTerm(&term{expression: configured.expression, scope: configured.scope, listMembers: list})
	}
	return value.withTerm(&term{expression: value.expression, scope: value.scope, forceTrace: forceTrace})
}

func (t *tracer) convertMembers(configured *collectionMembers, scope frame, typeCall *hclsyntax.FunctionCallExpr) *collectionMembers {
	attributes, isObject := typeCall.Args[0].(*hclsyntax.ObjectConsExpr)
	if !isObject {
		for i, item := range configured.entries {
			configured.entries[i].trace = t.applyTypeConstraint(item.trace, scope, typeCall.Args[0])
		}
		configured.isIncomplete = configured.isIncomplete || typeCall.Name == "set" && len(configured.entries) > 1 // a set has a different order
		return configured
	}
	result := &collectionMembers{isIncomplete: configured.isIncomplete}
	for _, attribute := range attributes.Items {
		name, value := syntax.GetLiteralString(attribute.KeyExpr), trace{term: unset}
		if i, isSet := configured.indexByKey[name]; isSet && !configured.entries[i].mayBeOverridden {
			value = configured.entries[i].trace
		} else if configured.isIncomplete {
			continue
		}
		optional, _ := attribute.ValueExpr.(*hclsyntax.FunctionCallExpr)
		switch {
		case value.term != unset && !value.isNull():
		case optional != nil && len(optional.Args) == 2:
			value = t.locateDefault(scope.module, scope.traceRange(attribute.KeyExpr.Range()).appendTrace(scope.traceExpression(optional.Args[1])))
		case value.term == unset:
			value = newConstant(cty.NullVal(cty.DynamicPseudoType))
		}
		result.addMember(name, t.applyTypeConstraint(value, scope, attribute.ValueExpr))
	}
	return result
}
