package main

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"
)

// Process initialization and rule loading cost more than most scans in these tests. A worker is a subprocess that pays
// them once and then executes whole commands sequentially, each with its own working directory and environment.

const (
	workerCommand = "ecsaudit-worker"
	// testGCPercent trades memory for CPU time in the test process and the workers.
	testGCPercent = 400
)

type workerRequest struct {
	Directory              string
	Environment, Arguments []string
}

type workerResponse struct {
	ExitCode int
	Stdout   string
}

// serveWorkerRequests is the entry point of a worker. It returns when the test process closes stdin.
func serveWorkerRequests() {
	shortenDelays()
	debug.SetGCPercent(testGCPercent)
	requests, responses := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var request workerRequest
		if requests.Decode(&request) != nil {
			return
		}
		if err := errors.Join(os.Chdir(request.Directory), replaceEnvironment(request.Environment)); err != nil {
			log.Fatal(err)
		}
		var stdout strings.Builder
		code := executeCommand(context.Background(), request.Arguments, strings.NewReader(""), &stdout, os.Stderr)
		// Windows cannot delete the working directory of a running process.
		if err := errors.Join(os.Chdir(string(os.PathSeparator)), responses.Encode(workerResponse{code, stdout.String()})); err != nil {
			log.Fatal(err)
		}
	}
}

func replaceEnvironment(environment []string) (err error) {
	os.Clearenv()
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// worker is the test process's connection to a worker.
type worker struct {
	command   *exec.Cmd
	stdin     io.Closer
	requests  *gob.Encoder
	responses *gob.Decoder
	// stderr is the worker's file descriptor 2, so it also captures panics, race reports and the output of libraries.
	stderr       *os.File
	stderrOffset int64
}

// idleWorkers is the pool. Its capacity only has to exceed the value of -parallel.
var idleWorkers = make(chan *worker, 1024)

// workerPoolRunner runs the tests and then stops the workers.
type workerPoolRunner struct{ *testing.M }

func (r workerPoolRunner) Run() int {
	debug.SetGCPercent(testGCPercent)
	code := r.M.Run()
	close(idleWorkers)
	for w := range idleWorkers {
		if err := errors.Join(w.stdin.Close(), w.command.Wait()); err != nil {
			log.Printf("worker failed: %v", err)
			code = 1
		}
	}
	return code
}

func startWorker(environment []string) (*worker, error) {
	command := exec.Command(workerCommand)
	stderr, fileErr := os.CreateTemp("", workerCommand)
	stdin, stdinErr := command.StdinPipe()
	stdout, stdoutErr := command.StdoutPipe()
	if err := errors.Join(fileErr, stdinErr, stdoutErr); err != nil {
		return nil, err
	}
	_ = os.Remove(stderr.Name()) // the descriptor stays valid; on Windows this fails and leaves the file
	command.Env, command.Stderr = environment, stderr
	return &worker{command: command, stdin: stdin, requests: gob.NewEncoder(stdin), responses: gob.NewDecoder(stdout), stderr: stderr}, command.Start()
}

// sendToWorker executes request in an idle worker, or in a new one if none is idle.
func sendToWorker(request workerRequest) (response workerResponse, stderr string, err error) {
	var w *worker
	select {
	case w = <-idleWorkers:
	default:
		if w, err = startWorker(request.Environment); err != nil {
			return response, "", err
		}
	}
	if err = w.requests.Encode(request); err == nil {
		err = w.responses.Decode(&response)
	}
	output, readErr := io.ReadAll(io.NewSectionReader(w.stderr, w.stderrOffset, math.MaxInt32))
	if err := errors.Join(err, readErr); err != nil {
		return response, "", fmt.Errorf("worker failed for %q: %w\n%s", request.Arguments, err, output)
	}
	w.stderrOffset += int64(len(output))
	idleWorkers <- w
	return response, string(output), nil
}
