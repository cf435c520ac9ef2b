package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json/v2"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ecsaudit/scanner/internal/taskdef"
)

const (
	// maxEscapeDepth is the number of nested encodings that normalize decodes.
	maxEscapeDepth = 4
	// minTruncatedLength is the minimum length of a string that ECS may have truncated. Its lowest limit is 255 characters.
	minTruncatedLength = 250
)

var (
	// escapeSequence matches one escape of Go, JSON, a shell, a URL or HTML. Nested quoting repeats the backslash.
	escapeSequence      = regexp.MustCompile(`(?:\\+u[[:xdigit:]]{4})+|\\+(?:U[[:xdigit:]]{8}|x[[:xdigit:]]{2}|[0-3][0-7]{2}|[abfnrtv])|%[[:xdigit:]]{2}|&#?\w{2,8};`)
	backslashRunPattern = regexp.MustCompile(`\\+`)
	// truncationAfter matches what follows a truncated value: the escapes of an incomplete character, and then an ellipsis, a quote or the end.
	truncationAfter  = regexp.MustCompile(`^(?:\\+\w{0,8}|%\w{0,2}|&#?\w*|\x{FFFD}){0,4}(?:( ?[(\[]?(?:\.\.\.|…))|\\*["']|$)`)
	truncationBefore = regexp.MustCompile(`(?:\.\.\.|…)[)\]]? ?$`)
)

// span is a range of bytes.
type span struct{ start, end int }

// normalizedText is a text, and for each of its bytes the range of the original text that it came from.
type normalizedText struct {
	text    []byte
	origins []span
}

func (n *normalizedText) appendText(text string, origin span) {
	n.text = append(n.text, text...)
	for range len(text) {
		n.origins = append(n.origins, origin)
	}
}

// getOrigin returns the range of the original text for the non-empty range text[start:end].
func (n *normalizedText) getOrigin(start, end int) span {
	return span{n.origins[start].start, n.origins[end-1].end}
}

// normalizeText returns text with up to depth levels of escapes decoded, in lower case, without quotes and backslashes,
// and with one space for each run of white space. The result is the same however a value was quoted.
func normalizeText(text string, depth int) normalizedText {
	decoded := normalizedText{[]byte(text), make([]span, len(text))}
	for i := range len(text) {
		decoded.origins[i] = span{i, i + 1}
	}
	for range depth {
		decoded = decoded.decodeEscapes()
	}
	var folded normalizedText
	for i, character := range string(decoded.text) {
		origin := decoded.getOrigin(i, min(i+len(string(character)), len(decoded.text)))
		switch {
		case strings.ContainsRune(`\"'`, character):
		case !unicode.IsSpace(character) && character != '+': // a URL's query has + for a space
			folded.appendText(string(unicode.ToLower(unicode.ToUpper(character))), origin)
		case len(folded.text) > 0 && folded.text[len(folded.text)-1] != ' ':
			folded.appendText(" ", origin)
		}
	}
	return folded
}

func (n *normalizedText) decodeEscapes() (decoded normalizedText) {
	offset := 0
	for _, match := range escapeSequence.FindAllIndex(n.text, -1) {
		decoded.text, decoded.origins = append(decoded.text, n.text[offset:match[0]]...), append(decoded.origins, n.origins[offset:match[0]]...)
		decoded.appendText(decodeEscape(string(n.text[match[0]:match[1]])), n.getOrigin(match[0], match[1]))
		offset = match[1]
	}
	return normalizedText{append(decoded.text, n.text[offset:]...), append(decoded.origins, n.origins[offset:]...)}
}

