package report

import (
	"fmt"
	"strings"

	"ecsaudit/scanner/result"
)

func (t tableRenderer) writeChanges() {
	if !t.audit.Planned {
		return
	}
	if counts := formatChangeCounts(t.audit); len(t.audit.Changes) == 0 {
		t.writeParagraph(0, span{changesHeading + ":", bold}, counts, normal)
	} else {
		t.writeRow(0, 0, span{changesHeading, bold})
		if counts != "" {
			t.writeParagraph(findingIndent, span{}, counts, faint)
		}
	}
	t.writeChangeList(t.audit.Changes)
	if len(t.audit.Related) > 0 {
		t.writeRow(0, 0, span{relatedHeading, bold})
		t.writeChangeList(t.audit.Related)
	}
}

// writeChangeList prints each description beside its names if they fit the name column, and below them otherwise.
func (t tableRenderer) writeChangeList(changes []result.Change) {
	const maxNameWidth, minTextWidth = 28, 52
	rows := buildChangeRows(changes, t.style.Verbose)
	listed, _ := limitList(rows, maxChangeRows, t.style.Verbose)
	actionColumn, nameColumn := len("warning")+1, 0
	for _, row := range listed {
		actionColumn = max(actionColumn, len(row.formatAction())+1)
	}
	start := findingIndent + actionColumn + 1
	for _, row := range listed {
		if names := measureWidth(EscapeControls(strings.Join(row.names, ", "))); names <= min(maxNameWidth, t.width-start-2-minTextWidth) {
			nameColumn = max(nameColumn, names)
		}
	}
	for _, row := range listed {
		action := span{fmt.Sprintf("%-*s", actionColumn, row.formatAction()), actionStyles[row.firstChange.Action]}
		names, indent := formatNameList(row.names, t.style.Verbose), start+nameColumn+2
		var text []span
		for _, line := range row.lines {
			text = append(text, span{line, normal})
		}
		if notes := row.firstChange.Notes; len(notes) > 0 {
			text = append(text, span{strings.Join(notes, " "), faint})
		}
		if padding := nameColumn - measureWidth(EscapeControls(names)); padding >= 0 && len(text) > 0 {
			wrapped := wrapText(EscapeControls(text[0].text), min(t.width, maxParagraphWidth)-indent)
			t.writeLine(findingIndent, t.applyStyle(action.text, action.style)+" "+t.applyStyle(EscapeControls(names), bold)+strings.Repeat(" ", padding+2)+t.applyStyle(wrapped[0], text[0].style))
			for _, line := range wrapped[1:] {
				t.writeLine(indent, t.applyStyle(line, text[0].style))
			}
			text = text[1:]
		} else {
			t.writeParagraph(findingIndent, action, names, bold)
		}
		for _, line := range text {
			t.writeParagraph(indent, span{}, line.text, line.style)
		}
	}
	if omittedCount := countNames(rows[len(listed):]); omittedCount > 0 {
		t.writeParagraph(findingIndent, span{}, formatVerboseHint(omittedCount), faint)
	}
	t.writeNewline()
}

func formatNameList(names []string, verbose bool) string {
	if listed, omittedCount := limitList(names, maxNamesPerRow, verbose); omittedCount > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(listed, ", "), omittedCount)
	}
	return strings.Join(names, ", ")
}
