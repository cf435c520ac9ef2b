package main

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner"
	"ecsaudit/scanner/result"
)

var fullScanArguments = []string{"terraform.tfstate", "--source", "src", "--sweep"}

// newAllCallsProject extends the "estate" fixture so that a scan with fullScanArguments calls every core action.
func newAllCallsProject(t *testing.T) *project {
	t.Helper()
	p := copyFixture(t, "estate")
	p.editFile("aws.json",
		`"clusterName":"shop"`, `"clusterName":"shop","capacityProviders":["spot"]`,
		`"serviceName":"by-hand","clusterArn":"arn:aws:ecs:us-east-1:123456789012:cluster/shop","loadBalancers":[]`,
		`"serviceName":"by-hand","clusterArn":"arn:aws:ecs:us-east-1:123456789012:cluster/shop","loadBalancers":[{"loadBalancerName":"old"}]`,
		`"recordedAt"`, `"classicLoadBalancers":[{"LoadBalancerName":"old"}],"capacityProviders":[{"name":"spot","autoScalingGroupProvider":{}}],"recordedAt"`)
	p.editFile("terraform.tfstate", "aws_appautoscaling_target", "aws_other_target")
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), "version: 1\nlevels: {container-insights-off: warning, termination-protection-off: warning}\n")
	p.startServer(p.loadFixture("aws.json"))
	return p
}

func failAction(action string, fault awstest.Fault) func(string, int) awstest.Fault {
	return func(permission string, _ int) awstest.Fault {
		if permission == action {
			return fault
		}
		return awstest.None
	}
}

func TestIAMPolicy_MatchesScanCalls(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"everything":      {"--sweep"},
		"security":        {"--pack", "security"},
		"default":         nil,
		"without history": {"--skip-rule", "deployment-rolled-back,deployment-failed,image-stale,image-missing,plan-reverts-deployment"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newAllCallsProject(t)
			var policy struct{ Statement []struct{ Action []string } }
			requireNoError(t, json.Unmarshal([]byte(p.runCommand(append([]string{"iam-policy"}, flags...)...).assertExitCode(0).stdout), &policy))
			allowed := []string{"sts:GetCallerIdentity", awstest.Download} // these need no permission
			for _, statement := range policy.Statement {
				allowed = append(allowed, statement.Action...)
			}
			p.runScan(append(flags, "terraform.tfstate")...).assertExitCode(1)
			calls, core := p.server.TakeCallCounts(), listCoreActions(t)
			for call := range calls {
				if !slices.Contains(allowed, call) {
					t.Errorf("%s is called, and not in the policy", call)
				}
			}
			for _, action := range allowed {
				if name == "everything" && calls[action] == 0 && action != "ecs:ListTagsForResource" && slices.Contains(core, action) {
					t.Errorf("%s is in the policy, and not called", action)
				}
				if name == "without history" && (strings.Contains(action, "Deployments") || strings.Contains(action, "Images")) {
					t.Errorf("%s is in the policy, although its rules are off", action)
				}
			}
		})
	}
}

// listCoreActions returns the IAM actions whose denial makes a scan incomplete. It excludes those that checks load on demand.
func listCoreActions(t *testing.T) []string {
	t.Helper()
	catalog, err := policy.LoadCatalog()
	requireNoError(t, err)
	arguments := []string{"iam-policy", "--sweep", "--pack", "security"}
	for _, rule := range catalog.Rules() {
		if rule.Group == "Start-up" || rule.Group == "Applies" || rule.Group == "Schedules" {
			arguments = append(arguments, "--skip-rule", rule.ID)
		}
	}
	var policy scanner.IAMPolicy
	requireNoError(t, json.Unmarshal([]byte(newProject(t, "").runCommand(arguments...).assertExitCode(0).stdout), &policy))
	return slices.DeleteFunc(policy.Statement[0].Action, func(action string) bool {
		return strings.HasSuffix(action, "Health") || slices.Contains(scheduleActions, action) || strings.HasPrefix(action, "cloudformation:")
	})
}

// maxTwoAttempts shortens tests of persistent faults. With one attempt, calls without a fault occasionally fail under CPU load.
const maxTwoAttempts = "AWS_MAX_ATTEMPTS=2"

// A persistent fault in a call may remove only the findings that depend on that call, and must add none.
func TestPersistentFault_MakesScanIncomplete(t *testing.T) {
	t.Parallel()
	reference := newAllCallsProject(t).runScan(fullScanArguments...).assertExitCode(1).listFindings()
	actions := []string{"sts:GetCallerIdentity"}
	for _, action := range listCoreActions(t) {
		if action != "ecs:ListTagsForResource" && action != "ecs:ListTaskDefinitions" {
			actions = append(actions, action)
		}
	}
	testedServices := map[string]bool{}
	for _, action := range actions {
		faults := []awstest.Fault{awstest.Denied, awstest.Unavailable}
		// The scanner handles these two like Unavailable. Only their decoding differs, and that depends on the service's protocol.
		if service, _, _ := strings.Cut(action, ":"); !testedServices[service] {
			faults, testedServices[service] = append(faults, awstest.Throttled, awstest.Truncated), true
		}
		for _, fault := range faults {
			t.Run(action+" "+string(fault), func(t *testing.T) {
				t.Parallel()
				p := newAllCallsProject(t)
				p.env = append(p.env, maxTwoAttempts)
				p.server.InjectFaults(failAction(action, fault))
				assertPartialReport(t, p.runScan(fullScanArguments...).assertExitCode(3), action, reference)
			})
		}
	}
}

