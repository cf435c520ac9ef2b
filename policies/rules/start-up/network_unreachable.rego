# METADATA
# title: A task cannot reach its registry, logs or secrets
# description: |
#   A Fargate task pulls its images, opens its log streams and reads its secrets through its own network interface. So
#   its subnet's routes and its security groups apply. It needs one of these: a route to a NAT gateway, a route to an
#   internet gateway and a public address, or VPC endpoints. ECR takes three endpoints: `ecr.api`, `ecr.dkr` and the S3
#   gateway. An endpoint with private DNS takes the traffic even where a NAT gateway exists, so its groups must allow
#   the task. Any `awsvpc` task is also reported when one of its subnets or security groups does not exist, or is in
#   another VPC than its other subnets. A security group that is associated with their VPC is accepted.
#
#   The check is skipped for these: a transit gateway, a peering, a VPN or an appliance; a prefix list other than a
#   gateway endpoint's; an endpoint without private DNS; an S3 interface endpoint; a subnet that another account shares,
#   or that has only IPv6; and a registry that may have a private address. Network ACLs, endpoint policies and DNS
#   settings are not read. A proxy in a container's variables does not count, because Fargate does not use it to start a
#   task.
#
#   It is a warning when only some subnets lack a path. It is also a warning for a service that runs today and that no plan
#   breaks, and a note if one of its tasks started in the last hour.
# custom:
#   level: error
#   group: Start-up
#   kinds: [service, scheduled_task]
#   applies_to: [startup.network]
#   uses: [network]
#   reads: [startup]
#   optional: [declared_definition]
#   fix: Use subnets with a route to a NAT gateway, or add that route. For an AWS service, a VPC endpoint also works.
#   fixes:
#     no_public_ip: Set `assign_public_ip = true`, or use subnets with a route to a NAT gateway.
#     blackhole: Point the route at a gateway that exists.
#     nat_without_route: Put a public NAT gateway in a subnet that has a route to an internet gateway.
#     rule: Add the missing security group rule.
#     other_vpc: Use subnets and security groups of one VPC. A security group without `vpc_id` is in the default VPC.
#     gone: Use a subnet or security group that exists.
#     express_no_public_ip: >-
#       Use only public subnets, or only subnets with a route to a NAT gateway.
#     awscc_no_public_ip: >-
#       Set `assign_public_ip = "ENABLED"`, or use subnets with a route to a NAT gateway.
#   example:
#     before: |-
#       subnets          = aws_subnet.public[*].id
#       assign_public_ip = false
#     after: |-
#       subnets          = aws_subnet.private[*].id # these have a route to a NAT gateway
#       assign_public_ip = false
package ecsaudit.rules.network_unreachable

import data.ecsaudit.lib

finding contains object.union(failure, _advice(failures)) if {
	failures := lib.unmet(input.startup.network)
	failures != []
	failure := lib.startup_fault(failures, {_message(failures, item) | some item in failures}, _level(failures))
}

_is_missing(failure) if {
	failure.kind in {"subnet", "security_group"}
	failure.cause != "other_vpc"
}

_level(failures) := "error" if {
	_is_missing(failures[0])
} else := lib.network_level(failures)

_message(failures, failure) := $"It uses {replace(failure.kind, "_", " ")} {failure.name}, but {lib.absence(failure)}." if {
	_is_missing(failure)
} else := $"Its {replace(failure.kind, "_", " ")} {failure.name} is not in the VPC of its subnet {failure.place}." if {
	failure.cause == "other_vpc"
} else := $"From {failure.place} it cannot reach {concat(", ", hosts)}: {_reason(failure)}." if {
	hosts := {other.name | some other in failures; [other.place, _reason(other)] == [failure.place, _reason(failure)]}
}

_reason(failure) := $"no egress rule of its security groups{_group_suffix(failure)} allows TCP port {failure.port} to there" if {
	failure.cause == "egress"
} else := $"no ingress rule of the VPC endpoint's security groups{_group_suffix(failure)} allows TCP port {failure.port} from the task" if {
	failure.cause == "endpoint_ingress"
} else := "there is no route to the internet" if {
	[failure.cause, failure.kind] == ["no_route", "registry"]
} else := {
	"no_route": "there is no route to the internet, and no VPC endpoint that serves this subnet",
	"no_public_ip": "the route leads to an internet gateway, but assign_public_ip is false",
	"blackhole": "the route to the internet leads to a gateway that is gone, or that this plan destroys",
	"nat_without_route": "the route leads to a NAT gateway that has no way to the internet itself",
}[failure.cause]

_group_suffix(failure) := $" ({failure.opening.group})" if {
	failure.opening
} else := ""

_advice(failures) := {"at": $"network_configuration.{failures[0].kind}s", "fix": "gone"} if {
	_is_missing(failures[0])
} else := {"at": $"network_configuration.{failures[0].kind}s", "fix": "other_vpc"} if {
	failures[0].cause == "other_vpc"
} else := {"at": "network_configuration.security_groups", "fix": "rule", "paste": lib.openings(failures)} if {
	failures[0].cause in {"egress", "endpoint_ingress"}
} else := {"at": "network_configuration.assign_public_ip", "fix": "no_public_ip"} if {
	failures[0].cause == "no_public_ip"
} else := {"at": "network_configuration.subnets", "fix": failures[0].cause} if {
	failures[0].cause != "no_route"
} else := {"at": "network_configuration.subnets"}
