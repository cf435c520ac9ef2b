package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ecsaudit/scanner/result"
)

// findingGroup holds the findings of one rule at one location, such as six services from one line of a module, or for the instances of one block.
type findingGroup []*result.Finding

// groupFindings preserves the order of findings. Waived, baselined and other findings are in separate groups.
func groupFindings(findings []*result.Finding) []findingGroup {
	type key struct {
		rule              string
		location          result.Location
		baselined, waived bool
	}
	newKey := func(finding *result.Finding, location result.Location) key {
		return key{finding.Rule, location, finding.Baselined, finding.Waiver != nil}
	}
	repeated := map[key]bool{}
	for _, instances := range groupBy[findingGroup](findings, func(finding *result.Finding) key { return newKey(finding, finding.Block) }) {
		first := instances[0]
		repeated[newKey(first, first.Block)] = first.Block.File != "" && len(instances.uniqueByResource()) > 1 && instances.countLocations() > 1
	}
	return groupBy[findingGroup](findings, func(finding *result.Finding) key {
		if repeated[newKey(finding, finding.Block)] {
			return newKey(finding, finding.Block)
		}
		return newKey(finding, finding.Location)
	})
}

// countLocations returns the number of distinct locations.
func (g findingGroup) countLocations() int {
	return len(groupBy[findingGroup](g, func(finding *result.Finding) result.Location { return finding.Location }))
}

// formatLocation returns the first location, and the number of others.
func (g findingGroup) formatLocation() string {
	if otherCount := g.countLocations() - 1; otherCount > 0 {
		return formatLocation(g[0].Location) + " and " + formatCount(otherCount, "other line")
	}
	return formatLocation(g[0].Location)
}

// groupBy groups items by getKey. It preserves the order within each group, and orders the groups by first occurrence.
func groupBy[Group ~[]T, T any, Key comparable](items []T, getKey func(T) Key) []Group {
	var groups []Group
	indexes := map[Key]int{}
	for _, item := range items {
		key := getKey(item)
		index, seen := indexes[key]
		if !seen {
			index, indexes[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[index] = append(groups[index], item)
	}
	return groups
}

func (g findingGroup) maxLevel() (level result.Level) {
	for _, finding := range g {
		level = max(level, finding.Level)
	}
	return level
}

func (g findingGroup) sortByName() findingGroup {
	return slices.SortedStableFunc(slices.Values(g), func(a, b *result.Finding) int { return strings.Compare(a.Name, b.Name) })
}

// uniqueByResource returns the first finding of each resource.
func (g findingGroup) uniqueByResource() (first findingGroup) {
	for _, findings := range groupBy[findingGroup](g, (*result.Finding).ResourceKey) {
		first = append(first, findings[0])
	}
	return first
}

func (g findingGroup) listNames() (names []string) {
	for _, finding := range g.sortByName().uniqueByResource() {
		names = append(names, finding.Name)
	}
	return names
}

// groupByFix splits g by Finding.Fix, or by Finding.Waiver for waived findings.
func (g findingGroup) groupByFix() []findingGroup {
	type key struct {
		fix    string
		waiver result.Waiver
	}
	return groupBy[findingGroup](g, func(finding *result.Finding) key {
		if finding.Waiver != nil {
			return key{waiver: *finding.Waiver}
		}
		return key{fix: finding.Fix}
	})
}

// groupByMessage splits g into groups whose findings differ only in the resource name, highest level first.
func (g findingGroup) groupByMessage() []findingGroup {
	return groupBy[findingGroup](sortByLevel(g.sortByName()), func(finding *result.Finding) string {
		return fmt.Sprintf("%d %q %q %q", finding.Level, replaceNameInMessage(finding), finding.Cause, finding.Differences)
	})
}

// formatMessage returns the common message of a group from groupByMessage.
func (g findingGroup) formatMessage() string {
	if slices.ContainsFunc(g, func(finding *result.Finding) bool { return finding.Message != g[0].Message }) {
		return replaceNameInMessage(g[0])
	}
	return g[0].Message
}

// namePlaceholder replaces the resource name in a message that several resources share.
const namePlaceholder = "<name>"

// replaceNameInMessage returns finding.Message with namePlaceholder for each whole-word occurrence of finding.Name.
func replaceNameInMessage(finding *result.Finding) string {
	if finding.Name == "" {
		return finding.Message
	}
	isNameByte := func(c byte) bool {
		return c == '-' || c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	}
	parts := strings.Split(" "+finding.Message+" ", finding.Name)
	var joined strings.Builder
	joined.WriteString(parts[0])
	for i, after := range parts[1:] {
		if before := parts[i]; before == "" || after == "" || isNameByte(before[len(before)-1]) || isNameByte(after[0]) {
			joined.WriteString(finding.Name + after)
		} else {
			joined.WriteString(namePlaceholder + after)
		}
	}
	return strings.TrimSpace(joined.String())
}

// labeledSnippet is a Finding.Snippet. label lists the resources that it applies to, if text does not identify them.
type labeledSnippet struct{ label, text string }

// yamlItemPrefix starts an item of a top-level YAML list.
const yamlItemPrefix = "\n  - "

// removePrintedResources removes from snippet the HCL resource blocks that are in printed, and adds the others to printed.
// Services that share a security group can need the same rule, and a module can declare it only once.
func removePrintedResources(snippet string, printed map[string]bool) string {
	return strings.Join(slices.DeleteFunc(strings.Split(snippet, "\n\n"), func(block string) bool {
		duplicate := printed[block]
		printed[block] = strings.Contains(block, `resource "`) || strings.HasPrefix(block, "# In ")
		return duplicate
	}), "\n\n")
}

// collectSnippets returns the distinct snippets of g. It merges items of the same YAML list, because a file cannot repeat a key.
func (g findingGroup) collectSnippets() (snippets []labeledSnippet) {
	groups := groupBy[findingGroup](g, func(finding *result.Finding) string {
		head, _, _ := strings.Cut(finding.Snippet, yamlItemPrefix)
		return head
	})
	printed := map[string]bool{}
	for _, group := range groups {
		var text strings.Builder
		for i, duplicates := range groupBy[findingGroup](group, func(finding *result.Finding) string { return finding.Snippet }) {
			part := strings.TrimRight(duplicates[0].Snippet, "\n")
			if i > 0 {
				part = part[max(strings.Index(part, yamlItemPrefix), 0):]
			}
			text.WriteString(part)
		}
		snippet, names := labeledSnippet{text: removePrintedResources(text.String(), printed)}, group.listNames()
		if len(names) < len(g) && len(groups) > 1 && !strings.Contains(snippet.text, names[0]) {
			snippet.label = "For " + strings.Join(names, ", ") + ":"
		}
		if snippet.text != "" {
			snippets = append(snippets, snippet)
		}
	}
	return snippets
}

// partitionByUnchanged splits findings by Finding.Unchanged.
func partitionByUnchanged(findings []*result.Finding) (changed, unchanged []*result.Finding) {
	for _, finding := range findings {
		if finding.Unchanged {
			unchanged = append(unchanged, finding)
		} else {
			changed = append(changed, finding)
		}
	}
	return changed, unchanged
}

// sortByLevel sorts findings in place by descending level, so that truncation drops the least severe.
func sortByLevel(findings []*result.Finding) []*result.Finding {
	slices.SortStableFunc(findings, func(a, b *result.Finding) int { return cmp.Compare(b.Level, a.Level) })
	return findings
}

func toPointers[T any](items []T) []*T {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	return pointers
}
