package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ecsaudit/internal/text"
)

// binaryVariable is the environment variable that selects the executable, for users who have both tools or a wrapper.
const binaryVariable = "ECSAUDIT_TERRAFORM"

const lockFile = ".terraform.lock.hcl"

// isTofuLockFile reports whether OpenTofu wrote lock.
func isTofuLockFile(lock []byte) bool { return bytes.Contains(lock, []byte("registry.opentofu.org")) }

// findTool returns the path of the user's terraform or tofu.
func findTool(preferTofu bool) (string, bool) {
	// The setup actions install a wrapper under the usual name, and the executable with the suffix -bin.
	names := []string{"terraform-bin", "terraform", "tofu-bin", "tofu"}
	if preferTofu {
		names = slices.Concat(names[2:], names[:2])
	}
	if override := os.Getenv(binaryVariable); override != "" {
		names = []string{override}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			absolute, err := filepath.Abs(path)
			return absolute, err == nil
		}
	}
	return "", false
}

// terraformCLI is the user's terraform or tofu executable, with its working directory.
type terraformCLI struct {
	path, dir string
	// workspace overrides the selected one, unless it is empty.
	workspace string
	// displayCommand has the arguments that produce the input, for error messages.
	displayCommand string
}

// newProgram finds the executable. It prefers OpenTofu if tofu is true or the module in dir requires it.
func (o *Opener) newProgram(dir string, tofu bool, displayCommand string) (*terraformCLI, error) {
	path, ok := findTool(tofu || o.hcl.NeedsTofu(dir))
	if !ok {
		return nil, fmt.Errorf("this needs terraform or tofu, and neither is on the PATH; on a machine that has one, run `terraform %s > out.json` and scan that file", displayCommand)
	}
	return &terraformCLI{path: path, dir: dir, displayCommand: displayCommand}, nil
}

// name returns the command as a user would type it.
func (p *terraformCLI) name() string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(p.path), ".exe"), "-bin")
}

// streamOutput runs one command and passes its standard output to consume, so that it is never fully buffered or written to disk.
func (p *terraformCLI) streamOutput(ctx context.Context, consume func(io.Reader) error, arguments ...string) error {
	ctx, cancel := withOperationTimeout(ctx)
	defer cancel()
	var stderr strings.Builder
	command := exec.CommandContext(ctx, p.path, arguments...)
	command.Dir, command.Stderr = p.dir, &stderr
	command.WaitDelay = time.Second // a child of a wrapper may keep stderr open
	// Terraform's logs can hold secrets, and would mislead diagnoseFailure.
	command.Env = append(command.Environ(), "TF_IN_AUTOMATION=1", "TF_WORKSPACE="+p.workspace,
		"TF_LOG=", "TF_LOG_CORE=", "TF_LOG_PROVIDER=", "TF_LOG_PATH=")
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return fmt.Errorf("%s cannot be run in %s: %w", p.path, p.dir, text.UnwrapPathError(err))
	}
	readErr := consume(output)
	_, _ = io.Copy(io.Discard, output) // drain the pipe, so that the process can exit
	err = command.Wait()
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("`%s %s`: %w", p.name(), p.displayCommand, context.Cause(ctx))
	}
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return commandError{p, stderr.String()}
	}
	return readErr
}

// commandError is a command that failed.
type commandError struct {
	program *terraformCLI
	stderr  string
}

func (e commandError) Error() string {
	tool := e.program.name()
	return fmt.Sprintf("`%s %s` failed in %s: %s", tool, e.program.displayCommand, e.program.dir, diagnoseFailure(e.stderr, tool))
}
