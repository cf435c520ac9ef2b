package awsclient

import (
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"ecsaudit/internal/arn"
)

func TestCallGuard_SharesHalfOfLimit(t *testing.T) {
	limit := &Limit{Burst: 100, PerSecond: 20}
	guard := newCallGuard([]Call{{"ecs:DescribeServices", limit}, {"ecs:ListServices", limit}}, nil)
	limiter := guard.actions["ecs:DescribeServices"].limiter
	if limiter.Burst() != 50 || limiter.Limit() != 10 {
		t.Errorf("burst = %d, rate = %v; expected 50 and 10", limiter.Burst(), limiter.Limit())
	}
	if limiter != guard.actions["ecs:ListServices"].limiter {
		t.Error("two actions of one bucket have a limiter each")
	}
}

func TestCircuitBreaker_OpensAfterConsecutiveFailures(t *testing.T) {
	var state actionState
	exhausted := &retry.MaxAttemptsError{Err: errors.New("503")}
	for _, err := range []error{exhausted, exhausted, nil, exhausted, errors.New("denied"), exhausted, exhausted} {
		if state.recordResult(err); state.checkBreaker() != nil {
			t.Fatalf("the breaker opened after %v", err)
		}
	}
	if state.recordResult(exhausted); state.checkBreaker() == nil {
		t.Error("the breaker did not open")
	}
}

func TestResetFailures_ClosesBreakerAndKeepsLimiter(t *testing.T) {
	serveSTS(t, "")
	const action = "ecs:ListServices"
	session := newTestSession(t, Options{Permitted: []Call{{action, &Limit{Burst: 100, PerSecond: 20}}}})
	getState := func() *actionState {
		scope := arn.Scope{Account: callerAccount, Region: "eu-west-1"}
		_, err := session.Config(t.Context(), scope)
		requireNoError(t, err)
		return session.guards[scope].actions[action]
	}
	limiter := getState().limiter
	for range maxConsecutiveFailures {
		getState().recordResult(&retry.MaxAttemptsError{Err: errors.New("503")})
	}
	wasOpen := getState().checkBreaker() != nil
	session.ResetFailures()
	if state := getState(); !wasOpen || state.checkBreaker() != nil || state.limiter != limiter {
		t.Errorf("wasOpen = %v, checkBreaker = %v, same limiter = %v", wasOpen, state.checkBreaker(), state.limiter == limiter)
	}
}
