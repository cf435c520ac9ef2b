package terraform

import (
	"encoding/json/jsontext"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"ecsaudit/scanner/internal/resource"
)

// resourceHeader has the identifying members of a resource in the output of `show -json`, for a state or a plan.
type resourceHeader struct {
	Address string              `json:"address"`
	Mode    tfjson.ResourceMode `json:"mode"`
	Type    string              `json:"type"`
	Name    string              `json:"name"`
	Key     resource.Key        `json:"index"`
}

// readValues reads `values` of a state from `show -json`, or of a plan's prior state.
func (d *reader) readValues() error {
	return d.VisitMember("root_module", func() error { return d.readValuesModule(false) })
}

func (d *reader) readValuesModule(child bool) error {
	var address string
	var entries []*resource.Entry
	err := d.VisitMembers(func(name string) error {
		switch name {
		case "address":
			return d.Decode(&address)
		case "resources":
			var scratch valuesResource
			return d.VisitElements(func() error {
				entry, err := d.readValuesResource(&scratch, child)
				if entry != nil {
					entries = append(entries, entry)
				}
				return err
			})
		case "child_modules":
			return d.VisitElements(func() error { return d.readValuesModule(true) })
		}
		return d.Skip()
	})
	for _, entry := range entries { // the module's address may come after its resources
		entry.Module = address
		if !strings.HasPrefix(entry.Address, "module.") || entry.Key.Kind != resource.NoKey && !strings.HasSuffix(entry.Address, "]") {
			// Terraform 0.12 leaves the module and the key out of an address.
			entry.Address = resource.FormatBlockAddress(address, entry.LocalAddress()) + entry.Key.String()
		}
	}
	d.prior = append(d.prior, entries...)
	return err
}

type valuesResource struct {
	resourceHeader
	Deposed   string         `json:"deposed_key"`
	Values    jsontext.Value `json:"values"`
	Sensitive jsontext.Value `json:"sensitive_values"`
	DependsOn []string       `json:"depends_on"`
}

// readValuesResource reads one resource into scratch, whose buffers it reuses. It returns nil if the resource is not needed.
func (d *reader) readValuesResource(scratch *valuesResource, inModule bool) (*resource.Entry, error) {
	*scratch = valuesResource{Values: scratch.Values[:0], Sensitive: scratch.Sensitive[:0]}
	if err := d.Decode(scratch); err != nil || !d.needsType(scratch.Mode, scratch.Type) {
		return nil, err
	}
	if object := d.planned[scratch.Address]; object != nil && scratch.Deposed == "" && strings.HasPrefix(scratch.Address, "module.") == inModule {
		object.Dependencies = scratch.DependsOn // the change has every other field
		return nil, nil
	}
	entry := &resource.Entry{Object: scratch.newObject(""), Deposed: scratch.Deposed != ""}
	entry.Dependencies = scratch.DependsOn
	entry.Sensitive = parseMaskPaths(scratch.Sensitive)
	values := scratch.Values.Clone()
	if len(values) == 0 {
		values = jsontext.Value("{}")
	}
	if scratch.Deposed == "" {
		entry.After = values
	} else {
		entry.Before = values
	}
	return entry, nil
}

func (h resourceHeader) newObject(module string) *resource.Object {
	return &resource.Object{Address: h.Address, Module: module, IsDataSource: h.Mode == tfjson.DataResourceMode, Type: h.Type, Name: h.Name, Key: h.Key}
}
