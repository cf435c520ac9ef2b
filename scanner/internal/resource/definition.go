package resource

import (
	"maps"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/taskdef"
)

// Definition is an aws_ecs_task_definition.
type Definition struct {
	Tagged
	ARN             string                `json:"arn"`
	Family          string                `json:"family"`
	Region          string                `json:"region"`
	TrackLatest     Scalar                `json:"track_latest"`
	SkipDestroy     Scalar                `json:"skip_destroy"`
	Containers      string                `json:"container_definitions"`
	CPU             Scalar                `json:"cpu"`
	Memory          Scalar                `json:"memory"`
	NetworkMode     types.NetworkMode     `json:"network_mode"`
	PidMode         types.PidMode         `json:"pid_mode"`
	IpcMode         types.IpcMode         `json:"ipc_mode"`
	TaskRole        string                `json:"task_role_arn"`
	ExecutionRole   string                `json:"execution_role_arn"`
	FaultInjection  Scalar                `json:"enable_fault_injection"`
	Compatibilities []types.Compatibility `json:"requires_compatibilities"`
	Volumes         Blocks[volume]        `json:"volume"`
	Storage         Blocks[struct {
		Size Scalar `json:"size_in_gib"`
	}] `json:"ephemeral_storage"`
	Platform Blocks[struct {
		Architecture types.CPUArchitecture `json:"cpu_architecture"`
		OSFamily     types.OSFamily        `json:"operating_system_family"`
	}] `json:"runtime_platform"`
	Constraints Blocks[struct {
		Type       types.TaskDefinitionPlacementConstraintType `json:"type"`
		Expression string                                      `json:"expression"`
	}] `json:"placement_constraints"`
	Proxy Blocks[struct {
		Type       types.ProxyConfigurationType `json:"type"`
		Container  string                       `json:"container_name"`
		Properties map[string]string            `json:"properties"`
	}] `json:"proxy_configuration"`
}

// revisionSettings maps the attributes that determine a revision to their names in the ECS API.
var revisionSettings = map[string]string{
	"container_definitions": "containers", "cpu": "cpu", "memory": "memory", "network_mode": "networkMode",
	"pid_mode": "pidMode", "ipc_mode": "ipcMode", "task_role_arn": "taskRoleArn", "execution_role_arn": "executionRoleArn",
	"enable_fault_injection": "enableFaultInjection", "requires_compatibilities": "requiresCompatibilities",
	"volume": "volumes", "ephemeral_storage": "ephemeralStorage", "runtime_platform": "runtimePlatform",
	"placement_constraints": "placementConstraints", "proxy_configuration": "proxyConfiguration",
}

// Settings returns the ECS API names of the task definition settings that p contains.
func (p Paths) Settings() []string {
	if len(p) == 0 {
		return nil
	}
	var names []string
	for attribute, name := range revisionSettings {
		if p.Contains(attribute) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Contents converts the attributes and containers to the types of the ECS API.
func (d *Definition) Contents(containers taskdef.Containers, unknownPaths Paths) *taskdef.Contents {
	task := types.TaskDefinition{
		Cpu: new(string(d.CPU)), Memory: new(string(d.Memory)),
		NetworkMode: d.NetworkMode, PidMode: d.PidMode, IpcMode: d.IpcMode,
		TaskRoleArn: new(d.TaskRole), ExecutionRoleArn: new(d.ExecutionRole),
		EnableFaultInjection:    d.FaultInjection.OptionalBool(),
		RequiresCompatibilities: d.Compatibilities,
	}
	for _, storage := range d.Storage {
		task.EphemeralStorage = &types.EphemeralStorage{SizeInGiB: int32(storage.Size.Int())}
	}
	for _, platform := range d.Platform {
		task.RuntimePlatform = &types.RuntimePlatform{CpuArchitecture: platform.Architecture, OperatingSystemFamily: platform.OSFamily}
	}
	for _, constraint := range d.Constraints {
		task.PlacementConstraints = append(task.PlacementConstraints,
			types.TaskDefinitionPlacementConstraint{Type: constraint.Type, Expression: new(constraint.Expression)})
	}
	for _, proxy := range d.Proxy {
		task.ProxyConfiguration = &types.ProxyConfiguration{Type: proxy.Type, ContainerName: new(proxy.Container)}
		for _, name := range slices.Sorted(maps.Keys(proxy.Properties)) {
			task.ProxyConfiguration.Properties = append(task.ProxyConfiguration.Properties,
				types.KeyValuePair{Name: new(name), Value: new(proxy.Properties[name])})
		}
	}
	for i, volume := range d.Volumes {
		converted := volume.convertToAPI()
		if unknownPaths.Contains("volume."+strconv.Itoa(i)+".efs_volume_configuration.0.transit_encryption") && len(volume.EFS) > 0 {
			converted.EfsVolumeConfiguration.TransitEncryption = types.EFSTransitEncryption(unknown.Placeholder)
		}
		task.Volumes = append(task.Volumes, converted)
	}
	// Unknown parts of containers are placeholders. Fault injection is computed, and false unless it is configured.
	unknownSettings := slices.DeleteFunc(unknownPaths.Settings(), func(name string) bool {
		return name == "containers" || name == "enableFaultInjection"
	})
	if slices.Contains(unknownSettings, "volumes") && areVolumesKnown(unknownPaths) {
		unknownSettings = slices.DeleteFunc(unknownSettings, func(name string) bool { return name == "volumes" })
	}
	return taskdef.New(task, containers, unknownSettings...)
}
