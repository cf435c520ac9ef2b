package terraform

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"

	"ecsaudit/scanner/internal/resource"
)

// mask holds the paths at which a JSON mask, such as after_unknown, is true.
type mask resource.Paths

func (m *mask) UnmarshalJSON(raw []byte) error {
	*m = mask(parseMaskPaths(raw))
	return nil
}

func parseMaskPaths(mask jsontext.Value) resource.Paths {
	if !bytes.Contains(mask, []byte("true")) {
		return nil
	}
	var paths resource.Paths
	decoder := jsontext.NewDecoder(bytes.NewBuffer(mask), resource.LenientJSON)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return paths
		}
		if token.Kind() == 't' {
			paths = append(paths, strings.Join(slices.Collect(decoder.StackPointer().Tokens()), "."))
		}
	}
}

// pathStep is one step of a path in a raw state: an attribute's name, or an index with its type.
type pathStep struct {
	Value jsontext.Value `json:"value"`
}

// formatStatePath formats a raw state's path as parseMaskPaths does. The path ends at a set, whose elements have no key.
func formatStatePath(steps []pathStep) string {
	var names []string
	for _, step := range steps {
		if step.Value.Kind() == '{' {
			_ = json.Unmarshal(step.Value.Clone(), &step, resource.LenientJSON) // if it has no value, the path ends here
		}
		var name resource.Scalar
		if json.Unmarshal(step.Value, &name, resource.LenientJSON) != nil || name == "" {
			break
		}
		names = append(names, string(name))
	}
	return strings.Join(names, ".")
}
