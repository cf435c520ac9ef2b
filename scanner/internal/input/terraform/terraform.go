// Package terraform reads what Terraform and OpenTofu write: a raw state of version 3 or 4, and the
// output of `show -json` for a state or a plan.
package terraform

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"ecsaudit/scanner/internal/input/stream"
	"ecsaudit/scanner/internal/resource"
)

var (
	errBackend = errors.New("it holds backend settings (.terraform/terraform.tfstate), not state; " +
		"scan the root module's directory, or the output of `terraform state pull`")
	errFailedPlan = errors.New("it is a plan that failed, so it shows only part of the change; fix the errors of `terraform plan` and plan again")
	// ErrEncrypted is returned for a file that only OpenTofu, with its keys, can read.
	ErrEncrypted = errors.New("it is encrypted by OpenTofu; scan the root module's directory, " +
		"or the output of `tofu state pull` or `tofu show -json PLANFILE`")
	errPlanLog = errors.New("it is the progress log of `terraform plan -json`, not a plan; " +
		"run `terraform plan -out=tfplan`, then scan tfplan or the output of `terraform show -json tfplan`")
	// ErrOtherCommand is returned for JSON such as that of `terraform providers schema -json`.
	ErrOtherCommand = errors.New("it is the JSON of some other command")
)

type reader struct {
	*stream.Document
	stack   *resource.Stack
	entries []*resource.Entry
	// prior holds a plan's prior state, or the whole of a state from `show -json`.
	prior []*resource.Entry
	// drifted maps an address to its entry of resource_drift.
	drifted map[string]*resourceDrift
	// planned maps an address to its object in resource_changes.
	planned map[string]*resource.Object
	// changeCount counts a plan's changes, including no-ops.
	changeCount int
	scratch     resourceChange
	expressions jsontext.Value
}

// New returns the format for one document.
func New(document *stream.Document) stream.Format {
	return &reader{Document: document, stack: &resource.Stack{Tool: "Terraform"}, drifted: map[string]*resourceDrift{}, planned: map[string]*resource.Object{}}
}

func (d *reader) Sections() map[string]func() error {
	return map[string]func() error{
		"resources":        d.readStateResources,
		"modules":          d.readLegacyModules,
		"values":           d.readValues,
		"prior_state":      func() error { return d.VisitMember("values", d.readValues) },
		"resource_changes": func() error { return d.VisitElements(d.readChange) },
		"resource_drift":   func() error { return d.VisitElements(d.readDrift) },
		"deferred_changes": func() error { return d.VisitElements(d.readDeferredChange) },
		"variables":        d.readVariables,
		"configuration":    d.readConfiguration,
	}
}

func (d *reader) Finish() (*resource.Stack, []*resource.Entry, error) {
	var err error
	switch {
	case d.Has("encrypted_data"):
		err = ErrEncrypted
	case d.Has("@level", "@message", "ui"):
		err = errPlanLog
	case d.Has("format_version"):
		d.stack.DescribesChange = d.Has("planned_values", "resource_changes", "errored")
		err = d.checkShowOutput()
	case d.Has("version") && d.Has("backend", "state_store"):
		err = errBackend
	case d.Has("version") && d.Has("resources", "modules", "lineage") && d.Has("serial", "terraform_version"):
		d.stack.Lineage, d.stack.Serial = string(d.TopLevel["lineage"]), int64(d.TopLevel["serial"].Int())
		err = d.CheckVersion(3, 4, "state", "terraform state pull")
	default:
		return nil, nil, nil
	}
	if d.stack.DescribesChange && d.changeCount == 0 && len(d.prior)+len(d.drifted) > 0 { // a plan does not record its mode
		d.stack.DescribesChange, d.stack.RefreshOnly = false, true
		d.addDeleted()
	}
	d.mergePrior()
	d.mergeDrift()
	return d.stack, d.entries, err
}

func (d *reader) checkShowOutput() error {
	major, _, _ := strings.Cut(string(d.TopLevel["format_version"]), ".")
	emptyState := len(d.TopLevel) == 1 || len(d.TopLevel) == 2 && d.Has("terraform_version")
	switch {
	case major != "0" && major != "1":
		return fmt.Errorf("its format_version is %d.x, and this ecsaudit reads 0.x and 1.x; upgrade ecsaudit", resource.Scalar(major).Int())
	case d.TopLevel["errored"].IsTrue():
		return errFailedPlan
	case !d.stack.DescribesChange && !d.Has("values") && !emptyState:
		return ErrOtherCommand
	}
	return nil
}

// mergePrior adds the data that only the prior state has: dependencies, data sources and unplanned resources.
func (d *reader) mergePrior() {
	for _, entry := range d.prior {
		if object := d.planned[entry.Address]; object != nil {
			if !entry.Deposed {
				object.Dependencies = entry.Dependencies
			}
			continue
		}
		if d.stack.DescribesChange && !entry.Deposed {
			entry.Action = resource.Unplanned
		}
		d.entries = append(d.entries, entry)
	}
	d.prior = nil
}

func (d *reader) needsType(mode tfjson.ResourceMode, resourceType string) bool {
	return d.NeedsType(mode == tfjson.DataResourceMode, resourceType)
}

func newObject(module string, mode tfjson.ResourceMode, resourceType, name string, key resource.Key) *resource.Object {
	object := &resource.Object{Module: module, IsDataSource: mode == tfjson.DataResourceMode, Type: resourceType, Name: name, Key: key}
	object.Address = resource.FormatBlockAddress(module, object.LocalAddress()) + key.String()
	return object
}

// addEntry appends an entry for object. unpack receives raw in the instance's After.
func (d *reader) addEntry(object *resource.Object, deposed bool, raw jsontext.Value, unpack func(*resource.Instance) error) {
	d.entries = append(d.entries, &resource.Entry{Object: object, After: raw, Deposed: deposed, Unpack: unpack})
}
