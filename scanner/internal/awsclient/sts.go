package awsclient

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"ecsaudit/internal/arn"
)

// fallbackRegions maps each partition to a region in which STS is always enabled.
var fallbackRegions = map[string]string{
	"aws": "us-east-1", "aws-cn": "cn-north-1", "aws-us-gov": "us-gov-west-1", "aws-eusc": "eusc-de-east-1",
	"aws-iso": "us-iso-east-1", "aws-iso-b": "us-isob-east-1",
}

// stsCache caches the result of an STS call. A success applies to every region, and an error only to its own.
type stsCache[T any] struct {
	mutex    sync.Mutex
	result   *T
	attempts map[string]*lazy[T]
}

// loadValue calls STS in the default region, then in requestedRegion, then in the partition's fallback region, at most once in each. It returns the
// error of requestedRegion.
func (r *stsCache[T]) loadValue(ctx context.Context, base aws.Config, requestedRegion string, call func(context.Context, *sts.Client) (T, error)) (T, error) {
	fallbackRegion := fallbackRegions[arn.Scope{Region: cmp.Or(requestedRegion, base.Region)}.Partition()]
	requestedRegion = cmp.Or(requestedRegion, base.Region, fallbackRegion)
	var value T
	errorsByRegion := map[string]error{}
	for _, region := range []string{cmp.Or(base.Region, requestedRegion), requestedRegion, cmp.Or(fallbackRegion, requestedRegion)} {
		result, attempt := r.findAttempt(region)
		if result != nil {
			return *result, nil
		}
		value, errorsByRegion[region] = attempt.loadValue(func() (T, error) {
			probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
			defer cancel()
			return call(probeCtx, sts.NewFromConfig(base, func(options *sts.Options) { options.Region = region }))
		})
		if errorsByRegion[region] == nil {
			r.storeResult(value)
			return value, nil
		}
	}
	return value, errorsByRegion[requestedRegion]
}

func (r *stsCache[T]) findAttempt(region string) (result *T, attempt *lazy[T]) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.attempts == nil {
		r.attempts = map[string]*lazy[T]{}
	}
	if r.attempts[region] == nil {
		r.attempts[region] = &lazy[T]{}
	}
	return r.result, r.attempts[region]
}

func (r *stsCache[T]) resetFailures() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	clear(r.attempts)
}

func (r *stsCache[T]) storeResult(value T) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.result = &value
}

// The credential chain makes its own STS clients, in the default region and before AWS_ENDPOINT_URL is read.
// These two wrap them, so that they use that endpoint, and work when that region is not set or fails.
type (
	profileRoleClient struct {
		stscreds.AssumeRoleAPIClient
		base *aws.Config
	}
	webIdentityClient struct {
		stscreds.AssumeRoleWithWebIdentityAPIClient
		base *aws.Config
	}
)

func (c profileRoleClient) AssumeRole(ctx context.Context, input *sts.AssumeRoleInput, options ...func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
	return callWithFallback(c.base, aws.ToString(input.RoleArn), func(setRegion func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
		return c.AssumeRoleAPIClient.AssumeRole(ctx, input, append(options, setRegion)...)
	})
}

func (c webIdentityClient) AssumeRoleWithWebIdentity(ctx context.Context, input *sts.AssumeRoleWithWebIdentityInput, options ...func(*sts.Options)) (
	*sts.AssumeRoleWithWebIdentityOutput, error,
) {
	return callWithFallback(c.base, aws.ToString(input.RoleArn), func(setRegion func(*sts.Options)) (*sts.AssumeRoleWithWebIdentityOutput, error) {
		return c.AssumeRoleWithWebIdentityAPIClient.AssumeRoleWithWebIdentity(ctx, input, append(options, setRegion)...)
	})
}

// callWithFallback calls STS in the default region and, if that fails, in the fallback region of the role's partition.
func callWithFallback[T any](base *aws.Config, role string, call func(setRegion func(*sts.Options)) (T, error)) (T, error) {
	partition, _, _ := strings.Cut(strings.TrimPrefix(role, "arn:"), ":")
	callInRegion := func(region string) (T, error) {
		return call(func(options *sts.Options) {
			options.Region, options.BaseEndpoint = region, cmp.Or(options.BaseEndpoint, base.BaseEndpoint)
		})
	}
	fallbackRegion := fallbackRegions[partition]
	firstRegion := cmp.Or(base.Region, fallbackRegion)
	result, err := callInRegion(firstRegion)
	// A denial would recur in the fallback region, and a wrong MFA code must not be submitted twice.
	if err == nil || fallbackRegion == "" || firstRegion == fallbackRegion || IsAccessDenied(err) {
		return result, err
	}
	fallbackResult, fallbackErr := callInRegion(fallbackRegion)
	if fallbackErr != nil {
		return result, err
	}
	return fallbackResult, nil
}
