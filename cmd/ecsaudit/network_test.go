package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/result"
)

var networkRules = []string{"network-unreachable", "load-balancer-blocked"}

// groupNetworkResults maps each resource to its networkRules findings, as "LEVEL RULE: MESSAGE" and the snippet, and skips, as "skip: REASON".
func groupNetworkResults(report *result.Report) map[string]string {
	results := map[string]string{}
	for _, finding := range report.Findings {
		if slices.Contains(networkRules, finding.Rule) {
			results[finding.Resource] += strings.TrimSpace(fmt.Sprintf("%s %s: %s\n%s", finding.Level, finding.Rule, finding.Message, finding.Snippet)) + "\n"
		}
	}
	for _, skip := range report.Skipped {
		if slices.Contains(networkRules, skip.Rule) {
			results[skip.Resource] += "skip: " + skip.Reason + "\n"
		}
	}
	return results
}

func formatPathsServiceAddress(name string) string {
	return `module.service["` + name + `"].aws_ecs_service.this`
}

func TestNetwork_EvaluatesEveryDeclarationStyleInInitialPlan(t *testing.T) {
	t.Parallel()
	p := newProject(t, "paths")
	results := groupNetworkResults(p.runScan(append(planWithSourceArguments, "--offline")...).assertExitCode(1).requireReport())
	var transcript strings.Builder
	for _, match := range regexp.MustCompile(`module.service\[\\"(\w+)\\"\].aws_ecs_service`).FindAllStringSubmatch(string(readFile(t, p.resolvePath("plan.json"))), -1) {
		prefix, _, _ := strings.Cut(match[1], "_")
		actual, expected := results[formatPathsServiceAddress(match[1])], map[string]string{"no": "error", "half": "warning", "skip": "skip"}[prefix]
		if !strings.HasPrefix(actual, expected) || expected == "" && actual != "" {
			t.Errorf("%s has %q", match[1], actual)
		}
		transcript.WriteString(actual)
	}
	assertMatchesGolden(t, "paths.txt", transcript.String())

	for resource, actual := range groupNetworkResults(p.runScan("plan.json", "--source", t.TempDir(), "--offline").requireReport()) {
		if !strings.HasPrefix(actual, "skip") {
			t.Errorf("without HCL, %s has %s", resource, actual)
		}
	}
}

func TestNetwork_Platform13NeedsNoECRAPIEndpoint(t *testing.T) {
	t.Parallel()
	p := newProject(t, "paths")
	p.editFile("plan.json", "us-east-1.ecr.api", "us-east-1.sqs")
	if actual := groupNetworkResults(p.runScan(append(planWithSourceArguments, "--offline")...).requireReport())[formatPathsServiceAddress("endpoints")]; !strings.Contains(actual, "cannot reach ecr.api:") {
		t.Errorf("on 1.4.0: %q", actual)
	}
	p.editFile("plan.json", `"1.4.0"`, `"1.3.0"`)
	if actual := groupNetworkResults(p.runScan(append(planWithSourceArguments, "--offline")...).requireReport())[formatPathsServiceAddress("endpoints")]; actual != "" {
		t.Errorf("on 1.3.0: %q", actual)
	}
}

// Identifiers in the "shop" fixture, where every service and the load balancer use the default security group.
const (
	shopVPC              = "vpc-0b7c1d52e9a4f3061"
	shopSubnet           = "subnet-7ec190ef22428049d"
	shopSubnet2          = "subnet-982d0e0e331982855"
	shopNAT              = "nat-05e8b2a97c1d4f633"
	shopGroup            = "sg-0a41f7c92d6e3b158"
	shopMainRouteTable   = "rtb-0d3f6a18c5b7e9024"
	shopPublicRouteTable = "rtb-07b9c4e2f1a6d8353"
	catalogAddress       = "aws_ecs_service.catalog"
	catalogStateAddress  = `module.api["catalog"].aws_ecs_service.this`
)

func newCatalogNoOpChange(marks ...string) object {
	service := object{
		"id": ecsARNPrefix + "service/shop/catalog", "name": "catalog", "cluster": "shop", "launch_type": "FARGATE", "desired_count": 2,
		"task_definition":       ecsARNPrefix + "task-definition/catalog:1",
		"network_configuration": []object{{"subnets": []string{shopSubnet, shopSubnet2}, "assign_public_ip": false}},
		"load_balancer": []object{{
			"container_name": "app", "container_port": 8080,
			"target_group_arn": "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/catalog/0d95f4f7f2ece1f4",
		}},
	}
	return newChange(catalogAddress, "no-op", service, service, marks...)
}

func newAllowAllEgressRule(group string) object {
	return object{"security_group_id": group, "ip_protocol": "-1", "cidr_ipv4": "0.0.0.0/0"}
}

