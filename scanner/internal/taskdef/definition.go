// Package taskdef normalizes and compares task definitions. It is the only package that stores their secret values, and it redacts them in descriptions,
// comparisons and snapshots.
package taskdef

import (
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
)

// Contents holds the settings of a revision. A registered revision is immutable, so every source gives the same Contents.
type Contents struct {
	task types.TaskDefinition
	// unknown lists the paths whose values, including nested fields, are unknown.
	unknown []string
	fields  func() fieldSet
	express bool
}

const containersPath = "containers"

// New normalizes task and takes ownership of it. unknown lists the unknown top-level settings by their ECS API names.
func New(task types.TaskDefinition, containers Containers, unknown ...string) *Contents {
	task.ContainerDefinitions = containers.list
	normalize(&task)
	return newContents(task, append(unknown, containers.unknown...))
}

// FromAWS normalizes a DescribeTaskDefinition result and takes ownership of it.
func FromAWS(task types.TaskDefinition) *Contents {
	return New(task, Containers{list: task.ContainerDefinitions})
}

func newContents(task types.TaskDefinition, unknown []string) *Contents {
	contents := &Contents{task: task, unknown: unknown}
	contents.fields = sync.OnceValue(func() fieldSet { return flattenFields(&contents.task) })
	return contents
}

// IsComplete reports whether no setting is entirely unknown.
func (c *Contents) IsComplete() bool { return len(c.unknown) == 0 }

// Images maps each container's name to its image.
func (c *Contents) Images() map[string]string {
	images := make(map[string]string, len(c.task.ContainerDefinitions))
	for _, container := range c.task.ContainerDefinitions {
		images[optional.Value(container.Name)] = optional.Value(container.Image)
	}
	return images
}
