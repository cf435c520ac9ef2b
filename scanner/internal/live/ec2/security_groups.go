package ec2

import (
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/check/reachability"
	"ecsaudit/scanner/internal/live"
)

// SecurityGroup is a security group.
type SecurityGroup struct {
	ID string `json:"id" text:"name"`
	// VPC is empty in a snapshot that predates this field.
	VPC string `json:"vpc,omitzero" text:"name"`
	// DefaultOf is the id of the VPC whose default group it is, if any.
	DefaultOf string              `json:"default_of,omitzero" text:"name"`
	Ingress   []reachability.Rule `json:"ingress,omitempty"`
	Egress    []reachability.Rule `json:"egress,omitempty"`
}

// SecurityGroups is keyed by Scope.Key(ID).
var SecurityGroups = registerQuery(filterQuery[SecurityGroup]{
	action: "ec2:DescribeSecurityGroups", section: "security_groups",
	describe: func(r *live.Region, ids []string, values map[string]*SecurityGroup) error {
		return describeSecurityGroups(r, newFilter("group-id", ids...), func(group *SecurityGroup) { values[group.ID] = group })
	},
	describeByID: func(r *live.Region, id string) error {
		_, err := newClient(r).DescribeSecurityGroups(r.Context, &sdk.DescribeSecurityGroupsInput{GroupIds: []string{id}})
		return err
	},
})

// DefaultGroups is keyed by Scope.Key(ID) of a VPC.
var DefaultGroups = registerQuery(filterQuery[SecurityGroup]{
	action: "ec2:DescribeSecurityGroups", section: "default_security_groups",
	describe: func(r *live.Region, vpcs []string, values map[string]*SecurityGroup) error {
		filters := append(newFilter("vpc-id", vpcs...), newFilter("group-name", "default")...)
		return describeSecurityGroups(r, filters, func(group *SecurityGroup) { values[group.DefaultOf] = group })
	},
})

// AssociatedVPCs maps Scope.Key(ID) of a security group to the other VPCs in which the group can be used.
var AssociatedVPCs = registerQuery(filterQuery[[]string]{
	action: "ec2:DescribeSecurityGroupVpcAssociations", section: "security_group_vpcs",
	describe: func(r *live.Region, ids []string, values map[string]*[]string) error {
		input := &sdk.DescribeSecurityGroupVpcAssociationsInput{Filters: newFilter("group-id", ids...)}
		return live.Paginate(r.Context, newClient(r).DescribeSecurityGroupVpcAssociations, input, &input.NextToken, func(page *sdk.DescribeSecurityGroupVpcAssociationsOutput) *string {
			for _, association := range page.SecurityGroupVpcAssociations {
				if association.State != types.SecurityGroupVpcAssociationStateDisassociated && association.State != types.SecurityGroupVpcAssociationStateAssociationFailed {
					appendItem(values, optional.Value(association.GroupId), optional.Value(association.VpcId))
				}
			}
			return page.NextToken
		})
	},
})

func describeSecurityGroups(r *live.Region, filters []types.Filter, visit func(*SecurityGroup)) error {
	input := &sdk.DescribeSecurityGroupsInput{Filters: filters, MaxResults: new(maxPageSize)}
	return live.Paginate(r.Context, newClient(r).DescribeSecurityGroups, input, &input.NextToken, func(page *sdk.DescribeSecurityGroupsOutput) *string {
		for _, described := range page.SecurityGroups {
			group := &SecurityGroup{
				ID: optional.Value(described.GroupId), VPC: optional.Value(described.VpcId),
				Ingress: convertRules(described.IpPermissions), Egress: convertRules(described.IpPermissionsEgress),
			}
			if optional.Value(described.GroupName) == "default" {
				group.DefaultOf = group.VPC
			}
			visit(group)
		}
		return page.NextToken
	})
}

func convertRules(permissions []types.IpPermission) (rules []reachability.Rule) {
	for _, permission := range permissions {
		ranges := append(live.MapSlice(permission.IpRanges, func(ipv4 types.IpRange) string { return optional.Value(ipv4.CidrIp) }),
			live.MapSlice(permission.Ipv6Ranges, func(ipv6 types.Ipv6Range) string { return optional.Value(ipv6.CidrIpv6) })...)
		groups := live.MapSlice(permission.UserIdGroupPairs, func(pair types.UserIdGroupPair) string { return optional.Value(pair.GroupId) })
		prefixLists := live.MapSlice(permission.PrefixListIds, func(list types.PrefixListId) string { return optional.Value(list.PrefixListId) })
		rule := reachability.NewRule(optional.Value(permission.IpProtocol), int(optional.Value(permission.FromPort)), int(optional.Value(permission.ToPort)))
		rules = append(rules, rule.ExpandPeers(ranges, groups, prefixLists)...)
	}
	return rules
}
