package apply

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

var loadBalancerTypes = resource.RegisterRaw("aws_lb", "aws_alb")

// plannedForwarder is a listener or rule that forwards to a target group after the apply.
type plannedForwarder struct {
	*resource.Object
	block string
	// hasNewBalancer reports whether the plan creates its load balancer.
	hasNewBalancer unknown.Truth
}

// forwarderIndex holds the plannedForwarders of one plan.
type forwarderIndex struct {
	// byGroup has the keys of model.Attachment groups. withUnknownGroup has one element for each block whose groups are unknown.
	byGroup          map[string][]plannedForwarder
	withUnknownGroup []plannedForwarder
	// blocks holds the configuration address of each forwarder.
	blocks []string
}

func (a *analyzer) findListenerWaits() {
	byInput := map[*resource.Input]*forwarderIndex{}
	for _, service := range a.services {
		if !service.Action.Creates() && !service.Unknown.Contains("load_balancer") {
			continue
		}
		if _, isCached := byInput[service.Input]; !isCached {
			byInput[service.Input] = a.indexForwarders(service.Input)
		}
		forwarders := byInput[service.Input]
		if forwarders == nil {
			continue
		}
		var waits []model.OrderingConstraint
		if service.UnknownGroups && !a.dependsOnAllForwarders(service, forwarders) {
			waits = append(waits, model.OrderingConstraint{Kind: "listener", Unknown: "a target group is unknown until the apply; " + describeMissingSource(service.Input)})
		}
		for _, key := range slices.Compact(model.ListGroups(service.Settings.LoadBalancers)) {
			if wait, isNeeded := a.findListenerWait(service, key, forwarders); isNeeded {
				waits = append(waits, wait)
			}
		}
		a.getOrCreate(service.Object).waits = waits
	}
}

func (a *analyzer) dependsOnAllForwarders(service *link.Service, forwarders *forwarderIndex) bool {
	order, address := a.getOrder(service.Input), service.ConfigAddress()
	return unknown.All(forwarders.blocks, func(block string) unknown.Truth { return order.DependsOn(address, block) }) == unknown.Yes
}

func describeMissingSource(input *resource.Input) string {
	if !input.CanEvaluate() {
		return input.NoSourceReason
	}
	return "a part of the HCL could not be followed; run `terraform get` if a module is not installed"
}

// indexForwarders returns nil if input creates no load balancer.
func (a *analyzer) indexForwarders(input *resource.Input) *forwarderIndex {
	created := slices.DeleteFunc(loadBalancerTypes.List(input.Stack), func(balancer *resource.Instance) bool { return !balancer.Action.Creates() })
	if len(created) == 0 {
		return nil
	}
	forwarders, isListed := &forwarderIndex{byGroup: map[string][]plannedForwarder{}}, map[string]bool{}
	for _, entry := range projection.Forwarders.All(a.ProjectedState) {
		if entry.Input != input || entry.IsBefore {
			continue
		}
		balancer := a.FindBalancerARN(entry)
		planned := plannedForwarder{entry.Object, entry.ConfigAddress(), unknown.FromBool(!balancer.IsKnown())}
		if balancer.HasPlaceholder() {
			planned.hasNewBalancer = unknown.Any(created, func(balancer *resource.Instance) unknown.Truth {
				return a.getOrder(input).DependsOn(planned.block, balancer.ConfigAddress())
			})
		}
		for _, forward := range entry.Values.Forwards() {
			forwarders.blocks = append(forwarders.blocks, planned.block)
			key := string(forward.Group)
			if reference, isNew := a.Inventory.References.Resolve(key); isNew && resource.IsTargetGroup(reference.Object.Type) {
				key = reference.Object.Address
			}
			if !unknown.HasPlaceholder(key) {
				forwarders.byGroup[key] = append(forwarders.byGroup[key], planned)
			} else if !isListed[planned.block] {
				isListed[planned.block], forwarders.withUnknownGroup = true, append(forwarders.withUnknownGroup, planned)
			}
		}
	}
	forwarders.blocks = slices.Compact(forwarders.blocks)
	return forwarders
}

