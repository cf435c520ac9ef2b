package document

import (
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// fillStack adds the CloudFormation stack of a service that no input manages, with the revision that it declares.
func (d *documentBuilder) fillStack(liveRevision runningRevision) {
	lookup := ecs.GetOwner(d.data, d.ID)
	owner, reason := lookup.Value, lookup.Detail
	if owner == nil {
		d.MarkUnknown(reason, model.FactStack)
		return
	}
	d.Health.Stack, d.Health.StackStatus = owner.Stack, owner.Status
	revision := owner.DeclaredRevision(d.ID.Scope)
	if !revision.IsKnown() {
		d.MarkUnknown(owner.UnavailableReason, model.FactStack)
		return
	}
	described, contents, reason := d.describeRegistered(revision)
	if d.MarkUnknown(reason, model.FactStack); contents == nil {
		return
	}
	d.Declared.Definition = described
	if liveRevision.contents != nil && liveRevision.revision != revision {
		d.Differences.Definition = taskdef.Compare(contents, liveRevision.contents)
	}
}
