// Package kms loads keys, with their policies and grants, from AWS KMS.
package kms

import (
	sdk "github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const (
	keyNotFound = "NotFoundException"
	maxPageSize = 100
)

var readLimit = &awsclient.Limit{Burst: 100, PerSecond: 100} // that of ListGrants, the lowest of the three calls

// Key is a KMS key.
type Key struct {
	ARN string `json:"arn" text:"name"`
	// State is KMS's KeyState, such as "Enabled".
	State string `json:"state" text:"fixed"`
	// Policy is nil for an AWS managed key, whose use needs no permission.
	Policy *iam.Policy `json:"policy,omitzero"`
}

// Keys is keyed by Scope.Key(id), where id is a key's ID, alias or ARN.
var Keys = live.Register(&live.Loader[Key]{
	Fact:     model.FactPermissions,
	Calls:    []awsclient.Call{{Permission: "kms:DescribeKey", Limit: readLimit}, {Permission: "kms:GetKeyPolicy", Limit: readLimit}},
	Snapshot: live.NewPolicySection("keys", func(key *Key) string { return key.ARN }),
	Fetch: live.FetchByName(func(r *live.Region, id string) (*Key, error) {
		client := r.Client(sdk.NewFromConfig)
		output, err := client.DescribeKey(r.Context, &sdk.DescribeKeyInput{KeyId: &id})
		metadata := optional.Value(optional.Value(output).KeyMetadata)
		key := &Key{ARN: optional.Value(metadata.Arn), State: string(metadata.KeyState)}
		if err != nil || metadata.KeyManager == types.KeyManagerTypeAws {
			return key, err
		}
		policy, err := client.GetKeyPolicy(r.Context, &sdk.GetKeyPolicyInput{KeyId: metadata.Arn, PolicyName: new("default")})
		key.Policy = new(iam.Parse(iam.KeyPolicy, optional.Value(optional.Value(policy).Policy), nil))
		return key, err
	}, keyNotFound),
})

// Grantees maps Scope.Key(ARN) of a key to the grantee principals of its grants.
var Grantees = live.Register(&live.Loader[[]string]{
	Fact:     model.FactPermissions,
	Calls:    []awsclient.Call{{Permission: "kms:ListGrants", Limit: readLimit}},
	Snapshot: live.Section[[]string]{Name: "key_grantees"},
	Fetch: live.FetchByName(func(r *live.Region, keyARN string) (*[]string, error) {
		var grantees []string
		paginator := sdk.NewListGrantsPaginator(r.Client(sdk.NewFromConfig), &sdk.ListGrantsInput{KeyId: &keyARN, Limit: new(int32(maxPageSize))})
		err := live.ForEachPage(r.Context, paginator, func(page *sdk.ListGrantsOutput) {
			for _, grant := range page.Grants {
				grantees = append(grantees, optional.Value(grant.GranteePrincipal))
			}
		})
		return new(distinct.Sorted(grantees)), err
	}, keyNotFound),
})
