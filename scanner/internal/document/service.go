package document

import (
	"cmp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// runningRevision is the live revision with its unredacted contents, which the document must not contain.
type runningRevision struct {
	revision arn.Revision
	contents *taskdef.Contents
}

func (d *documentBuilder) fillManaged() {
	service := d.Service
	d.Declared.Service = service.Settings
	d.Link = &model.Link{RevisionFrom: service.From, UnknownGroups: service.UnknownGroups, Superseded: service.Superseded}
	d.AlsoManagedBy = service.OtherManagingResources

	var liveRevision runningRevision
	switch {
	case service.Schedule != nil:
		liveRevision = d.fillSchedule()
	case service.Exists:
		liveRevision = d.fillLive()
	case service.CurrentValues() != nil && service.Kind().Path("id") != "":
		d.MarkUnknown("the input does not hold the service's ARN", model.FactService)
	}
	contents := d.fillDeclaredDefinition()
	if contents != nil && liveRevision.contents != nil && liveRevision.revision != service.Revision {
		d.Differences.Definition = taskdef.Compare(contents, liveRevision.contents)
	}
	d.fillSource(liveRevision)
	d.fillGroups()
	before := service.Settings
	if service.Before != nil && service.Before != service.Values {
		before = service.Before.Settings(nil)
	}
	d.compareSettings(before)
	if d.Plan != nil {
		d.fillPlan(before)
		if service.Schedule != nil {
			d.completeSchedulePlan()
		}
	}
}

// fillLive sets Running and Health from the live service, and returns its revision.
func (d *documentBuilder) fillLive() runningRevision {
	lookup := ecs.GetService(d.data, d.ID)
	described, reason := lookup.Value, lookup.Detail
	if described == nil && d.Service != nil && d.Service.IsDeleted {
		described = ecs.NewAbsentService(model.StatusMissing)
	}
	if described == nil {
		d.MarkUnknown(reason, model.FactService)
		return runningRevision{}
	}
	d.Health = new(described.Health)
	if !described.IsActive() {
		return runningRevision{}
	}
	d.Running.Service = new(described.Settings)
	if d.Service != nil {
		d.Health.Stack = ""
		fillRedactedSettings(d.Running.Service, d.Service.Settings)
	}

	liveRevision := runningRevision{revision: described.RunningRevision(d.ID.Scope)}
	if liveRevision.revision.Family == "" {
		if len(described.Settings.TaskSets) > 0 {
			d.MarkUnknown("none of its task sets is PRIMARY, so its running revision is unknown", model.FactRunningDefinition)
		}
		return liveRevision
	}
	d.Running.Definition, liveRevision.contents, reason = d.describeRegistered(liveRevision.revision)
	d.MarkUnknown(reason, model.FactRunningDefinition)
	return liveRevision
}

// fillRedactedSettings copies from declared the settings that a snapshot redacts and that every rule needs. They remain in UnknownSettings.
func fillRedactedSettings(running, declared *model.Service) {
	if len(running.UnknownSettings) == 0 {
		return
	}
	running.Controller, running.Strategy = cmp.Or(running.Controller, declared.Controller), cmp.Or(running.Strategy, declared.Strategy)
	if slices.Contains(running.UnknownSettings, "scheduling_strategy") {
		running.Daemon = declared.Daemon
	}
	running.LoadBalancers = slices.Clone(running.LoadBalancers)
	for i, attachment := range running.LoadBalancers {
		index := slices.IndexFunc(declared.LoadBalancers, func(other model.Attachment) bool { return other.Group == attachment.Group })
		if index >= 0 && (attachment.Port == 0 || attachment.Container == "") {
			running.LoadBalancers[i].Container, running.LoadBalancers[i].Port = declared.LoadBalancers[index].Container, declared.LoadBalancers[index].Port
		}
	}
}

// fillDeclaredDefinition sets Declared.Definition from the input that manages it, or else from AWS.
func (d *documentBuilder) fillDeclaredDefinition() *taskdef.Contents {
	service := d.Service
	if service.Definition != nil {
		return d.fillDeclared(service.Definition)
	}
	reason := service.AmbiguityReason
	var contents *taskdef.Contents
	switch {
	case reason != "":
	case service.Revision.IsKnown():
		d.Declared.Definition, contents, reason = d.describeRegistered(service.Revision)
		if reason != "" {
			reason = "its task definition is not in any input, and " + reason
		}
	case service.Settings.Controller == "EXTERNAL" && service.Revision.Family == "":
	case service.Revision.Family == "":
		reason = "its task definition is unknown, and no resource was found for it; " +
			cmp.Or(service.NoSourceReason, "the HCL was read, but does not show one")
	default:
		reason = "its task definition is not in any input; add the state that manages it"
	}
	d.MarkUnknown(reason, model.FactDeclaredDefinition)
	return contents
}

func (d *documentBuilder) fillSource(liveRevision runningRevision) {
	ignores, known := d.Service.Ignores()
	if !known {
		d.MarkUnknown(d.Service.NoSourceReason, model.FactSource)
		return
	}
	d.Source = &model.Source{ServiceIgnores: ignores, LoadBalancers: d.Service.Configured}
	definition := d.Service.Definition
	if definition == nil {
		return
	}
	if d.Source.DefinitionIgnores, known = definition.Ignores(); !known {
		d.Source.Unevaluated = definition.NoSourceReason
	}
	if definition.Configured == nil || len(definition.Configured.Images()) == 0 {
		if definition.IgnoresContainers {
			d.Source.Unevaluated = definition.UnavailableReason
		}
		return
	}
	d.Source.IgnoredEdits = taskdef.CompareContainers(definition.Configured, definition.Declared.Contents())
	if liveRevision.contents != nil {
		d.Source.IgnoredEditsRunning = taskdef.CompareContainers(definition.Configured, liveRevision.contents)
	}
}
