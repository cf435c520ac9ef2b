package scanner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ecsaudit/internal/parallel"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/evaluation"
	"ecsaudit/scanner/internal/summary"
	"ecsaudit/scanner/result"
)

// evaluationGracePeriod is how long the rules may run after the deadline, to report on what was read.
const evaluationGracePeriod = 5 * time.Second

// targetResult is the outcome of the rules on one target.
type targetResult struct {
	evaluation.Outcome
	// serviceRow is nil unless the target is a workload.
	serviceRow *result.Service
	// err is set if the target was not evaluated.
	err error
}

// evaluatePolicies builds each target's document and runs the rules on it. It returns an error only if a rule failed.
func evaluatePolicies(ctx context.Context, engine *policy.Engine, targets []*document.AuditTarget) ([]targetResult, error) {
	ruleContext, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(evaluationGracePeriod, func() { cancel(context.Cause(ctx)) }) })()

	results := make([]targetResult, len(targets))
	parallel.ForEach(targets, func(i int, target *document.AuditTarget) {
		if results[i].err = context.Cause(ruleContext); results[i].err != nil {
			return
		}
		policyInput := target.BuildDocument()
		results[i].serviceRow = summary.NewServiceRow(policyInput.Redacted())
		results[i].Outcome, results[i].err = evaluation.Evaluate(ruleContext, engine, policyInput)
		if ruleErr, isRuleErr := errors.AsType[policy.RuleError](results[i].err); isRuleErr {
			results[i].err = fmt.Errorf("%w (on %s)", ruleErr, target.Resource)
			cancel(errors.New("another rule failed"))
		}
	})
	for _, evaluated := range results {
		if _, isRuleErr := errors.AsType[policy.RuleError](evaluated.err); isRuleErr {
			return nil, evaluated.err
		}
	}
	return results, nil
}

func countUnevaluated(results []targetResult) (count int) {
	for _, evaluated := range results {
		if evaluated.err != nil {
			count++
		}
	}
	return count
}
