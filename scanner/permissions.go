package scanner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/scanner/internal/input"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/redact"
)

// IAMPolicy is an IAM policy document.
type IAMPolicy struct {
	Version   string
	Statement []IAMStatement
	// Notices say where the policy allows more or less than a scan needs.
	Notices []string `json:"-"`
}

// IAMStatement allows actions on resources.
type IAMStatement struct {
	Sid       string
	Effect    string
	Action    []string
	Resource  []string
	Condition *IAMCondition `json:",omitzero"`
}

// IAMCondition narrows a statement to some uses of a KMS key.
type IAMCondition struct {
	StringLike struct {
		ViaService string   `json:"kms:ViaService"`
		Objects    []string `json:"kms:EncryptionContext:aws:s3:arn"`
	}
}

var (
	anyResource = []string{"*"}
	pullActions = []string{"ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"}
)

// BuildIAMPolicy returns the least policy that a scan with these options needs.
func BuildIAMPolicy(ctx context.Context, options *Options) (*IAMPolicy, error) {
	rules, err := SelectRules(options.RuleOptions)
	if err != nil {
		return nil, err
	}
	policy := &IAMPolicy{Version: "2012-10-17"}
	allow := func(id string, resources []string, actions ...string) {
		if len(resources) > 0 && len(actions) > 0 {
			policy.Statement = append(policy.Statement, IAMStatement{Sid: id, Effect: "Allow", Action: actions, Resource: distinct.Sorted(resources)})
		}
	}
	partition := arn.Scope{Region: cmp.Or(append(options.effectiveRegions(), os.Getenv("AWS_REGION"))...)}.Partition()
	actions := rules.RequiredFacts(options.Sweep).Permissions()
	repositories := anyResource
	if slices.Contains(actions, pullActions[0]) {
		if repositories, policy.Notices, err = listPullResources(ctx, options, partition); err != nil {
			return nil, err
		}
	}
	if slices.Equal(repositories, anyResource) {
		allow("Audit", anyResource, actions...)
	} else {
		allow("Audit", anyResource, slices.DeleteFunc(actions, func(action string) bool { return slices.Contains(pullActions, action) })...)
		allow("PullImages", repositories, pullActions...)
	}

	var roles, buckets, listedBuckets, objects []string
	for _, role := range options.AllRoles() {
		roles = append(roles, role.ARN)
	}
	for _, spec := range options.InputSpecs() {
		if !input.IsS3(spec.Path) {
			continue
		}
		bucket, key, isPrefix := input.SplitS3(spec.Path)
		bucket = "arn:" + partition + ":s3:::" + bucket
		buckets = append(buckets, bucket)
		patterns := []string{key}
		if isPrefix {
			listedBuckets, patterns = append(listedBuckets, bucket), input.ListKeyPatterns(key)
		}
		for _, pattern := range patterns {
			objects = append(objects, bucket+"/"+pattern)
		}
	}
	for _, location := range new(input.Opener).FindBackendLocations(ctx, options.InputSpecs()) {
		bucket := "arn:" + partition + ":s3:::" + location.Bucket
		buckets, listedBuckets = append(buckets, bucket), append(listedBuckets, bucket) // without it, a missing state looks like a refusal
		objects = append(objects, bucket+"/"+location.Key, bucket+"/"+location.WorkspacePrefix+"*/"+location.Key)
	}
	allow("OtherAccounts", roles, "sts:AssumeRole")
	allow("ListStates", listedBuckets, "s3:ListBucket")
	allow("ReadStates", objects, "s3:GetObject")
	if len(objects) > 0 {
		// The key is not known, so the condition allows any, but only through S3 and for these states.
		// With S3 Bucket Keys, the context names the bucket instead of the object.
		condition := &IAMCondition{}
		condition.StringLike.ViaService, condition.StringLike.Objects = "s3.*.amazonaws.com", distinct.Sorted(slices.Concat(buckets, objects))
		policy.Statement = append(policy.Statement, IAMStatement{"DecryptStates", "Allow", []string{"kms:Decrypt"}, []string{"*"}, condition})
	}
	return policy, nil
}

// listPullResources reads the inputs and returns the ARNs of their ECR repositories. It returns "*" if the scan
// covers workloads that are not known here: those of a sweep, or of an input that cannot be read.
func listPullResources(ctx context.Context, options *Options, partition string) (resources, notices []string, err error) {
	if options.Sweep {
		return anyResource, nil, nil
	}
	session, err := options.newSession()
	if err != nil {
		return nil, nil, err
	}
	opener := input.Opener{Stdin: options.Stdin, Session: session}
	inputs, failures := opener.Open(ctx, options.InputSpecs())
	if len(inputs)+len(options.Inputs)+len(options.Config.Inputs) == 0 && !opener.HasTerraform(ctx, ".") {
		return anyResource, nil, nil
	}
	for _, failure := range failures {
		if len(inputs) == 0 || isReadFailure(failure) {
			notices = append(notices, "the policy allows pulling from every repository, because ecsaudit "+failure.Error())
		}
	}
	if len(notices) > 0 {
		return anyResource, notices, nil
	}
	inventory := link.New(inputs)
	repositories, omitted := redact.NewRedactor(inventory).ListPublicRepositories(inventory)
	for _, repository := range repositories {
		if repository.Region != "" {
			partition = repository.Partition()
		}
		resources = append(resources, fmt.Sprintf("arn:%s:ecr:%s:%s:repository/%s", partition, cmp.Or(repository.Region, "*"), cmp.Or(repository.Account, "*"), repository.Name))
	}
	if len(omitted) > 0 {
		notices = append(notices, "the policy leaves out the repositories that are sensitive or unknown in "+strings.Join(omitted, ", ")+
			"; allow ecr:BatchGetImage and ecr:GetDownloadUrlForLayer on them, or image-platform-mismatch is skipped there")
	}
	return resources, notices, nil
}
