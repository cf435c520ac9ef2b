package projection

import (
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
)

// ModuleLocation is the module instance that declares a resource. If accounts are unknown, it disambiguates resources
// with the same name: a stack or module that is instantiated for two accounts refers to its own resources.
type ModuleLocation struct {
	Input  *resource.Input
	Module string
}

func (e *Entry[T]) moduleLocation() ModuleLocation { return ModuleLocation{e.Input, e.Module} }

// commonPrefixLength returns the number of leading module path segments that l and other share, or -1 if their inputs differ.
func (l ModuleLocation) commonPrefixLength(other ModuleLocation) (length int) {
	if l.Input != other.Input {
		return -1
	}
	segments, otherSegments := strings.Split(l.Module, "module."), strings.Split(other.Module, "module.")
	for length < min(len(segments), len(otherSegments)) && strings.TrimSuffix(segments[length], ".") == strings.TrimSuffix(otherSegments[length], ".") {
		length++
	}
	return length
}

func explainNameCollision(address string) string {
	return "two resources have the name of " + address + ", and the plan does not show which one this task uses"
}

// findNearest is Find for a name that is unique in an account. If the plans create several resources with that name,
// it returns the one whose module is nearest to the task's.
func (x *Index[T]) findNearest(resolver *TaskResolver, scope arn.Scope, name unknown.Text) Matches[T] {
	matches := x.Find(resolver, scope, name)
	created := slices.DeleteFunc(slices.Clone(matches.After), func(entry *Entry[T]) bool { return !entry.Action.Creates() })
	if len(created) < 2 {
		return matches
	}
	resolver.record(Dependencies{usesModuleLocation: true})
	compareDistance := func(a, b *Entry[T]) int {
		return resolver.ModuleLocation.commonPrefixLength(b.moduleLocation()) - resolver.ModuleLocation.commonPrefixLength(a.moduleLocation())
	}
	if slices.SortStableFunc(created, compareDistance); compareDistance(created[0], created[1]) == 0 {
		return Matches[T]{UnknownReason: explainNameCollision(created[0].Address)}
	}
	return Matches[T]{After: created[:1], UnknownReason: matches.UnknownReason}
}

// roleNameCollision is a role, and the locations of the roles with the same name in other accounts.
type roleNameCollision struct {
	role           *Entry[roleResource]
	otherLocations []ModuleLocation
}

func (r *TaskResolver) findRoleNameCollision(matches Matches[roleResource], name unknown.Text) (collision roleNameCollision) {
	if len(matches.After) == 0 {
		return collision
	}
	collision.role = matches.After[0]
	for _, other := range roles.Find(r.detach(), arn.Scope{}, name).After { // the other roles are not dependencies
		areBothNew := other.Action.Creates() && collision.role.Action.Creates()
		if other != collision.role && (areBothNew || !AreScopesCompatible(arn.Scope{Account: other.Scope.Account}, arn.Scope{Account: collision.role.Scope.Account})) {
			collision.otherLocations = append(collision.otherLocations, other.moduleLocation())
		}
	}
	return collision
}

// filterMatches removes the policies and attachments of the other roles. They refer to a role by name, without an account.
func (c roleNameCollision) filterMatches[T any](matches Matches[T]) Matches[T] {
	if len(c.otherLocations) == 0 {
		return matches
	}
	belongsToOtherRole := func(entry *Entry[T]) bool {
		roleLength, otherLength := entry.moduleLocation().commonPrefixLength(c.role.moduleLocation()), -1
		for _, other := range c.otherLocations {
			otherLength = max(otherLength, entry.moduleLocation().commonPrefixLength(other))
		}
		if roleLength == otherLength && entry.Scope.Account == "" && entry.IsChanged {
			matches.UnknownReason = explainNameCollision(c.role.Address)
			return true
		}
		return roleLength < otherLength
	}
	matches.After = slices.DeleteFunc(matches.After, belongsToOtherRole)
	matches.Before = slices.DeleteFunc(matches.Before, belongsToOtherRole)
	return matches
}
