package taskdef

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
)

// fieldSet maps a dotted path to a value. Zero values are omitted, so they equal absent ones. It is built by reflection on the SDK types, so that a new
// ECS setting is compared after an SDK upgrade.
type fieldSet map[string]string

// PresenceMarker is the value at the path of a container or volume.
const PresenceMarker = "(present)"

var (
	// orderedLists are the lists in which order is significant.
	orderedLists = []string{"Command", "EntryPoint", "EnvironmentFiles", "DnsServers", "DnsSearchDomains"}
	// significantZero lists the settings for which zero differs from absent.
	significantZero = []string{"Essential", "MaxSwap", "Swappiness", "SoftLimit", "HardLimit"}
)

func flattenFields(task *types.TaskDefinition) fieldSet {
	fields := fieldSet{}
	fields.addStruct("", reflect.ValueOf(task).Elem())
	return fields
}

func (f fieldSet) addStruct(prefix string, object reflect.Value) {
	isNamedUlimit := object.Type() == reflect.TypeFor[types.Ulimit]() && !object.IsZero()
	for i := range object.NumField() {
		// The limits of a ulimit are not pointers, so zero is significant.
		if setting := object.Field(i); (!setting.IsZero() || setting.CanInt() && isNamedUlimit) && setting.CanInterface() {
			name := object.Type().Field(i).Name
			f.addField(prefix+toAPIName(name), name, reflect.Indirect(setting))
		}
	}
}

func (f fieldSet) addField(path, name string, setting reflect.Value) {
	switch typed := setting.Interface().(type) {
	case []types.ContainerDefinition:
		for _, container := range typed {
			f.addNamed(containersPath, container.Name, container)
		}
	case []types.Volume:
		for _, volume := range typed {
			f.addNamed(path, volume.Name, volume)
		}
	case []types.KeyValuePair:
		for _, pair := range typed {
			f.addEntry(path, optional.Value(pair.Name), optional.Value(pair.Value))
		}
	case []types.Secret:
		for _, secret := range typed {
			f.addEntry(path, optional.Value(secret.Name), optional.Value(secret.ValueFrom))
		}
	case map[string]string:
		for key, text := range typed {
			f.addEntry(path, key, text)
		}
	default:
		f.addValue(path, name, setting)
	}
}

func (f fieldSet) addNamed(path string, name *string, object any) {
	path += "." + optional.Value(name)
	f.addStruct(path+".", reflect.ValueOf(object))
	delete(f, path+".name")
	f[path] = PresenceMarker
}

func (f fieldSet) addEntry(path, key, text string) {
	if key != "" {
		f[path+"."+key] = text
	}
}

func (f fieldSet) addValue(path, name string, setting reflect.Value) {
	switch {
	case setting.Kind() == reflect.Interface:
		tag, value := splitUnion(setting.Interface())
		f[path] = tag
		f.addField(path+"."+tag, tag, value)
	case setting.Kind() == reflect.Struct:
		f.addStruct(path+".", setting)
	case setting.Kind() == reflect.Slice:
		if items := formatListItems(setting); len(items) > 0 {
			if !slices.Contains(orderedLists, name) {
				slices.Sort(items)
			}
			f[path] = strings.Join(items, ", ")
		}
	case !setting.IsZero() || slices.Contains(significantZero, name):
		f[path] = fmt.Sprint(setting.Interface())
	}
}

func formatListItems(list reflect.Value) []string {
	var items []string
	for _, item := range list.Seq2() {
		if item.Kind() != reflect.Struct {
			// Escaping distinguishes ["a, b"] from ["a", "b"].
			items = append(items, strings.ReplaceAll(fmt.Sprint(item.Interface()), ",", `\,`))
			continue
		}
		inner := fieldSet{}
		inner.addStruct("", item)
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(inner)) {
			pairs = append(pairs, key+"="+inner[key])
		}
		if len(pairs) > 0 {
			items = append(items, strings.Join(pairs, " "))
		}
	}
	return items
}
