package startup

import (
	"cmp"
	"slices"
	"strconv"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/reachability"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

var _ = registerCheck(&check{
	fact: model.FactLoadBalancers, run: checkLoadBalancers, isNetworkCheck: true, unprojectedTypes: resource.RegisterRaw(awsccSecurityGroupTypes...),
	uncheckedDependencies: map[string]string{
		"aws_vpclattice_target_group": "arn",
	},
})

// missingZone is the code for a task in an availability zone that is not enabled for its load balancer.
const missingZone unknown.Code = "zone"

// trafficSource is a target group with its load balancer.
type trafficSource struct {
	group    projection.TargetGroup
	balancer projection.LoadBalancer
	host     reachability.Host
	// subnets is nil if the load balancer is unknown. balancer.Detail then has the reason.
	subnets  []projection.Subnet
	resolver *projection.TaskResolver
}

func findTrafficSource(resolver *projection.TaskResolver, groupARN unknown.Text) (s trafficSource) {
	if s.resolver, s.group = resolver, resolver.FindTargetGroup(groupARN); s.group.BalancerARN == "" {
		return s
	}
	if s.balancer = resolver.FindLoadBalancer(s.group.BalancerARN); s.balancer.Truth != unknown.Yes || !s.balancer.Type.IsKnown() || len(s.balancer.SubnetIDs) == 0 {
		s.balancer.Detail = cmp.Or(s.group.Detail, s.balancer.Detail, "its load balancer is not known")
		s.host = reachability.NewUnknownHost(s.balancer.Detail)
		return s
	}
	for _, id := range s.balancer.SubnetIDs {
		s.subnets = append(s.subnets, resolver.FindSubnet(id))
	}
	groupIDs := s.balancer.GroupIDs
	if len(groupIDs) == 0 && s.balancer.Type == "application" {
		groupIDs = []unknown.Text{projection.NewDefaultGroupID(s.subnets[0].VPC)}
	}
	s.host = resolver.BuildHost(groupIDs, s.balancer.SubnetIDs)
	s.host.IsUnfiltered = len(groupIDs) == 0
	return s
}

func checkLoadBalancers(a *checkRun) {
	if a.skipsNetwork() {
		return
	}
	type pathKey struct {
		balancerARN, vpc unknown.Text
		kind             string
		reachability.Packet
	}
	isChecked := map[pathKey]bool{} // the two groups of a blue/green pair usually have equal keys
	for _, target := range a.network.targets {
		c := a.newChecker(a.network.isSensitive || a.network.hasSensitiveTargets)
		source := findTrafficSource(c.TaskResolver, target.groupARN)
		if source.group.Truth == unknown.No || source.group.BalancerARN == "" || source.balancer.Type == "gateway" {
			continue // other rules report a missing or detached group
		}
		requirePath := func(kind string, packet reachability.Packet, hasSensitivePort bool, predicate func(trafficSource, taskInterface) reachability.Outcome) {
			if key := (pathKey{source.group.BalancerARN, source.group.VPC, kind, packet}); !isChecked[key] {
				isChecked[key] = key.balancerARN.IsTraceable()
				requirement := model.Requirement{Kind: kind, Name: string(source.balancer.Name), Address: source.balancer.Address}
				if !hasSensitivePort && !a.network.hasSensitiveTargets {
					requirement.Port = packet.Port
				}
				c.requireInAllSubnets(requirement, func(resolver *projection.TaskResolver, task taskInterface) reachability.Outcome {
					return predicate(findTrafficSource(resolver, target.groupARN), task)
				})
			}
		}
		for _, protocol := range source.listProtocols() {
			packet := reachability.Packet{Protocol: protocol, Port: target.port}
			requirePath("traffic", packet, false, func(s trafficSource, task taskInterface) reachability.Outcome { return s.checkTraffic(task, packet) })
		}
		if packet := source.buildHealthCheck(target.port); packet.Port != target.port || !slices.Contains(source.listProtocols(), reachability.TCP) {
			hasSensitivePort := target.hasSensitiveHealthCheckPort || source.group.HasSensitiveHealthCheckPort
			requirePath("health_check", packet, hasSensitivePort, func(s trafficSource, task taskInterface) reachability.Outcome {
				return s.checkSecurityGroups(s.host, task.host, s.buildHealthCheck(target.port))
			})
		}
		requirePath("zone", reachability.Packet{}, false, func(s trafficSource, task taskInterface) reachability.Outcome {
			return reachability.Outcome{Result: s.checkLocation(task.subnet)}
		})
	}
}

// buildHealthCheck returns the packet of the group's health check. Its port is 0 if it is unknown.
func (s trafficSource) buildHealthCheck(trafficPort int) reachability.Packet {
	port := trafficPort
	if configured := s.group.HealthCheckPort; configured != "" && configured != "traffic-port" {
		port, _ = strconv.Atoi(string(configured))
	}
	return reachability.Packet{Protocol: reachability.TCP, Port: port}
}

// listProtocols returns the transport protocols of the group's traffic.
func (s trafficSource) listProtocols() []unknown.Text {
	switch protocol := s.group.Protocol; {
	case protocol == "" || !protocol.IsKnown():
		return []unknown.Text{unknown.Placeholder}
	case protocol == "UDP" || protocol == "QUIC":
		return []unknown.Text{reachability.UDP}
	case protocol == "TCP_UDP" || protocol == "TCP_QUIC":
		return []unknown.Text{reachability.TCP, reachability.UDP}
	}
	return []unknown.Text{reachability.TCP}
}

func (s trafficSource) checkSecurityGroups(from, to reachability.Host, packet reachability.Packet) reachability.Outcome {
	if s.group.IsIPv6 {
		from.CIDRs, to.CIDRs = []unknown.Text{reachability.UnknownIPv6}, []unknown.Text{reachability.UnknownIPv6}
	}
	outcome := reachability.CheckSecurityGroups(from, to, packet)
	if outcome.Truth == unknown.Maybe && s.subnets == nil {
		outcome.Detail = s.balancer.Detail
	}
	return outcome
}

func (s trafficSource) checkTraffic(task taskInterface, packet reachability.Packet) reachability.Outcome {
	outcome := s.checkSecurityGroups(s.host, task.host, packet)
	// A Network Load Balancer may preserve the client's address, but its health checks use its own.
	if outcome.Truth == unknown.No && s.balancer.Type == "network" && s.buildHealthCheck(packet.Port) != packet {
		client := s.host
		client.CIDRs = []unknown.Text{unknown.Placeholder}
		fromClient := s.checkSecurityGroups(client, task.host, packet)
		if fromClient.Truth != unknown.No {
			return reachability.Outcome{Result: unknown.NewMaybeResult("its Network Load Balancer may keep the address of each client, and those are not known")}
		}
		if fromClient.Secondary == nil {
			outcome.Secondary = nil
		}
	}
	return outcome
}

// checkLocation checks that taskSubnet is in the target group's VPC, and in one of the load balancer's zones.
// ECS cannot register a task in a target group of another VPC.
func (s trafficSource) checkLocation(taskSubnet projection.Subnet) unknown.Result {
	vpc := s.group.VPC
	for _, subnet := range s.subnets {
		if subnet.Truth == unknown.Yes {
			vpc = cmp.Or(vpc, subnet.VPC)
		}
	}
	isSameVPC := s.resolver.CompareVPCs(vpc, taskSubnet.VPC)
	switch {
	case isSameVPC.Truth == unknown.No:
		return isSameVPC
	case vpc == "":
		return s.checkZone(taskSubnet)
	}
	return unknown.And(s.checkZone(taskSubnet), isSameVPC)
}

// checkZone reports whether the load balancer has a subnet in the zone of taskSubnet. If not, Detail is that zone.
func (s trafficSource) checkZone(taskSubnet projection.Subnet) unknown.Result {
	if s.subnets == nil {
		return unknown.NewMaybeResult(s.balancer.Detail)
	}
	hasZone := unknown.Any(s.subnets, func(subnet projection.Subnet) unknown.Truth {
		if subnet.ID.Equals(taskSubnet.ID) == unknown.Yes {
			return unknown.Yes
		}
		if isSameZoneID := subnet.ZoneID.Equals(taskSubnet.ZoneID); isSameZoneID != unknown.Maybe && subnet.ZoneID != "" && taskSubnet.ZoneID != "" {
			return isSameZoneID
		}
		return subnet.Zone.Equals(taskSubnet.Zone)
	})
	if hasZone == unknown.No {
		zones := slices.DeleteFunc([]unknown.Text{taskSubnet.Zone, taskSubnet.ZoneID}, unknown.Text.HasPlaceholder)
		return unknown.Result{Truth: unknown.No, Code: missingZone, Detail: string(cmp.Or(zones...))}
	}
	return unknown.Result{Truth: hasZone, Detail: cmp.Or(taskSubnet.Detail, "the zone of a subnet is not known")}
}
