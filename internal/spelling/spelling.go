// Package spelling suggests a correction for a misspelt name.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// FindClosest returns the candidate that a misspelt name most likely meant, or "".
func FindClosest(name string, candidates []string) string {
	best, minEdits := "", max(3, len(name)/3+1)
	name = strings.ToLower(name)
	for _, candidate := range candidates {
		// Swapped letters count as two edits, so on a tie the same length wins.
		if edits := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); edits < minEdits || best != "" && edits == minEdits && len(candidate) == len(name) {
			best, minEdits = candidate, edits
		}
	}
	return best
}
