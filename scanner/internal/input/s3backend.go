package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/input/terraform"
	"ecsaudit/scanner/internal/resource"
)

// openS3Backend reads a root's states from S3 with the user's credentials and endpoints, never those in the HCL. If that fails and the directory is
// initialised, it falls back to `state pull`.
func (o *Opener) openS3Backend(ctx context.Context, spec Spec, r *rootModule, location Location) openResult {
	mayPull := o.mayPull(r)
	if mayPull && (o.Offline || r.backend.hasEndpoints()) {
		return o.pullStates(ctx, spec, r)
	}
	if o.Offline {
		return newFailedResult(r.dir, errors.New("its state is in S3, and --offline makes no AWS call; remove --offline, or scan a plan or a downloaded state"))
	}
	direct := o.readS3Backend(ctx, spec, r, location)
	if mayPull && len(direct.inputs) == 0 && slices.ContainsFunc(direct.failures, isRemote) {
		if pulled := o.pullStates(ctx, spec, r); len(pulled.inputs) > 0 {
			return pulled
		}
	}
	return direct
}

func isRemote(failure *Error) bool { return failure.IsRemote }

func (o *Opener) mayPull(r *rootModule) bool {
	if !r.backend.initialised || r.discovered && r.backend.hasEndpoints() {
		return false
	}
	_, installed := findTool(false)
	return installed
}

func (o *Opener) readS3Backend(ctx context.Context, spec Spec, r *rootModule, location Location) (result openResult) {
	bucketClient, err := o.openBucket(ctx, location.Bucket, location.region)
	if err != nil {
		return openResult{failures: []*Error{newS3Error(ctx, r.dir, err)}}
	}
	workspaces := []string{defaultWorkspace}
	if r.getRequestedWorkspace() == "" {
		others, err := o.listOtherWorkspaces(ctx, bucketClient, location)
		if err != nil {
			failure := newS3Error(ctx, "the list of workspaces of "+r.dir, err)
			failure.Cause = fmt.Errorf("%w; or set TF_WORKSPACE to read one workspace", failure.Cause)
			result.failures = append(result.failures, failure)
		}
		workspaces = append(workspaces, others...)
	}
	states := r.readWorkspaces(workspaces, func(workspace string) (*resource.Input, error) {
		input, err := bucketClient.read(ctx, location.formatStateKey(workspace), func(content io.Reader) (*resource.Input, error) {
			return o.readApplied(ctx, r.newInput(workspace), o.getSourceLocation(r, workspace).applySpec(spec), content)
		})
		if errors.Is(err, terraform.ErrEncrypted) && o.mayPull(r) {
			return o.pullState(ctx, spec, r, workspace)
		}
		if err != nil {
			return nil, r.describeS3Failure(ctx, bucketClient, location, workspace, err)
		}
		return input, nil
	})
	if len(states.inputs) > 0 || !slices.ContainsFunc(states.failures, isRemote) { // report only one failure if S3 is unreachable
		states.merge(result)
	}
	return states
}

// describeS3Failure converts err, the failure to read the state of workspace, to an actionable message.
func (r *rootModule) describeS3Failure(ctx context.Context, bucketClient *bucketReader, location Location, workspace string, err error) error {
	const throughTerraform = "; to use them, initialise the directory and name it as an input"
	// The state may be at a custom endpoint that was not queried, so NoSuchKey is inconclusive.
	usesCustomEndpoint := r.backend.hasAnyArgument("endpoints", "endpoint") && bucketClient.client.Options().BaseEndpoint == nil
	if awsclient.ErrorCode(err) == "NoSuchKey" && !usesCustomEndpoint {
		return newNoStateError(workspace)
	}
	if unapplied, ok := errors.AsType[unappliedError](err); ok {
		return unapplied
	}
	failure := newS3Error(ctx, r.formatName(workspace), err)
	if awsclient.IsAccessDenied(err) {
		failure.Cause = describeAccessDenied(err, false)
	} else if awsclient.ErrorCode(err) == "NoSuchKey" {
		failure.Cause = errors.New("there is no such key")
	}
	failure.Cause = fmt.Errorf("%s: %w", bucketClient.formatURL(location.formatStateKey(workspace)), failure.Cause)
	switch {
	case usesCustomEndpoint:
		failure.Cause = fmt.Errorf("%w. The backend's endpoints are not followed%s, or set AWS_ENDPOINT_URL_S3", failure.Cause, throughTerraform)
	case failure.IsRemote && r.backend.hasCredentials():
		failure.Cause = fmt.Errorf("%w. The backend's own credentials are not used%s", failure.Cause, throughTerraform)
	}
	return failure
}

// listOtherWorkspaces lists the non-default workspaces that have a state. The listing of each prefix is cached.
func (o *Opener) listOtherWorkspaces(ctx context.Context, bucketClient *bucketReader, location Location) (workspaces []string, err error) {
	type listing = func() (map[string][]string, error)
	list, _ := o.listings.LoadOrStore(bucketClient.formatURL(location.WorkspacePrefix), sync.OnceValues(func() (map[string][]string, error) {
		byKey := map[string][]string{}
		return byKey, bucketClient.listObjects(ctx, location.WorkspacePrefix, maxSearchedObjects, func(key string, _ int64) {
			if workspace, rest, _ := strings.Cut(strings.TrimPrefix(key, location.WorkspacePrefix), "/"); workspace != "" && workspace != defaultWorkspace {
				byKey[rest] = append(byKey[rest], workspace)
			}
		})
	}))
	byKey, err := list.(listing)()
	return byKey[location.Key], err
}
