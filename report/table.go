package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ecsaudit/scanner/result"
)

const (
	// detailIndent aligns the text of a finding with its rule id.
	findingIndent = 2
	detailIndent  = findingIndent + len("warning") + 2
	codeIndent    = 2

	maxDifferences = 8
	maxSkipReasons = 3
)

var outcomeStyles = map[string]ansiStyle{outcomeIncomplete: red, outcomeFailed: red, outcomeNotEnforced: yellow, outcomePassed: green}

type tableRenderer struct {
	terminalWriter
	audit *result.Report
	style Style
	// detailIndent is the indent of a finding's text. It is smaller on a narrow terminal.
	detailIndent int
}

func newTableRenderer(out *bytes.Buffer, audit *result.Report, style Style) tableRenderer {
	t := tableRenderer{newTerminalWriter(out, style), audit, style, detailIndent}
	if t.width < 100 {
		t.detailIndent = 2 * findingIndent
	}
	return t
}

func renderTable(out *bytes.Buffer, audit *result.Report, style Style) error {
	t := newTableRenderer(out, audit, style)
	findings := selectVisibleFindings(audit, style)
	if style.Verbose {
		findings = append(findings, toPointers(audit.Waived)...)
	}
	t.writeChanges()
	changed, unchanged := partitionByUnchanged(findings)
	if err := t.writeFindings(changed); err != nil {
		return err
	}
	if len(unchanged) > 0 {
		t.writeParagraph(0, span{}, unchangedHeading, bold)
		t.writeRow(0, 0, span{strings.Repeat("─", min(t.width, len(unchangedHeading))), faint})
	}
	if err := t.writeFindings(unchanged); err != nil {
		return err
	}
	t.writeFooter()
	return nil
}

func (t tableRenderer) writeFindings(findings []*result.Finding) error {
	for _, section := range groupIntoSections(groupFindings(findings)) {
		if resources := section[0].uniqueByResource(); len(resources) == 1 {
			t.writeRow(0, findingIndent, span{resources[0].Name, bold}, span{qualifyResource(t.audit, resources[0].Resource, resources[0].Input), faint})
		} else {
			t.writeParagraph(0, span{}, formatCount(len(resources), "resource")+" with the same finding", bold)
		}
		for _, group := range section {
			if err := t.writeFindingGroup(group); err != nil {
				return err
			}
			t.writeNewline()
		}
	}
	return nil
}

// groupIntoSections returns one section per resource, and one per group that has several resources, in descending order of level.
func groupIntoSections(groups []findingGroup) [][]findingGroup {
	type key struct {
		subject [2]string
		shared  *result.Finding
		waived  bool
	}
	grouped := groupBy[[]findingGroup](groups, func(group findingGroup) key {
		if len(group.uniqueByResource()) > 1 {
			return key{shared: group[0]}
		}
		return key{subject: group[0].ResourceKey(), waived: group[0].Waiver != nil}
	})
	getRank := func(section []findingGroup) int {
		switch first := section[0]; {
		case first[0].Waiver != nil:
			return -1
		case first[0].Baselined:
			return 0
		default:
			return int(first.maxLevel())
		}
	}
	slices.SortStableFunc(grouped, func(a, b []findingGroup) int { return getRank(b) - getRank(a) })
	return grouped
}

func (t tableRenderer) writeFindingGroup(group findingGroup) error {
	first := group[0]
	maxLevel := span{fmt.Sprintf("%-7s", group.maxLevel()), levelStyles[group.maxLevel()]}
	if first.Baselined || first.Waiver != nil {
		maxLevel.style = faint
	}
	title := []span{maxLevel, {first.Rule, bold}}
	if first.Location.File != "" {
		title = append(title, span{group.formatLocation(), cyan})
	}
	t.writeRow(findingIndent, t.detailIndent, title...)
	hasSeveralResources, hasSeveralLocations := len(group.uniqueByResource()) > 1, group.countLocations() > 1
	hasSeveralLevels := slices.ContainsFunc(group, func(finding *result.Finding) bool { return finding.Level != first.Level })
	for _, sameFix := range group.groupByFix() {
		for _, groupByMessage := range sameFix.groupByMessage() {
			indent := t.detailIndent
			if hasSeveralResources || hasSeveralLevels {
				t.writeResourceList(groupByMessage, hasSeveralLevels, hasSeveralLocations)
				indent += codeIndent
			}
			t.writeParagraph(indent, span{}, groupByMessage.formatMessage(), normal)
			if cause := groupByMessage[0].Cause; cause != "" {
				t.writeParagraph(indent, span{"Cause:", yellow}, cause, normal)
			}
			if err := t.writeDifferences(indent, groupByMessage[0]); err != nil {
				return err
			}
		}
		t.writeFix(sameFix)
	}
	return nil
}

