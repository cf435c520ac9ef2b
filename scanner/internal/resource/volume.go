package resource

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

type volume struct {
	Name     string `json:"name"`
	HostPath string `json:"host_path"`
	AtLaunch Scalar `json:"configure_at_launch"`
	Docker   Blocks[struct {
		Autoprovision Scalar            `json:"autoprovision"`
		Driver        string            `json:"driver"`
		Options       map[string]string `json:"driver_opts"`
		Labels        map[string]string `json:"labels"`
		Scope         types.Scope       `json:"scope"`
	}] `json:"docker_volume_configuration"`
	EFS     Blocks[fileSystem] `json:"efs_volume_configuration"`
	FSx     Blocks[fileSystem] `json:"fsx_windows_file_server_volume_configuration"`
	S3Files Blocks[fileSystem] `json:"s3files_volume_configuration"`
}

// fileSystem has the union of the attributes of EFS, FSx and S3 Files volumes.
type fileSystem struct {
	ID             string                     `json:"file_system_id"`
	ARN            string                     `json:"file_system_arn"`
	AccessPointARN string                     `json:"access_point_arn"`
	Root           string                     `json:"root_directory"`
	Encryption     types.EFSTransitEncryption `json:"transit_encryption"`
	Port           Scalar                     `json:"transit_encryption_port"`
	Authorization  Blocks[struct {
		AccessPoint string                          `json:"access_point_id"`
		IAM         types.EFSAuthorizationConfigIAM `json:"iam"`
		Credentials string                          `json:"credentials_parameter"`
		Domain      string                          `json:"domain"`
	}] `json:"authorization_config"`
}

func (v volume) convertToAPI() types.Volume {
	converted := types.Volume{
		Name:               new(v.Name),
		ConfiguredAtLaunch: v.AtLaunch.OptionalBool(),
		Host:               &types.HostVolumeProperties{SourcePath: new(v.HostPath)},
	}
	for _, docker := range v.Docker {
		converted.DockerVolumeConfiguration = &types.DockerVolumeConfiguration{
			Autoprovision: docker.Autoprovision.OptionalBool(), Driver: new(docker.Driver),
			DriverOpts: docker.Options, Labels: docker.Labels, Scope: docker.Scope,
		}
	}
	for _, efs := range v.EFS {
		authorization := efs.Authorization.First()
		converted.EfsVolumeConfiguration = &types.EFSVolumeConfiguration{
			FileSystemId: new(efs.ID), RootDirectory: new(efs.Root),
			TransitEncryption: efs.Encryption, TransitEncryptionPort: new(int32(efs.Port.Int())),
			AuthorizationConfig: &types.EFSAuthorizationConfig{AccessPointId: new(authorization.AccessPoint), Iam: authorization.IAM},
		}
	}
	for _, fsx := range v.FSx {
		authorization := fsx.Authorization.First()
		converted.FsxWindowsFileServerVolumeConfiguration = &types.FSxWindowsFileServerVolumeConfiguration{
			FileSystemId: new(fsx.ID), RootDirectory: new(fsx.Root),
			AuthorizationConfig: &types.FSxWindowsFileServerAuthorizationConfig{
				CredentialsParameter: new(authorization.Credentials), Domain: new(authorization.Domain),
			},
		}
	}
	for _, files := range v.S3Files {
		converted.S3filesVolumeConfiguration = &types.S3FilesVolumeConfiguration{
			FileSystemArn: new(files.ARN), AccessPointArn: new(files.AccessPointARN),
			RootDirectory: new(files.Root), TransitEncryptionPort: new(int32(files.Port.Int())),
		}
	}
	return converted
}

// areVolumesKnown reports whether configure_at_launch is the only volume attribute in unknown. The provider computes it as false if it is unset.
func areVolumesKnown(unknown Paths) bool {
	for _, path := range unknown {
		if (Paths{path}).Contains("volume") && !strings.HasSuffix(path, ".configure_at_launch") {
			return false
		}
	}
	return true
}
