package triage

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// finding is a result.Finding with the values that it was built from.
type finding struct {
	result.Finding
	ruleFinding *policy.RuleFinding
	// defaultLevel is the finding's level without a configuration file.
	defaultLevel result.Level
	// block and path identify the attribute that the finding is about; block may be nil. position is the line to edit, even if its file does not exist.
	block    *link.Block
	path     string
	position resource.Position
	// occurrences are the baseline's matching findings.
	occurrences []*occurrence
}

// effectiveLevel returns the level that counts towards --fail-on: zero if the finding is waived or baselined.
func (f *finding) effectiveLevel() result.Level {
	if f.Waiver != nil || f.Baselined {
		return 0
	}
	return f.Level
}

// listContainers returns the names of the containers that the finding is about. An empty name stands for anything that is not a container.
func (f *finding) listContainers() []string {
	names := slices.Clone(f.ruleFinding.Containers)
	if len(names) == 0 && f.ruleFinding.Container == "" {
		for _, difference := range f.Differences {
			path, inContainer := strings.CutPrefix(difference.Path, "containers.")
			name, _, _ := strings.Cut(path, ".")
			if !inContainer {
				name = ""
			}
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		name, _, _ := strings.Cut(f.ruleFinding.Container, ":") // an attachment's key is CONTAINER:PORT
		return []string{name}
	}
	return distinct.Sorted(names)
}

func (f *finding) toReplaced() result.Replaced {
	return result.Replaced{
		Rule: f.Rule, Level: f.Level, Resource: f.Resource, Input: f.Input, Fingerprint: f.Fingerprint, Evidence: f.Evidence, OccurredAt: f.OccurredAt,
		Finding: &f.Finding,
	}
}

func (t *triage) buildFindings(evaluated *Evaluated) []*finding {
	auditTarget := evaluated.Target
	findings := make([]*finding, len(evaluated.Findings))
	stackNames := t.stacks.listStackNames(auditTarget)
	for i := range evaluated.Findings {
		ruleFinding := &evaluated.Findings[i]
		built := &finding{ruleFinding: ruleFinding, defaultLevel: resolveLevel(ruleFinding, 0),
			Rule: ruleFinding.Rule.ID, Level: resolveLevel(ruleFinding, t.Rules.Level(ruleFinding.Rule.ID)),
			Resource: auditTarget.Resource, Name: evaluated.Label, ARN: formatPublicARN(evaluated), Environment: newEnvironment(evaluated),
			Message: ruleFinding.Message, Cause: ruleFinding.Cause, Fix: ruleFinding.FormatRemediation(), Snippet: ruleFinding.Snippet, Differences: ruleFinding.Differences,
			Fingerprint: computeFingerprint(evaluated, ruleFinding, stackNames[0]), Evidence: buildEvidence(ruleFinding.Differences, ruleFinding.Evidence...)}
		if ruleFinding.OccurredAt != 0 {
			built.OccurredAt = time.Unix(ruleFinding.OccurredAt, 0).UTC()
		}
		built.block, built.path = resolveAtPath(evaluated, ruleFinding)
		built.position = locateAttribute(built.block, built.path, ruleFinding.Container)
		built.Location = t.locator.selectExistingLocation(t.locator.convertPosition(built.block, built.position), built.block, auditTarget)
		built.Block = t.locator.locateBlock(cmp.Or(auditTarget.Block, built.block))
		built.Edit = buildEdit(ruleFinding, built.position, built.path)
		built.Waiver = t.waivers.findWaiver(built.Rule, auditTarget, built)
		built.occurrences = t.findOccurrences(evaluated, ruleFinding, stackNames)
		built.Baselined = built.Waiver == nil && built.isInBaseline()
		findings[i] = built
	}
	inferReplacedBaselined(findings)
	return findings
}

// findOccurrences looks ruleFinding up in the baseline, under each fingerprint that it may have had.
func (t *triage) findOccurrences(evaluated *Evaluated, ruleFinding *policy.RuleFinding, stackNames []string) (matches []*occurrence) {
	if len(t.Baseline.occurrences) == 0 {
		return nil
	}
	for _, stack := range stackNames {
		matches = append(matches, t.Baseline.occurrences[computeFingerprint(evaluated, ruleFinding, stack)]...)
	}
	return slices.DeleteFunc(matches, func(recorded *occurrence) bool {
		return t.stacks.isCollidingInput(recorded.Input, evaluated.Target) || !isUniqueInAWS(evaluated.Target) && !t.inputs.isSameStack(recorded.Input, evaluated.Target.Input())
	})
}

// resolveLevel returns the configured level, or else the rule's own. Only `at_most` overrides the configuration.
func resolveLevel(ruleFinding *policy.RuleFinding, configured result.Level) result.Level {
	return min(cmp.Or(configured, ruleFinding.Level, ruleFinding.Rule.Level), cmp.Or(ruleFinding.AtMost, result.Error))
}

func computeFingerprint(evaluated *Evaluated, ruleFinding *policy.RuleFinding, stack string) string {
	key := ruleFinding.Key
	if slices.ContainsFunc(evaluated.Findings, func(other policy.RuleFinding) bool {
		return other.Rule == ruleFinding.Rule && other.Key == key && other.Message != ruleFinding.Message
	}) {
		key += " " + ruleFinding.Message // findings without a key must not share a fingerprint
	}
	if stack != "" {
		key += "\x00" + stack
	}
	sum := sha256.Sum256([]byte(strings.Join(append(evaluated.Target.Identity(), ruleFinding.Rule.ID, key), "\x00")))
	return hex.EncodeToString(sum[:16])
}

// buildEvidence lists the differing fields, the repository of a differing image, and the rule's own evidence. It contains only redacted text.
func buildEvidence(differences []model.Difference, added ...string) []string {
	items := slices.Clone(added)
	for _, difference := range differences {
		items = append(items, difference.Path)
		if isImageDifference(difference) {
			items = append(items, difference.Path+" from "+stripImageVersion(difference.Running))
		}
	}
	slices.Sort(items)
	return slices.Compact(items)
}

// isImageDifference returns false for a redacted or unset image, which is written in parentheses.
func isImageDifference(difference model.Difference) bool {
	return strings.HasSuffix(difference.Path, ".image") && strings.Count(difference.Path, ".") == 2 && !strings.Contains(difference.Running, "(")
}

func stripImageVersion(reference string) string {
	name, _, _ := strings.Cut(reference, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		return name[:colon]
	}
	return name
}
