package report

import (
	"bytes"
	"encoding/xml"
	"slices"
	"strings"

	"ecsaudit/scanner/result"
)

type (
	junitCounts struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
		Skipped  int    `xml:"skipped,attr"`
	}
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitCounts
		Cases  []junitCase `xml:"testcase"`
		Output string      `xml:"system-out"`
	}
	junitCase struct {
		Class   string        `xml:"classname,attr"`
		Name    string        `xml:"name,attr"`
		File    string        `xml:"file,attr,omitempty"`
		Line    int           `xml:"line,attr,omitempty"`
		Failure *junitOutcome `xml:"failure"`
		Error   *junitOutcome `xml:"error"`
		Skipped *junitOutcome `xml:"skipped"`
	}
	junitOutcome struct {
		Message string `xml:"message,attr"`
		Type    string `xml:"type,attr,omitempty"`
		Text    string `xml:",chardata"`
	}
)

// renderJUnit writes a test case for each finding, problem, omission, skipped check and passed check. Only passed checks are passing cases.
func renderJUnit(out *bytes.Buffer, audit *result.Report, _ Style) error {
	suite := junitSuite{Name: "ecsaudit"}
	for _, problem := range audit.Problems {
		suite.addCase(junitCase{Class: "ecsaudit", Name: "incomplete", Error: &junitOutcome{Message: EscapeControls(problem)}})
	}
	for _, omission := range audit.Omissions {
		suite.addCase(junitCase{Class: "ecsaudit", Name: EscapeControls(omission), Skipped: &junitOutcome{Message: EscapeControls(omission)}})
	}
	for _, finding := range slices.Concat(audit.Findings, audit.Waived) {
		suite.addCase(newJUnitCase(audit, &finding))
	}
	for _, skip := range audit.Skipped {
		suite.addCase(junitCase{Class: EscapeControls(qualifyResource(audit, skip.Resource, skip.Input)), Name: skip.Rule, Skipped: &junitOutcome{Message: EscapeControls(skip.Reason)}})
	}
	for _, checked := range audit.Checked {
		for i, outcome := range checked.Outcomes {
			if outcome == result.Passed {
				suite.addCase(junitCase{Class: EscapeControls(qualifyResource(audit, checked.Resource, checked.Input)), Name: audit.Rules[i].ID})
			}
		}
	}
	suite.Output = FormatSummary(audit)

	out.WriteString(xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	if err := encoder.Encode(junitSuites{junitCounts: suite.junitCounts, Suite: suite}); err != nil {
		return err
	}
	return out.WriteByte('\n')
}

func (s *junitSuite) addCase(test junitCase) {
	s.Cases = append(s.Cases, test)
	s.Tests++
	switch {
	case test.Failure != nil:
		s.Failures++
	case test.Error != nil:
		s.Errors++
	case test.Skipped != nil:
		s.Skipped++
	}
}

// newJUnitCase returns a failed case if finding fails the run or, when audit.FailOn is zero, is a new error or warning. Otherwise it returns a skipped
// case.
func newJUnitCase(audit *result.Report, finding *result.Finding) junitCase {
	// The name includes the fingerprint, because viewers merge cases with equal names and a rule can have several findings on one resource.
	test := junitCase{
		Class: EscapeControls(qualifyResource(audit, finding.Resource, finding.Input)), Name: finding.Rule + " " + finding.Fingerprint[:min(8, len(finding.Fingerprint))],
		File: EscapeControls(finding.Location.File), Line: finding.Location.Line,
	}
	text := strings.Join(formatPlainLines(finding), "\n")
	switch {
	case finding.Waiver != nil:
		test.Skipped = &junitOutcome{Message: "waived: " + EscapeControls(finding.Waiver.Reason), Text: text}
	case finding.Baselined:
		test.Skipped = &junitOutcome{Message: "in the baseline: " + EscapeControls(finding.Message), Text: text}
	case audit.IsBlockingFinding(finding) || audit.FailOn == 0 && finding.Level > result.Note:
		test.Failure = &junitOutcome{EscapeControls(finding.Message), finding.Level.String(), text}
	default:
		test.Skipped = &junitOutcome{Message: finding.Level.String() + ": " + EscapeControls(finding.Message), Text: text}
	}
	return test
}
