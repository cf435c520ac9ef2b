package locate

import (
	"strings"
)

const containerDefinitions = "container_definitions"

// attributePath is the parsed location of a finding within a resource.
type attributePath struct {
	names     []string
	container string
	// selector selects one block or element after the first selectorIndex names.
	selector      string
	selectorIndex int
}

func parseAttributePath(path, container string) attributePath {
	parsed := attributePath{container: container}
	if openIndex, closeIndex := strings.Index(path, "["), strings.LastIndex(path, "]"); 0 < openIndex && openIndex < closeIndex {
		parsed.selector, parsed.selectorIndex = path[openIndex+1:closeIndex], 1+strings.Count(path[:openIndex], ".")
		path = path[:openIndex] + path[closeIndex+1:]
	}
	if path != "" {
		parsed.names = strings.Split(path, ".")
	}
	return parsed
}

func (p attributePath) isInContainer() bool {
	return len(p.names) > 0 && p.names[0] == containerDefinitions && p.container != ""
}

func (p attributePath) lastName() string {
	if len(p.names) == 0 {
		return ""
	}
	return p.names[len(p.names)-1]
}
