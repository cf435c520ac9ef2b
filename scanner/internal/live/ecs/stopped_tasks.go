package ecs

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const (
	// StoppedTaskRetention is the minimum time for which ECS keeps a stopped task, in seconds.
	StoppedTaskRetention = 3600
	// maxTaskPages limits the listing of one service's tasks to twice ECS's quota of 5,000.
	maxTaskPages = 100
)

// stoppedTasks holds each service's stopped tasks, of every revision.
var stoppedTasks = live.Register(&live.Loader[[]model.Task]{
	Fact: model.FactStoppedTasks, Implies: []model.Fact{model.FactRunningDefinition}, After: []*live.Step{&Services.Step}, Calls: taskCalls,
	Snapshot: live.Section[[]model.Task]{Name: "stopped_tasks", Store: StoreRedacted[[]model.Task]},
	Fetch: fetchTasksByStatus(types.DesiredStatusStopped, convertTasks, func(service *AuditedService, now int64) bool {
		return !service.IsIdleFor(StoppedTaskRetention, now)
	}),
	Prefetch: PrefetchAudited[[]model.Task],
	PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[[]model.Task]) {
		if builder.HasActiveService() {
			builder.Health.StoppedTasks = optional.Value(cache.Require(builder, builder.ID.String()))
		}
	},
})

// impairedTasks holds each service's running tasks that have a failed container, which must be a non-essential one.
var impairedTasks = live.Register(&live.Loader[[]model.Task]{
	Fact: model.FactRunningTasks, Implies: []model.Fact{model.FactRunningDefinition}, Background: true,
	After: []*live.Step{&Definitions.Step, &TaskDigests.Step}, Calls: taskCalls,
	Snapshot: live.Section[[]model.Task]{Name: "impaired_tasks", Store: StoreRedacted[[]model.Task]},
	Fetch:    fetchTasksByStatus(types.DesiredStatusRunning, findImpairedTasks, func(*AuditedService, int64) bool { return true }),
	Prefetch: prefetchImpairedTasks,
	PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[[]model.Task]) {
		if builder.HasActiveService() {
			builder.Health.ImpairedTasks = optional.Value(cache.Require(builder, builder.ID.String()))
		}
	},
})

// GetStoppedTasks returns a service's stopped tasks, or nil if they are unavailable.
func GetStoppedTasks(data *live.Data, id arn.Service) []model.Task {
	return optional.Value(stoppedTasks.Cache(data).Get(id.String()).Value)
}

func prefetchImpairedTasks(r *live.Reader, cache *live.Cache[[]model.Task]) {
	for _, service := range ListAuditedServices(r.Data) {
		if service.impairedTasks != nil || optional.Value(service.Health.RunningCount) == 0 || !hasNonEssentialContainer(r.Data, service) {
			cache.SetValue(service.Key(), service.impairedTasks)
		}
	}
	PrefetchAudited(r, cache)
	for _, service := range ListAuditedServices(r.Data) { // the secrets of other revisions are unknown, so their tasks are dropped
		if tasks := cache.Get(service.Key()).Value; tasks != nil {
			*tasks = slices.DeleteFunc(*tasks, func(task model.Task) bool {
				return task.Revision.Name != service.RunningRevision(service.ID.Scope).Name()
			})
		}
	}
}

func hasNonEssentialContainer(data *live.Data, service *AuditedService) bool {
	contents := FindContents(data, service.RunningRevision(service.ID.Scope))
	return contents != nil && slices.ContainsFunc(contents.Describe(func(string) model.Image { return model.Image{} }).Containers,
		func(container model.Container) bool { return !container.Essential })
}

