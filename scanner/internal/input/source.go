package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/hcl/terragrunt"
	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/resource"
)

const noSourceAdvice = "needs the HCL; pass --source with the root module's directory"

// sourceLocation describes the candidate HCL of an input.
type sourceLocation struct {
	dir string
	// workDir is the directory in which Terraform runs, if that is not dir.
	workDir string
	unit    *terragrunt.Unit
	// explicit is true if the user named dir. Otherwise the HCL is used only if it matches the input.
	explicit bool
	// ownsState is true if the state was read through dir, so that the HCL cannot belong to another stack.
	ownsState bool
	workspace string
	varFiles  []string
	archive   *hcl.Archive
}

// applySpec overrides the location with spec.Source, and appends spec.VarFiles.
func (p sourceLocation) applySpec(spec Spec) sourceLocation {
	if spec.Source != "" {
		if same := filepath.Clean(spec.Source) == filepath.Clean(p.dir); !same {
			p = sourceLocation{workspace: p.workspace, archive: p.archive}
		}
		p.dir, p.explicit = spec.Source, true
	}
	p.varFiles = slices.Concat(p.varFiles, spec.VarFiles)
	return p
}

// readInput streams content while it parses the HCL at location, and then binds the two.
func (o *Opener) readInput(ctx context.Context, input *resource.Input, location sourceLocation, content io.Reader) (*resource.Input, error) {
	input.Dir, input.NoSourceReason = location.dir, noSourceAdvice
	hasHCL := location.archive != nil || location.dir != "" && o.hcl.HasFiles(location.dir)
	var tree *hcl.Tree
	treeErr := fmt.Errorf("%s %w", location.dir, hcl.ErrNoFiles)
	if location.unit != nil && location.unit.Downloaded { // the copy in the cache may be a separate repository
		input.Dir, treeErr = location.unit.Dir, resource.NotInstalledError{Command: "terragrunt init", Dir: location.unit.Dir}
	}
	sourceDir, parsed := input.Dir, make(chan struct{})
	go func() {
		defer close(parsed)
		if hasHCL {
			tree, treeErr = hcl.Open(hcl.Options{
				Dir: location.dir, Boundary: findReadBoundary(sourceDir), WorkDir: location.workDir, DataDir: getDataDir(cmp.Or(location.workDir, location.dir)),
				Workspace: location.workspace, Unit: location.unit, VarFiles: location.varFiles, Archive: location.archive, Cache: &o.hcl,
			})
		}
	}()
	var err error
	if input.Stack, err = format.Read(content, hasHCL); err != nil {
		return nil, err
	}
	<-parsed

	if input.Stack.Evaluator != nil {
		input.Evaluator = input.Stack.Evaluator
		return input, nil
	}
	var missing []error
	if treeErr == nil {
		tree.Bind(ctx, input.Stack)
		missing, treeErr = matchSource(tree, input.Stack, location.ownsState)
	}
	hasWorkloads := len(resource.Services.List(input.Stack))+len(resource.Definitions.List(input.Stack)) > 0
	switch {
	case treeErr == nil:
		input.Evaluator = tree
		if location.explicit {
			recordMissingSource(input, missing)
		}
	case errors.As(treeErr, new(resource.NotInstalledError)):
		input.NoSourceReason = treeErr.Error()
		if location.explicit && hasWorkloads {
			recordMissingSource(input, []error{treeErr})
		}
	case location.explicit, errors.Is(treeErr, hcl.ErrVarFile), hasWorkloads && errors.As(treeErr, new(resource.InvalidSourceError)):
		input.NoSourceReason = treeErr.Error()
		input.Problem = fmt.Sprintf("the HCL for %s cannot be used: %v", input.Name, treeErr)
	case !errors.Is(treeErr, hcl.ErrNoFiles) && !errors.Is(treeErr, hcl.ErrUndeclared):
		input.NoSourceReason = treeErr.Error()
	}
	return input, nil
}

func recordMissingSource(input *resource.Input, missing []error) {
	for _, err := range missing {
		module, remote := errors.AsType[resource.NotInstalledError](err)
		if remote && !slices.Contains(input.NotInstalled, module) {
			input.NotInstalled = append(input.NotInstalled, module)
		} else if !remote && input.Problem == "" {
			input.Problem = fmt.Sprintf("part of the HCL for %s is missing: %v", input.Name, err)
		}
	}
}

// matchSource compares tree with stack. missing has an error for each audited resource whose HCL is absent. mismatch is set if the HCL belongs to
// another stack.
func matchSource(tree *hcl.Tree, stack *resource.Stack, ownsState bool) (missing []error, mismatch error) {
	workloads := slices.Concat(listRemainingObjects(resource.Services.List(stack)), listRemainingObjects(resource.Definitions.List(stack)))
	matched := false
	for i, object := range slices.Concat(workloads, listRemainingObjects(resource.TaskSets.List(stack)), listRemainingObjects(resource.Clusters.List(stack)), listRemainingObjects(resource.CapacityProviders.List(stack))) {
		_, err := tree.FindResource(object)
		_, parseErr := errors.AsType[resource.InvalidSourceError](err) // reported with the resource
		undeclared := errors.Is(err, hcl.ErrUndeclared)
		// A state may have resources that were removed from the code. A resource that a plan keeps must be in the code.
		removed := undeclared && (!stack.DescribesChange || object.Action == resource.Unplanned)
		kind := resource.FindWorkloadKind(object.Type)
		optional := kind != nil && kind.StartedBy != "" // a scheduled task often comes from a module that is not downloaded
		if err != nil && !parseErr && !removed && !optional {
			missing = append(missing, fmt.Errorf("%s needs it, but %w", object.Address, err))
		}
		if i < len(workloads) && undeclared {
			mismatch = cmp.Or(mismatch, err)
		} else if i < len(workloads) {
			matched = true
		}
	}
	if mismatch == nil || matched || ownsState || declaresMajority(tree, stack, workloads) {
		return missing, nil
	}
	return nil, mismatch
}

// listRemainingObjects lists the objects that exist after any apply.
func listRemainingObjects[T any](resources []*resource.Resource[T]) []*resource.Object {
	var objects []*resource.Object
	for _, resource := range resources {
		if resource.Values != nil {
			objects = append(objects, resource.Object)
		}
	}
	return objects
}

// declaresMajority reports whether tree declares more than half of the stack's resources, not counting excluded. A few matches are not enough, because
// unrelated stacks share names such as aws_iam_role.this.
func declaresMajority(tree *hcl.Tree, stack *resource.Stack, excluded []*resource.Object) bool {
	isExcluded := map[string]bool{}
	for _, object := range excluded {
		isExcluded[resource.FormatBlockAddress(object.Module, object.LocalAddress())] = true
	}
	declaredCount, totalCount := 0, 0
	for address, instances := range stack.Objects {
		if isExcluded[address] || len(instances) == 0 || instances[0].IsDataSource {
			continue
		}
		totalCount++
		if _, err := tree.FindResource(instances[0]); err == nil {
			declaredCount++
		}
	}
	return 2*declaredCount > totalCount
}
