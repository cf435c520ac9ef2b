package hcl

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// moduleReferences implements resource.ReferenceGraph for one module. As in Terraform, references are found without evaluation.
type moduleReferences struct {
	tree *Tree
	*moduleNode
}

// ReferenceGraph implements resource.ModuleTree.
func (t *Tree) ReferenceGraph() resource.ReferenceGraph { return moduleReferences{t, t.root} }

func (m moduleReferences) Names() []string {
	names := slices.Collect(maps.Keys(m.module.Resources))
	for name := range m.module.Calls {
		names = append(names, "module."+name)
	}
	for name := range m.module.Outputs {
		names = append(names, "output."+name)
	}
	return names
}

func (m moduleReferences) References(name string) (references []string, complete bool) {
	block := m.module.FindBlock(name)
	switch {
	case block == nil: // a local, or an undeclared name such as the iterator of a dynamic block
		return m.ArgumentReferences(name, ""), true
	case strings.HasPrefix(name, "module."):
		return slices.Concat(listDependsOn(block), m.ArgumentReferences(name, "count"), m.ArgumentReferences(name, "for_each")), true
	}
	return append(formatTraversals(block.References()), listDependsOn(block)...), true
}

func (m moduleReferences) ArgumentReferences(block, argument string) []string {
	return listArgumentReferences(m.module.FindArgument(block, argument))
}

func (m moduleReferences) Module(call string) resource.ReferenceGraph {
	if child := m.tree.loadChild(m.moduleNode, call); child.err == nil {
		return moduleReferences{m.tree, child}
	}
	return nil
}

func listArgumentReferences(argument *hcl.Attribute) []string {
	if argument == nil {
		return nil
	}
	return formatTraversals(argument.Expr.Variables())
}

// listDependsOn returns the addresses in depends_on, including the quoted ones of JSON syntax and Terraform 0.11.
func listDependsOn(block *syntax.Block) []string {
	argument := block.Attribute("depends_on")
	references := listArgumentReferences(argument)
	if argument == nil {
		return nil
	}
	if list, isList := syntax.ToNative(argument.Expr).(*hclsyntax.TupleConsExpr); isList {
		for _, element := range list.Exprs {
			if !syntax.ContainsFor(element) {
				value, _ := element.Value(nil) // an unquoted reference is an error here
				if text, isQuoted := eval.AsString(value); isQuoted {
					references = append(references, resource.StripInstanceKeys(text))
				}
			}
		}
	}
	return references
}

func formatTraversals(traversals []hcl.Traversal) []string {
	references := make([]string, len(traversals))
	for i, traversal := range traversals {
		references[i] = strings.Join(syntax.ListTraversalNames(traversal), ".")
	}
	return references
}

// ListCreateBeforeDestroy implements resource.ModuleTree.
func (t *Tree) ListCreateBeforeDestroy() (addresses []string, complete bool) {
	return t.listResources(func(_ string, block *syntax.Block) bool {
		return slices.ContainsFunc(block.Blocks("lifecycle"), hasCreateBeforeDestroy)
	})
}

// listResources returns the configuration addresses of the resources in all modules for which matches returns true.
// complete is false if a module cannot be read.
func (t *Tree) listResources(matches func(resourceType string, block *syntax.Block) bool) (addresses []string, complete bool) {
	complete = true
	t.walkModules(t.root, func(module *moduleNode) {
		if module.err != nil {
			complete = false
			return
		}
		prefix := ""
		if module.callPath != "" {
			prefix = "module." + strings.ReplaceAll(module.callPath, ".", ".module.")
		}
		for name, block := range module.module.Resources {
			if resourceType, _, _ := strings.Cut(name, "."); matches(resourceType, block) {
				addresses = append(addresses, resource.FormatBlockAddress(prefix, name))
			}
		}
	})
	return addresses, complete
}

func hasCreateBeforeDestroy(lifecycle *syntax.Block) bool {
	value := lifecycle.Constant("create_before_destroy")
	return value != cty.NilVal && !value.RawEquals(cty.False)
}
