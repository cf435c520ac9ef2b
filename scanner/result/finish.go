package result

import (
	"cmp"
	"slices"
)

// Finalize sorts the report and computes its counts. If failOnSkipped is true, an unwaived skip makes the report incomplete.
func (r *Report) Finalize(failOnSkipped bool) {
	sortFindings(r.Findings)
	sortFindings(r.Waived)
	slices.SortStableFunc(r.Skipped, func(a, b Skip) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Input, b.Input), cmp.Compare(a.Rule, b.Rule))
	})
	slices.SortStableFunc(r.Replaced, func(a, b Replaced) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	sortFindings(r.Fixed)
	r.summarizeServices()
	r.countChecks()
	summary := &r.Summary
	for _, finding := range r.Findings {
		switch {
		case finding.Baselined:
			summary.Baselined++
		case finding.Level == Error:
			summary.Errors++
		case finding.Level == Warning:
			summary.Warnings++
		default:
			summary.Notes++
		}
	}
	summary.Waived, summary.Skipped = len(r.Waived), len(r.Skipped)
	if failOnSkipped && slices.ContainsFunc(r.Skipped, func(skip Skip) bool { return !skip.Waived }) {
		r.Problems = append(r.Problems, "checks were skipped, and --fail-on-skipped is set; give them the data that they need, or add waivers")
	}
	summary.Complete = len(r.Problems) == 0
}

// ResourceKey identifies the resource of f.
func (f *Finding) ResourceKey() [2]string { return [2]string{f.Resource, f.Name} }

// sortFindings groups findings by resource, and sorts the resources and their findings by descending level. Baselined findings rank lowest.
func sortFindings(findings []Finding) {
	maxLevels := map[[2]string]Level{}
	getRank := func(finding *Finding) Level {
		if finding.Baselined {
			return 0
		}
		return finding.Level
	}
	for i := range findings {
		maxLevels[findings[i].ResourceKey()] = max(maxLevels[findings[i].ResourceKey()], getRank(&findings[i]))
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		if a.ResourceKey() != b.ResourceKey() {
			return cmp.Or(cmp.Compare(maxLevels[b.ResourceKey()], maxLevels[a.ResourceKey()]), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Name, b.Name))
		}
		return cmp.Or(cmp.Compare(getRank(&b), getRank(&a)), cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
}
