package terraform

import (
	"encoding/json/jsontext"

	tfjson "github.com/hashicorp/terraform-json"

	"ecsaudit/scanner/internal/resource"
)

// resourceDrift is the change that the refresh of a plan detected in one object.
type resourceDrift struct {
	object    *resource.Object
	Actions   tfjson.Actions
	Before    jsontext.Value
	Sensitive resource.Paths
}

// readDrift reads one element of `resource_drift`.
func (d *reader) readDrift() error {
	element, err := d.decodeChange()
	if change := &element.Change; err == nil && element.Deposed == "" && resource.IsRegistered(element.Mode == tfjson.DataResourceMode, element.Type) && change.Actions != nil {
		d.drifted[element.Address] = &resourceDrift{element.newObject(element.Module), change.Actions, cloneValue(change.Before), resource.Paths(change.BeforeSensitive)}
	}
	return err
}

// addDeleted restores the services, definitions and target groups that a refresh-only plan found deleted, and so omits from its prior state. The stored
// state still has them.
func (d *reader) addDeleted() {
	for _, drifted := range d.drifted {
		resourceType := drifted.object.Type
		kind := resource.FindWorkloadKind(resourceType)
		isLinked := kind != nil && kind.StartedBy == "" || resource.IsDefinition(resourceType) || resource.IsTargetGroup(resourceType)
		if drifted.Actions.Delete() && !drifted.object.IsDataSource && isLinked {
			drifted.object.Sensitive = drifted.Sensitive
			d.prior = append(d.prior, &resource.Entry{Object: drifted.object, After: drifted.Before})
		}
	}
}

// mergeDrift sets Recorded and Deleted on each entry that has drifted.
func (d *reader) mergeDrift() {
	for _, entry := range d.entries {
		if drifted := d.drifted[entry.Address]; drifted != nil && !entry.Deposed {
			entry.Recorded, entry.Deleted = drifted.Before, drifted.Actions.Delete()
		}
	}
	d.drifted = nil
}
