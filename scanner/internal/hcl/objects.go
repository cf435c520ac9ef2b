package hcl

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// resolveResource resolves the resource or data source name and a prefix of rest from the state or plan, and returns the
// remaining steps.
func (m *moduleInstance) resolveResource(name string, rest hcl.Traversal) (cty.Value, hcl.Traversal) {
	block := m.node.module.Resources[name]
	if block == nil {
		return cty.DynamicVal, nil
	}
	objects := m.indexObjects(name)
	kind := block.KeyKind()
	key, hasInstanceKey := resource.Key{}, true
	if kind != resource.NoKey {
		key, hasInstanceKey = parseInstanceKey(rest, kind)
	}
	if object := objects[key]; hasInstanceKey && object != nil {
		if kind != resource.NoKey {
			rest = rest[1:]
		}
		if attribute, ok := syntax.GetAttributeName(rest, 0); ok {
			return m.evaluateAttribute(object, attribute), rest[1:]
		}
		return m.evaluateObject(object), rest
	}
	if kind == resource.NoKey {
		return m.tree.evaluator.RecordUnknown("%s is not in the input", resource.FormatBlockAddress(m.address, name)), nil
	}
	if blockObjects := m.tree.stack.Objects[resource.FormatBlockAddress(m.address, name)]; !hasInstanceKey && len(rest) > 0 && len(blockObjects) > 0 {
		attribute, _ := syntax.GetAttributeName(rest, 1)
		return cty.DynamicVal.Mark(resource.Origin{Object: blockObjects[0], Attribute: attribute, AnyInstance: true}), nil
	}
	return m.memoize(name, func() cty.Value {
		if keys := m.EvaluateKeys(block, name); keys.IsKnown() && keys.LengthInt() > len(objects) {
			return m.tree.evaluator.RecordUnknown("not all of %s is in the input", resource.FormatBlockAddress(m.address, name))
		}
		instances := make(map[resource.Key]cty.Value, len(objects))
		for key, object := range objects {
			instances[key] = m.evaluateObject(object)
		}
		return collectInstances(kind, instances)
	}), rest
}

func (m *moduleInstance) indexObjects(name string) map[resource.Key]*resource.Object {
	if m.objectsByKey[name] == nil {
		if m.objectsByKey == nil {
			m.objectsByKey = map[string]map[resource.Key]*resource.Object{}
		}
		m.objectsByKey[name] = map[resource.Key]*resource.Object{}
		for _, object := range m.tree.stack.Objects[resource.FormatBlockAddress(m.address, name)] {
			m.objectsByKey[name][object.Key] = object
		}
	}
	return m.objectsByKey[name]
}

func splitAttributes(object *resource.Object) map[string]jsontext.Value {
	var attributes map[string]jsontext.Value
	if json.Unmarshal(object.Attributes, &attributes, resource.LenientJSON) != nil {
		return nil
	}
	return attributes
}

func (m *moduleInstance) evaluateAttribute(object *resource.Object, name string) cty.Value {
	return m.memoize(object.Address+" "+name, func() cty.Value { return m.convertAttribute(object, name, splitAttributes(object)[name]) })
}

func (m *moduleInstance) evaluateObject(object *resource.Object) cty.Value {
	return m.memoize(object.Address+" ", func() cty.Value {
		raw, attributes := splitAttributes(object), map[string]cty.Value{}
		for _, name := range listAttributeNames(object, raw) {
			attributes[name] = m.convertAttribute(object, name, raw[name])
		}
		return cty.ObjectVal(attributes)
	})
}

// listAttributeNames returns sorted names, so that placeholders are allocated deterministically.
func listAttributeNames(object *resource.Object, raw map[string]jsontext.Value) []string {
	names := listSortedKeys(raw)
	for _, path := range object.Unknown {
		name, _, _ := strings.Cut(path, ".")
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (m *moduleInstance) convertAttribute(object *resource.Object, name string, raw jsontext.Value) cty.Value {
	value := cty.DynamicVal
	if len(raw) > 0 || object.Unknown.Contains(name) {
		value = m.newResource(object).evaluateAfter(name, raw, func(string) cty.Value { return cty.DynamicVal })
	}
	if object.Sensitive.Contains(name) {
		value = m.tree.evaluator.MarkSensitive(value)
	} else {
		value = m.tree.evaluator.MarkSensitiveBySchema(object.IsDataSource, object.Type, name, value)
	}
	if object.IsDataSource || resource.IsDefinition(object.Type) || resource.IsValueHolder(object.Type) {
		value = value.Mark(resource.Origin{Object: object, Attribute: name})
	}
	return value
}
