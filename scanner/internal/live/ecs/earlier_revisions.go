package ecs

import (
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// earlierRevisions describes the revisions that only stopped tasks and failed deployments name.
type earlierRevisions struct {
	byService map[arn.Service][]arn.Revision
	// inheritedSettings maps their families to the sensitive settings of the families that their services declare.
	inheritedSettings map[string]taskdef.Settings
}

// getEarlierRevisions returns the state that QuotedRevisionPrefetch and then FailedRevisionPrefetch write.
var getEarlierRevisions = live.Memoize(func(*live.Data) *earlierRevisions {
	return &earlierRevisions{map[arn.Service][]arn.Revision{}, map[string]taskdef.Settings{}}
})

// QuotedRevisionPrefetch loads the revisions that the reason of a stopped task may quote, so that their secrets can
// be redacted. If a revision is unavailable, it redacts the whole reason.
var QuotedRevisionPrefetch = live.RegisterStep(&live.Step{
	Fact: model.FactStoppedTasks, After: []*live.Step{&Definitions.Step, &stoppedTasks.Step},
	Run: func(r *live.Reader) {
		fetchEarlierRevisions(r.Data, ListQuotedRevisions)
		for _, service := range ListAuditedServices(r.Data) {
			tasks := GetStoppedTasks(r.Data, service.ID)
			for i, task := range tasks {
				if canQuoteDefinition(task) && FindContents(r.Data, qualifyRevision(&task.Revision, service.ID.Scope)) == nil {
					redactReasons(&tasks[i])
				}
			}
		}
	},
})

// FailedRevisionPrefetch loads the revisions that FindFailedRevision returns.
var FailedRevisionPrefetch = live.RegisterStep(&live.Step{
	Fact: model.FactFailedRevision, Implies: []model.Fact{model.FactRunningDefinition, model.FactHistory},
	After: []*live.Step{&latestDeployments.Step, QuotedRevisionPrefetch},
	Run: func(r *live.Reader) {
		fetchEarlierRevisions(r.Data, func(data *live.Data, id arn.Service) []arn.Revision {
			failed, lastGood := FindFailedRevision(data, id)
			return []arn.Revision{failed, lastGood}
		})
	},
})

func fetchEarlierRevisions(data *live.Data, listRevisions func(*live.Data, arn.Service) []arn.Revision) {
	var revisions []arn.Revision
	earlier := getEarlierRevisions(data)
	for _, service := range ListAuditedServices(data) {
		for _, revision := range slices.DeleteFunc(listRevisions(data, service.ID), func(revision arn.Revision) bool { return !revision.IsKnown() }) {
			revisions, earlier.byService[service.ID] = append(revisions, revision), append(earlier.byService[service.ID], revision)
			for _, manager := range service.ManagingResources {
				settings := slices.Concat(earlier.inheritedSettings[revision.Family], data.Redactor.FamilySettings(manager.Revision.Family))
				earlier.inheritedSettings[revision.Family] = distinct.Sorted(settings)
			}
		}
	}
	fetchRevisions(Definitions.Cache(data), revisions)
}

// canQuoteDefinition reports whether the reasons of task may contain a part of its definition, as an error of the agent or the runtime does.
func canQuoteDefinition(task model.Task) bool {
	return task.StopCode == "TaskFailedToStart" || strings.Contains(task.Reason, "Error") || // some tasks have no stop code
		slices.ContainsFunc(task.Containers, func(container model.TaskContainer) bool { return container.Reason != "" })
}

func redactReasons(task *model.Task) {
	task.Reason = taskdef.RedactedValue
	for i := range task.Containers {
		task.Containers[i].Reason = ""
	}
}

// ListQuotedRevisions returns the revisions that the reasons of a service's stopped tasks may quote.
func ListQuotedRevisions(data *live.Data, id arn.Service) (revisions []arn.Revision) {
	for _, task := range GetStoppedTasks(data, id) {
		if revision := qualifyRevision(&task.Revision, id.Scope); canQuoteDefinition(task) && !slices.Contains(revisions, revision) {
			revisions = append(revisions, revision)
		}
	}
	return revisions
}

// FindFailedRevision returns the target of a service's newest deployment if that failed, and the revision that ran before it.
func FindFailedRevision(data *live.Data, id arn.Service) (failed, lastGood arn.Revision) {
	const maxClockSkew = 60 // seconds between the creation times of one deployment in the service and in its history
	service := GetService(data, id).Value
	if !service.IsActive() {
		return failed, lastGood
	}
	latest := optional.Value(latestDeployments.Cache(data).Get(id.String()).Value)
	revision, createdAt := latest.Revision, latest.CreatedAt+maxClockSkew
	for _, deployment := range service.Health.Deployments {
		switch {
		case deployment.State == "FAILED" && (deployment.CreatedAt > createdAt || revision == nil && deployment.CreatedAt+2*maxClockSkew >= createdAt):
			revision, createdAt = &deployment.Revision, deployment.CreatedAt
		case deployment.CreatedAt > createdAt:
			revision, createdAt = nil, deployment.CreatedAt
		}
	}
	if revision == nil {
		return failed, lastGood
	}
	for _, deployment := range slices.Backward(service.Health.Deployments) { // PRIMARY is listed first and takes precedence
		if deployment.State != "FAILED" && deployment.Revision != *revision {
			lastGood = qualifyRevision(&deployment.Revision, id.Scope)
		}
	}
	return qualifyRevision(revision, id.Scope), lastGood
}
