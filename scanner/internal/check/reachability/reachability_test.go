package reachability

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ecsaudit/internal/proptest"
	"ecsaudit/internal/unknown"
)

var (
	allowAll        = Rule{Protocol: AllProtocols, CIDR: AnyIPv4}
	toGateway       = Route{CIDR: AnyIPv4, Hop: InternetGateway}
	toNAT           = Route{CIDR: AnyIPv4, Hop: NATGateway, NATRoutes: []Route{toGateway}}
	logsDestination = Destination{Service: "logs", Region: "us-east-1", Port: HTTPS}
	s3Destination   = Destination{Service: S3, Region: "us-east-1", Port: HTTPS}
	publicRegistry  = Destination{Port: HTTPS}

	gatewayPrefixLists = map[unknown.Text]unknown.Text{"pl-s3": S3}
)

func newHost(id, subnet unknown.Text, ingress []Rule, egress ...Rule) Host {
	return Host{Groups: []*Group{{IDs: []unknown.Text{id}, Ingress: ingress, Egress: egress}}, CIDRs: []unknown.Text{subnet}}
}

func TestCheckReachability_IdentifiesMissingHop(t *testing.T) {
	newHTTPSRule := func(peer Rule) Rule {
		peer.Protocol, peer.FromPort, peer.ToPort = TCP, HTTPS, HTTPS
		return peer
	}
	newEndpoints := func(name unknown.Text, used unknown.Truth, ingress ...Rule) []Endpoint {
		return []Endpoint{{Service: "com.amazonaws." + name, IsUsed: used, Host: newHost("sg-endpoint", "10.0.9.0/24", ingress)}}
	}
	fromTask := newHTTPSRule(Rule{Group: "sg-task"})
	gateway := []Endpoint{{Service: "com.amazonaws.us-east-1.s3", IsGateway: true, IsUsed: unknown.Yes}}
	const reachable, indeterminate = "yes", "unknown"
	for name, test := range map[string]struct {
		routes    []Route
		endpoints []Endpoint
		egress    Rule
		to        Destination
		expected  unknown.Code
	}{
		"a NAT gateway":                    {[]Route{toNAT}, nil, allowAll, publicRegistry, reachable},
		"no route":                         {nil, nil, allowAll, logsDestination, NoRoute},
		"no public address":                {[]Route{toGateway}, nil, allowAll, logsDestination, NoPublicIP},
		"a blackhole":                      {[]Route{{CIDR: AnyIPv4, Hop: Blackhole}}, nil, allowAll, logsDestination, Blackholed},
		"a NAT gateway with no way out":    {[]Route{{CIDR: AnyIPv4, Hop: NATGateway}}, nil, allowAll, publicRegistry, NATIsolated},
		"a private NAT gateway":            {[]Route{{CIDR: AnyIPv4, Hop: NATGateway, IsPrivateNAT: true, NATRoutes: []Route{toGateway}}}, nil, allowAll, publicRegistry, NATIsolated},
		"a firewall after the NAT gateway": {[]Route{{CIDR: AnyIPv4, Hop: NATGateway, NATRoutes: []Route{{CIDR: AnyIPv4}}}}, nil, allowAll, publicRegistry, indeterminate},
		"a peering, to a service":          {[]Route{{CIDR: "10.8.0.0/16"}}, nil, allowAll, logsDestination, indeterminate},
		"a peering, to the internet":       {[]Route{{CIDR: "10.8.0.0/16"}}, nil, allowAll, publicRegistry, NoRoute},
		"a registry that may be inside":    {nil, nil, allowAll, Destination{Port: 5000, PrivateAddressReason: "reason"}, indeterminate},
		"egress only inside the VPC":       {[]Route{toNAT}, nil, newHTTPSRule(Rule{CIDR: "10.0.0.0/16"}), logsDestination, Egress},
		"egress only for IPv6":             {[]Route{toNAT}, nil, newHTTPSRule(Rule{CIDR: "::/0"}), logsDestination, Egress},
		"egress to a public range":         {[]Route{toNAT}, nil, newHTTPSRule(Rule{CIDR: "52.0.0.0/8"}), logsDestination, indeterminate},
		"egress to some prefix list":       {[]Route{toNAT}, nil, newHTTPSRule(Rule{PrefixList: "pl-other"}), logsDestination, indeterminate},
		"egress to S3's list, for logs":    {[]Route{toNAT}, gateway, newHTTPSRule(Rule{PrefixList: "pl-s3"}), logsDestination, Egress},
		"egress to S3's list, for S3":      {nil, gateway, newHTTPSRule(Rule{PrefixList: "pl-s3"}), s3Destination, reachable},
		"an endpoint":                      {nil, newEndpoints("us-east-1.logs", unknown.Yes, fromTask), newHTTPSRule(Rule{Group: "sg-endpoint"}), logsDestination, reachable},
		"a closed endpoint beside a NAT":   {[]Route{toNAT}, newEndpoints("us-east-1.logs", unknown.Yes), allowAll, logsDestination, EndpointIngress},
		"an endpoint without private DNS":  {nil, newEndpoints("us-east-1.logs", unknown.No, fromTask), allowAll, logsDestination, indeterminate},
		"an endpoint of another region":    {nil, newEndpoints("eu-west-1.logs", unknown.Yes, fromTask), allowAll, logsDestination, NoRoute},
		"an S3 interface endpoint":         {nil, newEndpoints("us-east-1.s3", unknown.Yes, fromTask), allowAll, s3Destination, indeterminate},
	} {
		outcome := CheckReachability(Source{newHost("sg-task", "10.0.1.0/24", nil, test.egress), unknown.No, Routing{test.routes, test.endpoints, gatewayPrefixLists}}, test.to)
		actual := map[unknown.Truth]unknown.Code{unknown.Yes: reachable, unknown.Maybe: indeterminate, unknown.No: outcome.Code}[outcome.Truth]
		if actual != test.expected {
			t.Errorf("%s: got %s (%s), expected %s", name, actual, outcome.Detail, test.expected)
		}
	}
}

