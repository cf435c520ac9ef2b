package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// StatusFormats lists the formats of the status command.
var StatusFormats = FormatList{
	{"table", false, renderStatusTable},
	{"json", true, renderJSON},
	{"markdown", false, renderStatusMarkdown},
	{"csv", true, renderStatusCSV},
}

// maxStatusWidth keeps redirected output readable in a chat message or beside an editor.
const maxStatusWidth = 100

var statusHeader = []string{"Service", "Cluster", "Declared", "Running", "Image", "Tasks", "Age", "Worst finding"}

// shortStatusHeaders replace headers on a narrow terminal, to leave more width for the last column.
var shortStatusHeaders = map[string]string{"Declared": "Code", "Running": "Runs"}

const emptyCell = "-"

// buildStatusCells returns the cells of service, in the order of statusHeader.
func buildStatusCells(audit *result.Report, service *result.Service, style Style) []span {
	declared, running := formatRevisionCells(service)
	cells := []span{
		{cmp.Or(service.Name, service.Resource), bold}, {service.Cluster, normal}, {declared, normal}, {running, normal},
		{"", normal}, formatTasksCell(service), {"", normal}, formatFindingCell(service, style),
	}
	if _, outgoing, found := strings.Cut(service.Outgoing, ":"); found {
		cells[3] = span{outgoing + "→" + running, yellow}
	} else if declared != "" && running != "" && declared != running {
		cells[3].style = yellow
	}
	if len(service.Images) > 0 {
		cells[4].text = service.Images[0].Version
	}
	if !service.DeployedAt.IsZero() {
		n, unit := roundAge(audit.Run.ReadAt.Sub(service.DeployedAt))
		cells[6].text = strconv.Itoa(n) + unit[:1]
	}
	for i := range cells {
		if cells[i].text == "" {
			cells[i] = span{emptyCell, faint}
		}
	}
	return cells
}

// formatRevisionCells omits the family, unless the declared and running families differ.
func formatRevisionCells(service *result.Service) (declared, running string) {
	declaredFamily, declared, _ := strings.Cut(service.Declared, ":")
	runningFamily, running, _ := strings.Cut(service.Running, ":")
	if declaredFamily != "" && runningFamily != "" && declaredFamily != runningFamily {
		return service.Declared, service.Running
	}
	if declaredFamily != "" && declared == "" {
		declared = "new"
	}
	if runningFamily != "" && running == "" {
		running = "newest"
	}
	return declared, running
}

func formatTasksCell(service *result.Service) span {
	switch {
	case service.Status != "" && service.Status != model.StatusActive:
		return span{"gone", red}
	case service.Disabled:
		return span{"off", faint}
	case service.Kind == model.KindScheduledTask:
		return span{"timed", normal}
	case service.DesiredCount == nil:
		return span{}
	case service.RunningCount == nil:
		return span{"?/" + strconv.Itoa(*service.DesiredCount), normal}
	}
	cell := span{fmt.Sprintf("%d/%d", *service.RunningCount, *service.DesiredCount), normal}
	if *service.RunningCount < *service.DesiredCount {
		cell.style = yellow
	}
	return cell
}

// formatFindingCell returns "none" only if no check of service was skipped.
func formatFindingCell(service *result.Service, style Style) span {
	switch {
	case service.Level > result.Note || service.Level == result.Note && style.Verbose:
		return span{service.Level.String() + " " + service.Rule, levelStyles[service.Level]}
	case service.Skipped > 0:
		return span{formatCount(service.Skipped, "check") + " skipped", faint}
	case service.Rollout == "IN_PROGRESS":
		return span{"none; deploying", green}
	}
	return span{"none", green}
}

// groupByScope groups consecutive services by account and region. If there is only one group, its title is empty.
func groupByScope(services []result.Service) (titles []string, groups [][]*result.Service) {
	for i := range services {
		title := strings.TrimSpace(services[i].Account + " " + services[i].Region)
		if len(titles) == 0 || titles[len(titles)-1] != title {
			titles, groups = append(titles, title), append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], &services[i])
	}
	if len(titles) == 1 {
		titles[0] = ""
	}
	return titles, groups
}

// formatStatusCounts returns the number of workloads, of those with an error or a warning, and of skipped checks.
func formatStatusCounts(audit *result.Report) string {
	kinds, levels := map[bool]int{}, map[result.Level]int{}
	for _, service := range audit.Services {
		kinds[service.Kind == model.KindService]++
		levels[service.Level]++
	}
	text := formatCount(kinds[true], "service")
	if kinds[false] > 0 {
		text += " and " + formatCount(kinds[false], "scheduled task")
	}
	if levels[result.Error]+levels[result.Warning] > 0 {
		text += fmt.Sprintf(": %d with an error, %d with a warning", levels[result.Error], levels[result.Warning])
	}
	if len(audit.Skipped) > 0 {
		text += "; " + formatCount(len(audit.Skipped), "check") + " skipped"
	}
	return text + "."
}

