package projection

import (
	"cmp"
	"slices"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/reachability"
	"ecsaudit/scanner/internal/live/ec2"
	"ecsaudit/scanner/internal/resource"
)

type routeTableResource struct {
	ID                  unknown.Text                 `json:"id"`
	Routes              resource.List[routeResource] `json:"route"`
	PropagatingGateways resource.List[unknown.Text]  `json:"propagating_vgws"`
}

// routeResource is an inline route, an aws_route or a VPN gateway's route propagation.
type routeResource struct {
	Table           unknown.Text `json:"route_table_id"`
	CIDR            unknown.Text `json:"cidr_block"`
	DestinationCIDR unknown.Text `json:"destination_cidr_block"`
	PrefixList      unknown.Text `json:"destination_prefix_list_id"`
	Gateway         unknown.Text `json:"gateway_id"`
	NATGateway      unknown.Text `json:"nat_gateway_id"`
	Endpoint        unknown.Text `json:"vpc_endpoint_id"`
	VPNGateway      unknown.Text `json:"vpn_gateway_id"`
	// These targets are decoded only so that a change to one sets Entry.IsChanged.
	TransitGateway    unknown.Text `json:"transit_gateway_id"`
	PeeringConnection unknown.Text `json:"vpc_peering_connection_id"`
	NetworkInterface  unknown.Text `json:"network_interface_id"`
}

type tableAssociationResource struct {
	Table         unknown.Text `json:"route_table_id"`
	Subnet        unknown.Text `json:"subnet_id"`
	VPC           unknown.Text `json:"vpc_id"`
	OriginalTable unknown.Text `json:"original_route_table_id"`
}

// gatewayResource is an internet gateway or a NAT gateway.
type gatewayResource struct {
	ID               unknown.Text `json:"id"`
	Subnet           unknown.Text `json:"subnet_id"`
	ConnectivityType unknown.Text `json:"connectivity_type"`
}

type gatewayAttachmentResource struct {
	Gateway unknown.Text `json:"internet_gateway_id"`
	VPC     unknown.Text `json:"vpc_id"`
}

const defaultRouteTableType = "aws_default_route_table"

var (
	routeTables        = newIDIndex(resource.RouteTableTypes, func(table *routeTableResource) unknown.Text { return table.ID })
	gateways           = newIDIndex(resource.GatewayTypes, func(gateway *gatewayResource) unknown.Text { return gateway.ID })
	gatewayAttachments = newParentIndex(resource.GatewayAttachmentTypes, func(attachment *gatewayAttachmentResource) unknown.Text { return attachment.Gateway })
	routes             = newParentIndex(resource.RouteTypes, func(route *routeResource) unknown.Text { return route.Table })
	subnetAssociations = newParentIndex(resource.TableAssociationTypes, func(association *tableAssociationResource) unknown.Text { return association.Subnet })
	mainAssociations   = newParentIndex(resource.MainTableAssociationTypes, func(association *tableAssociationResource) unknown.Text { return association.VPC })
)

// FindRouting returns the routes and VPC endpoints of a subnet after the apply.
func (r *TaskResolver) FindRouting(subnetID unknown.Text) reachability.Routing {
	return r.memoizeWithDependencies("routing", subnetID, func(r *TaskResolver) (routing reachability.Routing) {
		subnet, unknownReason := r.FindSubnet(subnetID), ""
		switch {
		case subnet.Truth != unknown.Yes:
			unknownReason = cmp.Or(subnet.Detail, notDescribedReason)
		case subnet.isShared:
			unknownReason = "another account shares its subnet, so its gateways and endpoints cannot be read"
		}
		r.record(Dependencies{NetworkMayBeChanged: r.Data == nil && !isNewID(subnet.VPC) && r.mayBreakNetwork()})
		if unknownReason != "" {
			subnetAssociations.findInTaskScope(r, subnet.ID) // records a planned change of its route table
			routing.Routes = []reachability.Route{reachability.NewUnknownRoute(unknownReason)}
			routing.Endpoints = []reachability.Endpoint{reachability.NewUnknownEndpoint(unknownReason)}
			return routing
		}
		table := r.projectRouteTable(subnet.VPC, subnet.ID)
		routing.Routes = r.resolveRoutes(table, true)
		routing.Endpoints, routing.GatewayPrefixLists = r.projectEndpoints(table)
		return routing
	})
}

// tableRoute is an IPv4 route. destination is a CIDR block or a prefix list id. target is empty for an opaque hop.
type tableRoute struct{ destination, target unknown.Text }

func convertLiveRoutes(liveRoutes []ec2.TableRoute) (converted []tableRoute) {
	for _, route := range liveRoutes {
		converted = append(converted, tableRoute{unknown.Text(route.Destination), unknown.Text(route.Target)})
	}
	return converted
}

