package live

import "ecsaudit/internal/unknown"

// The codes of an unavailable result.
const (
	CodeOffline            unknown.Code = "offline"
	CodeNotRequested       unknown.Code = "not_requested"
	CodePending            unknown.Code = "pending"
	CodeNotRecorded        unknown.Code = "not_recorded"
	CodeSensitive          unknown.Code = "sensitive"
	CodeNoCredentials      unknown.Code = "no_credentials"
	CodeUnknownScope       unknown.Code = "unknown_scope"
	CodeAccessDenied       unknown.Code = "access_denied"
	CodeCallFailed         unknown.Code = "call_failed"
	CodeIncompleteResponse unknown.Code = "incomplete_response"
	// CodeInconclusive means that the calls succeeded, but their responses do not determine the value.
	CodeInconclusive unknown.Code = "inconclusive"
	// CodeRecordedFailure is the code of every failure read from a snapshot, which stores only the detail.
	CodeRecordedFailure unknown.Code = "recorded_failure"
)

// Reason explains why a result is unavailable.
type Reason struct {
	Code   unknown.Code
	Detail string
}

// Reasons that several packages use.
var (
	NotRequested = Reason{CodeNotRequested, "AWS was not asked"}
	NotRecorded  = Reason{CodeNotRecorded, "the snapshot does not hold this data; record one with the same inputs and rules"}
	Sensitive    = Reason{CodeSensitive, "the value is sensitive, so no snapshot holds it; scan without --snapshot to check it"}
)

// Lookup returns a result that is unavailable for this reason.
func (r Reason) Lookup[T any]() unknown.Lookup[T] { return unknown.Unavailable[T](r.Code, r.Detail) }

// NewLookup returns a result that holds value, or that is not found if value is nil.
func NewLookup[T any](value *T) unknown.Lookup[T] {
	if value == nil {
		return unknown.NotFound[T]()
	}
	return unknown.Found(value)
}
