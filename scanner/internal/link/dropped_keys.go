package link

import (
	"encoding/json/jsontext"

	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// findDroppedKeys sets definition.DroppedKeys from the source code, because the provider drops unrecognised keys before it writes a plan or a state.
func (l *linker) findDroppedKeys(definition *Definition) {
	const argument = "container_definitions"
	if definition.Mapping != nil { // Terraform rejects an argument that is not in the schema
		definition.DroppedKeys = new([]model.DroppedKey)
		return
	}
	finder, ok := definition.Source.(resource.KeyFinder)
	if !ok {
		return
	}
	if finder.HasOnlyKnownKeys(argument, taskdef.ContainerKeys()) {
		definition.DroppedKeys = new([]model.DroppedKey)
		return
	}
	current := l.input.DescribesChange() && definition.Action != resource.Unplanned && !definition.IgnoresContainers
	dropped, readable := taskdef.FindDroppedKeys(definition.getConfiguredContainers().Text, definition.Values.Containers, current)
	if !readable {
		return
	}
	for i, key := range dropped {
		dropped[i].Downloaded = finder.FindKey(argument, key.Path, key.Container)
		dropped[i].Redundant = taskdef.IsRedundant(key, definition.getConfiguredContainers().Text, func() jsontext.Value { return definition.After().JSON })
	}
	definition.DroppedKeys = &dropped
}

// getConfiguredContainers evaluates container_definitions and caches the result.
func (d *Definition) getConfiguredContainers() resource.Value {
	if d.configuredContainers == nil {
		d.configuredContainers = new(d.Source.Argument("container_definitions"))
	}
	return *d.configuredContainers
}
