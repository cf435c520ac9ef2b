package projection

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/check/reachability"
	"ecsaudit/scanner/internal/input"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
)

var (
	testScope = arn.Scope{Account: "123456789012", Region: "us-east-1"}

	blockPattern     = regexp.MustCompile(`(?ms)^resource "(\w+)" "(\w+)" \{(\}$|.*?^\})`)
	attributePattern = regexp.MustCompile(`(?m)^  (\w+) `)
)

// formatChange returns an element of a plan's resource_changes. before and after are JSON values.
func formatChange(address, action, before, after string, unknownAttributes ...string) string {
	resourceType, name, _ := strings.Cut(address, ".")
	var afterUnknown []string
	for _, attribute := range unknownAttributes {
		afterUnknown = append(afterUnknown, `"`+attribute+`": true`)
	}
	return fmt.Sprintf(`{"address": %q, "mode": "managed", "type": %q, "name": %q, "change": {"actions": [%q], "before": %s, "after": %s, "after_unknown": {%s}}}`,
		address, resourceType, name, action, before, after, strings.Join(afterUnknown, ","))
}

// newResolver returns a resolver without AWS data for a plan that has changes, and that creates each resource in
// source with only unknown attributes.
func newResolver(t *testing.T, source string, changes ...string) *TaskResolver {
	t.Helper()
	for _, block := range blockPattern.FindAllStringSubmatch(source, -1) {
		attributes := []string{"id", "arn"}
		for _, attribute := range attributePattern.FindAllStringSubmatch(block[3], -1) {
			attributes = append(attributes, attribute[1])
		}
		changes = append(changes, formatChange(block[1]+"."+block[2], "create", "null", "{}", attributes...))
	}
	directory := t.TempDir()
	for name, content := range map[string]string{"main.tf": source, "plan.json": `{"format_version": "1.2", "resource_changes": [` + strings.Join(changes, ",") + `]}`} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	inputs, failures := (&input.Opener{Offline: true}).Open(t.Context(), []input.Spec{{Path: filepath.Join(directory, "plan.json"), Source: directory}})
	if len(failures) > 0 {
		t.Fatal(failures[0])
	}
	state := New(link.New(inputs))
	state.SensitiveIDs = func() []string { return []string{"subnet-sensitive"} }
	resolver := &TaskResolver{ProjectedState: state}
	resolver.InferScope(inputs[0], []arn.Scope{testScope})
	resolver.ProviderScope = state.ResolveScope(inputs[0], arn.Scope{})
	return resolver
}

type references struct {
	ID  unknown.Text `json:"id"`
	ARN unknown.Text `json:"arn"`
}

// getReferences returns the placeholders for the id and the ARN of the new resource at address.
func getReferences(resolver *TaskResolver, address string) *references {
	return resolver.evaluateObject[references](resolver.inputs[0].Stack.Objects[resource.FormatBlockAddress("", address)][0])
}

// formatResult returns "yes", "maybe", or the code of a result of No.
func formatResult(result unknown.Result) string {
	return map[unknown.Truth]string{unknown.Yes: "yes", unknown.Maybe: "maybe", unknown.No: string(result.Code)}[result.Truth]
}

func assertResult(t *testing.T, name string, actual unknown.Result, expected string) {
	t.Helper()
	if formatResult(actual) != expected {
		t.Errorf("%s: got %+v, expected %s", name, actual, expected)
	}
}

func TestFindLogGroup_AppliesPlannedAction(t *testing.T) {
	resolver := newResolver(t, "",
		formatChange("aws_cloudwatch_log_group.created", "create", "null", `{"name": "created"}`),
		formatChange("aws_cloudwatch_log_group.unchanged", "no-op", `{"name": "unchanged"}`, `{"name": "unchanged"}`),
		formatChange("aws_cloudwatch_log_group.tagged", "update", `{"name": "tagged"}`, `{"name": "tagged", "tags": {"a": "b"}}`),
		formatChange("aws_cloudwatch_log_group.destroyed", "delete", `{"name": "destroyed"}`, "null"),
		formatChange("aws_cloudwatch_log_group.retained", "delete", `{"name": "retained", "skip_destroy": true}`, "null"))
	for name, expected := range map[unknown.Text]struct {
		result    string
		isChanged bool
	}{
		"created": {"yes", true}, "unchanged": {"yes", false}, "tagged": {"yes", false},
		"destroyed": {"destroyed", true}, "retained": {"maybe", true}, "undeclared": {"maybe", false},
	} {
		fork := resolver.Fork(false)
		assertResult(t, string(name), fork.FindLogGroup(testScope, name).Result, expected.result)
		if actual := fork.Dependencies().IsChanged; actual != expected.isChanged {
			t.Errorf("%s: IsChanged is %t", name, actual)
		}
	}
}

