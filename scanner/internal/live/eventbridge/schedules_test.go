package eventbridge

import (
	"fmt"
	"slices"
	"testing"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

var fixture = livetest.ExpandARNs(`
	"eventRules": [{"Name": "nightly", "EventBusName": "default", "State": "DISABLED", "ScheduleExpression": "rate(1 day)", "Targets": [
		{"Id": "task", "Arn": "ECS:cluster/main", "RoleArn": "role", "EcsParameters": {"TaskDefinitionArn": "ECS:task-definition/job:4"}},
		{"Id": "lambda", "Arn": "function"}]}],
	"schedules": [
		{"Name": "hourly", "GroupName": "default", "ScheduleExpression": "rate(1 hour)", "Target": {"Arn": "ECS:cluster/main", "EcsParameters": {"TaskDefinitionArn": "job"}}},
		{"Name": "once", "GroupName": "default", "ScheduleExpression": "at(2020-01-01T00:00:00)", "Target": {"Arn": "ECS:cluster/main", "EcsParameters": {"TaskDefinitionArn": "job:1"}}},
		{"Name": "lambda", "GroupName": "default", "Target": {"Arn": "function"}}]`)

func sweepSchedules(account *livetest.Account) *live.Data {
	data := account.Read(model.FactAllServices, model.FactService)
	data.SweptRegions = []string{livetest.Scope.Region}
	Schedules.Cache(data).Fetch(ListKeys(data, []arn.Scope{livetest.Scope})...)
	data.Wait()
	return data
}

func TestSchedules_SweepFindsECSTargets(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	data := account.Replay(sweepSchedules(account))
	var actual []string
	for _, id := range ListUnmanagedSchedules(data) {
		schedule := GetSchedule(data, id).Value
		actual = append(actual, fmt.Sprintf("%s %s disabled=%v", id.Name, schedule.RunningRevision(id.Scope).Name(), schedule.Disabled))
	}
	slices.Sort(actual)
	if expected := []string{"hourly job disabled=false", "nightly job:4 disabled=true", "once job:1 disabled=true"}; !slices.Equal(actual, expected) {
		t.Errorf("schedules = %q, expected %q", actual, expected)
	}
	account.AssertCallCounts(map[string]int{"scheduler:GetSchedule": 2})
}

func TestSchedules_FaultMakesSweepUnavailable(t *testing.T) {
	for fault, expected := range map[awstest.Fault]string{awstest.None: livetest.NotFound, awstest.Denied: "access_denied", awstest.Empty: "incomplete_response"} {
		account := livetest.StartAccount(t, fixture)
		account.InjectFault("events:ListRules", fault)
		data := sweepSchedules(account)
		livetest.AssertLookup(t, "sweep", Schedules.Cache(data).Get(FormatSweepKey(livetest.Scope)), expected)
		if len(data.Problems) > 0 != (fault == awstest.Empty) {
			t.Errorf("%s: Problems = %q", fault, data.Problems)
		}
	}
}
