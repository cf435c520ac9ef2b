package policy

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"

	"ecsaudit/scanner/model"
)

// testTimeout limits one Rego test. OPA's default of 5 seconds expires on a busy machine, because tracing is slow.
const testTimeout = time.Minute

// TestResult is one Rego test.
type TestResult struct {
	Package  string
	Name     string
	Location string
	// Failure is empty when the test passed or was skipped.
	Failure string
	Skipped bool
	// Output is what the test printed.
	Output string
}

// RunTests runs the Rego tests in a directory of the user's, with the helpers and fixtures loaded.
func RunTests(ctx context.Context, dir string) ([]TestResult, error) {
	catalog, err := LoadCatalog(dir)
	if err != nil {
		return nil, err
	}
	tests, err := readDir(dir, true)
	if err != nil {
		return nil, err
	}
	results, err := catalog.runTests(ctx, tests)
	if err == nil && len(results) == 0 {
		err = fmt.Errorf("%s holds no test; a test is a rule named test_... in a file named *_test.rego", dir)
	}
	return results, err
}

func (c *Catalog) runTests(ctx context.Context, tests []sourceFile) ([]TestResult, error) {
	modules, err := parseModules(append(readEmbedded(false, testingDir), tests...))
	if err != nil {
		return nil, fmt.Errorf("a test does not parse: %w", err)
	}
	modules = append(modules, c.modules()...)
	compiler, err := newCompiler()
	if err != nil {
		return nil, err
	}
	runner := tester.NewRunner().SetCompiler(compiler.WithEnablePrintStatements(true)).SetModules(indexModulesByFile(modules)).
		SetStore(emptyStore).CapturePrintOutput(true).RaiseBuiltinErrors(true).EnableTracing(true).SetTimeout(testTimeout)
	finished, err := runner.RunTests(ctx, nil)
	if err == nil {
		err = cmp.Or(checkData(compiler), checkOverrides(compiler))
	}
	if err != nil {
		return nil, fmt.Errorf("a test does not compile: %w", err)
	}
	var outcomes []*tester.Result
	for outcome := range finished {
		outcomes = append(outcomes, outcome)
	}
	slices.SortFunc(outcomes, func(a, b *tester.Result) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), a.Location.Row-b.Location.Row)
	})
	var results []TestResult
	for _, outcome := range outcomes {
		results = append(results, TestResult{
			Package: strings.TrimPrefix(outcome.Package, "data."), Name: outcome.Name, Location: outcome.Location.String(),
			Failure: cmp.Or(describeFailure(outcome), c.checkAppliesTo(outcome.Trace)), Skipped: outcome.Skip, Output: string(outcome.Output),
		})
	}
	return results, nil
}

// checkAppliesTo returns a failure message if, in trace, a rule produced a finding for an input that its applies_to excludes.
func (c *Catalog) checkAppliesTo(trace []*topdown.Event) string {
	for _, event := range trace {
		definition, isRule := event.Node.(*ast.Rule)
		if !isRule || event.Op != topdown.ExitOp || definition.Head.Ref().String() != findingRule || event.Input() == nil {
			continue
		}
		index := slices.IndexFunc(c.rules, func(catalogRule *rule) bool {
			return catalogRule.module != nil && catalogRule.module.Package.Path.Equal(definition.Module.Package.Path)
		})
		var document model.Document
		encoded, err := toJSON(event.Input())
		if index >= 0 && err == nil && json.Unmarshal(encoded, &document) == nil && !c.rules[index].applies.matchesDocument(&document) {
			return fmt.Sprintf("%s reports a finding for this input, but a scan would not run it, because of applies_to: [%s]; correct applies_to or the test's input",
				c.rules[index].ID, strings.Join(c.rules[index].AppliesTo, ", "))
		}
	}
	return ""
}

// describeFailure returns the test's error, or the last expression of the test's own file that failed.
func describeFailure(outcome *tester.Result) string {
	if outcome.Error != nil {
		return outcome.Error.Error()
	}
	if !outcome.Fail {
		return ""
	}
	for _, event := range slices.Backward(outcome.Trace) {
		if expression, ok := event.Node.(*ast.Expr); ok && event.Op == "Fail" && expression.Location.File == outcome.Location.File {
			return fmt.Sprintf("line %d does not hold: %s", expression.Location.Row, expression.Location.Text)
		}
	}
	return "it does not hold"
}
