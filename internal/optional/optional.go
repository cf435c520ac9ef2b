// Package optional dereferences pointers that may be nil, such as most fields of AWS responses and of documents.
package optional

// Value returns what a pointer points to, or the zero value.
func Value[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