func TestNetwork_DetectsNetworkOnlyChanges(t *testing.T) {
	t.Parallel()
	toNAT := object{"route_table_id": shopMainRouteTable, "destination_cidr_block": "0.0.0.0/0", "nat_gateway_id": shopNAT}
	selfRule := object{"security_group_id": shopGroup, "type": "ingress", "protocol": "-1", "from_port": 0, "to_port": 0, "self": true}
	group := object{
		"id": shopGroup, "vpc_id": shopVPC, "ingress": []object{{"protocol": "-1", "self": true}},
		"egress": []object{{"protocol": "-1", "cidr_blocks": []string{"0.0.0.0/0"}}},
	}
	table := object{"id": shopMainRouteTable, "route": []object{{"cidr_block": "0.0.0.0/0", "nat_gateway_id": shopNAT}}}
	shopAttachment := object{"internet_gateway_id": "igw-0f2a8d5c7e3b1946a", "vpc_id": shopVPC}
	deleted := func(address string, before object) object { return newChange(address, "delete", before, nil) }
	for name, test := range map[string]struct {
		changes  []object
		expected string
	}{
		"a route is deleted, and its table still lists it": {[]object{deleted("aws_route.out", toNAT), newChange("aws_route_table.main", "no-op", table, table)}, "error .* no route"},
		"an inline route is deleted":                       {[]object{newChange("aws_route_table.main", "update", table, mergeAttributes(table, "route", []object{}))}, "error .* no route"},
		"a route moves to a transit gateway": {
			[]object{newChange("aws_route.out", "update", toNAT, mergeAttributes(toNAT, "nat_gateway_id", "", "transit_gateway_id", "tgw-1"))}, "skip: .* transit gateway",
		},
		"the NAT gateway is deleted":      {[]object{deleted("aws_nat_gateway.main", object{"id": shopNAT})}, "error .* this plan destroys"},
		"the internet gateway is deleted": {[]object{deleted("aws_internet_gateway.main", object{"id": "igw-0f2a8d5c7e3b1946a"})}, "error .* NAT gateway that has no way"},
		"the internet gateway is detached": {
			[]object{deleted("aws_internet_gateway_attachment.main", shopAttachment)}, "error .* NAT gateway that has no way",
		},
		"the internet gateway is attached anew": {
			[]object{deleted("aws_internet_gateway_attachment.old", shopAttachment), newChange("aws_internet_gateway_attachment.new", "create", nil, shopAttachment)}, "$",
		},
		"one subnet becomes public": {
			[]object{newChange("aws_route_table_association.a", "create", nil, object{"subnet_id": shopSubnet, "route_table_id": shopPublicRouteTable})}, "warning .* assign_public_ip",
		},
		"the main table changes": {
			[]object{newChange("aws_main_route_table_association.a", "create", nil, object{"vpc_id": shopVPC, "route_table_id": shopPublicRouteTable})}, "error .* assign_public_ip",
		},
		"a subnet is deleted": {[]object{deleted("aws_subnet.a", object{"id": shopSubnet})}, "error .* this plan destroys it"},
		"a rule is deleted, and its group still lists it": {
			[]object{deleted("aws_vpc_security_group_egress_rule.all", newAllowAllEgressRule(shopGroup)), newChange("aws_default_security_group.main", "no-op", group, group)},
			"error load-balancer-blocked.* No egress rule(?s:.*)error network-unreachable.* no egress rule",
		},
		"a self rule is deleted":    {[]object{deleted("aws_security_group_rule.self", selfRule)}, "error .* traffic port 8080"},
		"an inline rule is deleted": {[]object{newChange("aws_default_security_group.main", "update", group, mergeAttributes(group, "ingress", []object{}))}, "error .* traffic port 8080"},
		"a rule changes its style": {[]object{deleted("aws_security_group_rule.self", selfRule), newChange("aws_vpc_security_group_ingress_rule.self", "create", nil,
			object{"security_group_id": shopGroup, "ip_protocol": "tcp", "from_port": 8080, "to_port": 8080, "referenced_security_group_id": shopGroup})}, "$"},
		"the default group is only removed from the state": {[]object{deleted("aws_default_security_group.main", group)}, "$"},
		"another group's rule is deleted":                  {[]object{deleted("aws_vpc_security_group_egress_rule.all", newAllowAllEgressRule("sg-other"))}, "$"},
	} {
		p := newProject(t, "shop")
		p.writePlan(append(test.changes, newCatalogNoOpChange())...)
		if actual := groupNetworkResults(p.runScan("plan.json").requireReport())[catalogAddress]; !regexp.MustCompile("^" + test.expected).MatchString(actual) {
			t.Errorf("%s: got %q, expected %s", name, actual, test.expected)
		}
	}
}

