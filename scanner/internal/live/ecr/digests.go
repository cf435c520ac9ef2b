package ecr

import (
	"maps"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// pinningLaunchTime is 2024-06-25, since when ECS resolves the tags of a deployment to digests.
const pinningLaunchTime = 1719273600

// pinnedDigests holds the digests to which ECS resolved each service's tags. The service revision is authoritative
// but takes one call for each service, so it is read only if the tasks give no digest or another than the tag has now.
var pinnedDigests = live.Register(&live.Loader[ecs.ContainerDigests]{
	Fact: model.FactImages, Required: true, Background: true, After: []*live.Step{&ecs.TaskDigests.Step, &imageLoader.Step},
	Calls:        []awsclient.Call{ecs.DescribeRevisionsCall},
	Snapshot:     live.Section[ecs.ContainerDigests]{Name: "digests", Store: storeDigests},
	Fetch:        ecs.FetchByService(fetchPinnedDigests),
	Prefetch:     prefetchPinnedImages,
	PopulateFrom: populateDigests,
})

// indexTagPulls groups the images that services run by tag, by service.
var indexTagPulls = live.Memoize(func(data *live.Data) map[arn.Service][]imagePull {
	pulls := slices.DeleteFunc(slices.Clone(listPulls(data)), func(pull imagePull) bool { return pull.service.Name == "" || isDigest(pull.version) })
	return live.GroupBy(pulls, func(pull imagePull) arn.Service { return pull.service })
})

func getPinnedDigest(cache *live.Cache[ecs.ContainerDigests], pull imagePull) string {
	return optional.Value(cache.Get(pull.service.String()).Value)[pull.container]
}

func fetchPinnedDigests(r *live.Region, service *ecs.AuditedService) unknown.Lookup[ecs.ContainerDigests] {
	taskDigests := ecs.TaskDigests.Cache(r.Data).Get(service.Key())
	differsFromTag := func(pull imagePull) bool {
		tagged := imageLoader.Cache(r.Data).Get(pull.imageKey())
		return !tagged.IsUnavailable() && optional.Value(tagged.Value).Digest != (*taskDigests.Value)[pull.container]
	}
	if taskDigests.Value == nil || slices.ContainsFunc(indexTagPulls(r.Data)[service.ID], differsFromTag) {
		if revisionDigests := ecs.FetchRevisionDigests(r, service); !revisionDigests.IsNotFound() {
			return revisionDigests
		}
	}
	return taskDigests
}

// prefetchPinnedImages loads the digests of every audited service, and then the images that they identify.
func prefetchPinnedImages(r *live.Reader, cache *live.Cache[ecs.ContainerDigests]) {
	ecs.PrefetchAudited(r, cache)
	var keys []string
	imageCache := imageLoader.Cache(r.Data)
	for _, pulls := range indexTagPulls(r.Data) {
		for _, pull := range pulls {
			tagged := imageCache.Get(pull.imageKey()).Value
			if pull.version = getPinnedDigest(cache, pull); tagged != nil && tagged.Digest == pull.version {
				imageCache.SetValue(pull.imageKey(), tagged)
			} else if pull.version != "" {
				keys = append(keys, pull.imageKey())
			}
		}
	}
	imageCache.Fetch(keys...)
}

// storeDigests omits the digest of a sensitive image, which would identify it.
func storeDigests(data *live.Data, key string, digests *ecs.ContainerDigests) unknown.Lookup[ecs.ContainerDigests] {
	family := ecs.Services.Cache(data).Get(key).Value.RunningRevision(arn.Scope{}).Family
	publicDigests := maps.Clone(optional.Value(digests))
	maps.DeleteFunc(publicDigests, func(container, _ string) bool {
		return ecs.ListSensitiveSettings(data, family).Covers(taskdef.FormatContainerPath(container, "image"))
	})
	return unknown.Found(&publicDigests)
}

func populateDigests(builder *live.DocumentBuilder, cache *live.Cache[ecs.ContainerDigests]) {
	if builder.Running.Definition == nil || !builder.HasActiveService() { // a scheduled task resolves its tags for each run
		return
	}
	digests := cache.Get(builder.ID.String())
	builder.MarkUnknown(digests.Detail, model.FactImages)
	isNeverPinned := predatesPinning(builder.Document)
	for i := range builder.Running.Definition.Containers {
		container := &builder.Running.Definition.Containers[i]
		if container.Image.NeverPinned = isNeverPinned; !isNeverPinned {
			container.Image.PinnedDigest = optional.Value(digests.Value)[container.Name]
		}
	}
	for described, pull := range iterateImages(builder) {
		switch {
		case pull.service.Name == "" || described.Digest != "":
		case digests.IsUnavailable(): // without the digest, the tag does not determine what the next task pulls
			described.Unreadable, described.ECR.Tagged = digests.Detail, nil
		case described.PinnedDigest != "":
			pull.version = described.PinnedDigest
			described.ECR.Pinned = requireImage(builder, imageLoader.Cache(builder.Data), described, pull)
		}
	}
}

// predatesPinning reports whether the PRIMARY deployment or task set was created before pinningLaunchTime.
func predatesPinning(document *model.Document) bool {
	var createdAt int64
	for _, deployment := range document.Health.Deployments {
		if deployment.Primary {
			createdAt = deployment.CreatedAt
		}
	}
	for _, taskSet := range document.Running.Service.TaskSets {
		if taskSet.Status == "PRIMARY" {
			createdAt = taskSet.CreatedAt
		}
	}
	return 0 < createdAt && createdAt < pinningLaunchTime
}