func TestDependencies_ReachParentButNotSibling(t *testing.T) {
	resolver := newResolver(t, "", formatChange("aws_security_group.a", "delete", `{"id": "sg-1"}`, "null"))
	first, cached, sibling := resolver.Fork(false), resolver.Fork(false), resolver.Fork(false)
	first.FindSecurityGroup("sg-1")
	cached.FindSecurityGroup("sg-1")
	sibling.FindSubnet("subnet-sensitive")
	withoutPlan := sibling.ResolveWithoutPlan(func(current *TaskResolver) SecurityGroup { return current.FindSecurityGroup("sg-1") })
	assertResult(t, "without the plan", withoutPlan.Result, "maybe")
	for actual, expected := range map[*TaskResolver]Dependencies{
		first: {IsChanged: true}, cached: {IsChanged: true}, sibling: {IsSensitive: true}, resolver: {IsChanged: true, IsSensitive: true},
	} {
		if actual.Dependencies() != expected {
			t.Errorf("got %+v, expected %+v", actual.Dependencies(), expected)
		}
	}
}

const iamSource = `
resource "aws_iam_role" "web" {
  name = "web"
  assume_role_policy = jsonencode({ Statement = [] })
}
resource "aws_iam_role_policy" "read" {
  role = aws_iam_role.web.id
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "secretsmanager:*", Resource = aws_secretsmanager_secret.db.arn }] })
}
resource "aws_iam_policy" "decrypt" {
  name = "decrypt"
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "kms:Decrypt", Resource = aws_kms_key.main.arn }] })
}
resource "aws_iam_role_policy_attachment" "decrypt" {
  role = aws_iam_role.web.name
  policy_arn = aws_iam_policy.decrypt.arn
}
resource "aws_kms_key" "main" {}
resource "aws_secretsmanager_secret" "db" {
  name = "shop/db"
  kms_key_id = aws_kms_key.main.arn
}
resource "aws_secretsmanager_secret_version" "db" {
  secret_id = aws_secretsmanager_secret.db.id
}
resource "aws_secretsmanager_secret" "empty" {
  name = "shop/empty"
}
resource "aws_ssm_parameter" "flag" {
  name = "/shop/flag"
  type = "String"
}
`

func TestExpand_RendersKnownPartsOfNewARNs(t *testing.T) {
	resolver := newResolver(t, iamSource)
	for address, expected := range map[string]string{
		"aws_iam_role.web":             "arn:aws:iam::123456789012:role/web",
		"aws_secretsmanager_secret.db": "arn:aws:secretsmanager:us-east-1:123456789012:secret:shop/db-??????",
		"aws_ssm_parameter.flag":       "arn:aws:ssm:us-east-1:123456789012:parameter/shop/flag",
		"aws_kms_key.main":             "arn:aws:kms:us-east-1:123456789012:key/*",
	} {
		if actual := resolver.Expand(getReferences(resolver, address).ARN).FormatPattern(); actual != expected {
			t.Errorf("%s: got %s, expected %s", address, actual, expected)
		}
	}
}

