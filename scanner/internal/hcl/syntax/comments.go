package syntax

import (
	"bytes"
	"regexp"
)

var heredocHeader = regexp.MustCompile(`^<<-?(\S+)\r?\n`)

// maskComments returns a copy of text in which every comment byte is a space. It does not use HCL's lexer, which is a large
// part of the cost that parseBlocksLazily avoids.
func maskComments(text []byte) []byte {
	code := bytes.Clone(text)
	var braceDepths []int // one for each open interpolation
	for i := 0; i < len(code); i++ {
		top := len(braceDepths) - 1
		switch c := code[i]; {
		case c == '"', c == '}' && top >= 0 && braceDepths[top] == 0:
			if c == '}' {
				braceDepths = braceDepths[:top]
			}
			length, opensInterpolation := scanLiteral(code[i+1:])
			if i += length; opensInterpolation {
				braceDepths = append(braceDepths, 0)
			}
		case c == '{' && top >= 0:
			braceDepths[top]++
		case c == '}' && top >= 0:
			braceDepths[top]--
		case c == '<':
			i += scanHeredoc(code[i:])
		case c == '#', c == '/':
			for offset := range scanComment(code[i:]) {
				code[i+offset] = ' '
			}
		}
	}
	return code
}

// scanLiteral returns the length of a quoted string up to and including its closing quote or its next interpolation's opener.
func scanLiteral(text []byte) (length int, opensInterpolation bool) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '"', '\n':
			return i + 1, false
		case '\\':
			i++
		case '$', '%':
			if bytes.HasPrefix(text[i+1:], []byte{c, '{'}) { // an escaped opener
				i += 2
			} else if bytes.HasPrefix(text[i+1:], []byte{'{'}) {
				return i + 2, true
			}
		}
	}
	return len(text), false
}

// scanHeredoc returns the offset of the last byte of the heredoc with which text begins, or zero.
func scanHeredoc(text []byte) int {
	header := heredocHeader.FindSubmatch(text)
	if header == nil {
		return 0
	}
	length := len(header[0])
	for line := range bytes.Lines(text[length:]) {
		if length += len(line); bytes.Equal(bytes.TrimSpace(line), header[1]) {
			break
		}
	}
	return length - 1
}

// scanComment returns the length of the comment with which text begins, without its line break, or zero.
func scanComment(text []byte) int {
	if text[0] == '#' || bytes.HasPrefix(text, []byte("//")) {
		line, _, _ := bytes.Cut(text, []byte("\n"))
		return len(line)
	}
	if rest, hasOpener := bytes.CutPrefix(text, []byte("/*")); hasOpener {
		content, _, _ := bytes.Cut(rest, []byte("*/"))
		return min(len(content)+len("/**/"), len(text))
	}
	return 0
}
