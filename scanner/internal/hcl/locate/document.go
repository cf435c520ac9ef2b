package locate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// documentBuilder renders a template to text, with a numbered placeholder for each interpolation.
type documentBuilder struct {
	tracer *tracer
	text   strings.Builder
	values []trace
	// lines maps each line index of text to its line in the template. A blank line maps to zero.
	lines []int
}

var placeholderPattern = regexp.MustCompile(`__value(\d+)__`)

// parseDocument parses text as JSON or YAML. Members keep their source lines, and interpolations keep their traces.
func (t *tracer) parseDocument(text trace) trace {
	if text.expression == nil {
		return text
	}
	builder := &documentBuilder{tracer: t, lines: []int{0}}
	builder.writePart(text)
	var root yaml.Node
	if t.stepCount > maxTraceSteps || yaml.Unmarshal([]byte(builder.text.String()), &root) != nil || len(root.Content) == 0 || root.Content[0].Kind == yaml.ScalarNode {
		return trace{term: unresolved}
	}
	return builder.convertNode(root.Content[0], text)
}

func (d *documentBuilder) writePart(part trace) {
	if d.tracer.stepCount++; d.tracer.stepCount > maxTraceSteps {
		return
	}
	switch node := part.expression.(type) {
	case *hclsyntax.TemplateExpr:
		for _, nested := range node.Parts {
			d.writePart(part.scope.traceExpression(nested))
		}
		return
	case *hclsyntax.LiteralValueExpr:
		text, _ := convertToText(node.Val)
		d.tracer.stepCount += len(text) / 256
		d.appendText(text, node.SrcRange)
		return
	case *hclsyntax.TemplateJoinExpr:
		for _, item := range d.tracer.traceAllMembers(part.scope.traceExpression(node.Tuple)).entries {
			d.writePart(item.trace)
		}
		return
	case *hclsyntax.ConditionalExpr:
		// A directive, or a conditional separator, is part of the text.
		_, isTemplate := node.TrueResult.(*hclsyntax.TemplateExpr)
		if selectedBranch := d.tracer.reduceTerm(part.term); isTemplate && selectedBranch.term != unresolved {
			d.writePart(selectedBranch)
			return
		}
	}
	sourceRange := part.expression.Range()
	sourceRange.End = sourceRange.Start
	d.appendText("__value"+strconv.Itoa(len(d.values))+"__", sourceRange)
	d.values = append(d.values, part)
}

// appendText counts lines from the end of sourceRange, because `~}` strips a line break from the start of the following text.
func (d *documentBuilder) appendText(text string, sourceRange hcl.Range) {
	d.text.WriteString(text)
	line := sourceRange.End.Line - strings.Count(text, "\n")
	for textLine := range strings.Lines(text) {
		if last := &d.lines[len(d.lines)-1]; *last == 0 && strings.TrimSpace(textLine) != "" {
			*last = max(line, sourceRange.Start.Line)
		}
		if strings.HasSuffix(textLine, "\n") {
			d.lines, line = append(d.lines, 0), line+1
		}
	}
}

// convertNode converts a node of the document that was rendered from text.
func (d *documentBuilder) convertNode(node *yaml.Node, text trace) trace {
	locateNode := func(node *yaml.Node) trace {
		if node.Line > len(d.lines) || d.lines[node.Line-1] == 0 { // YAML recognises more line break characters
			return trace{term: unresolved}
		}
		return text.scope.traceRange(hcl.Range{Filename: text.expression.Range().Filename, Start: hcl.Pos{Line: d.lines[node.Line-1]}})
	}
	switch node.Kind {
	case yaml.AliasNode:
		return newLazyTrace(func() trace { return locateNode(node.Alias).markShared().appendTrace(d.convertNode(node.Alias, text)) })
	case yaml.ScalarNode:
		return d.convertScalar(node)
	}
	return newCollection(func() *collectionMembers {
		result := &collectionMembers{isList: node.Kind == yaml.SequenceNode}
		if result.isList {
			for _, element := range node.Content {
				result.addMember("", locateNode(element).appendTrace(d.convertNode(element, text)))
			}
			return result
		}
		for pair := range slices.Chunk(node.Content, 2) {
			result.isIncomplete = result.isIncomplete || pair[0].Value == "<<" || placeholderPattern.MatchString(pair[0].Value)
			result.addMember(pair[0].Value, locateNode(pair[0]).appendTrace(d.convertNode(pair[1], text)))
		}
		return result
	})
}

func (d *documentBuilder) convertScalar(node *yaml.Node) trace {
	var values []trace
	for _, match := range placeholderPattern.FindAllStringSubmatch(node.Value, -1) {
		index, err := strconv.Atoi(match[1])
		if err != nil || index >= len(d.values) {
			return trace{term: unresolved}
		}
		values = append(values, d.values[index])
	}
	texts := placeholderPattern.Split(node.Value, -1)
	switch {
	case node.Tag == "!!null":
		return newConstant(cty.NullVal(cty.DynamicPseudoType))
	case len(values) == 0:
		return newConstant(cty.StringVal(node.Value))
	case slices.Equal(texts, []string{"", ""}):
		return values[0]
	}
	return d.tracer.buildTemplate(texts, values)
}
