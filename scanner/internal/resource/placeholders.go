package resource

import (
	"encoding/json/v2"
	"slices"
	"strconv"
	"strings"

	"ecsaudit/internal/unknown"
)

// FillPlaceholders replaces Expressions.After for an instance without source code. It returns the named attributes
// of i.After, with unknown.Placeholder at each path of i.Unknown.
func (i *Instance) FillPlaceholders(names ...string) Attributes {
	var attributes map[string]any
	_ = json.Unmarshal(i.After, &attributes, LenientJSON) // the format has validated it
	selected := map[string]any{}
	for _, name := range names {
		selected[name] = insertPlaceholders(attributes[name], name, i.Unknown)
	}
	encoded, _ := json.Marshal(selected, json.Deterministic(true)) // decoded JSON always encodes
	return Attributes{JSON: encoded}
}

func insertPlaceholders(value any, path string, unknownPaths Paths) any {
	if !unknownPaths.Contains(path) {
		return value
	}
	if slices.Contains(unknownPaths, path) {
		return unknown.Placeholder
	}
	switch typed := value.(type) {
	case []any:
		for index, element := range typed {
			typed[index] = insertPlaceholders(element, path+"."+strconv.Itoa(index), unknownPaths)
		}
	case map[string]any:
		for name, member := range typed {
			typed[name] = insertPlaceholders(member, path+"."+name, unknownPaths)
		}
		for _, unknownPath := range unknownPaths { // a plan omits unknown members
			name, isNested := strings.CutPrefix(unknownPath, path+".")
			first, _, _ := strings.Cut(name, ".")
			if _, exists := typed[first]; isNested && !exists {
				typed[name] = unknown.Placeholder
			}
		}
	default:
		return unknown.Placeholder
	}
	return value
}
