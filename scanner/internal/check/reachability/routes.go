package reachability

import (
	"cmp"
	"slices"
	"sync"

	"ecsaudit/internal/unknown"
)

// The codes of the failures that routes and endpoints cause.
const (
	NoRoute     unknown.Code = "no_route"
	NoPublicIP  unknown.Code = "no_public_ip"
	Blackholed  unknown.Code = "blackhole"
	NATIsolated unknown.Code = "nat_without_route"
	// EndpointIngress means that the security groups of an interface endpoint block the task.
	EndpointIngress unknown.Code = "endpoint_ingress"
)

const (
	// HTTPS is the port of AWS's service endpoints.
	HTTPS = 443
	// S3 is the only service that a starting task reaches through a gateway endpoint.
	S3 = "s3"
)

// Hop is the type of a route's target.
type Hop int

// The hops. OpaqueHop is any target that is not evaluated, such as a transit gateway, a peering connection or an appliance.
const (
	OpaqueHop Hop = iota
	InternetGateway
	NATGateway
	Blackhole
)

// Route is a route whose target is outside the VPC.
type Route struct {
	// CIDR is the destination. It is a placeholder for a prefix list.
	CIDR unknown.Text
	Hop  Hop
	// NATRoutes holds the routes of the NAT gateway's subnet. IsPrivateNAT is true if that gateway has no public address.
	NATRoutes    []Route
	IsPrivateNAT bool
	// UnknownReason explains why the route is an OpaqueHop.
	UnknownReason string
}

// NewUnknownRoute represents any number of unknown routes.
func NewUnknownRoute(reason string) Route {
	return Route{CIDR: unknown.Placeholder, UnknownReason: reason}
}

// Endpoint is a VPC endpoint.
type Endpoint struct {
	// Service is the full service name, such as "com.amazonaws.eu-west-1.ecr.api".
	Service   unknown.Text
	IsGateway bool
	// IsUsed reports whether traffic is directed to it: by the subnet's route table if IsGateway, and otherwise by private DNS.
	IsUsed unknown.Truth
	Host   Host
	// UnknownReason explains why an attribute of the endpoint is unknown.
	UnknownReason string
}

// NewUnknownEndpoint represents any number of unknown endpoints.
func NewUnknownEndpoint(reason string) Endpoint {
	return Endpoint{Service: unknown.Placeholder, Host: NewUnknownHost(reason), UnknownReason: reason}
}

// Routing holds the paths out of one subnet.
type Routing struct {
	Routes    []Route
	Endpoints []Endpoint
	// GatewayPrefixLists maps the prefix list of each gateway endpoint to its service.
	GatewayPrefixLists map[unknown.Text]unknown.Text
}

// Source is a task in one subnet.
type Source struct {
	Host
	HasPublicIP unknown.Truth
	Routing
}

// Destination is the target of a task's TCP connection.
type Destination struct {
	// Service is the suffix of an endpoint's service name, such as "ecr.api". It is empty for a host that is not an AWS service.
	Service unknown.Text
	// Region is empty if an endpoint in any region is acceptable.
	Region unknown.Text
	Port   int
	// PrivateAddressReason explains why the host may have a private address.
	PrivateAddressReason string
}

// SplitService returns the region and the service of a name such as "com.amazonaws.eu-west-1.ecr.api".
func SplitService(name unknown.Text) (region, service unknown.Text) {
	_, suffix, _ := name.Cut("amazonaws.")
	if region, service, hasRegion := suffix.Cut("."); hasRegion {
		return region, service
	}
	if name.HasPlaceholder() {
		return unknown.Placeholder, unknown.Placeholder
	}
	return "", name
}

func (e *Endpoint) matchesDestination(to Destination) unknown.Truth {
	region, service := SplitService(e.Service)
	if to.Region == "" {
		return service.Equals(to.Service)
	}
	return min(service.Equals(to.Service), region.Equals(to.Region))
}

// connection is the input of CheckReachability, with the values that several paths share.
type connection struct {
	from   Source
	to     Destination
	packet Packet
	// privateMembership is the Host.InPrefixList of a peer with a private address.
	privateMembership map[unknown.Text]bool
	// publicEgress is the result of the task's security groups for the destination's public address.
	publicEgress Outcome
}

// CheckReachability reports whether a task can connect to a destination.
func CheckReachability(from Source, to Destination) Outcome {
	c := connection{from: from, to: to, packet: Packet{TCP, to.Port}, privateMembership: map[unknown.Text]bool{}}
	publicHost := Host{IsPublic: true, IsUnfiltered: true, InPrefixList: map[unknown.Text]bool{}}
	for prefixList, service := range from.GatewayPrefixLists {
		publicHost.InPrefixList[prefixList], c.privateMembership[prefixList] = service == to.Service, false
	}
	c.publicEgress = CheckSecurityGroups(from.Host, publicHost, c.packet)
	outcome := unknown.And(checkInternetRoutes(from.Routes, from.HasPublicIP, true), c.publicEgress)
	if reason := to.PrivateAddressReason; reason != "" {
		outcome = unknown.Or(outcome, unknown.And(newUnknown(reason), c.checkPrivatePeer(NewUnknownHost(reason))))
	}
	if to.Service == "" {
		return outcome
	}
	return c.applyEndpoints(unknown.Or(outcome, c.checkOtherVPCs()))
}

func (c *connection) checkPrivatePeer(peer Host) Outcome {
	peer.InPrefixList = c.privateMembership
	return CheckSecurityGroups(c.from.Host, peer, c.packet)
}

