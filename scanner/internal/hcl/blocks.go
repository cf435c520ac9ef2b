package hcl

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
)

// iteratorScope is the scope in one iteration of a dynamic block.
type iteratorScope struct {
	outer   eval.Scope
	name    string
	element cty.Value
}

// Resolve implements eval.Scope.
func (i iteratorScope) Resolve(reference hcl.Traversal) (cty.Value, hcl.Diagnostics) {
	if reference.RootName() == i.name {
		return eval.Traverse(i.element, reference[1:])
	}
	return i.outer.Resolve(reference)
}

// evaluateMember evaluates the argument or the nested blocks of parent called name. It is null if there is neither. An unknown
// element represents an unknown number of dynamic blocks.
func (r *Resource) evaluateMember(parent *syntax.Block, name string, scope eval.Scope) cty.Value {
	if attribute := parent.Attribute(name); attribute != nil {
		return r.module.tree.evaluator.Evaluate(attribute.Expr, scope)
	}
	var blocks []cty.Value
	for _, block := range parent.Blocks(name) {
		if block.Dynamic {
			blocks = append(blocks, r.expandDynamicBlock(block, name, scope)...)
		} else {
			blocks = append(blocks, r.evaluateBlock(block, scope))
		}
	}
	if len(blocks) == 0 {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return cty.TupleVal(blocks)
}

func (r *Resource) evaluateBlock(block *syntax.Block, scope eval.Scope) cty.Value {
	attributes := map[string]cty.Value{}
	for _, name := range block.MemberNames() {
		attributes[name] = r.evaluateMember(block, name, scope)
	}
	return cty.ObjectVal(attributes)
}

func (r *Resource) expandDynamicBlock(dynamic *syntax.Block, name string, scope eval.Scope) (blocks []cty.Value) {
	if iterator := dynamic.Attribute("iterator"); iterator != nil {
		name = hcl.ExprAsKeyword(iterator.Expr)
	}
	collection, marks := r.evaluateMember(dynamic, "for_each", scope).Unmark()
	content := dynamic.Blocks("content")
	if len(content) == 0 || !collection.IsKnown() || collection.IsNull() || !collection.CanIterateElements() {
		return []cty.Value{cty.DynamicVal}
	}
	delete(marks, eval.Unordered) // the mark applies to the order of the elements, not to their contents
	for key, value := range collection.Elements() {
		element := cty.ObjectVal(map[string]cty.Value{"key": key, "value": value.WithMarks(marks)})
		blocks = append(blocks, r.evaluateBlock(content[0], iteratorScope{scope, name, element}))
	}
	return blocks
}