func TestNetwork_UnaffectedServiceMakesNoEC2Calls(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.writePlan(newCatalogNoOpChange(), newChange("aws_vpc_security_group_egress_rule.all", "create", nil, newAllowAllEgressRule("sg-other")))
	p.runScan("plan.json").requireReport()
	for permission := range p.server.TakeCallCounts() {
		if strings.HasPrefix(permission, "ec2:") {
			t.Errorf("it called %s", permission)
		}
	}
}

func TestNetwork_ExistingFaultIsWarningForUnrelatedChange(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFile("aws.json", `"UserIdGroupPairs":[{"GroupId":"`+shopGroup, `"UserIdGroupPairs":[{"GroupId":"sg-other`)
	p.startServer(p.loadFixture("aws.json"))
	p.writePlan(newCatalogNoOpChange(), newChange("aws_vpc_security_group_egress_rule.dns", "delete", mergeAttributes(newAllowAllEgressRule(shopGroup), "ip_protocol", "udp"), nil))
	if actual := groupNetworkResults(p.runScan("plan.json").requireReport())[catalogAddress]; !strings.HasPrefix(actual, "warning load-balancer-blocked") {
		t.Errorf("got %q", actual)
	}
}

func TestNetwork_StateIsCheckedAgainstLiveResources(t *testing.T) {
	t.Parallel()
	const toNAT = `"0.0.0.0/0","NatGatewayId":"` + shopNAT + `"`
	for name, test := range map[string]struct{ from, to, expected string }{
		"unmodified":          {toNAT, toNAT, "$"},
		"a blackhole":         {toNAT, toNAT + `,"State":"blackhole"`, "warning .* gateway that is gone"},
		"an appliance":        {toNAT, `"0.0.0.0/0","NetworkInterfaceId":"eni-1"`, "skip: .* appliance"},
		"a subnet is missing": {`{"SubnetId":"` + shopSubnet, `{"SubnetId":"subnet-other`, "error .* subnet " + shopSubnet + ", but it does not exist"},
		"a shared subnet":     {`"AvailabilityZone":`, `"OwnerId":"210987654321","AvailabilityZone":`, "skip: another account"},
		"a subnet with IPv6":  {`,"CidrBlock":"10.0.0.0/24"`, "", "(?s:.*)skip: its subnet has only IPv6"},
	} {
		p := newProject(t, "shop")
		p.editFile("aws.json", test.from, test.to)
		p.startServer(p.loadFixture("aws.json"))
		if actual := groupNetworkResults(p.runScan("terraform.tfstate").requireReport())[catalogStateAddress]; !regexp.MustCompile("^" + test.expected).MatchString(actual) {
			t.Errorf("%s: got %q, expected %s", name, actual, test.expected)
		}
		if calls := p.server.TakeCallCounts(); calls["ec2:DescribeRouteTables"] > 1 || calls["ec2:DescribeSubnets"] > 3 || calls["ec2:DescribeSecurityGroups"] > 2 {
			t.Errorf("%s: the services did not share their calls: %v", name, calls)
		}
	}
}

func TestNetwork_FailedCallAddsNoFinding(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"Subnets", "RouteTables", "NatGateways", "VpcEndpoints", "SecurityGroups", "LoadBalancers"} {
		for _, fault := range []awstest.Fault{awstest.Denied, awstest.Empty} {
			p := newProject(t, "shop")
			p.server.InjectFaults(func(permission string, _ int) awstest.Fault {
				return map[bool]awstest.Fault{true: fault}[strings.HasSuffix(permission, ":Describe"+action)]
			})
			report := p.runScan("terraform.tfstate").requireReport()
			actual := groupNetworkResults(report)[catalogStateAddress]
			if actual != "" && !strings.HasPrefix(actual, "skip") || fault == awstest.Denied && (actual == "" || !report.Summary.Complete) {
				t.Errorf("%s is %s: %q", action, fault, actual)
			}
		}
	}
}

func TestNetwork_SensitiveSubnetIsCheckedAndRedacted(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.writePlan(newCatalogNoOpChange("!network_configuration"), newChange("aws_nat_gateway.main", "delete", object{"id": shopNAT}, nil))
	p.editFile("aws.json", `[{"Main":true}]`, `[{"Main":true},{"SubnetId":"`+shopSubnet+`"}]`)
	p.startServer(p.loadFixture("aws.json"))
	output := p.runScan("plan.json", "--record", "recorded.json").assertExitCode(1).assertOutputContains("leads to a gateway that is gone")
	if all := output.stdout + output.stderr + string(readFile(t, p.resolvePath("recorded.json"))) + p.runCommand("input", "plan.json").stdout; strings.Contains(all, shopSubnet) {
		t.Errorf("the subnet is shown:\n%s", all)
	}
}
