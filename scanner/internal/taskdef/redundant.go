package taskdef

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

// IsRedundant reports whether the definition has the value of a dropped key at the path where ECS reads it.
// containersJSON is container_definitions as written. getAttributes returns the resource's attributes, and is called
// only for a setting of the task.
func IsRedundant(key model.DroppedKey, containersJSON string, getAttributes func() jsontext.Value) bool {
	containers, _ := decodeUntypedContainers(containersJSON)
	index := slices.IndexFunc(containers, func(container any) bool { return getMember(container, "name") == key.Container })
	if index < 0 {
		return false
	}
	root, path := containers[index], key.ValidLocation
	dropped := formatAtPath(root, key.Path)
	switch {
	case key.ValidLocation == "task":
		var attributes any
		_ = json.Unmarshal(getAttributes(), &attributes) // after an error, there is no value at path
		root, path = normalizeKeys(attributes), normalizeKey(key.Path)
	case key.Nearest != "":
		path = key.Path[:strings.LastIndex(key.Path, ".")+1] + key.Nearest
	}
	return path != "" && unknown.IsTraceable(dropped) && dropped == formatAtPath(root, path)
}

// formatAtPath formats the values at a dotted path of root, through any lists, so that equal settings give equal text.
func formatAtPath(root any, path string) string {
	values := []any{root}
	for name := range strings.SplitSeq(path, ".") {
		var members []any
		for _, value := range values {
			member := getMember(value, name)
			if elements, isList := member.([]any); isList {
				members = append(members, elements...)
			} else {
				members = append(members, member)
			}
		}
		values = members
	}
	return fmt.Sprint(normalizeKeys(values))
}

func normalizeKey(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// normalizeKeys copies value with its keys in lower case and without underscores. It omits empty members.
func normalizeKeys(value any) any {
	switch typed := value.(type) {
	case []any:
		elements := make([]any, len(typed))
		for i, element := range typed {
			elements[i] = normalizeKeys(element)
		}
		return elements
	case map[string]any:
		members := map[string]any{}
		for name, member := range typed {
			if !isEmpty(member) {
				members[normalizeKey(name)] = normalizeKeys(member)
			}
		}
		return members
	}
	return value
}
