package taskdef

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
)

// RedactedValue replaces a secret value.
const RedactedValue = redactedPrefix + ")"

const (
	redactedPrefix = "(withheld"
	// redactedCredential records in a snapshot that the redacted value looks like a credential.
	redactedCredential = redactedPrefix + " credential)"
)

// The string fields of the SDK's task definition, by their Go names. A field in neither list is treated as secret.
var (
	// secretSettings can contain credentials.
	secretSettings = []string{"Value", "Command", "EntryPoint", "Options", "DockerLabels", "DriverOpts", "Labels"}
	// publicSettings hold names, paths and ids.
	publicSettings = []string{
		"AccessPointArn", "AccessPointId", "Add", "AttestationPolicy", "ContainerName", "ContainerPath", "ContainerPortRange", "Cpu", "CredentialSpecs",
		"CredentialsParameter", "DeviceName", "DeviceType", "DnsSearchDomains", "DnsServers", "DockerSecurityOptions", "Domain", "Driver", "Drop",
		"ExecutionRoleArn", "Expression", "Family", "FileSystemArn", "FileSystemId", "HostPath", "Hostname", "Image", "IpAddress", "Links", "Memory",
		"MountOptions", "Name", "Namespace", "RegisteredBy", "RootDirectory", "SourceContainer", "SourcePath", "SourceVolume", "Tag", "TargetId",
		"TaskDefinitionArn", "TaskRoleArn", "User", "ValueFrom", "WorkingDirectory",
	}
)

// isSecret reports whether the value text of setting is always redacted, even if Terraform does not mark it sensitive.
func isSecret(setting, text string) bool {
	switch setting {
	case "ValueFrom", "CredentialsParameter": // a value that is not a reference may be the secret itself
		return text != "" && !strings.HasPrefix(text, "arn:") && !strings.HasPrefix(text, "/")
	case "CredentialSpecs":
		return !strings.HasPrefix(text, "credentialspec")
	case "Image": // as in user:password@registry/app
		_, afterAt, found := strings.Cut(text, "@")
		return found && strings.Contains(afterAt, "/")
	}
	return slices.Contains(secretSettings, setting) || !slices.Contains(publicSettings, setting)
}

// copyRedacted returns a copy of c.task with the secret values redacted.
func (c *Contents) copyRedacted() types.TaskDefinition {
	task := c.replaceSecrets(func(string) string { return RedactedValue })
	for i, original := range c.task.ContainerDefinitions {
		container := &task.ContainerDefinitions[i]
		for j, variable := range original.Environment {
			if optional.Value(looksLikeCredential(optional.Value(variable.Name), optional.Value(variable.Value))) {
				container.Environment[j].Value = new(redactedCredential)
			}
		}
		restoreLocations(container, &original)
		if mode := getLogMode(&original); mode != "" {
			container.LogConfiguration.Options["mode"] = mode
		}
	}
	return task
}

// Secrets returns the secret values, so that they can be redacted from other text. credentials holds the values and substrings that look like
// credentials.
func (c *Contents) Secrets() (values, credentials []string) {
	c.replaceSecrets(func(text string) string {
		if !strings.HasPrefix(text, redactedPrefix) {
			values = append(values, text)
		}
		return text
	})
	addCredential := func(name, value string) {
		if optional.Value(looksLikeCredential(name, value)) && !strings.HasPrefix(value, redactedPrefix) {
			credentials = append(credentials, value)
		}
	}
	texts := slices.Clone(values)
	for _, container := range c.task.ContainerDefinitions {
		for _, variable := range container.Environment {
			addCredential(optional.Value(variable.Name), optional.Value(variable.Value))
		}
		for _, options := range []map[string]string{container.DockerLabels, optional.Value(container.LogConfiguration).Options, optional.Value(container.FirelensConfiguration).Options} {
			for name, value := range options {
				addCredential(name, value)
			}
		}
		texts = append(texts, strings.Join(slices.Concat(container.EntryPoint, container.Command, optional.Value(container.HealthCheck).Command), " "))
	}
	for _, text := range texts { // an error message can quote a password without its context
		for _, match := range urlPasswordPattern.FindAllStringSubmatch(text, -1) {
			credentials = append(credentials, match[1])
		}
		for _, match := range argumentNamePattern.FindAllStringIndex(text, -1) {
			addCredential(strings.Trim(text[match[0]:match[1]], `"'=: `), strings.Trim(argumentValuePattern.FindString(text[match[1]:]), `"'`))
		}
	}
	return values, credentials
}

var (
	urlPasswordPattern = regexp.MustCompile(`(?:^|://)[^\s/:@]*:([^\s/]+)@`)
	// argumentNamePattern matches the text before VALUE in `NAME=VALUE`, `"NAME": VALUE` and `--NAME VALUE`.
	argumentNamePattern  = regexp.MustCompile(`[\w.-]+["']?[=:] *|\B-[\w.-]+ +`)
	argumentValuePattern = regexp.MustCompile(`^(?:"[^"]*"|'[^']*'|[^\s"',;&]+)`)
)

func (c *Contents) replaceSecrets(replace func(string) string) (task types.TaskDefinition) {
	copySetting(reflect.ValueOf(&task).Elem(), reflect.ValueOf(c.task), "", replace)
	return task
}

func copySetting(to, from reflect.Value, name string, replace func(string) string) {
	if from.IsZero() && from.Kind() != reflect.String {
		return
	}
	switch from.Kind() {
	case reflect.Pointer:
		to.Set(reflect.New(from.Type().Elem()))
		copySetting(to.Elem(), from.Elem(), name, replace)
	case reflect.Interface:
		member := reflect.New(from.Elem().Type()).Elem()
		copySetting(member, from.Elem(), name, replace)
		to.Set(member)
	case reflect.Slice:
		to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			copySetting(to.Index(i), from.Index(i), name, replace)
		}
	case reflect.Map:
		to.Set(reflect.MakeMap(from.Type()))
		for key, entry := range from.Seq2() {
			copied := reflect.New(entry.Type()).Elem()
			copySetting(copied, entry, name, replace)
			to.SetMapIndex(key, copied)
		}
	case reflect.Struct:
		for i := range from.NumField() {
			if to.Field(i).CanSet() && !from.Field(i).IsZero() {
				copySetting(to.Field(i), from.Field(i), from.Type().Field(i).Name, replace)
			}
		}
	default:
		to.Set(from)
		// Enumerations have named types, and cannot hold a secret.
		if text, isPlainString := reflect.TypeAssert[string](from); isPlainString && isSecret(name, text) {
			to.SetString(replace(text))
		}
	}
}

func getLogMode(container *types.ContainerDefinition) string {
	if mode := optional.Value(container.LogConfiguration).Options["mode"]; mode == "blocking" || mode == "non-blocking" {
		return mode
	}
	return ""
}
