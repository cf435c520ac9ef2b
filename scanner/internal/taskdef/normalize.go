package taskdef

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
)

// normalize converts values that AWS treats as equal to one canonical form. It drops registration metadata and the fields that no state records.
func normalize(task *types.TaskDefinition) {
	*task = types.TaskDefinition{
		ContainerDefinitions:    task.ContainerDefinitions,
		Cpu:                     normalizeUnits(task.Cpu, "vcpu"),
		EnableFaultInjection:    task.EnableFaultInjection,
		EphemeralStorage:        task.EphemeralStorage,
		ExecutionRoleArn:        new(arn.ParseName(optional.Value(task.ExecutionRoleArn))),
		IpcMode:                 task.IpcMode,
		Memory:                  normalizeUnits(task.Memory, "gb"),
		NetworkMode:             cmp.Or(task.NetworkMode, types.NetworkModeBridge),
		PidMode:                 task.PidMode,
		PlacementConstraints:    task.PlacementConstraints,
		ProxyConfiguration:      task.ProxyConfiguration,
		RequiresCompatibilities: task.RequiresCompatibilities,
		RuntimePlatform:         task.RuntimePlatform,
		TaskRoleArn:             new(arn.ParseName(optional.Value(task.TaskRoleArn))),
		Volumes:                 task.Volumes,
	}
	if len(task.RequiresCompatibilities) == 0 {
		task.RequiresCompatibilities = []types.Compatibility{types.CompatibilityEc2}
	}
	if platform := task.RuntimePlatform; platform != nil {
		dropDefault(&platform.CpuArchitecture, types.CPUArchitectureX8664)
		dropDefault(&platform.OperatingSystemFamily, types.OSFamilyLinux)
	}
	if proxy := task.ProxyConfiguration; proxy != nil {
		dropDefault(&proxy.Type, types.ProxyConfigurationTypeAppmesh)
	}
	slices.SortStableFunc(task.Volumes, func(a, b types.Volume) int { return cmp.Compare(optional.Value(a.Name), optional.Value(b.Name)) })
	for i := range task.Volumes {
		normalizeVolume(&task.Volumes[i])
	}
	slices.SortStableFunc(task.ContainerDefinitions, func(a, b types.ContainerDefinition) int {
		return cmp.Compare(optional.Value(a.Name), optional.Value(b.Name))
	})
	for i := range task.ContainerDefinitions {
		normalizeContainer(&task.ContainerDefinitions[i], task.NetworkMode)
	}
}

func normalizeContainer(container *types.ContainerDefinition, mode types.NetworkMode) {
	container.Essential = cmp.Or(container.Essential, new(true))
	for i := range container.PortMappings {
		mapping := &container.PortMappings[i]
		dropDefault(&mapping.Protocol, types.TransportProtocolTcp)
		if mode == types.NetworkModeAwsvpc || mode == types.NetworkModeHost {
			dropDefault(mapping.HostPort, optional.Value(mapping.ContainerPort))
		}
	}
	if check := container.HealthCheck; check != nil {
		dropDefault(check.Interval, 30)
		dropDefault(check.Retries, 3)
		dropDefault(check.Timeout, 5)
	}
	if restart := container.RestartPolicy; restart != nil {
		dropDefault(restart.RestartAttemptPeriod, 300)
	}
	if container.FirelensConfiguration != nil {
		dropDefault(container.User, "0") // ECS sets this user on every log router
	}
	slices.SortStableFunc(container.Environment, func(a, b types.KeyValuePair) int {
		return cmp.Compare(optional.Value(a.Name), optional.Value(b.Name))
	})
	slices.SortStableFunc(container.Secrets, func(a, b types.Secret) int { return cmp.Compare(optional.Value(a.Name), optional.Value(b.Name)) })
}

func normalizeVolume(volume *types.Volume) {
	if efs := volume.EfsVolumeConfiguration; efs != nil {
		dropDefault(efs.RootDirectory, "/")
		dropDefault(&efs.TransitEncryption, types.EFSTransitEncryptionDisabled)
		if efs.AuthorizationConfig != nil {
			dropDefault(&efs.AuthorizationConfig.Iam, types.EFSAuthorizationConfigIAMDisabled)
		}
	}
	if files := volume.S3filesVolumeConfiguration; files != nil {
		dropDefault(files.RootDirectory, "/")
	}
	if docker := volume.DockerVolumeConfiguration; docker != nil {
		dropDefault(&docker.Scope, types.ScopeTask)
		dropDefault(docker.Driver, "local")
	}
}

func dropDefault[T comparable](setting *T, defaultValue T) {
	if setting != nil && *setting == defaultValue {
		*setting = *new(T)
	}
}

// normalizeUnits converts "1 vCPU" or "2 GB" to CPU units or MiB.
func normalizeUnits(amount *string, suffix string) *string {
	number, found := strings.CutSuffix(strings.ToLower(strings.TrimSpace(optional.Value(amount))), suffix)
	parsed, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if !found || err != nil {
		return amount
	}
	return new(strconv.FormatFloat(parsed*1024, 'f', -1, 64))
}
