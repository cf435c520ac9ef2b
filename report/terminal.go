package report

import (
	"bytes"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"ecsaudit/scanner/result"
)

const (
	minTerminalWidth = 40
	// maxParagraphWidth keeps paragraphs readable on a very wide terminal.
	maxParagraphWidth = 140
)

// ansiStyle holds the parameters of an ANSI SGR escape sequence.
type ansiStyle string

const (
	normal ansiStyle = ""
	bold   ansiStyle = "1"
	faint  ansiStyle = "2"
	red    ansiStyle = "1;31"
	green  ansiStyle = "1;32"
	yellow ansiStyle = "1;33"
	cyan   ansiStyle = "36"
)

var levelStyles = map[result.Level]ansiStyle{result.Error: red, result.Warning: yellow, result.Note: cyan}

// terminalWriter lays out text for a terminal. Its layout methods escape control characters and wrap at width.
type terminalWriter struct {
	out   *bytes.Buffer
	width int
	color bool
}

func newTerminalWriter(out *bytes.Buffer, style Style) terminalWriter {
	return terminalWriter{out, max(style.Width, minTerminalWidth), style.Color}
}

// span is text in one style.
type span struct {
	text  string
	style ansiStyle
}

func (w terminalWriter) applyStyle(text string, style ansiStyle) string {
	if !w.color || style == normal {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

func (w terminalWriter) writeNewline() { w.out.WriteByte('\n') }

func (w terminalWriter) writeLine(indent int, line string) {
	w.out.WriteString(strings.Repeat(" ", indent))
	w.out.WriteString(escapeCommandPrefix(line))
	w.writeNewline()
}

// writeRow writes spans on one line. A span that does not fit continues on the next line, at hangingIndent.
func (w terminalWriter) writeRow(indent, hangingIndent int, spans ...span) {
	line, usedWidth := "", 0
	for _, next := range spans {
		text := EscapeControls(next.text)
		if line != "" && indent+usedWidth+2+measureWidth(text) > w.width {
			w.writeLine(indent, line)
			line, usedWidth, indent = "", 0, hangingIndent
		}
		if line != "" {
			line, usedWidth = line+"  ", usedWidth+2
		}
		for indent+measureWidth(text) > w.width {
			var head string
			head, text = splitAtWidth(text, w.width-indent)
			w.writeLine(indent, w.applyStyle(head, next.style))
			indent = hangingIndent
		}
		line, usedWidth = line+w.applyStyle(text, next.style), usedWidth+measureWidth(text)
	}
	w.writeLine(indent, line)
}

// writeParagraph wraps text. label precedes the first line, and the other lines align with the start of text.
func (w terminalWriter) writeParagraph(indent int, label span, text string, style ansiStyle) {
	hangingIndent := indent
	if label.text != "" {
		hangingIndent += measureWidth(label.text) + 1
	}
	for i, line := range wrapText(EscapeControls(text), min(w.width, maxParagraphWidth)-hangingIndent) {
		if i == 0 && label.text != "" {
			w.writeLine(indent, w.applyStyle(label.text, label.style)+" "+w.applyStyle(line, style))
		} else {
			w.writeLine(hangingIndent, w.applyStyle(line, style))
		}
	}
}

// writeGrid draws a table. If it exceeds the width, the widest columns wrap.
func (w terminalWriter) writeGrid(indent int, header []string, rows [][]string) error {
	const gap = 3
	contentWidths := make([]int, len(header))
	for _, row := range append(rows, header) {
		for i := range row {
			row[i] = EscapeControls(row[i])
			contentWidths[i] = max(contentWidths[i], measureWidth(row[i]))
		}
	}
	limit := findColumnLimit(contentWidths, w.width-indent-gap*(len(header)-1)-2)

	var rendered bytes.Buffer
	table := tablewriter.NewTable(&rendered,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{Borders: tw.BorderNone})),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAlignment(tw.AlignLeft),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone), tablewriter.WithRowAutoWrap(tw.WrapNone))
	table.Header(header)
	for _, row := range rows {
		for i := range row {
			row[i] = strings.Join(wrapText(row[i], limit), "\n")
		}
		if err := table.Append(row); err != nil {
			return err
		}
	}
	if err := table.Render(); err != nil {
		return err
	}
	for i, line := range strings.Split(strings.TrimRight(rendered.String(), "\n"), "\n") {
		if line = strings.TrimRight(line, " "); i < 2 { // the header and its separator
			line = w.applyStyle(line, faint)
		}
		w.writeLine(indent, line)
	}
	return nil
}