// applyEndpoints combines the VPC's endpoints with the outcome of the other paths. Private DNS directs a task to the
// endpoint even if another path would succeed.
func (c *connection) applyEndpoints(outcome Outcome) Outcome {
	var overrides []Outcome
	isOverridden := false
	for i := range c.from.Endpoints {
		endpoint := &c.from.Endpoints[i]
		matches := endpoint.matchesDestination(c.to)
		if matches == unknown.No {
			continue
		}
		isUsed := min(matches, endpoint.IsUsed)
		if endpoint.IsGateway {
			outcome = c.applyGatewayEndpoint(outcome, isUsed, cmp.Or(endpoint.UnknownReason, "a VPC endpoint is partly unknown until the apply"))
			continue
		}
		switch viaEndpoint := c.checkInterfaceEndpoint(endpoint); {
		case c.to.Service == S3:
			unsupported := newUnknown(cmp.Or(endpoint.UnknownReason, "it may use an S3 interface endpoint, and those are not followed"))
			outcome = unknown.Or(outcome, unknown.And(unsupported, unknown.Or(viaEndpoint, c.publicEgress)))
		case isUsed == unknown.No:
			otherDNS := newUnknown("the endpoint for " + string(c.to.Service) + " has no private DNS, and other DNS is not read")
			outcome = unknown.Or(outcome, unknown.And(otherDNS, viaEndpoint))
		case isUsed == unknown.Yes:
			overrides, isOverridden = append([]Outcome{viaEndpoint}, overrides...), true
		default:
			overrides = append(overrides, viaEndpoint)
		}
	}
	if isOverridden {
		outcome = overrides[0]
	}
	for _, viaEndpoint := range overrides {
		outcome = mergeAlternatives(outcome, viaEndpoint, "it is not known which VPC endpoint it will use")
	}
	return outcome
}

// applyGatewayEndpoint adds a gateway endpoint to outcome. It requires no route, but the same egress rule as the public address.
func (c *connection) applyGatewayEndpoint(outcome Outcome, isUsed unknown.Truth, unknownReason string) Outcome {
	switch isUsed {
	case unknown.Yes:
		return unknown.Or(c.publicEgress, outcome)
	case unknown.Maybe:
		return unknown.Or(outcome, unknown.And(newUnknown(unknownReason), c.publicEgress))
	}
	return outcome
}

func (c *connection) checkInterfaceEndpoint(endpoint *Endpoint) Outcome {
	outcome := c.checkPrivatePeer(endpoint.Host)
	if lastFailure := cmp.Or(outcome.Secondary, &outcome); lastFailure.Code == Ingress {
		lastFailure.Code = EndpointIngress
	}
	return outcome
}

// checkOtherVPCs returns Maybe if an OpaqueHop may lead to an endpoint that another VPC shares, and otherwise No.
func (c *connection) checkOtherVPCs() Outcome {
	getEgressCIDRs, tested := sync.OnceValue(func() cidrSet { return indexEgressCIDRs(c.from.Host, c.packet) }), map[unknown.Text]bool{}
	for _, route := range c.from.Routes {
		if !isOpaque(route) && (route.Hop != NATGateway || !route.IsPrivateNAT || !slices.ContainsFunc(route.NATRoutes, isOpaque)) {
			continue
		}
		destination := unknown.Text(unknown.Placeholder)
		if containsPublicAddress(route.CIDR) == unknown.No {
			destination = route.CIDR
		}
		// Only the rules with a CIDR block can deny one route and allow another.
		if tested[destination] || len(tested) > 0 && !getEgressCIDRs().mayOverlap(destination) {
			continue
		}
		tested[destination] = true
		peer := NewUnknownHost(route.explainUnknown())
		if peer.CIDRs = []unknown.Text{destination}; c.checkPrivatePeer(peer).Truth != unknown.No {
			return newUnknown(route.explainUnknown())
		}
	}
	return newFailure(NoRoute)
}

func isOpaque(route Route) bool { return route.Hop == OpaqueHop }

func (r *Route) explainUnknown() string {
	return cmp.Or(r.UnknownReason, "its route leads to a transit gateway, a peering, a VPN or an appliance, and those are not followed")
}

// checkInternetRoutes reports whether routes lead to the internet. It assumes that a more specific route does not
// override a working default route.
func checkInternetRoutes(routes []Route, hasPublicIP unknown.Truth, followNAT bool) Outcome {
	outcome := newFailure(NoRoute)
	for _, route := range routes {
		switch applies := containsPublicAddress(route.CIDR); {
		case applies == unknown.Yes:
			outcome = unknown.Or(route.checkTarget(hasPublicIP, followNAT), outcome)
		case applies == unknown.Maybe && outcome.Truth == unknown.No: // such a route yields at most Maybe
			partialRoute := newUnknown(cmp.Or(route.UnknownReason, "a route is for only some addresses, or for a prefix list"))
			outcome = unknown.Or(outcome, unknown.And(partialRoute, route.checkTarget(hasPublicIP, followNAT)))
		}
	}
	return outcome
}

// checkTarget reports whether the target of r forwards a connection to the internet.
func (r *Route) checkTarget(hasPublicIP unknown.Truth, followNAT bool) Outcome {
	switch {
	case r.Hop == Blackhole:
		return newFailure(Blackholed)
	case r.Hop == InternetGateway && hasPublicIP == unknown.Maybe:
		return newUnknown("assign_public_ip is not known")
	case r.Hop == InternetGateway:
		return unknown.Or(newFailure(NoPublicIP), Outcome{Truth: hasPublicIP})
	case r.Hop == NATGateway && followNAT:
		return unknown.Or(newFailure(NATIsolated), checkInternetRoutes(r.NATRoutes, unknown.FromBool(!r.IsPrivateNAT), false))
	case r.Hop == NATGateway:
		return newUnknown("one NAT gateway leads to another, and the second is not followed")
	}
	return newUnknown(r.explainUnknown())
}
