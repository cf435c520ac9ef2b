package taskdef

import (
	"cmp"
	"encoding/json/v2"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/spelling"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

// Keys holds the valid keys of a JSON object, indexed by lower-case name. A nil Keys accepts any key.
type Keys map[string]Key

// Key is a JSON key of the ECS API.
type Key struct {
	Name string
	// Children are the keys of its value, or of the elements of its value.
	Children Keys
	// Recent is true for a key that some provider versions still in use do not support.
	Recent bool
}

// ContainerKeys returns the keys of types.ContainerDefinition, into which the provider decodes.
var ContainerKeys = sync.OnceValue(func() Keys { return buildKeys(reflect.TypeFor[types.ContainerDefinition]()) })

var taskKeys = sync.OnceValue(func() Keys { return buildKeys(reflect.TypeFor[types.TaskDefinition]()) })

func buildKeys(valueType reflect.Type) Keys {
	for valueType.Kind() == reflect.Pointer || valueType.Kind() == reflect.Slice {
		valueType = valueType.Elem()
	}
	keys := Keys{}
	for _, member := range unionMembers[valueType] {
		tag, value := splitUnion(reflect.New(member).Interface())
		keys[strings.ToLower(tag)] = Key{Name: tag, Children: buildKeys(value.Type())}
	}
	if len(keys) > 0 {
		return keys
	}
	if valueType.Kind() != reflect.Struct {
		return nil
	}
	for field := range valueType.Fields() {
		if field.IsExported() {
			recent := slices.Contains([]string{"CredentialSpecs", "RestartPolicy", "VersionConsistency"}, field.Name)
			keys[strings.ToLower(field.Name)] = Key{toAPIName(field.Name), buildKeys(field.Type), recent}
		}
	}
	return keys
}

// FindDroppedKeys lists the keys in the containers JSON configured that the provider does not send to ECS. recorded is the provider's output for some
// version of configured, so its keys count as supported. isCurrent is true if recorded corresponds to this version.
func FindDroppedKeys(configured, recorded string, isCurrent bool) (dropped []model.DroppedKey, readable bool) {
	containers, readable := decodeUntypedContainers(configured)
	recordedContainers, _ := decodeUntypedContainers(recorded)
	var known []string
	for _, container := range recordedContainers {
		ContainerKeys().visitUnknownKeys("", container, func(key model.DroppedKey) { known = append(known, strings.ToLower(key.Path)) })
	}
	for _, container := range containers {
		name, _ := getMember(container, "name").(string)
		addDropped := func(key model.DroppedKey) {
			key.Container = cmp.Or(unknown.FormatPlaceholders(name), "without a name")
			if !slices.Contains(known, strings.ToLower(key.Path)) && !slices.Contains(dropped, key) {
				dropped = append(dropped, key)
			}
		}
		ContainerKeys().visitUnknownKeys("", container, addDropped)
		if index := slices.IndexFunc(recordedContainers, func(other any) bool { return getMember(other, "name") == name }); isCurrent && index >= 0 {
			visitUnsupportedKeys(container, recordedContainers[index], addDropped)
		}
	}
	return dropped, readable
}

func decodeUntypedContainers(text string) (containers []any, readable bool) {
	err := json.Unmarshal([]byte(unknown.QuoteBarePlaceholders(text)), &containers, providerDecodeOptions)
	return containers, err == nil
}

// getMember looks up key case-insensitively. It returns nil if object is not a JSON object.
func getMember(object any, key string) any {
	members, _ := object.(map[string]any)
	for name, member := range members {
		if strings.EqualFold(name, key) {
			return member
		}
	}
	return nil
}

func visitUnsupportedKeys(configured, recordedContainers any, visit func(model.DroppedKey)) {
	members, _ := configured.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		text, _ := members[name].(string)
		if ContainerKeys()[strings.ToLower(name)].Recent && !unknown.HasPlaceholder(text) && getMember(recordedContainers, name) == nil {
			visit(model.DroppedKey{Path: name, OldProvider: true, Empty: isEmpty(members[name])})
		}
	}
}

// visitUnknownKeys calls visit for each key in configured, at any depth, that is not in k.
func (k Keys) visitUnknownKeys(path string, configured any, visit func(model.DroppedKey)) {
	if k == nil {
		return
	}
	switch typed := configured.(type) {
	case []any:
		for _, element := range typed {
			k.visitUnknownKeys(path, element, visit)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(typed)) {
			if key, known := k[strings.ToLower(name)]; known {
				key.Children.visitUnknownKeys(path+key.Name+".", typed[name], visit)
			} else if !unknown.HasPlaceholder(name) {
				key := k.suggestKey(name, path == "")
				key.Path, key.Empty, key.NearestSet = path+name, isEmpty(typed[name]), getMember(typed, key.Nearest) != nil
				visit(key)
			}
		}
	}
}

// suggestKey returns the likely intended key for name: the same name in another case style or at another path, or else the closest spelling.
func (k Keys) suggestKey(name string, isTopLevel bool) model.DroppedKey {
	normalized := strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))
	if key, known := k[normalized]; known {
		return model.DroppedKey{Nearest: key.Name}
	}
	if _, isTaskKey := taskKeys()[normalized]; isTaskKey && isTopLevel {
		return model.DroppedKey{ValidLocation: "task"}
	}
	if paths := ContainerKeys().findKeyPaths(normalized); len(paths) == 1 {
		return model.DroppedKey{ValidLocation: paths[0]}
	}
	return model.DroppedKey{Nearest: k[spelling.FindClosest(normalized, slices.Sorted(maps.Keys(k)))].Name}
}

func (k Keys) findKeyPaths(normalized string) (paths []string) {
	for name, key := range k {
		if name == normalized {
			paths = append(paths, key.Name)
		}
		for _, inner := range key.Children.findKeyPaths(normalized) {
			paths = append(paths, key.Name+"."+inner)
		}
	}
	return paths
}

func isEmpty(configured any) bool {
	switch typed := configured.(type) {
	case []any:
		return len(typed) == 0
	case map[string]any:
		return len(typed) == 0
	}
	return configured == nil || configured == ""
}
