package hcl

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// blockScope is the scope in one instance of a block: the module's scope plus `each` and `count`.
type blockScope struct {
	module *moduleInstance
	block  *syntax.Block
	// name is unique among the blocks of the module.
	name string
	key  resource.Key
}

// Resolve implements eval.Scope.
func (r blockScope) Resolve(reference hcl.Traversal) (cty.Value, hcl.Diagnostics) {
	root := reference.RootName()
	if root != "each" && root != "count" {
		return r.module.Resolve(reference)
	}
	name, ok := syntax.GetAttributeName(reference, 1)
	if !ok || r.key.Kind == resource.NoKey {
		return cty.DynamicVal, nil
	}
	value := convertKeyToValue(r.key)
	if name == "value" {
		element, diagnostics := hcl.Index(r.module.EvaluateKeys(r.block, r.name), value, nil)
		if value = element; diagnostics.HasErrors() { // the HCL no longer has this instance
			value = cty.DynamicVal
		}
	}
	return eval.Traverse(value, reference[2:])
}

// EvaluateKeys implements locate.Instance. The result has no top-level marks.
func (m *moduleInstance) EvaluateKeys(block *syntax.Block, name string) cty.Value {
	return m.memoize("keys of "+name, func() cty.Value {
		if count := block.Attribute("count"); count != nil {
			value, _ := m.tree.evaluator.Evaluate(count.Expr, m).UnmarkDeep()
			return newCountTuple(value)
		}
		forEach := block.Attribute("for_each")
		if forEach == nil {
			return cty.DynamicVal
		}
		value, marks := m.tree.evaluator.Evaluate(forEach.Expr, m).Unmark()
		if !value.IsKnown() || value.IsNull() || !value.CanIterateElements() {
			return cty.DynamicVal
		}
		elements := map[string]cty.Value{}
		for key, element := range value.Elements() {
			text, ok := eval.AsString(key)
			if !ok || unknown.HasPlaceholder(text) {
				return cty.DynamicVal
			}
			elements[text] = element.WithMarks(marks)
		}
		return cty.ObjectVal(elements)
	})
}

func newCountTuple(count cty.Value) cty.Value {
	count, err := convert.Convert(count, cty.Number)
	if err != nil || !count.IsKnown() || count.IsNull() {
		return cty.DynamicVal
	}
	length, _ := count.AsBigFloat().Int64()
	if length < 0 || length > MaxModules {
		return cty.DynamicVal
	}
	return cty.TupleVal(slices.Repeat([]cty.Value{cty.True}, int(length)))
}

func convertKeyToValue(key resource.Key) cty.Value {
	if key.Kind == resource.IndexKey {
		return cty.NumberIntVal(int64(resource.Scalar(key.Text).Int()))
	}
	return cty.StringVal(key.Text)
}

// parseInstanceKey returns the first step of traversal as a known instance key of kind.
func parseInstanceKey(traversal hcl.Traversal, kind resource.KeyKind) (resource.Key, bool) {
	if name, ok := syntax.GetAttributeName(traversal, 0); ok {
		return resource.Key{Kind: kind, Text: name}, kind == resource.NameKey
	}
	if len(traversal) > 0 {
		if index, ok := traversal[0].(hcl.TraverseIndex); ok {
			key, isKnown := resource.NewKey(index.Key)
			return resource.Key{Kind: kind, Text: key.Text}, isKnown && !unknown.HasPlaceholder(key.Text)
		}
	}
	return resource.Key{}, false
}

func hasKey(keys cty.Value, key resource.Key) bool {
	_, diagnostics := hcl.Index(keys, convertKeyToValue(key), nil)
	return !diagnostics.HasErrors()
}

func listSortedKeys[T any](byName map[string]T) []string { return slices.Sorted(maps.Keys(byName)) }

// collectInstances returns instances as a tuple for count, or as an object for for_each.
func collectInstances(kind resource.KeyKind, instances map[resource.Key]cty.Value) cty.Value {
	if kind == resource.NameKey {
		byName := make(map[string]cty.Value, len(instances))
		for key, value := range instances {
			byName[key.Text] = value
		}
		return cty.ObjectVal(byName)
	}
	byIndex := make([]cty.Value, len(instances))
	for i := range byIndex {
		var ok bool
		if byIndex[i], ok = instances[resource.Key{Kind: resource.IndexKey, Text: strconv.Itoa(i)}]; !ok {
			return cty.DynamicVal
		}
	}
	return cty.TupleVal(byIndex)
}
