package ecr

import (
	"slices"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

// The service runs sha256:old, and its tag v2 now points to sha256:new.
var fixture = livetest.FormatService("") + livetest.ExpandARNs(`,
	"tasks": [{"taskArn": "ECS:task/main/1", "clusterArn": "ECS:cluster/main", "group": "service:web", "desiredStatus": "RUNNING",
		"taskDefinitionArn": "ECS:task-definition/web:2", "containers": [{"name": "app", "imageDigest": "sha256:old"}]}],
	"pullThroughCacheRules": [{"ecrRepositoryPrefix": "hub"}],
	"repositories": [{"repositoryName": "web", "imageTagMutability": "MUTABLE",
		"lifecyclePolicyText": "{\"rules\": [{\"rulePriority\": 1, \"selection\": {\"tagPrefixList\": [\"v\"], \"countType\": \"imageCountMoreThan\", \"countNumber\": 5}}]}",
		"images": [
			{"imageDigest": "sha256:new", "imageTags": ["v2"], "imageStatus": "ACTIVE", "platforms": ["linux/arm64"]},
			{"imageDigest": "sha256:old", "imageStatus": "ACTIVE", "platforms": ["linux/amd64", "linux/arm64", "unknown/unknown"]},
			{"imageDigest": "sha256:archived", "imageTags": ["v1"], "imageStatus": "ARCHIVED"}]}]`)

func TestImages_DistinguishMissingArchivedAndCached(t *testing.T) {
	lookups := livetest.Load(livetest.StartAccount(t, fixture).Read(model.FactImages), imageLoader, "web:v1", "web:v9", "absent:v1", "hub/nginx:1")
	if status := optional.Value(lookups[0].Value).Status; status != "ARCHIVED" {
		t.Errorf("web:v1 has status %q, expected ARCHIVED", status)
	}
	livetest.AssertLookup(t, "web:v9", lookups[1], livetest.NotFound)
	livetest.AssertLookup(t, "absent:v1", lookups[2], livetest.NotFound)
	livetest.AssertLookup(t, "hub/nginx:1", lookups[3], "inconclusive")
}

func TestImages_CrossAccountDenialIsNotProblem(t *testing.T) {
	data := livetest.StartAccount(t, fixture).Read(model.FactImages)
	const key = "222222222222/us-east-1/web:v2"
	imageLoader.Cache(data).Fetch(key)
	livetest.AssertLookup(t, key, imageLoader.Cache(data).Get(key), "access_denied")
	if data.Wait(); len(data.Problems) > 0 {
		t.Errorf("Problems = %q, expected none", data.Problems)
	}
}

func TestPopulate_SetsTaggedAndPinnedImages(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	data := account.Replay(account.Read(model.FactAllServices, model.FactLifecycle, model.FactRepositories))
	described := &model.ECR{}
	livetest.PopulateService(data, model.Service{}, model.Image{
		Registry: "111111111111.dkr.ecr.us-east-1.amazonaws.com", Repository: "web", Tag: "v2", Known: true, VersionKnown: true, ECR: described,
	})
	if optional.Value(described.Tagged).Digest != "sha256:new" || optional.Value(described.Pinned).Digest != "sha256:old" || optional.Value(described.Mutability).Setting != "MUTABLE" {
		t.Errorf("Tagged = %+v, Pinned = %+v, Mutability = %+v", described.Tagged, described.Pinned, described.Mutability)
	}
	if lifecycle := described.Lifecycle; lifecycle == nil || len(lifecycle.Images) != 2 || !slices.Equal(lifecycle.Rules[0].TagPatterns, []string{"v*"}) {
		t.Errorf("Lifecycle = %+v, expected two images and the pattern v*", lifecycle)
	}
}

func TestPlatforms_ReadOnlyPrefetchedImages(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	data := account.Read(model.FactAllServices, model.FactImages, model.FactPlatforms)
	lookups := livetest.Load(data, Platforms, "web:v2", "web:sha256:old", "hub/nginx:1")
	livetest.AssertLookup(t, "manifest", lookups[0], `["linux/arm64"]`)
	livetest.AssertLookup(t, "index", lookups[1], `["linux/amd64","linux/arm64"]`)
	livetest.AssertLookup(t, "not prefetched", lookups[2], "not_requested")
	account.AssertCallCounts(map[string]int{"ecr:BatchGetImage": 2})

	account.InjectFault(awstest.Download, awstest.Truncated)
	data = account.Read(model.FactAllServices, model.FactImages, model.FactPlatforms)
	livetest.AssertLookup(t, "truncated configuration", livetest.Load(data, Platforms, "web:v2")[0], "call_failed")
}
