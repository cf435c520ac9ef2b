package document

import (
	"cmp"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// documentBuilder holds a document under construction. It has sensitive values, so only its redacted form leaves this package.
type documentBuilder struct {
	live.DocumentBuilder
	*builder
	// revisions are the definitions that the document describes, with their sensitive values.
	revisions []redact.Revision
}

// BuildDocument builds the target's document. It may be called concurrently for different targets.
func (s *AuditTarget) BuildDocument() *redact.Document {
	d := &documentBuilder{builder: s.builder, Service: s.service, ID: arn.Service{Scope: s.Scope}, Document: &model.Document{
		Version: model.Version, Kind: s.Kind, Resource: s.Resource, Name: s.Name, Label: cmp.Or(s.Name, s.Resource) + s.labelSuffix,
		Account: s.Scope.Account, Region: s.Scope.Region, Cluster: s.Cluster, Now: s.builder.data.ReadAt,
		Unknown: map[model.Fact]string{}, Config: s.builder.Config(s),
	}}
	if s.Exists && s.Kind != model.KindScheduledTask { // a service may have the same name
		d.ID.Cluster, d.ID.Name = s.Cluster, s.Name
	}
	if s.service != nil {
		d.Variant = s.service.Kind().Variant
	}
	d.Standard = (s.Kind == model.KindService || s.Kind == model.KindOutsideService) && d.Variant != model.VariantExpress
	if block := s.Block; block != nil {
		d.Tool = block.Input.Stack.Tool
		if block.Input.DescribesChange() {
			d.Plan = &model.Plan{Action: string(cmp.Or(block.Action, resource.Unplanned)), ForcedBy: block.ForcedBy, Reason: block.ActionReason}
			d.addChange(block.Object)
		}
	}
	s.fill(d)
	d.data.Populate(d.DocumentBuilder)
	d.fillFailure()
	var object *resource.Object
	if s.Block != nil {
		object = s.Block.Object
	}
	for _, dependency := range s.ChangedDependencies() {
		if dependency.UncheckedFact != "" {
			d.MarkUnknown("the plan deletes "+dependency.Address+", which its tasks use, and no rule checks that resource type", dependency.UncheckedFact)
		}
	}
	d.Options.Startup.Populate(d.Document, object, d.ID, s.schedule)
	d.Apply.Populate(d.Document, object)
	return d.Redactor.RedactDocument(d.Document, d.Service, d.revisions)
}
