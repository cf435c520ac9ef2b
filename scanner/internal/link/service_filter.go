package link

import (
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/config"
)

// ServiceFilter holds the patterns of --service. An empty filter matches every workload.
type ServiceFilter []string

// ListWorkloadNames lists the names by which a pattern can match a workload. address is empty if no input manages it.
func ListWorkloadNames(id arn.Service, address string) []string {
	inCluster := id.Cluster + "/" + id.Name
	return slices.DeleteFunc([]string{address, id.Name, inCluster, id.FormatECSARN("service/" + inCluster), id.FormatECSARN("service/" + id.Name)},
		func(name string) bool { return name == "" })
}

// Matches reports whether a pattern matches one of the names from ListWorkloadNames.
func (c ServiceFilter) Matches(id arn.Service, address string) bool {
	return len(c) == 0 || slices.ContainsFunc(ListWorkloadNames(id, address), func(name string) bool {
		return slices.ContainsFunc(c, func(pattern string) bool { return config.Match(pattern, name) })
	})
}

// MatchesScheduled is Matches for a scheduled task. It ignores patterns that are service ARNs.
func (c ServiceFilter) MatchesScheduled(id arn.Service, address string) bool {
	others := slices.DeleteFunc(slices.Clone(c), func(pattern string) bool { return strings.Contains(pattern, ":service/") })
	return len(c) == 0 || len(others) > 0 && others.Matches(id, address)
}

// ExactServices returns the services that the patterns name exactly. Cluster is empty if a pattern has none. It returns nil if any pattern requires
// listing services.
func (c ServiceFilter) ExactServices() (ids []arn.Service) {
	for _, pattern := range c {
		id := arn.Service{Scope: arn.ParseScope(pattern)}
		parts := strings.Split(pattern, "/")
		if id.Scope.IsKnown() {
			parts = parts[1:]
		}
		if len(parts) == 2 {
			id.Cluster, parts = parts[0], parts[1:]
		}
		if len(parts) != 1 || !isValidName(parts[0]) || id.Cluster != "" && !isValidName(id.Cluster) {
			return nil
		}
		id.Name = parts[0]
		ids = append(ids, id)
	}
	return ids
}

// isValidName reports whether ECS accepts name for a service or a cluster.
func isValidName(name string) bool {
	const maxLength, allowed = 255, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return name != "" && len(name) <= maxLength && strings.Trim(name, allowed) == ""
}

// Filter moves the workloads that filter does not match to Excluded, and removes the definitions of other families.
func (e *Inventory) Filter(filter ServiceFilter) {
	if e.ServiceFilter = filter; len(filter) == 0 {
		return
	}
	families := map[string]bool{}
	for _, services := range []*[]*Service{&e.Services, &e.DestroyedServices} {
		*services = slices.DeleteFunc(*services, func(service *Service) bool {
			isMatch := service.Schedule == nil && filter.Matches(service.ID, service.Address) || filter.MatchesScheduled(service.ID, service.Address)
			if !isMatch {
				e.Excluded = append(e.Excluded, service)
			} else if service.Definition != nil {
				families[service.Definition.Declared.Revision.Family] = true
			}
			return !isMatch
		})
	}
	e.Definitions = slices.DeleteFunc(e.Definitions, func(definition *Definition) bool { return !families[definition.Declared.Revision.Family] })
}
