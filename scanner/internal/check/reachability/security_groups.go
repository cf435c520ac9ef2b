// Package reachability evaluates whether a connection succeeds, given security groups, routes, gateways and VPC endpoints.
//
// A result of Yes or No holds for all values of the unknown parts of its inputs.
package reachability

import (
	"cmp"
	"net/netip"
	"strings"

	"ecsaudit/internal/unknown"
)

// Outcome is a result with the connections that security groups block. If Truth is No, Code identifies the missing hop.
type Outcome struct {
	unknown.Result
	// Blocked is set if security groups are the cause.
	Blocked *BlockedConnection
	// Secondary is the ingress failure if the groups of both hosts block the connection.
	Secondary *Outcome
}

func newFailure(code unknown.Code) Outcome { return Outcome{Result: unknown.NewNo(code)} }

func newUnknown(reason string) Outcome { return Outcome{Result: unknown.NewMaybeResult(reason)} }

// mergeAlternatives combines two cases of which exactly one applies. If they contradict, the result is Maybe with reason.
func mergeAlternatives(first, second Outcome, reason string) Outcome {
	switch {
	case first.Truth == second.Truth, first.Truth == unknown.Maybe:
		return first
	case second.Truth == unknown.Maybe:
		return second
	}
	return newUnknown(reason)
}

// BlockedConnection is a connection that the security groups of one host do not allow.
type BlockedConnection struct {
	From, To Host
	Packet
	// Inbound is true if the groups of To block it, and false if those of From do.
	Inbound bool
}

// The directions of a rule. Each is also the code of a failure in that direction.
const (
	Egress  = "egress"
	Ingress = "ingress"
)

// The normalized protocols.
const (
	AllProtocols = "all"
	TCP          = "tcp"
	UDP          = "udp"
)

// Packet is the protocol and destination port of a connection. Port is 0 if it is unknown.
type Packet struct {
	Protocol unknown.Text
	Port     int
}

// Rule is a security group rule with one peer: a CIDR block, a Group or a PrefixList.
type Rule struct {
	Protocol   unknown.Text `json:"protocol" text:"fixed"`
	FromPort   int          `json:"from,omitzero"`
	ToPort     int          `json:"to,omitzero"`
	CIDR       unknown.Text `json:"range,omitzero" text:"name"`
	Group      unknown.Text `json:"group,omitzero" text:"name"`
	PrefixList unknown.Text `json:"list,omitzero" text:"name"`
	// UnknownReason explains why the rule may not exist, or why its ports are unknown.
	UnknownReason string `json:"-" text:"name"`
}

// NewRule normalizes protocol and the ports, so that equivalent rules are equal values.
func NewRule(protocol string, fromPort, toPort int) Rule {
	switch protocol = strings.ToLower(protocol); protocol {
	case "-1", AllProtocols:
		return Rule{Protocol: AllProtocols}
	case "6":
		protocol = TCP
	case "17":
		protocol = UDP
	}
	return Rule{Protocol: unknown.Text(protocol), FromPort: fromPort, ToPort: toPort}
}

// NewUnknownRule represents any number of unknown rules.
func NewUnknownRule(reason string) Rule { return Rule{Protocol: AllProtocols, UnknownReason: reason} }

// ExpandPeers returns a copy of r for each peer that is not empty.
func (r *Rule) ExpandPeers[S ~string](cidrs, groups, prefixLists []S) (rules []Rule) {
	addRules := func(peers []S, setPeer func(*Rule, unknown.Text)) {
		for _, peer := range peers {
			if rule := *r; peer != "" {
				setPeer(&rule, unknown.Text(peer))
				rules = append(rules, rule)
			}
		}
	}
	addRules(cidrs, func(rule *Rule, cidr unknown.Text) {
		rule.CIDR = cidr
		if block, err := netip.ParsePrefix(string(cidr)); err == nil { // AWS clears the host bits
			rule.CIDR = unknown.Text(block.Masked().String())
		}
	})
	addRules(groups, func(rule *Rule, id unknown.Text) { rule.Group = id })
	addRules(prefixLists, func(rule *Rule, id unknown.Text) { rule.PrefixList = id })
	return rules
}

// Group is a security group.
type Group struct {
	// IDs are the identifiers by which a rule can refer to the group. The first is the one that was looked up.
	IDs             []unknown.Text
	Ingress, Egress []Rule
}

// NewUnknownGroup returns a group whose rules are unknown.
func NewUnknownGroup(id unknown.Text, reason string) *Group {
	return &Group{IDs: []unknown.Text{id}, Ingress: []Rule{NewUnknownRule(reason)}, Egress: []Rule{NewUnknownRule(reason)}}
}

