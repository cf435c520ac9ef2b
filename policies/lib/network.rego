package ecsaudit.lib

# METADATA
# description: The level for requirements of a network that are not met. It is at most a warning if each fails in only some subnets.
network_level(failures) := "warning" if {
	inferred_level(failures) == "error"
	every failure in failures {
		failure.partly
	}
} else := inferred_level(failures)

# METADATA
# description: The security group rules that some requirements lack, as HCL.
openings(failures) := concat("\n\n", {_security_group_rule_hcl(failure.opening, failure.port) | some failure in failures; failure.opening.expression})

_security_group_rule_hcl(rule, port) := concat("\n", array.flatten([
	$"# In {rule.group}:",
	$`{rule.direction} \{`,
	_inline_peer_argument(rule),
	$`  protocol        = "{rule.protocol}"`,
	$"  from_port       = {port}",
	$"  to_port         = {port}",
	"}",
])) if {
	rule.inline
} else := concat("\n", array.flatten([
	[$"# Beside {rule.group}:" | startswith(rule.group, "module.")],
	$`resource "aws_vpc_security_group_{rule.direction}_rule" "{_rule_name(rule)}_{rule.protocol}_{port}" \{`,
	$"  security_group_id            = {rule.expression}",
	_resource_peer_argument(rule),
	$`  ip_protocol                  = "{rule.protocol}"`,
	$"  from_port                    = {port}",
	$"  to_port                      = {port}",
	"}",
]))

# The resource name includes the peer, because one module may need several rules.
_rule_name(rule) := $"{_group_name(rule.expression)}_{{"ingress": "from", "egress": "to"}[rule.direction]}_{_group_name(rule.peer)}" if {
	rule.peer
} else := _group_name(rule.expression)

_group_name(expression) := concat("_", regex.find_n(`\w+`, regex.replace(expression, `^\w+\.|\.id$`, ""), -1))

_inline_peer_argument(rule) := $"  security_groups = [{rule.peer}]" if {
	rule.peer
} else := $"  cidr_blocks     = {json.marshal(rule.ranges)}" if {
	rule.ranges
}

_resource_peer_argument(rule) := $"  referenced_security_group_id = {rule.peer}" if {
	rule.peer
} else := $`  cidr_ipv4                    = "{rule.ranges[0]}"` if {
	count(rule.ranges) == 1
} else := [$"  for_each                     = toset({json.marshal(rule.ranges)})", "  cidr_ipv4                    = each.value"] if {
	rule.ranges
}