func renderStatusTable(out *bytes.Buffer, audit *result.Report, style Style) error {
	t := newTableRenderer(out, audit, style)
	if style.Now.IsZero() { // the output is not a terminal
		t.width = min(t.width, maxStatusWidth)
	}
	titles, groups := groupByScope(audit.Services)
	for i, group := range groups {
		if titles[i] != "" {
			t.writeParagraph(0, span{}, titles[i], cyan)
		}
		rows := [][]span{nil}
		for _, title := range statusHeader {
			if short := shortStatusHeaders[title]; short != "" && t.width < maxStatusWidth {
				title = short
			}
			rows[0] = append(rows[0], span{strings.ToUpper(title), faint})
		}
		for _, service := range group {
			rows = append(rows, buildStatusCells(audit, service, style))
		}
		t.writeColumns(rows)
		t.writeNewline()
	}
	t.writeSkips()
	t.writeRunMessages()
	text := formatStatusCounts(audit)
	if slices.ContainsFunc(audit.Services, func(service result.Service) bool { return service.Level > result.Note }) {
		text += " `ecsaudit why NAME" + strings.Repeat(" INPUT", min(len(audit.Run.Inputs), 1)) + "` explains one."
	}
	t.writeParagraph(0, span{}, text, bold)
	return nil
}

func renderStatusMarkdown(out *bytes.Buffer, audit *result.Report, style Style) error {
	fmt.Fprintf(out, "### ecsaudit status: %s\n", strings.TrimSuffix(formatStatusCounts(audit), "."))
	if snapshotTime := formatSnapshotTime(audit, time.Time{}); snapshotTime != "" {
		fmt.Fprintf(out, "\nFrom a snapshot %s.\n", snapshotTime)
	}
	for _, problem := range audit.Problems {
		fmt.Fprintf(out, "\n> **Incomplete:** %s\n", formatMarkdownText(problem))
	}
	titles, groups := groupByScope(audit.Services)
	for i, group := range groups {
		if titles[i] != "" {
			fmt.Fprintf(out, "\n**%s**\n", formatMarkdownText(titles[i]))
		}
		fmt.Fprintf(out, "\n| %s |\n%s|\n", strings.Join(statusHeader, " | "), strings.Repeat("|---", len(statusHeader)))
		for _, service := range group {
			for _, cell := range buildStatusCells(audit, service, style) {
				fmt.Fprintf(out, "| %s ", formatMarkdownText(cell.text))
			}
			out.WriteString("|\n")
		}
	}
	for _, group := range groupSkips(audit.Skipped) {
		fmt.Fprintf(out, "\nSkipped %s: %s\n", group.formatCheckCount(), formatMarkdownText(group.reason))
	}
	for _, notice := range audit.Notices {
		fmt.Fprintf(out, "\nNotice: %s\n", formatMarkdownText(notice))
	}
	return nil
}

// renderStatusCSV writes a row per workload, then a row per problem, skip reason and notice, with only kind and message set.
func renderStatusCSV(out *bytes.Buffer, audit *result.Report, _ Style) error {
	formatOptionalInt := func(value *int) string {
		if value == nil {
			return ""
		}
		return strconv.Itoa(*value)
	}
	rows := [][]string{{
		"name", "kind", "cluster", "account", "region", "resource", "input", "status", "declared", "running", "images",
		"running_count", "desired_count", "deployed_at", "schedule", "level", "rule", "skipped", "message",
	}}
	for _, service := range audit.Services {
		var images []string
		for _, image := range service.Images {
			images = append(images, image.Image)
		}
		rows = append(rows, []string{
			service.Name, service.Kind, service.Cluster, service.Account, service.Region, service.Resource, service.Input,
			service.Status, service.Declared, service.Running, strings.Join(images, " "), formatOptionalInt(service.RunningCount), formatOptionalInt(service.DesiredCount),
			formatTimestamp(service.DeployedAt), service.Schedule, service.Level.String(), service.Rule, formatOptionalInt(&service.Skipped), "",
		})
	}
	addMessageRow := func(kind, message string) {
		row := make([]string, len(rows[0]))
		row[1], row[len(row)-1] = kind, message
		rows = append(rows, row)
	}
	for _, problem := range audit.Problems {
		addMessageRow("incomplete", problem)
	}
	for _, group := range groupSkips(audit.Skipped) {
		addMessageRow("skipped", group.formatCheckCount()+" skipped: "+group.reason)
	}
	for _, notice := range audit.Notices {
		addMessageRow("notice", notice)
	}
	return writeCSV(out, rows)
}
