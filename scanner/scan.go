package scanner

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"slices"

	"ecsaudit/internal/parallel"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/internal/check/apply"
	"ecsaudit/scanner/internal/check/startup"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/triage"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// audit holds the value that each stage returned.
type audit struct {
	*Options
	runMessages
	rules       *Selection
	engine      *policy.Engine
	inventory   *link.Inventory
	redactor    *redact.Redactor
	data        *live.Data
	inputScopes map[string]result.Environment
	targets     []*document.AuditTarget
	// results has one element for each of targets.
	results  []targetResult
	baseline triage.Baseline
}

// Scan runs an audit. An error means that nothing was audited; any other failure is in the report's Problems.
func Scan(ctx context.Context, options *Options) (*result.Report, error) {
	a, err := runAudit(ctx, options)
	if err != nil {
		return nil, err
	}
	return a.buildReport(), nil
}

// Status is a Scan that also loads the running definitions, for the report's Services.
func Status(ctx context.Context, options *Options) (*result.Report, error) {
	options = options.withoutUnmanagedRule()
	options.displayedFacts = []model.Fact{model.FactRunningDefinition}
	return Scan(ctx, options)
}

// BuildDocuments returns the policies' input documents, and the reasons why they are incomplete.
func BuildDocuments(ctx context.Context, options *Options) (documents []jsontext.Value, problems []string, err error) {
	a, err := collectTargets(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	documents, errs := make([]jsontext.Value, len(a.targets)), make([]error, len(a.targets))
	parallel.ForEach(a.targets, func(i int, target *document.AuditTarget) {
		documents[i], errs[i] = policy.MarshalInput(target.BuildDocument().Redacted())
	})
	a.addProblems(a.inventory.ParseProblems()...)
	return documents, a.problems, cmp.Or(append(errs, a.writeSnapshot())...)
}

// runAudit runs every stage before triage.
func runAudit(ctx context.Context, options *Options) (*audit, error) {
	baseline, err := triage.ReadBaseline(options.Baseline)
	if err != nil {
		return nil, err
	}
	a, err := collectTargets(ctx, options)
	if err != nil {
		return nil, err
	}
	a.baseline = baseline
	if a.results, err = evaluatePolicies(ctx, a.engine, a.targets); err != nil {
		return nil, err
	}
	if count := countUnevaluated(a.results); count > 0 {
		a.addProblems(fmt.Sprintf("%d resources were not checked: %v", count, context.Cause(ctx)))
	}
	a.addProblems(a.inventory.ParseProblems()...) // building the documents can parse further HCL blocks
	if err := a.writeSnapshot(); err != nil {
		a.addProblems(err.Error())
	}
	return a, nil
}

// collectTargets runs the stages from reading the inputs to listing the audit targets. It fails only if nothing can be audited.
func collectTargets(ctx context.Context, options *Options) (*audit, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	session, err := options.newSession()
	if err != nil {
		return nil, err
	}
	loaded, err := loadRulesAndInputs(ctx, options, session)
	if err != nil {
		return nil, err
	}
	a := &audit{Options: options, runMessages: loaded.runMessages, rules: loaded.rules, engine: loaded.engine}

	a.inventory = link.New(loaded.inputs)
	a.redactor = redact.NewRedactor(a.inventory)
	a.inventory.Filter(a.Services)
	if a.isDiagnosis && !a.Offline && len(a.inventory.Services)+len(a.inventory.DestroyedServices) == 0 {
		a.Sweep = true // the service is in no input, so search AWS
	}

	request := a.newLiveRequest(session)
	stopProgress := a.startProgress(session)
	if a.data, err = a.loadLiveData(ctx, session, request); err != nil {
		stopProgress()
		return nil, err
	}
	projected := projection.New(a.inventory)
	startupResults, applyResults := startup.Analyze(projected, a.data, a.redactor, request.Needs), apply.Analyze(projected, a.data)
	a.inputScopes = a.resolveInputScopes(ctx, projected, session)
	a.data.Wait()
	stopProgress()

	var scopes *triage.Scopes // documents are built later, when it is set
	a.targets = document.ListTargets(a.inventory, a.data, document.Options{
		Kinds: a.rules.listEnabledKinds(), Redactor: a.redactor, Startup: startupResults, Apply: applyResults, InputsMissing: loaded.hasFailures,
		Config: func(target *document.AuditTarget) model.Config { return scopes.Config(target) },
	})
	scopes = triage.NewScopes(a.Config, a.targets, a.inventory.Excluded)

	a.addNotice(a.data.FormatNotice())
	a.addProblems(slices.Concat(a.inventory.Problems, a.data.Problems, a.inventory.ParseProblems())...)
	if ctx.Err() != nil && len(a.problems) == 0 { // after the deadline, HCL evaluates to unknown
		a.addProblems(fmt.Sprintf("the inputs were not read completely: %v", context.Cause(ctx)))
	}
	return a, a.validateServiceFilter()
}
