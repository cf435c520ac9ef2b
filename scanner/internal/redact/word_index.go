package redact

import (
	"cmp"
	"slices"
	"strings"
)

// wordIndex finds whole-word occurrences of many texts in one pass. It maps a first word to the texts that start with it, longest first.
type wordIndex map[string][]string

func newWordIndex(texts []string) wordIndex {
	d := wordIndex{}
	for _, text := range sortLongestFirst(texts) {
		d[getFirstWord(text)] = append(d[getFirstWord(text)], text)
	}
	return d
}

func sortLongestFirst(texts []string) []string {
	texts = slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" })
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(texts)
}

// getFirstWord returns the leading letters and digits of text, or its first byte if there are none.
func getFirstWord(text string) string {
	end := 1
	for isWordByte(text, 0) && isWordByte(text, end) {
		end++
	}
	return text[:end]
}

func isWordByte(text string, index int) bool {
	if index >= len(text) {
		return false
	}
	c := text[index]
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// replaceAll replaces each match in text with the result of getReplacement.
func (d wordIndex) replaceAll(text string, getReplacement func(match string) string) string {
	if len(d) == 0 {
		return text
	}
	var replaced strings.Builder
	copiedEnd := 0
	for offset := 0; offset < len(text); {
		word := getFirstWord(text[offset:])
		index := slices.IndexFunc(d[word], func(secret string) bool {
			return strings.HasPrefix(text[offset:], secret) && (!isWordByte(secret, len(secret)-1) || !isWordByte(text, offset+len(secret)))
		})
		if index < 0 {
			offset += len(word)
			continue
		}
		replaced.WriteString(text[copiedEnd:offset] + getReplacement(d[word][index]))
		offset += len(d[word][index])
		copiedEnd = offset
	}
	if copiedEnd == 0 {
		return text
	}
	return replaced.String() + text[copiedEnd:]
}
