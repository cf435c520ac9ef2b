package elb

import (
	"fmt"
	"slices"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

const (
	groupPrefix = "arn:aws:elasticloadbalancing:us-east-1:111111111111:targetgroup/"
	webGroup    = groupPrefix + "web/1"
	idleGroup   = groupPrefix + "idle/2"
	absentGroup = groupPrefix + "absent/3"
)

var fixture = livetest.FormatService(`, "loadBalancers": [{"targetGroupArn": "`+webGroup+`"}, {"targetGroupArn": "`+absentGroup+`"}, {"loadBalancerName": "classic"}]`) + `,
	"targetGroups": [
		{"TargetGroupArn": "` + webGroup + `", "LoadBalancerArns": ["alb"], "Protocol": "HTTP", "TargetType": "ip", "Health": [
			{"TargetHealth": {"State": "unhealthy"}}, {"TargetHealth": {"State": "unhealthy"}}, {"TargetHealth": {"State": "draining"}}]},
		{"TargetGroupArn": "` + idleGroup + `"}],
	"classicLoadBalancers": [{"LoadBalancerName": "classic", "InstanceStates": [{"State": "OutOfService", "Description": "Instance has failed health checks"}]}],
	"loadBalancers": [{"LoadBalancerArn": "alb", "Type": "application", "SecurityGroups": ["sg-1"], "AvailabilityZones": [{"SubnetId": "subnet-1"}]}],
	"listeners": [{"ListenerArn": "listener/443", "LoadBalancerArn": "alb", "Port": 443, "Rules": [{"RuleArn": "rule/7", "Priority": "7", "Actions": [
		{"ForwardConfig": {"TargetGroups": [{"TargetGroupArn": "` + webGroup + `", "Weight": 0}, {"TargetGroupArn": "other", "Weight": 1}]}}]}]}]`

func TestLoaders_ConvertResources(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	account.AssertLoads(Balancers, map[string]string{"alb": `{"type":"application","groups":["sg-1"],"subnets":["subnet-1"]}`, "absent": livetest.NotFound})
	account.AssertLoads(TargetCounts, map[string]string{webGroup: "2", absentGroup: livetest.NotFound})
	account.AssertLoads(Routes, map[string]string{
		webGroup: `[{"id":"7","listener":"443","label":"rule 7 of the listener on port 443","idle":true}]`, idleGroup: "[]", absentGroup: livetest.NotFound,
	})
}

func TestPopulate_SetsGroupExistenceAndTargetHealth(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	data := account.Replay(account.Read(model.FactAllServices, model.FactTargetGroups, model.FactTargetHealth))
	document := livetest.PopulateService(data, ecs.GetService(data, livetest.ServiceID).Value.Settings, model.Image{})
	for name, expected := range map[string]bool{webGroup: true, absentGroup: false, model.FormatGroupName("", "classic"): true} {
		if exists := document.TargetGroups[name].Exists; exists == nil || *exists != expected {
			t.Errorf("%s: Exists = %v, expected %v", name, exists, expected)
		}
	}
	states := live.MapSlice(document.Health.Targets, func(row model.TargetHealth) string { return fmt.Sprint(*row.Count, " ", row.State) })
	if expected := []string{"2 unhealthy", "1 draining", "1 unhealthy"}; !slices.Equal(states, expected) {
		t.Errorf("states = %q, expected %q", states, expected)
	}
	livetest.AssertLookup(t, "targeting", LoadTargeting(&live.LoadContext{Data: data}, webGroup), `{"balancer":"alb","protocol":"HTTP"}`)
}

func TestTargetGroups_DenialIsProblemAndNotAbsence(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	account.InjectFault(describeGroupsCall.Permission, awstest.Denied)
	data := account.Read(model.FactAllServices, model.FactTargetGroups)
	livetest.AssertLookup(t, "targeting", LoadTargeting(&live.LoadContext{Data: data}, absentGroup), "access_denied")
	if len(data.Problems) != 1 {
		t.Errorf("Problems = %q, expected one", data.Problems)
	}
}
