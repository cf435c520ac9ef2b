package locate

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// LocateInBlock is like Locate, but does not follow references out of the resource's block.
func (b *Block) LocateInBlock(path, container string) resource.Position {
	target, sourceRange := parseAttributePath(path, container), b.scope.block.Range
	if len(target.names) > 0 && b.scope.block.Attribute(target.names[0]) != nil {
		sourceRange = b.scope.block.Attribute(target.names[0]).NameRange
	}
	if setting, ok := b.findInlineSetting(target); ok {
		sourceRange = setting
	}
	return resource.Position{File: sourceRange.Filename, Line: sourceRange.Start.Line}
}

func (b *Block) findInlineSetting(target attributePath) (hcl.Range, bool) {
	attribute := b.scope.block.Attribute(containerDefinitions)
	if attribute == nil || !target.isInContainer() {
		return hcl.Range{}, false
	}
	return findSetting(attribute.Expr, target.container, target.names[min(1, len(target.names)-1)])
}

// findSetting returns the range of setting in the object literal of container within expression.
func findSetting(expression hcl.Expression, container, setting string) (hcl.Range, bool) {
	native, ok := expression.(hclsyntax.Expression)
	if !ok {
		return hcl.Range{}, false
	}
	var withName, withoutName []map[string]hclsyntax.ObjectConsItem
	_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
		if object, ok := node.(*hclsyntax.ObjectConsExpr); ok {
			items := map[string]hclsyntax.ObjectConsItem{}
			for _, item := range object.Items {
				items[syntax.GetLiteralString(item.KeyExpr)] = item
			}
			if _, isContainer := items["image"]; isContainer {
				switch syntax.GetLiteralString(items["name"].ValueExpr) {
				case container:
					withName = append(withName, items)
				case "":
					withoutName = append(withoutName, items)
				}
			}
		}
		return nil
	})
	if len(withName) == 0 {
		withName = withoutName
	}
	if len(withName) != 1 {
		return hcl.Range{}, false
	}
	for _, key := range []string{setting, "name", "image"} {
		if item, ok := withName[0][key]; ok {
			return item.KeyExpr.Range(), true
		}
	}
	return hcl.Range{}, false
}
