package logs

import (
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/internal/live/livetest"
)

func TestLogGroups_ConfirmsAbsenceByPrefix(t *testing.T) {
	account := livetest.StartAccount(t, `"logGroups": [{"logGroupName": "/ecs/api"}, {"logGroupName": "/ecs/web-old"}]`)
	account.AssertLoads(LogGroups, map[string]string{"/ecs/api": "true", "/ecs/web": livetest.NotFound})
}

func TestLogGroups_DenialIsNotRetriedByName(t *testing.T) {
	account := livetest.StartAccount(t, `"logGroups": []`)
	account.InjectFault("logs:DescribeLogGroups", awstest.Denied)
	account.AssertLoads(LogGroups, map[string]string{"/ecs/api": "access_denied", "/ecs/web": "access_denied"})
	account.AssertCallCounts(map[string]int{"logs:DescribeLogGroups": 1})
}
