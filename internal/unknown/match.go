package unknown

import "strings"

type tokenKind uint8

const (
	literalCharacter tokenKind = iota
	unknownCharacter
	unknownSequence
	characterWildcard
	sequenceWildcard
)

// token is a character, a wildcard or unknown text.
type token struct {
	kind tokenKind
	// character is the identity of unknown text, or 0 if it has none.
	character rune
	// offset and symbolLength locate an unknownCharacter within its symbol.
	offset, symbolLength int
	isGenerated          bool
	excludesColon        bool
}

// tokenize splits text into tokens. If isPattern is true, it recognizes wildcards and IAM policy variables.
func tokenize(text Text, isPattern bool) []token {
	tokens := make([]token, 0, len(text))
	for runes := []rune(text); len(runes) > 0; runes = runes[1:] {
		switch r := runes[0]; {
		case isMarker(r) && len(runes) > 1:
			runes = runes[1:]
			tokens = appendSymbol(tokens, r, runes[0])
		case IsReference(r):
			tokens = append(tokens, token{kind: unknownSequence, character: r})
		case IsPlaceholder(r):
			tokens = append(tokens, token{kind: unknownSequence})
		case isPattern && r == '$' && strings.HasPrefix(string(runes), "${") && strings.Contains(string(runes), "}"): // a policy variable
			for runes[0] != '}' {
				runes = runes[1:]
			}
			tokens = append(tokens, token{kind: unknownSequence})
		case isPattern && r == '*':
			tokens = append(tokens, token{kind: sequenceWildcard})
		case isPattern && r == '?':
			tokens = append(tokens, token{kind: characterWildcard})
		default:
			tokens = append(tokens, token{character: r})
		}
	}
	return tokens
}

func appendSymbol(tokens []token, marker, identity rune) []token {
	length := int(marker & markerLengthMask)
	if length == 0 {
		return append(tokens, token{kind: unknownSequence, character: identity, excludesColon: true})
	}
	for offset := range length {
		tokens = append(tokens, token{unknownCharacter, identity, offset, length, marker >= generatedMarker, true})
	}
	return tokens
}

func matchTokens(pattern, text []token) Truth {
	switch {
	case canAlign(pattern, text, func(t token) bool { return t.kind == sequenceWildcard }, alwaysMatches):
		return Yes
	case canAlign(pattern, text, func(t token) bool { return t.kind == sequenceWildcard || t.kind == unknownSequence }, mayMatch):
		return Maybe
	}
	return No
}

func alwaysMatches(pattern, text token) bool {
	if pattern.kind == characterWildcard {
		return text.kind != unknownSequence
	}
	return pattern == text && (pattern.kind == literalCharacter || pattern.character != 0)
}

func mayMatch(pattern, text token) bool {
	switch {
	case pattern.kind == literalCharacter && text.kind == literalCharacter:
		return pattern.character == text.character
	case pattern.isGenerated && text.isGenerated && pattern.offset == 0 && text.offset == 0 && pattern.symbolLength == text.symbolLength:
		return pattern.character == text.character
	}
	return pattern.canContain(text) && text.canContain(pattern)
}

// canContain returns false if t is a part of a symbol and other is a colon.
func (t token) canContain(other token) bool {
	return !t.excludesColon || other.kind != literalCharacter || other.character != ':'
}

// canAlign reports whether pattern and text have an alignment. A token for which isVariableLength is true consumes any
// number of the other sequence's tokens. Any other pair must satisfy matches.
func canAlign(pattern, text []token, isVariableLength func(token) bool, matches func(pattern, text token) bool) bool {
	// row[j] is true if pattern[:i] aligns with text[:j].
	row, nextRow := make([]bool, len(text)+1), make([]bool, len(text)+1)
	row[0] = true
	for i := 0; ; i++ {
		for j, textToken := range text {
			if row[j] && (isVariableLength(textToken) || i < len(pattern) && isVariableLength(pattern[i]) && pattern[i].canContain(textToken)) {
				row[j+1] = true
			}
		}
		if i == len(pattern) {
			return row[len(text)]
		}
		clear(nextRow)
		hasAlignment := false
		for j, isAligned := range row {
			if !isAligned {
				continue
			}
			if hasAlignment = true; isVariableLength(pattern[i]) || j < len(text) && isVariableLength(text[j]) && text[j].canContain(pattern[i]) {
				nextRow[j] = true
			}
			if j < len(text) && matches(pattern[i], text[j]) {
				nextRow[j+1] = true
			}
		}
		if !hasAlignment {
			return false
		}
		row, nextRow = nextRow, row
	}
}
