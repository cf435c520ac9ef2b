// Package depgraph determines which expression of a Terraform configuration refers to which, without evaluating any.
// It resolves variables, locals and module outputs across module calls, for HCL and for a plan's `configuration`.
//
// As in Terraform's own graph, a node is a block and not an instance. Modules are loaded on demand.
package depgraph

import (
	"slices"
	"strings"

	"ecsaudit/scanner/internal/resource"
)

// Module is the root module or one module call. It is not safe for concurrent use.
type Module struct {
	// Parent is nil for the root module.
	Parent *Module
	// CallName is the label of the module block in Parent.
	CallName string
	// Address has no instance keys, as in "module.a.module.b". It is empty for the root module.
	Address string

	// source is nil if the module cannot be read.
	source   resource.ReferenceGraph
	children map[string]*Module
	// outputNames is sorted, and each name has the prefix "output.". It is nil until listOutputs is called.
	outputNames []string
}

// New returns the root module of source. If source is nil, no module is readable.
func New(source resource.ReferenceGraph) *Module {
	return &Module{source: source, children: map[string]*Module{}}
}

// Child returns the module that m calls as callName.
func (m *Module) Child(callName string) *Module {
	if m.children[callName] == nil {
		child := New(nil)
		child.Parent, child.CallName, child.Address = m, callName, resource.FormatBlockAddress(m.Address, "module."+callName)
		if m.source != nil {
			child.source = m.source.Module(callName)
		}
		m.children[callName] = child
	}
	return m.children[callName]
}

// FindNode returns the module, resource or data source at address, which has no instance keys and is relative to m.
func (m *Module) FindNode(address string) Node {
	for strings.HasPrefix(address, "module.") {
		callName, rest, _ := strings.Cut(strings.TrimPrefix(address, "module."), ".")
		m, address = m.Child(callName), rest
	}
	switch {
	case address == "":
		return Node{Module: m, Kind: ModuleCall}
	case strings.HasPrefix(address, "data."):
		return Node{Module: m, Kind: DataSource, Name: address}
	}
	return Node{Module: m, Kind: Resource, Name: address}
}

// ResolveReferences returns the nodes that references name. block contains the references, and is the scope of `each` and `count`.
func (m *Module) ResolveReferences(block string, references []string) (nodes []Node) {
	for _, reference := range references {
		if names := strings.Split(reference, "."); len(names) > 1 { // a single name is a keyword or a loop variable
			nodes = append(nodes, m.resolveNames(block, names))
		}
	}
	return nodes
}

var kindsByPrefix = map[string]Kind{
	"var": Variable, "local": Local, "output": Output, "path": Builtin, "self": Builtin, "terraform": Builtin,
}

func (m *Module) resolveNames(block string, names []string) Node {
	switch prefix := names[0]; {
	case prefix == "module":
		child := m.Child(names[1])
		if len(names) > 2 { // names[2] may also be an instance key
			if _, isOutput := slices.BinarySearch(child.listOutputs(), "output."+names[2]); isOutput {
				return Node{Module: child, Kind: Output, Name: "output." + names[2]}
			}
		}
		return Node{Module: child, Kind: ModuleCall}
	case prefix == "each" && names[1] == "value":
		return Node{Module: m, Kind: InstanceValue, Name: block}
	case prefix == "each", prefix == "count":
		return Node{Module: m, Kind: InstanceKey, Name: block}
	case prefix == "data":
		return Node{Module: m, Kind: DataSource, Name: strings.Join(names[:min(3, len(names))], ".")}
	default:
		return Node{Module: m, Kind: kindsByPrefix[prefix], Name: prefix + "." + names[1]}
	}
}

func (m *Module) listOutputs() []string {
	if m.outputNames == nil && m.source != nil {
		isOther := func(name string) bool { return !strings.HasPrefix(name, "output.") }
		m.outputNames = append([]string{}, slices.DeleteFunc(m.source.Names(), isOther)...)
		slices.Sort(m.outputNames)
	}
	return m.outputNames
}
