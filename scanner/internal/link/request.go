package link

import (
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

const capacityAttribute = "capacity_provider_strategy"

// addRequest sets service.Request to the arguments of CreateService or UpdateService. It also does so if the plan only registers a revision, which a
// later deployment must be compatible with.
func (l *linker) addRequest(service *Service) {
	registers := l.input.DescribesChange() && service.Definition != nil && service.Definition.Action.Creates()
	if !service.Action.Changes() && !registers || service.Mapping != nil {
		return
	}
	values := service.Values
	resolveCapacityStrategy(service)
	if service.NewCluster = l.findNewCluster(service); service.NewCluster != nil {
		service.Planned.Cluster = derefOrZero(service.NewCluster.Values).Name
	}
	request := &model.ServiceRequest{ZoneRebalancing: values.ZoneRebalancing, CreatesFirst: service.CreatesFirst, NewProvider: l.refersToNewResource(service, capacityAttribute)}
	for _, path := range service.Unknown {
		attribute, _, _ := strings.Cut(path, ".")
		request.Unknown = append(request.Unknown, attribute)
	}
	if values.Network == nil { // the input does not have the attribute
		request.Unknown = append(request.Unknown, "network_configuration")
	}
	request.Unknown = distinct.Sorted(request.Unknown)
	for name, set := range map[string]bool{
		"placement_constraints": len(values.Constraints) > 0, "ordered_placement_strategy": len(values.Placement) > 0, "force_new_deployment": values.Force.IsTrue(),
	} {
		if set {
			request.Sets = append(request.Sets, name)
		}
	}
	slices.Sort(request.Sets)
	for _, connectService := range values.Connect.First().Services {
		if connectService.PortName != "" && values.Connect.First().Enabled.IsTrue() {
			request.ConnectPorts = append(request.ConnectPorts, connectService.PortName)
		}
	}
	switch {
	case service.Action == resource.Replace:
		request.KeepsName = values.Name == service.ID.Name && arn.ParseName(values.Cluster) == arn.ParseName(derefOrZero(service.Before).Cluster) &&
			!slices.ContainsFunc([]string{"cluster", "region"}, func(name string) bool { return slices.Contains(service.ForcedBy, name) })
	case service.Action == resource.Update && service.Before != nil:
		request.Changes = l.listChangedAttributes(service)
	}
	service.Request = request
}

// ReleasesName reports whether a plan destroys a service of this name and cluster.
func (e *Inventory) ReleasesName(id arn.Service) bool {
	return e.releasedNames[clusterAndName{id.Cluster, id.Name}]
}

// resolveCapacityStrategy takes capacity_provider_strategy from the source code if it is known there but unknown in the plan.
func resolveCapacityStrategy(service *Service) {
	if !service.Unknown.Contains(capacityAttribute) || service.Source == nil {
		return
	}
	var after resource.Service
	evaluated := service.After(capacityAttribute)
	if !unknown.HasPlaceholder(string(evaluated.JSON)) && len(evaluated.Computed) == 0 && evaluated.Decode(&after) == nil {
		service.Settings.Capacity = after.Settings(nil).Capacity
	}
}

// findNewCluster resolves an unknown `cluster` to the cluster that the plan creates, or returns nil.
func (l *linker) findNewCluster(service *Service) *resource.Resource[resource.Cluster] {
	var after resource.Service
	if !service.Unknown.Contains("cluster") || service.Source == nil || service.After("cluster").Decode(&after) != nil {
		return nil
	}
	reference, _ := l.References.Resolve(after.Cluster)
	for _, cluster := range resource.Clusters.List(l.input.Stack) {
		if cluster.Object == reference.Object {
			return cluster
		}
	}
	return nil
}

// findNameCollisions sets Request.NameCollision among the services of one input. It ignores a cluster that is given by name, because each region may
// have a cluster of that name.
func findNameCollisions(services []*Service) {
	type collisionKey struct {
		name, clusterARN string
		newCluster       *resource.Resource[resource.Cluster]
	}
	serviceByKey := map[collisionKey]*Service{}
	for _, created := range []bool{false, true} {
		for _, service := range services {
			key := collisionKey{service.Values.Name, service.Values.Cluster, service.NewCluster}
			if service.Schedule != nil || service.Action.Creates() != created || key.name == "" || key.newCluster == nil && !arn.ParseScope(key.clusterARN).IsKnown() {
				continue
			}
			if serviceByKey[key] == nil {
				serviceByKey[key] = service
			} else if created && service.Request != nil {
				service.Request.NameCollision = serviceByKey[key].Address
			}
		}
	}
}

func (l *linker) listChangedAttributes(service *Service) []string {
	changed := service.listSentAttributes()
	for _, block := range []string{"network_configuration", loadBalancerAttribute, capacityAttribute} {
		if l.refersToNewResource(service, block) {
			changed = append(changed, block)
		}
	}
	return distinct.Sorted(changed)
}

// refersToNewResource reports whether an unknown block has the id of a resource that the plan creates, and so is certain to change.
func (l *linker) refersToNewResource(service *Service, block string) bool {
	if service.Source == nil || !service.Unknown.Contains(block) {
		return false
	}
	return slices.ContainsFunc(l.References.FindAll(string(service.Source.After(block).JSON)), func(reference resource.Reference) bool {
		kind := reference.Object.Type
		return reference.Object.Action.Creates() && (slices.Contains([]string{"aws_security_group", "aws_subnet", "aws_ecs_capacity_provider"}, kind) || resource.IsTargetGroup(kind))
	})
}
