package terraform

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"ecsaudit/scanner/internal/resource"
)

type legacyInstance struct {
	Attributes map[string]string `json:"attributes"`
}

type legacyResource struct {
	DependsOn []string         `json:"depends_on"`
	Primary   *legacyInstance  `json:"primary"`
	Deposed   []legacyInstance `json:"deposed"`
}

// readLegacyModules reads `modules` of a version 3 state.
func (d *reader) readLegacyModules() error {
	return d.VisitElements(func() error {
		var module struct {
			Path      []string                  `json:"path"`
			Resources map[string]legacyResource `json:"resources"`
		}
		if err := d.Decode(&module); err != nil {
			return err
		}
		var steps []resource.ModuleStep
		for _, name := range module.Path[min(1, len(module.Path)):] { // the first is "root"
			steps = append(steps, resource.ModuleStep{Name: name})
		}
		for name, source := range module.Resources {
			d.addLegacyResource(resource.FormatModuleAddress(steps), name, source)
		}
		return nil
	})
}

// addLegacyResource adds a resource named like "aws_ecs_service.web", "aws_ecs_service.web.2" or "data.aws_region.current".
func (d *reader) addLegacyResource(module, name string, source legacyResource) {
	mode := tfjson.ManagedResourceMode
	if rest, isData := strings.CutPrefix(name, "data."); isData {
		mode, name = tfjson.DataResourceMode, rest
	}
	parts := strings.Split(name, ".")
	if len(parts) < 2 || !d.needsType(mode, parts[0]) {
		return
	}
	var key resource.Key
	if len(parts) > 2 {
		key = resource.Key{Kind: resource.IndexKey, Text: parts[2]}
	}
	object := newObject(module, mode, parts[0], parts[1], key)
	for _, dependency := range source.DependsOn {
		object.Dependencies = append(object.Dependencies, resource.FormatBlockAddress(module, strings.TrimSuffix(dependency, ".*")))
	}
	if source.Primary != nil {
		d.addEntry(object, false, nil, func(entry *resource.Instance) (err error) {
			entry.After, err = expandFlatAttributes(source.Primary.Attributes)
			return err
		})
	}
	for _, deposed := range source.Deposed {
		d.addEntry(new(*object), true, nil, func(entry *resource.Instance) (err error) {
			entry.Before, err = expandFlatAttributes(deposed.Attributes)
			return err
		})
	}
}

// expandFlatAttributes turns attributes such as "load_balancer.914.container_port" into nested JSON.
func expandFlatAttributes(flat map[string]string) (jsontext.Value, error) {
	return json.Marshal(nestAttributes(flat, 0), jsontext.AllowInvalidUTF8(true))
}

// nestAttributes builds one level of flat. The key "#" marks a list, and "%" a map, whose keys may contain dots.
func nestAttributes(flat map[string]string, depth int) any {
	const maxDepth = 16
	if _, isMap := flat["%"]; isMap || depth > maxDepth {
		delete(flat, "%")
		return flat
	}
	object, children := map[string]any{}, map[string]map[string]string{}
	for key, value := range flat {
		name, rest, nested := strings.Cut(key, ".")
		if !nested {
			object[key] = value
			continue
		}
		if children[name] == nil {
			children[name] = map[string]string{}
		}
		children[name][rest] = value
	}
	for name, child := range children {
		object[name] = nestAttributes(child, depth+1)
	}
	if _, isList := object["#"]; !isList {
		return object
	}
	delete(object, "#")
	list := []any{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		list = append(list, object[key])
	}
	return list
}
