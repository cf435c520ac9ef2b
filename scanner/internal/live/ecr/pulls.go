// Package ecr loads images, repositories and their policies from Amazon ECR.
package ecr

import (
	"cmp"
	"iter"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/image"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// imagePull is one container's image in a private ECR repository.
type imagePull struct {
	repository image.Repository
	// version is the digest, or else the tag.
	version   string
	container string
	// service runs the image. For an image that is only declared, it has only the scope.
	service     arn.Service
	isSensitive bool
	// isEvaluated is false for the image of an earlier revision, which a document shows only for comparison.
	isEvaluated bool
}

func newImagePull(reference image.Reference) (pull imagePull, ok bool) {
	repository, isInECR := reference.ECR()
	return imagePull{repository: repository, version: cmp.Or(reference.Digest, reference.PulledTag())}, isInECR && reference.VersionKnown
}

// imageKey is Scope.Key("REPOSITORY:VERSION").
func (p imagePull) imageKey() string { return p.repositoryKey() + ":" + p.version }

func (p imagePull) repositoryKey() string { return p.repository.String() }

// pullPrerequisites are the steps whose results listPulls uses.
var pullPrerequisites = []*live.Step{&ecs.Definitions.Step, &ecs.Owners.Step}

// listPulls resolves references in the inputs, which the checks go on to extend. These steps call it before Read returns.
var (
	_ = live.RegisterStep(&live.Step{Fact: model.FactImages, After: pullPrerequisites, Run: func(r *live.Reader) { listPulls(r.Data) }})
	_ = live.RegisterStep(&live.Step{Fact: model.FactRepositories, After: pullPrerequisites, Run: func(r *live.Reader) { listPulls(r.Data) }})
)

// listPulls returns a shared slice of the images that the inputs declare and that workloads run.
var listPulls = live.Memoize(func(data *live.Data) (pulls []imagePull) {
	for _, definition := range data.Inventory.Definitions {
		revision := definition.Declared.Revision
		contents := cmp.Or(ecs.FindContents(data, revision), definition.Declared.Contents())
		pulls = append(pulls, listDefinitionPulls(data, contents, revision.Family, arn.Service{Scope: revision.Scope})...)
	}
	addRevision := func(revision arn.Revision, service arn.Service) {
		if contents := ecs.FindContents(data, revision); contents != nil {
			pulls = append(pulls, listDefinitionPulls(data, contents, revision.Family, service)...)
		}
	}
	for _, workload := range ecs.ListWorkloads(data) {
		addRevision(workload.RunningRevision, workload.ID)
		if stackRevision := ecs.GetStackRevision(data, workload.ID); stackRevision != workload.RunningRevision {
			addRevision(stackRevision, arn.Service{Scope: workload.ID.Scope})
		}
		for _, manager := range workload.ManagingResources {
			if manager.Definition == nil {
				addRevision(manager.Revision, arn.Service{Scope: workload.ID.Scope})
			}
		}
	}
	return pulls
})

func listDefinitionPulls(data *live.Data, contents *taskdef.Contents, family string, service arn.Service) (pulls []imagePull) {
	for container, imageName := range contents.Images() {
		reference := image.Parse(imageName)
		if pull, ok := newImagePull(reference); ok && (service.Name != "" || !data.Inventory.CreatesRepository(reference)) {
			pull.container, pull.service = container, service
			pull.isSensitive = ecs.ListSensitiveSettings(data, family).Covers(taskdef.FormatContainerPath(container, "image"))
			pulls = append(pulls, pull)
		}
	}
	return pulls
}

// getFailedPulls returns the images that only a failed revision names. prefetchFailedImages writes them.
var getFailedPulls = live.Memoize(func(*live.Data) *[]imagePull { return new([]imagePull) })

// iterateImages iterates over the images of a document that can be looked up in ECR.
func iterateImages(builder *live.DocumentBuilder) iter.Seq2[*model.Image, imagePull] {
	return func(yield func(*model.Image, imagePull) bool) {
		for _, definition := range builder.Definitions() {
			for i := range definition.Containers {
				described := &definition.Containers[i].Image
				if described.ECR == nil || !described.Known || described.ECR.Planned == "create" {
					continue
				}
				pull, ok := newImagePull(image.Reference{
					Registry: described.Registry, Repository: described.Repository, Tag: described.Tag, Digest: described.Digest, VersionKnown: described.VersionKnown,
				})
				pull.container, pull.isEvaluated = definition.Containers[i].Name, definition == builder.Declared.Definition || definition == builder.Running.Definition
				if definition == builder.Running.Definition {
					pull.service = builder.ID
				}
				if ok && !yield(described, pull) {
					return
				}
			}
		}
	}
}

// indexPublicKeys holds the keys of the repository, tag and pinned digest of each image that is not sensitive.
var indexPublicKeys = live.Memoize(func(data *live.Data) map[string]bool {
	isPublic := map[string]bool{}
	for _, pull := range slices.Concat(listPulls(data), *getFailedPulls(data)) {
		if !pull.isSensitive {
			isPublic[pull.repositoryKey()], isPublic[pull.imageKey()] = true, true
			pull.version = getPinnedDigest(pinnedDigests.Cache(data), pull)
			isPublic[pull.imageKey()] = true
		}
	}
	return isPublic
})

// isPublicKey is false for a repository or image that only sensitive references name.
func isPublicKey(data *live.Data, key string) bool { return indexPublicKeys(data)[key] }
