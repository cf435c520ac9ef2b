package awsclient

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"

	"ecsaudit/internal/delay"
)

const (
	// At a failure rate of 20%, maxAttempts fails one call in ten million.
	maxAttempts = 10
	// maxDials is lower, because a retry rarely fixes a connection failure.
	maxDials = 3
)

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(options *retry.StandardOptions) {
		options.MaxAttempts = maxAttempts
		options.RateLimiter = ratelimit.None // a large scan exhausts the SDK's retry quota; callGuard has a circuit breaker instead
		options.Backoff = retry.BackoffDelayerFunc(computeBackoff)
		options.Retryables = append(options.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if _, isMalformed := errors.AsType[*smithy.DeserializationError](err); isMalformed || errors.Is(err, io.ErrUnexpectedEOF) {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		}))
	})
}

func computeBackoff(attempt int, err error) (time.Duration, error) {
	if isUnreachable(err) && attempt >= maxDials {
		return 0, err
	}
	maxDelay := min(25*time.Millisecond<<min(attempt, 8), time.Second)
	if isThrottled(err) { // leave the quota to the user's deployments
		maxDelay *= 4
	}
	return delay.Scale(maxDelay/2 + rand.N(maxDelay/2)), nil
}

func isUnreachable(err error) bool {
	opErr, ok := errors.AsType[*net.OpError](err)
	return ok && (opErr.Op == "dial" || opErr.Op == "proxyconnect")
}

func isThrottled(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary
}
