package main

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/delay"
	"ecsaudit/scanner/result"
)

var update = flag.Bool("update", false, "rewrite the golden output")

// closedEndpoint is a loopback port that nothing listens on.
const closedEndpoint = "http://127.0.0.1:1"

// TestMain puts this test binary on the PATH as ecsaudit, as its worker, and as fakes of terraform and terragrunt.
func TestMain(m *testing.M) {
	testscript.Main(workerPoolRunner{m}, map[string]func(){
		"ecsaudit": runMainWithShortDelays, workerCommand: serveWorkerRequests, "terraform": runFakeTerraform, "terragrunt": runFakeTerragrunt,
	})
}

// shortenDelays divides retry backoff and rate limit delays by 100.
func shortenDelays() {
	delay.Scale = func(computed time.Duration) time.Duration { return computed / 100 }
}

func runMainWithShortDelays() {
	shortenDelays()
	main()
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	requireNoError(t, err)
	return content
}

func writeFile[T string | []byte](t testing.TB, path string, content T) {
	t.Helper()
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	requireNoError(t, os.WriteFile(path, []byte(content), 0o644))
}

// project is a temporary working directory for ecsaudit, with its environment and fake AWS server.
type project struct {
	t      testing.TB
	dir    string
	env    []string
	server *awstest.Server
	// expectedDenials are prefixes of the IAM actions that the fixture has no section for. Any other such call fails the test.
	expectedDenials []string
}

var fixturesDirectory, _ = filepath.Abs("../../testdata/states")

var (
	secretActions       = []string{"secretsmanager:", "ssm:", "kms:", "logs:"}
	loadBalancerActions = []string{"elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeListeners"}
	dependencyActions   = slices.Concat(secretActions, loadBalancerActions, []string{"iam:", "ec2:"})

	expectedDenialsByFixture = map[string][]string{
		"applies": dependencyActions, "estate": dependencyActions, "insecure": dependencyActions, "pull-request": dependencyActions,
		"grants":    slices.Concat(loadBalancerActions, []string{"kms:", "ec2:"}),
		"incidents": slices.Concat(loadBalancerActions, []string{"ssm:", "kms:", "ec2:"}),
		"schedules": slices.Concat(loadBalancerActions, secretActions),
		"shop":      slices.Concat(secretActions, []string{"iam:", "elasticloadbalancing:DescribeListeners"}),
	}
)

// newProject copies testdata/states/name and serves its aws.json, if any. If name is empty, so is the project.
func newProject(t testing.TB, name string) *project {
	t.Helper()
	p := copyFixture(t, name)
	if _, err := os.Stat(p.resolvePath("aws.json")); err == nil {
		p.startServer(p.loadFixture("aws.json"))
	}
	return p
}

// copyFixture is newProject without the server.
func copyFixture(t testing.TB, name string) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir(), env: awstest.IsolatedEnvironment(closedEndpoint), expectedDenials: expectedDenialsByFixture[name]}
	if name != "" {
		requireNoError(t, os.CopyFS(p.dir, os.DirFS(filepath.Join(fixturesDirectory, name))))
	}
	return p
}

func (p *project) resolvePath(name string) string { return filepath.Join(p.dir, name) }

func (p *project) loadFixture(name string) *awstest.AccountFixture {
	p.t.Helper()
	fixture, err := awstest.ParseFixture(readFile(p.t, p.resolvePath(name)))
	requireNoError(p.t, err)
	return fixture
}

func (p *project) startServer(fixtures ...*awstest.AccountFixture) {
	p.server = awstest.StartServer(fixtures...)
	server := p.server
	p.t.Cleanup(func() {
		server.Close()
		if calls := server.ListUnexpectedCalls(p.expectedDenials...); len(calls) > 0 {
			p.t.Errorf("unexpected AWS calls; add them to the fixture or to expectedDenials:\n%s", strings.Join(calls, "\n"))
		}
	})
	p.env = p.server.Environment()
}

// editFile applies pairs of old and new text to the file name, and fails the test if an old text is absent.
func (p *project) editFile(name string, replacements ...string) {
	p.t.Helper()
	content := string(readFile(p.t, p.resolvePath(name)))
	for i := 0; i < len(replacements); i += 2 {
		if !strings.Contains(content, replacements[i]) {
			p.t.Fatalf("%s has no %q", name, replacements[i])
		}
		content = strings.ReplaceAll(content, replacements[i], replacements[i+1])
	}
	writeFile(p.t, p.resolvePath(name), content)
}

// commandResult is the exit code and output of one command.
type commandResult struct {
	t              testing.TB
	exitCode       int
	stdout, stderr string
	// decodeReport memoizes the decoding of stdout as a JSON report.
	decodeReport func() (*result.Report, error)
}

