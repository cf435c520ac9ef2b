package document

import (
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// WorkloadNames lists the names by which a configuration's `service` key selects the target. It is nil unless the target is a workload.
func (s *AuditTarget) WorkloadNames() []string {
	names := link.ListWorkloadNames(s.ID(), s.Resource)
	if s.service != nil && !s.Exists { // Planned has the name of a cluster that the plan creates
		names = append(names, link.ListWorkloadNames(s.service.Planned, "")...)
	}
	switch s.Kind {
	case model.KindService, model.KindOutsideService, model.KindDestroyedService:
		return names
	case model.KindScheduledTask:
		return slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, ":service/") })
	}
	return nil
}

// clusterOwner is the input that manages a cluster or a service in it. block is the cluster's, or nil.
type clusterOwner struct {
	block *link.Block
	input *resource.Input
}

// FindClusterOwner returns the block and the input of the target's cluster, or else only an input that manages a service in that cluster. It is not safe
// for concurrent use.
func (s *AuditTarget) FindClusterOwner() (*link.Block, *resource.Input) {
	owner := s.builder.clusterOwners()[s.Scope.Key(s.Cluster)]
	return owner.block, owner.input
}

func (b *builder) indexClusterOwners() map[string]clusterOwner {
	owners := map[string]clusterOwner{}
	for _, service := range slices.Backward(slices.Concat(b.inventory.Services, b.inventory.Excluded)) {
		owners[service.ID.Key(service.ID.Cluster)] = clusterOwner{input: service.Input}
	}
	for _, input := range b.inventory.Inputs {
		for _, cluster := range resource.Clusters.List(input.Stack) {
			if values := cluster.ExistingValues(); values != nil {
				owners[arn.ParseScope(values.ID).Key(arn.ParseName(values.ID))] = clusterOwner{new(b.inventory.FindBlock(input, cluster.Object)), input}
			}
		}
	}
	return owners
}
