package report

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isUnsafeRune reports whether a terminal, an editor or an XML parser would interpret r instead of displaying it.
func isUnsafeRune(r rune) bool {
	return r < ' ' || r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) ||
		r == '\u2028' || r == '\u2029' || r == '\ufffe' || r == '\uffff' || r == utf8.RuneError)
}

// legacyCommandPrefix starts a workflow command at any position in a line of a GitHub or Azure log.
const legacyCommandPrefix = "##"

// EscapeControls returns untrusted text as one line, with escape sequences for control characters and legacyCommandPrefix.
func EscapeControls(text string) string {
	if !strings.ContainsFunc(text, isUnsafeRune) && !strings.Contains(text, legacyCommandPrefix) {
		return text
	}
	var escaped strings.Builder
	previous := ' '
	for _, r := range text {
		switch {
		case isUnsafeRune(r):
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		case r == '#' && previous == '#':
			escaped.WriteString(`\#`)
		default:
			escaped.WriteRune(r)
		}
		previous = r
	}
	return escaped.String()
}

// EscapeLogLine is EscapeControls for a complete log line. It also escapes a leading "::", which starts a workflow command.
func EscapeLogLine(text string) string { return escapeCommandPrefix(EscapeControls(text)) }

func escapeCommandPrefix(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		return strings.Replace(line, "::", `\::`, 1)
	}
	return line
}

// escapeLines splits text into lines and escapes their control characters, except tabs.
func escapeLines(text string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(text, "\r\n")) {
		parts := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i := range parts {
			parts[i] = EscapeControls(parts[i])
		}
		lines = append(lines, escapeCommandPrefix(strings.Join(parts, "\t")))
	}
	return lines
}
