package unknown

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// PrefixIndex maps the known prefixes of partly known strings to indexes into the caller's slice.
type PrefixIndex struct {
	indexes map[string][]int
	// sortedPrefixes are the keys of indexes.
	sortedPrefixes []string
}

// NewPrefixIndex takes ownership of indexes.
func NewPrefixIndex(indexes map[string][]int) PrefixIndex {
	return PrefixIndex{indexes, slices.Sorted(maps.Keys(indexes))}
}

// FindCandidates returns the indexes of the strings that text may equal: those whose prefix extends text's, or that text's extends.
func (x PrefixIndex) FindCandidates(text Text) iter.Seq[int] {
	var groups [][]int
	if len(x.indexes) > 0 {
		prefix, _ := text.SplitKnownAffixes()
		for length := range len(prefix) {
			if indexes := x.indexes[prefix[:length]]; indexes != nil {
				groups = append(groups, indexes)
			}
		}
		position, _ := slices.BinarySearch(x.sortedPrefixes, prefix)
		for ; position < len(x.sortedPrefixes) && strings.HasPrefix(x.sortedPrefixes[position], prefix); position++ {
			groups = append(groups, x.indexes[x.sortedPrefixes[position]])
		}
	}
	return func(yield func(int) bool) {
		for _, indexes := range groups {
			for _, index := range indexes {
				if !yield(index) {
					return
				}
			}
		}
	}
}
