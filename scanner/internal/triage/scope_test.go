package triage

import (
	"slices"
	"testing"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/config"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

func TestAddressWaiver_StaysAmbiguousUnderServiceFilter(t *testing.T) {
	audited := newWebService(prodAccount, newRuleFinding("a", policy.RuleFinding{}))
	for account, expected := range map[string]string{devAccount: "error a", prodAccount: ""} {
		excluded := &link.Service{Object: &resource.Object{Address: serviceAddress}, Input: &resource.Input{Name: "other.tfstate"}, ID: newWebService(account).Target.ID()}
		if got := formatActiveFindings(runTriage(Options{Config: newWaiverConfig("a", config.Scope{Resource: serviceAddress}), Excluded: []*link.Service{excluded}}, audited)); got != expected {
			t.Errorf("with the same address excluded in account %s, got %q, expected %q", account, got, expected)
		}
	}
}

func TestAddressWaiver_AmbiguousAcrossFirstPlans(t *testing.T) {
	var plans []Evaluated
	for _, account := range []string{devAccount, prodAccount} {
		plan := newWebService(account, newRuleFinding("a", policy.RuleFinding{Key: account}))
		plan.Target.Scope, plan.Target.Cluster, plan.Target.Exists = arn.Scope{}, "", false
		plans = append(plans, plan)
	}
	options := Options{Config: newWaiverConfig("a", config.Scope{Resource: serviceAddress})}
	if both, one := formatActiveFindings(runTriage(options, plans...)), formatActiveFindings(runTriage(options, plans[0])); both != "error a, error a" || one != "" {
		t.Errorf("two plans give %q and one gives %q", both, one)
	}
}

func TestServiceScope_MatchesScheduledTaskByNameButNotByServiceARN(t *testing.T) {
	for pattern, expected := range map[string]string{"shop/web": "", "arn:aws:ecs:*:service/shop/web": "error a"} {
		task := newWebService(devAccount, newRuleFinding("a", policy.RuleFinding{}))
		task.Target.Kind = model.KindScheduledTask
		if got := formatActiveFindings(runTriage(Options{Config: newWaiverConfig("a", config.Scope{Service: pattern})}, task)); got != expected {
			t.Errorf("service: %s gives %q, expected %q", pattern, got, expected)
		}
	}
}

func TestContainerWaiver_CoversOnlyItsContainers(t *testing.T) {
	newDrift := func(paths ...string) (newDifferences policy.RuleFinding) {
		for _, path := range paths {
			newDifferences.Differences = append(newDifferences.Differences, model.Difference{Path: path})
		}
		return newDifferences
	}
	for name, test := range map[string]struct {
		finding  policy.RuleFinding
		patterns []string
		isWaived bool
	}{
		"the sidecar":             {policy.RuleFinding{Container: "agent"}, []string{"agent"}, true},
		"the application":         {policy.RuleFinding{Container: "app"}, []string{"agent"}, false},
		"an attachment":           {policy.RuleFinding{Container: "agent:80"}, []string{"ag*"}, true},
		"the service":             {policy.RuleFinding{}, []string{"*"}, false},
		"one of two":              {policy.RuleFinding{Container: "agent", Containers: []string{"agent", "app"}}, []string{"agent"}, false},
		"both of two":             {policy.RuleFinding{Container: "agent", Containers: []string{"agent", "app"}}, []string{"agent", "app"}, true},
		"a container and a task":  {policy.RuleFinding{Container: "agent", Containers: []string{"agent", ""}}, []string{"*"}, false},
		"drift in the sidecar":    {newDrift("containers.agent.image", "containers.agent.cpu"), []string{"agent"}, true},
		"drift outside of it too": {newDrift("containers.agent.image", "cpu"), []string{"agent"}, false},
	} {
		file := &config.File{}
		for _, pattern := range test.patterns {
			file.Waivers = append(file.Waivers, config.Waiver{Rule: "a", Container: pattern, Reason: "known"})
		}
		if report := runTriage(Options{Config: file}, newWebService(devAccount, newRuleFinding("a", test.finding))); (len(report.Waived) == 1) != test.isWaived {
			t.Errorf("%s: %d findings are waived", name, len(report.Waived))
		}
	}
}

func TestInputMatcher_SameStack(t *testing.T) {
	t.Chdir(t.TempDir())
	newRow := func(input, cluster string) []result.Service {
		return []result.Service{{Name: "web", Input: input, Cluster: cluster, Account: devAccount, Region: "us-east-1"}}
	}
	for name, test := range map[string]struct {
		baseline, current string
		services          []result.Service
		expected          bool
	}{
		"one path":                      {"dev/terraform.tfstate", "dev/terraform.tfstate", nil, true},
		"a state and its plan":          {"dev/terraform.tfstate", "dev/plan.json", nil, true},
		"a root and its plan":           {"dev", "dev/plan.json", nil, true},
		"two directories":               {"dev/terraform.tfstate", "prod/terraform.tfstate", nil, false},
		"two files of a directory":      {"dev.tfstate", "prod.tfstate", nil, false},
		"a baseline without inputs":     {"", "prod.tfstate", nil, true},
		"a common service":              {"s3://states/dev", "plan.json", newRow("s3://states/dev", "(hidden)"), true},
		"one path in another workspace": {"plan.json", "plan.json", newRow("plan.json", "other"), false},
	} {
		current := newWebService(devAccount)
		current.Target.Block.Input.Name = test.current
		if got := newInputMatcher(test.services, []Evaluated{current}).isSameStack(test.baseline, current.Target.Input()); got != test.expected {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestBaseline_DoesNotCoverAnotherStacksDefinition(t *testing.T) {
	newDefinition := func(input string) Evaluated {
		definition := newWebService(devAccount, newRuleFinding("a", policy.RuleFinding{}))
		definition.Target.Kind, definition.Target.Cluster, definition.Cluster, definition.Target.Block.Input.Name = model.KindTaskDefinition, "", "", input
		return definition
	}
	recorded := runTriage(Options{}, newDefinition("dev/terraform.tfstate")).Findings[0]
	options := Options{Baseline: Baseline{occurrences: map[string][]*occurrence{recorded.Fingerprint: {{Finding: recorded}}}}}
	for input, expected := range map[string]string{"dev/terraform.tfstate": "", "prod/terraform.tfstate": "error a"} {
		if got := formatActiveFindings(runTriage(options, newDefinition(input))); got != expected {
			t.Errorf("%s gives %q, expected %q", input, got, expected)
		}
	}
}

func TestObsoleteFindings_NeedProofOfAbsence(t *testing.T) {
	const unmanaged = "arn:aws:ecs:us-east-1:" + devAccount + ":service/shop/old"
	remaining := newWebService(devAccount, newRuleFinding("a", policy.RuleFinding{}))
	input := remaining.Target.Input()
	baseline := Baseline{findings: []result.Finding{
		{Rule: "a", Resource: "aws_ecs_service.deleted", Input: input.Name},
		{Rule: "a", Resource: "aws_ecs_service.elsewhere", Input: "not-read.tfstate"},
		{Rule: "a", Resource: serviceAddress, Input: input.Name},
		{Rule: "a", Resource: unmanaged},
	}}
	for name, test := range map[string]struct {
		isPlan, isSwept bool
		expected        []string
	}{
		"a state": {expected: []string{"aws_ecs_service.deleted"}},
		"a sweep": {isSwept: true, expected: []string{"aws_ecs_service.deleted", unmanaged}},
		"a plan":  {isPlan: true},
	} {
		input.Stack = &resource.Stack{DescribesChange: test.isPlan}
		var got []string
		options := Options{Baseline: baseline, Inputs: []*resource.Input{input}, IsSwept: func(arn.Scope) bool { return test.isSwept }}
		for _, finding := range runTriage(options, remaining).Obsolete {
			got = append(got, finding.Resource)
		}
		if !slices.Equal(got, test.expected) {
			t.Errorf("%s: got %v, expected %v", name, got, test.expected)
		}
	}
}
