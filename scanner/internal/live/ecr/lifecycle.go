package ecr

import (
	"cmp"
	"encoding/json/v2"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecr"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const maxImagePageSize = 1000

// This loader maps imagePull.repositoryKey to the repository's lifecycle policy. The built-in rules need it only if a
// tag no longer points to a running digest.
var _ = live.Register(&live.Loader[model.Lifecycle]{
	Fact: model.FactLifecycle, Implies: []model.Fact{model.FactImages}, Required: true, Background: true, After: []*live.Step{&pinnedDigests.Step},
	Calls:    []awsclient.Call{{Permission: "ecr:GetLifecyclePolicy", Limit: readLimit}},
	Snapshot: live.Section[model.Lifecycle]{Name: "lifecycles", IsPublic: isPublicKey},
	Fetch: fetchByRegistry(func(g *registry, names []string, cache *live.Cache[model.Lifecycle]) {
		live.ForEach(names, func(name string) { cache.Set(g.Scope.Key(name), g.fetchLifecycle(name)) })
	}),
	Prefetch: func(r *live.Reader, cache *live.Cache[model.Lifecycle]) {
		var keys []string
		for _, pull := range listPulls(r.Data) {
			tagged := imageLoader.Cache(r.Data).Get(pull.imageKey()).Value
			if r.UnconditionalNeeds[model.FactLifecycle] || hasTagMoved(tagged, getPinnedDigest(pinnedDigests.Cache(r.Data), pull)) {
				keys = append(keys, pull.repositoryKey())
			}
		}
		cache.Fetch(keys...)
	},
	PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[model.Lifecycle]) {
		for described, pull := range iterateImages(builder) {
			if pull.isEvaluated && (builder.Data.UnconditionalNeeds[model.FactLifecycle] || hasTagMoved(described.ECR.Tagged, described.PinnedDigest)) {
				described.ECR.Lifecycle = cache.Require(builder, pull.repositoryKey())
			}
		}
	},
})

func hasTagMoved(tagged *model.StoredImage, pinnedDigest string) bool {
	return optional.Value(tagged).Digest != "" && pinnedDigest != "" && tagged.Digest != pinnedDigest
}

// fetchLifecycle also lists the repository's images if a rule depends on their count.
func (g *registry) fetchLifecycle(repository string) unknown.Lookup[model.Lifecycle] {
	lifecycle := &model.Lifecycle{}
	output, err := g.client.GetLifecyclePolicy(g.Context, &sdk.GetLifecyclePolicyInput{RegistryId: &g.Scope.Account, RepositoryName: &repository})
	if awsclient.HasErrorCode(err, "LifecyclePolicyNotFoundException", repositoryNotFound) {
		return unknown.Found(lifecycle)
	}
	if err == nil {
		lifecycle.Rules, err = parseLifecycle(optional.Value(output.LifecyclePolicyText))
	}
	if err == nil && slices.ContainsFunc(lifecycle.Rules, func(rule model.LifecycleRule) bool { return rule.CountType == "imageCountMoreThan" }) {
		input := &sdk.DescribeImagesInput{RegistryId: &g.Scope.Account, RepositoryName: &repository, MaxResults: new(int32(maxImagePageSize))}
		err = live.ForEachPage(g.Context, sdk.NewDescribeImagesPaginator(g.client, input), func(page *sdk.DescribeImagesOutput) {
			lifecycle.Images = append(lifecycle.Images, live.MapSlice(page.ImageDetails, convertImage)...)
		})
		slices.SortFunc(lifecycle.Images, func(a, b model.StoredImage) int { return cmp.Compare(a.Digest, b.Digest) })
	}
	if err != nil {
		return g.recordError(err).Lookup[model.Lifecycle]()
	}
	return unknown.Found(lifecycle)
}

func parseLifecycle(policyText string) ([]model.LifecycleRule, error) {
	var policy struct {
		Rules []struct {
			RulePriority int
			Action       struct{ Type string }
			Selection    struct {
				TagStatus, StorageClass, CountType string
				TagPatternList, TagPrefixList      []string
				CountNumber                        int
			}
		}
	}
	if err := json.Unmarshal([]byte(policyText), &policy, json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, err
	}
	var rules []model.LifecycleRule
	for _, rule := range policy.Rules {
		selection := rule.Selection
		for _, prefix := range selection.TagPrefixList {
			selection.TagPatternList = append(selection.TagPatternList, prefix+"*")
		}
		rules = append(rules, model.LifecycleRule{
			Priority: rule.RulePriority, TagStatus: selection.TagStatus, TagPatterns: selection.TagPatternList,
			StorageClass: cmp.Or(selection.StorageClass, "standard"), CountType: selection.CountType,
			Count: selection.CountNumber, Action: rule.Action.Type,
		})
	}
	slices.SortFunc(rules, func(a, b model.LifecycleRule) int { return cmp.Compare(a.Priority, b.Priority) })
	return rules, nil
}
