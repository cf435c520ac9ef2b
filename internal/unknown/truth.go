package unknown

// Truth is a value of three-valued logic. Its values are ordered so that min is conjunction and max is disjunction.
type Truth int8

// The truth values. The zero value is Maybe.
const (
	No Truth = iota - 1
	Maybe
	Yes
)

// FromBool returns Yes or No.
func FromBool(value bool) Truth {
	if value {
		return Yes
	}
	return No
}

// Not swaps Yes and No.
func (t Truth) Not() Truth { return -t }

// Bool returns nil for Maybe.
func (t Truth) Bool() *bool {
	if t == Maybe {
		return nil
	}
	return new(t == Yes)
}

// Any returns the disjunction of predicate over items. It is No if items is empty.
func Any[T any](items []T, predicate func(T) Truth) Truth {
	truth := No
	for _, item := range items {
		if truth = max(truth, predicate(item)); truth == Yes {
			break
		}
	}
	return truth
}

// All returns the conjunction of predicate over items. It is Yes if items is empty.
func All[T any](items []T, predicate func(T) Truth) Truth {
	return Any(items, func(item T) Truth { return predicate(item).Not() }).Not()
}
