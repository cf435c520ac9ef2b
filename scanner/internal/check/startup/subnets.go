package startup

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/reachability"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/model"
)

// awsccSecurityGroupTypes are unprojected types of both network checks.
var awsccSecurityGroupTypes = []string{"awscc_ec2_security_group", "awscc_ec2_security_group_ingress", "awscc_ec2_security_group_egress"}

// taskInterface is the network interface that a task has in one of its subnets.
type taskInterface struct {
	subnet projection.Subnet
	host   reachability.Host
}

// listInterfaces returns an interface for each subnet that may exist.
func (n *networkConfig) listInterfaces(resolver *projection.TaskResolver) (interfaces []taskInterface) {
	for _, id := range n.subnetIDs {
		if subnet := resolver.FindSubnet(id); subnet.Truth != unknown.No {
			groupIDs := n.groupIDs
			if len(groupIDs) == 0 {
				groupIDs = []unknown.Text{projection.NewDefaultGroupID(subnet.VPC)}
			}
			interfaces = append(interfaces, taskInterface{subnet, resolver.BuildHost(groupIDs, []unknown.Text{id})})
		}
	}
	return interfaces
}

// skipsNetwork reports whether the task has no network interface, or the run has no AWS data and no plan changes a network.
func (a *checkRun) skipsNetwork() bool {
	return a.network == nil || a.resolver.Data == nil && !a.resolver.HasNetworkChanges()
}

// interfacePredicate evaluates a requirement for one interface, in the state that resolver provides.
type interfacePredicate func(resolver *projection.TaskResolver, task taskInterface) reachability.Outcome

// requireInAllSubnets adds one requirement for each failure code of predicate, and one that is met or unknown if that applies.
func (c *checker) requireInAllSubnets(requirement model.Requirement, predicate interfacePredicate) {
	interfaces := c.network.listInterfaces(c.TaskResolver)
	var failures []reachability.Outcome
	locationsByCode, remainder := map[unknown.Code][]string{}, unknown.NewYes()
	failedCount, isRegression := 0, false
	for _, task := range interfaces {
		switch outcome := predicate(c.TaskResolver, task); outcome.Truth {
		case unknown.Maybe:
			remainder = outcome.Result
		case unknown.No:
			failedCount++
			for failure := &outcome; failure != nil; failure = failure.Secondary {
				if locationsByCode[failure.Code] == nil {
					failures = append(failures, *failure)
				}
				locationsByCode[failure.Code] = append(locationsByCode[failure.Code], cmp.Or(failure.Detail, formatID(task.subnet.Existence, task.subnet.ID)))
			}
			isRegression = isRegression || c.isDeployed || c.dependsOnChange() && !c.failsWithoutPlan(task.subnet.ID, predicate)
		}
	}
	if len(interfaces) > 0 && (failedCount == 0 || remainder.Truth == unknown.Maybe) {
		c.addRequirement(model.Requirement{Kind: requirement.Kind, Container: requirement.Container, Name: requirement.Name, Port: requirement.Port}, remainder)
	}
	requirement.Partial, requirement.Planned = failedCount < len(interfaces), isRegression && c.dependsOnChange()
	for _, failure := range failures {
		requirement.Location = strings.Join(distinct.Sorted(locationsByCode[failure.Code]), ", ")
		requirement.MissingRule = c.describeMissingRule(failure.Blocked, interfaces)
		c.appendRequirement(requirement, unknown.NewNo(failure.Code))
	}
}

// failsWithoutPlan distinguishes an existing failure from one that a plan causes by changing a shared resource.
func (c *checker) failsWithoutPlan(subnetID unknown.Text, predicate interfacePredicate) bool {
	return c.ResolveWithoutPlan(func(current *projection.TaskResolver) bool {
		interfaces := c.network.listInterfaces(current)
		index := slices.IndexFunc(interfaces, func(task taskInterface) bool { return task.subnet.ID == subnetID })
		return index >= 0 && predicate(current, interfaces[index]).Truth == unknown.No
	})
}

// formatID returns the address of a network resource, or else its id.
func formatID(existence projection.Existence, id unknown.Text) string {
	if projection.IsDefaultGroupID(id) && existence.Address == "" {
		return "the VPC's default"
	}
	return cmp.Or(existence.Address, id.FormatPattern())
}

// describeMissingRule returns the security group rule that would allow blocked, which may be nil.
func (c *checker) describeMissingRule(blocked *reachability.BlockedConnection, interfaces []taskInterface) *model.MissingSecurityGroupRule {
	if blocked == nil || !blocked.Protocol.IsKnown() {
		return nil
	}
	host, peer, rule := blocked.From, blocked.To, &model.MissingSecurityGroupRule{Direction: reachability.Egress, Protocol: string(blocked.Protocol)}
	if blocked.Inbound {
		host, peer, rule.Direction = peer, host, reachability.Ingress
	}
	group := c.FindGroupDeclaration(host.Groups[0].IDs[0])
	input, module := cmp.Or(group.Input, c.input), optional.Value(group.Object).Module
	rule.Group, rule.Inline = formatID(group.Existence, group.IDs[0]), c.HasInlineRules(group, rule.Direction)
	if !group.HasExclusiveRules {
		rule.Expression = c.FormatGroupID(group, input, module)
	}
	if len(peer.Groups) > 0 {
		rule.Peer = c.FormatGroupID(c.FindGroupDeclaration(peer.Groups[0].IDs[0]), input, module)
	}
	// UDP preserves the address of each client, so the CIDR blocks of a load balancer would not match.
	if rule.Peer == "" && (!blocked.Inbound || blocked.Protocol != reachability.UDP) {
		rule.Ranges = listPeerCIDRs(peer, interfaces)
	}
	return rule
}

// listPeerCIDRs returns the CIDR blocks that contain peer, or nil if one has a placeholder.
func listPeerCIDRs(peer reachability.Host, interfaces []taskInterface) (blocks []string) {
	cidrs := peer.CIDRs
	if peer.IsPublic {
		cidrs = []unknown.Text{reachability.AnyIPv4}
	} else if len(peer.Groups) > 0 && slices.Equal(peer.Groups, interfaces[0].host.Groups) { // the peer is the task, in any of its subnets
		cidrs = nil
		for _, task := range interfaces {
			cidrs = append(cidrs, task.host.CIDRs...)
		}
	}
	for _, cidr := range cidrs {
		if !cidr.IsKnown() {
			return nil
		}
		blocks = append(blocks, string(cidr))
	}
	return blocks
}