// findListenerWait describes the forwarder of the group key on which service most certainly depends. One forwarder suffices to
// attach a group.
func (a *analyzer) findListenerWait(service *link.Service, key string, forwarders *forwarderIndex) (wait model.OrderingConstraint, isNeeded bool) {
	order, group := a.getOrder(service.Input), a.Inventory.FindGroup(service, key)
	candidates, isUnknown := slices.Clone(forwarders.byGroup[key]), false
	if group != nil && group.Planned == resource.Create {
		block := group.ConfigAddress()
		for _, candidate := range forwarders.withUnknownGroup {
			refersToGroup := order.DependsOn(candidate.block, block)
			if isUnknown = isUnknown || refersToGroup == unknown.Maybe; refersToGroup == unknown.Yes {
				candidates = append(candidates, candidate)
			}
		}
		isUnknown = isUnknown || len(candidates) == 0 && len(forwarders.withUnknownGroup) > 0 && service.Source == nil // a plan omits dynamic blocks
	} else if !service.Action.Creates() {
		return wait, false
	}
	if len(candidates) == 0 && !isUnknown || slices.ContainsFunc(candidates, func(candidate plannedForwarder) bool { return candidate.hasNewBalancer == unknown.No }) {
		return wait, false
	}
	wait, address := model.OrderingConstraint{Kind: "listener", Group: key}, service.ConfigAddress()
	for _, candidate := range candidates {
		ordered := order.DependsOn(address, candidate.block)
		if ordered == unknown.Yes {
			wait.Resource, wait.Ordered = candidate.Address, new(true)
			return wait, true
		}
		isUnknown = isUnknown || ordered == unknown.Maybe || candidate.hasNewBalancer == unknown.Maybe
	}
	if isUnknown {
		wait.Unknown = "it is unknown if the service waits for its listener; " + describeMissingSource(service.Input)
		return wait, true
	}
	wait.Resource, wait.Ordered = candidates[0].Address, new(false)
	if prefix, dependent, dependency := splitCommonModule(address, candidates[0].block); order.DependsOn(prefix+dependency, prefix+dependent) != unknown.Yes {
		wait.Dependent, wait.Dependency = prefix+dependent, dependency
	}
	return wait, true
}

// splitCommonModule returns the prefix of the deepest module that contains the addresses a and b, and the block or call in it
// that contains each.
func splitCommonModule(a, b string) (prefix, blockA, blockB string) {
	getFirstBlock := func(address string) string { return strings.Join(strings.SplitN(address, ".", 3)[:2], ".") }
	for blockA, blockB = getFirstBlock(a), getFirstBlock(b); blockA == blockB; blockA, blockB = getFirstBlock(a), getFirstBlock(b) {
		prefix, a, b = prefix+blockA+".", a[len(blockA)+1:], b[len(blockB)+1:]
	}
	return prefix, blockA, blockB
}

func (a *analyzer) findFamilyWaits() {
	type family struct {
		input *resource.Input
		name  string
	}
	families := map[family][]*link.Definition{}
	for _, definition := range a.Inventory.Definitions {
		if key := (family{definition.Input, definition.Values.Family}); definition.Action.Creates() && key.name != "" {
			families[key] = append(families[key], definition)
		}
	}
	for _, definitions := range families {
		for _, definition := range definitions {
			a.addFamilyWait(definition, definitions)
		}
	}
	for _, service := range a.services {
		if service.Definition != nil && a.Results[service.Definition.Object] != nil {
			serviceResult := a.getOrCreate(service.Object)
			serviceResult.waits = append(serviceResult.waits, a.Results[service.Definition.Object].waits...)
		}
	}
}

// addFamilyWait records the definition in family whose order relative to definition is least certain.
func (a *analyzer) addFamilyWait(definition *link.Definition, family []*link.Definition) {
	var leastOrdered *model.OrderingConstraint
	for _, other := range family {
		if other == definition || !projection.AreScopesCompatible(definition.Declared.Revision.Scope, other.Declared.Revision.Scope) {
			continue
		}
		address, otherAddress, order := definition.ConfigAddress(), other.ConfigAddress(), a.getOrder(definition.Input)
		ordered, reason := unknown.No, describeMissingSource(definition.Input) // the instances of one block are created concurrently
		if address != otherAddress {
			ordered = max(order.DependsOn(address, otherAddress), order.DependsOn(otherAddress, address))
		}
		hasSeveralProviders := len(slices.Compact(slices.Clone(definition.Input.Stack.Providers))) > 1
		if ordered == unknown.No && address != otherAddress && hasSeveralProviders && (definition.Previous == nil || other.Previous == nil) {
			ordered, reason = unknown.Maybe, "they may use different providers"
		}
		wait := &model.OrderingConstraint{Kind: "definition", Resource: other.Address, Ordered: ordered.Bool()}
		if ordered == unknown.Maybe {
			wait.Unknown = "it is unknown if two definitions register its family at once; " + reason
		}
		if leastOrdered = cmp.Or(leastOrdered, wait); ordered != unknown.Yes {
			leastOrdered = wait
		}
		if ordered == unknown.No {
			break
		}
	}
	if leastOrdered != nil {
		a.getOrCreate(definition.Object).waits = []model.OrderingConstraint{*leastOrdered}
	}
}
