package report

import (
	"fmt"
	"strings"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

const (
	changesHeading   = "What this apply deploys"
	relatedHeading   = "Also in this apply"
	unchangedHeading = "Findings about what this plan does not touch"

	// Without Style.Verbose, the table prints at most this many rows per list and names per row.
	maxChangeRows  = 30
	maxNamesPerRow = 20
	// Markdown collapses the rows after this count, so that the findings stay visible.
	maxExpandedChangeRows = 6

	// Maximum sizes in bytes of the Markdown tables of changes, related changes and fields.
	changesBudget = 14_000
	relatedBudget = 3_000
	fieldsBudget  = 9_000
)

var (
	actionStyles      = map[result.Action]ansiStyle{result.Destroy: red, result.Replace: red, result.Deploy: green, result.Create: green, result.NotDeployed: yellow}
	actionCountLabels = map[result.Action]string{
		result.Destroy: "destroyed", result.Replace: "replaced", result.Deploy: "deployed", result.Create: "created",
		result.NotDeployed: "with a new revision that will not run", result.Update: "updated with no deployment",
	}
)

// changeRow groups the changes whose descriptions are equal.
type changeRow struct {
	firstChange  *result.Change
	names, lines []string
}

func (r changeRow) formatAction() string {
	if r.firstChange.Uncertain {
		return "may " + string(r.firstChange.Action)
	}
	return string(r.firstChange.Action)
}

func buildChangeRows(changes []result.Change, verbose bool) (rows []changeRow) {
	names := disambiguateChangeNames(changes)
	ungrouped := make([]changeRow, len(changes))
	for i := range changes {
		ungrouped[i] = changeRow{&changes[i], names[i : i+1 : i+1], describeChange(&changes[i], verbose)}
	}
	for _, similar := range groupBy[[]changeRow](ungrouped, func(row changeRow) string {
		return fmt.Sprintf("%s %q %q", row.formatAction(), row.lines, row.firstChange.Notes)
	}) {
		for _, other := range similar[1:] {
			similar[0].names = append(similar[0].names, other.names...)
		}
		rows = append(rows, similar[0])
	}
	return rows
}

// disambiguateChangeNames returns a display name for each change. Duplicate names get the shortest qualifier that makes them unique.
func disambiguateChangeNames(changes []result.Change) []string {
	changesByName := map[string][]*result.Change{}
	for i := range changes {
		changesByName[changes[i].Name] = append(changesByName[changes[i].Name], &changes[i])
	}
	qualifiers := map[string]func(*result.Change) string{}
	for name, group := range changesByName {
		for _, getQualifier := range []func(*result.Change) string{
			func(c *result.Change) string { return c.Input + ", " + c.Resource },
			func(c *result.Change) string { return c.Resource },
			func(c *result.Change) string { return c.Input },
			func(c *result.Change) string { return c.Cluster },
		} {
			if len(group) > 1 && len(groupBy[[]*result.Change](group, getQualifier)) == len(group) && getQualifier(group[0]) != "" {
				qualifiers[name] = getQualifier
			}
		}
	}
	names := make([]string, len(changes))
	for i := range changes {
		if names[i] = changes[i].Name; qualifiers[names[i]] != nil {
			names[i] += " (" + qualifiers[names[i]](&changes[i]) + ")"
		}
		if kind := changes[i].Kind; kind != "" && kind != model.KindService {
			names[i] += " (scheduled)"
		}
	}
	return names
}

// formatChangeCounts returns the number of changes per action. It returns a sentence if there are none, and "" if there are at most
// maxExpandedChangeRows.
func formatChangeCounts(audit *result.Report) string {
	switch {
	case len(audit.Changes) == 0 && audit.IsFiltered:
		return "nothing to the chosen services."
	case len(audit.Changes) == 0 && !audit.Summary.Complete:
		return "nothing, in the plans that could be read."
	case len(audit.Changes) == 0:
		return "nothing."
	case len(audit.Changes) <= maxExpandedChangeRows:
		return ""
	}
	var parts []string
	for _, group := range groupBy[[]result.Change](audit.Changes, func(change result.Change) string { return fmt.Sprint(change.Action, change.Uncertain) }) {
		label := actionCountLabels[group[0].Action]
		if group[0].Uncertain {
			label = "may be " + label
		}
		parts = append(parts, fmt.Sprintf("%d %s", len(group), label))
	}
	return strings.Join(parts, ", ") + "."
}

func countNames(rows []changeRow) (total int) {
	for _, row := range rows {
		total += len(row.names)
	}
	return total
}
