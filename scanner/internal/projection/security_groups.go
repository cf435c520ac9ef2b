package projection

import (
	"cmp"
	"math"
	"slices"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/reachability"
	"ecsaudit/scanner/internal/live/ec2"
	"ecsaudit/scanner/internal/resource"
)

type groupResource struct {
	ID      unknown.Text                `json:"id"`
	VPC     unknown.Text                `json:"vpc_id"`
	Ingress resource.List[ruleResource] `json:"ingress"`
	Egress  resource.List[ruleResource] `json:"egress"`
}

// ruleResource is an inline rule, an aws_security_group_rule, or an aws_vpc_security_group_*_rule.
type ruleResource struct {
	ID    unknown.Text `json:"security_group_rule_id"`
	Owner unknown.Text `json:"security_group_id"`
	Type  unknown.Text `json:"type"`

	Protocol   resource.Scalar `json:"protocol"`
	IPProtocol resource.Scalar `json:"ip_protocol"`
	FromPort   resource.Scalar `json:"from_port"`
	ToPort     resource.Scalar `json:"to_port"`

	CIDRs           resource.List[unknown.Text] `json:"cidr_blocks"`
	IPv6CIDRs       resource.List[unknown.Text] `json:"ipv6_cidr_blocks"`
	CIDR            unknown.Text                `json:"cidr_ipv4"`
	IPv6CIDR        unknown.Text                `json:"cidr_ipv6"`
	Groups          resource.List[unknown.Text] `json:"security_groups"`
	SourceGroup     unknown.Text                `json:"source_security_group_id"`
	ReferencedGroup unknown.Text                `json:"referenced_security_group_id"`
	Self            resource.Scalar             `json:"self"`
	PrefixLists     resource.List[unknown.Text] `json:"prefix_list_ids"`
	PrefixList      unknown.Text                `json:"prefix_list_id"`
}

// exclusiveRulesResource removes from a group the rules that it does not list.
type exclusiveRulesResource struct {
	Owner   unknown.Text                `json:"security_group_id"`
	Ingress resource.List[unknown.Text] `json:"ingress_rule_ids"`
	Egress  resource.List[unknown.Text] `json:"egress_rule_ids"`
}

const defaultGroupType = "aws_default_security_group"

var (
	securityGroups = NewIndex(newNetworkTable[groupResource](resource.SecurityGroupTypes), func(state *ProjectedState, entry *Entry[groupResource]) []unknown.Text {
		if entry.Type == defaultGroupType {
			return []unknown.Text{state.expandID(entry.Values.ID), NewDefaultGroupID(state.expandID(entry.Values.VPC))}
		}
		if !entry.Input.CanEvaluate() && !entry.Values.ID.IsKnown() { // a new group differs from every known id
			return nil
		}
		return []unknown.Text{state.expandID(entry.Values.ID)}
	})
	groupRules     = newParentIndex(resource.SecurityGroupRuleTypes, func(rule *ruleResource) unknown.Text { return rule.Owner })
	exclusiveRules = newParentIndex(resource.ExclusiveRuleTypes, func(exclusive *exclusiveRulesResource) unknown.Text { return exclusive.Owner })
)

// SecurityGroup is a security group after the apply.
type SecurityGroup struct {
	Existence
	*reachability.Group
	// Object and Input are nil unless an input declares the group.
	Object *resource.Object
	Input  *resource.Input
	// HasExclusiveRules is true if a resource lists its rules and removes all others.
	HasExclusiveRules bool
	// vpc is empty if it is unknown.
	vpc unknown.Text
	// changesInlineRules holds, for each direction, whether a plan changes the rules in the group's block.
	changesInlineRules map[string]bool
}

// NewDefaultGroupID returns an id for FindSecurityGroup that represents the default security group of vpc.
func NewDefaultGroupID(vpc unknown.Text) unknown.Text { return defaultGroupPrefix + vpc }

// IsDefaultGroupID reports whether id is a result of NewDefaultGroupID.
func IsDefaultGroupID(id unknown.Text) bool { return id.HasPrefix(defaultGroupPrefix) }

// FindSecurityGroup looks up a security group by id, which may be a reference.
func (r *TaskResolver) FindSecurityGroup(id unknown.Text) SecurityGroup {
	id = r.expandID(id)
	return r.memoizeWithDependencies("security group", id, func(r *TaskResolver) SecurityGroup { return r.projectGroup(id) })
}

func (r *TaskResolver) loadGroup(id unknown.Text) unknown.Lookup[ec2.SecurityGroup] {
	if !IsDefaultGroupID(id) {
		return r.loadByID(ec2.SecurityGroups, id)
	}
	vpc := id.TrimPrefix(defaultGroupPrefix)
	if isNewID(vpc) { // the rules with which AWS creates a default group
		rule := reachability.NewRule(reachability.AllProtocols, 0, 0)
		return unknown.Found(&ec2.SecurityGroup{ID: string(id), Ingress: rule.ExpandPeers(nil, []unknown.Text{id}, nil), Egress: rule.ExpandPeers([]unknown.Text{reachability.AnyIPv4}, nil, nil)})
	}
	// Rules refer to the group by its real id, which only AWS has.
	r.record(Dependencies{NetworkMayBeChanged: r.Data == nil && groupRules.table.hasUpdates(r.ProjectedState)})
	return requireDescribed(r.loadByID(ec2.DefaultGroups, vpc))
}

