package taskdef

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
)

// Launch holds the settings that the agent reads to start a task. An unknown or redacted value is a placeholder.
type Launch struct {
	// ExecutionRole and TaskRole are role names, or empty.
	ExecutionRole, TaskRole string
	NetworkMode             string
	// AllowsFargate is true if RequiresCompatibilities contains FARGATE, and OnlyFargate if it contains nothing else.
	AllowsFargate, OnlyFargate bool
	// Platform is nil unless the definition names one.
	Platform   *types.RuntimePlatform
	Containers []ContainerLaunch
	// Unknown lists the settings that are entirely unknown.
	Unknown Settings
}

// ContainerLaunch holds the start-up dependencies of one container.
type ContainerLaunch struct {
	Name, Image string
	Secrets     []SecretReference
	// Logs is nil unless the driver is awslogs.
	Logs *AWSLogsOptions
	// Files are the ARNs of its environment files.
	Files []string
}

// SecretReference is one secret or parameter that the agent reads.
type SecretReference struct {
	// Name is the variable or log option. It is empty for repository credentials.
	Name, From string
	// Setting is the container setting that has the reference.
	Setting string
}

// AWSLogsOptions holds the options of the awslogs driver.
type AWSLogsOptions struct {
	Group, Region, Prefix, Create string
	// Blocking is true if the option "mode" is known to be "blocking". The default is non-blocking.
	Blocking bool
}

// Log options that findings refer to.
const (
	logGroupOption  = "awslogs-group"
	logPrefixOption = "awslogs-stream-prefix"
	logRegionOption = "awslogs-region"
	logCreateOption = "awslogs-create-group"
)

// Launch returns the start-up settings of c and of its known containers.
func (c *Contents) Launch() *Launch {
	task := &c.task
	launch := &Launch{
		ExecutionRole: c.replaceIfUnknown("executionRoleArn", optional.Value(task.ExecutionRoleArn)), TaskRole: c.replaceIfUnknown("taskRoleArn", optional.Value(task.TaskRoleArn)),
		NetworkMode: c.replaceIfUnknown("networkMode", string(task.NetworkMode)), Platform: task.RuntimePlatform, Unknown: c.unknown,
		AllowsFargate: slices.Contains(task.RequiresCompatibilities, types.CompatibilityFargate),
		OnlyFargate:   slices.Equal(task.RequiresCompatibilities, []types.Compatibility{types.CompatibilityFargate}),
	}
	for i := range task.ContainerDefinitions {
		launch.Containers = append(launch.Containers, newContainerLaunch(&task.ContainerDefinitions[i]))
	}
	return launch
}

func (c *Contents) replaceIfUnknown(setting, text string) string {
	if slices.Contains(c.unknown, setting) {
		return unknown.Placeholder
	}
	return text
}

func newContainerLaunch(container *types.ContainerDefinition) ContainerLaunch {
	launch := ContainerLaunch{Name: optional.Value(container.Name), Image: maskIfRedacted(optional.Value(container.Image))}
	logging := optional.Value(container.LogConfiguration)
	for _, secret := range container.Secrets {
		launch.Secrets = append(launch.Secrets, SecretReference{optional.Value(secret.Name), maskIfRedacted(optional.Value(secret.ValueFrom)), "secrets"})
	}
	for _, secret := range logging.SecretOptions {
		launch.Secrets = append(launch.Secrets, SecretReference{optional.Value(secret.Name), maskIfRedacted(optional.Value(secret.ValueFrom)), "logConfiguration"})
	}
	if from := optional.Value(optional.Value(container.RepositoryCredentials).CredentialsParameter); from != "" {
		launch.Secrets = append(launch.Secrets, SecretReference{From: maskIfRedacted(from), Setting: "repositoryCredentials"})
	}
	for _, file := range container.EnvironmentFiles {
		launch.Files = append(launch.Files, maskIfRedacted(optional.Value(file.Value)))
	}
	option := func(name string) string { return maskIfRedacted(logging.Options[name]) }
	if logging.LogDriver == types.LogDriverAwslogs {
		launch.Logs = &AWSLogsOptions{Group: option(logGroupOption), Region: option(logRegionOption), Prefix: option(logPrefixOption), Create: option(logCreateOption)}
		launch.Logs.Blocking = getLogMode(container) == "blocking"
	} else if unknown.HasPlaceholder(string(logging.LogDriver)) {
		launch.Logs = &AWSLogsOptions{Group: unknown.Placeholder, Region: unknown.Placeholder, Create: unknown.Placeholder}
	}
	return launch
}

func maskIfRedacted(text string) string {
	if strings.HasPrefix(text, redactedPrefix) {
		return unknown.SensitivePlaceholder
	}
	return text
}

// restoreLocations copies the log destination and the environment file ARNs from original to redacted.
func restoreLocations(redacted, original *types.ContainerDefinition) {
	if logging := optional.Value(original.LogConfiguration); logging.LogDriver == types.LogDriverAwslogs {
		for _, option := range []string{logGroupOption, logRegionOption, logCreateOption} {
			if text, set := logging.Options[option]; set {
				redacted.LogConfiguration.Options[option] = text
			}
		}
	}
	for i, file := range original.EnvironmentFiles {
		if strings.HasPrefix(optional.Value(file.Value), "arn:") {
			redacted.EnvironmentFiles[i].Value = file.Value
		}
	}
}
