package scanner

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/summary"
	"ecsaudit/scanner/internal/triage"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// buildReport runs triage and summary on the results, and adds the fields that describe the run.
func (a *audit) buildReport() *result.Report {
	evaluations := make([]triage.Evaluated, len(a.results))
	for i, outcome := range a.results {
		evaluations[i] = triage.Evaluated{Target: a.targets[i], Outcome: outcome.Outcome.Outcome, Groups: outcome.Groups}
	}
	report := triage.BuildReport(evaluations, triage.Options{
		Config: a.Config, Rules: a.rules, Enabled: a.engine.Rules(), Baseline: a.baseline, NoWaivers: a.NoWaivers, Now: time.Now(),
		Inputs: a.inventory.Inputs, Excluded: a.inventory.Excluded, IsSwept: a.data.IsSwept, Complete: len(a.problems) == 0 && len(a.Services) == 0,
	})
	report.SchemaVersion, report.FailOn, report.Category = result.SchemaVersion, a.FailOn, a.formatCategory()
	report.AuditedAt, report.HasBaseline = time.Unix(a.data.ReadAt, 0).UTC(), a.Baseline != ""
	report.Problems, report.Notices, report.Run = a.problems, slices.Concat(a.omissions, a.notices, report.Notices), a.describeRun()
	report.Omissions, report.InputScopes = a.omissions, a.inputScopes
	report.Summary = result.Summary{TaskDefinitions: len(a.inventory.Definitions), Removed: a.countRemovedServices(), Mode: a.mode()}

	counted := map[string]bool{}
	for i, target := range a.targets {
		if key := target.Key(); !counted[key] && target.Kind != model.KindTargetGroup {
			counted[key] = true
			if row := a.results[i].serviceRow; row != nil {
				row.Input = target.InputName()
				report.Services = append(report.Services, *row)
			}
			if target.Kind == model.KindService {
				report.Summary.Services++
			}
			if target.Kind == model.KindScheduledTask {
				report.Summary.ScheduledTasks++
			}
		}
	}
	a.addUnsweptSkips(report)
	summary.AddChanges(summary.ChangeInputs{Inventory: a.inventory, Data: a.data, Redactor: a.redactor, Targets: a.targets}, report)
	report.Finalize(a.FailOnSkipped)
	return report
}

// addUnsweptSkips adds a skip for each account and region in which a sweep could not list scheduled tasks.
func (a *audit) addUnsweptSkips(report *result.Report) {
	if len(a.Services) > 0 {
		return
	}
	for scope, reason := range ecs.ListIncompleteScheduleScopes(a.data) {
		for _, rule := range report.Rules {
			if slices.Equal(rule.Kinds, []string{model.KindScheduledTask}) {
				report.Skipped = append(report.Skipped, result.Skip{
					Rule: rule.ID, Resource: "scheduled tasks in " + scope.String(), Reason: reason,
					Account: scope.Account, Region: scope.Region,
				})
			}
		}
	}
}

func (a *audit) describeRun() (run result.Run) {
	if !a.Offline {
		run.ReadAt = time.Unix(a.data.ReadAt, 0).UTC()
	}
	for _, input := range a.inventory.Inputs {
		run.Inputs = append(run.Inputs, input.Name)
	}
	return run
}

// countRemovedServices counts the services that plans destroy or forget, and do not create again.
func (a *audit) countRemovedServices() (count int) {
	remains, isSelected := map[arn.Service]bool{}, map[arn.Service]bool{}
	for _, service := range a.inventory.Services {
		remains[service.ID] = remains[service.ID] || service.Schedule == nil
	}
	for _, service := range a.inventory.DestroyedServices {
		isSelected[service.ID] = true
	}
	for id, action := range a.inventory.RemovedServices {
		if !remains[id] && (isSelected[id] || a.inventory.ServiceFilter.Matches(id, "")) && (action == resource.Delete || action == resource.Forget) {
			count++
		}
	}
	return count
}

// formatCategory returns the SARIF category. It differs between runs that check different things, so that one does not close the other's alerts.
func (a *audit) formatCategory() string {
	kind := a.mode()
	if slices.ContainsFunc(a.inventory.Inputs, func(input *resource.Input) bool { return input.DescribesChange() }) {
		kind += "-plan"
	}
	if len(a.Services) > 0 {
		sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(a.Services)), "\n")))
		kind += fmt.Sprintf("-services-%x", sum[:2]) // too short to reveal a sensitive name
	}
	if a.Category != "" {
		kind = strings.Trim(a.Category, "/") + "/" + kind
	}
	return "ecsaudit/" + kind
}
