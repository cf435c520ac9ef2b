package report

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"ecsaudit/scanner/result"
)

func renderJSON(out *bytes.Buffer, audit *result.Report, style Style) error {
	const bytesPerEntry = 500 // preallocate: a report can have tens of thousands of entries
	out.Grow(bytesPerEntry * (len(audit.Skipped) + len(audit.Services) + 2*len(audit.Findings)))
	versioned := *audit
	versioned.Run.Version = style.Version
	return WriteJSON(out, &versioned)
}

// WriteJSON writes an indented document that is safe to print to a terminal or a CI log.
func WriteJSON(out *bytes.Buffer, value any) error {
	start := out.Len()
	if err := json.MarshalWrite(out, value, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	// The encoder escapes C0 control characters. Other unsafe characters occur only inside strings, where a \u escape is equivalent.
	encoded := out.Bytes()[start:]
	if first := slices.IndexFunc(encoded, func(c byte) bool { return c > '~' || c == '#' }); first >= 0 {
		rest := strings.ReplaceAll(string(encoded[first:]), legacyCommandPrefix, `\u0023\u0023`)
		out.Truncate(start + first)
		for {
			index := strings.IndexFunc(rest, func(r rune) bool { return r > '~' && isUnsafeRune(r) })
			if index < 0 {
				break
			}
			r, size := utf8.DecodeRuneInString(rest[index:])
			fmt.Fprintf(out, `%s\u%04x`, rest[:index], r)
			rest = rest[index+size:]
		}
		out.WriteString(rest)
	}
	return out.WriteByte('\n')
}
