package document

import (
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// fillFailure adds the revision of the newest failed deployment. It runs after Populate, because no facts are loaded for that revision's images.
func (d *documentBuilder) fillFailure() {
	if d.Running.Service == nil {
		return
	}
	for _, revision := range ecs.ListQuotedRevisions(d.data, d.ID) {
		d.describeRegistered(revision) // registers its secrets for redaction from AWS's messages
	}
	revision, lastGood := ecs.FindFailedRevision(d.data, d.ID)
	if !revision.IsKnown() {
		return
	}
	definition, contents, reason := d.describeRegistered(revision)
	d.FailedRevision = &model.FailedRevision{Definition: definition, LastGood: model.NewRevision(lastGood)}
	d.MarkUnknown(reason, model.FactFailedRevision)
	if contents == nil || !lastGood.IsKnown() {
		return
	}
	_, before, reason := d.describeRegistered(lastGood)
	if d.MarkUnknown(reason, model.FactFailedRevision); before != nil {
		d.FailedRevision.Changes = taskdef.Compare(contents, before)
	}
}
