package result

// Outcome is the result of one rule on one resource.
type Outcome int

// Outcomes in ascending precedence: if a rule has several on one resource, the greatest applies.
const (
	Passed Outcome = iota + 1
	Skipped
	Waived
	Failed
)

// AuditedResource is one audited resource, with the outcome of each rule that applies to it.
type AuditedResource struct {
	Resource, Name, Kind string
	Environment
	// Outcomes is indexed like Report.Rules. Zero means that the rule does not apply.
	Outcomes []Outcome
}

// Check holds the number of resources with each Outcome for one rule.
type Check struct {
	Rule string `json:"rule"`
	// Controls are the ids of the same check in Security Hub and in other tools.
	Controls []string `json:"controls"`
	Passed   int      `json:"passed"`
	Failed   int      `json:"failed"`
	Skipped  int      `json:"skipped"`
	Waived   int      `json:"waived"`
}

func (r *Report) countChecks() {
	for i, rule := range r.Rules {
		var counts [Failed + 1]int
		for _, checked := range r.Checked {
			counts[checked.Outcomes[i]]++
		}
		r.Checks = append(r.Checks, Check{rule.ID, rule.Aliases, counts[Passed], counts[Failed], counts[Skipped], counts[Waived]})
	}
}
