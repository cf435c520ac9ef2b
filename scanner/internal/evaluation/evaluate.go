// Package evaluation evaluates the rules on a document so that sensitive values neither change a finding nor appear in one. If a document has sensitive
// values, the built-in rules run twice: the unredacted document determines the findings, and the redacted one their text. Custom rules receive only the
// redacted document.
package evaluation

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ecsaudit/internal/policy"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// Outcome holds the redacted findings and skips of one document.
type Outcome struct {
	policy.Outcome
	// Groups maps the key of a finding that is located at a target group to that group's key in the inventory.
	Groups map[string]string
}

// placeholderPattern matches the replacements of sensitive values. A snippet that contains one cannot be used.
var placeholderPattern = regexp.MustCompile(`\(sensitive\d+\)|\(withheld\)|<undefined>`)

// Evaluate evaluates every rule that applies to document.
func Evaluate(ctx context.Context, rules *policy.Engine, document *redact.Document) (Outcome, error) {
	outcome, err := evaluateRedacted(ctx, rules, document)
	if variant := document.Redacted().Variant; variant != "" {
		for i := range outcome.Findings {
			selectVariantFix(&outcome.Findings[i], variant)
		}
	}
	return outcome, err
}

// selectVariantFix selects the rule's fix for variant, if there is one. It removes the snippet and the edit, which use the arguments of aws_ecs_service.
func selectVariantFix(finding *policy.RuleFinding, variant string) {
	if name := strings.TrimSuffix(variant+"_"+finding.Fix, "_"); finding.Rule.Fixes[name] != "" {
		finding.Fix, finding.Snippet, finding.Edit.From = name, "", ""
	}
}

func evaluateRedacted(ctx context.Context, rules *policy.Engine, document *redact.Document) (Outcome, error) {
	var paths redactedPaths
	unredacted := document.Unredacted()
	if unredacted != nil {
		paths = findRedactedPaths(unredacted, document.Redacted().Document)
	}
	if len(paths) == 0 {
		outcome, err := rules.Evaluate(ctx, document.Redacted(), func(*result.Rule) bool { return true })
		return Outcome{outcome, indexGroupKeys(outcome.Findings, document.Redacted().Document, document)}, err
	}

	unredactedOutcome, err := rules.EvaluateBuiltIn(ctx, unredacted)
	if err != nil {
		return Outcome{}, err
	}
	var customSkips []policy.Skip
	redactedOutcome, err := rules.Evaluate(ctx, document.Redacted(), func(rule *result.Rule) bool {
		if !rule.Custom {
			return len(filterSkips(unredactedOutcome.Skips, rule.ID)) > 0 || slices.ContainsFunc(unredactedOutcome.Findings, func(finding policy.RuleFinding) bool { return finding.Rule.ID == rule.ID })
		}
		path, isRemoved := paths.findReadPath(rule)
		if path != "" && rule.AppliesToKind(document.Redacted().Document) {
			customSkips = append(customSkips, policy.Skip{Rule: rule.ID, Reason: "it reads input." + path + ", which is sensitive, and your own rules never see such values"})
		}
		return !isRemoved
	})
	outcome := policy.Outcome{Label: redactedOutcome.Label, Cluster: redactedOutcome.Cluster, Skips: customSkips, EvaluatedRules: slices.Concat(unredactedOutcome.EvaluatedRules, redactedOutcome.EvaluatedRules)}
	for _, finding := range unredactedOutcome.Findings {
		outcome.Findings = append(outcome.Findings, findRedactedFinding(finding, redactedOutcome.Findings, document))
	}
	for _, finding := range redactedOutcome.Findings {
		if finding.Rule.Custom {
			if placeholderPattern.MatchString(finding.Snippet) {
				finding.Snippet = ""
			}
			outcome.Findings = append(outcome.Findings, finding)
		}
	}
	for _, rule := range rules.Rules() {
		if rule.Custom {
			outcome.Skips = append(outcome.Skips, filterSkips(redactedOutcome.Skips, rule.ID)...)
		} else {
			outcome.Skips = append(outcome.Skips, redactSkips(filterSkips(unredactedOutcome.Skips, rule.ID), filterSkips(redactedOutcome.Skips, rule.ID))...)
		}
	}
	return Outcome{outcome, indexGroupKeys(outcome.Findings, unredacted, document)}, err
}

