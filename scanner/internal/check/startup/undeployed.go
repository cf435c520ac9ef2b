package startup

import (
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/model"
)

// newUndeployedTask returns a task of service's declared revision if that revision does not run and will be deployed:
// by CI, which copies the newest one, or by the next apply. next is the service's next task, and may be nil.
func (a *analyzer) newUndeployedTask(service *link.Service, next *task) *task {
	definition := service.Definition
	if definition == nil || service.Schedule != nil || service.IsDeleted || service.HasInline() || next != nil && next.definition == definition {
		return nil
	}
	t := &task{input: service.Input, service: service, scope: service.ID.Scope, settings: service.Settings, isUndeployed: true}
	var running arn.Revision
	if liveService := ecs.GetService(a.data, service.ID).Value; service.Exists && liveService.IsActive() {
		t.id, t.liveService, running = service.ID, liveService, liveService.RunningRevision(t.scope)
	} else if liveService != nil {
		return nil
	}
	if next != nil {
		t.settings = next.settings
	}
	revision := definition.Declared.Revision
	switch isNewer := revision.Family != running.Family || revision.Number > running.Number; {
	case definition.Action.Creates():
		t.useDeclared(definition)
	case running.IsKnown() && revision.IsKnown() && revision != running && !service.SetsRevision() && (isNewer || service.EnforcesRevision()):
		a.useRegistered(t, revision)
	default:
		return nil
	}
	return a.completeTask(t)
}

// populateUndeployed sets document.DeclaredStartup. If a plan registers that revision, it also adds to document.Startup the
// requirements that are not met and that the next task does not have.
func (t *task) populateUndeployed(document *model.Document) {
	if document.DeclaredStartup = t.result; t.definition == nil {
		return
	}
	merged := optional.Value(document.Startup)
	if document.Startup == nil {
		merged = model.Startup{Revision: t.result.Revision, Declared: true, HasDesiredTasks: t.hasDesiredTasks, Running: t.result.Running, Fargate: t.isFargate}
	}
	document.Startup = &merged
	mergedLists := merged.GroupRequirementsByFact()
	for fact, requirements := range t.result.GroupRequirementsByFact() {
		if checksByFact[fact].ignoresRevision {
			continue
		}
		document.MarkUnknown(t.unavailableReason, fact)
		existing := *mergedLists[fact]
		for _, requirement := range *requirements {
			if optional.Value(requirement.Met) || slices.ContainsFunc(existing, func(other model.Requirement) bool { return isSameFailure(requirement, other) }) {
				continue
			}
			if requirement.Met == nil {
				document.MarkUnknown(requirement.Detail, fact)
			}
			requirement.Undeployed, requirement.Planned = true, false
			*mergedLists[fact] = append(slices.Clip(*mergedLists[fact]), requirement)
		}
	}
}

func isSameFailure(a, b model.Requirement) bool {
	a.Met, a.MissingRule, a.Planned = b.Met, b.MissingRule, b.Planned
	return a == b && !optional.Value(b.Met)
}
