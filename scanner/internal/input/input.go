// Package input opens the files, saved plans, directories, globs and S3 URLs that the user names, and finds their source code.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"ecsaudit/internal/parallel"
	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/resource"
)

// Stdin is the name of standard input.
const Stdin = "-"

// Spec names an input.
type Spec struct {
	Path string
	// Source is the root module's directory, if the user specified one.
	Source string
	// VarFiles hold the variables with which a state was applied. Later files take precedence.
	VarFiles []string
}

// Opener holds the settings and caches for opening inputs.
type Opener struct {
	Stdin   io.Reader
	Session *awsclient.Session
	// Offline forbids reading from S3.
	Offline bool

	// CheckFiles, if set, receives the paths of the files to be read. If it returns an error, nothing is read.
	CheckFiles func(files []string) error

	// Notices are the warnings about inputs that Open did read.
	Notices []string

	hcl hcl.Cache
	// listings caches the S3 keys under each workspace prefix.
	listings sync.Map
	// idleTimeout replaces defaultIdleTimeout if it is not zero.
	idleTimeout time.Duration
}

// Error is an input that could not be read.
type Error struct {
	Name string
	// IsRemote is true if the cause is AWS or a timeout, and not the content of the input.
	IsRemote bool
	Cause    error
}

// SkippedPathError is the Cause of an Error that does not fail the scan: a path that the user did not name was not audited.
type SkippedPathError struct{ Reason, Advice string }

func (o SkippedPathError) Error() string { return o.Reason + "; " + o.Advice }

// JoinNames formats names for a message. It lists at most maxNames, and counts the rest.
func JoinNames(names []string) string {
	const maxNames = 20
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	}
	return strings.Join(names, ", ")
}

func (e *Error) Error() string { return "cannot read " + e.Name + ": " + e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// maxConcurrency exceeds the core count of a small machine, because most inputs wait for a backend or a subprocess.
const maxConcurrency = 8

// openResult is the result of reading one target.
type openResult struct {
	inputs   []*resource.Input
	failures []*Error
}

func (result *openResult) merge(other openResult) {
	result.inputs, result.failures = append(result.inputs, other.inputs...), append(result.failures, other.failures...)
}

func newFailedResult(name string, err error) openResult { return newResult(name, nil, err) }

func newResult(name string, input *resource.Input, err error) openResult {
	if err == nil {
		return openResult{inputs: []*resource.Input{input}}
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Name: name, IsRemote: errors.Is(err, errOperationTimeout), Cause: err}
	}
	return openResult{failures: []*Error{failure}}
}

// Open reads the inputs in specs concurrently. A failure of one does not affect the others.
func (o *Opener) Open(ctx context.Context, specs []Spec) ([]*resource.Input, []*Error) {
	targets := o.findTargets(ctx, specs)
	targets = append(o.deduplicateStates(targets), o.listOmittedRoots(ctx, targets)...)
	if o.CheckFiles != nil && o.CheckFiles(listTargetFiles(targets)) != nil {
		return nil, nil
	}
	results := make([]openResult, len(targets))
	parallel.ForEachLimit(maxConcurrency, targets, func(i int, target openTarget) {
		switch {
		case IsS3(target.Path):
			results[i] = o.openS3(ctx, target.Spec)
		case len(targets) > 1 && isPipe(target.Path):
			bounded, cancel := withOperationTimeout(ctx)
			defer cancel()
			results[i] = runUntilCancelled(bounded, formatInputName(target.Path), func() openResult { return o.openLocal(ctx, target) })
		default:
			results[i] = runUntilCancelled(ctx, formatInputName(target.Path), func() openResult { return o.openLocal(ctx, target) })
		}
	})
	var result openResult
	for _, targetResult := range results {
		result.merge(targetResult)
	}
	if len(result.inputs)+len(result.failures) == 0 && len(specs) > 0 {
		result = newFailedResult(specs[0].Path, errNoECS)
	}
	return result.inputs, result.failures
}

// runUntilCancelled returns when open returns or ctx ends. A read from a pipe cannot be cancelled in any other way.
func runUntilCancelled(ctx context.Context, name string, open func() openResult) openResult {
	done := make(chan openResult, 1)
	go func() { done <- open() }()
	select {
	case finished := <-done:
		return finished
	case <-ctx.Done():
		return newFailedResult(name, context.Cause(ctx))
	}
}

func (o *Opener) openLocal(ctx context.Context, target openTarget) openResult {
	switch {
	case target.err != nil:
		return newFailedResult(target.Path, target.err)
	case target.stateOnly:
		return keepECSStates(o.openRoot(ctx, target.Spec, target.root))
	case target.root != nil:
		return o.openRoot(ctx, target.Spec, target.root)
	}
	input, err := o.openPath(ctx, target.Spec)
	if target.matched && isUnrelatedFile(target.Path, err) {
		err = errOtherFormat
	}
	return newResult(formatInputName(target.Path), input, err)
}

var errOtherFormat = SkippedPathError{"the content is not a state or a plan", "if it should be one, name it as an input to see why"}

// isUnrelatedFile reports whether err only means that a matched file has another format. That is an error if name ends in .tfstate.
func isUnrelatedFile(name string, err error) bool {
	return errors.Is(err, format.ErrUnrecognized) && !strings.HasSuffix(name, ".tfstate")
}

func (o *Opener) openPath(ctx context.Context, spec Spec) (*resource.Input, error) {
	if spec.Path == Stdin {
		return o.openStdin(ctx, spec)
	}
	_, err := os.Stat(spec.Path)
	missing := errors.Is(err, os.ErrNotExist)
	switch {
	case missing && strings.Contains(spec.Path, "://"):
		return nil, errors.New("only s3:// can be read directly; scan the root module's directory, which works with every backend")
	case missing && isUnit(filepath.Dir(spec.Path)):
		return o.openCachedPlan(ctx, spec)
	case err != nil:
		return nil, newNoInputError(err)
	}
	return o.openFile(ctx, spec)
}

func newNoInputError(err error) error {
	return fmt.Errorf("%w; give a state, a plan or a root module's directory", text.UnwrapPathError(err))
}

func formatInputName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}
