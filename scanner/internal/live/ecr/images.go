package ecr

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/image"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

const imageNotFound = "ImageNotFoundException"

// commonCachePrefixes are the prefixes that AWS's console and documentation suggest for pull-through caches.
var commonCachePrefixes = []string{"docker-hub", "dockerhub", "ecr-public", "quay", "k8s", "kubernetes", "github", "ghcr", "gitlab", "azure"}

// imageLoader is keyed by imagePull.imageKey. It uses DescribeImages, because BatchGetImage counts as a pull and would
// prevent an image from being archived.
var imageLoader = live.Register(&live.Loader[model.StoredImage]{
	Fact: model.FactImages, Implies: []model.Fact{model.FactRunningDefinition}, Required: true, Background: true, After: pullPrerequisites,
	Calls: []awsclient.Call{
		{Permission: "ecr:DescribeImages", Limit: readLimit}, {Permission: "ecr:DescribePullThroughCacheRules", Limit: readLimit},
	},
	Fetch: fetchByRegistry((*registry).fetchImages),
	Prefetch: func(r *live.Reader, cache *live.Cache[model.StoredImage]) {
		cache.Fetch(live.MapSlice(listPulls(r.Data), imagePull.imageKey)...)
	},
	PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[model.StoredImage]) {
		for described, pull := range iterateImages(builder) {
			if described.Digest != "" {
				described.ECR.Pinned = requireImage(builder, cache, described, pull)
			} else {
				described.ECR.Tagged = requireImage(builder, cache, described, pull)
			}
		}
	},
})

func init() {
	// isPublicKey uses pinnedDigests, which depends on images, so the declaration of images cannot refer to it.
	imageLoader.Snapshot = live.Section[model.StoredImage]{Name: "images", IsPublic: isPublicKey}
}

// failedImagePrefetch loads the images of failed revisions. It is a separate step so that no other image waits for the deployment history.
var failedImagePrefetch = live.RegisterStep(&live.Step{
	Fact: model.FactImages, Background: true, After: []*live.Step{ecs.FailedRevisionPrefetch, &pinnedDigests.Step}, Run: prefetchFailedImages,
})

func prefetchFailedImages(r *live.Reader) {
	cache, pulls := imageLoader.Cache(r.Data), getFailedPulls(r.Data)
	for _, service := range ecs.ListAuditedServices(r.Data) {
		revision, _ := ecs.FindFailedRevision(r.Data, service.ID)
		contents := ecs.FindContents(r.Data, revision)
		if contents == nil {
			continue
		}
		for container, imageName := range contents.Images() {
			if pull, ok := newImagePull(image.Parse(imageName)); ok && !cache.Has(pull.imageKey()) {
				pull.service.Scope = service.ID.Scope
				pull.isSensitive = ecs.ListAllSensitiveSettings(r.Data, revision.Family).Covers(taskdef.FormatContainerPath(container, "image"))
				*pulls = append(*pulls, pull)
			}
		}
	}
	cache.Fetch(live.MapSlice(*pulls, imagePull.imageKey)...)
}

// requireImage returns the image of pull. If it is unavailable, it sets described.Unreadable and marks the fact as unknown.
func requireImage(builder *live.DocumentBuilder, cache *live.Cache[model.StoredImage], described *model.Image, pull imagePull) *model.StoredImage {
	lookup := cache.Get(pull.imageKey())
	if lookup.IsNotFound() {
		return &model.StoredImage{Status: model.StatusMissing}
	}
	if described.Unreadable = cmp.Or(described.Unreadable, lookup.Detail); pull.isEvaluated {
		builder.MarkUnknown(lookup.Detail, model.FactImages)
	}
	return lookup.Value
}

// fetchImages loads names, which have the form "REPOSITORY:VERSION".
func (g *registry) fetchImages(names []string, cache *live.Cache[model.StoredImage]) {
	versionsByRepository := map[string][]string{}
	for _, name := range names {
		repository, version, _ := strings.Cut(name, ":")
		versionsByRepository[repository] = append(versionsByRepository[repository], version)
	}
	live.ForEach(slices.Sorted(maps.Keys(versionsByRepository)), func(repository string) {
		describe := func(versions []string) error { return g.describeImages(repository, versions, nil, cache) }
		for batch := range slices.Chunk(versionsByRepository[repository], maxNamesPerCall) {
			live.Bisect(batch, describe, live.MatchErrorCode(imageNotFound), func(versions []string, err error) { g.handleImageError(repository, versions, err, cache) })
		}
	})
}

