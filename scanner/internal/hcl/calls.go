package hcl

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// resolveCall resolves module.NAME and a prefix of rest, and returns the remaining steps. It evaluates only the referenced outputs.
func (m *moduleInstance) resolveCall(name string, rest hcl.Traversal) (cty.Value, hcl.Traversal) {
	block := m.node.module.Calls[name]
	if block == nil {
		return cty.DynamicVal, nil
	}
	step := resource.ModuleStep{Name: name}
	if kind := block.KeyKind(); kind != resource.NoKey {
		keys := m.EvaluateKeys(block, "module."+resource.FormatBlockAddress(m.node.callPath, name))
		key, hasInstanceKey := parseInstanceKey(rest, kind)
		if !hasInstanceKey || keys.IsKnown() && !hasKey(keys, key) {
			return m.memoize("module."+name, func() cty.Value { return m.evaluateAllCalls(name, keys) }), rest
		}
		step.Key, rest = key, rest[1:]
	}
	child := m.getChild(step)
	if output, ok := syntax.GetAttributeName(rest, 0); ok {
		return child.evaluateOutput(output), rest[1:]
	}
	return child.evaluateAllOutputs(), rest
}

func (m *moduleInstance) evaluateAllCalls(name string, keys cty.Value) cty.Value {
	if !keys.IsKnown() {
		return cty.DynamicVal
	}
	instances := map[resource.Key]cty.Value{}
	for index := range keys.Elements() {
		key, _ := resource.NewKey(index)
		instances[key] = m.getChild(resource.ModuleStep{Name: name, Key: key}).evaluateAllOutputs()
	}
	return collectInstances(m.node.module.Calls[name].KeyKind(), instances)
}

func (m *moduleInstance) evaluateOutput(name string) cty.Value {
	if m.node.err != nil {
		return m.tree.evaluator.RecordUnknown("%v", m.node.err)
	}
	return m.memoize("output."+name, func() cty.Value {
		block := m.node.module.Outputs[name]
		if block == nil || block.Attribute("value") == nil {
			return cty.DynamicVal
		}
		value := m.tree.evaluator.Evaluate(block.Attribute("value").Expr, m)
		if block.Constant("sensitive") == cty.True {
			return m.tree.evaluator.MarkSensitive(value)
		}
		return value
	})
}

func (m *moduleInstance) evaluateAllOutputs() cty.Value {
	if m.node.err != nil {
		return m.tree.evaluator.RecordUnknown("%v", m.node.err)
	}
	outputs := map[string]cty.Value{}
	for _, name := range listSortedKeys(m.node.module.Outputs) {
		outputs[name] = m.evaluateOutput(name)
	}
	return cty.ObjectVal(outputs)
}

// callScope returns the scope of the arguments in the call of m.
func (m *moduleInstance) callScope() blockScope {
	return blockScope{m.parent, m.node.call, "module." + m.node.callPath, m.key}
}
