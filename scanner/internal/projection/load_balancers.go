package projection

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live/elb"
	"ecsaudit/scanner/internal/resource"
)

type loadBalancerResource struct {
	ARN      unknown.Text                `json:"arn"`
	Name     unknown.Text                `json:"name"`
	Type     unknown.Text                `json:"load_balancer_type"`
	Groups   resource.List[unknown.Text] `json:"security_groups"`
	Subnets  resource.List[unknown.Text] `json:"subnets"`
	Mappings resource.List[struct {
		Subnet unknown.Text `json:"subnet_id"`
	}] `json:"subnet_mapping"`
}

type targetGroupResource struct {
	ARN          unknown.Text `json:"arn"`
	Protocol     unknown.Text `json:"protocol"`
	AddressType  unknown.Text `json:"ip_address_type"`
	VPC          unknown.Text `json:"vpc_id"`
	HealthChecks resource.List[struct {
		Port resource.Scalar `json:"port"`
	}] `json:"health_check"`
}

// Forwarder is a listener, which sets Balancer, or a listener rule, which sets Listener.
type Forwarder struct {
	ARN            unknown.Text                  `json:"arn"`
	Balancer       unknown.Text                  `json:"load_balancer_arn"`
	Listener       unknown.Text                  `json:"listener_arn"`
	Actions        resource.List[listenerAction] `json:"action"`
	DefaultActions resource.List[listenerAction] `json:"default_action"`
}

type listenerAction struct {
	Group   unknown.Text `json:"target_group_arn"`
	Forward resource.List[struct {
		Groups resource.List[Forward] `json:"target_group"`
	}] `json:"forward"`
}

// Forward is one target group of a forward action.
type Forward struct {
	Group unknown.Text `json:"arn"`
	// Weight is "0" for a group that receives no traffic, empty if it is not configured, and may be a placeholder.
	Weight resource.Scalar `json:"weight"`
}

// Forwards lists the target groups of f, followed by one placeholder if the list is incomplete.
func (f *Forwarder) Forwards() (forwards []Forward) {
	isIncomplete := f.Actions.Incomplete || f.DefaultActions.Incomplete
	for _, action := range slices.Concat(f.Actions.Known, f.DefaultActions.Known) {
		var weighted []Forward
		for _, forward := range action.Forward.Known {
			weighted, isIncomplete = append(weighted, forward.Groups.Known...), isIncomplete || forward.Groups.Incomplete
		}
		if action.Group != "" && !slices.ContainsFunc(weighted, func(forward Forward) bool { return forward.Group == action.Group }) {
			weighted = append(weighted, Forward{Group: action.Group})
		}
		forwards, isIncomplete = append(forwards, weighted...), isIncomplete || action.Forward.Incomplete
	}
	if isIncomplete {
		forwards = append(forwards, Forward{Group: unknown.Placeholder})
	}
	return forwards
}

var (
	loadBalancers = NewAttributeIndex(newNetworkTable[loadBalancerResource](resource.LoadBalancerTypes),
		func(balancer *loadBalancerResource) []unknown.Text { return []unknown.Text{balancer.ARN} })
	targetGroups = NewAttributeIndex(newNetworkTable[targetGroupResource](resource.TargetGroupTypes),
		func(group *targetGroupResource) []unknown.Text { return []unknown.Text{group.ARN} })

	// Forwarders are the listeners and listener rules.
	Forwarders      = newNetworkTable[Forwarder](resource.ListenerTypes)
	forwardersByARN = NewAttributeIndex(Forwarders, func(forwarder *Forwarder) []unknown.Text { return []unknown.Text{forwarder.ARN} })
	// ForwardersTo indexes Forwarders by the ARNs of their target groups, regardless of weight.
	ForwardersTo = NewAttributeIndex(Forwarders, func(forwarder *Forwarder) (groups []unknown.Text) {
		for _, forward := range forwarder.Forwards() {
			groups = append(groups, forward.Group)
		}
		return distinct.Sorted(groups)
	})
)

// FindBalancerARN returns the expanded ARN of the load balancer of a listener or a rule, or a placeholder.
func (r *TaskResolver) FindBalancerARN(entry *Entry[Forwarder]) unknown.Text {
	if entry.Values.Listener == "" {
		return r.Expand(cmp.Or(entry.Values.Balancer, unknown.Placeholder))
	}
	listenerARN := r.Expand(entry.Values.Listener)
	prefix, path, _ := listenerARN.Cut(":listener/")
	if slashIndex := strings.LastIndex(string(path), "/"); slashIndex >= 0 {
		return prefix + ":loadbalancer/" + path[:slashIndex]
	}
	for _, listener := range forwardersByARN.Find(r, entry.Scope, listenerARN).After {
		if listener.Values.Listener == "" {
			return r.FindBalancerARN(listener)
		}
	}
	return unknown.Placeholder
}

