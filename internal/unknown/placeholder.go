// Package unknown represents values that are unknown or partly known: text with placeholders and symbols, and three-valued logic.
//
// A placeholder is one rune of Unicode's supplementary private use areas, and represents any text. As a single rune, it
// passes through templates, JSON and YAML unchanged. A symbol represents text whose length or character set is known.
package unknown

import "strings"

// The rune ranges of the placeholders.
const (
	anonymousRune       = '\U000F0000'
	sensitiveRune       = '\U000F0001'
	firstRepositoryRune = '\U000F0002'
	lastRepositoryRune  = '\U000F3FFF'
	firstAttributeRune  = '\U000F4000'
	lastAttributeRune   = '\U000FFFFD'
	firstIdentifierRune = '\U00100000'
	lastIdentifierRune  = '\U0010FFFD'
)

const (
	// Placeholder represents text that is unknown until the apply. It is the encoding of anonymousRune.
	Placeholder = "\U000F0000"
	// SensitivePlaceholder represents text that Terraform marks sensitive. It is the encoding of sensitiveRune.
	SensitivePlaceholder = "\U000F0001"
)

// IsPlaceholder reports whether r represents unknown text.
func IsPlaceholder(r rune) bool { return r >= anonymousRune && r <= lastIdentifierRune }

// HasPlaceholder reports whether text contains a placeholder. For text that can contain symbols, see Text.IsKnown.
func HasPlaceholder(text string) bool {
	const areaALeadByte, areaBLeadByte = 0xF3, 0xF4 // in UTF-8, every placeholder starts with one of these
	return (strings.IndexByte(text, areaALeadByte) >= 0 || strings.IndexByte(text, areaBLeadByte) >= 0) && strings.ContainsFunc(text, IsPlaceholder)
}

// NewRepositoryPlaceholder returns the placeholder for the URL of the stack's ECR repository at index.
func NewRepositoryPlaceholder(index int) string {
	if index < 0 || index > lastRepositoryRune-firstRepositoryRune {
		return Placeholder
	}
	return string(firstRepositoryRune + rune(index))
}

// ParseRepositoryPlaceholder is the inverse of NewRepositoryPlaceholder.
func ParseRepositoryPlaceholder(text string) (index int, ok bool) {
	runes := []rune(text)
	if len(runes) != 1 || runes[0] < firstRepositoryRune || runes[0] > lastRepositoryRune {
		return 0, false
	}
	return int(runes[0] - firstRepositoryRune), true
}

// FormatPlaceholders replaces each placeholder in text with "(sensitive)" or "(unknown)".
func FormatPlaceholders(text string) string {
	if !HasPlaceholder(text) {
		return text
	}
	var formatted strings.Builder
	for _, r := range text {
		switch {
		case r == sensitiveRune:
			formatted.WriteString("(sensitive)")
		case IsPlaceholder(r):
			formatted.WriteString("(unknown)")
		default:
			formatted.WriteRune(r)
		}
	}
	return formatted.String()
}

// QuoteBarePlaceholders converts each placeholder outside a JSON string, as in `"cpu": ${var.cpu}`, to a JSON string.
func QuoteBarePlaceholders(json string) string {
	if !HasPlaceholder(json) {
		return json
	}
	var quoted strings.Builder
	inString, escaped := false, false
	for _, r := range json {
		if IsPlaceholder(r) && !inString {
			quoted.WriteString(`"` + EraseReferences(string(r)) + `"`)
			continue
		}
		quoted.WriteRune(r)
		if r == '"' && !escaped {
			inString = !inString
		}
		escaped = inString && r == '\\' && !escaped
	}
	return quoted.String()
}
