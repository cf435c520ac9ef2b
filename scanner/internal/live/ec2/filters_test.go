package ec2

import (
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

const fixture = `"pageSize": 1,
	"vpcs": [{"VpcId": "vpc-1", "IsDefault": true}],
	"subnets": [
		{"SubnetId": "subnet-1", "VpcId": "vpc-1", "AvailabilityZone": "us-east-1a", "CidrBlock": "10.0.0.0/24", "DefaultForAz": true},
		{"SubnetId": "subnet-2", "VpcId": "vpc-1", "AvailabilityZone": "us-east-1b", "OwnerId": "222222222222"}],
	"routeTables": [{"RouteTableId": "rtb-1", "VpcId": "vpc-1",
		"Associations": [{"Main": true}, {"SubnetId": "subnet-1"}, {"SubnetId": "subnet-2", "AssociationState": {"State": "disassociated"}}],
		"Routes": [{"DestinationCidrBlock": "0.0.0.0/0", "NatGatewayId": "nat-1", "State": "blackhole"}, {"DestinationIpv6CidrBlock": "::/0"}]}],
	"natGateways": [{"NatGatewayId": "nat-1", "SubnetId": "subnet-1", "ConnectivityType": "private"}],
	"vpcEndpoints": [
		{"VpcEndpointId": "vpce-1", "VpcId": "vpc-1", "ServiceName": "logs", "VpcEndpointType": "Interface", "State": "available", "Groups": [{"GroupId": "sg-1"}]},
		{"VpcEndpointId": "vpce-2", "VpcId": "vpc-1", "State": "deleted"}],
	"securityGroups": [
		{"GroupId": "sg-1", "GroupName": "default", "VpcId": "vpc-1"},
		{"GroupId": "sg-2", "GroupName": "web", "VpcId": "vpc-1", "IpPermissions": [
			{"IpProtocol": "tcp", "FromPort": 80, "ToPort": 80, "IpRanges": [{"CidrIp": "10.0.0.0/8"}], "UserIdGroupPairs": [{"GroupId": "sg-1"}]}]}],
	"securityGroupVpcAssociations": [{"GroupId": "sg-1", "VpcId": "vpc-2", "State": "associated"}, {"GroupId": "sg-1", "VpcId": "vpc-3", "State": "disassociated"}]`

func TestLoaders_ConvertResources(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	account.AssertLoads(DefaultVPCs, map[string]string{"vpc-1": "true", "vpc-2": livetest.NotFound})
	account.AssertLoads(DefaultSubnets, map[string]string{"us-east-1a": `"subnet-1"`, "us-east-1b": livetest.NotFound})
	account.AssertLoads(NATGateways, map[string]string{"nat-1": `{"subnet":"subnet-1","private":true}`})
	account.AssertLoads(Endpoints, map[string]string{"vpc-1": `[{"id":"vpce-1","service":"logs","type":"Interface","groups":["sg-1"]}]`})
	account.AssertLoads(DefaultGroups, map[string]string{"vpc-1": `{"id":"sg-1","vpc":"vpc-1","default_of":"vpc-1"}`})
	account.AssertLoads(AssociatedVPCs, map[string]string{"sg-1": `["vpc-2"]`})
	const routes = `[{"destination":"0.0.0.0/0","target":"nat-1"}]`
	account.AssertLoads(RouteTables, map[string]string{"vpc-1": `[{"id":"rtb-1","main":true,"subnets":["subnet-1"],"routes":` + routes + `,"blackholes":` + routes + `}]`})
}

func TestSubnets_ConfirmAbsenceByID(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	account.AssertLoads(Subnets, map[string]string{
		"subnet-1": `{"vpc":"vpc-1","zone":"us-east-1a","range":"10.0.0.0/24"}`, "subnet-2": `{"vpc":"vpc-1","zone":"us-east-1b","shared":true}`, "subnet-3": livetest.NotFound,
	})
	account.AssertCallCounts(map[string]int{"ec2:DescribeSubnets": 3}) // two pages, and one call by ID
	account.InjectFault("ec2:DescribeSubnets", awstest.Empty)
	account.AssertLoads(Subnets, map[string]string{"subnet-1": "incomplete_response"})
}

func TestSecurityGroups_HaveOneRuleForEachPeer(t *testing.T) {
	lookups := livetest.Load(livetest.StartAccount(t, fixture).Read(model.FactNetwork), SecurityGroups, "sg-2", "sg-3")
	if group := lookups[0].Value; group == nil || len(group.Ingress) != 2 || !lookups[1].IsNotFound() {
		t.Errorf("sg-2 = %+v, sg-3 = %+v; expected two ingress rules and not found", group, lookups[1])
	}
}
