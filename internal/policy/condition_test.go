package policy_test

import (
	"encoding/json/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/delay"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner"
	"ecsaudit/scanner/config"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// buildScenarioDocuments audits every state and plan of the scenarios: with and without its HCL, against AWS and offline.
func buildScenarioDocuments(t *testing.T) (documents []*model.Document) {
	t.Helper()
	t.Chdir("../../testdata/states")
	originalScale := delay.Scale
	delay.Scale = func(computed time.Duration) time.Duration { return computed / 100 }
	t.Cleanup(func() { delay.Scale = originalScale })
	for _, dir := range must(os.ReadDir(".")) {
		fixture, err := os.ReadFile(dir.Name() + "/aws.json")
		runs := []scanner.Options{{Offline: true}, {Offline: true, Source: dir.Name() + "/src"}}
		environment := awstest.IsolatedEnvironment("http://127.0.0.1:1")
		if err == nil {
			server := awstest.StartServer(must(awstest.ParseFixture(fixture)))
			t.Cleanup(server.Close)
			environment, runs = server.Environment(), append(runs, scanner.Options{Sweep: true}, scanner.Options{Source: dir.Name() + "/src"})
		}
		for _, variable := range environment {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		for _, options := range runs {
			for _, input := range []string{"plan.json", "terraform.tfstate"} {
				options.Config, options.Packs, options.Inputs = &config.File{}, []string{"security"}, []string{dir.Name() + "/" + input}
				encodedDocuments, _, _ := scanner.BuildDocuments(t.Context(), &options) // most directories have only one of the two inputs
				for _, item := range encodedDocuments {
					document := &model.Document{}
					documents = append(documents, must(document, json.Unmarshal(item, document)))
				}
			}
		}
	}
	return documents
}

// A scan runs the precompiled rules, and only if their conditions hold. Neither may change an outcome.
func TestPrecompiledRules_MatchUnconditionalSource(t *testing.T) {
	all := func(result.Rule) bool { return true }
	precompiled, unconditional := must(policy.LoadCatalog()).NewEngine(all), policy.CompileFromSource(t).NewEngine(all)
	documents := buildScenarioDocuments(t)
	for _, document := range documents {
		var outcomes [2]policy.Outcome
		for i, rules := range []*policy.Engine{precompiled, unconditional} {
			outcomes[i] = must(rules.Evaluate(t.Context(), model.Redacted{Document: document}, func(*result.Rule) bool { return true }))
			outcomes[i].EvaluatedRules = nil
			for j := range outcomes[i].Findings {
				outcomes[i].Findings[j].Rule = &result.Rule{ID: outcomes[i].Findings[j].Rule.ID}
			}
		}
		if !reflect.DeepEqual(outcomes[0], outcomes[1]) {
			t.Errorf("%s: the outcomes differ:\n%+v\n%+v", document.Resource, outcomes[0], outcomes[1])
		}
	}
	if len(documents) < 500 {
		t.Errorf("only %d documents were tried", len(documents))
	}
}
