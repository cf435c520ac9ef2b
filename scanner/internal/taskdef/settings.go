package taskdef

import (
	"slices"
	"strings"

	"ecsaudit/internal/distinct"
)

// Settings lists parts of a definition by path: "cpu", "containers", "containers.app" or "containers.app.image".
type Settings []string

// AllContainers is the path of all containers.
const AllContainers = containersPath

// FormatContainerPath returns the path of a container's setting.
func FormatContainerPath(container, setting string) string {
	return containersPath + "." + container + "." + setting
}

// Covers reports whether s contains path or one of its ancestors.
func (s Settings) Covers(path string) bool { return hasPathPrefix(path, s) }

// TruncateToSetting truncates path to containers.NAME.SETTING.
func TruncateToSetting(path string) string {
	parts := strings.SplitN(path, ".", 4)
	return strings.Join(parts[:min(3, len(parts))], ".")
}

// FindSettings lists the container settings that have a path or value for which matches returns true.
func (c *Contents) FindSettings(matches func(text string) bool) (settings Settings) {
	for path, text := range c.fields() {
		if isContainerPath(path) && (matches(text) || matches(path)) {
			settings = append(settings, TruncateToSetting(path))
		}
	}
	return distinct.Sorted(settings)
}

// ListUnknownContainerSettings lists the container settings that are entirely unknown.
func (c *Contents) ListUnknownContainerSettings() Settings {
	return slices.DeleteFunc(slices.Clone(c.unknown), func(path string) bool { return !hasPathPrefix(path, []string{containersPath}) })
}