func (t tableRenderer) writeResourceList(similar findingGroup, withLevel, withLocation bool) {
	const maxNameWidth = 24
	members, column := similar.uniqueByResource(), 0
	for _, member := range members {
		column = max(column, min(measureWidth(member.Name), maxNameWidth))
	}
	for _, member := range members {
		spans := []span{{fmt.Sprintf("%-*s", column, member.Name), bold}, {qualifyResource(t.audit, member.Resource, member.Input), faint}}
		if withLocation {
			spans = append(spans, span{formatLocation(member.Location), cyan})
		}
		if withLevel {
			spans = append(spans, span{member.Level.String(), levelStyles[member.Level]})
		}
		t.writeRow(t.detailIndent, t.detailIndent+codeIndent, spans...)
	}
}

func (t tableRenderer) writeDifferences(indent int, finding *result.Finding) error {
	differences, omittedCount := limitList(finding.Differences, maxDifferences, t.style.Verbose)
	if len(differences) > 0 {
		var rows [][]string
		for _, difference := range differences {
			difference = abbreviateDifference(difference)
			rows = append(rows, []string{difference.Path, difference.Declared, difference.Running})
		}
		if err := t.writeGrid(indent, []string{"field", "declared", "running"}, rows); err != nil {
			return err
		}
	}
	if omittedCount > 0 {
		t.writeParagraph(indent+1, span{}, formatVerboseHint(omittedCount), faint)
	}
	return nil
}

func (t tableRenderer) writeFix(sameFix findingGroup) {
	switch finding := sameFix[0]; {
	case finding.Waiver != nil:
		origin := finding.Waiver.From
		if owner := finding.Waiver.Owner; owner != "" {
			origin += ", owner: " + owner
		}
		t.writeParagraph(t.detailIndent, span{"Waived:", faint}, finding.Waiver.Reason+" ("+origin+")", normal)
		return
	case finding.Baselined:
		t.writeParagraph(t.detailIndent, span{"Fix (in the baseline):", faint}, finding.Fix, normal)
	default:
		t.writeParagraph(t.detailIndent, span{"Fix:", green}, finding.Fix, normal)
	}
	for _, snippet := range sameFix.collectSnippets() {
		if snippet.label != "" {
			t.writeParagraph(t.detailIndent, span{}, snippet.label, faint)
		}
		t.writeCode(t.detailIndent+codeIndent, snippet.text)
	}
}

func (t tableRenderer) writeFooter() {
	t.writeSkips()
	if hidden := formatHiddenCounts(t.audit, t.style); hidden != "" {
		t.writeParagraph(0, span{"Not shown:", faint}, hidden+"; --verbose shows everything.", faint)
	}
	if len(t.audit.Fixed) > 0 {
		t.writeParagraph(0, span{"Fixed:", green}, formatFixedFindings(t.audit), normal)
	}
	t.writeRunMessages()
	outcomeLabel := span{getOutcome(t.audit) + ":", outcomeStyles[getOutcome(t.audit)]}
	t.writeParagraph(0, outcomeLabel, formatTotals(t.audit), bold)
}

// writeRunMessages writes the notices, the problems and the snapshot time.
func (t tableRenderer) writeRunMessages() {
	for _, notice := range t.audit.Notices {
		t.writeParagraph(0, span{"Notice:", yellow}, notice, normal)
	}
	for _, problem := range t.audit.Problems {
		t.writeParagraph(0, span{"Incomplete:", red}, problem, normal)
	}
	if when := formatSnapshotTime(t.audit, t.style.Now); when != "" {
		t.writeParagraph(0, span{"Snapshot:", yellow}, when+".", normal)
	}
}

func (t tableRenderer) writeSkips() {
	groups, omittedCount := limitList(groupSkips(t.audit.Skipped), maxSkipReasons, t.style.Verbose)
	for _, group := range groups {
		reason := group.reason
		if slices.ContainsFunc(t.audit.Problems, func(problem string) bool { return strings.HasPrefix(problem, reason) }) {
			reason = "AWS could not be read; see below" // the problem is printed in full below
		}
		t.writeParagraph(0, span{"Skipped:", faint}, group.formatCheckCount()+": "+reason, faint)
		if t.style.Verbose {
			t.writeSkippedRules(group.skips)
		}
	}
	if omittedCount > 0 {
		t.writeParagraph(0, span{"Skipped:", faint}, fmt.Sprintf("other checks, for %d more reasons; --verbose lists them.", omittedCount), faint)
	}
}

// writeSkippedRules writes one line for each run of consecutive skips on the same resource.
func (t tableRenderer) writeSkippedRules(skips []result.Skip) {
	getResource := func(index int) string { return qualifyResource(t.audit, skips[index].Resource, skips[index].Input) }
	for index := 0; index < len(skips); {
		resource := getResource(index)
		var rules []string
		for ; index < len(skips) && getResource(index) == resource; index++ {
			rules = append(rules, skips[index].Rule)
		}
		t.writeParagraph(findingIndent, span{}, resource+": "+strings.Join(rules, ", "), normal)
	}
}