func TestFindRole_CombinesPoliciesOfNewRole(t *testing.T) {
	resolver := newResolver(t, iamSource)
	role := resolver.FindRole("web", true)
	db, empty := resolver.FindSecretByName(testScope, "shop/db"), resolver.FindSecretByName(testScope, "shop/empty")
	key := resolver.FindKey(testScope, db.KeyReference)
	assertResult(t, "secret with a version", db.Result, "yes")
	assertResult(t, "secret without a version", empty.Result, "no_value_yet")
	assertResult(t, "parameter", resolver.FindParameter(testScope, "/shop/flag").Result, "yes")
	assertResult(t, "grants of a new key", resolver.CheckGrants(&key, role.ARN), "absent")
	assertResult(t, "granted secret", iam.Evaluate(role.Role, iam.Request{Action: "secretsmanager:GetSecretValue", Resource: db.ARN}), "yes")
	assertResult(t, "other secret", iam.Evaluate(role.Role, iam.Request{Action: "secretsmanager:GetSecretValue", Resource: empty.ARN}), "not_allowed")
	assertResult(t, "key", iam.Evaluate(role.Role, iam.Request{Action: "kms:Decrypt", Resource: key.ARN, ResourcePolicy: key.Policy, RequiresResourceGrant: true}), "yes")
	if policy := resolver.FindSecretPolicy(&db, true); policy != nil {
		t.Errorf("got policy %+v for a new secret without one", policy)
	}
}

func TestCheckProviderAssociation_UsesPlannedList(t *testing.T) {
	resolver := newResolver(t, "", formatChange("aws_ecs_cluster_capacity_providers.main", "update",
		`{"cluster_name": "main", "capacity_providers": ["old"]}`, `{"cluster_name": "main", "capacity_providers": ["new"]}`))
	assertResult(t, "added", resolver.CheckProviderAssociation(testScope, "main", "new"), "yes")
	assertResult(t, "removed", resolver.CheckProviderAssociation(testScope, "main", "old"), "absent")
	assertResult(t, "other cluster", resolver.CheckProviderAssociation(testScope, "other", "new"), "maybe")
}

const networkSource = `
resource "aws_vpc" "main" {}
resource "aws_vpc" "other" {}
resource "aws_internet_gateway" "main" {}
resource "aws_subnet" "public" {
  vpc_id = aws_vpc.main.id
  cidr_block = "10.0.0.0/24"
}
resource "aws_subnet" "private" {
  vpc_id = aws_vpc.main.id
  cidr_block = "10.0.1.0/24"
}
resource "aws_subnet" "isolated" {
  vpc_id = aws_vpc.main.id
  cidr_block = "10.0.2.0/24"
}
resource "aws_nat_gateway" "main" {
  subnet_id = aws_subnet.public.id
}
resource "aws_route_table" "public" {
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
}
resource "aws_route_table" "private" {}
resource "aws_route" "nat" {
  route_table_id = aws_route_table.private.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id = aws_nat_gateway.main.id
}
resource "aws_route_table_association" "public" {
  subnet_id = aws_subnet.public.id
  route_table_id = aws_route_table.public.id
}
resource "aws_route_table_association" "private" {
  subnet_id = aws_subnet.private.id
  route_table_id = aws_route_table.private.id
}
resource "aws_vpc_endpoint" "logs" {
  vpc_id = aws_vpc.main.id
  service_name = "com.amazonaws.us-east-1.logs"
  vpc_endpoint_type = "Interface"
  private_dns_enabled = true
  subnet_ids = [aws_subnet.isolated.id]
}
resource "aws_security_group" "open" {
  vpc_id = aws_vpc.main.id
  egress {
    protocol = "-1"
    cidr_blocks = ["0.0.0.0/0"]
  }
}
resource "aws_security_group" "task" {
  vpc_id = aws_vpc.other.id
}
resource "aws_vpc_security_group_ingress_rule" "task" {
  security_group_id = aws_security_group.task.id
  referenced_security_group_id = aws_security_group.open.id
  ip_protocol = "tcp"
  from_port = 80
  to_port = 80
}
resource "aws_lb" "main" {
  security_groups = [aws_security_group.open.id]
  subnets = [aws_subnet.public.id]
}
resource "aws_lb_target_group" "web" {
  protocol = "HTTP"
}
resource "aws_lb_target_group" "detached" {}
resource "aws_lb_listener" "web" {
  load_balancer_arn = aws_lb.main.arn
  default_action {
    target_group_arn = aws_lb_target_group.web.arn
  }
}
`

