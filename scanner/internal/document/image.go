package document

import (
	"strings"

	"ecsaudit/internal/image"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// describeImage describes the image reference in text, with the settings of its repository if an input manages that.
func (d *documentBuilder) describeImage(text string, owner *resource.Stack) model.Image {
	reference := image.Parse(text)
	described := model.Image{
		Reference: unknown.FormatPlaceholders(text), Known: !unknown.HasPlaceholder(text), VersionKnown: reference.VersionKnown,
		Registry: reference.Registry, Repository: unknown.FormatPlaceholders(reference.Repository),
		Tag: unknown.FormatPlaceholders(reference.Tag), Digest: unknown.FormatPlaceholders(reference.Digest),
	}
	managed := d.inventory.FindRepository(reference)
	if index, isURL := unknown.ParseRepositoryPlaceholder(reference.Name); isURL && owner != nil && index < len(resource.Repositories.List(owner)) {
		managed = resource.Repositories.List(owner)[index]
		if name := managed.Values.Name; name != "" {
			described.Repository = name
			described.Reference = "(registry)/" + name + unknown.FormatPlaceholders(strings.TrimPrefix(text, reference.Name))
		}
	}
	_, inECR := reference.ECR()
	if inECR || managed != nil {
		described.ECR = describeRepository(managed)
		described.ECR.DeletedBy = d.dependencies.FindDeletedRepository(reference)
	}

	switch {
	case strings.Contains(text, unknown.SensitivePlaceholder):
		described.Unreadable = "its image is sensitive"
	case managed != nil && managed.Action.Creates():
		described.Unreadable = "the plan creates its repository"
	case !described.Known:
		described.Unreadable = "its image is unknown until the apply"
	case !described.VersionKnown:
		described.Reference, described.Unreadable = "(not an image reference)", "its image is not a valid reference"
	case !inECR:
		described.Unreadable = "only private ECR repositories can be read, and " + reference.Registry + " is not one"
	}
	return described
}

func describeRepository(managed *resource.Resource[resource.Repository]) *model.ECR {
	if managed == nil {
		return &model.ECR{}
	}
	described := &model.ECR{Mutability: managed.Values.Describe()}
	if managed.Action.Creates() {
		described.Planned = string(resource.Create)
	} else if managed.Action.Changes() {
		described.Planned = string(resource.Update)
	}
	return described
}
