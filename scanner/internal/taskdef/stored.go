package taskdef

import (
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
)

// SnapshotRevision is the snapshot form of a revision: the ECS API type, without secret or sensitive values.
type SnapshotRevision struct {
	Task types.TaskDefinition `json:"contents" text:"setting"`
	// Unknown lists the paths of the sensitive settings that were omitted.
	Unknown []string `json:"unknown,omitempty" text:"fixed"`
}

// Store returns c without its secret values and without the settings in sensitive.
func (c *Contents) Store(sensitive Settings) SnapshotRevision {
	stored := SnapshotRevision{Task: c.copyRedacted()}
	stored.omitSensitive(&stored.Task, "", sensitive, "ContainerDefinitions")
	for i := range stored.Task.ContainerDefinitions {
		container := &stored.Task.ContainerDefinitions[i]
		prefix := FormatContainerPath(optional.Value(container.Name), "")
		// Container and variable names are kept, so that Compare detects an added one.
		stored.omitSensitive(container, prefix, sensitive, "Name", "Image", "Environment", "Secrets")
		if sensitive.Covers(prefix + "image") {
			container.Image = new(RedactedValue)
		}
		for j := range container.Secrets {
			if sensitive.Covers(prefix + "secrets") {
				container.Secrets[j].ValueFrom = new(RedactedValue)
			}
		}
	}
	return stored
}

func (s *SnapshotRevision) omitSensitive(object any, prefix string, sensitive Settings, except ...string) {
	for field, setting := range reflect.ValueOf(object).Elem().Fields() {
		if field.IsExported() && !slices.Contains(except, field.Name) && sensitive.Covers(prefix+toAPIName(field.Name)) {
			setting.SetZero()
			s.Unknown = append(s.Unknown, prefix+toAPIName(field.Name))
		}
	}
}

// Contents is the inverse of Store. The result takes ownership of s.Task.
func (s *SnapshotRevision) Contents() *Contents {
	return New(s.Task, Containers{list: s.Task.ContainerDefinitions}, s.Unknown...)
}
