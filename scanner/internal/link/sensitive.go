package link

import (
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
)

// SensitiveDefinition is a task definition that has a sensitive attribute.
type SensitiveDefinition struct {
	*resource.Resource[resource.Definition]
	// Configured has the containers in the HCL, with placeholders for the sensitive parts. It is nil if they were not evaluated.
	Configured *taskdef.Contents
}

func (l *linker) addSensitiveDefinition(resource *resource.Resource[resource.Definition], configured *taskdef.Contents) {
	if len(resource.Sensitive) > 0 {
		l.SensitiveDefinitions = append(l.SensitiveDefinitions, SensitiveDefinition{resource, configured})
	}
}
