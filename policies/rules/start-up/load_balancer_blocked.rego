# METADATA
# title: A load balancer cannot reach a service's tasks
# description: |
#   A load balancer must reach an `awsvpc` task on its container's port and on the health check port. Its own security
#   groups must allow that egress, and the task's groups that ingress. A Network Load Balancer without groups connects from
#   the addresses of its subnets. A load balancer also sends nothing to a zone in which it has no subnet. In each case
#   the task starts, never becomes healthy, and ECS replaces it again and again. ECS also cannot register a task in a
#   target group of another VPC.
#
#   A rule with a prefix list, or one that covers only a part of a subnet, causes the check to be skipped. Network ACLs
#   are not read.
#
#   It is a warning when only some subnets are affected. It is also a warning for a service that runs today and that no
#   plan breaks, and a note if one of its tasks started in the last hour.
# custom:
#   level: error
#   group: Start-up
#   kinds: [service]
#   applies_to: [standard, startup.load_balancers]
#   uses: [load_balancers]
#   reads: [startup]
#   optional: [declared_definition]
#   fix: Add the missing security group rule.
#   fixes:
#     other_vpc: Use a target group and a load balancer in the VPC of the service's subnets.
#     zone: Give the load balancer a subnet in that zone, or take the zone's subnets out of the service.
#   example:
#     before: |-
#       from_port       = 443 # the listener's port
#       to_port         = 443
#       security_groups = [aws_security_group.edge.id]
#     after: |-
#       from_port       = 8080 # the container's port
#       to_port         = 8080
#       security_groups = [aws_security_group.edge.id]
package ecsaudit.rules.load_balancer_blocked

import data.ecsaudit.lib

finding contains object.union_n([failure, {"message": message}, _advice(failures)]) if {
	failures := _root_causes(lib.unmet(input.startup.load_balancers))
	failures != []
	level := lib.network_level(failures)
	failure := lib.startup_fault(failures, set(), level)
	message := concat(" ", array.flatten([
		$"Tasks of {input.label} {{true: "will", false: "may"}[level == "error"]} get no traffic.",
		sort({_message(item) | some item in failures}),
		lib.undeployed_notice(failures),
	]))
}

# No security group rule can repair a target group of another VPC.
_root_causes(failures) := vpc_failures if {
	vpc_failures := [failure | some failure in failures; failure.cause == "other_vpc"]
	vpc_failures != []
} else := failures

_message(failure) := $"They run in {failure.place}, outside the VPC of their target group on {_lb_name(failure)}." if {
	failure.cause == "other_vpc"
} else := $"They can run in {failure.place}, where {_lb_name(failure)} has no subnet." if {
	failure.cause == "zone"
} else := $"No ingress rule of their security groups{_group(failure)} allows {_lb_name(failure)} on {_port(failure)}{_zone(failure)}." if {
	failure.cause == "ingress"
} else := $"No egress rule of the security groups of {_lb_name(failure)}{_group(failure)} allows {_port(failure)} to them{_zone(failure)}."

_lb_name(failure) := $"load balancer {failure.name}" if {
	failure.name
} else := "the load balancer"

_port(failure) := trim_space($"{_port_kind(failure)} port {object.get(failure, "port", "")}")

_port_kind(failure) := "UDP traffic" if {
	failure.opening.protocol == "udp"
} else := replace(failure.kind, "_", " ")

_group(failure) := $" ({failure.opening.group})" if {
	failure.opening
} else := ""

_zone(failure) := $" in {failure.place}" if {
	failure.partly
} else := ""

_advice(failures) := {"at": "network_configuration.subnets", "fix": "zone"} if {
	failures[0].cause == "zone"
} else := {"at": "load_balancer.target_group_arn", "fix": "other_vpc"} if {
	failures[0].cause == "other_vpc"
} else := {"at": "network_configuration.security_groups", "paste": lib.openings(failures)}
