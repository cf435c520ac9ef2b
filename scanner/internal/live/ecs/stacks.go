package ecs

import (
	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/cloudformation"
	"ecsaudit/scanner/model"
)

// Owners maps arn.Service.String to the service's CloudFormation stack. It prefetches the unmanaged services of a sweep.
var Owners = live.Register(&live.Loader[cloudformation.Owner]{
	Fact: model.FactStack, After: []*live.Step{&Services.Step}, Calls: cloudformation.Calls,
	Snapshot: live.Section[cloudformation.Owner]{Name: "stacks"},
	Fetch: FetchForServices(func(r *live.Region, services []*AuditedService, cache *live.Cache[cloudformation.Owner]) {
		cloudformation.FindOwners(r, live.MapSlice(services, func(service *AuditedService) cloudformation.Service {
			return cloudformation.Service{Key: service.Key(), ARN: service.ARN, RunningRevision: service.RunningRevision(r.Scope)}
		}), cache.Set)
	}),
	Prefetch: func(r *live.Reader, cache *live.Cache[cloudformation.Owner]) {
		cache.Fetch(live.MapSlice(ListUnmanagedServices(r.Data), arn.Service.String)...)
	},
})

// GetOwner returns the stack of a service. It is not found if the service is in no stack.
func GetOwner(data *live.Data, id arn.Service) unknown.Lookup[cloudformation.Owner] {
	return Owners.Cache(data).Get(id.String())
}

// GetStackRevision returns the revision that the stack of a service declares. It has no Family if there is none.
func GetStackRevision(data *live.Data, id arn.Service) arn.Revision {
	return GetOwner(data, id).Value.DeclaredRevision(id.Scope)
}

// lacksOwners reports whether a snapshot predates Owners.
func lacksOwners(data *live.Data) bool {
	for range Owners.Cache(data).All() {
		return false
	}
	return data.Sweep && len(ListUnmanagedServices(data)) > 0
}
