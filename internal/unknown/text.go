package unknown

import "strings"

// Text is a string that may contain placeholders and symbols. The == operator compares only the encodings: to compare
// the values, use a method that returns Truth.
type Text string

// ToTexts converts each element of values.
func ToTexts[S ~string](values []S) (texts []Text) {
	for _, value := range values {
		texts = append(texts, Text(value))
	}
	return texts
}

// IsKnown reports whether t has no placeholder and no symbol.
func (t Text) IsKnown() bool { return !strings.ContainsFunc(string(t), startsUnknownPart) }

// HasPlaceholder reports whether t has a part about which nothing is known.
func (t Text) HasPlaceholder() bool { return HasPlaceholder(string(t)) }

// IsTraceable reports whether every placeholder in t identifies its source.
func (t Text) IsTraceable() bool { return IsTraceable(string(t)) }

// IsSymbolic reports whether t has unknown parts, and all of them are symbols.
func (t Text) IsSymbolic() bool { return !t.IsKnown() && !t.HasPlaceholder() }

// HasNameSymbol reports whether t contains a result of NewNameSymbol.
func (t Text) HasNameSymbol() bool { return strings.ContainsFunc(string(t), isNameMarker) }

// Equals compares t and other as identifiers: a symbol equals only itself, because a new resource never has the id of
// another. The result is Maybe if either has a placeholder, unless both are the same traceable text.
func (t Text) Equals(other Text) Truth {
	if t == other && t.IsTraceable() || !t.HasPlaceholder() && !other.HasPlaceholder() {
		return FromBool(t == other)
	}
	return Maybe
}

// MatchesLiteral compares t and literal character by character, so a symbol may equal known text of its length.
func (t Text) MatchesLiteral(literal Text) Truth {
	if t.IsKnown() && literal.IsKnown() {
		return FromBool(t == literal)
	}
	return matchTokens(tokenize(literal, false), tokenize(t, false))
}

// MatchesPattern matches t against a pattern with IAM's wildcards and policy variables. The result is Yes if t matches
// for all values of the unknown parts of both, and No if it matches for none.
func (t Text) MatchesPattern(pattern Text) Truth {
	if pattern == "*" {
		return Yes
	}
	if pattern.IsKnown() && t.IsKnown() && !strings.ContainsAny(string(pattern), "*?$") {
		return FromBool(pattern == t)
	}
	return matchTokens(tokenize(pattern, true), tokenize(t, false))
}

// MayEqual returns false if the known prefixes or the known suffixes of t and other are incompatible.
func (t Text) MayEqual(other Text) bool {
	prefix, suffix := t.SplitKnownAffixes()
	otherPrefix, otherSuffix := other.SplitKnownAffixes()
	return (strings.HasPrefix(prefix, otherPrefix) || strings.HasPrefix(otherPrefix, prefix)) &&
		(strings.HasSuffix(suffix, otherSuffix) || strings.HasSuffix(otherSuffix, suffix))
}

// SplitKnownAffixes returns the text before the first unknown part of t, and the text after the last.
func (t Text) SplitKnownAffixes() (prefix, suffix string) {
	text := string(t)
	firstIndex := strings.IndexFunc(text, startsUnknownPart)
	if firstIndex < 0 {
		return text, text
	}
	tail := []rune(text[strings.LastIndexFunc(text, startsUnknownPart):])
	if isMarker(tail[0]) && len(tail) > 1 {
		tail = tail[1:]
	}
	return text[:firstIndex], string(tail[1:])
}

// HasPrefix reports whether the encoding of t starts with prefix.
func (t Text) HasPrefix(prefix string) bool { return strings.HasPrefix(string(t), prefix) }

// TrimPrefix returns t without prefix.
func (t Text) TrimPrefix(prefix string) Text { return Text(strings.TrimPrefix(string(t), prefix)) }

// Cut splits t at the first separator in its known parts, as strings.Cut does.
func (t Text) Cut(separator string) (before, after Text, found bool) {
	prefix, suffix, found := strings.Cut(string(t), separator)
	return Text(prefix), Text(suffix), found
}

// LastSegment returns the text after the last slash in the known parts of t, or all of t if there is none.
func (t Text) LastSegment() Text { return t[strings.LastIndexByte(string(t), '/')+1:] }

// FormatPattern returns an IAM resource pattern that matches every possible value of t.
func (t Text) FormatPattern() string {
	const maxExactLength = 6 // a longer symbol becomes "*"
	if t.IsKnown() {
		return string(t)
	}
	var pattern strings.Builder
	for _, token := range tokenize(t, false) {
		switch {
		case token.kind == literalCharacter:
			pattern.WriteRune(token.character)
		case token.kind == unknownCharacter && token.isGenerated && token.symbolLength <= maxExactLength:
			pattern.WriteByte('?')
		case !strings.HasSuffix(pattern.String(), "*"):
			pattern.WriteByte('*')
		}
	}
	return pattern.String()
}
