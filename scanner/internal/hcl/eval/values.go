package eval

import (
	"math/bits"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/unknown"
)

type mark string

const (
	// Uncertain marks a value that has the marks of both branches of an unknown condition.
	Uncertain mark = "uncertain"
	// sensitive marks an unknown value that replaces a sensitive one.
	sensitive mark = "sensitive"
	// sensitiveCollection marks a collection that is itself sensitive, as opposed to some of its elements.
	sensitiveCollection mark = "sensitive as a whole"
	// Unordered marks a collection whose order depends on the values of its placeholders.
	Unordered mark = "unordered"
)

// toPlaceholder converts an unknown value to a string that is one placeholder.
func toPlaceholder(value cty.Value) cty.Value {
	unmarked, marks := value.Unmark()
	switch {
	case unmarked.IsKnown():
		return value
	case value.HasMark(sensitive):
		delete(marks, sensitive)
		return cty.StringVal(unknown.SensitivePlaceholder).WithMarks(marks)
	}
	return cty.StringVal(unknown.Placeholder).WithMarks(marks)
}

// replaceUnknowns applies toPlaceholder at any depth. Lists become tuples, since the element type may not be string.
func replaceUnknowns(value cty.Value) cty.Value {
	if value.IsWhollyKnown() {
		return value
	}
	unmarked, marks := value.Unmark()
	switch valueType := unmarked.Type(); {
	case !unmarked.IsKnown():
		return toPlaceholder(value)
	case valueType.IsObjectType() || valueType.IsMapType():
		attributes := unmarked.AsValueMap()
		for name, attribute := range attributes {
			attributes[name] = replaceUnknowns(attribute)
		}
		return cty.ObjectVal(attributes).WithMarks(marks)
	}
	elements := unmarked.AsValueSlice()
	for i, element := range elements {
		elements[i] = replaceUnknowns(element)
	}
	return cty.TupleVal(elements).WithMarks(marks)
}

// ConvertPlaceholders replaces each string in value that contains a placeholder with an unknown string, refined as non-null and
// with its known prefix.
func (e *Evaluator) ConvertPlaceholders(value cty.Value) cty.Value {
	hasPlaceholders, isWithinLimit := e.measureValue(value)
	if !isWithinLimit {
		return cty.DynamicVal
	}
	if !hasPlaceholders {
		return value
	}
	converted, _ := cty.Transform(value, func(_ cty.Path, leaf cty.Value) (cty.Value, error) {
		text, ok := AsString(leaf)
		if !ok || !unknown.HasPlaceholder(text) {
			return leaf, nil
		}
		unknownString := cty.UnknownVal(cty.String).Refine().NotNull().StringPrefix(e.getKnownPrefix(text)).NewValue().WithSameMarks(leaf)
		if unknown.MayBeEmpty(text) && unknown.IsTraceable(text) { // a single attribute, which may be null
			unknownString = cty.UnknownVal(cty.String).WithSameMarks(leaf)
		}
		if strings.Contains(text, unknown.SensitivePlaceholder) {
			unknownString = unknownString.Mark(sensitive)
		}
		return unknownString, nil
	})
	return converted
}

// deriveUnknown returns an unknown value that has the marks, including sensitivity, of inputs.
func (e *Evaluator) deriveUnknown(inputs ...cty.Value) cty.Value {
	_, marks := e.ConvertPlaceholders(cty.TupleVal(inputs)).UnmarkDeep()
	return cty.DynamicVal.WithMarks(marks)
}

// AsString returns value if it is a known, non-null string. The string may contain placeholders.
func AsString(value cty.Value) (string, bool) {
	value, _ = value.Unmark()
	if value == cty.NilVal || !value.IsKnown() || value.IsNull() || value.Type() != cty.String {
		return "", false
	}
	return value.AsString(), true
}

// chargeSteps adds the size of value to the step count, and reports whether that is below MaxSteps. Values share structure, so
// a few lines of HCL can describe one of exponential size.
func (e *Evaluator) chargeSteps(value cty.Value) bool {
	_, isWithinLimit := e.measureValue(value)
	return isWithinLimit
}

func (e *Evaluator) measureValue(value cty.Value) (hasPlaceholders, isWithinLimit bool) {
	value, _ = value.Unmark()
	e.steps++
	if text, ok := AsString(value); ok {
		e.steps += len(text) / 16
		hasPlaceholders = unknown.HasPlaceholder(text)
	} else if value.IsKnown() && !value.IsNull() && value.Type() == cty.Number {
		exponent := value.AsBigFloat().MantExp(nil) // formatting 1e9999999 takes minutes
		e.steps += min(exponent*exponent/256, MaxSteps)
	} else if value.IsKnown() && !value.IsNull() && value.CanIterateElements() {
		initialSteps := e.steps
		for key, element := range value.Elements() {
			if e.steps >= MaxSteps {
				break
			}
			name, _ := AsString(key)
			e.steps += len(name) / bytesPerStep
			elementHasPlaceholders, _ := e.measureValue(element)
			hasPlaceholders = hasPlaceholders || elementHasPlaceholders
		}
		if valueType := value.Type(); valueType.IsSetType() && !valueType.ElementType().IsPrimitiveType() { // each iteration sorts the set, and hashes for each comparison
			e.steps += (e.steps - initialSteps) * bits.Len(uint(value.LengthInt()))
		}
	}
	return hasPlaceholders, e.steps < MaxSteps
}