// Host is one end of a connection.
type Host struct {
	Groups []*Group
	// IsUnfiltered is true if no security group applies to the host.
	IsUnfiltered bool
	// CIDRs are the blocks of its subnets. It has one address in each, and a connection must succeed for all of them.
	CIDRs []unknown.Text
	// IsPublic is true for a host on the internet, which has no CIDRs.
	IsPublic bool
	// InPrefixList holds, for each prefix list whose entries are known, whether it contains the host.
	InPrefixList map[unknown.Text]bool
}

// NewUnknownHost returns a host whose groups and addresses are unknown.
func NewUnknownHost(reason string) Host {
	return Host{Groups: []*Group{NewUnknownGroup(unknown.Placeholder, reason)}, CIDRs: []unknown.Text{unknown.Placeholder}}
}

// CheckSecurityGroups reports whether the security groups of both hosts allow a connection between them.
func CheckSecurityGroups(from, to Host, packet Packet) Outcome {
	egress, ingress := checkDirection(from, to, packet, Egress), checkDirection(to, from, packet, Ingress)
	if egress.Truth == unknown.No {
		egress.Blocked = &BlockedConnection{From: from, To: to, Packet: packet}
	}
	if ingress.Truth == unknown.No {
		ingress.Blocked = &BlockedConnection{From: from, To: to, Packet: packet, Inbound: true}
		if egress.Truth == unknown.No {
			egress.Secondary = &ingress
		}
	}
	return unknown.And(egress, ingress)
}

// checkDirection evaluates the rules of host in direction for each address of peer.
func checkDirection(host, peer Host, packet Packet, direction unknown.Code) Outcome {
	if host.IsUnfiltered {
		return Outcome{Result: unknown.NewYes()}
	}
	cidrs := peer.CIDRs
	if len(cidrs) == 0 {
		cidrs = []unknown.Text{unknown.Placeholder}
	}
	outcome := checkRules(host, peer, cidrs[0], packet, direction)
	for _, cidr := range cidrs[1:] {
		outcome = mergeAlternatives(outcome, checkRules(host, peer, cidr, packet, direction), "its security groups allow only some subnets")
	}
	return outcome
}

// checkRules evaluates the rules of host in direction for the address of peer in peerCIDR.
func checkRules(host, peer Host, peerCIDR unknown.Text, packet Packet, direction unknown.Code) Outcome {
	outcome := newFailure(direction)
	for _, group := range host.Groups {
		rules := group.Ingress
		if direction == Egress {
			rules = group.Egress
		}
		for i := range rules {
			rule := &rules[i]
			matches := rule.MatchesPacket(packet)
			if matches != unknown.No {
				matches = min(matches, rule.matchesPeer(peer, peerCIDR))
			}
			if matches == unknown.Yes {
				return Outcome{Result: unknown.NewYes()}
			}
			if matches == unknown.Maybe {
				outcome = unknown.Or(outcome, newUnknown(rule.explainUnknown()))
			}
		}
	}
	return outcome
}

// MatchesPacket reports whether r covers the protocol and port of packet.
func (r *Rule) MatchesPacket(packet Packet) unknown.Truth {
	matches := unknown.Yes
	if r.Protocol != AllProtocols {
		if matches = r.Protocol.Equals(packet.Protocol); packet.Port == 0 {
			matches = min(matches, unknown.Maybe)
		} else if packet.Port < r.FromPort || r.ToPort < packet.Port {
			return unknown.No
		}
	}
	if r.UnknownReason != "" {
		return min(matches, unknown.Maybe)
	}
	return matches
}

func (r *Rule) matchesPeer(peer Host, peerCIDR unknown.Text) unknown.Truth {
	switch {
	case r.Group != "":
		return unknown.Any(peer.Groups, func(group *Group) unknown.Truth { return unknown.Any(group.IDs, r.Group.Equals) })
	case r.PrefixList != "":
		if isMember, isKnown := peer.InPrefixList[r.PrefixList]; isKnown {
			return unknown.FromBool(isMember)
		}
		return unknown.Maybe
	case r.CIDR == "":
		return unknown.Maybe
	case peer.IsPublic:
		return containsPublicAddress(r.CIDR)
	}
	return containsAddress(r.CIDR, peerCIDR)
}

func (r *Rule) explainUnknown() string {
	if r.PrefixList != "" {
		return cmp.Or(r.UnknownReason, "a security group rule names a prefix list, and those are not read")
	}
	return cmp.Or(r.UnknownReason, "a security group rule allows only some addresses, or ones that are not known")
}
