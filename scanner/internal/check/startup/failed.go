package startup

import (
	"slices"

	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/model"
)

// collectFailedTasks adds to results, and returns, a task for each revision that failed to deploy. It omits a revision
// if one of its stopped tasks shows the cause.
func (a *analyzer) collectFailedTasks(nextTasks []*task, results *Results) (tasks []*task) {
	for _, next := range nextTasks {
		if next.liveService == nil || results.failed[next.id] != nil {
			continue
		}
		revision, _ := ecs.FindFailedRevision(a.data, next.id)
		showsCause := func(stopped model.Task) bool {
			return stopped.Revision.Name == revision.Name() && (stopped.StopCode == "TaskFailedToStart" || stopped.StopCode == "EssentialContainerExited")
		}
		if !revision.IsKnown() || slices.ContainsFunc(ecs.GetStoppedTasks(a.data, next.id), showsCause) {
			continue
		}
		t := &task{
			input: next.input, service: next.service, id: next.id, scope: next.scope,
			liveService: next.liveService, settings: &next.liveService.Settings, isFailedDeployment: true,
		}
		a.useRegistered(t, revision)
		results.failed[next.id], tasks = t, append(tasks, a.completeTask(t))
		t.sensitiveSettings = slices.Concat(t.sensitiveSettings, next.sensitiveSettings) // CI may have copied them into another family
	}
	return tasks
}

// populateFailed sets document.FailedRevision.Startup. It omits planned requirements, which cannot explain an earlier failure.
func (t *task) populateFailed(document *model.Document) {
	if document.FailedRevision == nil {
		return
	}
	startup := *t.result
	for _, requirements := range startup.GroupRequirementsByFact() {
		*requirements = slices.DeleteFunc(slices.Clone(*requirements), func(requirement model.Requirement) bool { return requirement.Planned })
	}
	document.FailedRevision.Startup = &startup
}
