package triage

import (
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// checkCounter records the outcome of every rule on every resource.
type checkCounter struct {
	ruleIndexes map[string]int
	ruleCount   int
	checked     []result.AuditedResource
	// indexByTarget maps a target's key to its index in checked. A resource that two inputs manage under one address has one index.
	indexByTarget map[string]int
	// matchedFingerprints holds the baseline's fingerprints that still match a finding, including a waived or replaced one.
	matchedFingerprints map[string]bool
}

func newCheckCounter(rules []result.Rule) *checkCounter {
	l := &checkCounter{ruleIndexes: map[string]int{}, ruleCount: len(rules), indexByTarget: map[string]int{}, matchedFingerprints: map[string]bool{}}
	for i, rule := range rules {
		l.ruleIndexes[rule.ID] = i
	}
	return l
}

// addTarget records the outcomes of one target. If skipsReplaced is true, one finding replaces all other results, as that of a missing service does, so
// no rule has passed.
func (l *checkCounter) addTarget(evaluated *Evaluated, findings []*finding, skipsReplaced bool) {
	key := evaluated.Target.Key()
	index, recorded := l.indexByTarget[key]
	if !recorded {
		index, l.indexByTarget[key] = len(l.checked), len(l.checked)
		l.checked = append(l.checked, result.AuditedResource{
			Resource: evaluated.Target.Resource, Name: evaluated.Label, Kind: evaluated.Target.Kind, Environment: newEnvironment(evaluated),
			Outcomes: make([]result.Outcome, l.ruleCount),
		})
	}
	recordOutcome := func(rule string, outcome result.Outcome) {
		recordedOutcome := &l.checked[index].Outcomes[l.ruleIndexes[rule]]
		*recordedOutcome = max(*recordedOutcome, outcome)
	}
	for _, item := range findings {
		for _, recorded := range item.occurrences {
			l.matchedFingerprints[recorded.Fingerprint] = true
		}
		if item.Waiver != nil {
			recordOutcome(item.Rule, result.Waived)
		} else {
			recordOutcome(item.Rule, result.Failed)
		}
	}
	if skipsReplaced {
		return
	}
	for _, skip := range evaluated.Skips {
		recordOutcome(skip.Rule, result.Skipped)
	}
	if !slices.ContainsFunc(findings, func(item *finding) bool { return slices.Contains(item.ruleFinding.Replaces, allRules) }) {
		for _, rule := range evaluated.EvaluatedRules {
			recordOutcome(rule, result.Passed)
		}
	}
}

// findFixed returns the baseline's findings that no longer occur, although their rule ran in full on their resource.
func (l *checkCounter) findFixed(run Options, skips []result.Skip) (fixed []result.Finding) {
	if len(run.Baseline.findings) == 0 {
		return nil
	}
	byResource, skipped := map[string][]*result.AuditedResource{}, map[[2]string][]result.Environment{}
	for i := range l.checked {
		byResource[l.checked[i].Resource] = append(byResource[l.checked[i].Resource], &l.checked[i])
	}
	for _, skip := range skips {
		key := [2]string{skip.Resource, skip.Rule}
		skipped[key] = append(skipped[key], skip.Environment)
	}
	for _, old := range run.Baseline.findings {
		rule, isEnabled := l.ruleIndexes[old.Rule]
		isSameEnvironment := func(now result.Environment) bool {
			return old.Account == now.Account && old.Region == now.Region && (old.Cluster == "" || old.Cluster == now.Cluster)
		}
		if isEnabled && !l.matchedFingerprints[old.Fingerprint] && !slices.ContainsFunc(skipped[[2]string{old.Resource, old.Rule}], isSameEnvironment) &&
			slices.ContainsFunc(byResource[old.Resource], func(now *result.AuditedResource) bool {
				return isSameEnvironment(now.Environment) && now.Outcomes[rule] != 0 && isSameName(old.Name, now.Name) && isSameResource(run, &old, now)
			}) {
			old.Baselined = false
			fixed = append(fixed, old)
		}
	}
	return fixed
}

// findObsolete returns the baseline's findings whose resource is no longer in its input or, for an unmanaged one, in AWS.
// It returns nil after a partial audit, which cannot prove absence.
func (l *checkCounter) findObsolete(run Options, inputs *inputMatcher) (obsolete []result.Finding) {
	if !run.Complete || len(run.Baseline.findings) == 0 {
		return nil
	}
	audited := map[[2]string]bool{}
	for _, checked := range l.checked {
		audited[[2]string{checked.Input, checked.Resource}] = true
	}
	byName := map[string]*resource.Input{}
	for _, input := range run.Inputs {
		byName[input.Name] = input
	}
	for _, old := range run.Baseline.findings {
		if _, isEnabled := l.ruleIndexes[old.Rule]; !isEnabled || l.matchedFingerprints[old.Fingerprint] || audited[[2]string{old.Input, old.Resource}] {
			continue
		}
		input, scope := byName[old.Input], arn.ParseScope(old.Resource)
		if input != nil && !input.DescribesChange() && inputs.isSameStack(old.Input, input) ||
			old.Input == "" && scope.IsKnown() && run.IsSwept != nil && run.IsSwept(scope) {
			old.Baselined = false
			obsolete = append(obsolete, old)
		}
	}
	return obsolete
}

// isSameResource reports whether the checked resource is that of the old finding, and not one with the same name in another stack.
func isSameResource(run Options, old *result.Finding, now *result.AuditedResource) bool {
	switch {
	case old.Input == now.Input, now.Kind != model.KindTaskDefinition && old.Account != "" && old.Region != "": // the name is unique in AWS
		return true
	case old.Input == "": // the baseline has no input name, so it may be an input that was not read
		return run.Complete
	}
	// The input replaces the old one, as a plan replaces the state of its directory.
	return !slices.Contains(run.Baseline.inputs, now.Input) && isSameDirectory(old.Input, now.Input) &&
		!slices.ContainsFunc(run.Inputs, func(input *resource.Input) bool { return input.Name == old.Input })
}

// isSameName compares two labels without the discriminator that a label gets when another resource has the same name.
func isSameName(a, b string) bool {
	a, _, _ = strings.Cut(a, " (")
	b, _, _ = strings.Cut(b, " (")
	return a == b
}
