package main

import (
	"regexp"
	"strings"
	"testing"
)

const (
	shopLoadBalancer = "arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/edge/50dc6c495c0c9188"
	shopTargetGroup  = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/catalog/0d95f4f7f2ece1f4"
)

func newShopGroup(ingress ...object) object {
	return object{"id": shopGroup, "vpc_id": shopVPC, "ingress": ingress, "egress": []object{{"protocol": "-1", "cidr_blocks": []string{"0.0.0.0/0"}}}}
}

func TestSecurityGroupSnippet_MatchesPlanWithoutHCL(t *testing.T) {
	t.Parallel()
	self := object{"protocol": "-1", "self": true}
	selfRule := mergeAttributes(self, "security_group_id", shopGroup, "type", "ingress")
	unchanged := newChange("aws_security_group.all", "no-op", newShopGroup(self), newShopGroup(self))
	for name, test := range map[string]struct {
		changes  []object
		expected string
	}{
		"an inline rule is deleted": {
			[]object{newChange("aws_security_group.all", "update", newShopGroup(self), newShopGroup())}, `# In aws_security_group.all:\ningress {`,
		},
		"ingress and egress are deleted": {
			[]object{unchanged, newChange("aws_security_group_rule.in", "delete", selfRule, nil), newChange("aws_vpc_security_group_egress_rule.out", "delete", newAllowAllEgressRule(shopGroup), nil)},
			`egress_rule" "all_to_all_tcp_8080"(?s:.*)ingress_rule" "all_from_all_tcp_8080"`,
		},
		"an exclusive list would remove it": {
			[]object{newChange("aws_vpc_security_group_rules_exclusive.all", "create", nil, object{"security_group_id": shopGroup})}, `^(error [^\n]*\n)+$`,
		},
	} {
		p := newProject(t, "shop")
		p.writePlan(append(test.changes, newCatalogNoOpChange())...)
		if actual := groupNetworkResults(p.runScan("plan.json", "--source", t.TempDir()).requireReport())[catalogAddress]; !regexp.MustCompile(test.expected).MatchString(actual) {
			t.Errorf("%s: got %q, expected %s", name, actual, test.expected)
		}
	}
}

func TestDefaultSecurityGroup_AppliesToTaskWithoutGroups(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	restrictIngressToTCP(p)
	rule := object{"security_group_id": shopGroup, "ip_protocol": "tcp", "from_port": 8080, "to_port": 8080, "referenced_security_group_id": shopGroup}
	p.writePlan(newCatalogNoOpChange(), newChange("aws_vpc_security_group_ingress_rule.app", "delete", rule, nil))
	if actual := groupNetworkResults(p.runScan("plan.json").requireReport())[catalogAddress]; !strings.HasPrefix(actual, "error load-balancer-blocked") {
		t.Errorf("got %q", actual)
	}
}

// restrictIngressToTCP limits the ingress of shopGroup to TCP port 8080, and restarts the server.
func restrictIngressToTCP(p *project) {
	p.editFile("aws.json", `"IpPermissions":[{"IpProtocol":"-1"`, `"IpPermissions":[{"IpProtocol":"tcp","FromPort":8080,"ToPort":8080`)
	p.startServer(p.loadFixture("aws.json"))
}

func TestTargetGroup_TCPUDPRequiresBothProtocols(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	restrictIngressToTCP(p)
	group := object{"arn": shopTargetGroup, "name": "catalog", "protocol": "TCP"}
	p.writePlan(newCatalogNoOpChange(), newChange("aws_lb_target_group.catalog", "update", group, mergeAttributes(group, "protocol", "TCP_UDP")))
	if actual := groupNetworkResults(p.runScan("plan.json").requireReport())[catalogAddress]; !strings.Contains(actual, "UDP traffic port 8080") || strings.Contains(actual, `"tcp"`) {
		t.Errorf("got %q", actual)
	}
}

func TestHealthCheckPort_SensitiveValueIsRedacted(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	restrictIngressToTCP(p)
	group := object{"arn": shopTargetGroup, "name": "catalog", "protocol": "HTTP"}
	p.writePlan(newCatalogNoOpChange(), newChange("aws_lb_target_group.catalog", "update", group, mergeAttributes(group, "health_check", []object{{"port": "54329"}}), "!health_check"))
	output := p.runScan("plan.json").assertExitCode(1).assertOutputContains("health check port")
	if all := output.stdout + p.runCommand("input", "plan.json").stdout; strings.Contains(all, "54329") {
		t.Errorf("the port is shown:\n%s", all)
	}
}

func TestSnapshot_RedactsLoadBalancerSecurityGroup(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	balancer := object{"arn": shopLoadBalancer, "subnets": []string{shopSubnet}, "security_groups": []string{shopGroup}}
	p.writePlan(newCatalogNoOpChange(), newChange("aws_lb.edge", "update", balancer, mergeAttributes(balancer, "subnets", []string{shopSubnet, shopSubnet2}), "!security_groups"))
	p.runScan("plan.json", "--record", "recorded.json").requireReport()
	if strings.Contains(string(readFile(t, p.resolvePath("recorded.json"))), shopGroup) {
		t.Error("the snapshot has the group")
	}
	replay := p.runScan("plan.json", "--snapshot", "recorded.json")
	if actual := groupNetworkResults(replay.requireReport())[catalogAddress]; !strings.Contains(actual, "skip: the value is sensitive") || strings.Contains(actual+replay.stderr, "record ") {
		t.Errorf("got %q and %q", actual, replay.stderr)
	}
}

