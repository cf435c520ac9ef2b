package document

import (
	"cmp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

func (d *documentBuilder) fillPlan(before *model.Service) {
	service := d.Service
	plan, scope := d.Plan, service.ID.Scope
	plan.DestroyedAs, plan.SetsRevision, plan.DefersReads = service.DestroyedAs, service.SetsRevision(), service.Input.Stack.DefersReads
	plan.SetsTaskSets, plan.Deployment = service.SetsTaskSets, service.ClassifyDeployment(d.Running.Service)
	plan.Deregistered, plan.FoundDeleted = service.Deregistration, service.Deleted && service.Action == resource.Create
	plan.Request = service.Request
	plan.SetsLoadBalancers = service.Action.Creates() || service.Unknown.Contains("load_balancer")
	if service.SetsTaskSets {
		d.markChanged(false)
	}
	for _, group := range d.TargetGroups {
		if group.Planned != "" {
			d.markChanged(false)
		}
	}
	for _, group := range service.Groups {
		d.addChange(group.Object)
	}

	var refreshed arn.Revision
	if service.Before != nil {
		plan.Before = before
		plan.SetsLoadBalancers = plan.SetsLoadBalancers || !slices.Equal(plan.Before.LoadBalancers, service.Settings.LoadBalancers)
		refreshed = arn.ParseRevision(service.Before.TaskDefinition, scope)
	}
	if service.Recorded != nil {
		if recorded := arn.ParseRevision(service.Recorded.TaskDefinition, scope); recorded != refreshed {
			plan.RecordedRevision = model.NewRevision(recorded)
		}
	}
	if plan.SetsRevision {
		d.fillRevisionChange(refreshed)
	}

	definition := service.Definition
	if definition == nil {
		return
	}
	d.addChange(definition.Object)
	plan.Registers = definition.Action.Creates()
	if refreshed := definition.Refreshed; refreshed != nil && service.HasInline() {
		plan.Found = d.describeDefinition(refreshed.Revision, refreshed.Contents(), nil)
	}
	if previous := definition.Previous; previous != nil {
		plan.Previous = d.describeDefinition(previous.Revision, previous.Contents(), nil)
		plan.Changes = taskdef.Compare(definition.Declared.Contents(), previous.Contents())
	}
}

// addChange sets Plan.Changed if the plan changes object.
func (d *documentBuilder) addChange(object *resource.Object) {
	if object.Action.Changes() {
		d.markChanged(object.TagsOnly)
	}
}

func (d *documentBuilder) markChanged(tagsOnly bool) {
	d.Plan.TagsOnly = tagsOnly && (d.Plan.TagsOnly || !d.Plan.Changed)
	d.Plan.Changed = true
}

// fillRevisionChange describes the service's revision before the apply, and the status of the one after it.
func (d *documentBuilder) fillRevisionChange(refreshed arn.Revision) {
	service := d.Service
	plan := d.Plan
	if contents := d.inventory.FindRegistered(refreshed); contents != nil {
		plan.Found = d.describeDefinition(refreshed, contents, nil)
	}
	target := arn.ParseRevision(service.Values.TaskDefinition, service.ID.Scope)
	if !target.IsKnown() {
		return
	}
	lookup := ecs.GetDefinition(d.data, target)
	registered, reason := lookup.Value, lookup.Detail
	if plan.TargetUnreadable = reason; !lookup.IsUnavailable() {
		plan.TargetStatus = cmp.Or(registered, &ecs.Definition{Status: model.StatusMissing}).Status
	}
}

// Workload returns the managed service or scheduled task, or nil if there is none after the apply.
func (s *AuditTarget) Workload() *link.Service {
	if s.Kind == model.KindDestroyedService {
		return nil
	}
	return s.service
}

// IsChanged reports whether a plan changes the resource or one of its dependencies. It builds no document.
func (s *AuditTarget) IsChanged() bool {
	var object *resource.Object
	if s.Block != nil {
		object = s.Block.Object
	}
	if object != nil && object.Action.Changes() || s.Definition != nil && s.Definition.Action.Changes() {
		return true
	}
	if len(s.ChangedDependencies()) > 0 {
		return true
	}
	b, id := s.builder, arn.Service{Scope: s.Scope, Cluster: s.Cluster, Name: s.Name}
	var groups []string
	if service := s.service; service != nil {
		if service.SetsTaskSets || service.Schedule != nil && service.Schedule.Planned || slices.ContainsFunc(service.Groups, func(group *link.Group) bool { return group.Action.Changes() }) {
			return true
		}
		groups = service.Settings.Groups()
	}
	if live := ecs.GetService(b.data, id).Value; live.IsActive() && s.Kind != model.KindScheduledTask {
		groups = append(groups, live.Settings.Groups()...)
	}
	effects := &model.Document{Plan: &model.Plan{}, Unknown: map[model.Fact]string{}}
	b.Startup.Populate(effects, object, id, link.ScheduleID{})
	b.Apply.Populate(effects, object)
	return slices.ContainsFunc(groups, b.isDestroyedGroup) || len(effects.Plan.Deletions)+len(effects.Plan.Traffic) > 0 || requiresPlannedResource(effects.Startup)
}

// ChangedDependencies lists the resources outside the start-up checks that a plan changes and that the workload's next task uses.
func (s *AuditTarget) ChangedDependencies() []link.Dependency {
	service, b := s.Workload(), s.builder
	if service == nil || b.dependencies.IsEmpty() {
		return nil
	}
	var contents *taskdef.Contents
	if service.Definition != nil {
		contents = service.Definition.Declared.Contents()
	}
	if live := ecs.GetService(b.data, service.ID).Value; service.Exists && live.IsActive() && !service.SetsRevision() {
		if running := ecs.GetDefinition(b.data, live.RunningRevision(service.ID.Scope)).Value; running != nil {
			contents = running.Contents()
		}
	}
	return b.dependencies.FindChanged(service, contents)
}

func requiresPlannedResource(startup *model.Startup) bool {
	if startup == nil {
		return false
	}
	for _, list := range startup.GroupRequirementsByFact() {
		if slices.ContainsFunc(*list, func(requirement model.Requirement) bool { return requirement.Planned }) {
			return true
		}
	}
	return false
}
