package taskdef

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

// DescribeImage converts an image reference, which may contain placeholders, to a model.Image.
type DescribeImage func(reference string) model.Image

// Describe returns the policy input for c, without secret values.
func (c *Contents) Describe(describeImage DescribeImage) *model.Definition {
	task := &c.task
	described := &model.Definition{
		PidMode:       string(task.PidMode),
		CPU:           parseIntOrZero(optional.Value(task.Cpu)),
		Memory:        parseIntOrZero(optional.Value(task.Memory)),
		Windows:       strings.HasPrefix(string(optional.Value(task.RuntimePlatform).OperatingSystemFamily), "WINDOWS"),
		TaskRole:      omitIfOpaque(optional.Value(task.TaskRoleArn)),
		ExecutionRole: omitIfOpaque(optional.Value(task.ExecutionRoleArn)),
		AllContainers: !slices.Contains(c.unknown, containersPath),
	}
	if !slices.Contains(c.unknown, "networkMode") {
		described.NetworkMode = string(task.NetworkMode)
	}
	if !slices.Contains(c.unknown, "runtimePlatform") {
		described.Architecture = string(cmp.Or(optional.Value(task.RuntimePlatform).CpuArchitecture, types.CPUArchitectureX8664))
	}
	for _, path := range slices.Sorted(slices.Values(c.unknown)) {
		if !hasPathPrefix(path, []string{containersPath}) {
			described.UnknownSettings = append(described.UnknownSettings, path)
		}
	}
	for _, volume := range task.Volumes {
		described.Volumes = append(described.Volumes, describeVolume(volume))
	}
	nameCounts := map[string]int{}
	for i := range task.ContainerDefinitions {
		container := c.describeContainer(&task.ContainerDefinitions[i], describeImage)
		// Rules index containers by name, and two unknown names have the same text.
		if nameCounts[container.Name]++; nameCounts[container.Name] > 1 {
			container.Name += " #" + strconv.Itoa(nameCounts[container.Name])
		}
		described.Containers = append(described.Containers, container)
	}
	return described
}

func describeVolume(volume types.Volume) model.Volume {
	described := model.Volume{Name: optional.Value(volume.Name), EFS: volume.EfsVolumeConfiguration != nil}
	if encryption := optional.Value(volume.EfsVolumeConfiguration).TransitEncryption; string(encryption) != unknown.Placeholder {
		described.TransitEncryption = new(encryption == types.EFSTransitEncryptionEnabled)
	}
	return described
}

func (c *Contents) describeContainer(container *types.ContainerDefinition, describeImage DescribeImage) model.Container {
	name, reference := optional.Value(container.Name), optional.Value(container.Image)
	if reference == RedactedValue {
		reference = unknown.SensitivePlaceholder
	}
	described := model.Container{
		Name:               unknown.FormatPlaceholders(name),
		Image:              describeImage(reference),
		VersionConsistency: string(container.VersionConsistency),
		Essential:          optional.Value(container.Essential),
		CPU:                int(container.Cpu),
		Memory:             int(optional.Value(container.Memory)),
		Privileged:         optional.Value(container.Privileged),
		ReadonlyRoot:       optional.Value(container.ReadonlyRootFilesystem),
		User:               unknown.FormatPlaceholders(optional.Value(container.User)),
		HealthCheck:        container.HealthCheck != nil,
		LogDriver:          unknown.FormatPlaceholders(string(optional.Value(container.LogConfiguration).LogDriver)),
		LogMode:            getLogMode(container),
		LogGroup:           omitIfOpaque(optional.Value(container.LogConfiguration).Options[logGroupOption]),
		LogStreamPrefix:    omitIfOpaque(optional.Value(container.LogConfiguration).Options[logPrefixOption]),
		LogRegion:          omitIfOpaque(optional.Value(container.LogConfiguration).Options[logRegionOption]),
		StartTimeout:       int(optional.Value(container.StartTimeout)),
		StopTimeout:        int(optional.Value(container.StopTimeout)),
	}
	for _, mapping := range container.PortMappings {
		described.Ports = append(described.Ports, parsePortRange(mapping))
		described.PortNames = appendName(described.PortNames, optional.Value(mapping.Name))
	}
	for _, variable := range container.Environment {
		described.Environment = append(described.Environment, model.Variable{
			Name:       unknown.FormatPlaceholders(optional.Value(variable.Name)),
			Credential: looksLikeCredential(optional.Value(variable.Name), optional.Value(variable.Value)),
		})
	}
	for _, secret := range container.Secrets {
		described.Secrets = append(described.Secrets, unknown.FormatPlaceholders(optional.Value(secret.Name)))
		described.SecretSources = append(described.SecretSources, describeSecretSource(secret))
	}
	for _, path := range c.unknown {
		if setting, ok := strings.CutPrefix(path, containersPath+"."+name+"."); ok {
			described.UnknownSettings = append(described.UnknownSettings, setting)
		}
	}
	slices.Sort(described.UnknownSettings)
	return described
}

func parsePortRange(mapping types.PortMapping) model.PortRange {
	if from, to, isRange := strings.Cut(optional.Value(mapping.ContainerPortRange), "-"); isRange {
		return model.PortRange{From: parseIntOrZero(from), To: parseIntOrZero(to)}
	}
	return model.PortRange{From: int(optional.Value(mapping.ContainerPort)), To: int(optional.Value(mapping.ContainerPort))}
}

func describeSecretSource(secret types.Secret) model.SecretSource {
	from := optional.Value(secret.ValueFrom)
	source := model.SecretSource{Name: unknown.FormatPlaceholders(optional.Value(secret.Name))}
	if !isSecret("ValueFrom", from) {
		source.From = omitIfOpaque(from)
	}
	const arnFields, selectorFields = 7, 3
	switch fields := strings.Split(from, ":"); {
	case fields[0] == "arn" && len(fields) > 2 && (fields[2] == "ssm" || fields[2] == "secretsmanager"):
		source.Store, source.HasSelector = fields[2], len(fields) >= arnFields+selectorFields
	case fields[0] != "arn" && fields[0] != "" && !isOpaque(from): // ECS treats any other text as a parameter name
		source.Store, source.HasSelector = "ssm", len(fields) > selectorFields
	}
	return source
}

// omitIfOpaque returns "" for unknown or redacted text, so that rules cannot find two such values equal.
func omitIfOpaque(text string) string {
	if isOpaque(text) {
		return ""
	}
	return text
}

func parseIntOrZero(text string) int {
	parsed, _ := strconv.Atoi(text) // invalid text counts as unset
	return parsed
}