// listGroupIDs returns id, followed by the other ids of the same group. A default group has a real id and a NewDefaultGroupID.
func (r *TaskResolver) listGroupIDs(id unknown.Text) []unknown.Text {
	var aliases []unknown.Text
	matches := securityGroups.findInTaskScope(r, id)
	if IsDefaultGroupID(id) || len(matches.After)+len(matches.Before) == 0 {
		if liveGroup := r.loadGroup(id).Value; liveGroup != nil {
			if aliases = append(aliases, unknown.Text(liveGroup.ID)); liveGroup.DefaultOf != "" {
				aliases = append(aliases, NewDefaultGroupID(unknown.Text(liveGroup.DefaultOf)))
			}
		}
	}
	for _, entry := range matches.After {
		aliases = append(aliases, securityGroups.listKeys(r.ProjectedState, entry)...)
	}
	return append([]unknown.Text{id}, subtract(distinct.Sorted(aliases), []unknown.Text{id})...)
}

func (r *TaskResolver) projectGroup(id unknown.Text) SecurityGroup {
	ids := r.listGroupIDs(id)
	// Destroying an aws_default_security_group does not change the group in AWS.
	matches := securityGroups.findAny(r, ids...).ignoreBefore(func(entry *Entry[groupResource]) bool { return entry.Type == defaultGroupType })
	entry, liveGroup, existence := matches.resolve(func() unknown.Lookup[ec2.SecurityGroup] { return r.loadGroup(id) })
	group := SecurityGroup{Existence: existence, Group: reachability.NewUnknownGroup(id, cmp.Or(existence.Detail, notDescribedReason))}
	if len(matches.After) > 0 {
		group.Object, group.Input = matches.After[0].Object, matches.After[0].Input
	}
	standalone, exclusives := groupRules.findAny(r, ids...), exclusiveRules.findAny(r, ids...)
	group.IDs, group.HasExclusiveRules, group.changesInlineRules = ids, len(exclusives.After) > 0, map[string]bool{}
	if existence.Truth == unknown.No {
		return group
	}
	projectRules := func(direction string, liveRules []reachability.Rule) []reachability.Rule {
		rules, isComplete := projectInlineList(entry, liveRules, liveGroup != nil, func(entry *Entry[groupResource]) []reachability.Rule {
			return r.listInlineRules(entry, direction)
		})
		if entry != nil && entry.Counterpart != nil && !entry.Action.Creates() {
			group.changesInlineRules[direction] = !slices.Equal(r.listInlineRules(entry, direction), r.listInlineRules(entry.Counterpart, direction))
		}
		rules = standalone.applyChanges(rules, liveGroup != nil, func(entry *Entry[ruleResource]) []reachability.Rule { return r.listStandaloneRules(entry, direction) })
		for _, exclusive := range exclusives.After {
			if exclusive.IsChanged || liveGroup == nil {
				rules, isComplete = r.listExclusiveRules(exclusive, standalone, direction), true
			}
		}
		if unknownReason := cmp.Or(standalone.UnknownReason, matches.UnknownReason); unknownReason != "" || !isComplete {
			rules = append(rules, reachability.NewUnknownRule(cmp.Or(unknownReason, existence.Detail, notDescribedReason)))
		}
		return rules
	}
	current := optional.Value(liveGroup)
	if group.vpc = unknown.Text(cmp.Or(current.VPC, current.DefaultOf)); entry != nil {
		group.vpc = cmp.Or(r.resolveVPC(entry, entry.Values.VPC), group.vpc)
	}
	group.Ingress, group.Egress = projectRules(reachability.Ingress, current.Ingress), projectRules(reachability.Egress, current.Egress)
	return group
}

func (s *ProjectedState) listInlineRules(entry *Entry[groupResource], direction string) (rules []reachability.Rule) {
	blocks := entry.Values.Ingress
	if direction == reachability.Egress {
		blocks = entry.Values.Egress
	}
	for i := range blocks.Known {
		rules = append(rules, s.convertRule(&blocks.Known[i], entry.Values.ID)...)
	}
	if blocks.Incomplete {
		rules = append(rules, reachability.NewUnknownRule("the rules of "+entry.Address+" are unknown until the apply"))
	}
	return rules
}

func (s *ProjectedState) listStandaloneRules(entry *Entry[ruleResource], direction string) []reachability.Rule {
	rule := *entry.Values
	rule.SourceGroup = entry.omitComputed("source_security_group_id", rule.SourceGroup)
	switch hasDirection := rule.Type.Equals(unknown.Text(direction)); {
	case hasDirection == unknown.Maybe:
		return []reachability.Rule{reachability.NewUnknownRule(entry.Address + " is unknown until the apply")}
	case hasDirection == unknown.No && entry.Type != "aws_vpc_security_group_"+direction+"_rule":
		return nil
	}
	return s.convertRule(&rule, rule.Owner)
}

