// Package apply determines how a plan will be applied: the order of its steps, the resources that it deletes while they are in
// use, and the routing of traffic afterwards. The rules decide the findings.
package apply

import (
	"slices"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// Results holds the analysis result of each resource.
type Results map[*resource.Object]*result

type result struct {
	waits               []model.OrderingConstraint
	deletions           []model.Deletion
	traffic             []model.Traffic
	changesDependencies bool
	// routesUnavailableReason is set if the listeners and rules in AWS are unknown.
	routesUnavailableReason string
}

func (r Results) getOrCreate(object *resource.Object) *result {
	if r[object] == nil {
		r[object] = &result{}
	}
	return r[object]
}

// Populate adds the result for object to document.
func (r Results) Populate(document *model.Document, object *resource.Object) {
	if objectResult, plan := r[object], document.Plan; objectResult != nil && plan != nil {
		plan.Waits, plan.Deletions, plan.Traffic = objectResult.waits, objectResult.deletions, objectResult.traffic
		plan.ChangesDependencies = objectResult.changesDependencies
		document.MarkUnknown(objectResult.routesUnavailableReason, model.FactRoutes)
	}
}

// analyzer holds the state of one call of Analyze.
type analyzer struct {
	*projection.TaskResolver
	Results
	// services holds the services of all plans.
	services []*link.Service
	orders   map[*resource.Input]*planOrder
}

// Analyze analyzes the plans in state, and loads the AWS facts that it needs from data. It returns nil if there is no plan.
func Analyze(state *projection.ProjectedState, data *live.Data) Results {
	if !state.HasPlan() {
		return nil
	}
	a := &analyzer{orders: map[*resource.Input]*planOrder{}}
	a.services = slices.DeleteFunc(slices.Clone(state.Inventory.Services), func(service *link.Service) bool { return !service.Input.DescribesChange() })
	data.RunUntilLoaded(func() bool {
		a.TaskResolver, a.Results = &projection.TaskResolver{ProjectedState: state, Data: data}, Results{}
		a.findDeletedGroups()
		a.findTraffic()
		return a.Dependencies().IsPending
	})
	a.findDeletedRegistries()
	a.findDeletedProviders()
	a.findListenerWaits()
	a.findFamilyWaits()
	a.findChangedDependencies()
	return a.Results
}

// findChangedDependencies records whether a plan changes a service's task role, grace period or target groups. Those can repair
// a failed revision, and are not start-up requirements.
func (a *analyzer) findChangedDependencies() {
	for _, service := range a.services {
		if service.Action != resource.Update || !service.SetsRevision() || service.Unknown.Contains("task_definition") {
			continue
		}
		resolver := &projection.TaskResolver{ProjectedState: a.ProjectedState, ProviderScope: a.ResolveScope(service.Input, service.ID.Scope)}
		if definition := service.Definition; definition != nil && definition.Values.TaskRole != "" {
			resolver.FindRole(unknown.Text(definition.Values.TaskRole).LastSegment(), true)
		}
		a.getOrCreate(service.Object).changesDependencies = resolver.Dependencies().IsChanged || service.Before != nil && service.Before.GracePeriod != service.Values.GracePeriod ||
			slices.ContainsFunc(service.Groups, func(group *link.Group) bool { return group.Action.Changes() })
	}
}
