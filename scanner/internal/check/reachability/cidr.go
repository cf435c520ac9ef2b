package reachability

import (
	"net/netip"
	"slices"
	"strings"

	"ecsaudit/internal/unknown"
)

const (
	// AnyIPv4 is the CIDR block of all IPv4 addresses.
	AnyIPv4 = "0.0.0.0/0"
	// UnknownIPv6 is an unknown IPv6 block. Any other block with a placeholder is an IPv4 block.
	UnknownIPv6 = unknown.Placeholder + "::"
)

var privateCIDRs = []unknown.Text{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "127.0.0.0/8"}

// containsAddress reports whether the block outer contains an unspecified address of the block inner.
func containsAddress(outer, inner unknown.Text) unknown.Truth {
	if strings.Contains(string(outer), ":") != strings.Contains(string(inner), ":") {
		return unknown.No
	}
	outerBlock, outerErr := netip.ParsePrefix(string(outer))
	if outer.Equals(inner) == unknown.Yes || outerErr == nil && outerBlock.Bits() == 0 {
		return unknown.Yes
	}
	innerBlock, innerErr := netip.ParsePrefix(string(inner))
	if outerErr != nil || innerErr != nil || outerBlock.Overlaps(innerBlock) && outerBlock.Bits() > innerBlock.Bits() {
		return unknown.Maybe
	}
	return unknown.FromBool(outerBlock.Overlaps(innerBlock))
}

// containsPublicAddress reports whether cidr contains an unspecified public IPv4 address.
func containsPublicAddress(cidr unknown.Text) unknown.Truth {
	contains := containsAddress(cidr, AnyIPv4)
	if contains == unknown.Maybe && slices.ContainsFunc(privateCIDRs, func(private unknown.Text) bool { return containsAddress(private, cidr) == unknown.Yes }) {
		return unknown.No
	}
	return contains
}

// cidrSet holds CIDR blocks. The value is true for a member, and false for a block that only contains one.
type cidrSet map[netip.Prefix]bool

// indexEgressCIDRs returns the CIDR blocks of host's egress rules that can match packet.
func indexEgressCIDRs(host Host, packet Packet) cidrSet {
	set := cidrSet{}
	for _, group := range host.Groups {
		for _, rule := range group.Egress {
			if rule.MatchesPacket(packet) == unknown.No {
				continue
			}
			if block, err := netip.ParsePrefix(string(rule.CIDR)); err == nil {
				for bits := range block.Bits() + 1 {
					outer := netip.PrefixFrom(block.Addr(), bits).Masked()
					set[outer] = set[outer] || bits == block.Bits()
				}
			}
		}
	}
	return set
}

// mayOverlap returns false if cidr is a valid block that overlaps no member of s.
func (s cidrSet) mayOverlap(cidr unknown.Text) bool {
	block, err := netip.ParsePrefix(string(cidr))
	if _, containsMember := s[block.Masked()]; err != nil || containsMember {
		return true
	}
	for bits := range block.Bits() {
		if s[netip.PrefixFrom(block.Addr(), bits).Masked()] {
			return true
		}
	}
	return false
}
