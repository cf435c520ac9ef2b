package scanner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/summary"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// DiagnoseService is a Scan of one service, in an input or not, with its Diagnosis.
func DiagnoseService(ctx context.Context, options *Options, service string) (*result.Report, error) {
	filtered := *options
	filtered.Services, filtered.isDiagnosis = []string{service}, true
	filtered.Sweep = options.Sweep || len(options.Inputs)+len(options.Config.Inputs) == 0 && !options.Offline
	filtered.displayedFacts = []model.Fact{model.FactRunningDefinition, model.FactFailedRevision, model.FactStoppedTasks}
	a, err := runAudit(ctx, filtered.withoutUnmanagedRule())
	if err != nil {
		return nil, err
	}
	var selected *document.AuditTarget
	var uniqueNames []string
	for i, target := range a.targets {
		if a.results[i].serviceRow != nil {
			if selected == nil || target.Block != nil && target.Block.Input.DescribesChange() {
				selected = target
			}
			uniqueNames = append(uniqueNames, a.formatUniqueName(target))
		}
	}
	if uniqueNames = distinct.Sorted(uniqueNames); len(uniqueNames) > 1 {
		return nil, fmt.Errorf("%q fits %d services; name one of them:\n  %s", service, len(uniqueNames), strings.Join(uniqueNames, "\n  "))
	}
	report := a.buildReport()
	if selected != nil {
		report.Diagnosis = summary.NewDiagnosis(selected.BuildDocument().Redacted(), options.Profile)
	}
	return report, nil
}

// formatUniqueName returns the shortest name that distinguishes target from the other targets.
func (a *audit) formatUniqueName(target *document.AuditTarget) string {
	name := target.Cluster + "/" + target.Name
	switch {
	case a.redactor.Mask(name) != name || target.Cluster == "" || target.Name == "" || target.Kind != model.KindService:
		return target.Resource
	case slices.ContainsFunc(a.targets, func(other *document.AuditTarget) bool {
		return other.Scope != target.Scope || other.Kind != target.Kind
	}):
		return target.Scope.FormatECSARN("service/" + name)
	}
	return name
}
