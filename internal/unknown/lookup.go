package unknown

// Lookup is the result of a lookup: found, not found, or unavailable. The zero value is unavailable.
type Lookup[T any] struct {
	// Result.Truth is Yes if Value was found, No if it does not exist, and Maybe if that could not be determined.
	Result
	Value *T
}

// Found returns a Lookup that holds value.
func Found[T any](value *T) Lookup[T] { return Lookup[T]{Truth: Yes, Value: value} }

// NotFound returns a Lookup for a value that does not exist.
func NotFound[T any]() Lookup[T] { return Lookup[T]{Truth: No} }

// Unavailable returns a Lookup for a value whose existence could not be determined, for the reason in code and detail.
func Unavailable[T any](code Code, detail string) Lookup[T] {
	return Lookup[T]{Truth: Maybe, Code: code, Detail: detail}
}

// IsNotFound reports whether the value is known not to exist.
func (l Lookup[T]) IsNotFound() bool { return l.Truth == No }

// IsUnavailable reports whether the existence of the value could not be determined.
func (l Lookup[T]) IsUnavailable() bool { return l.Truth == Maybe }
