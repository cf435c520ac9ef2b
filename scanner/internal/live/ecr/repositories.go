package ecr

import (
	sdk "github.com/aws/aws-sdk-go-v2/service/ecr"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

// This loader maps imagePull.repositoryKey to the repository's tag mutability.
var _ = live.Register(&live.Loader[model.Mutability]{
	Fact: model.FactRepositories, Required: true, Background: true, After: pullPrerequisites,
	Calls: []awsclient.Call{{Permission: "ecr:DescribeRepositories", Limit: readLimit}},
	Snapshot: live.Section[model.Mutability]{Name: "repositories", IsPublic: func(data *live.Data, key string) bool {
		return isPublicKey(data, key) && !data.Redactor.IsMutabilitySensitive(live.ParseKeyName(key))
	}},
	Fetch: fetchByRegistry(func(g *registry, names []string, cache *live.Cache[model.Mutability]) {
		live.ForEachBatch(names, maxNamesPerCall, func(names []string) { g.describeRepositories(names, cache) })
	}),
	Prefetch: func(r *live.Reader, cache *live.Cache[model.Mutability]) {
		cache.Fetch(live.MapSlice(listPulls(r.Data), imagePull.repositoryKey)...)
	},
	PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[model.Mutability]) {
		// A planned setting takes precedence over that in AWS, which takes precedence over that in the state.
		for described, pull := range iterateImages(builder) {
			lookup := cache.Get(pull.repositoryKey())
			if lookup.Value != nil && described.ECR.Planned == "" {
				described.ECR.Mutability = lookup.Value
			}
			described.ECR.Unrecorded = lookup.Code == live.CodeNotRecorded && described.ECR.Planned == ""
			if pull.isEvaluated && described.ECR.Mutability == nil {
				builder.MarkUnknown(lookup.Detail, model.FactRepositories)
			}
		}
	},
})

// RepositoryPolicies maps Scope.Key(name) of a repository to its resource policy.
var RepositoryPolicies = live.Register(&live.Loader[iam.Policy]{
	Fact:     model.FactPermissions,
	Calls:    []awsclient.Call{{Permission: "ecr:GetRepositoryPolicy", Limit: new(*readLimit)}}, // ECR throttles each action separately
	Snapshot: live.NewPolicySection[iam.Policy]("repository_policies", nil),
	Fetch: live.FetchByName(func(r *live.Region, name string) (*iam.Policy, error) {
		output, err := r.Client(sdk.NewFromConfig).GetRepositoryPolicy(r.Context, &sdk.GetRepositoryPolicyInput{RepositoryName: &name})
		if err != nil || optional.Value(output.PolicyText) == "" {
			return nil, err
		}
		return new(iam.Parse(iam.RepositoryPolicy, *output.PolicyText, nil)), nil
	}, "RepositoryPolicyNotFoundException", repositoryNotFound),
})

func (g *registry) describeRepositories(names []string, cache *live.Cache[model.Mutability]) {
	describe := func(names []string) error {
		output, err := g.client.DescribeRepositories(g.Context, &sdk.DescribeRepositoriesInput{RegistryId: &g.Scope.Account, RepositoryNames: names})
		for _, described := range optional.Value(output).Repositories {
			mutability := &model.Mutability{Setting: string(described.ImageTagMutability)}
			for _, filter := range described.ImageTagMutabilityExclusionFilters {
				mutability.Exclusions = append(mutability.Exclusions, optional.Value(filter.Filter))
			}
			cache.SetValue(g.Scope.Key(optional.Value(described.RepositoryName)), mutability)
		}
		return err
	}
	isItemError := func(err error) bool {
		return awsclient.HasErrorCode(err, repositoryNotFound) || g.isCrossAccountDenial(err)
	}
	live.Bisect(names, describe, isItemError, func(names []string, err error) {
		for _, key := range live.MapSlice(names, g.Scope.Key) {
			if awsclient.HasErrorCode(err, repositoryNotFound) {
				cache.SetValue(key, nil)
			} else {
				cache.SetUnavailable(key, g.recordError(err))
			}
		}
	})
}
