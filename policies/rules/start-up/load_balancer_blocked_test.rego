package ecsaudit.rules.load_balancer_blocked_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.load_balancer_blocked as rule

_with_requirement(overrides) := fixture.startup({"deploys": true, "load_balancers": [object.union(
	{"kind": "health_check", "name": "edge", "place": "subnet-1", "port": 9000, "met": false, "planned": true},
	overrides,
)]})

_missing_rule := {"direction": "ingress", "group": "aws_security_group.web", "expression": "aws_security_group.web.id", "protocol": "tcp"}

test_fires_with_an_inline_rule_for_a_group_that_has_those if {
	missing_rule := object.union(_missing_rule, {"inline": true, "peer": "aws_security_group.edge.id"})
	finding := fixture.only(rule.finding) with input as _with_requirement({"cause": "ingress", "opening": missing_rule})
	contains(finding.message, "(aws_security_group.web) allows load balancer edge on health check port 9000.")
	contains(finding.paste, "ingress {\n  security_groups = [aws_security_group.edge.id]")
}

test_fires_with_a_rule_for_each_range if {
	missing_rule := object.union(_missing_rule, {"inline": false, "ranges": ["10.0.0.0/24", "10.0.1.0/24"]})
	finding := fixture.only(rule.finding) with input as _with_requirement({"cause": "ingress", "opening": missing_rule})
	contains(finding.paste, `toset(["10.0.0.0/24","10.0.1.0/24"])`)
}

test_fires_as_a_warning_for_only_some_zones if {
	every partly, level in {true: "warning", false: "error"} {
		finding := fixture.only(rule.finding) with input as _with_requirement({"kind": "zone", "cause": "zone", "place": "us-east-1c", "partly": partly})
		endswith(finding.message, "They can run in us-east-1c, where load balancer edge has no subnet.")
		finding.level == level
	}
}

test_no_finding_when_it_is_reachable if {
	count(rule.finding) == 0 with input as _with_requirement({"met": true})
}

test_fires_for_target_group_in_other_vpc if {
	finding := fixture.only(rule.finding) with input as _with_requirement({"kind": "zone", "cause": "other_vpc"})
	endswith(finding.message, "They run in subnet-1, outside the VPC of their target group on load balancer edge.")
	finding.fix == "other_vpc"
}