// newFargateServicePlan returns the changes and the HCL that create a Fargate service with a public image.
func newFargateServicePlan(subnet, group string) (changes []object, hcl string) {
	definition := object{
		"family": "web", "network_mode": "awsvpc", "requires_compatibilities": []string{"FARGATE"}, "cpu": "256", "memory": "512",
		"container_definitions": `[{"name":"app","image":"nginx:1.27.0"}]`,
	}
	service := object{"name": "fresh", "cluster": ecsARNPrefix + "cluster/shop", "launch_type": "FARGATE", "desired_count": 1, "region": "us-east-1"}
	return []object{
		newChange("aws_ecs_task_definition.web", "create", nil, definition, "arn"),
		newChange(webService, "create", nil, service, "id", "task_definition", "network_configuration"),
	}, `resource "aws_ecs_task_definition" "web" {}
resource "aws_ecs_service" "web" {
  task_definition = aws_ecs_task_definition.web.arn
  network_configuration {
    subnets          = [` + subnet + `]
    security_groups  = [` + group + `]
    assign_public_ip = false
  }
}
`
}

func TestDefaultSubnet_AdoptedByPlanIsChecked(t *testing.T) {
	t.Parallel()
	for route, expected := range map[string]string{`"NatGatewayId":"` + shopNAT: "$", `"GatewayId":"igw-0f2a8d5c7e3b1946a`: "error .* assign_public_ip is false"} {
		p := newProject(t, "shop")
		p.editFile("aws.json", `{"SubnetId":"`+shopSubnet+`",`, `{"DefaultForAz":true,"SubnetId":"`+shopSubnet+`",`)
		p.editFile("aws.json", `"0.0.0.0/0","NatGatewayId":"`+shopNAT, `"0.0.0.0/0",`+route)
		p.startServer(p.loadFixture("aws.json"))
		changes, hcl := newFargateServicePlan("aws_default_subnet.a.id", "")
		p.writePlan(append(changes, newChange("aws_default_subnet.a", "create", nil, object{"availability_zone": "us-east-1a"}, "id"))...)
		writeFile(t, p.resolvePath("main.tf"), hcl+`resource "aws_default_subnet" "a" { availability_zone = "us-east-1a" }`)
		for _, option := range []string{"--record", "--snapshot"} {
			if actual := groupNetworkResults(p.runScan("plan.json", option, "recorded.json").requireReport())[webService]; !regexp.MustCompile("^" + expected).MatchString(actual) {
				t.Errorf("%s with %s: got %q, expected %s", route, option, actual, expected)
			}
		}
	}
}

func TestVPCEndpoint_ResolvesDeferredServiceName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"data.aws_vpc_endpoint_service.this.service_name", `"com.amazonaws.${data.aws_region.this.region}.ecr.api"`} {
		p := newProject(t, "shop")
		endpoint := object{"vpc_id": shopVPC, "vpc_endpoint_type": "Interface", "private_dns_enabled": true, "subnet_ids": []string{shopSubnet}, "region": "us-east-1"}
		p.writePlan(newCatalogNoOpChange(),
			newChange("aws_vpc_endpoint.this", "create", nil, endpoint, "id", "service_name", "security_group_ids"),
			newChange("aws_security_group.closed", "create", nil, object{}, "id"),
			newChange("data.aws_vpc_endpoint_service.this", "read", nil, object{"service": "ecr.api"}, "service_name"),
			newChange("data.aws_region.this", "read", nil, object{}, "region"),
		)
		writeFile(t, p.resolvePath("main.tf"), `resource "aws_ecs_service" "catalog" {}
resource "aws_security_group" "closed" {}
data "aws_region" "this" {}
data "aws_vpc_endpoint_service" "this" { service = "ecr.api" }
resource "aws_vpc_endpoint" "this" {
  security_group_ids = [aws_security_group.closed.id]
  service_name       = `+name+"\n}\n")
		if actual := groupNetworkResults(p.runScan("plan.json").requireReport())[catalogAddress]; !strings.Contains(actual, "cannot reach ecr.api: no ingress rule") || strings.Contains(actual, "skip") {
			t.Errorf("%s: got %q", name, actual)
		}
	}
}

func TestDeferredDataSource_ResolvesToNewResource(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	changes, hcl := newFargateServicePlan("aws_subnet.a.id", "aws_security_group.task.id")
	p.writePlan(append(changes,
		newChange("aws_vpc.main", "create", nil, object{"cidr_block": "10.0.0.0/16"}, "id", "main_route_table_id"),
		newChange("aws_subnet.a", "create", nil, object{"cidr_block": "10.0.1.0/24"}, "id", "vpc_id"),
		newChange("aws_security_group.task", "create", nil, object{}, "id", "egress"),
		newChange("aws_route.out", "create", nil, object{"destination_cidr_block": "0.0.0.0/0", "transit_gateway_id": "tgw-1"}, "route_table_id"),
		newChange("data.aws_vpc.main", "read", nil, object{}, "id", "cidr_block"),
	)...)
	writeFile(t, p.resolvePath("main.tf"), hcl+`
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
data "aws_vpc" "main" { id = aws_vpc.main.id }
resource "aws_subnet" "a" { vpc_id = aws_vpc.main.id }
resource "aws_route" "out" { route_table_id = aws_vpc.main.main_route_table_id }
resource "aws_security_group" "task" {
  egress {
    protocol    = "-1"
    cidr_blocks = [data.aws_vpc.main.cidr_block]
  }
}`)
	if actual := groupNetworkResults(p.runScan("plan.json", "--offline").requireReport())[webService]; !strings.Contains(actual, "docker.io: no egress rule") {
		t.Errorf("got %q", actual)
	}
}
