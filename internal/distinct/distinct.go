// Package distinct removes duplicates from a slice.
package distinct

import (
	"cmp"
	"slices"
)

// Sorted returns a new sorted slice of items, without duplicates.
func Sorted[T cmp.Ordered](items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }
