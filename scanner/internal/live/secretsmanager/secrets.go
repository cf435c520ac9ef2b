// Package secretsmanager loads the metadata and policies of secrets from AWS Secrets Manager. No call returns a secret's value.
package secretsmanager

import (
	"maps"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const secretNotFound = "ResourceNotFoundException"

// Secret is the metadata of a secret.
type Secret struct {
	ARN string `json:"arn,omitzero" text:"name"`
	// Key is the ID, alias or ARN of its KMS key, or empty.
	Key string `json:"key,omitzero" text:"name"`
	// Deleting is true if it is scheduled for deletion.
	Deleting bool `json:"deleting,omitzero"`
	// Stages are the staging labels of its versions.
	Stages []string `json:"stages,omitempty" text:"name"`
	// ChangedAt is the time of its last modification, including that of its policy, in Unix seconds. It is 0 if unknown.
	ChangedAt int64 `json:"changed_at,omitzero"`
}

// Secrets is keyed by Scope.Key(id), where id is a name, a partial ARN or an ARN.
var Secrets = live.Register(&live.Loader[Secret]{
	Fact: model.FactSecrets, Implies: []model.Fact{model.FactStartup},
	Calls:    []awsclient.Call{{Permission: "secretsmanager:DescribeSecret", Limit: &awsclient.Limit{Burst: 10_000, PerSecond: 10_000}}},
	Snapshot: live.Section[Secret]{Name: "secrets"},
	Fetch: live.FetchByName(func(r *live.Region, id string) (*Secret, error) {
		output, err := sdk.NewFromConfig(r.Config()).DescribeSecret(r.Context, &sdk.DescribeSecretInput{SecretId: &id})
		described := optional.Value(output)
		return &Secret{
			ARN: optional.Value(described.ARN), Key: optional.Value(described.KmsKeyId), Deleting: described.DeletedDate != nil,
			ChangedAt: live.ToUnixSeconds(described.LastChangedDate),
			Stages:    distinct.Sorted(slices.Concat(slices.Collect(maps.Values(described.VersionIdsToStages))...)),
		}, err
	}, secretNotFound),
})

// SecretPolicies maps Scope.Key(ARN) of a secret to its resource policy.
var SecretPolicies = live.Register(&live.Loader[iam.Policy]{
	Fact:     model.FactPermissions,
	Calls:    []awsclient.Call{{Permission: "secretsmanager:GetResourcePolicy", Limit: &awsclient.Limit{Burst: 50, PerSecond: 50}}},
	Snapshot: live.NewPolicySection[iam.Policy]("secret_policies", nil),
	Fetch: live.FetchByName(func(r *live.Region, secretARN string) (*iam.Policy, error) {
		output, err := sdk.NewFromConfig(r.Config()).GetResourcePolicy(r.Context, &sdk.GetResourcePolicyInput{SecretId: &secretARN})
		if err != nil || optional.Value(output.ResourcePolicy) == "" {
			return nil, err
		}
		return new(iam.Parse(iam.SecretPolicy, *output.ResourcePolicy, nil)), nil
	}, secretNotFound),
})