func TestFindRouting_NewVPC(t *testing.T) {
	resolver := newResolver(t, networkSource)
	for _, test := range []struct {
		subnet, group string
		service       unknown.Text
		expected      string
	}{
		{"private", "open", "ssm", "yes"},
		{"private", "task", "ssm", "egress"},
		{"public", "open", "ssm", "no_public_ip"},
		{"isolated", "open", "ssm", "no_route"},
		{"private", "open", "logs", "endpoint_ingress"}, // the endpoint has the VPC's default group
	} {
		subnetID, groupID := getReferences(resolver, "aws_subnet."+test.subnet).ID, getReferences(resolver, "aws_security_group."+test.group).ID
		source := reachability.Source{Host: resolver.BuildHost([]unknown.Text{groupID}, []unknown.Text{subnetID}), HasPublicIP: unknown.No, Routing: resolver.FindRouting(subnetID)}
		assertResult(t, fmt.Sprint(test), reachability.CheckReachability(source, reachability.Destination{Service: test.service, Port: reachability.HTTPS}).Result, test.expected)
	}
	if resolver.Dependencies().NetworkMayBeChanged {
		t.Error("NetworkMayBeChanged is true for a plan that changes no existing network")
	}
}

func TestFindTargetGroup_ResolvesNewLoadBalancer(t *testing.T) {
	resolver := newResolver(t, networkSource)
	if group := resolver.FindTargetGroup(getReferences(resolver, "aws_lb_target_group.detached").ARN); group.BalancerARN != "" {
		t.Errorf("got BalancerARN %q for a group without a listener", group.BalancerARN)
	}
	balancer := resolver.FindLoadBalancer(resolver.FindTargetGroup(getReferences(resolver, "aws_lb_target_group.web").ARN).BalancerARN)
	taskGroupID := getReferences(resolver, "aws_security_group.task").ID
	from, to := resolver.BuildHost(balancer.GroupIDs, balancer.SubnetIDs), resolver.BuildHost([]unknown.Text{taskGroupID}, balancer.SubnetIDs)
	for port, expected := range map[int]string{80: "yes", 81: "ingress"} {
		assertResult(t, fmt.Sprint("port ", port), reachability.CheckSecurityGroups(from, to, reachability.Packet{Protocol: reachability.TCP, Port: port}).Result, expected)
	}
	vpc, taskGroup := resolver.FindSubnet(balancer.SubnetIDs[0]).VPC, resolver.FindGroupDeclaration(taskGroupID)
	assertResult(t, "same VPC", resolver.CheckGroupVPC(resolver.FindSecurityGroup(balancer.GroupIDs[0]), vpc), "yes")
	assertResult(t, "other VPC", resolver.CheckGroupVPC(taskGroup, vpc), "other_vpc")
	if actual := resolver.FormatGroupID(taskGroup, taskGroup.Input, ""); actual != "aws_security_group.task.id" {
		t.Errorf("FormatGroupID returned %q", actual)
	}
}

func TestMayBreakNetwork_IgnoresAddedPaths(t *testing.T) {
	const (
		route = `{"route_table_id": "rtb-1", "destination_cidr_block": "0.0.0.0/0"}`
		rule  = `{"security_group_id": "sg-1", "ip_protocol": "tcp", "from_port": %d, "to_port": %[1]d, "cidr_ipv4": "10.0.0.0/8"}`
	)
	for change, expected := range map[string]bool{
		formatChange("aws_route.a", "create", "null", route):                                            false,
		formatChange("aws_route.a", "delete", route, "null"):                                            true,
		formatChange("aws_vpc_endpoint.a", "create", "null", `{"vpc_id": "vpc-1"}`):                     true,
		formatChange("aws_vpc_security_group_ingress_rule.a", "delete", fmt.Sprintf(rule, 22), "null"):  false,
		formatChange("aws_vpc_security_group_ingress_rule.a", "delete", fmt.Sprintf(rule, 443), "null"): true,
	} {
		if resolver := newResolver(t, "", change); resolver.mayBreakNetwork() != expected || !resolver.HasNetworkChanges() {
			t.Errorf("%s: mayBreakNetwork is %t, HasNetworkChanges is %t", change, resolver.mayBreakNetwork(), resolver.HasNetworkChanges())
		}
	}
}
