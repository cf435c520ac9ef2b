package redact

import (
	"reflect"
	"regexp"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// Attributes lists a resource's sensitive attributes as dotted names, without indexes.
type Attributes []string

var indexPattern = regexp.MustCompile(`\.\d+\b`)

func toAttributes(paths resource.Paths) (attributes Attributes) {
	for _, path := range paths {
		attributes = append(attributes, strings.Replace(indexPattern.ReplaceAllString(path, ""), "tags_all", "tags", 1))
	}
	return attributes
}

// Has reports whether attribute, one of its descendants or one of its ancestors is sensitive.
func (a Attributes) Has(attribute string) bool {
	return resource.Paths(a).Contains(attribute) || taskdef.Settings(a).Covers(attribute)
}

// clearSensitiveFields clears each field in value whose `attribute` tag satisfies isSensitive, and returns those attributes. Tag keys and zero counts
// are kept, because rules test only whether they are empty.
func clearSensitiveFields(value any, isSensitive func(attribute string) bool) (cleared []string) {
	var visit func(reflect.Value)
	visit = func(value reflect.Value) {
		switch value.Kind() {
		case reflect.Pointer:
			visit(value.Elem())
		case reflect.Slice:
			for _, element := range value.Seq2() {
				visit(element)
			}
		case reflect.Struct:
			for field, member := range value.Fields() {
				if !field.IsExported() { // it is never encoded, and may point into a cyclic graph
					continue
				}
				attribute := field.Tag.Get("attribute")
				if attribute == "" && field.Type != reflect.TypeFor[[]model.Container]() {
					visit(member)
				} else if attribute != "" && isSensitive(attribute) && clearField(member) {
					cleared = append(cleared, attribute)
				}
			}
		}
	}
	visit(reflect.ValueOf(value))
	return distinct.Sorted(cleared)
}

func clearField(field reflect.Value) (isCleared bool) {
	switch value := field.Interface().(type) {
	case *model.Tags:
		for key := range optional.Value(value) {
			(*value)[key] = taskdef.RedactedValue
		}
		return false
	case *int:
		if optional.Value(value) == 0 {
			return false
		}
	case string:
		if value == "" {
			return false
		}
	}
	field.SetZero()
	return true
}
