package link

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// Group is one managed target group. A replacement has two: the old one, keyed by ARN, and the new one, keyed by address.
type Group struct {
	Block
	// Key is the value of model.Attachment.Group for this group.
	Key    string
	Values *resource.TargetGroup
	// Planned is Create, Delete or empty.
	Planned resource.Action
	// KeepsName is true for an old group whose replacement has the same name.
	KeepsName bool
	// Forwarded reports whether the HCL has a listener for a new group. It is nil if that is unknown.
	Forwarded *bool
}

// FindGroup returns the managed group that an attachment of this service names, or nil.
func (e *Inventory) FindGroup(service *Service, key string) *Group {
	if service != nil {
		if index := slices.IndexFunc(service.Groups, func(group *Group) bool { return group.Key == key && group.Planned == resource.Create }); index >= 0 {
			return service.Groups[index]
		}
	}
	return e.groups[key]
}

// AttachesGroup reports whether a plan creates or changes a listener that forwards to groupARN.
func (e *Inventory) AttachesGroup(groupARN string) bool { return e.attachedGroups[groupARN] }

func (l *linker) addGroups() {
	l.groupIndex, l.groupsByARN = newIndex[*Group](), map[string]*Group{}
	for _, instance := range resource.TargetGroups.List(l.input.Stack) {
		block := l.FindBlock(l.input, instance.Object)
		var current *Group
		if existing := instance.ExistingValues(); existing != nil && existing.ARN != "" {
			current = &Group{Block: block, Key: existing.ARN, Values: existing}
			if instance.Action.Destroys() {
				current.Planned, current.KeepsName = resource.Delete, derefOrZero(instance.Values).Name == existing.Name
				l.DestroyedGroups = append(l.DestroyedGroups, current)
			}
			if other := l.groups[current.Key]; other == nil || other.Planned == "" && len(l.successors) == 0 {
				l.groups[current.Key] = current
			}
		}
		if instance.Action.Creates() && instance.Values != nil {
			current = &Group{Block: block, Key: instance.Address, Values: instance.Values, Planned: resource.Create}
			if finder, ok := block.Source.(resource.ListenerFinder); ok {
				current.Forwarded = finder.HasForwardingListener()
			}
		}
		if current != nil && instance.Values != nil {
			l.groupIndex.add(instance.Object, current)
			l.groupsByARN[current.Key] = current
		}
	}
	for object, name := range l.listNewClassicBalancers() {
		key := model.FormatGroupName("", name)
		l.groups[key] = &Group{
			Block: l.FindBlock(l.input, object), Key: key, Values: &resource.TargetGroup{Name: name},
			Planned: resource.Create, Forwarded: new(true),
		}
	}
}

// listNewClassicBalancers maps each Classic Load Balancer that the plan creates to its name, or to its address if that is unknown.
func (l *linker) listNewClassicBalancers() map[*resource.Object]string {
	names := map[*resource.Object]string{}
	for _, balancer := range resource.ClassicBalancers.List(l.input.Stack) {
		if balancer.Action.Creates() {
			names[balancer.Object] = cmp.Or(derefOrZero(balancer.Values).Name, balancer.Address)
		}
	}
	return names
}

// linkGroups sets service.Groups, and resolves the target groups that the plan leaves unknown.
func (l *linker) linkGroups(service *Service) {
	evaluable := service.Source != nil && service.Mapping.Path(loadBalancerAttribute) != "" && !service.isOmitted(loadBalancerAttribute)
	if evaluable && service.Mapping == nil && service.Action == resource.NoOp && !service.ignoresAttribute(loadBalancerAttribute) && len(service.Sensitive) == 0 {
		service.Configured = l.copyPlannedAttachments(service)
	} else if evaluable {
		configured := service.Source.ConfiguredAttributes(service.Mapping.Path(loadBalancerAttribute))
		if service.Mapping != nil {
			configured.JSON = service.Mapping.Extract(configured.JSON, []string{loadBalancerAttribute})
		}
		service.Configured = l.resolveAttachments(service, configured)
	}
	var after *[]model.Attachment
	unknown := service.Unknown.Contains(loadBalancerAttribute)
	if unknown && evaluable {
		after = cmp.Or(service.Configured, l.resolveAttachments(service, service.After(loadBalancerAttribute)))
	}
	if after != nil {
		service.Settings.LoadBalancers = *after
		return
	}
	if service.Configured == nil {
		l.addReferencedGroups(service)
	}
	if !unknown {
		return
	}
	attachments := service.Settings.LoadBalancers
	unnamed := slices.IndexFunc(attachments, func(attachment model.Attachment) bool { return attachment.Group == "" })
	pending := slices.DeleteFunc(slices.Clone(service.Groups), func(group *Group) bool { return group.Planned != resource.Create })
	onlyUnnamed := unnamed >= 0 && !slices.ContainsFunc(attachments[unnamed+1:], func(attachment model.Attachment) bool { return attachment.Group == "" })
	classicNames := slices.Collect(maps.Values(l.listNewClassicBalancers()))
	isClassic := slices.ContainsFunc(service.Unknown, func(path string) bool { return strings.HasSuffix(path, ".elb_name") })
	switch {
	case onlyUnnamed && isClassic && len(classicNames) == 1:
		attachments[unnamed].Group = model.FormatGroupName("", classicNames[0])
	case onlyUnnamed && !isClassic && len(pending) == 1:
		attachments[unnamed].Group = pending[0].Key
	default:
		service.UnknownGroups = true
	}
}