// routeTable is the route table of one subnet after the apply.
type routeTable struct {
	id, vpc, subnet    unknown.Text
	routes, blackholes []tableRoute
	// unknownReason is set if routes may be incomplete.
	unknownReason string
}

// loadRouteTables also returns why the route tables of vpc are unavailable, or "".
func (r *TaskResolver) loadRouteTables(vpc unknown.Text) ([]ec2.RouteTable, string) {
	if isNewID(vpc) { // AWS creates a VPC with an empty main route table
		return []ec2.RouteTable{{ID: string(initialTablePrefix + vpc), Main: true}}, ""
	}
	lookup := requireDescribed(r.loadByID(ec2.RouteTables, vpc))
	return optional.Value(lookup.Value), unavailableReason(lookup)
}

// findRouteTableID returns the id of the route table of subnet, or else why it is unknown.
func (r *TaskResolver) findRouteTableID(vpc, subnet unknown.Text) (id unknown.Text, unknownReason string) {
	tables, loadFailure := r.loadRouteTables(vpc)
	explicit := subnetAssociations.findInTaskScope(r, subnet)
	if entry := explicit.findChanged(loadFailure != ""); entry != nil {
		return r.expandID(entry.Values.Table), ""
	}
	if explicit.UnknownReason != "" {
		return "", explicit.UnknownReason
	}
	if len(explicit.Before) == 0 {
		if index := slices.IndexFunc(tables, func(table ec2.RouteTable) bool { return slices.Contains(table.Subnets, string(subnet)) }); index >= 0 {
			return unknown.Text(tables[index].ID), ""
		}
		if loadFailure != "" && !isNewID(subnet) {
			return "", loadFailure
		}
	}
	main := mainAssociations.findInTaskScope(r, vpc)
	if entry := main.findChanged(loadFailure != ""); entry != nil {
		return r.expandID(entry.Values.Table), ""
	}
	if len(main.Before) > 0 {
		return main.Before[0].Values.OriginalTable, ""
	}
	if index := slices.IndexFunc(tables, func(table ec2.RouteTable) bool { return table.Main }); index >= 0 && main.UnknownReason == "" {
		return unknown.Text(tables[index].ID), ""
	}
	return "", cmp.Or(main.UnknownReason, loadFailure)
}

func (r *TaskResolver) projectRouteTable(vpc, subnet unknown.Text) routeTable {
	id, unknownReason := r.findRouteTableID(vpc, subnet)
	if id == "" {
		return routeTable{id: unknown.Placeholder, vpc: vpc, subnet: subnet, unknownReason: cmp.Or(unknownReason, notDescribedReason)}
	}
	// Destroying an aws_default_route_table does not change the table in AWS.
	matches := routeTables.findInTaskScope(r, id).ignoreBefore(func(entry *Entry[routeTableResource]) bool { return entry.Type == defaultRouteTableType })
	entry, liveTable, existence := matches.resolve(func() unknown.Lookup[ec2.RouteTable] {
		tables, loadFailure := r.loadRouteTables(vpc)
		if index := slices.IndexFunc(tables, func(table ec2.RouteTable) bool { return table.ID == string(id) }); index >= 0 {
			return unknown.Found(&tables[index])
		}
		return unknown.Unavailable[ec2.RouteTable](notDescribed, cmp.Or(loadFailure, r.explainUnknown("its route table")))
	})
	inlineRoutes, isComplete := projectInlineList(entry, convertLiveRoutes(optional.Value(liveTable).Routes), liveTable != nil, r.listInlineRoutes)
	standalone := routes.findInTaskScope(r, id)
	table := routeTable{id: id, vpc: vpc, subnet: subnet, unknownReason: cmp.Or(standalone.UnknownReason, matches.UnknownReason)}
	table.routes = standalone.applyChanges(inlineRoutes, liveTable != nil, func(entry *Entry[routeResource]) []tableRoute { return r.convertRoute(entry.Values) })
	// Only the ids of gateways are compared, so the plan may repair a blackhole route to any other target.
	isChanged := entry != nil || standalone.findChanged(false) != nil
	table.blackholes = slices.DeleteFunc(convertLiveRoutes(optional.Value(liveTable).Blackholes), func(route tableRoute) bool { return isChanged && route.target == "" })
	if !isComplete {
		table.unknownReason = cmp.Or(table.unknownReason, existence.Detail, notDescribedReason)
	}
	return table
}

