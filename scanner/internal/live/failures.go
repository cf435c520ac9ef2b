package live

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/scanner/internal/awsclient"
)

// failureLog collects the failures of one observation.
type failureLog struct {
	mutex sync.Mutex
	// problems maps each message that makes the audit incomplete to the scopes in which it occurred.
	problems map[string][]string
	// The remaining fields explain skipped checks. decryptDeniedActions failed because a customer key denied kms:Decrypt.
	deniedActions, decryptDeniedActions []string
	credentialsMessage                  string
}

// RecordProblem records message as a reason why the audit is incomplete. scope may be empty.
func (r *Reader) RecordProblem(scope arn.Scope, message string) {
	log := &r.failures
	log.mutex.Lock()
	defer log.mutex.Unlock()
	if log.problems == nil {
		log.problems = map[string][]string{}
	}
	scopeNames := log.problems[message]
	if name := scope.Account + " " + scope.Region; scope.IsKnown() && !slices.Contains(scopeNames, name) {
		scopeNames = append(scopeNames, name)
	}
	log.problems[message] = scopeNames
}

// RecordError records a failed call and returns its explanation. The audit is then incomplete, unless AWS denied
// the call and the step is not Required.
func (r *Region) RecordError(err error) Reason {
	if failure, ok := errors.AsType[connectionError](err); ok {
		return r.recordFailure(r.Scope, failure.cause)
	}
	if r.step.Required || !awsclient.IsAccessDenied(err) {
		return r.recordFailure(r.Scope, err)
	}
	log := &r.failures
	log.mutex.Lock()
	defer log.mutex.Unlock()
	if awsclient.IsDecryptDenied(err) {
		log.decryptDeniedActions = append(log.decryptDeniedActions, awsclient.ErrorPermission(err))
	} else {
		log.deniedActions = append(log.deniedActions, awsclient.ErrorPermission(err))
	}
	return Reason{CodeAccessDenied, awsclient.DescribeError(r.Context, err)}
}

func (r *Reader) recordFailure(scope arn.Scope, err error) Reason {
	reason := Reason{CodeCallFailed, awsclient.DescribeError(r.Context, err)}
	if awsclient.IsAccessDenied(err) {
		reason.Code = CodeAccessDenied
	}
	r.RecordProblem(scope, reason.Detail)
	return reason
}

// RecordIncomplete records that a response to action neither describes a requested resource nor reports it missing.
func (r *Region) RecordIncomplete(action string) Reason {
	reason := Reason{CodeIncompleteResponse, "AWS gave an incomplete answer to " + action + "; run again"}
	r.RecordProblem(r.Scope, reason.Detail)
	return reason
}

// RecordCredentialsError records that the caller's identity is unavailable. That is a problem only for a Required
// step, because a first plan can be audited without credentials.
func (r *Reader) RecordCredentialsError(err error) Reason {
	if r.step.Required || r.Context.Err() != nil {
		return r.recordFailure(arn.Scope{}, err)
	}
	r.failures.mutex.Lock()
	defer r.failures.mutex.Unlock()
	r.failures.credentialsMessage = awsclient.DescribeError(r.Context, err)
	return Reason{CodeNoCredentials, r.failures.credentialsMessage}
}

// listProblems returns each message once, with its scopes.
func (l *failureLog) listProblems() (problems []string) {
	const maxScopeNames = 5
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, message := range slices.Sorted(maps.Keys(l.problems)) {
		scopeNames := slices.Sorted(slices.Values(l.problems[message]))
		if len(scopeNames) > maxScopeNames {
			scopeNames = append(scopeNames[:maxScopeNames], fmt.Sprintf("%d more", len(scopeNames)-maxScopeNames))
		}
		if len(scopeNames) > 0 {
			message += " [" + strings.Join(scopeNames, ", ") + "]"
		}
		problems = append(problems, message)
	}
	return problems
}

// FormatNotice returns one message that explains the skipped checks, or "" if none was skipped. Call it after Wait.
func (d *Data) FormatNotice() string {
	const prefix = "some checks were skipped: "
	var denials []string
	if actions := distinct.Sorted(d.failures.deniedActions); len(actions) > 0 {
		denials = append(denials, "AWS denied "+strings.Join(actions, ", ")+"; `ecsaudit iam-policy` prints the policy that allows them")
	}
	if actions := distinct.Sorted(d.failures.decryptDeniedActions); len(actions) > 0 {
		denials = append(denials, "AWS denied kms:Decrypt for "+strings.Join(actions, ", ")+"; grant it on the customer key of the resource")
	}
	switch {
	case len(denials) > 0:
		return prefix + strings.Join(denials, ". ")
	case d.failures.credentialsMessage != "" && len(d.Problems) == 0:
		return prefix + d.failures.credentialsMessage
	case d.isSnapshotOutdated:
		return prefix + "the snapshot does not hold what they need; record it again"
	}
	return ""
}
