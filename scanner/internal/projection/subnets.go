package projection

import (
	"cmp"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/reachability"
	"ecsaudit/scanner/internal/live/ec2"
	"ecsaudit/scanner/internal/resource"
)

type subnetResource struct {
	ID         unknown.Text    `json:"id"`
	VPC        unknown.Text    `json:"vpc_id"`
	Zone       unknown.Text    `json:"availability_zone"`
	ZoneID     unknown.Text    `json:"availability_zone_id"`
	CIDR       unknown.Text    `json:"cidr_block"`
	IsIPv6Only resource.Scalar `json:"ipv6_native"`
}

var subnets = newIDIndex(resource.SubnetTypes, func(subnet *subnetResource) unknown.Text { return subnet.ID })

// Subnet is a subnet after the apply.
type Subnet struct {
	Existence
	ID, VPC, Zone, ZoneID unknown.Text
	// CIDR is empty for an IPv6-only subnet.
	CIDR unknown.Text
	// isShared is true if another account owns it.
	isShared bool
}

// FindSubnet looks up a subnet by id, which may be a reference.
func (r *TaskResolver) FindSubnet(id unknown.Text) Subnet {
	subnet := Subnet{ID: r.expandID(id), VPC: unknown.Placeholder, Zone: unknown.Placeholder, CIDR: unknown.Placeholder}
	adopted := unknown.NotFound[string]()
	if zone := r.findDefaultSubnetZone(subnet.ID); zone != "" {
		adopted = r.loadByID(ec2.DefaultSubnets, zone)
		subnet.ID, subnet.Zone = cmp.Or(unknown.Text(optional.Value(adopted.Value)), subnet.ID), zone
	}
	entry, liveSubnet, existence := subnets.findInTaskScope(r, subnet.ID).resolve(func() unknown.Lookup[ec2.Subnet] {
		if adopted.IsUnavailable() {
			return unknown.Lookup[ec2.Subnet]{Result: adopted.Result}
		}
		return r.loadByID(ec2.Subnets, subnet.ID)
	})
	r.recordSensitivity(subnet.ID, entry)
	switch subnet.Existence = existence; {
	case liveSubnet != nil:
		subnet.VPC, subnet.Zone, subnet.ZoneID = unknown.Text(liveSubnet.VPC), unknown.Text(liveSubnet.Zone), unknown.Text(liveSubnet.ZoneID)
		subnet.CIDR, subnet.isShared = unknown.Text(liveSubnet.Range), liveSubnet.Shared
	case entry != nil:
		values := entry.Values
		subnet.VPC, subnet.Zone, subnet.ZoneID = r.expandID(values.VPC), cmp.Or(values.Zone, unknown.Placeholder), values.ZoneID
		if subnet.CIDR = cmp.Or(values.CIDR, unknown.Placeholder); values.IsIPv6Only.IsTrue() {
			subnet.CIDR = ""
		}
	}
	return subnet
}

// findDefaultSubnetZone returns the zone of the new aws_default_subnet that id refers to. It returns "" for any other
// id, and if the zone is unknown or sensitive.
func (s *ProjectedState) findDefaultSubnetZone(id unknown.Text) unknown.Text {
	reference, ok := s.resolveReference(id)
	if !ok || reference.Object.Type != "aws_default_subnet" || reference.Attribute != "id" || reference.Object.Sensitive.Contains("availability_zone") {
		return ""
	}
	if zone := s.evaluateNetworkArguments(reference.Object).Zone; zone.IsKnown() {
		return zone
	}
	return ""
}

// BuildHost returns a host that has the security groups groupIDs, and an address in each of subnetIDs.
func (r *TaskResolver) BuildHost(groupIDs, subnetIDs []unknown.Text) (host reachability.Host) {
	for _, id := range groupIDs {
		host.Groups = append(host.Groups, r.FindSecurityGroup(id).Group)
	}
	for _, id := range subnetIDs {
		host.CIDRs = append(host.CIDRs, cmp.Or(r.FindSubnet(id).CIDR, reachability.UnknownIPv6))
	}
	return host
}
