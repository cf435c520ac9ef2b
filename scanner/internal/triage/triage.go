// Package triage converts the rules' findings to those of a report. It resolves levels and locations, applies waivers and the baseline, and keeps one
// finding for each cause.
package triage

import (
	"slices"
	"time"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/config"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/result"
)

// Rules is the part of the rule catalog that triage uses.
type Rules interface {
	// Find returns the rules that have an id, whether or not they run.
	Find(name string) ([]result.Rule, error)
	IsEnabled(result.Rule) bool
	// Level returns a configured level, or zero.
	Level(id string) result.Level
}

// Options describe the run.
type Options struct {
	Config *config.File
	Rules  Rules
	// Enabled are the rules that ran.
	Enabled   []result.Rule
	Baseline  Baseline
	NoWaivers bool
	// Now decides which waivers have expired.
	Now    time.Time
	Inputs []*resource.Input
	// Excluded are the workloads that --service left out.
	Excluded []*link.Service
	// IsSwept reports whether every service of an account and region was listed. It is nil without a sweep.
	IsSwept func(arn.Scope) bool
	// Complete is false if part of the inputs was not audited, so that a waiver without a match may still be needed.
	Complete bool
}

// Evaluated is an audit target with the outcome of the rules on it.
type Evaluated struct {
	Target *document.AuditTarget
	policy.Outcome
	// Groups is as in evaluation.Outcome.
	Groups map[string]string
}

type triage struct {
	Options
	locator *locator
	stacks  *stackDisambiguator
	inputs  *inputMatcher
	scopes  *Scopes
	waivers *waiverSet
}

// BuildReport returns a report with its findings, skips, notices and fallback location. It is not sorted or counted yet.
func BuildReport(evaluations []Evaluated, options Options) *result.Report {
	auditTargets := make([]*document.AuditTarget, len(evaluations))
	skips := 0
	for i := range evaluations {
		auditTargets[i], skips = evaluations[i].Target, skips+len(evaluations[i].Skips)
	}
	t := &triage{Options: options, locator: newLocator(options.Config.Path, options.Inputs), scopes: NewScopes(options.Config, auditTargets, options.Excluded)}
	t.waivers, t.stacks, t.inputs = t.newWaiverSet(), newStackDisambiguator(auditTargets, t.locator), newInputMatcher(options.Baseline.services, evaluations)

	report, outcomes := &result.Report{FallbackLocation: t.locator.locateRun(), Rules: options.Enabled}, newCheckCounter(options.Enabled)
	report.Skipped = make([]result.Skip, 0, skips)
	var reported []*finding
	skipped := map[string][]result.Skip{}
	for i := range evaluations {
		evaluated := &evaluations[i]
		findings := t.buildFindings(evaluated)
		kept, replaced := deduplicateByCause(findings)
		reported = append(reported, kept...)
		for _, item := range replaced {
			report.Replaced = append(report.Replaced, item.toReplaced())
		}
		skipsReplaced := slices.ContainsFunc(kept, (*finding).replacesSkips)
		outcomes.addTarget(evaluated, findings, skipsReplaced)
		if !skipsReplaced {
			key := evaluated.Target.Key()
			first := len(report.Skipped)
			report.Skipped = t.appendSkips(report.Skipped, evaluated, skipped[key])
			if added := slices.Clip(report.Skipped[first:]); skipped[key] == nil {
				skipped[key] = added
			} else {
				skipped[key] = append(skipped[key], added...)
			}
		}
	}
	addUniqueFindings(report, reported)
	report.Checked, report.Fixed = outcomes.checked, outcomes.findFixed(options, report.Skipped)
	report.Obsolete = outcomes.findObsolete(options, t.inputs)
	report.Notices = slices.Concat(t.waivers.listNotices(options.Complete), t.scopes.listNotices(options.Complete))
	return report
}

// addUniqueFindings adds each fingerprint once, at its highest effective level, since two inputs can manage one resource under one address.
func addUniqueFindings(report *result.Report, findings []*finding) {
	highestByFingerprint := map[string]*finding{}
	for _, item := range findings {
		if other := highestByFingerprint[item.Fingerprint]; other == nil || item.effectiveLevel() > other.effectiveLevel() {
			highestByFingerprint[item.Fingerprint] = item
		}
	}
	for _, item := range findings {
		switch selected := highestByFingerprint[item.Fingerprint]; {
		case selected == item && item.Waiver != nil:
			report.Waived = append(report.Waived, item.Finding)
		case selected == item:
			report.Findings = append(report.Findings, item.Finding)
		case !slices.Equal(selected.Evidence, item.Evidence):
			report.Replaced = append(report.Replaced, item.toReplaced())
		}
	}
}

// appendSkips appends a target's skips, except those that another input has produced for the same resource.
func (t *triage) appendSkips(skips []result.Skip, evaluated *Evaluated, earlier []result.Skip) []result.Skip {
	auditTarget := evaluated.Target
	for _, item := range evaluated.Skips {
		skip := result.Skip{Rule: item.Rule, Reason: item.Reason, Resource: auditTarget.Resource, Name: evaluated.Label, Environment: newEnvironment(evaluated)}
		skip.Waived = t.waivers.findWaiver(skip.Rule, auditTarget, nil) != nil
		repeated := slices.ContainsFunc(earlier, func(other result.Skip) bool {
			return other.Rule == skip.Rule && other.Reason == skip.Reason && other.Waived == skip.Waived
		})
		if !repeated {
			skips = append(skips, skip)
		}
	}
	return skips
}

func newEnvironment(evaluated *Evaluated) result.Environment {
	auditTarget := evaluated.Target
	return result.Environment{Cluster: evaluated.Cluster, Account: auditTarget.Scope.Account, Region: auditTarget.Scope.Region, Input: auditTarget.InputName()}
}