// convertRule returns one rule for each peer of values. ownerID is the peer of a rule with `self`.
func (s *ProjectedState) convertRule(values *ruleResource, ownerID unknown.Text) []reachability.Rule {
	rule := reachability.NewRule(string(cmp.Or(values.Protocol, values.IPProtocol)), values.FromPort.Int(), values.ToPort.Int())
	if rule.Protocol != reachability.AllProtocols && !(rule.Protocol+unknown.Text(values.FromPort+values.ToPort)).IsKnown() || !unknown.Text(values.Self).IsKnown() {
		rule.FromPort, rule.ToPort, rule.UnknownReason = 0, math.MaxUint16, "a security group rule is partly unknown until the apply"
	}
	groups := append(ListElements(values.Groups), values.SourceGroup, values.ReferencedGroup)
	if values.Self != "" && values.Self != "false" {
		groups = append(groups, ownerID)
	}
	for i, group := range groups {
		id := group.LastSegment() // the id may have an account prefix
		if groups[i] = s.expandID(id); id != "" && id.IsKnown() && !id.HasPrefix("sg-") {
			groups[i] = unknown.Placeholder // a group name, which a default VPC accepts
		}
	}
	cidrs := append(ListElements(values.CIDRs), values.CIDR)
	for i, cidr := range cidrs {
		cidrs[i] = s.resolveDataSource(cidr)
	}
	for _, cidr := range append(ListElements(values.IPv6CIDRs), values.IPv6CIDR) {
		if !cidr.IsKnown() {
			cidr = reachability.UnknownIPv6
		}
		cidrs = append(cidrs, cidr)
	}
	return rule.ExpandPeers(cidrs, groups, append(s.expandIDs(values.PrefixLists), s.expandID(values.PrefixList)))
}

// listExclusiveRules returns the rules of standalone that exclusive retains.
func (s *ProjectedState) listExclusiveRules(exclusive *Entry[exclusiveRulesResource], standalone Matches[ruleResource], direction string) (rules []reachability.Rule) {
	ruleIDs := exclusive.Values.Ingress
	if direction == reachability.Egress {
		ruleIDs = exclusive.Values.Egress
	}
	byObject, byRuleID := map[*resource.Object]*Entry[ruleResource]{}, map[unknown.Text]*Entry[ruleResource]{}
	for _, entry := range standalone.After {
		if byObject[entry.Object] = entry; entry.Values.ID.IsKnown() {
			byRuleID[entry.Values.ID] = entry
		}
	}
	for _, id := range ListElements(ruleIDs) {
		reference, _ := s.resolveReference(id)
		entry := cmp.Or(byObject[reference.Object], byRuleID[id])
		if entry == nil {
			return []reachability.Rule{reachability.NewUnknownRule(exclusive.Address + " lists a rule that is in no input")}
		}
		rules = append(rules, s.listStandaloneRules(entry, direction)...)
	}
	return rules
}

// removesSharedRule reports whether a plan removes a rule that a load balancer or a VPC endpoint may need: any egress
// rule, or an ingress rule for HTTPS.
func (s *ProjectedState) removesSharedRule() bool {
	if !securityGroups.table.HasChanges(s) && !groupRules.table.HasChanges(s) && !exclusiveRules.table.HasChanges(s) {
		return false
	}
	includesSharedRule := func(listRemoved func(direction string) []reachability.Rule) bool {
		return len(listRemoved(reachability.Egress)) > 0 || slices.ContainsFunc(listRemoved(reachability.Ingress), func(rule reachability.Rule) bool {
			return rule.MatchesPacket(reachability.Packet{Protocol: reachability.TCP, Port: reachability.HTTPS}) != unknown.No
		})
	}
	isDestroyed := map[unknown.Text]bool{} // AWS rejects the deletion of a group that is in use
	for _, entry := range securityGroups.table.All(s) {
		switch {
		case entry.IsBefore && entry.Action.Destroys():
			isDestroyed[entry.Values.ID] = true
		case entry.IsBefore && entry.Counterpart != nil && includesSharedRule(func(direction string) []reachability.Rule {
			return subtract(s.listInlineRules(entry, direction), s.listInlineRules(entry.Counterpart, direction))
		}), entry.Type == defaultGroupType && entry.Action.Creates() && !isNewID(s.expandID(entry.Values.VPC)):
			return true
		}
	}
	return exclusiveRules.changesExisting(s) || slices.ContainsFunc(groupRules.table.All(s), func(entry *Entry[ruleResource]) bool {
		return entry.IsBefore && !isDestroyed[entry.Values.Owner] &&
			includesSharedRule(func(direction string) []reachability.Rule { return s.listStandaloneRules(entry, direction) })
	})
}
