package input

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/resource"
)

// pullStates reads a root's states through Terraform.
func (o *Opener) pullStates(ctx context.Context, spec Spec, r *rootModule) openResult {
	if r.discovered && r.backend.hasEndpoints() {
		return newFailedResult(r.dir, errors.New("only Terraform can find its state, and would follow the backend's endpoints; to allow that, name the directory as an input"))
	}
	terraform, workspaces, err := o.startPull(ctx, r)
	if err != nil {
		return newFailedResult(r.formatName(cmp.Or(r.getRequestedWorkspace(), defaultWorkspace)), err)
	}
	return r.readWorkspaces(workspaces.names, func(workspace string) (*resource.Input, error) {
		return o.pullWorkspace(ctx, *terraform, workspaces, r, o.getSourceLocation(r, workspace).applySpec(spec))
	})
}

// pullState reads one workspace's state through Terraform.
func (o *Opener) pullState(ctx context.Context, spec Spec, r *rootModule, workspace string) (*resource.Input, error) {
	terraform, workspaces, err := o.startPull(ctx, r)
	if err != nil {
		return nil, err
	}
	return o.pullWorkspace(ctx, *terraform, workspaces, r, o.getSourceLocation(r, workspace).applySpec(spec))
}

// workspaceLinePattern matches a name in the output of `workspace list`, and not the notes and warnings around it.
var workspaceLinePattern = regexp.MustCompile(`^[ *] (\S+)\s*$`)

// workspaceList is the result of `workspace list`.
type workspaceList struct {
	names []string
	// supported is false if the backend has only the default workspace, and rejects the command.
	supported bool
}

// startPull finds the program, and lists the backend's workspaces.
func (o *Opener) startPull(ctx context.Context, r *rootModule) (terraform *terraformCLI, workspaces workspaceList, err error) {
	if r.unit != nil && !pathExists(getDataDir(r.workDir)) {
		return nil, workspaces, errUnitNotInitialised
	}
	lock, _ := text.ReadFile(filepath.Join(r.workDir, lockFile), syntax.MaxFileBytes) // it only selects between terraform and tofu
	if terraform, err = o.newProgram(r.workDir, isTofuLockFile(lock), "state pull"); err != nil {
		return nil, workspaces, err
	}
	if requested := r.getRequestedWorkspace(); requested != readSelectedWorkspace(r.workDir) {
		terraform.workspace = requested
	}
	err = terraform.streamOutput(ctx, func(output io.Reader) error {
		lines := bufio.NewScanner(output)
		for lines.Scan() {
			if match := workspaceLinePattern.FindStringSubmatch(lines.Text()); match != nil {
				workspaces.names = append(workspaces.names, match[1])
			}
		}
		return lines.Err()
	}, "workspace", "list", "-no-color")
	workspaces.supported = err == nil
	if failed, ok := errors.AsType[commandError](err); ok && containsMessage(failed.stderr, "workspaces not supported") { // such as the http backend
		workspaces.names, err = []string{defaultWorkspace}, nil
	}
	return terraform, workspaces, err
}

var errUnitNotInitialised = errors.New("the unit is not initialised; run `terragrunt init` there")

// checkWorkspace returns an error if `state pull` could create the workspace.
func (r *rootModule) checkWorkspace(workspace string, workspaces workspaceList, tool string) error {
	if !slices.Contains(workspaces.names, workspace) {
		return unappliedError{fmt.Errorf("the backend has no workspace %q; set TF_WORKSPACE to one that it has, or select one: %s",
			workspace, JoinNames(workspaces.names))}
	}
	if !r.backend.mayCreateOnPull(workspace, workspaces.supported) {
		return nil
	}
	omission := SkippedPathError{
		Reason: fmt.Sprintf("workspace %q of the %s backend may not exist, and `state pull` would create it", workspace, r.backend.Type),
		Advice: fmt.Sprintf("if it exists, run `TF_WORKSPACE=%s %s -chdir=%s state pull | ecsaudit scan - --source %s`", workspace, tool, r.workDir, r.dir),
	}
	if r.getRequestedWorkspace() == "" && len(workspaces.names) > 1 { // a root with named workspaces rarely uses the default one
		return omission
	}
	return errors.New(omission.Error())
}

// pullWorkspace reads the state of where.workspace with `state pull`.
func (o *Opener) pullWorkspace(ctx context.Context, terraform terraformCLI, workspaces workspaceList, r *rootModule, location sourceLocation) (*resource.Input, error) {
	if err := r.checkWorkspace(location.workspace, workspaces, terraform.name()); err != nil {
		return nil, err
	}
	input := r.newInput(location.workspace)
	if location.workspace != readSelectedWorkspace(terraform.dir) {
		terraform.workspace = location.workspace
	}
	err := terraform.streamOutput(ctx, func(output io.Reader) (err error) {
		input, err = o.readApplied(ctx, input, location, output)
		if errors.Is(err, format.ErrEmpty) { // `state pull` prints nothing if there is no state, whereas an empty file is damaged
			return newNoStateError(location.workspace)
		}
		return err
	}, "state", "pull", "-no-color")
	return input, err
}

// readApplied is readInput for the content of a backend, where a blank state means that there is no state.
func (o *Opener) readApplied(ctx context.Context, input *resource.Input, location sourceLocation, content io.Reader) (*resource.Input, error) {
	state := bufio.NewReader(content)
	if isBlankState(state) {
		return nil, newNoStateError(location.workspace)
	}
	return o.readInput(ctx, input, location, state)
}

// isBlankState recognises the state that `state pull` synthesises, or that a backend stores for a new workspace. A state that a destroy emptied has a
// higher serial.
func isBlankState(output *bufio.Reader) bool {
	content, err := output.Peek(output.Size())
	if !errors.Is(err, io.EOF) {
		return false
	}
	var state struct {
		Version   int                       `json:"version"`
		Serial    int                       `json:"serial"`
		Resources []jsontext.Value          `json:"resources"`
		Outputs   map[string]jsontext.Value `json:"outputs"`
	}
	return json.Unmarshal(content, &state) == nil && state.Version == 4 && state.Serial <= 1 && len(state.Resources)+len(state.Outputs) == 0
}
