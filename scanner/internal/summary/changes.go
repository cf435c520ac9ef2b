// Package summary describes what plans change, what each workload runs, and a service's recent history. It produces no findings, and its results are
// redacted.
package summary

import (
	"cmp"
	"slices"

	"ecsaudit/internal/parallel"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/result"
)

// workloadTypes keeps every attribute of the resources that run a task definition, and of the rules that start them.
var workloadTypes = resource.RegisterRaw(
	"aws_ecs_service", "aws_ecs_express_gateway_service", "awscc_ecs_service", "awscc_ecs_express_gateway_service",
	"aws_scheduler_schedule", "aws_cloudwatch_event_target", "aws_cloudwatch_event_rule",
)

// ChangeInputs holds the results of the stages that AddChanges reads.
type ChangeInputs struct {
	Inventory *link.Inventory
	Data      *live.Data
	Redactor  *redact.Redactor
	Targets   []*document.AuditTarget
}

type changeLister struct {
	ChangeInputs
	// instances holds the workloads that a plan changes.
	instances map[instanceKey]*resource.Instance
}

type instanceKey struct {
	input   *resource.Input
	address string
}

// AddChanges adds the planned changes to report, and sets Unchanged on its findings.
func AddChanges(inputs ChangeInputs, report *result.Report) {
	l, planned := &changeLister{inputs, map[instanceKey]*resource.Instance{}}, false
	for _, input := range inputs.Inventory.Inputs {
		planned, report.Planned = planned || input.DescribesChange(), report.Planned || input.DescribesChange() || input.Stack.RefreshOnly
		for _, instance := range workloadTypes.List(input.Stack) {
			if instance.Action.Changes() && !instance.Deposed {
				l.instances[instanceKey{input, instance.Address}] = instance
			}
		}
	}
	if report.IsFiltered = len(inputs.Inventory.ServiceFilter) > 0; !planned {
		return
	}

	isChanged, workloadChanges := make([]bool, len(inputs.Targets)), make([]*result.Change, len(inputs.Targets))
	parallel.ForEach(inputs.Targets, func(i int, target *document.AuditTarget) {
		isChanged[i] = target.IsChanged()
		if service := target.Workload(); service != nil && (isChanged[i] || service.PreviousAddress != "") {
			workloadChanges[i] = l.buildWorkloadChange(target)
		}
	})
	for _, change := range slices.Concat(workloadChanges, l.listRemovedWorkloads()) {
		switch {
		case change == nil:
		case slices.Contains([]result.Action{result.Affect, result.Move, result.Forget}, change.Action):
			report.Related = append(report.Related, *change)
		default:
			report.Changes = append(report.Changes, *change)
		}
	}
	report.Related = append(report.Related, l.listUnusedDefinitions()...)
	l.addRelatedChanges(report)
	sortChanges(report.Changes)
	sortChanges(report.Related)
	l.markUnchangedFindings(report, isChanged)
}

func sortChanges(changes []result.Change) {
	slices.SortStableFunc(changes, func(a, b result.Change) int {
		return cmp.Or(slices.Index(result.Actions, a.Action)-slices.Index(result.Actions, b.Action),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Input, b.Input))
	})
}

// markUnchangedFindings sets Finding.Unchanged. isChanged is indexed like l.Targets. A resource that is in several inputs is changed if it is changed in
// any.
func (l *changeLister) markUnchangedFindings(report *result.Report, isChanged []bool) {
	keys := map[string]bool{}
	for i, target := range l.Targets {
		if isChanged[i] {
			keys[target.Key()] = true
		}
	}
	changedResources := map[[2]string]bool{}
	for _, target := range l.Targets {
		if keys[target.Key()] {
			changedResources[[2]string{target.InputName(), target.Resource}] = true
		}
	}
	for _, findings := range [][]result.Finding{report.Findings, report.Waived} {
		for i := range findings {
			findings[i].Unchanged = !changedResources[[2]string{findings[i].Input, findings[i].Resource}]
		}
	}
}

// maskFields applies mask to the path and values of each field, in place.
func maskFields(fields []result.ChangedField, mask func(string) string) []result.ChangedField {
	for i := range fields {
		field := &fields[i]
		field.Path, field.Before, field.After = mask(field.Path), mask(field.Before), mask(field.After)
	}
	return fields
}
