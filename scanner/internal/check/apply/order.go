package apply

import (
	"slices"
	"strings"
	"sync"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/depgraph"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
)

// planOrder is the order of the steps in one plan.
type planOrder struct {
	*depgraph.Order
	// createBeforeDestroy returns the resources that set create_before_destroy, and the dependencies to which it propagates.
	createBeforeDestroy func() *depgraph.Closure
}

// isOrderedType reports whether a check may query the order for a dependency of resourceType.
func isOrderedType(resourceType string) bool {
	prefixes := []string{"aws_ecs_", "aws_lb", "aws_alb", "aws_service_discovery_service"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(resourceType, prefix) })
}

func (a *analyzer) getOrder(input *resource.Input) *planOrder {
	if a.orders[input] == nil {
		var source resource.ReferenceGraph
		if tree := input.ModuleTree(); tree != nil {
			source = tree.ReferenceGraph()
		} else if input.Stack.Configuration != nil {
			source = input.Stack.Configuration
		}
		blockOrder := depgraph.NewOrder(depgraph.New(source), isOrderedType)
		a.orders[input] = &planOrder{blockOrder, sync.OnceValue(func() *depgraph.Closure {
			addresses, complete := input.ModuleTree().ListCreateBeforeDestroy()
			closure := blockOrder.ComputeClosure(addresses)
			closure.IsIncomplete = closure.IsIncomplete || !complete
			return closure
		})}
	}
	return a.orders[input]
}

// isDeletedFirst reports whether Terraform destroys block before it updates the dependents.
func (a *analyzer) isDeletedFirst(block link.Block) unknown.Truth {
	switch {
	case block.CreatesFirst, block.Action == resource.Replace: // the plan has already propagated create_before_destroy
		return unknown.FromBool(!block.CreatesFirst)
	case block.Source == nil, block.Input.ModuleTree() == nil:
		return unknown.Maybe
	}
	order := a.getOrder(block.Input)
	return order.Contains(order.createBeforeDestroy(), block.ConfigAddress()).Not()
}

// hasDependency reports whether the state or the configuration records that dependent depends on deleted.
func (a *analyzer) hasDependency(input *resource.Input, dependent *resource.Object, deleted link.Block) bool {
	address := deleted.ConfigAddress()
	return input == deleted.Input &&
		(slices.Contains(dependent.Dependencies, address) || a.getOrder(input).DependsOn(dependent.ConfigAddress(), address) == unknown.Yes)
}
