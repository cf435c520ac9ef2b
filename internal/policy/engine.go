package policy

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// The two sets that a rule may define.
const (
	findingRule = "finding"
	skipRule    = "skip"
)

// ruleTimeout is the evaluation time above which a rule is reported as the cause of a context deadline.
const ruleTimeout = time.Second

// Engine runs compiled rules. It is safe for concurrent use.
type Engine struct {
	rules []*rule
}

// NewEngine returns an Engine with the rules for which enabled returns true.
func (c *Catalog) NewEngine(enabled func(result.Rule) bool) *Engine {
	return &Engine{slices.DeleteFunc(slices.Clone(c.rules), func(catalogRule *rule) bool { return !enabled(catalogRule.Rule) })}
}

// RuleError reports a rule whose evaluation failed, as opposed to one that produced no finding.
type RuleError struct {
	Rule  string
	Cause error
}

func (e RuleError) Error() string { return fmt.Sprintf("the rule %s is broken: %v", e.Rule, e.Cause) }

// Outcome is the result of evaluating the rules on one document.
type Outcome struct {
	// Label and Cluster are the document's.
	Label, Cluster string
	Findings       []RuleFinding
	// EvaluatedRules lists the ids of the rules that applied to the document and had their required facts.
	EvaluatedRules []string
	Skips          []Skip
}

// Skip is the reason why a rule was not evaluated in full.
type Skip struct{ Rule, Reason string }

// Preload indexes the rules that run on every service, to reduce the latency of the first Evaluate call.
// If offline is true, it omits the rules that need AWS.
func (e *Engine) Preload(offline bool) {
	for _, catalogRule := range slices.Backward(e.rules) { // Evaluate starts at the other end, so the two rarely block each other
		if catalogRule.preconditions == nil || !slices.Contains(catalogRule.Kinds, model.KindService) || offline && slices.ContainsFunc(catalogRule.Needs, model.Fact.IsFromAWS) {
			continue
		}
		if required := catalogRule.preconditions(); len(required.Findings) == 0 || len(required.Skips) == 0 {
			catalogRule.compiler()
		}
	}
}

// Rules lists the rules that run.
func (e *Engine) Rules() []result.Rule { return (&Catalog{rules: e.rules}).Rules() }

var emptyStore = inmem.New()

// Evaluate runs the rules that apply to document and for which isSelected returns true.
func (e *Engine) Evaluate(ctx context.Context, document model.Redacted, isSelected func(*result.Rule) bool) (Outcome, error) {
	return e.evaluate(ctx, document.Document, isSelected)
}

// EvaluateBuiltIn runs the built-in rules, and no user's rule, on an unredacted document. The outcome may hold sensitive values.
func (e *Engine) EvaluateBuiltIn(ctx context.Context, document *model.Document) (Outcome, error) {
	return e.evaluate(ctx, document, func(rule *result.Rule) bool { return !rule.Custom })
}

func (e *Engine) evaluate(ctx context.Context, document *model.Document, isSelected func(*result.Rule) bool) (Outcome, error) {
	outcome := Outcome{Label: document.Label, Cluster: document.Cluster}
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()
	transaction := storage.NewTransactionOrDie(ctx, emptyStore)
	defer emptyStore.Abort(ctx, transaction)
	// One cache for all rules, so that each helper is computed once.
	run := evaluation{ctx, cancel, transaction, topdown.NewVirtualCache(), toTerm(document), document.Now}

	for _, applicable := range e.rules {
		if !isSelected(&applicable.Rule) || !applicable.AppliesToKind(document) {
			continue
		}
		reasons := listUnknownReasons(document, applicable.Needs)
		if len(reasons) == 0 {
			reasons = listUnknownReasons(document, applicable.Uses)
			if applicable.applies.matchesDocument(document) {
				findings, skips, err := run.runRule(applicable)
				if err != nil {
					return outcome, err
				}
				outcome.Findings, outcome.EvaluatedRules, reasons = append(outcome.Findings, findings...), append(outcome.EvaluatedRules, applicable.ID), append(reasons, skips...)
			}
		}
		for i, reason := range reasons {
			if !slices.Contains(reasons[:i], reason) {
				outcome.Skips = append(outcome.Skips, Skip{Rule: applicable.ID, Reason: reason})
			}
		}
	}
	return outcome, nil
}

func listUnknownReasons(document *model.Document, facts []model.Fact) []string {
	var reasons []string
	for _, fact := range facts {
		if reason := document.Unknown[fact]; reason != "" {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// evaluation is the state of one Evaluate. It calls topdown directly, because the rego package spends
// more on setting up a query than most rules take to run.
type evaluation struct {
	ctx         context.Context
	cancel      topdown.Cancel
	transaction storage.Transaction
	cache       topdown.VirtualCache
	input       *ast.Term
	now         int64
}

var resultVariable = ast.VarTerm("answer")

// runRule evaluates a rule. The error is a RuleError if the rule caused it.
func (v evaluation) runRule(applicable *rule) (findings []RuleFinding, skips []string, err error) {
	startTime := time.Now()
	findings, skips, err = v.collectResults(applicable)
	switch {
	case v.ctx.Err() != nil && time.Since(startTime) > ruleTimeout:
		err = RuleError{applicable.ID, errors.New("it had not finished when the time ran out; check it for very large loops")}
	case v.ctx.Err() != nil:
		err = context.Cause(v.ctx)
	case err != nil:
		err = RuleError{applicable.ID, err}
	}
	return findings, skips, err
}

func (v evaluation) collectResults(applicable *rule) (findings []RuleFinding, skips []string, err error) {
	var required rulePreconditions
	if applicable.preconditions != nil {
		required = applicable.preconditions()
	}
	err = v.visitMembers(applicable, applicable.findings, required.Findings, func(member *ast.Term) error {
		finding, err := decodeFinding(member, &applicable.Rule)
		findings = append(findings, finding)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	err = v.visitMembers(applicable, applicable.skips, required.Skips, func(member *ast.Term) error {
		reason, ok := member.Value.(ast.String)
		if skips = append(skips, string(reason)); !ok || reason == "" {
			return errors.New("each member of `skip` must be a reason, as a string")
		}
		return nil
	})
	return findings, skips, err
}

func (v evaluation) visitMembers(queriedRule *rule, body ast.Body, required precondition, visit func(*ast.Term) error) error {
	if body == nil || !required.matchesInput(v.input) {
		return nil
	}
	return topdown.NewQuery(body).
		WithCompiler(queriedRule.compiler()).WithStore(emptyStore).WithTransaction(v.transaction).WithInput(v.input).
		WithVirtualCache(v.cache).WithCancel(v.cancel).WithMetrics(metrics.NoOp()).
		WithStrictBuiltinErrors(true).WithTime(time.Unix(v.now, 0)).WithSeed(&fixedSeed{}).
		Iter(v.ctx, func(bindings topdown.QueryResult) error {
			members, ok := bindings[resultVariable.Value.(ast.Var)].Value.(ast.Set)
			if !ok {
				return errors.New("`finding` and `skip` must be sets")
			}
			return members.Iter(visit)
		})
}

// fixedSeed makes rand.intn and uuid.rfc4122 give the same values on every run.
type fixedSeed struct{ source *rand.ChaCha8 }

func (s *fixedSeed) Read(p []byte) (int, error) {
	if s.source == nil {
		s.source = rand.NewChaCha8([32]byte{})
	}
	return s.source.Read(p)
}
