package resource

// NetworkType is a group of network resource types that have the same attributes. The start-up checks track changes to
// every NetworkType, and snapshots omit the ids of those with a sensitive value.
type NetworkType struct{ RawType }

// networkTypes is written only during package initialisation.
var networkTypes []NetworkType

func registerNetwork(types RawType) NetworkType {
	networkTypes = append(networkTypes, NetworkType{types})
	return NetworkType{types}
}

// The network resource types.
var (
	SubnetTypes               = registerNetwork(RegisterRaw("aws_subnet"))
	RouteTableTypes           = registerNetwork(RegisterRaw("aws_route_table", "aws_default_route_table"))
	RouteTypes                = registerNetwork(RegisterRaw("aws_route", "aws_vpn_gateway_route_propagation"))
	TableAssociationTypes     = registerNetwork(RegisterRaw("aws_route_table_association"))
	MainTableAssociationTypes = registerNetwork(RegisterRaw("aws_main_route_table_association"))
	GatewayTypes              = registerNetwork(RegisterRaw("aws_internet_gateway", "aws_nat_gateway"))
	GatewayAttachmentTypes    = registerNetwork(RegisterRaw("aws_internet_gateway_attachment"))
	EndpointTypes             = registerNetwork(RegisterRaw("aws_vpc_endpoint"))
	EndpointAssociationTypes  = registerNetwork(RegisterRaw(
		"aws_vpc_endpoint_route_table_association", "aws_vpc_endpoint_subnet_association", "aws_vpc_endpoint_security_group_association", "aws_vpc_endpoint_private_dns"))

	SecurityGroupTypes            = registerNetwork(RegisterRaw("aws_security_group", "aws_default_security_group"))
	SecurityGroupRuleTypes        = registerNetwork(RegisterRaw("aws_security_group_rule", "aws_vpc_security_group_ingress_rule", "aws_vpc_security_group_egress_rule"))
	ExclusiveRuleTypes            = registerNetwork(RegisterRaw("aws_vpc_security_group_rules_exclusive"))
	SecurityGroupAssociationTypes = registerNetwork(RegisterRaw("aws_security_group_vpc_association"))

	LoadBalancerTypes = registerNetwork(RegisterRaw("aws_lb", "aws_alb"))
	TargetGroupTypes  = registerNetwork(RegisterRaw(listTypes(roleTargetGroup)...))
	ListenerTypes     = registerNetwork(Listeners)
)

// ListNetworkInstances returns the instances of every NetworkType in stack.
func ListNetworkInstances(stack *Stack) (instances []*Instance) {
	for _, types := range networkTypes {
		instances = append(instances, types.List(stack)...)
	}
	return instances
}
