package main

import (
	"regexp"
	"strings"
	"testing"
)

const otherVPC = "vpc-0000000000000beef"

func assertMatches(t *testing.T, name, actual, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(actual) {
		t.Errorf("%s: got %q, expected a match for %s", name, actual, pattern)
	}
}

// newServiceChanges returns the changes of a new service in the account of the "shop" fixture.
func newServiceChanges(subnets []string, group string) []object {
	changes, _ := newFargateServicePlan("", "")
	service := object{
		"name": "fresh", "cluster": ecsARNPrefix + "cluster/shop", "launch_type": "FARGATE", "desired_count": 1, "region": "us-east-1",
		"network_configuration": []object{{"subnets": subnets, "security_groups": []string{group}, "assign_public_ip": false}},
	}
	return []object{changes[0], newChange(webService, "create", nil, service, "id", "task_definition")}
}

func TestNetwork_ExistingResourceInOtherVPC(t *testing.T) {
	t.Parallel()
	const group, subnet = "sg-0000000000000beef", "subnet-f000000000000beef"
	association := object{"security_group_id": group, "vpc_id": shopVPC}
	for name, test := range map[string]struct {
		subnets    []string
		group      string
		associated bool
		changes    []object
		expected   string
	}{
		"one VPC":          {subnets: []string{shopSubnet, shopSubnet2}, group: shopGroup, expected: "^$"},
		"subnet":           {subnets: []string{shopSubnet, subnet}, group: shopGroup, expected: "^error .* Its subnet " + subnet + " is not in the VPC of its subnet " + shopSubnet},
		"group":            {subnets: []string{shopSubnet}, group: group, expected: "^error .* Its security group " + group + " is not in the VPC"},
		"associated group": {subnets: []string{shopSubnet}, group: group, associated: true, expected: "^$"},
		"planned association": {
			subnets: []string{shopSubnet}, group: group, expected: "^$",
			changes: []object{newChange("aws_security_group_vpc_association.shop", "create", nil, association)},
		},
		"destroyed association": {
			subnets: []string{shopSubnet}, group: group, associated: true, expected: "^error .* is not in the VPC",
			changes: []object{newChange("aws_security_group_vpc_association.shop", "delete", association, nil)},
		},
	} {
		p := newProject(t, "shop")
		account := p.loadFixture("aws.json")
		account.Subnets = append(account.Subnets, object{"SubnetId": subnet, "VpcId": otherVPC, "CidrBlock": "10.9.0.0/24", "AvailabilityZone": "us-east-1a"})
		account.SecurityGroups = append(account.SecurityGroups, object{
			"GroupId": group, "VpcId": otherVPC, "IpPermissionsEgress": []any{object{"IpProtocol": "-1", "IpRanges": []any{object{"CidrIp": "0.0.0.0/0"}}}},
		})
		account.SecurityGroupVpcAssociations = append(account.SecurityGroupVpcAssociations,
			object{"GroupId": group, "VpcId": shopVPC, "State": map[bool]string{true: "associated", false: "disassociated"}[test.associated]})
		p.startServer(account)
		p.writePlan(append(newServiceChanges(test.subnets, test.group), test.changes...)...)
		_, hcl := newFargateServicePlan("", "")
		writeFile(t, p.resolvePath("main.tf"), hcl)
		assertMatches(t, name, groupNetworkResults(p.runScan("plan.json").requireReport())[webService], test.expected)
	}
}

func TestNetwork_GroupWithoutVPCIDIsInDefaultVPC(t *testing.T) {
	t.Parallel()
	for isDefault, expected := range map[bool]string{true: "^$", false: "^error .* aws_security_group.task is not in the VPC"} {
		p := newProject(t, "shop")
		account := p.loadFixture("aws.json")
		account.Vpcs = append(account.Vpcs[:0], object{"VpcId": shopVPC, "IsDefault": isDefault})
		p.startServer(account)
		changes, hcl := newFargateServicePlan(`"`+shopSubnet+`"`, "aws_security_group.task.id")
		group := object{"egress": []object{{"protocol": "-1", "cidr_blocks": []string{"0.0.0.0/0"}}}}
		p.writePlan(append(changes, newChange("aws_security_group.task", "create", nil, group, "id", "vpc_id"))...)
		writeFile(t, p.resolvePath("main.tf"), hcl+`resource "aws_security_group" "task" {}`)
		assertMatches(t, "finding", groupNetworkResults(p.runScan("plan.json").requireReport())[webService], expected)
	}
}

func TestLoadBalancer_TargetGroupInOtherVPC(t *testing.T) {
	t.Parallel()
	for vpc, expected := range map[string]string{shopVPC: "^$", otherVPC: "^error load-balancer-blocked.* outside the VPC of their target group"} {
		p := newProject(t, "shop")
		group := object{"arn": shopTargetGroup, "name": "catalog", "protocol": "HTTP", "vpc_id": shopVPC}
		p.writePlan(newCatalogNoOpChange(), newChange("aws_lb_target_group.catalog", "update", group, mergeAttributes(group, "vpc_id", vpc)))
		assertMatches(t, vpc, groupNetworkResults(p.runScan("plan.json").requireReport())[catalogAddress], expected)
	}
}

func TestSecurityGroupSnippet_UsesAddressInState(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.editFile("aws.json", `"UserIdGroupPairs":[{"GroupId":"`+shopGroup, `"UserIdGroupPairs":[{"GroupId":"sg-other`)
	p.startServer(p.loadFixture("aws.json"))
	writeFile(t, p.resolvePath("network.tfstate"), `{"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "network", "resources": [
		{"mode": "managed", "type": "aws_security_group", "name": "all", "instances": [{"attributes": {"id": "`+shopGroup+`"}}]}]}`)
	actual := groupNetworkResults(p.runScan("terraform.tfstate", "network.tfstate").requireReport())[catalogStateAddress]
	if strings.Contains(actual, shopGroup) || strings.Count(actual, "= aws_security_group.all.id") != 2 {
		t.Errorf("got %q, expected references to aws_security_group.all", actual)
	}
}