func (s *ProjectedState) listInlineRoutes(entry *Entry[routeTableResource]) (inlineRoutes []tableRoute) {
	for i := range entry.Values.Routes.Known {
		inlineRoutes = append(inlineRoutes, s.convertRoute(&entry.Values.Routes.Known[i])...)
	}
	if entry.Values.Routes.Incomplete || len(ListElements(entry.Values.PropagatingGateways)) > 0 {
		inlineRoutes = append(inlineRoutes, tableRoute{destination: unknown.Placeholder})
	}
	return inlineRoutes
}

// convertRoute returns one route, or nil for an IPv6 route.
func (s *ProjectedState) convertRoute(route *routeResource) []tableRoute {
	if route.VPNGateway != "" {
		return []tableRoute{{destination: unknown.Placeholder}}
	}
	if destination := cmp.Or(route.CIDR, route.DestinationCIDR, s.expandID(route.PrefixList)); destination != "" {
		return []tableRoute{{destination, s.expandID(cmp.Or(route.NATGateway, route.Gateway, route.Endpoint))}}
	}
	return nil
}

// resolveRoutes looks up the target of each route in table. If followNAT is true, it also resolves the routes of NAT gateways.
func (r *TaskResolver) resolveRoutes(table routeTable, followNAT bool) (resolved []reachability.Route) {
	isBlackhole, byGateway := newSet(table.blackholes), map[unknown.Text]reachability.Route{}
	for _, route := range table.routes {
		var next reachability.Route
		isPrefixList := route.destination.HasPrefix("pl-")
		switch {
		case route.target == "local", isPrefixList && route.target.HasPrefix("vpce-"): // projectEndpoints handles gateway endpoints
			continue
		case !r.isAttached(route.target, !isBlackhole[route]):
			next.Hop = reachability.Blackhole
		case route.target.HasPrefix("nat-"), route.target.HasPrefix("igw-"):
			if _, isCached := byGateway[route.target]; !isCached {
				byGateway[route.target] = r.resolveGateway(route.target, table, followNAT)
			}
			next = byGateway[route.target]
		case (route.target + route.destination).HasPlaceholder():
			next.UnknownReason = r.explainUnknown("a route")
		}
		if next.CIDR = route.destination; isPrefixList {
			next.CIDR = unknown.Placeholder
		}
		resolved = append(resolved, next)
	}
	if table.unknownReason != "" {
		resolved = append(resolved, reachability.NewUnknownRoute(table.unknownReason))
	}
	return resolved
}

// isAttached reports whether target is in its VPC after the apply. A plan may attach or detach an internet gateway.
func (r *TaskResolver) isAttached(target unknown.Text, isAttachedNow bool) bool {
	if !target.HasPrefix("igw-") {
		return isAttachedNow
	}
	matches := gatewayAttachments.findInTaskScope(r, target)
	return matches.findChanged(false) != nil || isAttachedNow && (len(matches.Before) == 0 || matches.UnknownReason != "")
}

// resolveGateway returns a route, without a CIDR, from table to an internet gateway or a NAT gateway.
func (r *TaskResolver) resolveGateway(id unknown.Text, table routeTable, followNAT bool) reachability.Route {
	isNAT := id.HasPrefix("nat-")
	entry, liveGateway, existence := gateways.findInTaskScope(r, id).resolve(func() unknown.Lookup[ec2.NATGateway] {
		if !isNAT { // AWS marks a route to a deleted internet gateway as a blackhole
			return unknown.Found(&ec2.NATGateway{})
		}
		return requireDescribed(r.loadByID(ec2.NATGateways, id))
	})
	subnet, isPrivate := unknown.Text(optional.Value(liveGateway).Subnet), optional.Value(liveGateway).Private
	if entry != nil {
		subnet, isPrivate = r.expandID(entry.omitComputed("subnet_id", entry.Values.Subnet)), entry.Values.ConnectivityType == "private"
	}
	switch {
	case existence.Truth == unknown.No:
		return reachability.Route{Hop: reachability.Blackhole}
	case existence.Truth == unknown.Maybe:
		return reachability.Route{UnknownReason: existence.Detail}
	case !isNAT:
		return reachability.Route{Hop: reachability.InternetGateway}
	case subnet == "": // a regional NAT gateway has its own route table, with a route to the internet
		return reachability.Route{Hop: reachability.NATGateway, NATRoutes: []reachability.Route{{CIDR: reachability.AnyIPv4, Hop: reachability.InternetGateway}}}
	case followNAT:
		return reachability.Route{Hop: reachability.NATGateway, IsPrivateNAT: isPrivate, NATRoutes: r.resolveRoutes(r.projectRouteTable(table.vpc, subnet), false)}
	case subnet == table.subnet: // the gateway routes its traffic to itself
		return reachability.Route{Hop: reachability.Blackhole}
	}
	return reachability.Route{Hop: reachability.NATGateway}
}
