package unknown

import "strings"

// ReferenceKind specifies whether the attribute that a reference represents can be empty.
type ReferenceKind int

// The kinds of reference.
const (
	// AttributeReference is any string, which may be empty or null after the apply.
	AttributeReference ReferenceKind = iota
	// IdentifierReference is an id, a name or an ARN, which is never empty.
	IdentifierReference
)

// NewReference returns the placeholder for one unknown attribute of one resource instance. The caller maps index to
// that attribute. If index exceeds the rune range of kind, the result is Placeholder.
func NewReference(kind ReferenceKind, index int) string {
	first, last := firstAttributeRune, lastAttributeRune
	if kind == IdentifierReference {
		first, last = firstIdentifierRune, lastIdentifierRune
	}
	if index < 0 || index > int(last-first) {
		return Placeholder
	}
	return string(first + rune(index))
}

// IsReference reports whether r is a result of NewReference that identifies an attribute.
func IsReference(r rune) bool { return IsPlaceholder(r) && r >= firstAttributeRune }

// IsTraceable reports whether every placeholder in text identifies its source, so that equal text implies an equal value.
func IsTraceable(text string) bool {
	return !strings.ContainsAny(text, Placeholder+SensitivePlaceholder)
}

// MayBeEmpty reports whether text consists only of placeholders whose values may be empty or null.
func MayBeEmpty(text string) bool { return text != "" && strings.TrimFunc(text, isNullable) == "" }

// IsNonNull reports whether text has no placeholder whose value may be empty or null.
func IsNonNull(text string) bool { return !strings.ContainsFunc(text, isNullable) }

func isNullable(r rune) bool {
	return r == anonymousRune || r == sensitiveRune || r >= firstAttributeRune && r <= lastAttributeRune
}

// EraseReferences replaces each reference with Placeholder. Use it when a transformation has changed the referenced value.
func EraseReferences(text string) string {
	return strings.Map(func(r rune) rune {
		if IsReference(r) {
			return anonymousRune
		}
		return r
	}, text)
}
