package scanner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live/ecs"
)

// validateServiceFilter returns an error if a pattern of --service matches nothing, unless the audit is incomplete and so may have missed the service.
func (a *audit) validateServiceFilter() error {
	for _, pattern := range a.Services {
		matchesTarget := func(target *document.AuditTarget) bool {
			return link.ServiceFilter{pattern}.Matches(target.ID(), target.Resource)
		}
		matchesDestroyed := func(service *link.Service) bool {
			return link.ServiceFilter{pattern}.Matches(service.ID, service.Address)
		}
		if slices.ContainsFunc(a.targets, matchesTarget) || slices.ContainsFunc(a.inventory.DestroyedServices, matchesDestroyed) {
			continue
		}
		message := fmt.Sprintf("no service matches %q", pattern)
		if len(a.problems) > 0 {
			a.problems = append(a.problems, message+" among those that could be read")
			continue
		}
		message += a.describeSearchScope() + a.suggestServices(pattern)
		for _, reason := range ecs.ListIncompleteScheduleScopes(a.data) {
			return fmt.Errorf("%s\nscheduled tasks were not searched: %s", message, reason)
		}
		return errors.New(message)
	}
	return nil
}

func (a *audit) describeSearchScope() string {
	if !a.Sweep {
		return " in the inputs"
	}
	return " in " + strings.Join(ecs.ListSweptScopeNames(a.data), ", ")
}

// suggestServices returns the service names that are closest to pattern, or else advice on where to search.
func (a *audit) suggestServices(pattern string) string {
	const maxSuggestions = 3
	requestedName := strings.ToLower(strings.Trim(arn.ParseName(pattern), "*"))
	distances := map[string]int{}
	ids := slices.Clone(ecs.ListUnfilteredServices(a.data))
	for _, service := range a.inventory.Excluded {
		ids = append(ids, service.ID)
	}
	for _, id := range ids {
		name, qualifiedName := strings.ToLower(id.Name), id.Cluster+"/"+id.Name
		if id.Name == "" || a.redactor.Mask(qualifiedName) != qualifiedName {
			continue
		}
		distance := levenshtein.ComputeDistance(requestedName, name)
		if strings.Contains(name, requestedName) {
			distance = min(distance, 1)
		}
		if distance <= max(2, len(requestedName)/3) {
			distances[strings.TrimPrefix(qualifiedName, "/")] = distance
		}
	}
	nearest := slices.SortedFunc(maps.Keys(distances), func(x, y string) int { return cmp.Or(distances[x]-distances[y], cmp.Compare(x, y)) })
	switch {
	case len(nearest) > 0:
		return "; the nearest names are " + strings.Join(nearest[:min(len(nearest), maxSuggestions)], ", ")
	case a.Sweep:
		return "; pass --region or --profile to look elsewhere, or list the services with `ecsaudit status --sweep`"
	}
	return "; list them with `ecsaudit status`, or add --sweep to look in AWS too"
}
