package depgraph

import (
	"math/big"

	"ecsaudit/internal/unknown"
)

// Order is the partial order in which Terraform applies the blocks of a configuration.
// It computes the transitive dependencies of each node once, on demand.
type Order struct {
	root      *Module
	isTracked func(resourceType string) bool
	// bitIndexes maps each tracked node that has been visited to its index in Closure.bits.
	bitIndexes map[Node]int
	closures   map[Node]*Closure
}

// Closure is a set of nodes and their transitive dependencies.
type Closure struct {
	bits big.Int
	// IsIncomplete is true if there may be more dependencies.
	IsIncomplete bool
}

func (c *Closure) addAll(other *Closure) {
	c.bits.Or(&c.bits, &other.bits)
	c.IsIncomplete = c.IsIncomplete || other.IsIncomplete
}

// NewOrder returns the order of the configuration at root. Closures contain only modules and the resources
// for which isTracked returns true, which keeps them small.
func NewOrder(root *Module, isTracked func(resourceType string) bool) *Order {
	return &Order{root: root, isTracked: isTracked, bitIndexes: map[Node]int{}, closures: map[Node]*Closure{}}
}

// DependsOn reports whether Terraform finishes dependency before it starts dependent. Both are configuration addresses.
// A module depends on the dependencies of all its blocks, and is a dependency if any of its blocks is.
func (o *Order) DependsOn(dependent, dependency string) unknown.Truth {
	return o.Contains(o.visitNode(o.root.FindNode(dependent)), dependency)
}

// ComputeClosure returns the closure of the blocks at addresses.
func (o *Order) ComputeClosure(addresses []string) *Closure {
	closure := &Closure{}
	for _, address := range addresses {
		closure.addAll(o.visitNode(o.root.FindNode(address)))
	}
	return closure
}

// Contains reports whether closure contains the module or tracked resource at address.
func (o *Order) Contains(closure *Closure, address string) unknown.Truth {
	node := o.root.FindNode(address)
	if node.Kind == ModuleCall {
		node.Kind = moduleStart
	}
	if index, isVisited := o.bitIndexes[node]; isVisited && closure.bits.Bit(index) == 1 {
		return unknown.Yes
	}
	if closure.IsIncomplete {
		return unknown.Maybe
	}
	return unknown.No
}

func (o *Order) visitNode(node Node) *Closure {
	if cached := o.closures[node]; cached != nil {
		return cached
	}
	o.closures[node] = &Closure{IsIncomplete: true} // the result within a cycle, which is an invalid configuration
	dependencies, complete := node.listDependencies()
	closure := &Closure{IsIncomplete: !complete}
	if node.Kind == moduleStart || node.Kind == Resource && o.isTracked(node.Type()) {
		index := len(o.bitIndexes)
		o.bitIndexes[node] = index
		closure.bits.SetBit(&closure.bits, index, 1)
	}
	for _, dependency := range dependencies {
		closure.addAll(o.visitNode(dependency))
	}
	o.closures[node] = closure
	return closure
}

// listDependencies returns the nodes that Terraform finishes directly before n.
func (n Node) listDependencies() (dependencies []Node, complete bool) {
	enclosing, complete := n.Module, n.Module.source != nil
	switch n.Kind {
	case InstanceKey, InstanceValue, Builtin: // the block itself depends on its for_each or count
		return nil, true
	case moduleStart:
		var callComplete bool
		dependencies, callComplete = n.Module.callBlock().ListReferences()
		enclosing, complete = n.Module.Parent, complete && callComplete
	case ModuleCall:
		if complete {
			dependencies = n.Module.ResolveReferences("", n.Module.source.Names())
		}
	case Variable, Argument:
		dependencies = n.ListSources()
	default:
		dependencies, complete = n.ListReferences()
	}
	if enclosing.Parent != nil {
		dependencies = append(dependencies, Node{Module: enclosing, Kind: moduleStart})
	}
	return dependencies, complete
}
