package triage

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/config"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

const (
	serviceAddress          = "aws_ecs_service.web"
	devAccount, prodAccount = "111111111111", "222222222222"
)

var testTime = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// levelCatalog is a catalog in which every rule exists and runs.
type levelCatalog map[string]result.Level

func (levelCatalog) Find(name string) ([]result.Rule, error) { return []result.Rule{{ID: name}}, nil }
func (levelCatalog) IsEnabled(result.Rule) bool              { return true }
func (l levelCatalog) Level(id string) result.Level          { return l[id] }

func newRuleFinding(rule string, with policy.RuleFinding) policy.RuleFinding {
	with.Rule = &result.Rule{ID: rule, Level: result.Error}
	return with
}

// newWebService returns the service web in account, from an input named after that account, with one skip.
func newWebService(account string, ruleFindings ...policy.RuleFinding) Evaluated {
	name := "envs/" + account + "/terraform.tfstate"
	return Evaluated{
		Target: &document.AuditTarget{
			Kind: model.KindService, Resource: serviceAddress, Scope: arn.Scope{Account: account, Region: "us-east-1"}, Cluster: "shop", Name: "web",
			Exists: true, Block: &link.Block{Object: &resource.Object{}, Input: &resource.Input{Name: name, File: name}},
		},
		Label: "web", Cluster: "(hidden)", Findings: ruleFindings, Skips: []policy.Skip{{Rule: "other", Reason: "unknown"}},
	}
}

func runTriage(options Options, evaluations ...Evaluated) *result.Report {
	if options.Config == nil {
		options.Config = &config.File{}
	}
	if options.Rules == nil {
		options.Rules = levelCatalog{}
	}
	for _, evaluated := range evaluations {
		for _, item := range evaluated.Findings {
			options.Enabled = append(options.Enabled, *item.Rule)
		}
	}
	options.Enabled = append(options.Enabled, result.Rule{ID: "other"})
	options.Now, options.Complete = testTime, true
	return BuildReport(evaluations, options)
}

func newWaiverConfig(rule string, scope config.Scope) *config.File {
	return &config.File{Path: config.DefaultPath, Waivers: []config.Waiver{{Rule: rule, Scope: scope, Reason: "known"}}}
}

// formatActiveFindings lists the findings that are not baselined.
func formatActiveFindings(report *result.Report) string {
	var lines []string
	for _, item := range report.Findings {
		if !item.Baselined {
			lines = append(lines, fmt.Sprint(item.Level, " ", item.Rule))
		}
	}
	return strings.Join(lines, ", ")
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
}

// newBaseline writes a report and reads it back. If withEvidence is false, it has the format of the first release.
func newBaseline(t *testing.T, withEvidence bool, ruleFindings ...policy.RuleFinding) Baseline {
	t.Helper()
	report := runTriage(Options{}, newWebService(devAccount, ruleFindings...))
	report.SchemaVersion = result.SchemaVersion
	var saved any = report
	if !withEvidence {
		var findings []map[string]any
		for _, item := range report.Findings {
			findings = append(findings, map[string]any{"level": item.Level, "fingerprint": item.Fingerprint, "message": item.Message, "differences": item.Differences})
		}
		saved = map[string]any{"schema_version": 1, "findings": findings}
	}
	content, err := json.Marshal(saved)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "baseline.json")
	writeFile(t, path, content)
	baseline, err := ReadBaseline(path)
	if err != nil {
		t.Fatal(err)
	}
	return baseline
}

func TestLevel_OnlyAtMostOverridesConfiguration(t *testing.T) {
	report := runTriage(Options{Rules: levelCatalog{"a": result.Error, "b": result.Error}}, newWebService(devAccount,
		newRuleFinding("a", policy.RuleFinding{Level: result.Note}), newRuleFinding("b", policy.RuleFinding{AtMost: result.Warning}), newRuleFinding("c", policy.RuleFinding{Level: result.Note})))
	if got := formatActiveFindings(report); got != "error a, warning b, note c" {
		t.Errorf("got %s", got)
	}
}

