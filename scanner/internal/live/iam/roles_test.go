package iam

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

const (
	policyDocument = `{"Statement": {"Effect": "Allow", "Action": "logs:*", "Resource": "*"}}`
	policyPrefix   = "arn:aws:iam::111111111111:policy/policy-"
)

// startAccount serves count roles and count managed policies, and returns the names of both.
func startAccount(t *testing.T, count int) (account *livetest.Account, roleNames, policyARNs []string) {
	var roles, policies []string
	for i := range count {
		roleNames, policyARNs = append(roleNames, fmt.Sprint("role-", i, WithPolicies)), append(policyARNs, fmt.Sprint(policyPrefix, i))
		roles = append(roles, fmt.Sprintf(`{"RoleName": "role-%d", "Arn": "role-arn", "Trust": %s, "Inline": {"logs": %[2]s}, "Attached": [%q]}`, i, policyDocument, policyARNs[i]))
		policies = append(policies, fmt.Sprintf(`{"Arn": %q, "Document": %s}`, policyARNs[i], policyDocument))
	}
	return livetest.StartAccount(t, `"roles": [`+strings.Join(roles, ",")+`], "policies": [`+strings.Join(policies, ",")+"]"), roleNames, policyARNs
}

func TestRoles_UseListingOnlyIfCheaper(t *testing.T) {
	for roleCount, expectedCalls := range map[int]map[string]int{
		1: {"iam:GetAccountAuthorizationDetails": 0, "iam:GetRole": 2, "iam:GetRolePolicy": 1},
		5: {"iam:GetAccountAuthorizationDetails": 1, "iam:GetRole": 1, "iam:GetRolePolicy": 0},
	} {
		account, names, policyARNs := startAccount(t, roleCount)
		lookups := livetest.Load(account.Read(model.FactRoles), Roles, append(names, "missing")...)
		if role := lookups[0].Value; role == nil || len(role.Inline) != 1 || !slices.Equal(role.Attached, policyARNs[:1]) {
			t.Errorf("with %d roles, the first is %+v", roleCount, lookups[0])
		}
		livetest.AssertLookup(t, "missing", lookups[roleCount], livetest.NotFound)
		account.AssertCallCounts(expectedCalls)
	}
}

func TestPolicies_ListingAndCallsByNameAgree(t *testing.T) {
	account, _, policyARNs := startAccount(t, 9)
	listed := livetest.Load(account.Read(model.FactPermissions), Policies, policyARNs...)[0]
	account.AssertCallCounts(map[string]int{"iam:GetPolicy": 0})
	described := livetest.Load(account.Read(model.FactPermissions), Policies, policyARNs[0])[0]
	account.AssertCallCounts(map[string]int{"iam:GetPolicy": 1})
	if listed.Value == nil || !reflect.DeepEqual(listed, described) {
		t.Errorf("listed = %+v, described = %+v", listed.Value, described.Value)
	}
}

func TestRoles_NoticeNamesEveryDeniedAction(t *testing.T) {
	account, names, _ := startAccount(t, 1)
	account.InjectFaults(func(permission string, _ int) awstest.Fault {
		if strings.HasPrefix(permission, "iam:") {
			return awstest.Denied
		}
		return awstest.None
	})
	data := account.Read(model.FactRoles)
	livetest.AssertLookup(t, "role", livetest.Load(data, Roles, names...)[0], "access_denied")
	if !strings.Contains(data.FormatNotice(), "iam:GetRole, iam:ListAttachedRolePolicies, iam:ListRolePolicies") {
		t.Errorf("Notice = %q", data.FormatNotice())
	}
}
