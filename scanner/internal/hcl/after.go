package hcl

import (
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/resource"
)

// After implements resource.Expressions.
func (r *Resource) After(names ...string) resource.Attributes {
	evaluator, raw := r.module.tree.evaluator, splitAttributes(r.object)
	if len(names) == 0 {
		names = listAttributeNames(r.object, raw)
	}
	var after resource.Attributes
	values := map[string]cty.Value{}
	onComputed := func(path string) cty.Value {
		after.Computed = append(after.Computed, path)
		return cty.NullVal(cty.DynamicPseudoType)
	}
	for _, name := range names {
		evaluator.Run(func() {
			evaluator.WithSensitiveValues(func() { values[name] = r.evaluateAfter(name, raw[name], onComputed) })
		})
	}
	after.JSON = eval.EncodeJSON(cty.ObjectVal(values))
	return after
}

// evaluateAfter returns the attribute name after the apply. onComputed supplies each part that the provider computes.
func (r *Resource) evaluateAfter(name string, raw jsontext.Value, onComputed func(path string) cty.Value) cty.Value {
	planned := insertUnknowns(eval.DecodeAttribute(raw), name, r.object.Unknown)
	if !r.object.Unknown.Contains(name) {
		return planned
	}
	if value, ok := r.deriveAttribute(name); ok {
		return value
	}
	// The origins of this attribute do not propagate to the expressions that refer to it.
	configured, marks := r.evaluateMember(r.block, name, r.blockScope).UnmarkDeep()
	value := fillUnknowns(planned, configured, name, onComputed)
	text, isString := eval.AsString(value)
	switch isUnknown := !isString || !unknown.IsTraceable(text); {
	case planned.IsKnown():
	case configured.IsNull() && isStringAttribute(name), isUnknown && resource.IsIdentifier(name):
		return cty.StringVal(r.module.tree.allocatePlaceholder(r.object, name))
	case !isString: // it may be a set, whose order in the HCL is arbitrary
		value = value.Mark(eval.Unordered)
	}
	if eval.IsSensitive(cty.DynamicVal.WithMarks(marks)) {
		return r.module.tree.evaluator.MarkSensitive(value)
	}
	return value
}

func (t *Tree) allocatePlaceholder(object *resource.Object, attribute string) string {
	if attribute == "repository_url" && object.Type == "aws_ecr_repository" && !object.IsDataSource {
		return unknown.NewRepositoryPlaceholder(slices.IndexFunc(resource.Repositories.List(t.stack),
			func(repository *resource.Resource[resource.Repository]) bool { return repository.Object == object }))
	}
	return t.references.AllocatePlaceholder(resource.Reference{Object: object, Attribute: attribute})
}

// insertUnknowns sets each of unknownPaths in value to an unknown value. A plan has null or nothing there.
func insertUnknowns(value cty.Value, path string, unknownPaths resource.Paths) cty.Value {
	switch valueType := value.Type(); {
	case !unknownPaths.Contains(path):
		return value
	case slices.Contains(unknownPaths, path), value.IsNull():
	case valueType.IsTupleType():
		elements := value.AsValueSlice()
		for i, element := range elements {
			elements[i] = insertUnknowns(element, path+"."+strconv.Itoa(i), unknownPaths)
		}
		return cty.TupleVal(elements)
	case valueType.IsObjectType():
		attributes := map[string]cty.Value{}
		for name, attribute := range value.AsValueMap() {
			attributes[name] = insertUnknowns(attribute, path+"."+name, unknownPaths)
		}
		for _, unknownPath := range unknownPaths {
			name, isNested := strings.CutPrefix(unknownPath, path+".")
			if first, _, _ := strings.Cut(name, "."); isNested && !valueType.HasAttribute(first) {
				attributes[name] = cty.DynamicVal
			}
		}
		return cty.ObjectVal(attributes)
	}
	return cty.DynamicVal
}

// fillUnknowns replaces the unknown parts of planned with the corresponding parts of configured.
func fillUnknowns(planned, configured cty.Value, path string, onComputed func(string) cty.Value) cty.Value {
	switch {
	case planned.IsWhollyKnown():
		return planned
	case !planned.IsKnown() && configured.IsNull():
		return onComputed(path)
	case !planned.IsKnown():
		return configured
	case planned.Type().IsObjectType():
		attributes := planned.AsValueMap()
		for _, name := range listSortedKeys(attributes) {
			attributes[name] = fillUnknowns(attributes[name], getBlockAttribute(configured, name), path+"."+name, onComputed)
		}
		return cty.ObjectVal(attributes)
	}
	elements := planned.AsValueSlice()
	matches, _, _ := matchElements(elements, listElements(configured))
	for i, match := range matches {
		elements[i] = fillUnknowns(elements[i], match, path+"."+strconv.Itoa(i), onComputed)
	}
	return cty.TupleVal(elements)
}
