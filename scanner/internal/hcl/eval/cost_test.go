package eval

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func evaluateSource(t *testing.T, source string) (value cty.Value, reason string) {
	t.Helper()
	expression, diagnostics := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	evaluator := &Evaluator{Context: t.Context()}
	reason = evaluator.Run(func() { value = evaluator.Evaluate(expression, nil) })
	return value, reason
}

// buildStrings returns an expression for a tuple of rowCount*100 different strings.
func buildStrings(rowCount int) string {
	return fmt.Sprintf(`flatten([for a in range(%d) : [for b in range(100) : "${a}-${b}"]])`, rowCount)
}

func buildAliases(lineCount int) string {
	document := "a0: &a0 [x, x]\n"
	for i := 1; i < lineCount; i++ {
		document += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return fmt.Sprintf("yamldecode(%q)", document)
}

func TestEstimateSteps_RejectsSuperlinearCalls(t *testing.T) {
	const longText = `format("%300000s", "")`
	manyStrings := buildStrings(150)
	for name, source := range map[string]string{
		"YAML aliases":       buildAliases(40),
		"YAML depth":         `yamldecode("` + strings.Repeat("- ", 5000) + `x")`,
		"JSON depth":         fmt.Sprintf("jsondecode(%q)", strings.Repeat(`["]",`, 5000)+"1"+strings.Repeat("]", 5000)),
		"toset":              "toset(" + manyStrings + ")",
		"tolist, nested":     "tolist([" + manyStrings + ", []])",
		"implicit list":      "sort(" + manyStrings + ")",
		"hash collisions":    "toset(flatten([for a in range(5) : [for b in range(1000) : 1e15 + a * 1000 + b]]))",
		"repeated argument":  `format("` + strings.Repeat("%[1]s", 200) + `", ` + longText + ")",
		"formatlist scalar":  `formatlist("%s%s", range(1000), ` + longText + ")",
		"setproduct of text": "setproduct(range(1000), [" + longText + "])",
		"number from text":   `format("%d", "1e99999999")`,
		"regexall":           "regexall(" + longText + ", " + longText + ")",
		"indent from text":   `indent("2000000000", "a\nb")`,
		"repeated long key":  "jsonencode([for m in [{ (" + longText + ") = 1 }] : [for i in range(1000) : m]])",
	} {
		if value, reason := evaluateSource(t, source); value.IsKnown() || !strings.Contains(reason, "limit") {
			t.Errorf("%s: the reason is %q, expected the step limit", name, reason)
		}
	}
}

func TestEstimateSteps_AcceptsOrdinaryCalls(t *testing.T) {
	for _, source := range []string{
		buildAliases(5), "toset(" + buildStrings(10) + ")", "distinct(" + buildStrings(3) + ")", `format("%d:%s", 123456789012, "a")`,
		`toset([for i in range(1000) : { name = "a${i}", ports = [1, 2], tags = { a = "b" } }])`, `try(yamldecode("a: ["), 1)`,
	} {
		if value, reason := evaluateSource(t, source); !value.IsWhollyKnown() || reason != "" {
			t.Errorf("%s is unknown: %s", source, reason)
		}
	}
}

func TestEvaluate_StopsWhenContextEndsDuringRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	expression, _ := hclsyntax.ParseExpression([]byte(`upper(file("a"))`), "", hcl.InitialPos)
	evaluator := &Evaluator{Context: ctx, ReadFile: func(string) ([]byte, error) { cancel(); return []byte("a"), nil }}
	evaluator.Run(func() {
		if value := evaluator.Evaluate(expression, nil); value.IsKnown() {
			t.Errorf("got %#v after the context ended", value)
		}
	})
}
