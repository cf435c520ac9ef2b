package locate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// traceImageTag traces image to the template part that contains its tag. Without a tag, the result is the template itself.
func (t *tracer) traceImageTag(image trace) trace {
	for range maxChainLength {
		image = t.resolveTrace(image)
		template := image
		if call, ok := image.expression.(*hclsyntax.FunctionCallExpr); ok {
			template = t.convertCallToTemplate(call.Name, t.traceArguments(image.scope, call))
		}
		node, ok := template.expression.(*hclsyntax.TemplateExpr)
		if !ok || len(node.Parts) == 0 {
			break
		}
		last := template.scope.traceExpression(node.Parts[len(node.Parts)-1])
		if last.isLiteral() || !t.endsInTag(template.scope, node.Parts) {
			break
		}
		image = image.appendTrace(last)
	}
	return image
}

func (t *tracer) convertCallToTemplate(function string, arguments []trace) trace {
	switch {
	case function == "format" && len(arguments) > 0:
		return t.convertFormatCall(arguments)
	case function == "join" && len(arguments) == 2:
		separator, isKnown := t.evaluateText(arguments[0])
		if list := t.traceAllMembers(arguments[1]); isKnown && !list.isIncomplete && len(list.entries) > 0 {
			texts, values := []string{""}, []trace{}
			for _, item := range list.entries {
				texts, values = append(texts, separator), append(values, item.trace)
			}
			return t.buildTemplate(texts[:len(values)], values)
		}
	}
	return trace{term: unresolved}
}

// endsInTag reports whether the last separator in parts is ":" or "@". A colon before a slash belongs to a registry's port.
func (t *tracer) endsInTag(scope frame, parts []hclsyntax.Expression) bool {
	for _, part := range slices.Backward(parts) {
		text, _ := t.evaluateText(scope.traceExpression(part))
		if last := strings.LastIndexAny(text, ":@/"); last >= 0 {
			return text[last] != '/'
		}
	}
	return false
}
