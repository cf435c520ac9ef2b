package link

import (
	"cmp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// lineage relates a state to the other states that have the same lineage.
type lineage struct {
	// successors are the states with a higher serial, and those with the same serial that precede it in the inputs.
	successors []*linker
	// older is true if a successor has a higher serial.
	older bool
	// obsolete is true for a backup: an older state that was not split from its successors.
	obsolete bool
	// services has the address of each service that the state holds.
	services map[arn.Service]string
}

func compareLineages(linkers []*linker) {
	byLineage := map[string][]*linker{}
	for _, l := range linkers {
		if name := l.input.Stack.Lineage; name != "" {
			byLineage[name] = append(byLineage[name], l)
		}
	}
	for _, copies := range byLineage {
		slices.SortStableFunc(copies, func(a, b *linker) int { return cmp.Compare(b.input.Stack.Serial, a.input.Stack.Serial) })
		for i, l := range copies {
			l.services = mapServiceAddresses(l.input)
			l.successors, l.older = copies[:i], l.input.Stack.Serial < copies[0].input.Stack.Serial
			l.obsolete = slices.ContainsFunc(l.successors, func(successor *linker) bool {
				return successor.input.Stack.Serial > l.input.Stack.Serial && !l.isSplitFrom(successor)
			})
		}
	}
}

func mapServiceAddresses(input *resource.Input) map[arn.Service]string {
	addresses := map[arn.Service]string{}
	for _, service := range resource.Services.List(input.Stack) {
		if id, ok := parseServiceID(service.Values); ok {
			addresses[id] = service.Address
		}
	}
	return addresses
}

// isSplitFrom reports whether each of the two states has a service that the other lacks.
func (l *linker) isSplitFrom(other *linker) bool {
	return l.hasServiceMissingFrom(other) && other.hasServiceMissingFrom(l)
}

func (l *linker) hasServiceMissingFrom(other *linker) bool {
	for id := range l.services {
		if other.services[id] == "" {
			return true
		}
	}
	return false
}

// isInSuccessor reports whether a successor also has the service id, and so takes precedence.
func (l *linker) isInSuccessor(id arn.Service) bool {
	return slices.ContainsFunc(l.successors, func(successor *linker) bool { return successor.services[id] != "" })
}

// dropSuperseded removes from the stack the clusters and capacity providers that a successor also has.
func (l *linker) dropSuperseded() {
	dropSupersededResources(l, resource.Clusters, func(cluster *resource.Cluster) string { return cluster.ID })
	dropSupersededResources(l, resource.CapacityProviders, func(provider *resource.CapacityProvider) string { return provider.ARN })
}

func dropSupersededResources[T any](l *linker, resources resource.Type[T], id func(*T) string) {
	isSuperseded := map[string]bool{}
	for _, successor := range l.successors {
		for _, other := range resources.List(successor.input.Stack) {
			isSuperseded[id(derefOrZero(other.Values))] = true
		}
	}
	resources.Set(l.input.Stack, slices.DeleteFunc(resources.List(l.input.Stack), func(resource *resource.Resource[T]) bool {
		return l.obsolete || isSuperseded[id(derefOrZero(resource.Values))]
	}))
}

// markObsolete clears the declared values of a service that only an obsolete state has, so that they are not compared with AWS.
func (s *Service) markObsolete() {
	s.Declaration = Declaration{
		Revision: arn.Revision{Family: arn.ParseRevision(s.Values.TaskDefinition, s.ID.Scope).Family}, From: model.FromUnknown,
		AmbiguityReason: "only an old copy of its state holds it; add the state that manages it now, or remove the copy from the inputs",
	}
	s.Settings = &model.Service{Controller: s.Settings.Controller, Strategy: s.Settings.Strategy, Daemon: s.Settings.Daemon}
	if s.Source != nil { // the source code belongs to the newer state
		s.declaration = nil
	}
	s.Source, s.NoSourceReason, s.UnknownGroups, s.obsolete = nil, s.AmbiguityReason, true, true
	s.Groups, s.Configured, s.OtherManagingResources = nil, nil, nil
}

// findManagers finds the services that several inputs manage.
func (e *Inventory) findManagers(linkers []*linker) {
	byID := map[arn.Service][]*Service{}
	for _, service := range e.Services {
		if !service.Exists || service.obsolete {
			continue
		}
		for _, other := range byID[service.ID] {
			if service.Input != other.Input {
				service.OtherManagingResources = append(service.OtherManagingResources, newManager(service, other))
				other.OtherManagingResources = append(other.OtherManagingResources, newManager(other, service))
			}
		}
		byID[service.ID] = append(byID[service.ID], service)
	}
	e.Services = slices.DeleteFunc(e.Services, func(service *Service) bool {
		if !service.obsolete || len(byID[service.ID]) > 0 {
			return service.obsolete // the service has moved to another state
		}
		byID[service.ID] = []*Service{service}
		return false
	})
	for _, l := range linkers {
		for _, successor := range l.successors {
			if !l.obsolete && l.isSplitFrom(successor) {
				l.addSplitManagers(successor, byID)
			}
		}
	}
}

// addSplitManagers adds this state to the Managers of the services that it shares with successor.
func (l *linker) addSplitManagers(successor *linker, byID map[arn.Service][]*Service) {
	l.splits = append(l.splits, l)
	for id, address := range l.services {
		for _, service := range byID[id] {
			if service.Input == successor.input {
				service.OtherManagingResources = append(service.OtherManagingResources, model.ManagingInput{Input: l.input.Name, Resource: address, Separate: new(true)})
			}
		}
	}
}

func newManager(service, other *Service) model.ManagingInput {
	manager := model.ManagingInput{Input: other.Input.Name, Resource: other.Address}
	bothHaveLineage := service.Input.Stack.Lineage != "" && other.Input.Stack.Lineage != ""
	// Without lineages, a state and its plan differ from two states only in that they have the same address.
	if bothHaveLineage || cmp.Or(service.PreviousAddress, service.Address) != cmp.Or(other.PreviousAddress, other.Address) &&
		service.DestroyedAs == "" && other.DestroyedAs == "" {
		manager.Separate = new(true)
	}
	return manager
}

// ExcludeBackups distinguishes a backup from a split state, after AWS has been read. The two are indistinguishable if one service was removed and
// another added since the backup, but isDeleted is true for every service that only a backup has.
func (e *Inventory) ExcludeBackups(isDeleted func(arn.Service) bool) {
	for _, service := range e.Services {
		if service.Superseded && isDeleted(service.ID) {
			service.markObsolete()
		}
	}
	for _, l := range e.splits {
		backup := l.older
		for id := range l.services {
			backup = backup && (l.isInSuccessor(id) || isDeleted(id))
		}
		if !backup {
			continue
		}
		l.obsolete = true
		l.dropSuperseded()
		e.Definitions = slices.DeleteFunc(e.Definitions, func(definition *Definition) bool { return definition.Input == l.input })
		for _, service := range e.Services {
			service.OtherManagingResources = slices.DeleteFunc(service.OtherManagingResources, func(other model.ManagingInput) bool { return other.Input == l.input.Name })
		}
	}
}