func TestReplacement_RequiresEqualOrHigherLevel(t *testing.T) {
	type v = policy.RuleFinding
	matchAll := config.Scope{Resource: "*"}
	for name, item := range map[string]struct {
		cause, effect v
		options       Options
		expected      string
		skipsReturn   bool
	}{
		"ordinary":                  {expected: "error cause"},
		"a gate caps both":          {cause: v{AtMost: result.Warning}, effect: v{AtMost: result.Warning}, expected: "warning cause"},
		"the rule finds it mild":    {cause: v{Level: result.Note}, effect: v{Level: result.Warning}, expected: "note cause"},
		"but not an error":          {cause: v{Level: result.Note}, expected: "note cause, error effect"},
		"the effect is raised":      {cause: v{Level: result.Note}, effect: v{Level: result.Note}, options: Options{Rules: levelCatalog{"effect": result.Warning}}, expected: "note cause, warning effect"},
		"waived":                    {options: Options{Config: newWaiverConfig("cause", matchAll)}, expected: "error effect", skipsReturn: true},
		"baselined":                 {options: Options{Baseline: newBaseline(t, true, newRuleFinding("cause", v{}))}, expected: "error effect", skipsReturn: true},
		"lowered":                   {effect: v{Level: result.Warning}, options: Options{Rules: levelCatalog{"cause": result.Note}}, expected: "note cause, warning effect", skipsReturn: true},
		"both lowered":              {options: Options{Rules: levelCatalog{"cause": result.Note, "effect": result.Note}}, expected: "note cause", skipsReturn: true},
		"each replaces the other":   {effect: v{Replaces: []string{"cause"}}, expected: "error effect", skipsReturn: true},
		"the effect alone is known": {options: Options{Config: newWaiverConfig("effect", matchAll)}, expected: "error cause"},
	} {
		for _, replaces := range []string{"effect", allRules} {
			item.cause.Replaces = []string{replaces}
			report := runTriage(item.options, newWebService(devAccount, newRuleFinding("cause", item.cause), newRuleFinding("effect", item.effect)))
			if got := formatActiveFindings(report); got != item.expected {
				t.Errorf("%s, replacing %s: got %q, expected %q", name, replaces, got, item.expected)
			}
			if skipped := len(report.Skipped) > 0; skipped != (replaces != allRules || item.skipsReturn) {
				t.Errorf("%s, replacing %s: the skips are %v", name, replaces, report.Skipped)
			}
		}
	}
}

func TestBaseline_SuppressesOnlyKnownOccurrences(t *testing.T) {
	newDifferences := func(pathsAndValues ...string) (built policy.RuleFinding) {
		built.Message = "It drifted."
		for pair := range slices.Chunk(pathsAndValues, 2) {
			built.Differences = append(built.Differences, model.Difference{Path: pair[0], Running: pair[1]})
		}
		return built
	}
	failure := func(after time.Duration) policy.RuleFinding {
		when := testTime.Add(after)
		return policy.RuleFinding{Message: "The deployment on " + when.Format("2006-01-02 15:04 UTC") + " failed.", OccurredAt: when.Unix()}
	}
	newEvidenceFinding := func(name string) policy.RuleFinding {
		return policy.RuleFinding{Message: "It undoes " + name + ".", Evidence: []string{name}}
	}
	const image = "containers.app.image"
	for name, item := range map[string]struct {
		baseline, now policy.RuleFinding
		isBaselined   bool
	}{
		"the next tag":        {newDifferences(image, "host:5000/web:1"), newDifferences(image, "host:5000/web:2@sha256:abc"), true},
		"another repository":  {newDifferences(image, "web:1"), newDifferences(image, "api:1"), false},
		"another field":       {newDifferences(image, "web:1"), newDifferences(image, "web:1", "cpu", "512"), false},
		"fewer fields":        {newDifferences(image, "web:1", "cpu", "512"), newDifferences("cpu", "1024"), true},
		"the same deployment": {failure(59 * time.Second), failure(70 * time.Second), true},
		"a later deployment":  {failure(0), failure(10 * time.Minute), false},
		"the same evidence":   {newEvidenceFinding("web:41"), newEvidenceFinding("web:41"), true},
		"other evidence":      {newEvidenceFinding("web:41"), newEvidenceFinding("web:4"), false},
		"a higher level":      {policy.RuleFinding{Message: "m", Level: result.Warning}, policy.RuleFinding{}, false},
		"a lower level":       {policy.RuleFinding{Message: "m"}, policy.RuleFinding{Level: result.Warning}, true},
	} {
		for _, withEvidence := range []bool{true, false} {
			report := runTriage(Options{Baseline: newBaseline(t, withEvidence, newRuleFinding("a", item.baseline))}, newWebService(devAccount, newRuleFinding("a", item.now)))
			if report.Findings[0].Baselined != item.isBaselined {
				t.Errorf("%s (with evidence: %v): hidden is %v", name, withEvidence, !item.isBaselined)
			}
		}
	}
}

func TestBaseline_CoversReplacedFindingButNotLaterOutage(t *testing.T) {
	failed := func(running string) policy.RuleFinding {
		return newRuleFinding("deployment-failed", policy.RuleFinding{Message: "It failed; " + running + " of 2 tasks run.", Replaces: []string{"service-down"}})
	}
	outage := []policy.RuleFinding{failed("0"), newRuleFinding("service-down", policy.RuleFinding{})}
	for _, withEvidence := range []bool{true, false} {
		if got := formatActiveFindings(runTriage(Options{Baseline: newBaseline(t, withEvidence, outage...)}, newWebService(devAccount, outage...))); got != "" {
			t.Errorf("an outage that was seen (with evidence: %v) gives %s", withEvidence, got)
		}
		if got := formatActiveFindings(runTriage(Options{Baseline: newBaseline(t, withEvidence, failed("2"))}, newWebService(devAccount, outage...))); got != "error service-down" {
			t.Errorf("a new outage (with evidence: %v) gives %q", withEvidence, got)
		}
	}
}

