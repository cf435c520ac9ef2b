package projection

import (
	"cmp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
)

// Index finds the entries of a table by keys that may be partly unknown.
type Index[T any] struct {
	table    *Table[T]
	listKeys func(*ProjectedState, *Entry[T]) []unknown.Text
}

// NewIndex declares an index, in a package variable. The results of listKeys, and the keys given to Find, must be expanded.
func NewIndex[T any](table *Table[T], listKeys func(*ProjectedState, *Entry[T]) []unknown.Text) *Index[T] {
	return &Index[T]{table, listKeys}
}

// NewAttributeIndex is NewIndex for keys that are attribute values.
func NewAttributeIndex[T any](table *Table[T], listAttributes func(*T) []unknown.Text) *Index[T] {
	return NewIndex(table, func(state *ProjectedState, entry *Entry[T]) (keys []unknown.Text) {
		for _, attribute := range listAttributes(entry.Values) {
			keys = append(keys, state.Expand(attribute))
		}
		return keys
	})
}

// Matches holds the entries that have one key.
type Matches[T any] struct {
	After, Before []*Entry[T]
	// UnknownReason is set if a partly unknown key may equal the key that was searched for.
	UnknownReason string
	// findComputedName returns a reason if a resource with a computed name may have the key. It may be nil.
	findComputedName func() string
}

// findChanged returns the first entry of m.After that a plan changes, or nil. If includeUnchanged is true, any entry qualifies.
func (m Matches[T]) findChanged(includeUnchanged bool) *Entry[T] {
	for _, entry := range m.After {
		if entry.IsChanged || includeUnchanged {
			return entry
		}
	}
	return nil
}

func (m Matches[T]) isCreated() bool {
	return slices.ContainsFunc(m.After, func(entry *Entry[T]) bool { return entry.Action.Creates() })
}

// ignoreBefore returns m without the entries of m.Before for which isRetained is true.
func (m Matches[T]) ignoreBefore(isRetained func(*Entry[T]) bool) Matches[T] {
	m.Before = slices.DeleteFunc(m.Before, isRetained)
	return m
}

type indexKeys[T any] struct {
	exact map[unknown.Text][]*Entry[T]
	// partlyKnown holds the keys with placeholders, and byPrefix their indexes.
	partlyKnown []keyedEntry[T]
	byPrefix    unknown.PrefixIndex
	// computed holds the keys without placeholders that have a name symbol, which may equal a literal.
	computed []keyedEntry[T]
}

type keyedEntry[T any] struct {
	key   unknown.Text
	entry *Entry[T]
}

func (k keyedEntry[T]) mayMatch(scope arn.Scope, key unknown.Text) bool {
	return AreScopesCompatible(k.entry.Scope, scope) && k.key.MayEqual(key)
}

func (x *Index[T]) buildKeys(state *ProjectedState) *indexKeys[T] {
	keys, indexesByPrefix := &indexKeys[T]{exact: map[unknown.Text][]*Entry[T]{}}, map[string][]int{}
	for _, entry := range x.table.All(state) {
		entryKeys := x.listKeys(state, entry)
		if entry.hasDecodeError {
			entryKeys = []unknown.Text{unknown.Placeholder}
		}
		for _, key := range slices.Compact(entryKeys) {
			if key != "" && key.IsTraceable() {
				keys.exact[key] = append(keys.exact[key], entry)
			}
			if key.HasPlaceholder() {
				prefix, _ := key.SplitKnownAffixes()
				indexesByPrefix[prefix] = append(indexesByPrefix[prefix], len(keys.partlyKnown))
				keys.partlyKnown = append(keys.partlyKnown, keyedEntry[T]{key, entry})
			} else if key.HasNameSymbol() {
				keys.computed = append(keys.computed, keyedEntry[T]{key, entry})
			}
		}
	}
	keys.byPrefix = unknown.NewPrefixIndex(indexesByPrefix)
	return keys
}

// Find returns the entries that have key and may be in scope, and records them as dependencies of resolver.
func (x *Index[T]) Find(resolver *TaskResolver, scope arn.Scope, key unknown.Text) (matches Matches[T]) {
	keys := resolver.memoize(x, func() *indexKeys[T] { return x.buildKeys(resolver.ProjectedState) })
	for _, entry := range keys.exact[key] {
		if !AreScopesCompatible(entry.Scope, scope) {
			continue
		}
		resolver.record(Dependencies{IsChanged: entry.IsChanged, IsSensitive: entry.Sensitive.Contains("name") || entry.Sensitive.Contains("name_prefix")})
		if entry.IsBefore {
			matches.Before = append(matches.Before, entry)
		} else {
			matches.After = append(matches.After, entry)
		}
	}
	matches.findComputedName = func() string {
		for _, candidate := range keys.computed {
			if candidate.mayMatch(scope, key) {
				return "it may be " + candidate.entry.Address + ", whose name is partly unknown until the apply"
			}
		}
		return ""
	}
	for index := range keys.byPrefix.FindCandidates(key) {
		if candidate := keys.partlyKnown[index]; candidate.key.Equals(key) == unknown.Maybe && candidate.mayMatch(scope, key) {
			resolver.record(Dependencies{IsChanged: candidate.entry.IsChanged})
			matches.UnknownReason = "it may depend on " + candidate.entry.Address + ", which is partly unknown until the apply"
			if input := candidate.entry.Input; !input.CanEvaluate() {
				matches.UnknownReason = explainMissingSource(input)
			}
			break
		}
	}
	return matches
}

// findAny is Find, in the task's scope, for a resource that has several ids.
func (x *Index[T]) findAny(resolver *TaskResolver, ids ...unknown.Text) (union Matches[T]) {
	for _, id := range ids {
		matches := x.Find(resolver, resolver.ProviderScope.Scope, id)
		union.After = append(union.After, subtract(matches.After, union.After)...)
		union.Before = append(union.Before, subtract(matches.Before, union.Before)...)
		union.UnknownReason = cmp.Or(union.UnknownReason, matches.UnknownReason)
	}
	return union
}

func explainMissingSource(input *resource.Input) string {
	return "the plan alone does not show what its new resources refer to; " + input.NoSourceReason
}