func TestCheckReachability_FindsOnlyRouteThatEgressAllows(t *testing.T) {
	routes := []Route{{CIDR: "10.7.0.0/16"}, {CIDR: "10.8.0.0/16"}, {CIDR: "10.9.0.0/16"}}
	for egressRange, expected := range map[unknown.Text]unknown.Truth{
		"10.9.1.0/24": unknown.Maybe, "10.9.0.0/16": unknown.Maybe, "10.8.0.0/15": unknown.Maybe, "10.10.0.0/16": unknown.No,
	} {
		source := Source{Host: newHost("sg-task", "10.0.1.0/24", nil, Rule{Protocol: AllProtocols, CIDR: egressRange}), Routes: routes}
		if actual := CheckReachability(source, logsDestination); actual.Truth != expected {
			t.Errorf("egress to %s: got %+v, expected %d", egressRange, actual, expected)
		}
	}
}

func drawChoice[T any](t *rapid.T, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, "choice")
}

func drawSlice[T any](t *rapid.T, draw func(*rapid.T) T) []T {
	return rapid.SliceOfN(rapid.Custom(draw), 0, 3).Draw(t, "slice")
}

func drawCIDR(t *rapid.T) unknown.Text {
	return drawChoice[unknown.Text](t, AnyIPv4, AnyIPv4, "10.0.0.0/16", "10.0.1.0/24", "10.0.1.0/25", "10.8.0.0/16", "52.0.0.0/8")
}

func drawRule(t *rapid.T) Rule {
	rule := NewRule(drawChoice(t, "-1", TCP, UDP), drawChoice(t, 0, 443, 8080), drawChoice(t, 443, 8080))
	switch drawChoice(t, 0, 0, 1, 2) {
	case 0:
		rule.CIDR = drawCIDR(t)
	case 1:
		rule.Group = drawChoice[unknown.Text](t, "sg-a", "sg-b")
	default:
		rule.PrefixList = drawChoice[unknown.Text](t, "pl-s3", "pl-other")
	}
	return rule
}

func drawHost(t *rapid.T) Host {
	return newHost(drawChoice[unknown.Text](t, "sg-a", "sg-b"), drawChoice[unknown.Text](t, "10.0.1.0/24", "10.0.2.0/24"), drawSlice(t, drawRule), drawSlice(t, drawRule)...)
}

func drawRoute(t *rapid.T) Route {
	route := Route{CIDR: drawCIDR(t), Hop: drawChoice(t, OpaqueHop, InternetGateway, NATGateway, Blackhole), IsPrivateNAT: drawChoice(t, false, false, true)}
	route.NATRoutes = drawChoice(t, nil, []Route{toGateway}, []Route{{CIDR: AnyIPv4}})
	return route
}

