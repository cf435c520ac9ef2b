package ecs

import (
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/eventbridge"
	"ecsaudit/scanner/model"
)

// AuditedService is an active service that an input manages or a sweep covers.
type AuditedService struct {
	ID arn.Service
	*Service
	// ManagingResources are the resources of the inputs that manage it.
	ManagingResources []*link.Service

	serviceDetails
	// impairedTasks is set by TaskDigests if it has described all running tasks of the service.
	impairedTasks *[]model.Task
}

// serviceDetails holds the parts of a DescribeServices response that only determine further calls. No snapshot has them.
type serviceDetails struct {
	primaryDeploymentID string
	serviceRevisionARNs []string
	// hasSucceeded is the result of eventsProveSuccess, and lastActivityAt that of findLastActivity.
	hasSucceeded   bool
	lastActivityAt int64
}

func newServiceDetails(described *types.Service) serviceDetails {
	details := serviceDetails{hasSucceeded: eventsProveSuccess(described), lastActivityAt: findLastActivity(described)}
	for _, deployment := range described.Deployments {
		if optional.Value(deployment.Status) == "PRIMARY" {
			details.primaryDeploymentID = optional.Value(deployment.Id)
		}
	}
	for _, revision := range described.CurrentServiceRevisions {
		details.serviceRevisionARNs = append(details.serviceRevisionARNs, optional.Value(revision.Arn))
	}
	return details
}

// getServiceDetails returns a map from arn.Service to serviceDetails.
var getServiceDetails = live.Memoize(func(*live.Data) *sync.Map { return &sync.Map{} })

// indexManagingResources maps each existing managed service to the resources that manage it.
var indexManagingResources = live.Memoize(func(data *live.Data) map[arn.Service][]*link.Service {
	managers := map[arn.Service][]*link.Service{}
	for _, service := range data.Inventory.Services {
		if service.Exists {
			managers[service.ID] = append(managers[service.ID], service)
		}
	}
	return managers
})

// ListAuditedServices returns a shared slice. Call it only after Services is prefetched.
var ListAuditedServices = live.Memoize(func(data *live.Data) (services []*AuditedService) {
	for _, id := range listRequestedServices(data) {
		service := &AuditedService{ID: id, Service: GetService(data, id).Value, ManagingResources: indexManagingResources(data)[id]}
		if details, ok := getServiceDetails(data).Load(id); ok && service.IsActive() && (service.ManagingResources != nil || data.IsSwept(id.Scope)) {
			service.serviceDetails = details.(serviceDetails)
			services = append(services, service)
		}
	}
	return services
})

// Key returns the key of the service in every loader that has one result for each service.
func (s *AuditedService) Key() string { return s.ID.String() }

// IsIdleFor reports whether the service is at its desired count, and its events show that no task started or stopped
// in the seconds before now. ECS writes an event for each. A service with no events is never idle.
func (s *AuditedService) IsIdleFor(seconds, now int64) bool {
	return s.lastActivityAt != 0 && now-s.lastActivityAt > seconds &&
		optional.Value(s.Health.RunningCount) >= optional.Value(s.Settings.DesiredCount)
}

// PrefetchAudited is a Prefetch function that loads the key of every audited service.
func PrefetchAudited[T any](r *live.Reader, cache *live.Cache[T]) {
	cache.Fetch(live.MapSlice(ListAuditedServices(r.Data), (*AuditedService).Key)...)
}

// FetchForServices returns a Fetch function for the keys of audited services. It calls fetch once for each region.
func FetchForServices[T any](fetch func(r *live.Region, services []*AuditedService, cache *live.Cache[T])) live.FetchFunc[T] {
	return func(r *live.Reader, keys []string, cache *live.Cache[T]) {
		services := slices.DeleteFunc(slices.Clone(ListAuditedServices(r.Data)), func(service *AuditedService) bool {
			_, isRequested := slices.BinarySearch(keys, service.Key())
			return !isRequested
		})
		live.ForEachRegion(r, services, func(service *AuditedService) arn.Scope { return service.ID.Scope },
			func(r *live.Region, services []*AuditedService) { fetch(r, services, cache) })
	}
}

// FetchByService is FetchForServices for a call that takes one service.
func FetchByService[T any](fetch func(*live.Region, *AuditedService) unknown.Lookup[T]) live.FetchFunc[T] {
	return FetchForServices(func(r *live.Region, services []*AuditedService, cache *live.Cache[T]) {
		live.ForEach(services, func(service *AuditedService) { cache.Set(service.Key(), fetch(r, service)) })
	})
}

// fetchByCluster is FetchForServices with one call of fetch for each cluster.
func fetchByCluster[T any](fetch func(r *live.Region, services []*AuditedService, cache *live.Cache[T])) live.FetchFunc[T] {
	return FetchForServices(func(r *live.Region, services []*AuditedService, cache *live.Cache[T]) {
		servicesByCluster := live.GroupBy(services, func(service *AuditedService) string { return service.ID.Cluster })
		live.ForEach(slices.Collect(maps.Values(servicesByCluster)), func(services []*AuditedService) { fetch(r, services, cache) })
	})
}

// Workload is an audited service or scheduled task.
type Workload struct {
	// ID has only the scope for a scheduled task.
	ID                arn.Service
	RunningRevision   arn.Revision
	ManagingResources []*link.Service
}

// ListWorkloads returns the audited services and scheduled tasks.
func ListWorkloads(data *live.Data) (workloads []Workload) {
	for _, service := range ListAuditedServices(data) {
		workloads = append(workloads, Workload{service.ID, service.RunningRevision(service.ID.Scope), service.ManagingResources})
	}
	for _, task := range eventbridge.ListScheduledTasks(data) {
		workloads = append(workloads, Workload{arn.Service{Scope: task.Scope}, task.RunningRevision(task.Scope), task.ManagingResources})
	}
	return workloads
}
