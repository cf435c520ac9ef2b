package report

import (
	"cmp"
	"slices"

	"ecsaudit/scanner/result"
)

// A control lists the resources that passed if there are at most this many.
const maxListedPasses = 200

type htmlControlGroup struct {
	Name     string
	Controls []htmlControl
	// Inapplicable lists the ids of the rules that apply to no resource.
	Inapplicable []string
}

type htmlControl struct {
	result.Check
	Title, Class, Result string
	PassedResources      []string
	HasFindings          bool
}

func buildHTMLControls(audit *result.Report, withFindings map[string]bool) (groups []htmlControlGroup) {
	for _, rules := range GroupRules(audit.Rules) {
		group := htmlControlGroup{Name: cmp.Or(rules[0].Group, "Other")}
		for _, rule := range rules {
			index := slices.IndexFunc(audit.Rules, func(other result.Rule) bool { return other.ID == rule.ID })
			control := htmlControl{Check: audit.Checks[index], Title: rule.Title, HasFindings: withFindings[rule.ID]}
			if control.Class, control.Result = classifyCheck(control.Check); control.Class == "" {
				group.Inapplicable = append(group.Inapplicable, rule.ID)
				continue
			}
			for _, checked := range audit.Checked {
				if control.Passed <= maxListedPasses && checked.Outcomes[index] == result.Passed {
					control.PassedResources = append(control.PassedResources, cmp.Or(checked.Name, checked.Resource))
				}
			}
			group.Controls = append(group.Controls, control)
		}
		groups = append(groups, group)
	}
	return groups
}

// classifyCheck returns the CSS class and the label of check. The label is "Passed" only if the rule passed on every resource.
func classifyCheck(check result.Check) (class, label string) {
	switch {
	case check.Failed > 0:
		return "error", "Failed"
	case check.Skipped > 0 && check.Passed+check.Waived > 0:
		return "skipped", "Partly checked"
	case check.Skipped > 0:
		return "skipped", "Not checked"
	case check.Waived > 0:
		return "waived", "Waived"
	case check.Passed > 0:
		return "passed", "Passed"
	}
	return "", ""
}
