package locate

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/syntax"
)

// traceBlock returns block as an object whose members are its arguments and its lists of nested blocks.
func (t *tracer) traceBlock(scope frame, block *syntax.Block) trace {
	return trace{term: &term{lookupMember: func(name string) trace {
		if attribute := block.Attribute(name); attribute != nil {
			return scope.traceArgument(attribute)
		}
		blocks := block.Blocks(name)
		if len(blocks) == 0 {
			return trace{term: unset}
		}
		list := newCollection(func() *collectionMembers {
			result := &collectionMembers{isList: true}
			for _, nested := range blocks {
				if nested.Dynamic {
					t.expandDynamicBlock(scope, nested, name, result)
				} else {
					result.addMember("", scope.traceRange(nested.Range).appendTrace(t.traceBlock(scope, nested)))
				}
			}
			return result
		})
		list.isBlockList = true
		return scope.traceRange(blocks[0].Range).appendTrace(list)
	}}}
}

// expandDynamicBlock appends the blocks that dynamic generates to destination.
func (t *tracer) expandDynamicBlock(scope frame, dynamic *syntax.Block, name string, destination *collectionMembers) {
	if iterator := dynamic.Attribute("iterator"); iterator != nil {
		name = hcl.ExprAsKeyword(iterator.Expr)
	}
	iterable, content := scope.traceArgument(dynamic.Attribute("for_each")), dynamic.Blocks("content")
	if len(content) == 0 {
		return
	}
	source := t.traceAllMembers(trace{term: iterable.term})
	destination.isIncomplete = destination.isIncomplete || source.isIncomplete
	for _, item := range t.listIterations(iterable, source) {
		element := item.element.trace.markExclusive()
		iterator := newCollection(func() *collectionMembers {
			iteratorAttributes := &collectionMembers{}
			iteratorAttributes.addMember("key", item.key.trace)
			iteratorAttributes.addMember("value", element)
			return iteratorAttributes
		})
		nested := scope.withBinding(name, iterator, func() cty.Value {
			return cty.ObjectVal(map[string]cty.Value{"key": item.key.evaluate(), "value": item.element.evaluate()})
		})
		block := scope.traceRange(dynamic.Range)
		if settings := t.resolveTrace(element); len(t.getMembers(settings).entries) > 0 || scope.isDownloaded { // excludes a constant toggle, such as [1]
			block = block.appendTrace(settings.markExclusive())
		}
		destination.addMember("", block.appendTrace(t.traceBlock(nested, content[0])))
	}
}
