package iam

import (
	"fmt"
	"slices"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/unknown"
)

// PolicySet is a role's identity policies, indexed by resource, so that Evaluate does not scan the statements for other resources.
type PolicySet struct {
	// entries are in the order of the policies. Each has at most one statement, which has one Resource or a NotResource.
	entries []Policy
	// byResource indexes entries by the resource field of their ARN. unindexed lists all other entries.
	byResource unknown.PrefixIndex
	unindexed  []int
}

// arnSeparatorCount is the number of colons before the resource field of an ARN.
const arnSeparatorCount = 5

// NewPolicySet indexes policies. Of equal statements it keeps the first.
func NewPolicySet(policies ...Policy) *PolicySet {
	set, indexesByPrefix, seen := &PolicySet{}, map[string][]int{}, map[string]bool{}
	addEntry := func(entry Policy, pattern string) {
		key := fmt.Sprintf("%#v %q %t", entry.Statements, entry.UnavailableReason, entry.NeverDenies)
		if seen[key] {
			return
		}
		seen[key] = true
		// A policy variable can contain a colon that matches none of the request's.
		if fields := strings.SplitN(pattern, ":", arnSeparatorCount+1); len(fields) > arnSeparatorCount && !strings.Contains(pattern, "${") {
			prefix, _ := unknown.Text(fields[arnSeparatorCount]).SplitKnownAffixes()
			prefix = prefix[:strings.IndexAny(prefix+"*", "*?")]
			indexesByPrefix[prefix] = append(indexesByPrefix[prefix], len(set.entries))
		} else {
			set.unindexed = append(set.unindexed, len(set.entries))
		}
		set.entries = append(set.entries, entry)
	}
	for _, policy := range policies {
		if policy.UnavailableReason != "" {
			addEntry(Policy{Name: policy.Name, UnavailableReason: policy.UnavailableReason, NeverDenies: policy.NeverDenies}, "")
		}
		for _, statement := range policy.Statements {
			if statement.Resources.Not {
				addEntry(Policy{Name: policy.Name, Statements: []Statement{statement}}, "")
				continue
			}
			for _, pattern := range statement.Resources.Values {
				statement.Resources = Patterns{Values: []unknown.Text{pattern}}
				addEntry(Policy{Name: policy.Name, Statements: []Statement{statement}}, string(pattern))
			}
		}
	}
	set.byResource = unknown.NewPrefixIndex(indexesByPrefix)
	return set
}

// selectStatements returns a superset of the entries that can apply to resource, in their original order.
func (s *PolicySet) selectStatements(resource unknown.Text) (selected []Policy) {
	if resource.HasPlaceholder() { // a placeholder can contain colons
		return s.entries
	}
	indexes := slices.Clone(s.unindexed)
	// A wildcard can match colons, so a pattern's resource field can start after any colon from the fifth on.
	fields := strings.Split(string(resource), ":")
	for first := arnSeparatorCount; first < len(fields); first++ {
		indexes = slices.AppendSeq(indexes, s.byResource.FindCandidates(unknown.Text(strings.Join(fields[first:], ":"))))
	}
	for _, index := range distinct.Sorted(indexes) {
		selected = append(selected, s.entries[index])
	}
	return selected
}
