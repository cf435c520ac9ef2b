package terraform

import (
	"encoding/json/jsontext"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"ecsaudit/scanner/internal/resource"
)

// resourceChange is one element of `resource_changes` or `resource_drift`. Its JSON values are in buffers that the next one reuses.
type resourceChange struct {
	resourceHeader
	Module          string `json:"module_address"`
	PreviousAddress string `json:"previous_address"`
	Deposed         string `json:"deposed"`
	Reason          string `json:"action_reason"`
	Change          change `json:"change"`
}

type change struct {
	Actions         tfjson.Actions      `json:"actions"`
	Before          jsontext.Value      `json:"before"`
	After           jsontext.Value      `json:"after"`
	Unknown         mask                `json:"after_unknown"`
	BeforeSensitive mask                `json:"before_sensitive"`
	AfterSensitive  mask                `json:"after_sensitive"`
	ReplacePaths    [][]resource.Scalar `json:"replace_paths"`
}

func (d *reader) decodeChange() (*resourceChange, error) {
	d.scratch = resourceChange{Change: change{Before: d.scratch.Change.Before[:0], After: d.scratch.Change.After[:0]}}
	return &d.scratch, d.Decode(&d.scratch)
}

// readChange reads one element of `resource_changes`.
func (d *reader) readChange() error {
	element, err := d.decodeChange()
	change := &element.Change
	if err != nil || change.Actions == nil {
		return err
	}
	d.changeCount++
	d.stack.DefersReads = d.stack.DefersReads || element.Mode == tfjson.DataResourceMode
	if !d.needsType(element.Mode, element.Type) {
		return nil
	}
	entry := &resource.Entry{Object: element.newObject(element.Module), Deposed: element.Deposed != ""}
	entry.PreviousAddress, entry.ActionReason = element.PreviousAddress, element.Reason
	entry.Action, entry.CreatesFirst = convertActions(change.Actions), change.Actions.CreateBeforeDestroy() || entry.Deposed
	entry.Unknown, entry.Sensitive = resource.Paths(change.Unknown), resource.Paths(append(change.BeforeSensitive, change.AfterSensitive...))
	for _, path := range change.ReplacePaths {
		if len(path) > 0 && !slices.Contains(entry.ForcedBy, string(path[0])) {
			entry.ForcedBy = append(entry.ForcedBy, string(path[0]))
		}
	}
	if !entry.Deposed && entry.Action != resource.Delete && entry.Action != resource.Forget {
		entry.After = cloneValue(change.After)
	}
	// Create includes create-and-forget, which does not modify the old object.
	if entry.Deposed || entry.Action != resource.Create && entry.Action != resource.NoOp {
		entry.Before = cloneValue(change.Before)
	}
	if d.entries = append(d.entries, entry); !entry.Deposed {
		d.planned[entry.Address] = entry.Object
	}
	return nil
}

// cloneValue returns nil if value is empty.
func cloneValue(value jsontext.Value) jsontext.Value { return append(jsontext.Value(nil), value...) }

func (d *reader) readDeferredChange() error {
	d.stack.DeferredCount++
	return d.VisitMember("resource_change", d.readChange)
}

func convertActions(actions tfjson.Actions) resource.Action {
	switch {
	case actions.Replace():
		return resource.Replace
	case slices.Contains(actions, tfjson.ActionCreate):
		return resource.Create
	case actions.Delete():
		return resource.Delete
	case actions.Forget():
		return resource.Forget
	case actions.Read():
		return resource.Read
	case actions.NoOp():
		return resource.NoOp
	}
	return resource.Update // an unrecognised action of a later Terraform counts as a change
}

func (d *reader) readVariables() error {
	d.stack.Variables = map[string]jsontext.Value{}
	return d.VisitMembers(func(name string) error {
		return d.VisitMember("value", func() (err error) {
			d.stack.Variables[name], err = d.ReadRaw()
			return err
		})
	})
}
