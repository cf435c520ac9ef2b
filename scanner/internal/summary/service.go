package summary

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// NewServiceRow returns a workload's row, or nil for a document of any other kind.
func NewServiceRow(document model.Redacted) *result.Service {
	if document.Kind != model.KindService && document.Kind != model.KindScheduledTask {
		return nil
	}
	declared, running := optional.Value(document.Declared.Definition), optional.Value(document.Running.Definition)
	settings := optional.Value(cmp.Or(document.Running.Service, document.Declared.Service))
	row := &result.Service{
		Resource: document.Resource, Name: document.Label, Kind: document.Kind,
		Cluster: document.Cluster, Account: document.Account, Region: document.Region,
		Declared: declared.Revision.Name, Running: running.Revision.Name, DesiredCount: settings.DesiredCount,
	}
	if document.Variant == model.VariantExpress && declared.Revision.Number == 0 { // an Express service declares a container, not a revision
		row.Declared = ""
	}
	if running.Revision.Name != "" {
		row.Images = listImages(document, running.Containers, settings.LoadBalancers)
	} else {
		row.Images = listImages(document, declared.Containers, settings.LoadBalancers)
	}
	if schedule := document.Schedule; schedule != nil {
		row.Schedule, row.Disabled, row.DesiredCount = schedule.Expression, !schedule.Enabled, nil
		if schedule.Missing {
			row.Status = model.StatusMissing
		}
	}
	if health := document.Health; health != nil {
		row.Status, row.RunningCount = health.Status, health.RunningCount
		for _, deployment := range health.Deployments {
			if deployment.Primary {
				row.DeployedAt, row.Rollout = fromUnixSeconds(deployment.CreatedAt), deployment.State
			} else if tasks := optional.Value(deployment.RunningCount); tasks > 0 && deployment.Revision != running.Revision {
				row.Outgoing, row.OutgoingCount = cmp.Or(row.Outgoing, deployment.Revision.Name), row.OutgoingCount+tasks
			}
		}
	}
	for _, set := range settings.TaskSets {
		if set.Status == "PRIMARY" && set.CreatedAt != 0 {
			row.DeployedAt = fromUnixSeconds(set.CreatedAt)
		}
	}
	return row
}

func fromUnixSeconds(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func listImages(document model.Redacted, containers []model.Container, attachments []model.Attachment) (images []result.ContainerImage) {
	for _, container := range sortMainFirst(document.Name, containers, attachments) {
		image := container.Image
		const shortDigest = len("sha256:") + 8
		version := cmp.Or(image.Tag, image.Digest[:min(len(image.Digest), shortDigest)])
		if version == "" && image.VersionKnown {
			version = "latest"
		}
		images = append(images, result.ContainerImage{Container: container.Name, Image: image.Reference, Version: version})
	}
	return images
}

// sortMainFirst sorts the application container before its sidecars. ECS does not distinguish them, so each container is scored by heuristics.
func sortMainFirst(workload string, containers []model.Container, attachments []model.Attachment) []model.Container {
	getScore := func(container model.Container) (score int) {
		repository := container.Image.Repository[strings.LastIndexByte(container.Image.Repository, '/')+1:]
		for _, matches := range []bool{
			container.Essential, container.Essential && len(container.Ports) > 0, container.Image.ECR != nil,
			strings.Contains(workload, container.Name), repository != "" && strings.Contains(workload, repository),
			slices.ContainsFunc(attachments, func(attachment model.Attachment) bool { return attachment.Container == container.Name }),
		} {
			if matches {
				score++
			}
		}
		return score
	}
	return slices.SortedStableFunc(slices.Values(containers), func(a, b model.Container) int { return getScore(b) - getScore(a) })
}
