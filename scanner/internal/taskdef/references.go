package taskdef

import (
	"path"
	"strings"

	"ecsaudit/internal/optional"
)

// ListResourceIdentifiers returns the ids and ARNs of the file systems, access points, buckets and objects that a task reads.
func (c *Contents) ListResourceIdentifiers() (identifiers []string) {
	for _, volume := range c.task.Volumes {
		efs, s3Files := optional.Value(volume.EfsVolumeConfiguration), optional.Value(volume.S3filesVolumeConfiguration)
		for _, identifier := range []*string{
			efs.FileSystemId, optional.Value(efs.AuthorizationConfig).AccessPointId, s3Files.FileSystemArn, s3Files.AccessPointArn,
			optional.Value(volume.FsxWindowsFileServerVolumeConfiguration).FileSystemId,
		} {
			if text := optional.Value(identifier); text != "" {
				identifiers = append(identifiers, text, path.Base(text)) // an ARN ends with the id
			}
		}
	}
	for _, container := range c.task.ContainerDefinitions {
		for _, file := range container.EnvironmentFiles {
			bucketARN, _, _ := strings.Cut(optional.Value(file.Value), "/")
			identifiers = append(identifiers, optional.Value(file.Value), bucketARN)
		}
	}
	return identifiers
}
