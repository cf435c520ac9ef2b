package result

import (
	"slices"

	"ecsaudit/scanner/model"
)

// Rule holds the METADATA of a policy.
type Rule struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description"`
	// Level is the default level of its findings.
	Level Level  `json:"level"`
	Group string `json:"group"`
	// Pack is empty for a rule that is enabled by default.
	Pack string `json:"pack,omitzero"`
	Fix  string `json:"fix"`
	// Fixes maps a name, which a finding can select, to a fix for that case.
	Fixes   map[string]string `json:"fixes,omitempty"`
	Example Example           `json:"example,omitzero"`
	// Aliases are the ids of the same check in other tools.
	Aliases          []string `json:"aliases,omitempty"`
	SecuritySeverity string   `json:"security_severity,omitzero"`
	// Kinds lists the document kinds that the rule evaluates.
	Kinds     []string `json:"kinds"`
	PlansOnly bool     `json:"plans_only,omitzero"`
	// AppliesTo lists the fields that must be present for the rule to apply. An entry can have alternatives, joined by " or ".
	AppliesTo []string `json:"applies_to,omitempty"`
	// Needs lists required facts. If one is unavailable, the rule is skipped.
	Needs []model.Fact `json:"needs,omitempty"`
	// Uses lists partially required facts. If one is unavailable, the rule runs and a skip is also reported.
	Uses []model.Fact `json:"uses,omitempty"`
	// Reads lists facts that are fetched for the rule, which reports its own skips.
	Reads []model.Fact `json:"reads,omitempty"`
	// Optional lists facts that the rule uses if they are present. They are not fetched for it.
	Optional []model.Fact `json:"optional,omitempty"`

	// Custom is true for a user-defined rule. Fields then lists the model.Field paths that it reads.
	Custom bool     `json:"-"`
	Fields []string `json:"-"`
}

// Example is a configuration that violates the rule, and its corrected form.
type Example struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// AppliesToKind reports whether the rule evaluates documents of this kind. A task definition rule also evaluates scheduled tasks.
func (r *Rule) AppliesToKind(document *model.Document) bool {
	isDefinitionRule := document.Kind == model.KindScheduledTask && slices.Contains(r.Kinds, model.KindTaskDefinition)
	return (isDefinitionRule || slices.Contains(r.Kinds, document.Kind)) && (!r.PlansOnly || document.Plan != nil)
}
