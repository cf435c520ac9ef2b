package projection

import (
	"cmp"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/live/ecr"
	"ecsaudit/scanner/internal/live/logs"
	"ecsaudit/scanner/internal/resource"
)

// namedResource is a repository, a bucket or a log group.
type namedResource struct {
	Name   unknown.Text `json:"name"`
	Bucket unknown.Text `json:"bucket"`
	// SkipDestroy retains a log group in AWS when the resource is destroyed.
	SkipDestroy resource.Scalar `json:"skip_destroy"`
}

// policyResource attaches a policy or a grant to a repository, a bucket or a key.
type policyResource struct {
	Repository unknown.Text `json:"repository"`
	Bucket     unknown.Text `json:"bucket"`
	KeyID      unknown.Text `json:"key_id"`
	Policy     unknown.Text `json:"policy"`
}

func (p policyResource) document() unknown.Text { return p.Policy }

func newNameIndex(resourceType string) *Index[namedResource] {
	return NewAttributeIndex(NewTable[namedResource](resourceType), func(values *namedResource) []unknown.Text { return []unknown.Text{cmp.Or(values.Name, values.Bucket)} })
}

func newPolicyIndex(resourceType string) *Index[policyResource] {
	return NewIndex(NewTable[policyResource](resourceType), func(state *ProjectedState, entry *Entry[policyResource]) []unknown.Text {
		return []unknown.Text{cmp.Or(state.Expand(cmp.Or(entry.Values.Repository, entry.Values.Bucket)), parseKeyID(state.Expand(entry.Values.KeyID)))}
	})
}

var (
	repositories, repositoryPolicies = newNameIndex("aws_ecr_repository"), newPolicyIndex("aws_ecr_repository_policy")
	buckets, bucketPolicies          = newNameIndex("aws_s3_bucket"), newPolicyIndex("aws_s3_bucket_policy")
	logGroups                        = newNameIndex("aws_cloudwatch_log_group")
)

// projectResourcePolicy returns the policy that a resource will have, or nil. matches holds its separate policy resources,
// and inlineDocument is the policy that a plan sets in the resource's own block.
func (r *TaskResolver) projectResourcePolicy[T interface{ document() unknown.Text }](name string, matches Matches[T], inlineDocument unknown.Text, load func() unknown.Lookup[iam.Policy]) *iam.Policy {
	plannedDocument := inlineDocument
	if entry := matches.findChanged(false); entry != nil {
		plannedDocument = (*entry.Values).document()
	}
	switch {
	case matches.UnknownReason != "":
		return new(iam.NewUnavailablePolicy(name, matches.UnknownReason))
	case plannedDocument != "":
		return new(r.parsePolicy(name, plannedDocument))
	case len(matches.Before) > 0:
		return nil
	}
	lookup := load()
	switch {
	case lookup.Value == nil && len(matches.After) > 0:
		return new(r.parsePolicy(name, (*matches.After[0].Values).document()))
	case lookup.IsUnavailable():
		return new(iam.NewUnavailablePolicy(name, lookup.Detail))
	}
	return lookup.Value
}

// FindLogGroup looks up a log group by name.
func (r *TaskResolver) FindLogGroup(scope arn.Scope, name unknown.Text) Existence {
	matches := logGroups.Find(r, scope, name).ignoreBefore(func(entry *Entry[namedResource]) bool { return entry.Values.SkipDestroy.IsTrue() })
	_, _, existence := matches.resolve(func() unknown.Lookup[bool] { return r.Load(logs.LogGroups, scope, name) })
	return existence
}

// FindRepositoryPolicy returns the policy of a repository, or nil if it has none.
func (r *TaskResolver) FindRepositoryPolicy(scope arn.Scope, name unknown.Text) *iam.Policy {
	return r.projectResourcePolicy(iam.RepositoryPolicy, repositoryPolicies.Find(r, scope, name), "", func() unknown.Lookup[iam.Policy] {
		if repositories.Find(r, scope, name).isCreated() {
			return unknown.NotFound[iam.Policy]()
		}
		return r.Load(ecr.RepositoryPolicies, scope, name)
	})
}

// FindBucketPolicy returns the policy of a bucket from the inputs. It does not read AWS.
func (r *TaskResolver) FindBucketPolicy(name unknown.Text) *iam.Policy {
	return r.projectResourcePolicy(iam.BucketPolicy, bucketPolicies.Find(r, arn.Scope{}, name), "", func() unknown.Lookup[iam.Policy] {
		if buckets.Find(r, arn.Scope{}, name).isCreated() {
			return unknown.NotFound[iam.Policy]()
		}
		return unknown.Unavailable[iam.Policy](notDescribed, "the policy of an environment file's bucket is not read")
	})
}