// fallbackFindings maps an action to a valid finding that is reported only if the action fails, because its data would supersede it.
var fallbackFindings = map[string]string{
	"sts:GetCallerIdentity":                     "mutable-image-tag aws_ecs_service.immutable_repository",
	"ecr:DescribeRepositories":                  "mutable-image-tag aws_ecs_service.immutable_repository",
	"ecr:GetLifecyclePolicy":                    "warning image-stale aws_ecs_service.expiring",
	"ecr:DescribePullThroughCacheRules":         "warning image-stale aws_ecs_service.purged",
	"elasticloadbalancing:DescribeTargetGroups": "target-group-drift aws_ecs_service.group_left_behind",
}

func assertPartialReport(t *testing.T, output commandResult, action string, reference []string) {
	t.Helper()
	if problems := output.requireReport().Problems; len(problems) != 1 || !strings.Contains(problems[0], action) {
		t.Errorf("the problems are %q, expected one that names %s", problems, action)
	}
	findings := output.listFindings()
	for _, finding := range findings {
		if !slices.Contains(reference, finding) && (fallbackFindings[action] == "" || !strings.Contains(finding, fallbackFindings[action])) {
			t.Errorf("the fault added the finding %s", finding)
		}
	}
	requiredFinding := "error deployment-failed aws_ecs_service.failed"
	if action == "sts:GetCallerIdentity" || action == "ecs:DescribeServices" {
		requiredFinding = "error task-definition-change-ignored aws_ecs_service.containers_ignored"
	}
	if !slices.Contains(findings, requiredFinding) {
		t.Errorf("the fault removed the finding %s", requiredFinding)
	}
}

func TestEmptyResponse_IsNotMissingResource(t *testing.T) {
	t.Parallel()
	for _, action := range []string{
		"ecs:DescribeServices", "ecs:DescribeTaskDefinition", "ecr:DescribeImages",
		"elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeLoadBalancers", "sts:GetCallerIdentity",
	} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			p := newAllCallsProject(t)
			p.env = append(p.env, maxTwoAttempts)
			p.server.InjectFaults(failAction(action, awstest.Empty))
			for _, finding := range p.runScan(fullScanArguments...).assertExitCode(3).listFindings() {
				if strings.Contains(finding, "missing") && strings.HasSuffix(finding, ".healthy") {
					t.Errorf("the fault added the finding %s", finding)
				}
			}
		})
	}
}

func TestTransientFaults_DoNotChangeReport(t *testing.T) {
	t.Parallel()
	p := newAllCallsProject(t)
	reference := p.runScan(fullScanArguments...).assertExitCode(1)
	random, faults := rand.New(rand.NewPCG(1, 2)), []awstest.Fault{awstest.Throttled, awstest.Unavailable, awstest.Truncated}
	p.server.InjectFaults(func(_ string, count int) awstest.Fault {
		if count == 0 || random.IntN(5) == 0 {
			return faults[random.IntN(len(faults))]
		}
		return awstest.None
	})
	if retried := p.runScan(fullScanArguments...).assertExitCode(1); retried.stripRunMetadata() != reference.stripRunMetadata() {
		t.Errorf("the report differs:\n%s", retried.stdout)
	}
}

func TestListTaskDefinitions_DenialDoesNotChangeReport(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	reference := p.runScan("terraform.tfstate").assertExitCode(1).stripRunMetadata()
	p.server.InjectFaults(failAction("ecs:ListTaskDefinitions", awstest.Denied))
	if p.runScan("terraform.tfstate").assertExitCode(1).stripRunMetadata() != reference {
		t.Error("the report differs when ListTaskDefinitions is denied")
	}
}

func TestConnectionFailure_SuggestsOffline(t *testing.T) {
	t.Parallel()
	for cause, injectFailure := range map[string]func(*project){
		"cannot be reached":        func(p *project) { p.env = awstest.IsolatedEnvironment(closedEndpoint) },
		"no AWS credentials":       func(p *project) { p.env = append(p.env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=") },
		"expired or invalid":       func(p *project) { p.server.InjectFaults(failAction("sts:GetCallerIdentity", awstest.Expired)) },
		"configuration cannot be ": func(p *project) { p.env = append(p.env, "AWS_PROFILE=absent") },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "shop")
			injectFailure(p)
			before := string(readFile(t, p.resolvePath("snapshot.json")))
			output := p.runScan("--format", "sarif=out.sarif", "--record", "snapshot.json").assertExitCode(3).assertOutputContains(cause, "--offline", "snapshot.json was not written")
			if report := output.requireReport(); len(report.Problems) != 1 || report.Summary.Errors != 0 || report.Summary.Warnings != 2 {
				t.Errorf("got %q and %+v", report.Problems, report.Summary)
			}
			if !strings.Contains(string(readFile(t, p.resolvePath("out.sarif"))), `"executionSuccessful": false`) {
				t.Error("executionSuccessful is not false in the SARIF")
			}
			if string(readFile(t, p.resolvePath("snapshot.json"))) != before {
				t.Error("a good snapshot was overwritten")
			}
		})
	}
}

