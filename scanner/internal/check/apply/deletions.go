package apply

import (
	"cmp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// namedResource is a resource that can be replaced by one with the same name.
type namedResource struct {
	ARN          string          `json:"arn"`
	Name         string          `json:"name"`
	ForceDestroy resource.Scalar `json:"force_destroy"`
}

type providerAssociation struct {
	Cluster   string                `json:"cluster_name"`
	Providers resource.List[string] `json:"capacity_providers"`
}

var (
	discoveryServiceTable = projection.NewTable[namedResource]("aws_service_discovery_service")
	capacityProviderTable = projection.NewTable[namedResource]("aws_ecs_capacity_provider")

	registriesByARN          = projection.NewAttributeIndex(discoveryServiceTable, func(registry *namedResource) []unknown.Text { return []unknown.Text{unknown.Text(registry.ARN)} })
	providersByName          = projection.NewAttributeIndex(capacityProviderTable, func(provider *namedResource) []unknown.Text { return []unknown.Text{unknown.Text(provider.Name)} })
	providerAssociationIndex = projection.NewAttributeIndex(projection.NewTable[providerAssociation]("aws_ecs_cluster_capacity_providers"),
		func(association *providerAssociation) []unknown.Text {
			return []unknown.Text{unknown.Text(association.Cluster)}
		})
)

func (a *analyzer) newDeletion(kind string, block link.Block, keepsName bool) model.Deletion {
	return model.Deletion{
		Kind: kind, Resource: block.Address, Replaced: block.Action == resource.Replace, KeepsName: keepsName, First: a.isDeletedFirst(block).Bool(),
	}
}

// findDeletedGroups records each deleted target group on the services that use it, or on the group itself if there are none.
func (a *analyzer) findDeletedGroups() {
	if len(a.Inventory.DestroyedGroups) == 0 {
		return
	}
	services := map[string][]*resource.Object{}
	for _, service := range a.services {
		for _, group := range a.listCurrentGroups(service) {
			services[group] = append(services[group], service.Object)
		}
	}
	for _, group := range a.Inventory.DestroyedGroups {
		deletion := a.newDeletion(model.KindTargetGroup, group.Block, group.KeepsName)
		routes, reason := a.loadRoutes(group.Key)
		for _, route := range routes {
			user := model.ResourceUser{Resource: route.displayName()}
			if after := route.getUpdatedValues(); after != nil {
				isReferenced, _ := checkForwarding(after, group.Key)
				user.IsMoved, user.Depends = !isReferenced, a.hasDependency(route.entry.Input, route.entry.Object, group.Block)
			}
			if !route.isDestroyed {
				deletion.Users = append(deletion.Users, user)
			}
		}
		if services[group.Key] == nil {
			services[group.Key] = []*resource.Object{group.Object}
		}
		for _, object := range services[group.Key] {
			objectResult := a.getOrCreate(object)
			objectResult.deletions, objectResult.routesUnavailableReason = append(objectResult.deletions, deletion), cmp.Or(objectResult.routesUnavailableReason, reason)
		}
	}
}

// findDeletion returns the deletion of the resource that service refers to by key, if a plan deletes it.
func (a *analyzer) findDeletion(kind string, index *projection.Index[namedResource], service *link.Service, key string) (deletion model.Deletion, block link.Block, found bool) {
	for _, entry := range index.Find(a.TaskResolver, service.ID.Scope, unknown.Text(key)).Before {
		if entry.Action.Destroys() && !entry.Values.ForceDestroy.IsTrue() {
			block = a.Inventory.FindBlock(entry.Input, entry.Object)
			return a.newDeletion(kind, block, entry.Counterpart != nil && entry.Counterpart.Values.Name == entry.Values.Name), block, true
		}
	}
	return deletion, block, false
}

// isRetained reports whether service exists in AWS and is not replaced by the apply.
func isRetained(service *link.Service) bool {
	return service.Before != nil && !service.Action.Creates() && service.Schedule == nil
}

func (a *analyzer) findDeletedRegistries() {
	if !discoveryServiceTable.HasChanges(a.ProjectedState) {
		return
	}
	for _, service := range a.services {
		if !isRetained(service) {
			continue
		}
		registry := service.Before.Registries.First().ARN
		if deletion, block, found := a.findDeletion("cloud_map_service", registriesByARN, service, registry); found {
			moves := service.Values.Registries.First().ARN != registry
			deletion.Users = []model.ResourceUser{{Resource: service.Address, IsMoved: moves, Depends: a.hasDependency(service.Input, service.Object, block)}}
			a.getOrCreate(service.Object).deletions = append(a.getOrCreate(service.Object).deletions, deletion)
		}
	}
}

func listProviderNames(service *resource.Service) (names []string) {
	for _, strategy := range service.Capacity {
		names = append(names, arn.ParseName(strategy.Provider))
	}
	return names
}

// findDeletedProviders records each deleted capacity provider on the services that use it. If only a cluster uses it, it is
// recorded on that cluster's first service.
func (a *analyzer) findDeletedProviders() {
	if !capacityProviderTable.HasChanges(a.ProjectedState) {
		return
	}
	recorded := map[string]bool{}
	for _, useClusterProviders := range []bool{false, true} {
		for _, service := range a.services {
			if !isRetained(service) {
				continue
			}
			association := a.findAssociation(service)
			names := listProviderNames(service.Before)
			if useClusterProviders && association != nil {
				names = association.Values.Providers.Known
			}
			for _, name := range names {
				if key := service.ID.Key(name); !useClusterProviders || !recorded[key] {
					recorded[key] = true
					a.addProviderDeletion(service, name, association)
				}
			}
		}
	}
}

// findAssociation returns the aws_ecs_cluster_capacity_providers of the cluster of service before the apply, or nil if the plan
// creates or destroys it.
func (a *analyzer) findAssociation(service *link.Service) *projection.Entry[providerAssociation] {
	entries := providerAssociationIndex.Find(a.TaskResolver, service.ID.Scope, unknown.Text(service.ID.Cluster))
	if entry := cmp.Or(slices.Concat(entries.Before, entries.After)...); entry != nil && entry.Input.DescribesChange() && !entry.Action.Destroys() && !entry.Action.Creates() {
		return entry
	}
	return nil
}

func (a *analyzer) addProviderDeletion(service *link.Service, name string, association *projection.Entry[providerAssociation]) {
	deletion, block, found := a.findDeletion(model.KindCapacityProvider, providersByName, service, name)
	if !found {
		return
	}
	if slices.Contains(listProviderNames(service.Before), name) {
		moves := !slices.Contains(listProviderNames(service.Values), name)
		deletion.Users = []model.ResourceUser{{Resource: service.Address, IsMoved: moves, Depends: a.hasDependency(service.Input, service.Object, block)}}
	}
	if association != nil && slices.Contains(association.Values.Providers.Known, name) {
		moves := association.Counterpart != nil && !slices.Contains(association.Counterpart.Values.Providers.Known, name)
		deletion.Users = append(deletion.Users, model.ResourceUser{Resource: association.Address, IsMoved: moves, Depends: a.hasDependency(association.Input, association.Object, block)})
	}
	a.getOrCreate(service.Object).deletions = append(a.getOrCreate(service.Object).deletions, deletion)
}
