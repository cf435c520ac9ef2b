package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ecsaudit/internal/awstest"
)

// Keys of testscript.Env.Values.
type (
	serverKey      struct{}
	environmentKey struct{}
)

// The scripts in testdata/scripts have these commands in addition to those of testscript:
//
//	use NAME                  copy testdata/states/NAME to the working directory
//	aws FILE                  serve an account fixture on a loopback port
//	put BUCKET/KEY FILE       store FILE as an S3 object
//	calls                     print and reset the call counts
//	edit FILE OLD NEW         replace text
//	exits CODE ecsaudit ...   run ecsaudit in a worker, without stdin, and assert that its exit code is CODE
//	exits CODE exec ...       the same for any program, in a new process
func TestScripts_Pass(t *testing.T) {
	t.Parallel()
	repository, err := filepath.Abs("../..")
	requireNoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, awstest.IsolatedEnvironment(closedEndpoint)...), "REPOSITORY="+repository, "COLUMNS=400", "GORACE=atexit_sleep_ms=0")
			env.Values[serverKey{}] = new(*awstest.Server)
			env.Values[environmentKey{}] = env.Vars
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"use": func(ts *testscript.TestScript, _ bool, arguments []string) {
				ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(filepath.Join(fixturesDirectory, arguments[0]))))
			},
			"aws": func(ts *testscript.TestScript, _ bool, arguments []string) {
				fixture, err := awstest.ParseFixture([]byte(ts.ReadFile(arguments[0])))
				ts.Check(err)
				*lookupScriptServer(ts) = awstest.StartServer(fixture)
				started := *lookupScriptServer(ts)
				ts.Defer(func() {
					started.Close()
					if calls := started.ListUnexpectedCalls(dependencyActions...); len(calls) > 0 {
						t.Errorf("%s made unexpected AWS calls: %q", ts.Name(), calls)
					}
				})
				ts.Setenv("AWS_ENDPOINT_URL", (*lookupScriptServer(ts)).URL)
			},
			"put": func(ts *testscript.TestScript, _ bool, arguments []string) {
				(*lookupScriptServer(ts)).PutObject(arguments[0], []byte(ts.ReadFile(arguments[1])))
			},
			"calls": func(ts *testscript.TestScript, _ bool, _ []string) {
				calls := (*lookupScriptServer(ts)).TakeCallCounts()
				for _, name := range slices.Sorted(maps.Keys(calls)) {
					_, _ = fmt.Fprintln(ts.Stdout(), name, calls[name])
				}
			},
			"edit": func(ts *testscript.TestScript, _ bool, arguments []string) {
				content := ts.ReadFile(arguments[0])
				if !strings.Contains(content, arguments[1]) {
					ts.Fatalf("%s has no %q", arguments[0], arguments[1])
				}
				edited := strings.ReplaceAll(content, arguments[1], strings.ReplaceAll(arguments[2], `\n`, "\n"))
				ts.Check(os.WriteFile(ts.MkAbs(arguments[0]), []byte(edited), 0o644))
			},
			"exits": execWithExitCode,
		},
	})
}

func lookupScriptServer(ts *testscript.TestScript) **awstest.Server {
	return ts.Value(serverKey{}).(**awstest.Server)
}

func execWithExitCode(ts *testscript.TestScript, _ bool, arguments []string) {
	var code int
	var output string
	if command := arguments[1:]; command[0] == "ecsaudit" && testing.CoverMode() == "" {
		code, output = execInWorker(ts, command[1:])
	} else {
		code, output = execInNewProcess(ts, command)
	}
	if strconv.Itoa(code) != arguments[0] {
		ts.Fatalf("exit code %d, expected %s", code, arguments[0])
	}
	if strings.Contains(output, "canary") || strings.Contains(output, "DATA RACE") {
		ts.Fatalf("the output has a secret or a race")
	}
}

// execInWorker passes the current values of the variables that Setup defined. A variable that the script adds needs exec.
func execInWorker(ts *testscript.TestScript, arguments []string) (code int, output string) {
	request := workerRequest{Directory: ts.MkAbs("."), Arguments: arguments}
	for _, variable := range ts.Value(environmentKey{}).([]string) {
		name, _, _ := strings.Cut(variable, "=")
		request.Environment = append(request.Environment, name+"="+ts.Getenv(name))
	}
	response, stderr, err := sendToWorker(request)
	ts.Check(err)
	_, _ = fmt.Fprint(ts.Stdout(), response.Stdout)
	_, _ = fmt.Fprint(ts.Stderr(), stderr)
	return response.ExitCode, response.Stdout + stderr
}

func execInNewProcess(ts *testscript.TestScript, command []string) (code int, output string) {
	if command[0] == "exec" {
		command = command[1:]
	}
	err := ts.Exec(command[0], command[1:]...)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	return code, ts.ReadFile("stdout") + ts.ReadFile("stderr")
}
