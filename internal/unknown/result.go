package unknown

// Code identifies a reason for a Result. Programs compare it, and never Result.Detail.
type Code string

// Result is a three-valued outcome with its reason.
type Result struct {
	Truth Truth
	// Code identifies the cause if Truth is No, and what is missing if it is Maybe.
	Code Code
	// Detail is text for a reader.
	Detail string
}

// NewYes returns a Result whose Truth is Yes.
func NewYes() Result { return Result{Truth: Yes} }

// NewNo returns a Result whose Truth is No because of code.
func NewNo(code Code) Result { return Result{Truth: No, Code: code} }

// NewMaybeResult returns a Result whose Truth is Maybe. detail explains what is unknown.
func NewMaybeResult(detail string) Result { return Result{Detail: detail} }

// outcome is implemented by Result and by every type that embeds it.
type outcome interface{ truth() Truth }

func (r Result) truth() Truth { return r.Truth }

// And returns the operand with the lower Truth, or first if they are equal.
func And[R outcome](first, second R) R {
	if second.truth() < first.truth() {
		return second
	}
	return first
}

// Or returns the operand with the higher Truth, or first if they are equal.
func Or[R outcome](first, second R) R {
	if second.truth() > first.truth() {
		return second
	}
	return first
}