func drawSource(t *rapid.T) Source {
	return Source{drawHost(t), drawChoice(t, unknown.Yes, unknown.No), Routing{drawSlice(t, drawRoute), drawSlice(t, func(t *rapid.T) Endpoint {
		service := drawChoice[unknown.Text](t, "logs", S3)
		return Endpoint{Service: "com.amazonaws.us-east-1." + service, IsGateway: service == S3 && drawChoice(t, true, false), IsUsed: drawChoice(t, unknown.Yes, unknown.No), Host: drawHost(t)}
	}), gatewayPrefixLists}}
}

// mutateElements returns a copy of list in which one of changes has been applied to a random subset of the elements.
func mutateElements[T any](t *rapid.T, list []T, changes ...func(*T)) []T {
	list = slices.Clone(list)
	for i := range list {
		if drawChoice(t, false, false, true) {
			changes[rapid.IntRange(0, len(changes)-1).Draw(t, "change")](&list[i])
		}
	}
	return list
}

func maskHost(t *rapid.T, host Host) Host {
	maskRules := func(rules []Rule) []Rule {
		return mutateElements(t, rules, func(rule *Rule) { *rule = NewUnknownRule("reason") }, func(rule *Rule) {
			for _, peer := range []*unknown.Text{&rule.CIDR, &rule.Group, &rule.PrefixList} {
				if *peer != "" {
					*peer = unknown.Placeholder
				}
			}
		})
	}
	maskText := func(text *unknown.Text) { *text = unknown.Placeholder }
	group := host.Groups[0]
	return Host{Groups: []*Group{{mutateElements(t, group.IDs, maskText), maskRules(group.Ingress), maskRules(group.Egress)}}, CIDRs: mutateElements(t, host.CIDRs, maskText)}
}

func maskSource(t *rapid.T, from Source) Source {
	from.Host, from.HasPublicIP = maskHost(t, from.Host), drawChoice(t, from.HasPublicIP, unknown.Maybe)
	from.Routes = mutateElements(t, from.Routes, func(route *Route) { *route = NewUnknownRoute("reason") },
		func(route *Route) { route.CIDR = unknown.Placeholder }, func(route *Route) { route.NATRoutes = []Route{NewUnknownRoute("reason")} })
	from.Endpoints = mutateElements(t, from.Endpoints, func(endpoint *Endpoint) { *endpoint = NewUnknownEndpoint("reason") },
		func(endpoint *Endpoint) { endpoint.IsUsed = unknown.Maybe }, func(endpoint *Endpoint) { endpoint.Service = unknown.Placeholder },
		func(endpoint *Endpoint) { endpoint.Host = maskHost(t, endpoint.Host) })
	return from
}

func assertConsistent(t *rapid.T, masked, exact Outcome) {
	if masked.Truth != unknown.Maybe && exact.Truth == masked.Truth.Not() || masked.Truth == unknown.No && exact.Truth != unknown.No {
		t.Fatalf("got %+v for the masked input, and %+v for the exact input", masked, exact)
	}
	if masked.Truth == unknown.No && masked.Code == "" || masked.Truth == unknown.Maybe && masked.Detail == "" {
		t.Fatalf("%+v has no Code or Detail", masked)
	}
}

func TestCheckReachability_ResolvingUnknownsNeverReversesResult(t *testing.T) {
	proptest.Check(t, 5000, func(t *rapid.T) {
		from, to := drawSource(t), drawChoice(t, logsDestination, s3Destination, publicRegistry, Destination{Port: 8080, PrivateAddressReason: "reason"})
		assertConsistent(t, CheckReachability(maskSource(t, from), to), CheckReachability(from, to))
		peer, packet := drawHost(t), Packet{TCP, 8080}
		masked := drawChoice(t, packet, Packet{TCP, 0}, Packet{unknown.Placeholder, 8080})
		assertConsistent(t, CheckSecurityGroups(maskHost(t, from.Host), maskHost(t, peer), masked), CheckSecurityGroups(from.Host, peer, packet))
	})
}

func TestCheckReachability_AddingRuleOrRouteIsMonotonic(t *testing.T) {
	proptest.Check(t, 2000, func(t *rapid.T) {
		from, to := drawSource(t), drawChoice(t, logsDestination, s3Destination, publicRegistry)
		before := CheckReachability(from, to)
		from.Groups[0].Egress, from.Routes = append(from.Groups[0].Egress, drawRule(t)), append(from.Routes, drawRoute(t))
		if after := CheckReachability(from, to); after.Truth < before.Truth {
			t.Fatalf("%+v became %+v", before, after)
		}
	})
}
