package terraform

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"ecsaudit/scanner/internal/resource"
)

// readStateResources reads `resources` of a version 4 state.
func (d *reader) readStateResources() error {
	return d.VisitElements(func() error {
		var module, resourceType, name string
		var mode tfjson.ResourceMode
		var instances []jsontext.Value
		err := d.VisitMembers(func(member string) error {
			switch member {
			case "module":
				return d.Decode(&module)
			case "mode":
				return d.Decode(&mode)
			case "type":
				return d.Decode(&resourceType)
			case "name":
				return d.Decode(&name)
			case "instances":
				if resourceType == "" || d.needsType(mode, resourceType) {
					return d.VisitElements(func() error {
						raw, err := d.ReadRaw()
						instances = append(instances, raw)
						return err
					})
				}
			}
			return d.Skip()
		})
		if !d.needsType(mode, resourceType) {
			return err
		}
		for _, raw := range instances {
			object := newObject(module, mode, resourceType, name, resource.Key{})
			d.addEntry(object, false, raw, unpackInstance)
		}
		return err
	})
}

func unpackInstance(entry *resource.Instance) error {
	var instance struct {
		Key          resource.Key      `json:"index_key"`
		Deposed      string            `json:"deposed"`
		Attributes   jsontext.Value    `json:"attributes"`
		Flat         map[string]string `json:"attributes_flat"`
		Dependencies []string          `json:"dependencies"`
		DependsOn    []string          `json:"depends_on"`
		Sensitive    [][]pathStep      `json:"sensitive_attributes"`
	}
	if err := json.Unmarshal(entry.After, &instance, resource.LenientJSON); err != nil {
		return err
	}
	object := entry.Object
	object.Key = instance.Key
	object.Address += instance.Key.String()
	object.Dependencies = slices.Concat(instance.Dependencies, qualifyDependencies(object.Module, instance.DependsOn))
	for _, steps := range instance.Sensitive {
		object.Sensitive = append(object.Sensitive, formatStatePath(steps))
	}
	var err error
	if entry.After = instance.Attributes; len(entry.After) == 0 {
		entry.After, err = expandFlatAttributes(instance.Flat)
	}
	if instance.Deposed != "" {
		entry.After, entry.Before, entry.Deposed = nil, entry.After, true
	}
	return err
}

// qualifyDependencies converts the module-relative dependencies of old states to absolute addresses.
func qualifyDependencies(module string, dependencies []string) []string {
	for i, dependency := range dependencies {
		dependencies[i] = resource.FormatBlockAddress(module, dependency)
	}
	return dependencies
}