// fetchTasksByStatus lists a whole cluster while that takes fewer calls than listing each service. In a cluster with
// more tasks, such as one that runs batch jobs, it lists only the services for which canHaveTasks is true.
func fetchTasksByStatus(
	status types.DesiredStatus, convert func([]types.Task) *[]model.Task, canHaveTasks func(service *AuditedService, now int64) bool,
) live.FetchFunc[[]model.Task] {
	return fetchByCluster(func(r *live.Region, services []*AuditedService, cache *live.Cache[[]model.Task]) {
		const initialPageBudget = 2
		isCandidate := func(service *AuditedService) bool { return canHaveTasks(service, r.ReadAt) }
		clusterInput := sdk.ListTasksInput{Cluster: &services[0].ID.Cluster, DesiredStatus: status}
		listsEachService := len(ListAuditedServices(r.Data)) <= smallServiceCount || len(services) == 1
		var clusterTasks taskListing
		if !listsEachService {
			clusterTasks = listTasks(r, clusterInput, initialPageBudget+len(live.GroupBy(services, isCandidate)[true]))
		}
		live.ForEach(services, func(service *AuditedService) {
			listing := clusterTasks
			if listsEachService || !listing.isComplete && listing.err == nil && isCandidate(service) {
				serviceInput := clusterInput
				serviceInput.ServiceName = &service.ID.Name
				listing = listTasks(r, serviceInput, maxTaskPages)
			}
			switch {
			case listing.err != nil:
				cache.SetUnavailable(service.Key(), recordServiceError(r, listing.err))
			case !listing.isComplete && isCandidate(service):
				cache.SetUnavailable(service.Key(), live.Reason{Code: live.CodeInconclusive, Detail: "the service has more than 10,000 tasks to list"})
			default:
				cache.SetValue(service.Key(), convert(listing.getTasks(service)))
			}
		})
	})
}

// convertTasks returns the tasks newest first, or nil if there are none.
func convertTasks(described []types.Task) *[]model.Task {
	if len(described) == 0 {
		return nil
	}
	tasks := live.MapSlice(described, convertTask)
	slices.SortFunc(tasks, func(a, b model.Task) int {
		return cmp.Or(cmp.Compare(b.StoppedAt, a.StoppedAt), cmp.Compare(a.ID, b.ID))
	})
	return new(slices.CompactFunc(tasks, func(a, b model.Task) bool { return a.ID == b.ID })) // a task can appear on two pages
}

func convertTask(described types.Task) model.Task {
	task := model.Task{
		ID: arn.ParseName(optional.Value(described.TaskArn)), Revision: optional.Value(parseRevision(described.TaskDefinitionArn)),
		CreatedAt: live.ToUnixSeconds(described.CreatedAt), StartedAt: live.ToUnixSeconds(described.StartedAt),
		StoppedAt: live.ToUnixSeconds(cmp.Or(described.StoppedAt, described.StoppingAt, described.ExecutionStoppedAt)),
		StopCode:  string(described.StopCode), Reason: strings.TrimSpace(optional.Value(described.StoppedReason)),
	}
	for _, container := range described.Containers {
		task.Containers = append(task.Containers, model.TaskContainer{
			Name: optional.Value(container.Name), ExitCode: convertInt(container.ExitCode), Reason: strings.TrimSpace(optional.Value(container.Reason)),
		})
	}
	slices.SortFunc(task.Containers, func(a, b model.TaskContainer) int { return cmp.Compare(a.Name, b.Name) })
	return task
}

// findImpairedTasks returns one running task for each distinct set of failed containers. It never returns nil.
func findImpairedTasks(described []types.Task) *[]model.Task {
	var candidates []types.Task
	for _, task := range described {
		task.Containers = slices.DeleteFunc(slices.Clone(task.Containers), func(container types.Container) bool {
			hasSucceeded := optional.Value(container.ExitCode) == 0 && (container.ExitCode != nil || container.Reason == nil)
			return optional.Value(container.LastStatus) != "STOPPED" || hasSucceeded
		})
		if len(task.Containers) > 0 && optional.Value(task.LastStatus) == "RUNNING" {
			candidates = append(candidates, task)
		}
	}
	var impaired []model.Task
	for _, task := range optional.Value(convertTasks(candidates)) {
		if !slices.ContainsFunc(impaired, func(other model.Task) bool { return hasSameFailure(task, other) }) {
			impaired = append(impaired, task)
		}
	}
	return &impaired
}

func hasSameFailure(a, b model.Task) bool {
	return a.Revision == b.Revision && slices.EqualFunc(a.Containers, b.Containers, func(a, b model.TaskContainer) bool {
		return a.Name == b.Name && optional.Value(a.ExitCode) == optional.Value(b.ExitCode)
	})
}