// findColumnLimit returns the largest column width at which the sum of contentWidths, each capped to it, is at most available.
func findColumnLimit(contentWidths []int, available int) int {
	limit := available
	for ; limit > 1; limit-- {
		total := 0
		for _, columnWidth := range contentWidths {
			total += min(columnWidth, limit)
		}
		if total <= available {
			break
		}
	}
	return limit
}

func measureWidth(text string) int {
	for i := range len(text) {
		if text[i] > '~' {
			return twwidth.WidthNoCache(text)
		}
	}
	return len(text)
}

// wrapText wraps text greedily at limit columns. Unlike tablewriter, it splits a word that exceeds limit, such as an ARN.
func wrapText(text string, limit int) []string {
	var lines []string
	line := ""
	for word := range strings.SplitSeq(text, " ") {
		if line != "" && measureWidth(line)+1+measureWidth(word) <= limit {
			line += " " + word
			continue
		}
		if line != "" {
			lines = append(lines, line)
		}
		for line = word; len(line) > limit; {
			var head string
			if head, line = splitAtWidth(line, limit); line == "" {
				line = head
				break
			}
			lines = append(lines, head)
		}
	}
	return append(lines, line)
}

// splitAtWidth splits text at limit columns, or after the last separator if that is in the second half of head.
func splitAtWidth(text string, limit int) (head, rest string) {
	usedWidth, separator := 0, 0
	for i, r := range text {
		if usedWidth += measureWidth(string(r)); usedWidth > limit && i > 0 {
			if separator > i/2 {
				i = separator
			}
			return text[:i], text[i:]
		}
		if r == '/' || r == '.' || r == ':' {
			separator = i + 1
		}
	}
	return text, ""
}

// writeCode writes text without wrapping or truncation, so that it can be copied.
func (w terminalWriter) writeCode(indent int, text string) {
	for _, line := range escapeLines(text) {
		if line == "" {
			w.writeNewline()
		} else {
			w.writeLine(indent, w.applyStyle(line, cyan))
		}
	}
}

// writeColumns writes one aligned line per row. If they exceed the width, it truncates the widest middle columns first, then the first and last columns.
func (w terminalWriter) writeColumns(rows [][]span) {
	const gap, minCellWidth, minLastWidth = 2, 10, 22
	widths := make([]int, len(rows[0]))
	last, excess := len(widths)-1, gap*(len(widths)-1)-w.width
	for i := range widths {
		for _, row := range rows {
			row[i].text = EscapeControls(row[i].text)
			widths[i] = max(widths[i], measureWidth(row[i].text))
		}
		excess += widths[i]
	}
	shrink := func(columns []int, minWidth int) {
		for ; excess > 0 && slices.Max(columns) > minWidth; excess-- {
			columns[slices.Index(columns, slices.Max(columns))]--
		}
	}
	shrink(widths[1:last], minCellWidth)
	shrink(widths[:1], w.width/3)
	shrink(widths[last:], minLastWidth)
	shrink(widths[:1], minCellWidth)
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			text := truncateMiddle(cell.text, widths[i])
			if i == last && text != cell.text { // rule ids differ at their start
				text = string([]rune(cell.text)[:widths[i]-1]) + "…"
			}
			line.WriteString(w.applyStyle(text, cell.style) + strings.Repeat(" ", widths[i]-measureWidth(text)+gap))
		}
		w.writeLine(0, strings.TrimRight(line.String(), " "))
	}
}

// truncateMiddle shortens text to limit columns. It keeps both ends, because names often differ only in their suffix.
func truncateMiddle(text string, limit int) string {
	runes := []rune(text)
	for runeCount := min(len(runes), limit) - 1; measureWidth(text) > limit; runeCount-- {
		text = string(runes[:runeCount-runeCount/2]) + "…" + string(runes[len(runes)-runeCount/2:])
	}
	return text
}
