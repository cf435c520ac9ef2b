package ssm

import (
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/internal/live/livetest"
)

func TestParameters_MatchWithAndWithoutLeadingSlash(t *testing.T) {
	account := livetest.StartAccount(t, `"parameters": [{"Name": "plain"}, {"Name": "/rooted"}, {"Name": "/app/token", "KeyId": "alias/app"}]`)
	account.AssertLoads(Parameters, map[string]string{"plain": "{}", "rooted": "{}", "app/token": `{"key":"alias/app"}`, "app/missing": livetest.NotFound})
}

func TestParameters_DenialIsNotAbsence(t *testing.T) {
	account := livetest.StartAccount(t, `"parameters": []`)
	account.InjectFault("ssm:DescribeParameters", awstest.Denied)
	account.AssertLoads(Parameters, map[string]string{"app/token": "access_denied"})
}
