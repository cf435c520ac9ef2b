package report

import (
	"bytes"
	"fmt"
	"strings"

	"ecsaudit/scanner/result"
)

var (
	commandDataEscaper     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandPropertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	commandNames           = map[result.Level]string{result.Error: "error", result.Warning: "warning", result.Note: "notice"}
)

// renderGitHub writes workflow commands. GitHub displays only the first ten annotations of each level, so the summary and the problems come first.
func renderGitHub(out *bytes.Buffer, audit *result.Report, style Style) error {
	writeRunAnnotation := func(level result.Level, text string) {
		fmt.Fprintf(out, "::%s title=ecsaudit::%s\n", commandNames[level], commandDataEscaper.Replace(EscapeControls(text)))
	}
	writeRunAnnotation(result.Note, FormatSummary(audit))
	for _, problem := range audit.Problems {
		writeRunAnnotation(result.Error, "Incomplete: "+problem)
	}
	for _, finding := range sortByLevel(selectVisibleFindings(audit, style)) {
		fmt.Fprintf(out, "::%s file=%s,line=%d,title=%s::%s\n", commandNames[finding.Level],
			commandPropertyEscaper.Replace(EscapeControls(finding.Location.File)), finding.Location.Line,
			commandPropertyEscaper.Replace(EscapeControls(finding.Rule)), commandDataEscaper.Replace(strings.Join(formatPlainLines(finding), "\n")))
	}
	for _, notice := range audit.Notices {
		writeRunAnnotation(result.Note, notice)
	}
	return nil
}