func (g *registry) handleImageError(repository string, versions []string, err error, cache *live.Cache[model.StoredImage]) {
	if awsclient.HasErrorCode(err, imageNotFound) { // the default filter omits archived images
		err = g.describeImages(repository, versions, &types.DescribeImagesFilter{ImageStatus: types.ImageStatusFilterAny}, cache)
		if awsclient.HasErrorCode(err, "InvalidParameterException") { // the SDK defines ANY, but the API reference does not list it
			err = &types.ImageNotFoundException{}
		}
	}
	for _, version := range versions {
		if key := g.Scope.Key(repository + ":" + version); awsclient.HasErrorCode(err, imageNotFound, repositoryNotFound) {
			cache.Set(key, g.classifyMissingImage(repository))
		} else if err != nil {
			cache.SetUnavailable(key, g.recordError(err))
		}
	}
}

func (g *registry) describeImages(repository string, versions []string, filter *types.DescribeImagesFilter, cache *live.Cache[model.StoredImage]) error {
	input := &sdk.DescribeImagesInput{RegistryId: &g.Scope.Account, RepositoryName: &repository, Filter: filter}
	for _, version := range versions {
		identifier := types.ImageIdentifier{ImageTag: &version}
		if isDigest(version) {
			identifier = types.ImageIdentifier{ImageDigest: &version}
		}
		input.ImageIds = append(input.ImageIds, identifier)
	}
	output, err := g.client.DescribeImages(g.Context, input)
	if err != nil {
		return err
	}
	for _, version := range versions {
		index := slices.IndexFunc(output.ImageDetails, func(detail types.ImageDetail) bool {
			return optional.Value(detail.ImageDigest) == version || slices.Contains(detail.ImageTags, version)
		})
		if key := g.Scope.Key(repository + ":" + version); index < 0 {
			cache.SetUnavailable(key, g.RecordIncomplete("ecr:DescribeImages"))
		} else {
			cache.SetValue(key, new(convertImage(output.ImageDetails[index])))
		}
	}
	return nil
}

func isDigest(version string) bool { return strings.Contains(version, ":") }

// classifyMissingImage returns "not found", unless repository is or may be a pull-through cache.
func (g *registry) classifyMissingImage(repository string) unknown.Lookup[model.StoredImage] {
	prefixes, err := g.getCachePrefixes()
	if g.isCrossAccountDenial(err) { // a repository policy cannot allow this registry-level call
		prefixes = commonCachePrefixes
	} else if err != nil {
		return g.recordError(err).Lookup[model.StoredImage]()
	}
	if slices.ContainsFunc(prefixes, func(prefix string) bool { return prefix == "ROOT" || strings.HasPrefix(repository, prefix+"/") }) {
		return unknown.Unavailable[model.StoredImage](live.CodeInconclusive, "it is in a pull-through cache, which fetches an image when it is first pulled")
	}
	return unknown.NotFound[model.StoredImage]()
}

func (g *registry) listCachePrefixes() (prefixes []string, err error) {
	paginator := sdk.NewDescribePullThroughCacheRulesPaginator(g.client, &sdk.DescribePullThroughCacheRulesInput{RegistryId: &g.Scope.Account})
	err = live.ForEachPage(g.Context, paginator, func(page *sdk.DescribePullThroughCacheRulesOutput) {
		for _, rule := range page.PullThroughCacheRules {
			prefixes = append(prefixes, optional.Value(rule.EcrRepositoryPrefix))
		}
	})
	return prefixes, err
}

func convertImage(detail types.ImageDetail) model.StoredImage {
	mediaType := optional.Value(detail.ImageManifestMediaType)
	return model.StoredImage{
		Status:   string(cmp.Or(detail.ImageStatus, types.ImageStatusActive)),
		Digest:   optional.Value(detail.ImageDigest),
		Tags:     distinct.Sorted(detail.ImageTags),
		Index:    strings.Contains(mediaType, "index") || strings.Contains(mediaType, "manifest.list"),
		PushedAt: live.ToUnixSeconds(detail.ImagePushedAt),
		UsedAt:   max(live.ToUnixSeconds(detail.LastRecordedPullTime), live.ToUnixSeconds(detail.LastActivatedAt)),
	}
}
