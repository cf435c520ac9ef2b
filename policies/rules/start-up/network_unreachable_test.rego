package ecsaudit.rules.network_unreachable_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.network_unreachable as rule

_with_requirement(overrides) := fixture.startup({"deploys": true, "network": [object.union(
	{"kind": "image", "name": name, "place": "subnet-1", "port": 443, "met": false, "planned": true},
	overrides,
) |
	some name in ["ecr.api", "s3"]
]})

test_fires_once_and_names_the_missing_hop if {
	hops := {"no_route": "no route", "no_public_ip": "assign_public_ip", "blackhole": "is gone", "nat_without_route": "NAT gateway"}
	every cause, words in hops {
		finding := fixture.only(rule.finding) with input as _with_requirement({"cause": cause})
		contains(finding.message, "From subnet-1 it cannot reach ecr.api, s3: ")
		contains(finding.message, words)
		finding.level == "error"
	}
}

test_fires_with_the_rule_to_add if {
	missing_rule := {"direction": "egress", "group": "sg-1", "expression": `"sg-1"`, "inline": false, "protocol": "tcp", "ranges": ["0.0.0.0/0"]}
	finding := fixture.only(rule.finding) with input as _with_requirement({"cause": "egress", "opening": missing_rule})
	startswith(finding.paste, `resource "aws_vpc_security_group_egress_rule" "sg_1_tcp_443" {`)
	contains(finding.paste, `= "0.0.0.0/0"`)
}

test_fires_as_a_warning_for_only_some_subnets if {
	finding := fixture.only(rule.finding) with input as _with_requirement({"cause": "no_route", "partly": true})
	finding.level == "warning"
}

test_fires_as_an_error_for_a_group_that_is_missing if {
	missing := {"kind": "security_group", "name": "sg-1", "place": "us-east-1", "met": false, "cause": "absent", "planned": false}
	finding := fixture.only(rule.finding) with input as fixture.startup({"network": [missing]})
	endswith(finding.message, "It uses security group sg-1, but it does not exist in us-east-1.")
	finding.level == "error"
}

test_no_finding_when_it_can_connect if {
	count(rule.finding) == 0 with input as _with_requirement({"met": true})
}

test_fires_for_group_in_other_vpc if {
	finding := fixture.only(rule.finding) with input as _with_requirement({"kind": "security_group", "name": "sg-1", "cause": "other_vpc"})
	endswith(finding.message, "Its security group sg-1 is not in the VPC of its subnet subnet-1.")
	[finding.level, finding.fix] == ["error", "other_vpc"]
}
