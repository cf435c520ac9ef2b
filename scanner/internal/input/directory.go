package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/input/terraform"
	"ecsaudit/scanner/internal/resource"
)

// unappliedError means that a workspace has no state.
type unappliedError struct{ error }

func newNoStateError(workspace string) error {
	return unappliedError{fmt.Errorf("the backend has no state for workspace %q; check the workspace and the backend's settings, "+
		"apply first, or scan a plan", workspace)}
}

// openRoot reads the states of a root module or a unit.
func (o *Opener) openRoot(ctx context.Context, spec Spec, r *rootModule) openResult {
	var result openResult
	if location, inS3 := r.backend.getS3Location(); inS3 {
		result = o.openS3Backend(ctx, spec, r, location)
	} else if r.backend.isLocal() { // with another backend, a terraform.tfstate in the directory is stale
		result = r.readWorkspaces(r.listLocalWorkspaces(), func(workspace string) (*resource.Input, error) { return o.readLocal(ctx, spec, r, workspace) })
	} else {
		result = o.pullStates(ctx, spec, r)
	}
	if !r.discovered {
		return result
	}
	result.failures = slices.DeleteFunc(result.failures, func(failure *Error) bool {
		_, unapplied := errors.AsType[unappliedError](failure)
		return unapplied
	})
	if len(result.inputs)+len(result.failures) > 0 {
		return result
	}
	if parseErr := o.hcl.ParseError(r.module); parseErr != nil { // the backend block may be in the invalid file
		return newFailedResult(r.dir, parseErr)
	}
	return openResult{failures: []*Error{{Name: r.formatName(cmp.Or(r.getRequestedWorkspace(), defaultWorkspace)), Cause: errUnapplied}}}
}

var errUnapplied = SkippedPathError{"there is no state yet", "apply first, or scan a plan"}

var errStateNotChecked = SkippedPathError{
	"the code declares no ECS resources, and the state, which may still have some, could not be read", "to see why, name the directory as an input",
}

// keepECSStates filters the result of a root whose code declares no ECS resources. Its failures become omissions, because the audit's credentials need
// not have access to its state.
func keepECSStates(result openResult) openResult {
	result.inputs = slices.DeleteFunc(result.inputs, func(input *resource.Input) bool {
		stack := input.Stack
		return len(resource.Services.List(stack))+len(resource.Definitions.List(stack))+len(resource.TaskSets.List(stack))+len(resource.Clusters.List(stack)) == 0
	})
	result.failures = slices.DeleteFunc(result.failures, func(failure *Error) bool { return errors.Is(failure, errUnapplied) })
	for i, failure := range result.failures {
		result.failures[i] = &Error{Name: failure.Name, Cause: errStateNotChecked}
	}
	return result
}

// readWorkspaces calls read for the requested workspace or, if there is none, for each of workspaces.
func (r *rootModule) readWorkspaces(workspaces []string, read func(workspace string) (*resource.Input, error)) (result openResult) {
	if requested := r.getRequestedWorkspace(); requested != "" {
		workspaces = []string{requested}
	}
	for _, workspace := range workspaces {
		input, err := read(workspace)
		result.merge(newResult(r.formatName(workspace), input, err))
	}
	return result
}

func (o *Opener) readLocal(ctx context.Context, spec Spec, r *rootModule, workspace string) (*resource.Input, error) {
	path := r.backend.getLocalStatePath(r.workDir, workspace)
	state, err := os.Open(path)
	switch {
	case errors.Is(err, os.ErrNotExist) && r.backend.Type == "":
		return nil, unappliedError{fmt.Errorf("workspace %q has no state and no backend is configured; apply first, or scan a plan", workspace)}
	case errors.Is(err, os.ErrNotExist):
		return nil, newNoStateError(workspace)
	case err != nil:
		return nil, text.UnwrapPathError(err)
	}
	defer state.Close() //nolint:errcheck // it was only read
	read := o.readInput
	if r.discovered || r.backend.Type != "" {
		read = o.readApplied
	}
	input := r.newInput(workspace)
	input.File = path
	input, err = read(ctx, input, o.getSourceLocation(r, workspace).applySpec(spec), state)
	if errors.Is(err, terraform.ErrEncrypted) {
		return o.pullState(ctx, spec, r, workspace)
	}
	return input, err
}
