package report

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// groupOrder is the display order of the built-in groups. Other groups follow alphabetically.
var groupOrder = []string{"Revisions", "Deployments", "Load balancers", "Images", "Services", "Start-up", "Applies", "Incidents", "Schedules", "Security"}

// GroupRules splits rules by Rule.Group, in display order.
func GroupRules(rules []result.Rule) [][]result.Rule {
	groups := groupBy[[]result.Rule](rules, func(rule result.Rule) string { return rule.Group })
	getRank := func(name string) int { return slices.Index(append(groupOrder, name), name) }
	slices.SortFunc(groups, func(a, b []result.Rule) int {
		return cmp.Or(getRank(a[0].Group)-getRank(b[0].Group), cmp.Compare(a[0].Group, b[0].Group))
	})
	return groups
}

// RenderRules renders the list of rules. formatLevel returns the configured level of a rule, or "off".
func RenderRules(rules []result.Rule, formatLevel func(result.Rule) string, style Style) ([]byte, error) {
	w := newTerminalWriter(&bytes.Buffer{}, style)
	for _, group := range GroupRules(rules) {
		heading := []span{{group[0].Group, bold}}
		if pack := group[0].Pack; pack != "" {
			heading = append(heading, span{"--pack " + pack, faint})
		}
		w.writeRow(0, 0, heading...)
		var rows [][]string
		for _, rule := range group {
			rows = append(rows, []string{rule.ID, formatLevel(rule), rule.Title})
		}
		if err := w.writeGrid(1, []string{"rule", "level", "finds"}, rows); err != nil {
			return nil, err
		}
		w.writeNewline()
	}
	w.writeParagraph(0, span{}, "`ecsaudit explain RULE` says why a rule is important and how to fix its finding.", faint)
	return w.out.Bytes(), nil
}

// RenderExplanation renders the documentation of rule.
func RenderExplanation(rule result.Rule, style Style) []byte {
	w := newTerminalWriter(&bytes.Buffer{}, style)
	w.width = min(w.width, 100)
	w.writeRow(0, 0, span{rule.ID, bold}, span{rule.Level.String(), levelStyles[rule.Level]})
	w.writeParagraph(0, span{}, rule.Title, bold)
	for _, paragraph := range SplitParagraphs(rule.Description) {
		w.writeNewline()
		w.writeParagraph(0, span{}, paragraph, normal)
	}
	w.writeNewline()
	w.writeParagraph(0, span{"Fix:", green}, rule.Fix, normal)
	w.writeNewline()
	for _, example := range FormatExample(rule) {
		w.writeRow(0, 0, span{example[0] + ":", faint})
		w.writeCode(codeIndent, example[1])
		w.writeNewline()
	}
	for _, property := range FormatRuleProperties(rule) {
		w.writeParagraph(0, span{property[0] + ":", faint}, property[1], normal)
	}
	return w.out.Bytes()
}

// SplitParagraphs splits description at blank lines, and joins the lines of each paragraph.
func SplitParagraphs(description string) []string {
	var paragraphs []string
	for paragraph := range strings.SplitSeq(description, "\n\n") {
		paragraphs = append(paragraphs, strings.Join(strings.Fields(paragraph), " "))
	}
	return paragraphs
}

// FormatExample returns rule.Example as {label, text} pairs, or nil if it is empty.
func FormatExample(rule result.Rule) [][2]string {
	if rule.Example == (result.Example{}) {
		return nil
	}
	return [][2]string{{"Before", rule.Example.Before}, {"After", rule.Example.After}}
}

// FormatRuleProperties returns the requirements and aliases of rule as {label, text} pairs.
func FormatRuleProperties(rule result.Rule) [][2]string {
	properties := [][2]string{{"Offline", describeOfflineSupport(rule)}}
	if rule.PlansOnly {
		properties = append(properties, [2]string{"Inputs", "plans only"})
	}
	if slices.Contains(rule.Needs, model.FactSource) {
		properties = append(properties, [2]string{"Needs", "the HCL"})
	}
	if rule.Pack != "" {
		properties = append(properties, [2]string{"Turned on by", "--pack " + rule.Pack})
	}
	if len(rule.Aliases) > 0 {
		properties = append(properties, [2]string{"Also known as", strings.Join(rule.Aliases, ", ")})
	}
	return properties
}

func describeOfflineSupport(rule result.Rule) string {
	switch {
	case slices.ContainsFunc(rule.Needs, model.Fact.IsFromAWS):
		return "skipped"
	case slices.Contains(rule.Optional, model.FactAllServices):
		return "finds nothing; it needs --sweep"
	case slices.ContainsFunc(slices.Concat(rule.Uses, rule.Reads), model.Fact.IsFromAWS):
		return "checks only what the input shows"
	}
	return "runs completely"
}