// decodeEscape decodes a match of escapeSequence, or returns it unchanged if it is invalid.
func decodeEscape(sequence string) string {
	if sequence[0] == '&' {
		return html.UnescapeString(sequence)
	}
	literal := `"` + backslashRunPattern.ReplaceAllLiteralString(strings.Replace(sequence, "%", `\x`, 1), `\`) + `"`
	decoded, err := strconv.Unquote(literal)
	if err != nil && json.Unmarshal([]byte(literal), &decoded) != nil { // only JSON has surrogate pairs
		return sequence
	}
	return decoded
}

// secretPattern is one value to find in free text.
type secretPattern struct {
	text string
	// normalized is true if text is searched for in the normalized text, and false if in the original.
	normalized bool
	// wholeWord is true if a match must not be a part of a longer word.
	wholeWord bool
	// quoted is true if a match must be all the text between two quotation marks.
	quoted bool
}

// matcher finds secret values in free text: verbatim, quoted, escaped, in another case, in Base64 or truncated.
type matcher struct {
	patterns map[secretPattern]bool
	// publicNames never match as the prefix or suffix of a truncated secret.
	publicNames []string
}

// addSecret registers secret. If verbatimOnly is true, only its exact text matches.
func (m *matcher) addSecret(secret string, wholeWord, verbatimOnly bool) {
	if len(secret) < minCredentialLength {
		return
	}
	m.patterns[secretPattern{text: secret, wholeWord: wholeWord}] = true
	if len(secret) >= minValueLength {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			m.patterns[secretPattern{text: encoding.EncodeToString([]byte(secret))}] = true
		}
	}
	for _, depth := range []int{0, maxEscapeDepth} {
		if text := strings.TrimSpace(string(normalizeText(secret, depth).text)); !verbatimOnly && len(text) >= minCredentialLength {
			m.patterns[secretPattern{text: text, normalized: true, wholeWord: wholeWord}] = true
		}
	}
}

// redactText replaces each match in text. Overlapping matches are replaced together.
func (m *matcher) redactText(text string) string {
	if len(m.patterns) == 0 {
		return text
	}
	// The text next to a secret can form an escape with it, so the undecoded form is searched too.
	forms := []normalizedText{normalizeText(text, 0)}
	if escapeSequence.MatchString(text) {
		forms = append(forms, normalizeText(text, maxEscapeDepth))
	}
	var matches []span
	for pattern := range m.patterns {
		if !pattern.normalized {
			matches = append(matches, pattern.findAll(text)...)
			continue
		}
		for _, form := range forms {
			for _, match := range slices.Concat(pattern.findAll(string(form.text)), m.findTruncated(pattern.text, form, text)) {
				matches = append(matches, form.getOrigin(match.start, match.end))
			}
		}
	}
	slices.SortFunc(matches, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var redacted strings.Builder
	offset := 0
	for i, match := range matches {
		if i == 0 || match.start > offset {
			redacted.WriteString(text[offset:match.start] + taskdef.RedactedValue)
		}
		offset = max(offset, match.end)
	}
	return redacted.String() + text[offset:]
}

func (p secretPattern) findAll(text string) (matches []span) {
	splitsWord := func(index int) bool { return index > 0 && isWordByte(text, index-1) && isWordByte(text, index) }
	for offset := 0; ; offset++ {
		index := strings.Index(text[offset:], p.text)
		if index < 0 {
			return matches
		}
		offset += index
		if end := offset + len(p.text); (!p.wholeWord || !splitsWord(offset) && !splitsWord(end)) && (!p.quoted || isQuoted(text, offset, end)) {
			matches = append(matches, span{offset, end})
		}
	}
}

// isQuoted reports whether text[start:end] is enclosed in quotation marks, which may be escaped.
func isQuoted(text string, start, end int) bool {
	const quotes = "\"'`"
	return start > 0 && strings.ContainsAny(text[start-1:start], quotes) && strings.IndexAny(strings.TrimLeft(text[end:], `\`), quotes) == 0
}

// findTruncated returns the ranges of form that hold a prefix or a suffix of secret, at a point where original was cut.
func (m *matcher) findTruncated(secret string, form normalizedText, original string) (matches []span) {
	text := string(form.text)
	for _, match := range (secretPattern{text: secret[:minCredentialLength]}).findAll(text) {
		for match.end < min(len(text), match.start+len(secret)) && text[match.end] == secret[match.end-match.start] {
			match.end++
		}
		rest := original[form.origins[match.end-1].end:]
		if marker := truncationAfter.FindStringSubmatch(rest); marker != nil {
			certain := marker[1] != "" || rest == "" && len(original) >= minTruncatedLength
			if certain || match.end-match.start >= minValueLength {
				matches = append(matches, match)
			}
		}
	}
	for _, match := range (secretPattern{text: secret[len(secret)-minCredentialLength:]}).findAll(text) {
		for match.start > max(0, match.end-len(secret)) && text[match.start-1] == secret[len(secret)-(match.end-match.start)-1] {
			match.start--
		}
		if truncationBefore.MatchString(original[:form.origins[match.start].start]) {
			matches = append(matches, match)
		}
	}
	return slices.DeleteFunc(matches, func(match span) bool { return slices.Contains(m.publicNames, text[match.start:match.end]) })
}
