package live

import (
	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/model"
)

// DocumentBuilder holds the model.Document that each step's Populate function writes to.
type DocumentBuilder struct {
	*model.Document
	// Service is nil unless the document describes a service that an input manages.
	Service *link.Service
	// ID identifies the resource in AWS. It is empty if the resource does not exist yet.
	ID arn.Service
	// Data is set by Data.Populate.
	Data *Data
}

// Populate adds every prefetched fact to a document that already has its service, definitions and target groups.
func (d *Data) Populate(builder DocumentBuilder) {
	builder.Data = d
	for _, step := range registeredSteps {
		if step.isOnDemand() {
			continue
		}
		for _, implied := range step.Implies {
			builder.MarkUnknown(builder.Unknown[implied], step.Fact)
		}
		if step.Populate != nil {
			step.Populate(&builder)
		}
	}
}

// HasActiveService reports whether the document describes a service that exists in AWS.
func (b *DocumentBuilder) HasActiveService() bool {
	return b.Running.Service != nil && b.Schedule == nil
}

// MarkNotLoaded marks fact as unknown, because the data lacks a value that it needs.
func (b *DocumentBuilder) MarkNotLoaded(fact model.Fact) {
	b.MarkUnknown(b.Data.ExplainMiss(fact).Detail, fact)
}
