package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// WhyFormats lists the formats of the why command: Formats, with renderWhy as the table.
var WhyFormats = append(FormatList{{"table", false, renderWhy}}, Formats[1:]...)

const (
	// These limits keep the output to one screen.
	maxTimelineEvents = 8
	maxEventTextBytes = 170
)

func renderWhy(out *bytes.Buffer, audit *result.Report, style Style) error {
	if audit.Diagnosis == nil { // the service could not be read
		return renderTable(out, audit, style)
	}
	t := newTableRenderer(out, audit, style)
	t.writeServiceHeading(&audit.Services[0])
	findings := selectVisibleFindings(audit, style)
	for _, finding := range findings {
		displayed := *finding
		if failed := audit.Diagnosis.Failed; failed != nil && slices.Equal(displayed.Differences, failed.Differences) {
			displayed.Differences = nil // printed by writeFailedChange
		}
		if logs := audit.Diagnosis.Logs; logs != nil && logs.Command != "" && strings.HasPrefix(displayed.Snippet, "aws logs ") {
			displayed.Snippet = "" // Logs.Command is more specific: it names the log stream
		}
		if displayed.Input == "" {
			displayed.Location = result.Location{} // no input declares the service
		}
		if err := t.writeFindingGroup(findingGroup{&displayed}); err != nil {
			return err
		}
		t.writeNewline()
	}
	t.writeTimeline(audit.Diagnosis.Timeline)
	if err := t.writeFailedChange(audit.Diagnosis.Failed); err != nil {
		return err
	}
	if logs := audit.Diagnosis.Logs; logs != nil {
		t.writeParagraph(0, span{"Logs:", bold}, logs.Description, normal)
		t.writeCode(findingIndent, logs.Command)
		t.writeNewline()
	}
	t.writeFooter()
	return nil
}

// writeServiceHeading writes the cluster, region, account and revisions of service.
func (t tableRenderer) writeServiceHeading(service *result.Service) {
	var scopeParts []string
	if service.Cluster != "" {
		scopeParts = append(scopeParts, "cluster "+service.Cluster)
	}
	scopeParts = slices.DeleteFunc(append(scopeParts, service.Region, service.Account), func(part string) bool { return part == "" })
	spans := []span{{service.Name, bold}, {strings.Join(scopeParts, ", "), normal}}
	if service.Input != "" {
		spans = append(spans, span{service.Resource, faint})
	}
	t.writeRow(0, findingIndent, spans...)

	var sentences []string
	if service.Running != "" {
		sentences = append(sentences, t.describeRunningRevision(service))
	}
	if service.Kind == model.KindScheduledTask {
		sentences = append(sentences, "Schedule: "+cmp.Or(service.Schedule, "on events")+". Its past runs are not checked.")
	}
	if service.Disabled {
		sentences = append(sentences, "It is switched off.")
	}
	if service.Declared != "" && service.Declared != service.Running {
		sentences = append(sentences, "The code declares "+service.Declared+".")
	}
	if len(sentences) > 0 {
		t.writeParagraph(0, span{}, strings.Join(sentences, " "), normal)
	}
	t.writeNewline()
}

func (t tableRenderer) describeRunningRevision(service *result.Service) string {
	revision, age := service.Running, formatAge(t.audit.Run.ReadAt.Sub(service.DeployedAt))
	if len(service.Images) > 0 && service.Images[0].Version != "" {
		revision += " (" + service.Images[0].Container + " " + service.Images[0].Version + ")"
	}
	if service.RunningCount == nil || service.DesiredCount == nil {
		return "Runs " + revision + "."
	}
	tasks := fmt.Sprintf("%d of %s", *service.RunningCount-service.OutgoingCount, formatCount(*service.DesiredCount, "task"))
	switch {
	case service.Outgoing != "":
		return fmt.Sprintf("Is moving to %s, which runs in %s. %s still runs in %d.", revision, tasks, service.Outgoing, service.OutgoingCount)
	case service.DeployedAt.IsZero():
		return fmt.Sprintf("Runs %s in %s.", revision, tasks)
	}
	return fmt.Sprintf("Runs %s in %s, deployed %s.", revision, tasks, age)
}