func TestServiceDeletedDuringScan_IsSkipped(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"ecs:ListServiceDeployments", "ecs:DescribeServiceRevisions", "ecs:ListTasks"} {
		p := newProject(t, "estate")
		p.server.InjectFaults(failAction(action, awstest.ServiceDeleted))
		p.runScan("terraform.tfstate").assertExitCode(1).assertOutputContains("the service was deleted during the scan")
	}
}

func TestTimeout_WritesPartialReport(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	p.server.InjectFaults(failAction("sts:GetCallerIdentity", awstest.Hang))
	if report := p.runScan("--timeout", "1s").assertExitCode(3).assertOutputContains("ran out of time after 1s").requireReport(); report.Summary.Complete {
		t.Error("summary.complete is true")
	}
}

// Each subtest blocks one action and then sends SIGINT.
func TestInterrupt_WritesPartialReport(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	testedActions := map[string]bool{}
	// The small fixture comes first, so that the large one is scanned only for the remaining actions.
	for _, fixture := range []struct {
		createProject             func(*testing.T) *project
		arguments, offlineFinding string
	}{
		{scenario{dir: "shop"}.newProject, "terraform.tfstate --sweep", "warning task-definition-ignored aws_ecs_service.mailer"},
		{newAllCallsProject, strings.Join(fullScanArguments, " "), "warning task-definition-ignored aws_ecs_service.ci_owned"},
	} {
		p, arguments := fixture.createProject(t), strings.Fields(fixture.arguments)
		p.runScan(arguments...)
		for _, action := range slices.Sorted(maps.Keys(p.server.TakeCallCounts())) {
			if testedActions[action] {
				continue
			}
			testedActions[action] = true
			t.Run(action, func(t *testing.T) {
				t.Parallel()
				output := fixture.createProject(t).interruptScan(action, arguments).assertExitCode(3).assertOutputContains("the scan was interrupted")
				if !slices.Contains(output.listFindings(), fixture.offlineFinding) {
					t.Errorf("%q is missing, although it needs no AWS call", fixture.offlineFinding)
				}
			})
		}
	}
}

// interruptScan starts a scan with arguments, and sends SIGINT while its first call of action is blocked.
func (p *project) interruptScan(action string, arguments []string) commandResult {
	p.t.Helper()
	blocked := make(chan struct{})
	notifyBlocked := sync.OnceFunc(func() { close(blocked) })
	p.server.InjectFaults(func(permission string, _ int) awstest.Fault {
		if permission != action {
			return awstest.None
		}
		notifyBlocked()
		return awstest.Hang
	})
	command := p.newCommand(append([]string{"scan", "--format", "json"}, arguments...)...)
	requireNoError(p.t, command.Start())
	<-blocked
	requireNoError(p.t, command.Process.Signal(os.Interrupt))
	return p.collectResult(command, command.Wait())
}

// callbackReader is an empty reader that calls itself on Read.
type callbackReader func()

func (callback callbackReader) Read([]byte) (int, error) {
	callback()
	return 0, io.EOF
}

// After cancellation the HCL evaluates to unknown values, so the scan must not be reported as complete.
func TestCancellation_AfterInputMakesScanIncomplete(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	shop := filepath.Join(fixturesDirectory, "shop")
	stdin := io.MultiReader(bytes.NewReader(readFile(t, filepath.Join(shop, "terraform.tfstate"))), callbackReader(cancel))
	if code := executeCommand(ctx, []string{"scan", "-", "--offline", "--source", shop}, stdin, io.Discard, io.Discard); code != exitIncomplete {
		t.Errorf("exit code %d", code)
	}
}

func TestRevisionDrift_IsNoteDuringApply(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	// The state predates an apply whose rollout began three minutes ago.
	p.editFile("terraform.tfstate", "task-definition/rolling:2", "task-definition/rolling:1", "/rolling:1.", "/rolling:0.")
	var drift []result.Level
	for _, finding := range p.runScan("terraform.tfstate", "--source", "src").requireReport().Findings {
		if finding.Name == "rolling" && finding.Rule != "rollback-unreported" {
			drift = append(drift, finding.Level)
		}
	}
	if !slices.Equal(drift, []result.Level{result.Note}) {
		t.Errorf("the levels of its findings are %v, expected one note", drift)
	}
}
