package policy

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"ecsaudit/scanner/model"
)

// condition is a parsed applies_to list. It holds if all of its disjunctions do.
type condition []disjunction

// disjunction holds if any of its paths does.
type disjunction []fieldPath

// fieldPath holds if the field is set or, if negated is true, if it is not.
type fieldPath struct {
	steps   []pathStep
	negated bool
	// expectsFalse requires a boolean field that is present and false.
	expectsFalse bool
}

// pathStep selects a struct field by index, a map entry by key or, if key is empty, every element of a slice or map.
type pathStep struct {
	fieldIndex int
	key        string
}

// newCondition reads entries such as "plan.request or no running.service or target_groups.*.exists is false". In a path, * stands for any element.
func newCondition(entries []string) (condition, error) {
	all := make(condition, len(entries))
	for i, entry := range entries {
		for path := range strings.SplitSeq(entry, " or ") {
			path, negated := strings.CutPrefix(path, "no ")
			path, expectsFalse := strings.CutSuffix(path, " is false")
			steps, err := parsePathSteps(path)
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], fieldPath{steps, negated, expectsFalse})
		}
	}
	return all, nil
}

func parsePathSteps(path string) (steps []pathStep, err error) {
	kind := reflect.TypeFor[model.Document]()
	for name := range strings.SplitSeq(path, ".") {
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		var fields []jsonField
		if kind.Kind() == reflect.Struct {
			fields = listJSONFields(kind)
		}
		switch i := slices.IndexFunc(fields, func(item jsonField) bool { return item.name == name }); {
		case i >= 0:
			steps, kind = append(steps, pathStep{fieldIndex: fields[i].index}), kind.Field(fields[i].index).Type
		case name == model.Element && (kind.Kind() == reflect.Slice || kind.Kind() == reflect.Map):
			steps, kind = append(steps, pathStep{}), kind.Elem()
		case kind.Kind() == reflect.Map && (kind.Key() != reflect.TypeFor[model.Fact]() || model.Facts[model.Fact(name)] != ""):
			steps, kind = append(steps, pathStep{key: name}), kind.Elem()
		default:
			return nil, fmt.Errorf("its METADATA names input.%s, but there is no %s; see docs/input.md", path, name)
		}
	}
	return steps, nil
}

func (c condition) matchesDocument(document *model.Document) bool {
	for _, fields := range c {
		if !slices.ContainsFunc(fields, func(path fieldPath) bool { return path.isSet(reflect.ValueOf(document), path.steps) != path.negated }) {
			return false
		}
	}
	return true
}

// isSet reports whether steps select a non-zero value or a non-empty collection in value. A non-nil pointer to false counts as set.
func (p fieldPath) isSet(value reflect.Value, steps []pathStep) bool {
	switch kind := value.Kind(); {
	case !value.IsValid():
		return false
	case len(steps) == 0 && p.expectsFalse:
		return reflect.Indirect(value).Kind() == reflect.Bool && reflect.Indirect(value).IsZero()
	case len(steps) == 0 && (kind == reflect.Slice || kind == reflect.Map):
		return value.Len() > 0
	case len(steps) == 0:
		return !value.IsZero()
	case kind == reflect.Pointer:
		return p.isSet(value.Elem(), steps)
	case kind == reflect.Struct:
		return p.isSet(value.Field(steps[0].fieldIndex), steps[1:])
	case kind == reflect.Map && steps[0].key != "":
		return p.isSet(value.MapIndex(reflect.ValueOf(steps[0].key).Convert(value.Type().Key())), steps[1:])
	}
	for _, element := range value.Seq2() {
		if p.isSet(element, steps[1:]) {
			return true
		}
	}
	return false
}
