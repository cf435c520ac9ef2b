package taskdef

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

// AddRequest adds the settings that RegisterTaskDefinition validates to described, a result of Describe. required is the configured
// requires_compatibilities, because normalize replaces an empty list with the default.
func (c *Contents) AddRequest(described *model.Definition, required []types.Compatibility) {
	task := &c.task
	described.Request = &model.DefinitionRequest{
		EphemeralStorage: int(optional.Value(task.EphemeralStorage).SizeInGiB),
		Sets: listTrueKeys(map[string]bool{
			"ipc_mode":                           task.IpcMode != "",
			"placement_constraints":              len(task.PlacementConstraints) > 0,
			"volume.docker_volume_configuration": slices.ContainsFunc(task.Volumes, func(v types.Volume) bool { return v.DockerVolumeConfiguration != nil }),
			"volume.host_path":                   slices.ContainsFunc(task.Volumes, func(v types.Volume) bool { return optional.Value(optional.Value(v.Host).SourcePath) != "" }),
		}),
	}
	for _, compatibility := range required {
		described.Request.Compatibilities = append(described.Request.Compatibilities, string(compatibility))
	}
	for name, amount := range map[string]string{"cpu": optional.Value(task.Cpu), "memory": optional.Value(task.Memory)} {
		if amount != "" && parseIntOrZero(amount) == 0 { // an unrecognized format, which AWS may accept
			described.UnknownSettings = append(described.UnknownSettings, name)
		}
	}
	slices.Sort(described.UnknownSettings)
	for i := range task.ContainerDefinitions {
		described.Containers[i].Request = newContainerRequest(&task.ContainerDefinitions[i])
	}
}

func newContainerRequest(container *types.ContainerDefinition) *model.ContainerRequest {
	linux, logs := optional.Value(container.LinuxParameters), optional.Value(container.LogConfiguration)
	request := &model.ContainerRequest{
		MemoryReservation: int(optional.Value(container.MemoryReservation)),
		LogOptions:        slices.Sorted(maps.Keys(logs.Options)),
		Sets: listTrueKeys(map[string]bool{
			"disableNetworking":                optional.Value(container.DisableNetworking),
			"dnsSearchDomains":                 len(container.DnsSearchDomains) > 0,
			"dnsServers":                       len(container.DnsServers) > 0,
			"dockerSecurityOptions":            len(container.DockerSecurityOptions) > 0,
			"extraHosts":                       slices.ContainsFunc(container.ExtraHosts, func(host types.HostEntry) bool { return host.Hostname != nil }),
			"firelensConfiguration":            container.FirelensConfiguration != nil,
			"hostname":                         optional.Value(container.Hostname) != "" && !unknown.MayBeEmpty(*container.Hostname),
			"links":                            len(container.Links) > 0,
			"linuxParameters.devices":          len(linux.Devices) > 0,
			"linuxParameters.maxSwap":          optional.Value(linux.MaxSwap) != 0,
			"linuxParameters.sharedMemorySize": optional.Value(linux.SharedMemorySize) != 0,
			"linuxParameters.swappiness":       optional.Value(linux.Swappiness) != 0,
			"GPU": slices.ContainsFunc(container.ResourceRequirements, func(requirement types.ResourceRequirement) bool {
				return requirement.Type == types.ResourceTypeGpu
			}),
		}),
	}
	for _, option := range logs.SecretOptions {
		request.LogOptions = appendName(request.LogOptions, optional.Value(option.Name))
	}
	for _, mount := range container.MountPoints {
		request.Mounts = appendName(request.Mounts, optional.Value(mount.SourceVolume))
	}
	for _, capability := range optional.Value(linux.Capabilities).Add {
		request.Capabilities = appendName(request.Capabilities, capability)
	}
	for _, mapping := range container.PortMappings {
		if ports := parsePortRange(mapping); ports.From > 0 {
			protocol := strings.ToLower(string(cmp.Or(mapping.Protocol, types.TransportProtocolTcp)))
			request.Ports = append(request.Ports, model.PortMapping{From: ports.From, To: ports.To, Host: int(optional.Value(mapping.HostPort)), Protocol: unknown.FormatPlaceholders(protocol)})
		}
	}
	for _, dependency := range container.DependsOn {
		if name := optional.Value(dependency.ContainerName); name != "" {
			request.DependsOn = append(request.DependsOn, model.Dependency{Container: unknown.FormatPlaceholders(name), Condition: unknown.FormatPlaceholders(string(dependency.Condition))})
		}
	}
	if check := container.HealthCheck; check != nil {
		request.HealthCheck = map[string]int{
			"interval": int(optional.Value(check.Interval)), "timeout": int(optional.Value(check.Timeout)),
			"retries": int(optional.Value(check.Retries)), "startPeriod": int(optional.Value(check.StartPeriod)),
		}
		maps.DeleteFunc(request.HealthCheck, func(_ string, amount int) bool { return amount == 0 })
	}
	return request
}

// appendName omits an empty name, because the provider omits an empty element.
func appendName(names []string, name string) []string {
	if name == "" {
		return names
	}
	return append(names, unknown.FormatPlaceholders(name))
}

func listTrueKeys(settings map[string]bool) []string {
	maps.DeleteFunc(settings, func(_ string, set bool) bool { return !set })
	return slices.Sorted(maps.Keys(settings))
}