func TestScope_MatchesOnlyItsEnvironment(t *testing.T) {
	type s = config.Scope
	const both, none = devAccount + " " + prodAccount, ""
	for scope, expected := range map[s]string{
		{Resource: serviceAddress}:                                             none,
		{Service: serviceAddress}:                                              none,
		{Resource: serviceAddress + "*"}:                                       both,
		{Resource: serviceAddress, Account: devAccount}:                        devAccount,
		{Service: "shop/web"}:                                                  both,
		{Service: "other/web"}:                                                 none,
		{Service: "web", Region: "eu-*"}:                                       none,
		{Service: "web", Account: prodAccount}:                                 prodAccount,
		{Input: "./envs/" + devAccount + "/"}:                                  devAccount,
		{Input: "envs/1"}:                                                      none,
		{Input: "envs/*/terraform.tfstate"}:                                    both,
		{Service: "arn:aws:ecs:us-east-1:" + devAccount + ":service/shop/web"}: devAccount,
	} {
		file := newWaiverConfig("other", scope)
		file.CIOwns = []config.Ownership{{Scope: scope}}
		evaluations := []Evaluated{newWebService(devAccount, newRuleFinding("other", policy.RuleFinding{})), newWebService(prodAccount, newRuleFinding("other", policy.RuleFinding{}))}
		report, scopes := runTriage(Options{Config: file}, evaluations...), NewScopes(file, []*document.AuditTarget{evaluations[0].Target, evaluations[1].Target}, nil)
		var waived, waivedSkips, owned []string
		for _, item := range report.Waived {
			waived = append(waived, item.Account)
		}
		for i, skip := range report.Skipped {
			if skip.Waived {
				waivedSkips = append(waivedSkips, skip.Account)
			}
			if scopes.Config(evaluations[i].Target).CIOwns != nil {
				owned = append(owned, skip.Account)
			}
		}
		for _, got := range [][]string{waived, waivedSkips, owned} {
			if strings.Join(got, " ") != expected {
				t.Errorf("%+v waives %v, excuses %v and owns %v; expected %q", scope, waived, waivedSkips, owned, expected)
			}
		}
		if skipsReplaced := strings.Count(fmt.Sprint(report.Notices), "several clusters or accounts") == 2; skipsReplaced != (scope.ExactAddress() == serviceAddress) {
			t.Errorf("%+v gives the notices %q", scope, report.Notices)
		}
		if printed := fmt.Sprint(report); strings.Contains(printed, "shop") {
			t.Errorf("the report shows a hidden cluster: %s", printed)
		}
	}
}

func TestWaiver_AppliesThroughExpiryDate(t *testing.T) {
	for expires, expected := range map[string]string{"2027-01-04": "", "2027-01-03": "error a"} {
		file := newWaiverConfig("a", config.Scope{Resource: serviceAddress})
		file.Waivers[0].Expires = expires
		if got := formatActiveFindings(runTriage(Options{Config: file}, newWebService(devAccount, newRuleFinding("a", policy.RuleFinding{})))); got != expected {
			t.Errorf("with %s, got %q", expires, got)
		}
	}
}

func TestWaiver_ForOneInputKeepsOtherFinding(t *testing.T) {
	first, second := newWebService(devAccount, newRuleFinding("a", policy.RuleFinding{})), newWebService(devAccount, newRuleFinding("a", policy.RuleFinding{}))
	second.Target.Block.Input.Name = "copy.tfstate"
	report := runTriage(Options{Config: newWaiverConfig("a", config.Scope{Input: "envs"})}, first, second)
	if len(report.Findings) != 1 || report.Findings[0].Input != "copy.tfstate" || len(report.Skipped) != 1 {
		t.Errorf("got %+v", report)
	}
}

func TestLocation_FallsBackToExistingFile(t *testing.T) {
	t.Chdir(t.TempDir())
	evaluated := newWebService(devAccount, newRuleFinding("a", policy.RuleFinding{}))
	for _, preferredFile := range []string{"notes/a.txt", "main.tf", "README.md", config.DefaultPath, evaluated.Target.Block.Input.File} {
		writeFile(t, preferredFile, nil)
		if got := runTriage(Options{Config: &config.File{Path: config.DefaultPath}}, evaluated).Findings[0].Location.File; got != preferredFile {
			t.Errorf("got %s, expected %s", got, preferredFile)
		}
	}
}
