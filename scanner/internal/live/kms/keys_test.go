package kms

import (
	"testing"

	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

const fixture = `"keys": [
	{"KeyId": "aws", "Arn": "aws-arn", "KeyState": "Enabled", "KeyManager": "AWS"},
	{"KeyId": "app", "Arn": "app-arn", "KeyState": "Disabled", "KeyManager": "CUSTOMER", "Policy": "{\"Statement\": []}",
		"Grants": [{"GranteePrincipal": "b"}, {"GranteePrincipal": "a"}, {"GranteePrincipal": "b"}]}]`

func TestKeys_LoadPolicyOnlyForCustomerKey(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	lookups := livetest.Load(account.Read(model.FactPermissions), Keys, "aws-arn", "missing", "app-arn")
	livetest.AssertLookup(t, "aws", lookups[0], `{"arn":"aws-arn","state":"Enabled"}`)
	livetest.AssertLookup(t, "missing", lookups[1], livetest.NotFound)
	if key := lookups[2].Value; key == nil || key.State != "Disabled" || key.Policy == nil {
		t.Errorf("app = %+v, expected a disabled key with a policy", key)
	}
	account.AssertCallCounts(map[string]int{"kms:GetKeyPolicy": 1})
}

func TestGrantees_AreSortedAndDistinct(t *testing.T) {
	livetest.StartAccount(t, fixture).AssertLoads(Grantees, map[string]string{"app-arn": `["a","b"]`, "aws-arn": "[]"})
}
