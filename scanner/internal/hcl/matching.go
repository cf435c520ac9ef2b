package hcl

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/eval"
)

// matchElements returns the configured element that corresponds to each planned one, or an unknown value. A plan reorders sets,
// so elements are matched by their known parts. totalScore and isMatch are the result of scoreMatch for the two lists.
func matchElements(planned, configured []cty.Value) (matches []cty.Value, totalScore int, isMatch bool) {
	const maxComparisons = 1 << 16
	matches = slices.Repeat([]cty.Value{cty.DynamicVal}, len(planned))
	if len(planned)*len(configured) > maxComparisons {
		return matches, 0, false
	}
	var unmatched []int
	for i, element := range planned {
		bestIndex, bestScore := -1, -1
		for j, candidate := range configured {
			if count, isMatch := scoreMatch(element, candidate); isMatch && count > bestScore {
				bestIndex, bestScore = j, count
			}
		}
		if bestIndex < 0 {
			unmatched = append(unmatched, i)
			continue
		}
		matches[i], totalScore = configured[bestIndex], totalScore+bestScore
		configured = slices.Delete(configured, bestIndex, bestIndex+1)
	}
	if len(unmatched) == 1 && len(configured) == 1 { // the provider may have normalized a value, such as "TCP" to "tcp"
		matches[unmatched[0]] = configured[0]
	}
	return matches, totalScore, len(unmatched)+len(configured) == 0
}

// scoreMatch counts the values in configured. isMatch is true if planned has each: an equal value, or an unknown one for a
// placeholder.
func scoreMatch(planned, configured cty.Value) (count int, isMatch bool) {
	switch {
	case configured.IsNull():
		return 0, true
	case !planned.IsKnown():
		return 1, unknown.HasPlaceholder(string(eval.EncodeJSON(configured)))
	case !configured.IsKnown() || planned.IsNull():
		return 0, false
	case planned.Type().IsObjectType() && isMapping(configured):
		for name, value := range configured.AsValueMap() {
			memberScore, isMatch := scoreMatch(getBlockAttribute(planned, name), value)
			if !isMatch {
				return 0, false
			}
			count += memberScore
		}
		return count, true
	case planned.Type().IsTupleType():
		_, count, isMatch = matchElements(planned.AsValueSlice(), listElements(configured))
		return count, isMatch
	}
	return 1, strings.Trim(string(eval.EncodeJSON(planned)), `"`) == strings.Trim(string(eval.EncodeJSON(configured)), `"`) // 80 equals "80"
}

func isMapping(value cty.Value) bool {
	return value.IsKnown() && !value.IsNull() && (value.Type().IsObjectType() || value.Type().IsMapType())
}

// getBlockAttribute returns the attribute name of block, or null if it is unset.
func getBlockAttribute(block cty.Value, name string) cty.Value {
	if !isMapping(block) {
		return cty.DynamicVal
	}
	if value, diagnostics := hcl.Index(block, cty.StringVal(name), nil); !diagnostics.HasErrors() {
		return value
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

func listElements(value cty.Value) []cty.Value {
	switch {
	case isMapping(value): // in a .tf.json file, a single block needs no list
		return []cty.Value{value}
	case value.IsKnown() && !value.IsNull() && value.CanIterateElements():
		return value.AsValueSlice()
	}
	return nil
}
