package resource

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"ecsaudit/internal/unknown"
)

// Attributes holds a resource's attributes, with a placeholder (package unknown) for each unknown part. An unknown value of any type is a string, so
// decode a list as a List, and a number or boolean as a Scalar. A block that is wholly unknown in the plan has only the configured arguments, without
// the provider's defaults.
type Attributes struct {
	JSON jsontext.Value
	// Computed lists the paths that are unknown only because they are not configured. In JSON each is null or, for a string such as the id or the ARN, a
	// reference to the attribute itself.
	Computed Paths
}

// Decode unmarshals JSON into target. The error may contain a sensitive value.
func (a Attributes) Decode(target any) error { return json.Unmarshal(a.JSON, target) }

// List is a list, a set or a nested block, whose length may be unknown.
type List[T any] struct {
	// Known has the elements that certainly exist. They may contain placeholders.
	Known []T
	// Incomplete is true if the list may have more elements.
	Incomplete bool
}

// UnmarshalJSONFrom accepts a list, one element, null or a placeholder.
func (l *List[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	raw, err := decoder.ReadValue()
	*l = List[T]{Incomplete: isPlaceholder(raw)}
	if err != nil || l.Incomplete || raw.Kind() == 'n' {
		return err
	}
	elements := []jsontext.Value{raw}
	if raw.Kind() == '[' {
		elements = nil
		err = json.Unmarshal(raw, &elements, decoder.Options())
	}
	for _, element := range elements {
		var decoded T
		switch err := json.Unmarshal(element, &decoded, decoder.Options()); {
		case err == nil:
			l.Known = append(l.Known, decoded)
		case isPlaceholder(element): // an unknown number of blocks
			l.Incomplete = true
		default:
			return err
		}
	}
	return err
}

func isPlaceholder(raw jsontext.Value) bool {
	return raw.Kind() == '"' && unknown.HasPlaceholder(string(raw))
}

// IsKnown reports whether the value has no placeholder.
func (s Scalar) IsKnown() bool { return !unknown.HasPlaceholder(string(s)) }
