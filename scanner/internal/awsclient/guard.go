package awsclient

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/time/rate"

	"ecsaudit/internal/delay"
)

const (
	// callTimeout bounds one call with all its retries.
	callTimeout = time.Minute
	// maxConsecutiveFailures is the number of calls of one action that may exhaust their retries before its circuit breaker opens.
	maxConsecutiveFailures = 3
)

// callGuard is the middleware of one account and region. It rejects calls that are not permitted, and limits the rest, including retries, to half of
// each Limit, because the user's deployments share those limits.
type callGuard struct {
	callCount *atomic.Int64
	actions   map[string]*actionState
}

type actionState struct {
	limiter *rate.Limiter

	mutex        sync.Mutex
	failureCount int
	lastError    error
}

func newCallGuard(permitted []Call, callCount *atomic.Int64) *callGuard {
	guard := &callGuard{callCount: callCount, actions: map[string]*actionState{}}
	limiters := map[*Limit]*rate.Limiter{}
	for _, call := range permitted {
		if call.Limit == nil {
			continue
		}
		if limiters[call.Limit] == nil {
			limiters[call.Limit] = rate.NewLimiter(rate.Limit(call.Limit.PerSecond/2), call.Limit.Burst/2)
		}
		guard.actions[call.Permission] = &actionState{limiter: limiters[call.Limit]}
	}
	return guard
}

func (g *callGuard) installMiddleware(stack *middleware.Stack) error {
	return errors.Join(
		stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("CircuitBreaker", g.handleCall), "Retry", middleware.Before),
		stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("RateLimit", g.handleAttempt), "Retry", middleware.After),
	)
}

func (g *callGuard) findAction(ctx context.Context) (*actionState, error) {
	name := formatIAMAction(awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx))
	if state := g.actions[name]; state != nil {
		return state, nil
	}
	return nil, fmt.Errorf("%s is not in the list of read-only calls", name)
}

func (g *callGuard) handleCall(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (
	out middleware.FinalizeOutput, metadata middleware.Metadata, err error,
) {
	state, err := g.findAction(ctx)
	if err == nil {
		err = state.checkBreaker()
	}
	if err != nil {
		return out, metadata, err
	}
	timeoutCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, metadata, err = next.HandleFinalize(timeoutCtx, in)
	state.recordResult(err)
	g.callCount.Add(1)
	return out, metadata, err
}

func (g *callGuard) handleAttempt(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (
	out middleware.FinalizeOutput, metadata middleware.Metadata, err error,
) {
	state, err := g.findAction(ctx)
	if err != nil {
		return out, metadata, err
	}
	// Limiter.Wait fails early if the deadline is near, with an error that does not wrap context.DeadlineExceeded.
	timer := time.NewTimer(delay.Scale(state.limiter.Reserve().Delay()))
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return out, metadata, ctx.Err()
	case <-timer.C:
		return next.HandleFinalize(ctx, in)
	}
}

func (a *actionState) checkBreaker() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.failureCount >= maxConsecutiveFailures {
		return a.lastError
	}
	return nil
}

// recordResult counts consecutive persistent failures. A denial does not count, because a policy may deny one cluster and allow the next.
func (a *actionState) recordResult(err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	_, isRetryLimit := errors.AsType[*retry.MaxAttemptsError](err)
	if isRetryLimit || isUnreachable(err) || errors.Is(err, context.DeadlineExceeded) {
		a.failureCount, a.lastError = a.failureCount+1, err
	} else {
		a.failureCount = 0
	}
}