// newCommandResult fails the test if stdout or stderr contains a secret, an undefined Rego value or a race report.
func newCommandResult(t testing.TB, code int, stdout, stderr string) commandResult {
	t.Helper()
	if output := stdout + stderr; strings.Contains(output, "canary") || strings.Contains(output, "<undefined>") || strings.Contains(output, "DATA RACE") {
		t.Errorf("the output has a secret, an undefined value or a race:\n%s", output)
	}
	return commandResult{t, code, stdout, stderr, sync.OnceValues(func() (*result.Report, error) {
		report := &result.Report{}
		return report, json.Unmarshal([]byte(stdout), report)
	})}
}

func (p *project) buildEnvironment() []string {
	// Without GORACE, the race detector waits a second at every exit.
	environment := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(p.dir, "home"), "GORACE=atexit_sleep_ms=0"}
	if testing.CoverMode() != "" {
		environment = append(environment, "GOCOVERDIR="+os.Getenv("GOCOVERDIR"))
	}
	return append(environment, p.env...)
}

func (p *project) newCommand(arguments ...string) *exec.Cmd {
	command := exec.CommandContext(p.t.Context(), "ecsaudit", arguments...)
	command.Dir, command.Env = p.dir, p.buildEnvironment()
	command.Stdout, command.Stderr = &bytes.Buffer{}, &bytes.Buffer{}
	return command
}

func (p *project) collectResult(command *exec.Cmd, err error) commandResult {
	p.t.Helper()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		requireNoError(p.t, err)
	}
	return newCommandResult(p.t, command.ProcessState.ExitCode(), fmt.Sprint(command.Stdout), fmt.Sprint(command.Stderr))
}

// runInNewProcess executes a command through main, with no rule loaded yet.
func (p *project) runInNewProcess(arguments ...string) commandResult {
	p.t.Helper()
	command := p.newCommand(arguments...)
	return p.collectResult(command, command.Run())
}

// runCommand executes a command in a worker. With -cover it uses a new process, because a process writes its counters on exit.
func (p *project) runCommand(arguments ...string) commandResult {
	p.t.Helper()
	if testing.CoverMode() != "" {
		return p.runInNewProcess(arguments...)
	}
	response, stderr, err := sendToWorker(workerRequest{p.dir, p.buildEnvironment(), arguments})
	requireNoError(p.t, err)
	return newCommandResult(p.t, response.ExitCode, response.Stdout, stderr)
}

// runScan runs `ecsaudit scan --format json` with arguments.
func (p *project) runScan(arguments ...string) commandResult {
	p.t.Helper()
	return p.runCommand(append([]string{"scan", "--format", "json"}, arguments...)...)
}

func (r commandResult) assertExitCode(code int) commandResult {
	r.t.Helper()
	if r.exitCode != code {
		r.t.Fatalf("exit code %d, expected %d\n%s%.3000s", r.exitCode, code, r.stderr, r.stdout)
	}
	return r
}

func (r commandResult) assertOutputContains(parts ...string) commandResult {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.stdout+r.stderr, part) {
			r.t.Errorf("the output lacks %q:\n%s%.3000s", part, r.stderr, r.stdout)
		}
	}
	return r
}

func (r commandResult) requireReport() *result.Report {
	r.t.Helper()
	report, err := r.decodeReport()
	if err != nil {
		r.t.Fatalf("no report (exit %d): %v\n%s", r.exitCode, err, r.stderr)
	}
	return report
}

// listFindings returns the warnings and errors as "LEVEL RULE RESOURCE" lines.
func (r commandResult) listFindings() []string {
	r.t.Helper()
	var lines []string
	for _, finding := range r.requireReport().Findings {
		if finding.Level > result.Note {
			lines = append(lines, fmt.Sprint(finding.Level, " ", finding.Rule, " ", finding.Resource))
		}
	}
	return lines
}

func assertEqualLines(t testing.TB, actual, expected []string) {
	t.Helper()
	if actual, expected := strings.Join(actual, "\n"), strings.Join(expected, "\n"); actual != expected {
		t.Errorf("got:\n%s\nexpected:\n%s", actual, expected)
	}
}

func assertMatchesGolden(t testing.TB, name, actual string) {
	t.Helper()
	path := filepath.Join("testdata", "golden", name)
	if *update {
		writeFile(t, path, actual)
	}
	if expected := string(readFile(t, path)); actual != expected {
		t.Errorf("the output differs from %s; if that is right, run `make generate`:\n%s", path, actual)
	}
}
