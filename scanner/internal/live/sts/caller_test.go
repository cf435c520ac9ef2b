package sts

import (
	"testing"

	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

func TestCallerAccount_RequiresSingleAccount(t *testing.T) {
	for expected, roleAccounts := range map[string][]string{`"111111111111"`: nil, "unknown_scope": {"222222222222"}} {
		data := livetest.StartAccount(t, "").Read(model.FactStartup)
		data.Accounts = roleAccounts
		cache := CallerAccount.Cache(data)
		cache.Fetch("us-east-1")
		livetest.AssertLookup(t, "account", cache.Get("us-east-1"), expected)
	}
}
