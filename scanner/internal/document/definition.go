package document

import (
	"cmp"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// fillDeclared sets Declared.Definition from a managed definition, and returns its contents.
func (d *documentBuilder) fillDeclared(definition *link.Definition) *taskdef.Contents {
	revision, contents := definition.Declared.Revision, definition.Declared.Contents()
	registered := ecs.GetDefinition(d.data, revision).Value
	if !contents.IsComplete() && registered != nil { // the input has a hash or a secret, and AWS has the same revision
		contents = registered.Contents()
	}
	described := d.describeDefinition(revision, contents, definition.Input.Stack)
	described.Resource, described.TrackLatest = definition.Address, definition.Values.TrackLatest.IsTrue()
	described.Tags = definition.Values.EffectiveTags(definition.Unknown)
	described.DroppedKeys = definition.DroppedKeys
	if definition.Action.Creates() {
		contents.AddRequest(described, definition.Values.Compatibilities)
	}
	if registered != nil {
		described.Status = registered.Status
	}
	if !described.AllContainers {
		d.MarkUnknown(definition.UnavailableReason, model.FactDeclaredDefinition)
	}
	d.Declared.Definition = described
	return contents
}

// describeRegistered describes a revision that was read from AWS. If its contents are unavailable, it returns only its name and the reason.
func (d *documentBuilder) describeRegistered(revision arn.Revision) (*model.Definition, *taskdef.Contents, string) {
	lookup := ecs.GetDefinition(d.data, revision)
	definition, reason := lookup.Value, lookup.Detail
	if definition == nil {
		nameOnly := &model.Definition{Revision: *model.NewRevision(revision)}
		if lookup.IsNotFound() {
			nameOnly.Status, reason = model.StatusMissing, "AWS no longer has the task definition "+revision.Name()
		}
		return nameOnly, nil, reason
	}
	contents := cmp.Or(d.inventory.FindRegistered(revision), definition.Contents()) // an input has the values that a snapshot redacts
	described := d.describeDefinition(revision, contents, nil)
	described.Status, described.Tags = definition.Status, definition.Tags
	return described, contents, ""
}

// describeDefinition converts contents to the model. owner is the stack whose repositories the placeholders in images refer to.
func (d *documentBuilder) describeDefinition(revision arn.Revision, contents *taskdef.Contents, owner *resource.Stack) *model.Definition {
	d.revisions = append(d.revisions, redact.Revision{Family: revision.Family, Contents: contents})
	described := contents.Describe(func(reference string) model.Image { return d.describeImage(reference, owner) })
	if modelRevision := model.NewRevision(revision); modelRevision != nil {
		described.Revision = *modelRevision
	}
	return described
}
