package policy

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// RuleFinding is one member of a rule's `finding` set.
type RuleFinding struct {
	Rule *result.Rule `json:"-"`

	Message string `json:"message"`
	// Cause explains a failure. It is not part of the fingerprint or the evidence, so it may contain counts and times.
	Cause string `json:"cause"`
	// Key distinguishes a rule's findings on one resource, and must be stable across runs.
	Key string `json:"key"`
	// Level replaces the rule's level, unless the configuration file gives one. AtMost caps either.
	Level  result.Level `json:"level"`
	AtMost result.Level `json:"at_most"`
	// At is the attribute path of the location. Container selects the container in it, and defaults to Key.
	At        string `json:"at"`
	Container string `json:"container"`
	// Containers lists every container that the finding is about, if Container alone does not. An empty name stands for the whole task.
	Containers []string `json:"containers"`
	// Fix names one of the rule's fixes.
	Fix string `json:"fix"`
	// CustomAdvice is fix text that depends on the cause. It takes precedence over Fix.
	CustomAdvice string `json:"advice"`
	// Snippet is a complete command or setting that applies the fix. It may have several lines.
	Snippet string `json:"paste"`
	// Edit replaces one literal: the value of the argument that At names, or a dropped key.
	Edit struct {
		From string `json:"from"`
		To   string `json:"to"`
	} `json:"edit"`
	Differences []model.Difference `json:"differences"`
	// Replaces lists the rules whose findings have the same cause; "*" is all.
	Replaces []string `json:"replaces"`
	// Evidence is what a baseline must contain, besides the paths of Differences, to suppress the finding.
	Evidence []string `json:"evidence"`
	// OccurredAt is when the reported event began, in Unix seconds. A baseline does not suppress a later one.
	OccurredAt int64 `json:"occurred_at"`
}

// FormatRemediation returns the fix in a sentence.
func (v *RuleFinding) FormatRemediation() string {
	return cmp.Or(v.CustomAdvice, v.Rule.Fixes[v.Fix], v.Rule.Fix)
}

func decodeFinding(member *ast.Term, rule *result.Rule) (RuleFinding, error) {
	finding := RuleFinding{Rule: rule}
	encoded, err := toJSON(member)
	if err == nil {
		err = json.Unmarshal(encoded, &finding, json.RejectUnknownMembers(true))
	}
	switch {
	case err != nil:
		return finding, errors.New(describeDecodeError("finding", err))
	case strings.TrimSpace(finding.Message) == "":
		return finding, errors.New("a finding has no message")
	case finding.Fix != "" && rule.Fixes[finding.Fix] == "":
		return finding, fmt.Errorf("a finding names the fix %q, which is not under custom.fixes in the METADATA", finding.Fix)
	}
	finding.Container = cmp.Or(finding.Container, finding.Key)
	if rule.Custom { // a built-in rule may use any attribute path that a plan contains
		err = checkAt(finding.At, rule.Kinds)
	}
	return finding, err
}
