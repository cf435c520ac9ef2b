package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"ecsaudit/scanner/internal/awsclient"
)

const (
	// workspacePrefix is the default workspace_key_prefix of the S3 backend.
	workspacePrefix = "env:/"
	// maxSearchedObjects bounds the search for a custom workspace_key_prefix, since a bucket may hold logs too.
	maxSearchedObjects = 50_000
)

var (
	errTooManyObjects   = errors.New("the bucket has too many objects to search")
	errTruncatedListing = errors.New("S3 truncated the listing and gave no new continuation token")
)

// ListKeyPatterns returns IAM patterns for the keys that may be read for prefix.
func ListKeyPatterns(prefix string) []string {
	if !hasOtherWorkspaces(prefix) {
		return []string{prefix + "*"}
	}
	return []string{prefix + "*", "*/*/" + prefix + "*"}
}

func hasOtherWorkspaces(prefix string) bool {
	return prefix != "" && !strings.HasPrefix(prefix, workspacePrefix)
}

// listStateKeys lists the objects under prefix, and under the same prefix in every other workspace. A failed listing does not discard the results of the
// others.
func (b *bucketReader) listStateKeys(ctx context.Context, prefix string) ([]string, []*Error) {
	keys := map[string]bool{}
	var failures []*Error
	search := func(searchPrefix string, limit int, matches func(key string) bool) error {
		return b.listObjects(ctx, searchPrefix, limit, func(key string, size int64) {
			if mayBeState(key, size) && matches(key) {
				keys[key] = true
			}
		})
	}
	err := search(prefix, 0, func(string) bool { return true })
	if err != nil {
		failures = append(failures, newS3Error(ctx, b.formatURL(prefix), err))
	} else if hasOtherWorkspaces(prefix) {
		inWorkspace := func(key string) bool { return isWorkspaceKey(key, prefix, keys) }
		err = search("", maxSearchedObjects, inWorkspace)
		if awsclient.IsAccessDenied(err) || errors.Is(err, errTooManyObjects) {
			failures = append(failures, &Error{Name: "workspaces of " + b.formatURL(prefix) + " outside " + workspacePrefix, Cause: describePartialListing(err)})
			err = search(workspacePrefix, 0, inWorkspace)
		}
		if err != nil {
			failures = append(failures, newS3Error(ctx, "the other workspaces of "+b.formatURL(prefix), err))
		}
	}
	return slices.Sorted(maps.Keys(keys)), failures
}

func describePartialListing(err error) SkippedPathError {
	const advice = "if a backend sets workspace_key_prefix, add that prefix as an input"
	if awsclient.IsAccessDenied(err) {
		return SkippedPathError{"AWS denied s3:ListBucket on the whole bucket", advice}
	}
	return SkippedPathError{fmt.Sprintf("the bucket has more than %d objects", maxSearchedObjects), advice}
}

// isWorkspaceKey reports whether key is WORKSPACE_KEY_PREFIX/WORKSPACE/KEY, for a KEY under prefix. Any path may be a custom workspace_key_prefix, so
// outside env:/ KEY must end in .tfstate or be in known.
func isWorkspaceKey(key, prefix string, known map[string]bool) bool {
	parts := strings.Split(key, "/")
	for i := 2; i < len(parts); i++ {
		rest := strings.Join(parts[i:], "/")
		standard := i == 2 && strings.HasPrefix(key, workspacePrefix)
		if strings.HasPrefix(rest, prefix) && (standard || known[rest] || strings.HasSuffix(rest, ".tfstate")) {
			return true
		}
		if standard {
			break
		}
	}
	return false
}

// mayBeState is false for locks, backups and empty directory markers.
func mayBeState(key string, size int64) bool {
	if size > 0 {
		return !isLockOrBackup(key)
	}
	return !strings.HasSuffix(key, "/") && !strings.HasSuffix(key, "$folder$") &&
		slices.Contains([]string{".tfstate", ".state", ".tfplan", ".json", ""}, path.Ext(key))
}

func isLockOrBackup(name string) bool {
	return slices.Contains([]string{".tflock", ".backup"}, path.Ext(name))
}

// listObjects visits the objects under prefix. A limit of zero means no limit.
func (b *bucketReader) listObjects(ctx context.Context, prefix string, limit int, visit func(key string, size int64)) error {
	ctx, cancel := withOperationTimeout(ctx)
	defer cancel()
	seen, token := 0, ""
	for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix}); pages.HasMorePages(); {
		if limit > 0 && seen >= limit {
			return errTooManyObjects
		}
		page, err := pages.NextPage(ctx)
		if redirected := b.followRedirect(err); redirected != nil {
			*b = *redirected
			return b.listObjects(ctx, prefix, limit, visit)
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		for _, object := range page.Contents {
			visit(aws.ToString(object.Key), aws.ToInt64(object.Size))
		}
		target := aws.ToString(page.NextContinuationToken)
		if aws.ToBool(page.IsTruncated) && (target == "" || target == token) {
			return errTruncatedListing
		}
		seen, token = seen+len(page.Contents), target
	}
	return nil
}
