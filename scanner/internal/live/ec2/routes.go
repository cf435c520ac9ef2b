package ec2

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/live"
)

// RouteTable is a route table.
type RouteTable struct {
	ID      string       `json:"id" text:"name"`
	Main    bool         `json:"main,omitzero"`
	Subnets []string     `json:"subnets,omitempty" text:"name"`
	Routes  []TableRoute `json:"routes,omitempty"`
	// Blackholes are the Routes whose target no longer exists.
	Blackholes []TableRoute `json:"blackholes,omitempty"`
}

// TableRoute is a route for IPv4.
type TableRoute struct {
	// Destination is a CIDR block or a prefix list.
	Destination string `json:"destination" text:"name"`
	// Target is the id of a gateway, or empty for any other target.
	Target string `json:"target,omitzero" text:"name"`
}

// RouteTables is keyed by Scope.Key(ID) of a VPC.
var RouteTables = registerQuery(filterQuery[[]RouteTable]{
	action: "ec2:DescribeRouteTables", section: "route_tables",
	describe: func(r *live.Region, vpcs []string, values map[string]*[]RouteTable) error {
		input := &sdk.DescribeRouteTablesInput{Filters: newFilter("vpc-id", vpcs...), MaxResults: new(maxTablePageSize)}
		return live.Paginate(r.Context, newClient(r).DescribeRouteTables, input, &input.NextToken, func(page *sdk.DescribeRouteTablesOutput) *string {
			for _, table := range page.RouteTables {
				appendItem(values, optional.Value(table.VpcId), convertRouteTable(table))
			}
			return page.NextToken
		})
	},
})

func convertRouteTable(described types.RouteTable) RouteTable {
	table := RouteTable{ID: optional.Value(described.RouteTableId)}
	for _, association := range described.Associations {
		if state := optional.Value(association.AssociationState).State; state != "" && !strings.HasPrefix(string(state), "associat") {
			continue
		}
		if table.Main = table.Main || optional.Value(association.Main); association.SubnetId != nil {
			table.Subnets = append(table.Subnets, *association.SubnetId)
		}
	}
	for _, route := range described.Routes {
		if destination := cmp.Or(optional.Value(route.DestinationCidrBlock), optional.Value(route.DestinationPrefixListId)); destination != "" {
			tableRoute := TableRoute{destination, cmp.Or(optional.Value(route.NatGatewayId), optional.Value(route.GatewayId))}
			if table.Routes = append(table.Routes, tableRoute); route.State == types.RouteStateBlackhole {
				table.Blackholes = append(table.Blackholes, tableRoute)
			}
		}
	}
	return table
}

// NATGateway is a NAT gateway.
type NATGateway struct {
	// Subnet is empty for a regional one.
	Subnet  string `json:"subnet,omitzero" text:"name"`
	Private bool   `json:"private,omitzero"`
}

// NATGateways is keyed by Scope.Key(ID).
var NATGateways = registerQuery(filterQuery[NATGateway]{
	action: "ec2:DescribeNatGateways", section: "nat_gateways",
	describe: func(r *live.Region, ids []string, values map[string]*NATGateway) error {
		input := &sdk.DescribeNatGatewaysInput{Filter: newFilter("nat-gateway-id", ids...), MaxResults: new(maxPageSize)}
		return live.Paginate(r.Context, newClient(r).DescribeNatGateways, input, &input.NextToken, func(page *sdk.DescribeNatGatewaysOutput) *string {
			for _, gateway := range page.NatGateways {
				values[optional.Value(gateway.NatGatewayId)] = &NATGateway{optional.Value(gateway.SubnetId), gateway.ConnectivityType == types.ConnectivityTypePrivate}
			}
			return page.NextToken
		})
	},
})

// Endpoint is a VPC endpoint.
type Endpoint struct {
	ID               string   `json:"id" text:"name"`
	Service          string   `json:"service" text:"name"`
	Type             string   `json:"type" text:"fixed"`
	PrivateDNS       bool     `json:"private_dns,omitzero"`
	Tables           []string `json:"tables,omitempty" text:"name"`
	Subnets          []string `json:"subnets,omitempty" text:"name"`
	SecurityGroupIDs []string `json:"groups,omitempty" text:"name"`
}

// Endpoints is keyed by Scope.Key(ID) of a VPC.
var Endpoints = registerQuery(filterQuery[[]Endpoint]{
	action: "ec2:DescribeVpcEndpoints", section: "vpc_endpoints",
	describe: func(r *live.Region, vpcs []string, values map[string]*[]Endpoint) error {
		input := &sdk.DescribeVpcEndpointsInput{Filters: newFilter("vpc-id", vpcs...), MaxResults: new(maxPageSize)}
		return live.Paginate(r.Context, newClient(r).DescribeVpcEndpoints, input, &input.NextToken, func(page *sdk.DescribeVpcEndpointsOutput) *string {
			for _, described := range page.VpcEndpoints {
				// AWS sends the state in lower case, unlike the SDK's constants.
				if slices.Contains([]string{"deleting", "deleted", "failed", "rejected", "expired"}, strings.ToLower(string(described.State))) {
					continue
				}
				endpoint := Endpoint{
					ID: optional.Value(described.VpcEndpointId), Service: optional.Value(described.ServiceName), Type: string(described.VpcEndpointType),
					PrivateDNS: optional.Value(described.PrivateDnsEnabled), Tables: described.RouteTableIds, Subnets: described.SubnetIds,
				}
				for _, group := range described.Groups {
					endpoint.SecurityGroupIDs = append(endpoint.SecurityGroupIDs, optional.Value(group.GroupId))
				}
				appendItem(values, optional.Value(described.VpcId), endpoint)
			}
			return page.NextToken
		})
	},
})
