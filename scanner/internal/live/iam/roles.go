// Package iam loads roles and managed policies from AWS IAM. Package check/iam evaluates them.
package iam

import (
	"cmp"
	"strings"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const noSuchEntity = "NoSuchEntity"

// WithPolicies is a suffix for a key of Roles. It also loads the role's inline policies and attachments.
const WithPolicies = "/policies"

// IAM publishes no limit, so this is a conservative estimate.
var readLimit = &awsclient.Limit{Burst: 20, PerSecond: 10}

// Role is an IAM role.
type Role struct {
	ARN      string                `json:"arn" text:"name"`
	Trust    iam.Policy            `json:"trust"`
	Boundary string                `json:"boundary,omitzero" text:"name"`
	Inline   map[string]iam.Policy `json:"inline,omitempty" text:"name"`
	Attached []string              `json:"attached,omitempty" text:"name"`
}

// Roles is keyed by Scope.Key(name), optionally followed by WithPolicies.
var Roles = live.Register(&live.Loader[Role]{
	Fact: model.FactRoles, SecondaryFact: model.FactLaunch, Implies: []model.Fact{model.FactStartup},
	Calls: []awsclient.Call{
		{Permission: "iam:GetAccountAuthorizationDetails", Limit: readLimit}, {Permission: "iam:GetRole", Limit: readLimit},
		{Permission: "iam:ListRolePolicies", Limit: readLimit}, {Permission: "iam:GetRolePolicy", Limit: readLimit},
		{Permission: "iam:ListAttachedRolePolicies", Limit: readLimit},
	},
	Snapshot: live.NewPolicySection("roles", func(role *Role) string { return role.ARN }),
	Fetch: live.FetchByRegion(entityFetcher[Role]{
		entityType: types.EntityTypeRole, getEntity: getRole,
		estimateCalls: func(_ arn.Scope, name string) int {
			const callsForPolicies = 3
			return 1 + callsForPolicies*strings.Count(name, WithPolicies)
		},
		visitPage: func(page *sdk.GetAccountAuthorizationDetailsOutput, visit func(string, func() *Role)) {
			for _, detail := range page.RoleDetailList {
				name := optional.Value(detail.RoleName)
				visit(name, func() *Role { return newRole(detail.Arn, detail.AssumeRolePolicyDocument, detail.PermissionsBoundary) })
				visit(name+WithPolicies, func() *Role { return convertRoleDetail(detail) })
			}
		},
	}.fetchEntities),
})

func newRole(roleARN, trustPolicy *string, boundary *types.AttachedPermissionsBoundary) *Role {
	return &Role{
		ARN: optional.Value(roleARN), Trust: parsePolicy(iam.TrustPolicy, trustPolicy), Boundary: optional.Value(optional.Value(boundary).PermissionsBoundaryArn),
		Inline: map[string]iam.Policy{},
	}
}

func (role *Role) addInlinePolicy(name, document *string) {
	role.Inline[optional.Value(name)] = parsePolicy(iam.FormatInlinePolicyName(optional.Value(name)), document)
}

func (role *Role) addAttachments(policies []types.AttachedPolicy) {
	for _, policy := range policies {
		role.Attached = append(role.Attached, optional.Value(policy.PolicyArn))
	}
}

func convertRoleDetail(detail types.RoleDetail) *Role {
	role := newRole(detail.Arn, detail.AssumeRolePolicyDocument, detail.PermissionsBoundary)
	role.addAttachments(detail.AttachedManagedPolicies)
	for _, policy := range detail.RolePolicyList {
		role.addInlinePolicy(policy.PolicyName, policy.PolicyDocument)
	}
	return role
}

func getRole(r *live.Region, name string) (*Role, error) {
	name, withPolicies := strings.CutSuffix(name, WithPolicies)
	client, policies := r.Client(sdk.NewFromConfig), &Role{Inline: map[string]iam.Policy{}}
	var attachedErr, inlineErr error
	var policyCalls sync.WaitGroup
	if withPolicies {
		policyCalls.Go(func() {
			attachedErr = live.ForEachPage(r.Context, sdk.NewListAttachedRolePoliciesPaginator(client, &sdk.ListAttachedRolePoliciesInput{RoleName: &name}),
				func(page *sdk.ListAttachedRolePoliciesOutput) { policies.addAttachments(page.AttachedPolicies) })
		})
		policyCalls.Go(func() { inlineErr = fetchInlinePolicies(r, name, policies) })
	}
	output, err := client.GetRole(r.Context, &sdk.GetRoleInput{RoleName: &name})
	policyCalls.Wait()
	for _, policyErr := range []error{attachedErr, inlineErr} {
		if awsclient.IsAccessDenied(err) && awsclient.IsAccessDenied(policyErr) {
			r.RecordError(policyErr) // so that one notice names every denied action
		}
	}
	if err := cmp.Or(err, attachedErr, inlineErr); err != nil {
		return nil, err
	}
	described := optional.Value(output.Role)
	role := newRole(described.Arn, described.AssumeRolePolicyDocument, described.PermissionsBoundary)
	role.Attached, role.Inline = policies.Attached, policies.Inline
	return role, nil
}

// fetchInlinePolicies adds the inline policies of roleName to role.
func fetchInlinePolicies(r *live.Region, roleName string, role *Role) error {
	client := r.Client(sdk.NewFromConfig)
	var policyNames []string
	firstErr := live.ForEachPage(r.Context, sdk.NewListRolePoliciesPaginator(client, &sdk.ListRolePoliciesInput{RoleName: &roleName}),
		func(page *sdk.ListRolePoliciesOutput) { policyNames = append(policyNames, page.PolicyNames...) })
	var mutex sync.Mutex
	live.ForEach(policyNames, func(policyName string) {
		output, err := client.GetRolePolicy(r.Context, &sdk.GetRolePolicyInput{RoleName: &roleName, PolicyName: &policyName})
		mutex.Lock()
		defer mutex.Unlock()
		if err == nil {
			role.addInlinePolicy(&policyName, output.PolicyDocument)
		} else if !awsclient.HasErrorCode(err, noSuchEntity) { // it was deleted after the listing
			firstErr = cmp.Or(firstErr, err)
		}
	})
	return firstErr
}
