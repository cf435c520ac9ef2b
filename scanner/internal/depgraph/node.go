package depgraph

import (
	"strings"

	"ecsaudit/scanner/internal/resource"
)

// Kind is the kind of a Node. It determines the form of Node.Name.
type Kind int

// The kinds of nodes.
const (
	Resource      Kind = iota // "TYPE.NAME"
	DataSource                // "data.TYPE.NAME"
	Variable                  // "var.NAME"
	Local                     // "local.NAME"
	Output                    // "output.NAME"
	Builtin                   // an attribute of path, self or terraform
	ModuleCall                // all of Node.Module; Name is empty
	Argument                  // Node.Argument of the block Name
	InstanceKey               // each.key or count.index in the block Name
	InstanceValue             // each.value in the block Name
	moduleStart               // the expansion of Node.Module, which precedes everything in it; Name is empty
)

// Node is a block, an argument or a named value in a module. It is comparable.
type Node struct {
	Module   *Module
	Kind     Kind
	Name     string
	Argument string
}

// Address returns the configuration address of the node's block.
func (n Node) Address() string { return resource.FormatBlockAddress(n.Module.Address, n.Name) }

// Type returns the type of a Resource or DataSource.
func (n Node) Type() string {
	resourceType, _, _ := strings.Cut(strings.TrimPrefix(n.Name, "data."), ".")
	return resourceType
}

// SelectArguments returns the nodes of the named arguments of the node's block.
func (n Node) SelectArguments(names ...string) (arguments []Node) {
	for _, name := range names {
		arguments = append(arguments, Node{Module: n.Module, Kind: Argument, Name: n.Name, Argument: name})
	}
	return arguments
}

// ListSources returns the nodes from which the value of n is directly computed.
// A Resource or DataSource has none, since its provider computes its attributes.
func (n Node) ListSources() (sources []Node) {
	module := n.Module
	if module.source == nil {
		return nil
	}
	switch n.Kind {
	case Variable:
		if module.Parent != nil {
			return module.callBlock().SelectArguments(strings.TrimPrefix(n.Name, "var."))
		}
	case Local:
		sources, _ = n.ListReferences()
	case Output:
		return n.SelectArguments("value")
	case InstanceKey, InstanceValue:
		return n.SelectArguments("for_each")
	case ModuleCall:
		return module.ResolveReferences("", module.listOutputs())
	case Argument:
		return module.ResolveReferences(n.Name, module.source.ArgumentReferences(n.Name, n.Argument))
	default:
	}
	return sources
}

// ListReferences returns the nodes to which a block or local refers, depends_on included. complete is false if there may be more.
func (n Node) ListReferences() (nodes []Node, complete bool) {
	if n.Module.source == nil {
		return nil, false
	}
	references, complete := n.Module.source.References(n.Name)
	return n.Module.ResolveReferences(n.Name, references), complete
}

// callBlock returns the module block in m.Parent.
func (m *Module) callBlock() Node { return Node{Module: m.Parent, Name: "module." + m.CallName} }

// Walk calls visit once for each node that is reachable from roots, in depth-first order.
// visit returns the successors of node, which are usually node.ListSources().
func Walk(roots []Node, visit func(node Node) (successors []Node)) {
	visited := map[Node]bool{}
	var walkNodes func(nodes []Node)
	walkNodes = func(nodes []Node) {
		for _, node := range nodes {
			if !visited[node] {
				visited[node] = true
				walkNodes(visit(node))
			}
		}
	}
	walkNodes(roots)
}
