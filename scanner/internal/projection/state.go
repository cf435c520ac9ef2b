// Package projection computes the state of a task's dependencies after an apply: live AWS, with the changes and
// deletions of the plans applied. If AWS data is unavailable, it uses the values in the inputs.
//
// It evaluates HCL, so it is not safe for concurrent use. It decodes a resource type on first use.
package projection

import (
	"slices"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
)

// ProjectedState holds the decoded resources of an inventory.
type ProjectedState struct {
	Inventory *link.Inventory
	// SensitiveIDs returns the sorted ids of the network resources that have a sensitive value.
	SensitiveIDs func() []string
	// inputs is empty if no input is a plan: a state is compared with AWS, and never overrides it.
	inputs []*resource.Input
	// cache holds the results of memoize.
	cache          map[any]any
	providerScopes map[*resource.Input]*ProviderScope
	// expansionCache maps each reference placeholder to its result of Expand.
	expansionCache map[rune]unknown.Text
	symbolIDs      map[any]rune
}

// New returns the projection of inventory. It decodes nothing.
func New(inventory *link.Inventory) *ProjectedState {
	state := &ProjectedState{
		Inventory: inventory, cache: map[any]any{}, providerScopes: map[*resource.Input]*ProviderScope{},
		expansionCache: map[rune]unknown.Text{}, symbolIDs: map[any]rune{},
	}
	if slices.ContainsFunc(inventory.Inputs, (*resource.Input).DescribesChange) {
		state.inputs = inventory.Inputs
	}
	return state
}

// HasPlan reports whether any input is a plan.
func (s *ProjectedState) HasPlan() bool { return len(s.inputs) > 0 }

// ChangesDependencies reports whether a plan changes a resource other than a workload or a task definition.
func (s *ProjectedState) ChangesDependencies() bool {
	return s.memoize("changes dependencies", func() bool {
		return slices.ContainsFunc(s.inputs, func(input *resource.Input) bool { return input.Stack.ChangesDependencies })
	})
}

// memoize calls compute once for each key.
func (s *ProjectedState) memoize[T any](key any, compute func() T) T {
	value, isCached := s.cache[key].(T)
	if !isCached {
		value = compute()
		s.cache[key] = value
	}
	return value
}

// hasChangedInstance reports whether a plan changes an instance that listInstances returns.
func (s *ProjectedState) hasChangedInstance(listInstances func(*resource.Stack) []*resource.Instance) bool {
	return slices.ContainsFunc(s.inputs, func(input *resource.Input) bool {
		return slices.ContainsFunc(listInstances(input.Stack), func(instance *resource.Instance) bool { return instance.Action.Changes() })
	})
}

// findInput returns the input that contains object.
func (s *ProjectedState) findInput(object *resource.Object) *resource.Input {
	blockAddress := resource.FormatBlockAddress(object.Module, object.LocalAddress())
	return s.memoize(blockAddress, func() map[*resource.Object]*resource.Input {
		inputs := map[*resource.Object]*resource.Input{}
		for _, input := range s.Inventory.Inputs {
			for _, instance := range input.Stack.Objects[blockAddress] {
				inputs[instance] = input
			}
		}
		return inputs
	})[object]
}

// evaluateObject is Evaluate for the block that declares object.
func (s *ProjectedState) evaluateObject[T any](object *resource.Object) *T {
	return Evaluate[T](new(s.Inventory.FindBlock(s.findInput(object), object)))
}

// resolveReference returns the attribute that text represents, if text is exactly one reference placeholder.
func (s *ProjectedState) resolveReference(text unknown.Text) (resource.Reference, bool) {
	return s.Inventory.References.Resolve(string(text))
}
