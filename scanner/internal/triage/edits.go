package triage

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"ecsaudit/internal/policy"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/result"
)

// buildEdit finds the columns of the literal that ruleFinding replaces. It reads the file on disk, because a tool will modify those bytes, and returns
// nil unless there is exactly one match.
func buildEdit(ruleFinding *policy.RuleFinding, position resource.Position, path string) *result.Edit {
	if ruleFinding.Edit.From == "" || !position.IsLiteral && !position.IsUniqueKey {
		return nil
	}
	line, readable := readLine(position.File, position.Line)
	if !readable || position.InProject {
		return nil
	}
	from, argument := regexp.QuoteMeta(ruleFinding.Edit.From), regexp.QuoteMeta(path[strings.LastIndex(path, ".")+1:])
	literal := `^\s*` + argument + `\s*=\s*"?(` + from + `)"?\s*(?:$|#|//)`
	switch {
	case position.IsUniqueKey:
		literal = `(?:^|[\s{,"])(` + from + `)"?\s*[:=]`
	case strings.Count(line, ruleFinding.Edit.From) == 1: // under another name, as in a variable
		literal = `(?:^|[{,])\s*"?[\w-]+"?\s*[=:]\s*"?(` + from + `)"?\s*(?:$|#|//|[,}])`
	}
	matches := regexp.MustCompile(literal).FindAllStringSubmatchIndex(line, 2)
	if len(matches) != 1 {
		return nil
	}
	column := func(offset int) int { return 1 + len(utf16.Encode([]rune(line[:offset]))) }
	return &result.Edit{StartColumn: column(matches[0][2]), EndColumn: column(matches[0][3]), Text: ruleFinding.Edit.To}
}

// readLine returns a line of a UTF-8 file. Tools disagree on whether a byte order mark takes a column, so a line with one is not readable.
func readLine(file string, number int) (line string, readable bool) {
	content, err := os.ReadFile(file) // it has been read before, within a limit on its size
	if err != nil || !utf8.Valid(content) {
		return "", false
	}
	for text := range bytes.Lines(content) {
		if number--; number == 0 {
			return string(text), !bytes.HasPrefix(text, []byte("\uFEFF"))
		}
	}
	return "", false
}
