package iam

import (
	"net/url"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

// Policies maps Scope.Key(ARN) of a managed policy to its default version.
var Policies = live.Register(&live.Loader[iam.Policy]{
	Fact: model.FactPermissions, SecondaryFact: model.FactLaunch, Implies: []model.Fact{model.FactRoles, model.FactSecrets, model.FactLogGroups},
	Calls:    []awsclient.Call{{Permission: "iam:GetPolicy", Limit: readLimit}, {Permission: "iam:GetPolicyVersion", Limit: readLimit}},
	Snapshot: live.NewPolicySection[iam.Policy]("policies", nil),
	Fetch: live.FetchByRegion(entityFetcher[iam.Policy]{
		entityType: types.EntityTypeLocalManagedPolicy, getEntity: getPolicy,
		estimateCalls: func(scope arn.Scope, policyARN string) int {
			return 2 * strings.Count(policyARN, ":"+scope.Account+":") // the listing omits AWS managed policies
		},
		visitPage: func(page *sdk.GetAccountAuthorizationDetailsOutput, visit func(string, func() *iam.Policy)) {
			for _, detail := range page.Policies {
				policyARN, versions := optional.Value(detail.Arn), detail.PolicyVersionList
				if index := slices.IndexFunc(versions, func(version types.PolicyVersion) bool { return version.IsDefaultVersion }); index >= 0 {
					visit(policyARN, func() *iam.Policy { return convertPolicyVersion(policyARN, versions[index]) })
				}
			}
		},
	}.fetchEntities),
})

func getPolicy(r *live.Region, policyARN string) (*iam.Policy, error) {
	client := r.Client(sdk.NewFromConfig)
	output, err := client.GetPolicy(r.Context, &sdk.GetPolicyInput{PolicyArn: &policyARN})
	if err != nil {
		return nil, err
	}
	version, err := client.GetPolicyVersion(r.Context, &sdk.GetPolicyVersionInput{PolicyArn: &policyARN, VersionId: optional.Value(output.Policy).DefaultVersionId})
	return convertPolicyVersion(policyARN, optional.Value(optional.Value(version).PolicyVersion)), err
}

func convertPolicyVersion(policyARN string, version types.PolicyVersion) *iam.Policy {
	return new(parsePolicy(iam.FormatManagedPolicyName(arn.ParseName(policyARN)), version.Document))
}

// parsePolicy parses a URL-encoded document, as IAM returns it.
func parsePolicy(name string, encoded *string) iam.Policy {
	document, _ := url.PathUnescape(optional.Value(encoded)) // iam.Parse marks an empty document as unreadable
	return iam.Parse(name, document, nil)
}