// TargetGroup is a target group after the apply.
type TargetGroup struct {
	Existence
	// BalancerARN is empty if the group belongs to no load balancer.
	BalancerARN, Protocol, HealthCheckPort unknown.Text
	IsIPv6                                 bool
	// HasSensitiveHealthCheckPort is true if a plan marks HealthCheckPort sensitive.
	HasSensitiveHealthCheckPort bool
	// VPC is empty unless an input specifies it. A group in AWS is in the VPC of its load balancer.
	VPC unknown.Text
}

// FindTargetGroup looks up a target group by ARN, which may be a reference.
func (r *TaskResolver) FindTargetGroup(groupARN unknown.Text) TargetGroup {
	groupARN = r.Expand(groupARN)
	entry, liveGroup, existence := targetGroups.Find(r, arn.Scope{}, groupARN).resolve(func() unknown.Lookup[elb.TargetConnectionSettings] {
		if !groupARN.IsKnown() {
			return unknown.Unavailable[elb.TargetConnectionSettings](unknownUntilApply, r.explainUnknown("its target group"))
		}
		return r.LoadKey(elb.LoadTargeting, string(groupARN))
	})
	group := TargetGroup{Existence: existence, BalancerARN: unknown.Placeholder, Protocol: unknown.Placeholder, HealthCheckPort: unknown.Placeholder}
	if liveGroup != nil {
		group.BalancerARN, group.Protocol, group.HealthCheckPort, group.IsIPv6 = unknown.Text(liveGroup.Balancer), unknown.Text(liveGroup.Protocol), unknown.Text(liveGroup.HealthPort), liveGroup.IPv6
	}
	if entry != nil {
		values := entry.Values
		if !entry.Computed.Contains("vpc_id") {
			group.VPC = r.resolveVPC(entry, values.VPC)
		}
		group.HasSensitiveHealthCheckPort = entry.Sensitive.Contains("health_check.0.port") ||
			slices.Contains(entry.Sensitive, "health_check") || slices.Contains(entry.Sensitive, "health_check.0")
		if group.Protocol, group.IsIPv6, group.HealthCheckPort = values.Protocol, values.AddressType == "ipv6", ""; values.HealthChecks.Incomplete {
			group.HealthCheckPort = unknown.Placeholder
		}
		for _, healthCheck := range values.HealthChecks.Known {
			group.HealthCheckPort = unknown.Text(healthCheck.Port)
		}
	}
	forwarders := ForwardersTo.Find(r, arn.Scope{}, groupARN)
	if forwarder := forwarders.findChanged(liveGroup == nil); forwarder != nil {
		group.BalancerARN = r.FindBalancerARN(forwarder)
		return group
	}
	if len(forwarders.After) == 0 && forwarders.UnknownReason == "" && (existence.IsNew || len(forwarders.Before) > 0) {
		group.BalancerARN = ""
	}
	group.Detail = cmp.Or(group.Detail, forwarders.UnknownReason)
	return group
}

// LoadBalancer is a load balancer after the apply.
type LoadBalancer struct {
	Existence
	// Name is the address of its resource if the ARN is unknown.
	Name, Type          unknown.Text
	GroupIDs, SubnetIDs []unknown.Text
}

// FindLoadBalancer looks up a load balancer by its expanded ARN.
func (r *TaskResolver) FindLoadBalancer(balancerARN unknown.Text) LoadBalancer {
	_, scope, path := SplitARN(balancerARN)
	entry, liveBalancer, existence := loadBalancers.Find(r, scope, balancerARN).resolve(func() unknown.Lookup[elb.Balancer] {
		return r.loadNetworkResource(elb.Balancers, scope, balancerARN, "its load balancer")
	})
	r.recordSensitivity(balancerARN, entry)
	r.record(Dependencies{NetworkMayBeChanged: existence.Truth != unknown.Yes && r.Data == nil && r.mayBreakNetwork()})
	balancer := LoadBalancer{Existence: existence, Name: unknown.Text(existence.Address)}
	if segments := strings.Split(string(path), "/"); len(segments) > 2 {
		balancer.Name = unknown.Text(segments[2])
	}
	if entry == nil {
		current := optional.Value(liveBalancer)
		balancer.Type, balancer.GroupIDs, balancer.SubnetIDs = unknown.Text(current.Type), unknown.ToTexts(current.Groups), unknown.ToTexts(current.Subnets)
		return balancer
	}
	values := entry.Values
	balancer.Type, balancer.GroupIDs, balancer.SubnetIDs = cmp.Or(values.Type, "application"), r.expandIDs(values.Groups), r.expandIDs(values.Subnets)
	// A plan that changes subnet_mapping leaves subnets unknown or unchanged.
	if len(balancer.SubnetIDs) == 0 || entry.Counterpart != nil && slices.Equal(ListElements(entry.Counterpart.Values.Subnets), ListElements(values.Subnets)) {
		mapped := resource.List[unknown.Text]{Incomplete: values.Mappings.Incomplete}
		for _, mapping := range values.Mappings.Known {
			mapped.Known = append(mapped.Known, mapping.Subnet)
		}
		if ids := r.expandIDs(mapped); len(ids) > 0 {
			balancer.SubnetIDs = ids
		}
	}
	return balancer
}
