package ec2

import (
	"cmp"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/live"
)

// Subnet is a subnet.
type Subnet struct {
	VPC    string `json:"vpc" text:"name"`
	Zone   string `json:"zone" text:"name"`
	ZoneID string `json:"zone_id,omitzero" text:"name"`
	// Range is the IPv4 CIDR block. It is empty in an IPv6-only subnet.
	Range string `json:"range,omitzero" text:"name"`
	// Shared is true when another account owns it.
	Shared bool `json:"shared,omitzero"`
}

// Subnets is keyed by Scope.Key(ID).
var Subnets = registerQuery(filterQuery[Subnet]{
	action: "ec2:DescribeSubnets", section: "subnets",
	describe: func(r *live.Region, ids []string, values map[string]*Subnet) error {
		input := &sdk.DescribeSubnetsInput{Filters: newFilter("subnet-id", ids...), MaxResults: new(maxPageSize)}
		return live.Paginate(r.Context, newClient(r).DescribeSubnets, input, &input.NextToken, func(page *sdk.DescribeSubnetsOutput) *string {
			for _, subnet := range page.Subnets {
				values[optional.Value(subnet.SubnetId)] = &Subnet{
					VPC: optional.Value(subnet.VpcId), Zone: optional.Value(subnet.AvailabilityZone), ZoneID: optional.Value(subnet.AvailabilityZoneId),
					Range: optional.Value(subnet.CidrBlock), Shared: cmp.Or(optional.Value(subnet.OwnerId), r.Scope.Account) != r.Scope.Account,
				}
			}
			return page.NextToken
		})
	},
	describeByID: func(r *live.Region, id string) error {
		_, err := newClient(r).DescribeSubnets(r.Context, &sdk.DescribeSubnetsInput{SubnetIds: []string{id}})
		return err
	},
})

// DefaultSubnets maps Scope.Key(name) of a zone to the ID of its default subnet. One listing covers every zone.
var DefaultSubnets = registerQuery(filterQuery[string]{
	action: "ec2:DescribeSubnets", section: "default_subnets",
	describe: func(r *live.Region, _ []string, values map[string]*string) error {
		input := &sdk.DescribeSubnetsInput{MaxResults: new(maxPageSize)}
		return live.Paginate(r.Context, newClient(r).DescribeSubnets, input, &input.NextToken, func(page *sdk.DescribeSubnetsOutput) *string {
			for _, subnet := range page.Subnets {
				if optional.Value(subnet.DefaultForAz) {
					values[optional.Value(subnet.AvailabilityZone)] = subnet.SubnetId
				}
			}
			return page.NextToken
		})
	},
})

// DefaultVPCs maps Scope.Key(ID) of a VPC to whether it is the default VPC of its region.
var DefaultVPCs = registerQuery(filterQuery[bool]{
	action: "ec2:DescribeVpcs", section: "default_vpcs",
	describe: func(r *live.Region, ids []string, values map[string]*bool) error {
		input := &sdk.DescribeVpcsInput{Filters: newFilter("vpc-id", ids...), MaxResults: new(maxPageSize)}
		return live.Paginate(r.Context, newClient(r).DescribeVpcs, input, &input.NextToken, func(page *sdk.DescribeVpcsOutput) *string {
			for _, vpc := range page.Vpcs {
				values[optional.Value(vpc.VpcId)] = vpc.IsDefault
			}
			return page.NextToken
		})
	},
})
