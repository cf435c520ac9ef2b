package projection

import (
	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live"
)

// Dependencies summarizes what a set of lookups read.
type Dependencies struct {
	// IsChanged is true if they read a resource that a plan changes.
	IsChanged bool
	// MayBeChanged is true if only AWS data can show whether they depend on a resource that a plan changes.
	MayBeChanged bool
	// NetworkMayBeChanged is MayBeChanged for network resources, whose data a few calls supply for all tasks.
	NetworkMayBeChanged bool
	// IsSensitive is true if they read a resource whose name or network attributes are sensitive.
	IsSensitive bool
	// IsPending is true if they requested AWS data that is not loaded yet.
	IsPending bool
	// usesModuleLocation is true if TaskResolver.ModuleLocation resolved a name collision, so that the result is valid for one task only.
	usesModuleLocation bool
}

func (d Dependencies) merge(other Dependencies) Dependencies {
	return Dependencies{
		IsChanged:           d.IsChanged || other.IsChanged,
		MayBeChanged:        d.MayBeChanged || other.MayBeChanged,
		NetworkMayBeChanged: d.NetworkMayBeChanged || other.NetworkMayBeChanged,
		IsSensitive:         d.IsSensitive || other.IsSensitive,
		IsPending:           d.IsPending || other.IsPending,
		usesModuleLocation:  d.usesModuleLocation || other.usesModuleLocation,
	}
}

// TaskResolver looks up resources in the projected state for one task. Its Dependencies only accumulate: to obtain
// those of some lookups alone, make them on a resolver from Fork.
type TaskResolver struct {
	*ProjectedState
	// Data is nil for a resolver that uses only the inputs.
	Data *live.Data
	// ProviderScope is the account and region of the task.
	ProviderScope ProviderScope
	// ModuleLocation is the module that declares the task's definition, or else its service.
	ModuleLocation ModuleLocation

	// hasSensitiveKeys excludes the keys of its loads from snapshots.
	hasSensitiveKeys bool
	dependencies     Dependencies
	parent           *TaskResolver
}

// Dependencies returns what the lookups of r and of its forks have read.
func (r *TaskResolver) Dependencies() Dependencies { return r.dependencies }

// Fork returns a resolver with empty Dependencies. If hasSensitiveKeys is true, snapshots omit what it loads.
func (r *TaskResolver) Fork(hasSensitiveKeys bool) *TaskResolver {
	fork := r.detach()
	fork.parent, fork.hasSensitiveKeys = r, r.hasSensitiveKeys || hasSensitiveKeys
	return fork
}

// detach returns a resolver with empty Dependencies whose lookups are not recorded in r.
func (r *TaskResolver) detach() *TaskResolver {
	detached := *r
	detached.dependencies, detached.parent = Dependencies{}, nil
	return &detached
}

func (r *TaskResolver) record(dependencies Dependencies) {
	for ; r != nil; r = r.parent {
		r.dependencies = r.dependencies.merge(dependencies)
	}
}

// ResolveWithoutPlan calls lookup with a resolver for the current state of AWS.
func (r *TaskResolver) ResolveWithoutPlan[T any](lookup func(*TaskResolver) T) T {
	current := r.detach()
	current.ProjectedState = r.memoize("without plan", func() *ProjectedState {
		state := *r.ProjectedState
		state.inputs, state.cache = nil, map[any]any{}
		return &state
	})
	value := lookup(current)
	r.record(Dependencies{IsPending: current.dependencies.IsPending})
	return value
}

// memoizeWithDependencies caches a lookup that many tasks share, and records its dependencies in r on every call.
func (r *TaskResolver) memoizeWithDependencies[T any](kind string, id unknown.Text, lookup func(*TaskResolver) T) T {
	type cacheKey struct {
		kind                      string
		id                        unknown.Text
		scope                     ProviderScope
		hasData, hasSensitiveKeys bool
	}
	type cacheEntry struct {
		value        T
		dependencies Dependencies
		// round is the Data.Round in which a pending result was computed. Such a result expires with that round.
		round int
	}
	key := cacheKey{kind, id, r.ProviderScope, r.Data != nil, r.hasSensitiveKeys}
	entry, isCached := r.cache[key].(cacheEntry)
	if !isCached || entry.dependencies.IsPending && entry.round != r.Data.Round {
		detached := r.detach()
		entry.value = lookup(detached)
		if entry.dependencies = detached.dependencies; entry.dependencies.IsPending {
			entry.round = r.Data.Round
		}
		if !entry.dependencies.usesModuleLocation {
			r.cache[key] = entry
		}
	}
	r.record(entry.dependencies)
	return entry.value
}

// The codes of the lookups that are unavailable without a call to AWS.
const (
	unknownUntilApply unknown.Code = "unknown_until_apply"
	unknownScope      unknown.Code = "unknown_scope"
	notDescribed      unknown.Code = "not_described"
)

// Load reads name from AWS. An empty or symbolic part of scope defaults to the task's.
func (r *TaskResolver) Load[T any](loader *live.Loader[T], scope arn.Scope, name unknown.Text) unknown.Lookup[T] {
	if !name.IsKnown() {
		return unknown.Unavailable[T](unknownUntilApply, "its name is unknown until the apply")
	}
	scope, result := r.completeScope(scope)
	if result.Truth != unknown.Yes {
		return unknown.Unavailable[T](result.Code, result.Detail)
	}
	return r.LoadKey(loader.Load, scope.Key(string(name)))
}

// LoadKey calls load with a key that needs no scope resolution.
func (r *TaskResolver) LoadKey[T any](load func(*live.LoadContext, string) unknown.Lookup[T], key string) unknown.Lookup[T] {
	context := live.LoadContext{Data: r.Data, IsSensitive: r.hasSensitiveKeys}
	lookup := load(&context, key)
	r.record(Dependencies{IsPending: context.IsPending})
	return lookup
}

// unavailableReason returns "" unless lookup is unavailable.
func unavailableReason[T any](lookup unknown.Lookup[T]) string {
	if lookup.IsUnavailable() {
		return lookup.Detail
	}
	return ""
}
