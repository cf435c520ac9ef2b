package triage

import (
	"slices"

	"ecsaudit/scanner/result"
)

// allRules in a finding's `replaces` matches all other findings, and all skips, of the resource.
const allRules = "*"

// deduplicateByCause splits one resource's findings into those that are reported and those that another finding replaces. Only findings that were
// produced replace others, so disabling a rule never hides a fault.
func deduplicateByCause(findings []*finding) (kept, replaced []*finding) {
	replacedBy := map[*finding]*finding{}
	findReplacement := func(item *finding) *finding {
		for replacedBy[item] != nil {
			item = replacedBy[item]
		}
		return item
	}
	for _, item := range findings {
		index := slices.IndexFunc(findings, func(replacement *finding) bool {
			return replacement.hasSameCause(item) && replacement.canReplace(item) && findReplacement(replacement) != item // of two findings that replace each other, one is kept
		})
		if index < 0 {
			kept = append(kept, item)
			continue
		}
		replacedBy[item], replaced = findings[index], append(replaced, item)
	}
	return kept, replaced
}

// hasSameCause reports whether f's `replaces` lists the rule of other. other must have f's key, or none.
func (f *finding) hasSameCause(other *finding) bool {
	replaces, key := f.ruleFinding.Replaces, other.ruleFinding.Key
	return f.Rule != other.Rule &&
		(slices.Contains(replaces, allRules) || slices.Contains(replaces, other.Rule) && (key == "" || key == f.ruleFinding.Key))
}

// canReplace reports whether replacing other with f leaves the result of the run unchanged.
func (f *finding) canReplace(other *finding) bool {
	switch {
	case f.Waiver != nil:
		return other.Waiver != nil
	case f.Baselined:
		return other.effectiveLevel() == 0
	case f.Level >= other.effectiveLevel():
		return true
	}
	// A rule that knows the cause may give it a lower level, as when CI deploys the change next. It then replaces a warning about the same cause, but never
	// an error or a configured level.
	return other.Level < result.Error && !f.isLowered() && other.Level <= other.defaultLevel
}

func (f *finding) isLowered() bool { return f.Level < f.defaultLevel }

// replacesSkips reports whether the finding also replaces the resource's skips.
func (f *finding) replacesSkips() bool {
	return slices.Contains(f.ruleFinding.Replaces, allRules) && f.effectiveLevel() > 0 && !f.isLowered()
}
