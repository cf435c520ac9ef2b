package locate

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
)

// traceFile returns the content of the file at path, parsed as a template if isTemplate is true.
func (t *tracer) traceFile(path trace, isTemplate bool) trace {
	name, isKnown := t.evaluatePath(path)
	if !isKnown {
		return trace{term: unresolved}
	}
	readerModule := path.scope.module
	return t.memoize(nil, "file "+strconv.FormatBool(isTemplate), name, func() trace {
		content, err := t.locator.Evaluator.ReadFile(name)
		if err != nil {
			return trace{term: unresolved}
		}
		scope := frame{module: t.locator.Root, isDownloaded: readerModule.IsDownloadedFile(name), isIsolated: true}
		fileRange := hcl.Range{Filename: name, Start: hcl.InitialPos, End: hcl.Pos{Line: 1 + strings.Count(string(content), "\n")}}
		text := scope.traceExpression(&hclsyntax.LiteralValueExpr{Val: cty.StringVal(string(content)), SrcRange: fileRange})
		if isTemplate {
			return t.parseTemplate(text)
		}
		return text
	})
}

// evaluatePath returns path as an absolute path. A relative one is relative to the root module or the Terragrunt file.
func (t *tracer) evaluatePath(path trace) (name string, isKnown bool) {
	if name, isKnown = t.evaluateText(path); !isKnown || path.scope.module == nil {
		return "", false
	}
	root := path.scope.module
	for root.Parent != nil {
		root = root.Parent
	}
	if name = filepath.FromSlash(name); !filepath.IsAbs(name) {
		name = filepath.Join(root.Directory, name)
	}
	name, err := filepath.Abs(name)
	return name, err == nil
}

// parseTemplate parses text, which must be the entire content of a file.
func (t *tracer) parseTemplate(text trace) trace {
	node, ok := text.expression.(*hclsyntax.LiteralValueExpr)
	if !ok || node.SrcRange.Start != hcl.InitialPos {
		return text.withTerm(unresolved)
	}
	content, _ := eval.AsString(node.Val)
	template, err := syntax.ParseTemplate(node.SrcRange.Filename, []byte(content))
	if err != nil {
		return text.withTerm(unresolved)
	}
	return text.appendTrace(text.scope.traceExpression(template))
}

// bindTemplateVariables binds the members of variables in the scope of template.
func (t *tracer) bindTemplateVariables(template, variables trace) trace {
	if template.expression == nil {
		return template
	}
	scope, variableMembers := template.scope, t.traceAllMembers(variables)
	for _, item := range variableMembers.entries {
		if !item.mayBeOverridden {
			scope = scope.withBinding(item.key, item.trace, func() cty.Value { return t.evaluateTrace(item.trace) })
		}
	}
	return template.appendTrace(scope.traceExpression(template.expression))
}

// traceTemplateFile traces the data source template_file.
func (t *tracer) traceTemplateFile(block blockScope) trace {
	scope := newFrame(block)
	rendered := newLazyTrace(func() trace {
		template := t.resolveTrace(scope.traceArgument(block.block.Attribute("template")))
		return t.bindTemplateVariables(t.parseTemplate(template), scope.traceArgument(block.block.Attribute("vars")))
	})
	return trace{term: &term{lookupMember: func(name string) trace {
		if name != "rendered" {
			return trace{term: unresolved}
		}
		return rendered
	}}}
}

var formatVerb = regexp.MustCompile(`%[svd]`)

// convertFormatCall converts the arguments of `format` to a template.
func (t *tracer) convertFormatCall(arguments []trace) trace {
	format, _ := t.evaluateText(arguments[0])
	literals := formatVerb.Split(format, -1)
	if len(literals) != len(arguments) || strings.Count(format, "%") != len(literals)-1 {
		return trace{term: unresolved}
	}
	return t.buildTemplate(literals, arguments[1:])
}

// buildTemplate returns a template that alternates between texts and values, starting with texts[0].
func (t *tracer) buildTemplate(texts []string, values []trace) trace {
	scope := frame{isIsolated: true}
	template := &hclsyntax.TemplateExpr{}
	for i, text := range texts {
		if text != "" {
			template.Parts = append(template.Parts, newConstant(cty.StringVal(text)).expression)
		}
		if i < len(values) {
			name := strconv.Itoa(i)
			scope = scope.withBinding(name, values[i], func() cty.Value { return t.evaluateTrace(values[i]) })
			template.Parts = append(template.Parts, &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: name}}})
		}
	}
	return scope.traceExpression(template)
}
