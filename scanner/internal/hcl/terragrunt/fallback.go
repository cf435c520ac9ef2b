package terragrunt

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// tryFallback is the range of an expression to wrap in try(), and the value to use if it fails.
type tryFallback struct {
	hcl.Range
	value string
}

// AddFallbacks returns, by path, the loaded files in which a missing output of a dependency could stop
// `terragrunt render`, with each such expression wrapped in try(). Call AnalyzeInputs first.
func (a *Analyzer) AddFallbacks() map[string][]byte {
	rewritten := map[string][]byte{}
	for _, f := range a.files {
		fallbacks := f.findFallbacks(f.attributes["inputs"])
		for _, block := range f.getBlocks("generate") {
			contents := block.Body.Attributes["contents"]
			// Without a generated backend, the wrong state would be read.
			if contents != nil && !bytes.Contains(contents.SrcRange.SliceBytes(f.content), []byte("backend")) && f.analyzeExpression(contents.Expr).IsTainted() {
				fallbacks = append(fallbacks, tryFallback{contents.Expr.Range(), `""`})
			}
		}
		slices.SortFunc(fallbacks, func(a, b tryFallback) int { return b.Start.Byte - a.Start.Byte })
		content := f.content
		for _, next := range fallbacks { // the newline ends a heredoc
			content = slices.Concat(content[:next.Start.Byte], []byte("try("), next.SliceBytes(content), []byte("\n, "+next.value+")"), content[next.End.Byte:])
			rewritten[f.path] = content
		}
	}
	return rewritten
}

// findFallbacks returns the smallest tainted subexpressions of inputs, so that the other inputs keep their values.
func (f *configFile) findFallbacks(inputs hclsyntax.Expression) (fallbacks []tryFallback) {
	if inputs == nil || !f.analyzeExpression(inputs).IsTainted() {
		return nil
	}
	if call, isCall := inputs.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "merge" && !call.ExpandFinal {
		for _, argument := range call.Args {
			fallbacks = append(fallbacks, f.findFallbacks(argument)...)
		}
		return fallbacks
	}
	object, isObject := inputs.(*hclsyntax.ObjectConsExpr)
	if !isObject || f.analyzeExpression(inputs).defaultTainted {
		return []tryFallback{{inputs.Range(), "{}"}}
	}
	for _, item := range object.Items {
		if f.analyzeExpression(item.ValueExpr).IsTainted() {
			fallbacks = append(fallbacks, tryFallback{item.ValueExpr.Range(), "null"})
		}
	}
	return fallbacks
}