// copyPlannedAttachments avoids evaluating the load_balancer blocks of a service for which the plan has no change.
func (l *linker) copyPlannedAttachments(service *Service) *[]model.Attachment {
	for _, key := range model.ListGroups(service.Settings.LoadBalancers) {
		if group := l.groupsByARN[key]; group != nil && !slices.Contains(service.Groups, group) {
			service.Groups = append(service.Groups, group)
		}
	}
	return new(append([]model.Attachment{}, service.Settings.LoadBalancers...))
}

const loadBalancerAttribute = "load_balancer"

// resolveAttachments adds the managed groups in the load_balancer blocks to service.Groups. It returns nil unless every block is known.
func (l *linker) resolveAttachments(service *Service, attributes resource.Attributes) *[]model.Attachment {
	var decoded struct {
		Blocks resource.List[struct {
			resource.LoadBalancer
			Advanced resource.List[struct {
				Alternate string `json:"alternate_target_group_arn"`
			}] `json:"advanced_configuration"`
		}] `json:"load_balancer"`
	}
	complete := attributes.Decode(&decoded) == nil && !decoded.Blocks.Incomplete
	key := func(text string) string {
		group := l.groupsByARN[text]
		if reference, ok := l.References.Resolve(text); ok && (reference.Attribute == "arn" || reference.Attribute == "id") {
			group = l.groupIndex.byObject[reference.Object]
		}
		if group == nil {
			complete = complete && !unknown.HasPlaceholder(text)
			return text
		}
		if !slices.Contains(service.Groups, group) {
			service.Groups = append(service.Groups, group)
		}
		return group.Key
	}
	attachments := []model.Attachment{}
	for _, block := range decoded.Blocks.Known {
		if reference, ok := l.References.Resolve(block.ClassicName); ok && (reference.Attribute == "id" || reference.Attribute == "name") {
			block.ClassicName = cmp.Or(l.listNewClassicBalancers()[reference.Object], block.ClassicName)
		}
		attachment := model.Attachment{
			Group: model.FormatGroupName(key(block.TargetGroupARN), block.ClassicName), Container: block.ContainerName, Port: block.ContainerPort.Int(),
		}
		for _, advanced := range block.Advanced.Known {
			attachment.Alternate = key(advanced.Alternate)
		}
		complete = complete && !block.Advanced.Incomplete && block.ContainerPort.IsKnown() && !unknown.HasPlaceholder(block.ClassicName+block.ContainerName)
		attachments = append(attachments, attachment)
	}
	if !complete {
		return nil
	}
	return new(model.SortAttachments(attachments))
}

func (l *linker) addReferencedGroups(service *Service) {
	sources := valueSources{addresses: service.References[loadBalancerAttribute]}
	if resource, ok := l.findConfigResource(service.Object); ok {
		sources = l.traceReferences(service.Object, resource.TargetGroups)
	}
	for _, address := range slices.Sorted(slices.Values(sources.addresses)) {
		if groups := l.groupIndex.findNearest(address, service.Object, sources.usesInstanceKey); len(groups) == 1 && !slices.Contains(service.Groups, groups[0]) {
			service.Groups = append(service.Groups, groups[0])
		}
	}
}

// ResolveGroupScope returns the account and region of the group that key names. The scope is zero for a group that does not exist yet.
func ResolveGroupScope(key string, service arn.Scope) arn.Scope {
	if model.ParseClassicName(key) != "" {
		return service
	}
	if arn.ParseTargetGroupName(key) == "" {
		return arn.Scope{}
	}
	return arn.ParseScope(key)
}