func filterSkips(skips []policy.Skip, rule string) []policy.Skip {
	return slices.DeleteFunc(slices.Clone(skips), func(skip policy.Skip) bool { return skip.Rule != rule })
}

// findRedactedFinding returns the entry of redactedFindings that corresponds to unredacted. If there is none, it builds a finding from the rule's title.
func findRedactedFinding(unredacted policy.RuleFinding, redactedFindings []policy.RuleFinding, document *redact.Document) policy.RuleFinding {
	key := document.Mask(unredacted.Key)
	for _, redacted := range redactedFindings {
		if redacted.Rule == unredacted.Rule && redacted.Key == key && redacted.At == unredacted.At && redacted.Fix == unredacted.Fix &&
			redacted.Level == unredacted.Level && redacted.AtMost == unredacted.AtMost {
			replaceUndefined(&redacted)
			if redacted.Snippet != unredacted.Snippet {
				redacted.Snippet = "" // it depends on a sensitive value
			}
			if redacted.Edit != unredacted.Edit {
				redacted.Edit.From = ""
			}
			redacted.Container, redacted.Containers, redacted.Replaces = unredacted.Container, unredacted.Containers, unredacted.Replaces // never printed
			return redacted
		}
	}
	subject := document.Redacted().Label
	if container := document.Mask(unredacted.Container); hasContainer(document.Redacted(), container) {
		subject += ", container " + container
	}
	fallback := policy.RuleFinding{
		Rule: unredacted.Rule, Key: key, Level: unredacted.Level, AtMost: unredacted.AtMost, At: unredacted.At, Container: unredacted.Container,
		Containers: unredacted.Containers, Fix: unredacted.Fix, Replaces: unredacted.Replaces, OccurredAt: unredacted.OccurredAt,
		Message: fmt.Sprintf("%s: %s. The values are sensitive, so they are not shown.", subject, unredacted.Rule.Title),
	}
	for _, difference := range unredacted.Differences {
		fallback.Differences = append(fallback.Differences, model.Difference{Path: document.Mask(difference.Path), Declared: taskdef.RedactedValue, Running: taskdef.RedactedValue})
	}
	return fallback
}

// replaceUndefined replaces the text that Rego prints for an omitted field with taskdef.RedactedValue.
func replaceUndefined(finding *policy.RuleFinding) {
	texts := []*string{&finding.Message, &finding.Cause, &finding.CustomAdvice}
	for i := range finding.Differences {
		texts = append(texts, &finding.Differences[i].Declared, &finding.Differences[i].Running)
	}
	for i := range finding.Evidence {
		texts = append(texts, &finding.Evidence[i])
	}
	for _, text := range texts {
		*text = strings.ReplaceAll(*text, "<undefined>", taskdef.RedactedValue)
	}
}

func hasContainer(document model.Redacted, name string) bool {
	return slices.ContainsFunc(document.Definitions(), func(definition *model.Definition) bool {
		return slices.ContainsFunc(definition.Containers, func(container model.Container) bool { return container.Name == name })
	})
}

// redactSkips returns the skips of one rule with the reasons from the redacted document.
func redactSkips(unredacted, redacted []policy.Skip) (skips []policy.Skip) {
	if len(unredacted) == len(redacted) {
		return redacted
	}
	for _, skip := range unredacted {
		if !slices.Contains(redacted, skip) {
			skip.Reason = "some data is missing; the reason is not shown, because it contains a sensitive value"
		}
		if !slices.Contains(skips, skip) {
			skips = append(skips, skip)
		}
	}
	return skips
}

// indexGroupKeys builds Outcome.Groups, so that the document can be freed before findings are located.
func indexGroupKeys(findings []policy.RuleFinding, source *model.Document, document *redact.Document) map[string]string {
	if !slices.ContainsFunc(findings, func(finding policy.RuleFinding) bool { return finding.At == policy.AtGroup }) {
		return nil
	}
	keys := map[string]string{}
	for key, group := range source.TargetGroups {
		name := document.Mask(group.Name)
		keys[name] = max(keys[name], key)
	}
	return keys
}