// truncateEventText removes whole words from the middle of a long text, because AWS puts the cause at the end.
func truncateEventText(text string) string {
	words := strings.Fields(text)
	head, tail := 0, len(words)
	for remaining := maxEventTextBytes / 2; head < tail && remaining >= len(words[head]); head++ {
		remaining -= len(words[head]) + 1
	}
	for remaining := maxEventTextBytes / 2; tail > head && remaining >= len(words[tail-1]); tail-- {
		remaining -= len(words[tail-1]) + 1
	}
	if len(text) <= maxEventTextBytes+maxEventTextBytes/8 || head == tail {
		return text
	}
	return strings.Join(slices.Concat(words[:head], []string{"…"}, words[tail:]), " ")
}

var eventStyles = map[string]ansiStyle{result.TimelineDeployment: cyan, result.TimelineStop: yellow, result.TimelineServiceEvent: faint}

func (t tableRenderer) writeTimeline(events []result.TimelineEvent) {
	if len(events) == 0 {
		return
	}
	title := "(UTC)"
	if omittedCount := len(events) - maxTimelineEvents; omittedCount > 0 && !t.style.Verbose {
		events, title = selectRecentEvents(events), fmt.Sprintf("(UTC; --verbose shows %d more)", omittedCount)
	}
	t.writeParagraph(0, span{"Timeline", bold}, title, faint)
	formatTime := func(at time.Time) string {
		switch readAt := t.audit.Run.ReadAt; {
		case events[0].At.Format(time.DateOnly) == readAt.Format(time.DateOnly) && at.Format(time.DateOnly) == readAt.Format(time.DateOnly):
			return at.Format("15:04")
		case readAt.Sub(at) > 300*24*time.Hour:
			return at.Format(time.DateOnly) + "  "
		}
		return at.Format("Jan 02 15:04")
	}
	column := len(formatTime(events[0].At))
	for _, event := range events {
		text := EscapeControls(event.Text)
		if !t.style.Verbose {
			text = truncateEventText(text)
		}
		if event.Count > 1 {
			text += fmt.Sprintf(" (%d times since %s)", event.Count, strings.TrimSpace(formatTime(event.Since)))
		}
		t.writeParagraph(findingIndent, span{fmt.Sprintf("%*s ", column, formatTime(event.At)), eventStyles[event.Kind]}, text, normal)
	}
	t.writeNewline()
}

// selectRecentEvents returns the last maxTimelineEvents events. If none is a deployment, the latest earlier deployment replaces the first.
func selectRecentEvents(events []result.TimelineEvent) []result.TimelineEvent {
	first := len(events) - maxTimelineEvents
	isDeployment := func(event result.TimelineEvent) bool { return event.Kind == result.TimelineDeployment }
	for _, event := range slices.Backward(events[:first]) {
		if isDeployment(event) && !slices.ContainsFunc(events[first:], isDeployment) {
			return append([]result.TimelineEvent{event}, events[first+1:]...)
		}
	}
	return events[first:]
}

func (t tableRenderer) writeFailedChange(failed *result.FailedChange) error {
	if failed == nil {
		return nil
	}
	t.writeParagraph(0, span{"What changed", bold}, "from "+failed.LastGood+" to "+failed.Revision, normal)
	var rows [][]string
	for _, difference := range failed.Differences {
		difference = abbreviateDifference(difference)
		rows = append(rows, []string{difference.Path, difference.Running, difference.Declared})
	}
	if listed, omittedCount := limitList(rows, maxDifferences, t.style.Verbose); omittedCount > 0 {
		rows = append(rows[:len(listed)], []string{formatVerboseHint(omittedCount), "", ""})
	}
	switch {
	case len(rows) > 0:
		if err := t.writeGrid(findingIndent-1, []string{"field", "last good", "failed"}, rows); err != nil {
			return err
		}
	case failed.Complete:
		t.writeParagraph(findingIndent, span{}, "Nothing: the two revisions are equal.", normal)
	default:
		t.writeParagraph(findingIndent, span{}, "Nothing that could be compared; some values are withheld.", normal)
	}
	t.writeNewline()
	return nil
}
