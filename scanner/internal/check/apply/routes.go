package apply

import (
	"cmp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/live/elb"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

type forwarder = projection.Entry[projection.Forwarder]

// forwardersByRouteID indexes listeners and rules with their values before the apply.
var forwardersByRouteID = projection.NewIndex(projection.Forwarders, func(_ *projection.ProjectedState, entry *forwarder) []unknown.Text {
	if !entry.IsBefore && entry.IsChanged {
		return nil
	}
	return []unknown.Text{entry.Values.ARN.LastSegment()}
})

// route is a listener or rule that currently forwards to a target group.
type route struct {
	elb.Route
	// entry is nil if no input manages the route.
	entry *forwarder
	// isDestroyed is true if a plan destroys the route or its listener.
	isDestroyed bool
}

func (r *route) displayName() string {
	if r.entry != nil {
		return r.entry.Address
	}
	return r.Label
}

// getUpdatedValues returns the route's values after the apply, or nil unless a plan updates it.
func (r *route) getUpdatedValues() *projection.Forwarder {
	if r.entry == nil || r.entry.Counterpart == nil || r.isDestroyed {
		return nil
	}
	return r.entry.Counterpart.Values
}

// checkForwarding reports whether the listener or rule values refers to group, and whether it sends traffic to it.
func checkForwarding(values *projection.Forwarder, group string) (isReferenced, receivesTraffic bool) {
	forwards := values.Forwards()
	for _, forward := range forwards {
		if forward.Group == unknown.Text(group) {
			isReferenced, receivesTraffic = true, receivesTraffic || forward.Weight != "0" || len(forwards) == 1
		}
	}
	return isReferenced, receivesTraffic
}

// loadRoutes returns the routes that currently forward to group. If AWS is unavailable, it returns the reason and the routes in
// the plans.
func (a *analyzer) loadRoutes(group string) (routes []route, reason string) {
	scope := arn.ParseScope(group)
	lookup := a.Load(elb.Routes, scope, unknown.Text(group))
	liveRoutes, reason := lookup.Value, lookup.Detail
	if reason != "" {
		liveRoutes = new([]elb.Route)
		entries := projection.ForwardersTo.Find(a.TaskResolver, scope, unknown.Text(group))
		for _, entry := range slices.Concat(entries.Before, entries.After) {
			if _, receivesTraffic := checkForwarding(entry.Values, group); entry.Input.DescribesChange() && (entry.IsBefore || !entry.IsChanged) {
				id := string(entry.Values.ARN.LastSegment())
				*liveRoutes = append(*liveRoutes, elb.Route{ID: id, Listener: cmp.Or(string(entry.Values.Listener.LastSegment()), id), Label: entry.Address, Idle: !receivesTraffic})
			}
		}
	}
	if liveRoutes == nil {
		return nil, ""
	}
	for _, liveRoute := range *liveRoutes {
		routeEntries, listenerEntries := forwardersByRouteID.Find(a.TaskResolver, scope, unknown.Text(liveRoute.ID)), forwardersByRouteID.Find(a.TaskResolver, scope, unknown.Text(liveRoute.Listener))
		isDestroyed := slices.ContainsFunc(slices.Concat(routeEntries.Before, listenerEntries.Before), func(entry *forwarder) bool { return entry.Action.Destroys() })
		routes = append(routes, route{liveRoute, cmp.Or(slices.Concat(routeEntries.Before, routeEntries.After)...), isDestroyed})
	}
	return routes, reason
}

// listCurrentGroups returns the ARNs of the target groups of service before the apply.
func (a *analyzer) listCurrentGroups(service *link.Service) []string {
	if service.Before == nil {
		return nil
	}
	groups := model.ListGroups(resource.ConvertAttachments(service.Before.LoadBalancers))
	if liveService := ecs.GetService(a.Data, service.ID).Value; liveService.IsActive() {
		groups = append(groups, liveService.Settings.Groups()...)
	}
	return slices.DeleteFunc(distinct.Sorted(groups), func(group string) bool { return arn.ParseTargetGroupName(group) == "" })
}

func (a *analyzer) findTraffic() {
	if !projection.Forwarders.HasChanges(a.ProjectedState) {
		return
	}
	// Deleting a listener deletes its rules, including those of other stacks.
	isListenerDeleted := slices.ContainsFunc(projection.Forwarders.All(a.ProjectedState), func(entry *forwarder) bool { return entry.Action.Destroys() && entry.Values.Balancer != "" })
	for _, service := range a.services {
		if groups := a.listCurrentGroups(service); slices.ContainsFunc(groups, func(group string) bool { return a.mayLoseTraffic(group, isListenerDeleted) }) {
			serviceResult := a.getOrCreate(service.Object)
			for _, group := range groups {
				traffic, reason := a.computeTraffic(service, group)
				if serviceResult.routesUnavailableReason = cmp.Or(serviceResult.routesUnavailableReason, reason); reason == "" {
					serviceResult.traffic = append(serviceResult.traffic, traffic)
				}
			}
		}
	}
}

// mayLoseTraffic is a pre-filter that makes no AWS call, and is false for most groups.
func (a *analyzer) mayLoseTraffic(group string, isListenerDeleted bool) bool {
	entries := projection.ForwardersTo.Find(a.TaskResolver, arn.ParseScope(group), unknown.Text(group))
	sendsTraffic := func(entry *forwarder) bool {
		_, receivesTraffic := checkForwarding(entry.Values, group)
		return receivesTraffic && entry.Input.DescribesChange()
	}
	if managed := a.Inventory.FindGroup(nil, group); managed != nil && managed.Planned == resource.Delete || slices.ContainsFunc(entries.After, sendsTraffic) {
		return false
	}
	return isListenerDeleted || slices.ContainsFunc(entries.Before, sendsTraffic)
}

func (a *analyzer) computeTraffic(service *link.Service, group string) (traffic model.Traffic, reason string) {
	routes, reason := a.loadRoutes(group)
	traffic.Group = group
	for _, route := range routes {
		switch {
		case route.Idle:
			continue
		case route.getUpdatedValues() != nil:
			traffic.ShiftedBy = route.entry.Address
		case !route.isDestroyed:
			traffic.After = append(traffic.After, route.displayName())
		}
		traffic.Before = append(traffic.Before, route.displayName())
	}
	planned := projection.ForwardersTo.Find(a.TaskResolver, arn.ParseScope(group), unknown.Text(group))
	for _, entry := range planned.After {
		if _, receivesTraffic := checkForwarding(entry.Values, group); receivesTraffic && entry.IsChanged {
			traffic.After = append(traffic.After, entry.Address)
		}
	}
	if len(traffic.After) == 0 {
		reason = cmp.Or(reason, planned.UnknownReason)
	}
	if reason == "" && slices.ContainsFunc(resource.ConvertAttachments(service.Before.LoadBalancers), func(attachment model.Attachment) bool { return attachment.Alternate != "" }) {
		lookup := a.Load(elb.TargetCounts, arn.ParseScope(group), unknown.Text(group))
		traffic.Targets, reason = lookup.Value, lookup.Detail
	}
	return traffic, reason
}
