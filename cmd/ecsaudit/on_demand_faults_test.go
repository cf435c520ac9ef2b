package main

import (
	"encoding/json/v2"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/fleettest"
	"ecsaudit/scanner"
)

// onDemandScans together call every action that listCoreActions excludes.
var onDemandScans = []struct {
	createProject func(*testing.T) *project
	arguments     string
}{
	{scenario{dir: "launch"}.newProject, "plan.json --source src"},
	{newEncryptedSecretProject, "plan.json --source src --service new-grant"}, // with --service, each role is read individually
	{scenario{dir: "applies"}.newProject, "plan.json --source src"},
	{scenario{dir: "schedules"}.newProject, "terraform.tfstate --source src --sweep"},
	{scenario{dir: "incidents"}.newProject, "terraform.tfstate"},
	{scenario{dir: "shop"}.newProject, "terraform.tfstate"},
	{newClassicLoadBalancerProject, "terraform.tfstate"},
	{newCrossVPCGroupsProject, "plan.json"},
	{stackFixture{property: "!ImportValue storefront-task", unmanagedCount: 5}.newProject, "--sweep"},
	{stackFixture{property: "!Ref Given"}.newProject, "--sweep"},
	{stackFixture{paddingCount: 100}.newProject, "--sweep"},
}

func newClassicLoadBalancerProject(t *testing.T) *project {
	t.Helper()
	p := newFleetProject(t, fleettest.New(1, 100))
	p.editFixture(`"events":`, `"ignored":`, `"targetGroupArn":`, `"loadBalancerName":"edge","ignoredArn":`,
		`"services":[`, `"classicLoadBalancers":[{"LoadBalancerName":"edge","InstanceStates":[{"State":"InService"}]}],"services":[`)
	return p
}

// newCrossVPCGroupsProject plans a service with an existing security group of another VPC, and a new one without a vpc_id.
func newCrossVPCGroupsProject(t *testing.T) *project {
	t.Helper()
	const group = "sg-0000000000000beef"
	p := newProject(t, "shop")
	account := p.loadFixture("aws.json")
	account.SecurityGroups = append(account.SecurityGroups, object{"GroupId": group, "VpcId": otherVPC})
	account.SecurityGroupVpcAssociations = append(account.SecurityGroupVpcAssociations, object{"GroupId": group, "VpcId": shopVPC, "State": "associated"})
	account.Vpcs = append(account.Vpcs[:0], object{"VpcId": shopVPC, "IsDefault": true})
	p.startServer(account)
	changes, hcl := newFargateServicePlan(`"`+shopSubnet+`"`, `aws_security_group.task.id, "`+group+`"`)
	egress := object{"egress": []object{{"protocol": "-1", "cidr_blocks": []string{"0.0.0.0/0"}}}}
	p.writePlan(append(changes, newChange("aws_security_group.task", "create", nil, egress, "id", "vpc_id"))...)
	writeFile(t, p.resolvePath("main.tf"), hcl+`resource "aws_security_group" "task" {}`)
	return p
}

// newEncryptedSecretProject encrypts a secret with a key that no policy allows the role to use, so that the scan calls kms:ListGrants.
func newEncryptedSecretProject(t *testing.T) *project {
	t.Helper()
	const key = "arn:aws:kms:us-east-1:123456789012:key/1"
	const policy = `{"Statement": {"Effect": "Allow", "Action": "kms:*", "Resource": "*", "Principal": {"AWS": "123456789012"}}}`
	p := newProject(t, "launch")
	p.editFile("aws.json", `"Name":"platform/payments"`, `"Name":"platform/payments","KmsKeyId":"`+key+`"`)
	fixture := p.loadFixture("aws.json")
	fixture.Keys = append(fixture.Keys, map[string]any{"Arn": key, "KeyId": "1", "KeyState": "Enabled", "Policy": policy})
	p.startServer(fixture)
	return p
}

// A denied call results in a skip and one notice. Any other persistent fault makes the scan incomplete. Neither adds a finding. The actions come from
// the output of iam-policy, so a new action without a scan fails the test.
func TestOnDemandCalls_FaultAddsNoFinding(t *testing.T) {
	t.Parallel()
	var policy scanner.IAMPolicy
	requireNoError(t, json.Unmarshal([]byte(newProject(t, "").runCommand("iam-policy", "--sweep").assertExitCode(0).stdout), &policy))
	core := listCoreActions(t)
	untestedActions := slices.DeleteFunc(policy.Statement[0].Action, func(action string) bool { return slices.Contains(core, action) })
	for _, scan := range onDemandScans {
		referenceProject, arguments := scan.createProject(t), strings.Fields(scan.arguments)
		reference, calls := referenceProject.runScan(arguments...), referenceProject.server.TakeCallCounts()
		untestedActions = slices.DeleteFunc(untestedActions, func(action string) bool {
			for _, fault := range []awstest.Fault{awstest.Denied, awstest.Unavailable} {
				if calls[action] == 0 {
					return false
				}
				t.Run(action+" "+string(fault), func(t *testing.T) {
					t.Parallel()
					p := scan.createProject(t)
					p.env = append(p.env, maxTwoAttempts)
					p.server.InjectFaults(failAction(action, fault))
					assertFaultReported(t, p.runScan(arguments...), reference, action, fault)
				})
			}
			return true
		})
	}
	if len(untestedActions) > 0 {
		t.Errorf("no audit calls %v", untestedActions)
	}
}

func assertFaultReported(t *testing.T, output, reference commandResult, action string, fault awstest.Fault) {
	t.Helper()
	report := output.requireReport()
	if action == "iam:GetAccountAuthorizationDetails" { // the scanner falls back to per-role calls
		assertEqualLines(t, output.listFindings(), reference.listFindings())
		return
	}
	for _, finding := range output.listFindings() {
		if !slices.Contains(reference.listFindings(), finding) && !strings.HasPrefix(finding, "warning service-unmanaged") { // its message then states that the owner is unknown
			t.Errorf("the fault added the finding %s", finding)
		}
	}
	if report.Summary.Complete != (fault == awstest.Denied) {
		t.Errorf("complete is %t", report.Summary.Complete)
	}
	if messages := strings.Join(append(report.Notices, report.Problems...), "\n"); strings.Count(messages, action) != 1 {
		t.Errorf("notices and problems = %q", messages)
	}
}
