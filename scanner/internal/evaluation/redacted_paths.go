package evaluation

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// redactedPaths holds the model.Field paths at which the redacted document differs from the unredacted one. The value is true if the field was removed,
// and false if it has a placeholder, which a rule can still compare and print.
type redactedPaths map[string]bool

func findRedactedPaths(unredacted, redacted *model.Document) redactedPaths {
	paths := redactedPaths{}
	paths.addDifferences(model.Fields(), reflect.ValueOf(unredacted), reflect.ValueOf(redacted))
	return paths
}

func (r redactedPaths) addDifferences(field *model.Field, unredacted, redacted reflect.Value) {
	if field == nil || reflect.DeepEqual(unredacted.Interface(), redacted.Interface()) { // field is nil if it is not policy input
		return
	}
	switch kind := unredacted.Kind(); {
	case kind == reflect.Pointer && !unredacted.IsNil() && !redacted.IsNil():
		r.addDifferences(field, unredacted.Elem(), redacted.Elem())
	case kind == reflect.Struct:
		for member, value := range unredacted.Fields() {
			name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
			r.addDifferences(field.Children[name], value, redacted.FieldByIndex(member.Index))
		}
	case kind == reflect.Slice && unredacted.Len() == redacted.Len():
		for i := range unredacted.Len() {
			r.addDifferences(field.Children[model.Element], unredacted.Index(i), redacted.Index(i))
		}
	case kind == reflect.Map:
		for key, value := range unredacted.Seq2() {
			if other := redacted.MapIndex(key); other.IsValid() {
				r.addDifferences(field.Children[model.Element], value, other)
			} else {
				r[field.Path] = false
			}
		}
	default:
		isPlaceholder := kind == reflect.String && redacted.Len() > 0 && !strings.Contains(field.Path, ".image.") && !strings.Contains(field.Path, ".tags.")
		r[field.Path] = r[field.Path] || !isPlaceholder
	}
}

// findReadPath returns a redacted path that the custom rule reads, and whether any value that it reads was removed.
func (r redactedPaths) findReadPath(rule *result.Rule) (path string, isRemoved bool) {
	for _, redactedPath := range slices.Sorted(maps.Keys(r)) {
		isMessageOnly := redactedPath == "label" || strings.HasPrefix(redactedPath, "unknown.") || strings.Contains(redactedPath, "unknown_settings")
		if !isMessageOnly && !isRemoved && slices.ContainsFunc(rule.Fields, func(read string) bool {
			return strings.HasPrefix(read+".", redactedPath+".") || strings.HasPrefix(redactedPath, read+".")
		}) {
			path, isRemoved = redactedPath, r[redactedPath]
		}
	}
	return path, isRemoved
}
