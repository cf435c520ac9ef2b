//go:build unix

package main

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"ecsaudit/internal/awstest"
)

func TestDuplicateSignal_PreservesReport(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	blocked := make(chan struct{})
	notifyBlocked := sync.OnceFunc(func() { close(blocked) })
	p.server.InjectFaults(func(string, int) awstest.Fault {
		notifyBlocked()
		return awstest.Hang
	})
	// Writing the report blocks on this FIFO, so the process is alive for every signal.
	requireNoError(t, syscall.Mkfifo(p.resolvePath("pipe"), 0o600))
	command := p.newCommand("scan", "--format", "json=pipe", "--format", "sarif=out.sarif")
	requireNoError(t, command.Start())
	<-blocked
	for range 2000 {
		requireNoError(t, command.Process.Signal(syscall.SIGTERM))
	}
	go func() { _, _ = os.ReadFile(p.resolvePath("pipe")) }()
	p.collectResult(command, command.Wait()).assertExitCode(3).assertOutputContains("the scan was interrupted")
	if sarif := string(readFile(t, p.resolvePath("out.sarif"))); !strings.Contains(sarif, "task-definition-ignored") {
		t.Errorf("the SARIF is %s", sarif)
	}
}

func TestClosedPipe_PreservesFileOutputs(t *testing.T) {
	t.Parallel()
	p := newProject(t, "shop")
	reader, writer, err := os.Pipe()
	requireNoError(t, err)
	requireNoError(t, reader.Close())
	command := p.newCommand("scan", "--offline", "--format", "table", "--format", "sarif=out.sarif")
	command.Stdout = writer
	p.collectResult(command, command.Run()).assertExitCode(3).assertOutputContains("broken pipe")
	requireNoError(t, writer.Close())
	if sarif := string(readFile(t, p.resolvePath("out.sarif"))); !strings.Contains(sarif, "task-definition-ignored") {
		t.Errorf("the SARIF is %s", sarif)
	}
}

func TestStreamOutput_AppendsToExistingLog(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		arguments, expected string
		descriptor          int
	}{
		{"--offline --format json=/dev/stdout", "schema_version", 1},
		{"--offline --format json=job.log", "schema_version", 1},
		{"--offline --format json=/dev/stderr", "schema_version", 2},
		{"--offline --format json=/dev/fd/3", "schema_version", 3},
		{"--fail-on never --record /dev/stdout", "snapshot_version", 1},
	} {
		t.Run(test.arguments, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "shop")
			log, err := os.Create(p.resolvePath("job.log"))
			requireNoError(t, err)
			_, err = log.WriteString("earlier\n")
			requireNoError(t, err)
			command := p.newCommand(strings.Fields("scan " + test.arguments)...)
			switch test.descriptor {
			case 1:
				command.Stdout = log
			case 2:
				command.Stderr = log
			default:
				command.ExtraFiles = []*os.File{log}
			}
			p.collectResult(command, command.Run()).assertExitCode(0)
			_, err = log.WriteString("later\n")
			requireNoError(t, err)
			requireNoError(t, log.Close())
			actual := string(readFile(t, p.resolvePath("job.log")))
			if !strings.HasPrefix(actual, "earlier\n{") || !strings.Contains(actual, test.expected) || !strings.HasSuffix(actual, "later\n") {
				t.Errorf("the log is:\n%.300s", actual)
			}
		})
	}
}
