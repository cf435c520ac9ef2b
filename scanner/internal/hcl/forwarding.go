package hcl

import (
	"ecsaudit/scanner/internal/depgraph"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// listenerReferences is the set of resources to which listeners refer, directly or through named values.
// It is computed without evaluation, so it is a superset of the target groups to which they forward.
type listenerReferences struct {
	addresses map[string]bool
	// complete is false if a module, which might declare a listener, cannot be read.
	complete bool
}

// HasForwardingListener implements resource.ListenerFinder.
func (r *Resource) HasForwardingListener() *bool {
	tree := r.module.tree
	if tree.listenerReferences == nil {
		tree.listenerReferences = tree.findListenerReferences()
	}
	isReferenced := tree.listenerReferences.addresses[r.object.ConfigAddress()]
	if !isReferenced && !tree.listenerReferences.complete {
		return nil
	}
	return &isReferenced
}

func (t *Tree) findListenerReferences() *listenerReferences {
	listeners, complete := t.listResources(func(resourceType string, _ *syntax.Block) bool { return resource.IsListener(resourceType) })
	var roots []depgraph.Node
	for _, address := range listeners {
		references, _ := t.graph.FindNode(address).ListReferences()
		roots = append(roots, references...)
	}
	addresses := map[string]bool{}
	depgraph.Walk(roots, func(node depgraph.Node) []depgraph.Node {
		if node.Kind == depgraph.Resource {
			addresses[node.Address()] = true
		}
		if node.Kind == depgraph.Output { // all outputs of a referenced module count, so that an exported group is not reported
			return append(node.ListSources(), depgraph.Node{Module: node.Module, Kind: depgraph.ModuleCall})
		}
		return node.ListSources()
	})
	return &listenerReferences{addresses, complete}
}
