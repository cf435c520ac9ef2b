package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's three files
	"encoding/base64"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ecsaudit/scanner/result"
)

var (
	//go:embed html/page.html
	htmlTemplate string
	//go:embed html/page.css
	htmlStyle string
	//go:embed html/page.js
	htmlScript string
)

// New errors are initially expanded if there are at most this many.
const maxExpandedErrors = 12

// htmlPage is the data of html/page.html, which refers to the fields of the html* types by name.
type htmlPage struct {
	*result.Report
	ContentSecurityPolicy string
	Style                 template.CSS
	Script                template.JS
	Version               string

	Outcome, Totals, ReadAt string
	// Class is the CSS class of Outcome.
	Class  string
	Passed int

	ChangeCounts            string
	ChangeRows, RelatedRows []htmlChange
	Clusters                []htmlCluster
	Cards                   []htmlFinding
	// RuleOptions and ClusterOptions are the options of the filter form.
	RuleOptions, ClusterOptions []string
	Controls                    []htmlControlGroup
	Waivers                     []findingGroup
	SkipGroups                  []htmlSkipGroup
}

type htmlFinding struct {
	*result.Finding
	ID, BaselineStatus, ClusterLabel string
	Controls                         []string
	IsExpanded                       bool
}

type htmlChange struct {
	*result.Change
	Label, ActionLabel, Class string
	Lines                     []string
}

// htmlSkipGroup holds the checks that were skipped for one reason.
type htmlSkipGroup struct {
	Reason, Count string
	RuleSets      []htmlSkippedRules
}

// htmlSkippedRules lists the resources on which the same rules were skipped.
type htmlSkippedRules struct{ Rules, Names []string }

func renderHTML(out *bytes.Buffer, audit *result.Report, style Style) error {
	parsed, err := template.New("page").Funcs(template.FuncMap{"formatCount": formatCount, "join": strings.Join, "lower": strings.ToLower, "abbreviateDifference": abbreviateDifference}).Parse(htmlTemplate)
	if err != nil {
		return err
	}
	var page strings.Builder
	if err := parsed.Execute(&page, newHTMLPage(audit, style)); err != nil {
		return err
	}
	// The template escapes markup but not control characters.
	for _, line := range escapeLines(page.String()) {
		if line != "" {
			out.WriteString(line)
			out.WriteByte('\n')
		}
	}
	return nil
}

func newHTMLPage(audit *result.Report, style Style) *htmlPage {
	page := &htmlPage{
		Report: audit, Version: style.Version, Style: template.CSS(htmlStyle), Script: template.JS(htmlScript),
		ContentSecurityPolicy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", formatCSPHash(htmlStyle), formatCSPHash(htmlScript)),
		Outcome:               getOutcome(audit), Totals: formatTotals(audit), ReadAt: formatReadTime(audit),
		ChangeCounts: formatChangeCounts(audit), ChangeRows: buildHTMLChanges(audit.Changes), RelatedRows: buildHTMLChanges(audit.Related),
		Cards: buildHTMLFindings(audit), SkipGroups: buildHTMLSkipGroups(audit),
	}
	page.Class = map[string]string{outcomeIncomplete: "warning", outcomeFailed: "error", outcomeNotEnforced: "warning", outcomePassed: "passed"}[page.Outcome]
	for _, check := range audit.Checks {
		page.Passed += check.Passed
	}
	rules, clusters := map[string]bool{}, map[string]bool{}
	for _, card := range page.Cards {
		rules[card.Rule], clusters[card.ClusterLabel] = true, true
	}
	delete(clusters, "")
	page.RuleOptions, page.ClusterOptions = slices.Sorted(maps.Keys(rules)), slices.Sorted(maps.Keys(clusters))
	page.Clusters, page.Controls = buildHTMLClusters(audit, page.Cards), buildHTMLControls(audit, rules)
	page.Waivers = groupBy[findingGroup](toPointers(audit.Waived), func(finding *result.Finding) result.Waiver { return *finding.Waiver })
	return page
}

// formatCSPHash returns the Content-Security-Policy source expression that allows the inline style or script text.
func formatCSPHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// joinNonEmpty joins the non-empty parts with a middle dot.
func joinNonEmpty(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(ruleSet string) bool { return ruleSet == "" }), " · ")
}

// buildHTMLFindings sorts new findings before baselined ones, and each by descending level.
func buildHTMLFindings(audit *result.Report) (cards []htmlFinding) {
	rules, findings := indexRulesByID(audit), sortByLevel(toPointers(audit.Findings))
	for _, baselined := range []bool{false, true} {
		for _, finding := range findings {
			if finding.Baselined == baselined {
				cards = append(cards, htmlFinding{
					Finding: finding, ID: "finding-" + strconv.Itoa(len(cards)+1), BaselineStatus: getBaselineStatus(audit, finding),
					ClusterLabel: joinNonEmpty(finding.Cluster, finding.Account, finding.Region), Controls: rules[finding.Rule].Aliases,
					IsExpanded: !baselined && finding.Level == result.Error && audit.Summary.Errors <= maxExpandedErrors,
				})
			}
		}
	}
	return cards
}

func buildHTMLChanges(changes []result.Change) (rows []htmlChange) {
	classes := map[ansiStyle]string{red: "error", yellow: "warning"}
	for i, name := range disambiguateChangeNames(changes) {
		change := &changes[i]
		rows = append(rows, htmlChange{change, name, changeRow{firstChange: change}.formatAction(), cmp.Or(classes[actionStyles[change.Action]], "plain"), describeChange(change, false)})
	}
	return rows
}

func buildHTMLSkipGroups(audit *result.Report) (skipGroups []htmlSkipGroup) {
	for _, group := range groupSkips(audit.Skipped) {
		var ungrouped []htmlSkippedRules
		for _, resourceSkips := range groupBy[[]result.Skip](group.skips, func(skip result.Skip) [3]string { return [3]string{skip.Resource, skip.Name, skip.Input} }) {
			ruleSet := htmlSkippedRules{Names: []string{qualifyResource(audit, cmp.Or(resourceSkips[0].Name, resourceSkips[0].Resource), resourceSkips[0].Input)}}
			for _, skip := range resourceSkips {
				ruleSet.Rules = append(ruleSet.Rules, skip.Rule)
			}
			ungrouped = append(ungrouped, ruleSet)
		}
		skipGroup := htmlSkipGroup{Reason: group.reason, Count: group.formatCheckCount()}
		for _, similar := range groupBy[[]htmlSkippedRules](ungrouped, func(ruleSet htmlSkippedRules) string { return strings.Join(ruleSet.Rules, " ") }) {
			for _, other := range similar[1:] {
				similar[0].Names = append(similar[0].Names, other.Names...)
			}
			skipGroup.RuleSets = append(skipGroup.RuleSets, similar[0])
		}
		skipGroups = append(skipGroups, skipGroup)
	}
	return skipGroups
}
