package live

import (
	"context"
	"slices"
	"sync"
	"time"

	"ecsaudit/internal/parallel"
	"ecsaudit/scanner/internal/awsclient"
)

// ForEach calls visit for the items concurrently, up to awsclient.MaxConcurrency at a time.
func ForEach[T any](items []T, visit func(T)) {
	parallel.ForEachLimit(awsclient.MaxConcurrency, items, func(_ int, item T) { visit(item) })
}

// ForEachBatch is ForEach for batches of at most size items. No batch is empty: AWS treats an empty list as "all".
func ForEachBatch[T any](items []T, size int, visit func([]T)) {
	ForEach(slices.Collect(slices.Chunk(items, size)), visit)
}

// Bisect handles a call that fails for the whole batch because of one item. It halves items while isItemError is
// true for the error of call, and passes the smallest failing batches to handleError.
func Bisect[T any](items []T, call func([]T) error, isItemError func(error) bool, handleError func([]T, error)) {
	err := call(items)
	if err == nil {
		return
	}
	if len(items) == 1 || !isItemError(err) {
		handleError(items, err)
		return
	}
	var firstHalf sync.WaitGroup
	firstHalf.Go(func() { Bisect(items[:len(items)/2], call, isItemError, handleError) })
	Bisect(items[len(items)/2:], call, isItemError, handleError)
	firstHalf.Wait()
}

// MatchErrorCode returns a predicate that is true for an AWS error with the given code.
func MatchErrorCode(code string) func(error) bool {
	return func(err error) bool { return awsclient.HasErrorCode(err, code) }
}

// Paginator is the interface of the SDK's paginators.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// ForEachPage calls visit for each page, and returns the first error.
func ForEachPage[Page, Options any](ctx context.Context, paginator Paginator[Page, Options], visit func(Page)) error {
	for paginator.HasMorePages() {
		page, err := paginator.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(page)
	}
	return nil
}

// Paginate is ForEachPage without an SDK paginator. token points to the token field of input. visit returns the
// next token; an empty or repeated one ends the loop.
func Paginate[Input, Output, Options any](
	ctx context.Context, call func(context.Context, *Input, ...func(*Options)) (*Output, error), input *Input, token **string, visit func(*Output) *string,
) error {
	for {
		page, err := call(ctx, input)
		if err != nil {
			return err
		}
		next := visit(page)
		if next == nil || *next == "" || *token != nil && *next == **token {
			return nil
		}
		*token = next
	}
}

// ToUnixSeconds converts timestamp, and returns 0 if it is nil.
func ToUnixSeconds(timestamp *time.Time) int64 {
	if timestamp == nil {
		return 0
	}
	return timestamp.Unix()
}

// GroupBy groups items by getKey, and keeps their order.
func GroupBy[T any, K comparable](items []T, getKey func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range items {
		key := getKey(item)
		groups[key] = append(groups[key], item)
	}
	return groups
}

// MapSlice returns the result of convert for each item, or nil if items is empty.
func MapSlice[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
