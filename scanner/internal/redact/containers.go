package redact

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/image"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
)

func (r *Redactor) addDefinition(definition link.SensitiveDefinition) {
	settings := taskdef.Settings(definition.Sensitive.Settings())
	if toAttributes(definition.Sensitive).Has("tags") {
		settings = append(settings, "tags")
	}
	if settings.Covers(taskdef.AllContainers) {
		settings = slices.DeleteFunc(settings, func(path string) bool { return path == taskdef.AllContainers })
		settings = append(settings, r.findSensitiveContainerSettings(definition)...)
	}
	for _, values := range listDefinitionVersions(definition) {
		r.families[values.Family] = distinct.Sorted(slices.Concat(r.families[values.Family], settings))
	}
}

func listDefinitionVersions(definition link.SensitiveDefinition) []*resource.Definition {
	versions := []*resource.Definition{definition.Values, definition.Before, definition.Recorded}
	return slices.Compact(slices.DeleteFunc(versions, func(values *resource.Definition) bool { return values == nil }))
}

// findSensitiveContainerSettings narrows Terraform's sensitivity mark, which covers all of container_definitions if any part is sensitive. A setting is
// exempt only if the HCL shows that another setting causes the mark.
func (r *Redactor) findSensitiveContainerSettings(definition link.SensitiveDefinition) taskdef.Settings {
	allContainers := taskdef.Settings{taskdef.AllContainers}
	if definition.IsInline() {
		return listSensitiveExpressSettings(definition.Object)
	}
	configured := definition.Configured
	if configured == nil {
		return allContainers
	}
	unknownSettings := configured.ListUnknownContainerSettings() // includes any sensitive number or boolean
	causes := configured.FindSettings(func(text string) bool { return strings.Contains(text, unknown.SensitivePlaceholder) })
	if len(causes)+len(unknownSettings) == 0 {
		return allContainers
	}
	settings := slices.Concat(causes, unknownSettings, configured.FindSettings(func(text string) bool { return strings.Contains(text, unknown.Placeholder) }))
	for _, values := range listDefinitionVersions(definition) {
		if values.Containers != "" {
			settings = append(settings, r.listUnverifiedSettings(configured, values.Contents(taskdef.ParseContainers(values.Containers), nil), definition.Action != "")...)
		}
	}
	if slices.ContainsFunc(settings, unknown.HasPlaceholder) { // a container name is sensitive
		return allContainers
	}
	return settings
}

// listSensitiveExpressSettings lists the sensitive container settings of an Express service, which are marked individually.
func listSensitiveExpressSettings(object *resource.Object) (settings taskdef.Settings) {
	for _, path := range toAttributes(object.Sensitive) {
		segments := append(strings.Split(path, "."), "")
		if segments[0] != "container_definitions" {
			continue
		}
		setting := object.Mapping.Settings[segments[1]]
		if setting == "" {
			return taskdef.Settings{taskdef.AllContainers}
		}
		settings = append(settings, taskdef.FormatContainerPath(taskdef.ExpressContainer, setting))
	}
	return settings
}

// listUnverifiedSettings lists the settings of registered that configured does not show to be public. If inPlan is true, an old value of a public
// setting is public too, except for an image from another repository or a sensitive variable.
func (r *Redactor) listUnverifiedSettings(configured, registered *taskdef.Contents, inPlan bool) (settings taskdef.Settings) {
	for _, difference := range taskdef.CompareContainers(configured, registered).Fields {
		if !inPlan || difference.Running == taskdef.PresenceMarker {
			settings = append(settings, taskdef.TruncateToSetting(difference.Path))
		}
	}
	images := configured.Images()
	for container, reference := range registered.Images() {
		current, before := image.Parse(images[container]), image.Parse(reference)
		otherRepository := current.Name != before.Name && !unknown.HasPlaceholder(current.Name)
		if otherRepository || slices.ContainsFunc(r.variables, func(secret string) bool { return secret == cmp.Or(before.Digest, before.Tag) }) {
			settings = append(settings, taskdef.FormatContainerPath(container, "image"))
		}
	}
	return settings
}
