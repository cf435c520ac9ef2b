package config

import "strings"

// Match reports whether text matches pattern, in which * matches any string. No other character is special, because addresses contain the brackets and
// dots that glob libraries interpret.
func Match(pattern, text string) bool {
	first, rest, hasWildcard := strings.Cut(pattern, "*")
	if !hasWildcard {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, first)
	parts := strings.Split(rest, "*")
	for _, part := range parts[:len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}
