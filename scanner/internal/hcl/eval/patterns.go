package eval

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/unknown"
)

// Wildcards that match one character in a result of Evaluator.Pattern. They are Unicode noncharacters.
const (
	AnyDigit        = '\uFDD0'
	AnyAlphanumeric = '\uFDD1'
)

func isWildcard(r rune) bool {
	return r == AnyDigit || r == AnyAlphanumeric || unknown.IsPlaceholder(r)
}

// expandPattern replaces each placeholder in text with the pattern of its value.
func (e *Evaluator) expandPattern(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if unknown.IsReference(r) {
			pattern.WriteString(e.Pattern(r))
		} else {
			pattern.WriteRune(r)
		}
	}
	return pattern.String()
}

// getKnownPrefix returns the part of text, with its placeholders expanded, that precedes the first unknown character.
func (e *Evaluator) getKnownPrefix(text string) string {
	pattern := e.expandPattern(text) + unknown.Placeholder
	return pattern[:strings.IndexFunc(pattern, isWildcard)]
}

func matchPrefix(pattern, prefix []rune) unknown.Truth {
	result := unknown.Yes
	for index, expected := range prefix {
		if index >= len(pattern) {
			return unknown.No
		}
		switch actual := pattern[index]; {
		case unknown.IsPlaceholder(actual):
			return unknown.Maybe
		case actual == AnyDigit && unicode.IsDigit(expected), actual == AnyAlphanumeric && (unicode.IsDigit(expected) || unicode.IsLetter(expected)):
			result = unknown.Maybe
		case actual != expected:
			return unknown.No
		}
	}
	return result
}

// matchSubstring applies function, which is startswith, endswith or strcontains, to text with placeholders.
func (e *Evaluator) matchSubstring(function, text, part string) unknown.Truth {
	pattern, expected := []rune(e.expandPattern(text)), []rune(part)
	switch function {
	case "startswith":
		return matchPrefix(pattern, expected)
	case "endswith":
		slices.Reverse(pattern)
		slices.Reverse(expected)
		return matchPrefix(pattern, expected)
	}
	if e.steps += min(len(pattern)*len(expected)/16, MaxSteps); e.steps >= MaxSteps {
		return unknown.Maybe
	}
	result := unknown.No
	for offset := range pattern {
		result = max(result, matchPrefix(pattern[offset:], expected))
	}
	return result
}

// callPartiallyKnown evaluates a string function whose result the known parts of its arguments determine. Otherwise ok is false.
func (e *Evaluator) callPartiallyKnown(name string, arguments []cty.Value) (value cty.Value, diagnostics hcl.Diagnostics, ok bool) {
	if len(arguments) != 2 {
		return cty.NilVal, nil, false
	}
	text, _ := AsString(arguments[0])
	part, isString := AsString(arguments[1])
	if name == "regex" || name == "regexall" || name == "split" {
		text, part = part, text
	}
	if !isString || part == "" || !unknown.HasPlaceholder(text) || unknown.HasPlaceholder(part) || strings.Contains(text, unknown.SensitivePlaceholder) {
		return cty.NilVal, nil, false
	}
	switch name {
	case "startswith", "endswith", "strcontains":
		result := e.matchSubstring(name, text, part)
		value, ok = cty.BoolVal(result == unknown.Yes), result != unknown.Maybe
	case "trimprefix":
		value, ok = cty.StringVal(strings.TrimPrefix(text, part)), strings.HasPrefix(text, part) || e.matchSubstring("startswith", text, part) == unknown.No
	case "trimsuffix":
		value, ok = cty.StringVal(strings.TrimSuffix(text, part)), strings.HasSuffix(text, part) || e.matchSubstring("endswith", text, part) == unknown.No
	case "regex", "regexall":
		value, diagnostics, ok = e.matchLiteralRegexp(name, part, text)
	case "split":
		value, ok = e.splitARN(part, text)
	}
	if !ok {
		return cty.NilVal, nil, false
	}
	return value.WithSameMarks(arguments...), diagnostics, true
}

// matchLiteralRegexp evaluates regex or regexall for an expression that is a literal, with or without a leading ^.
func (e *Evaluator) matchLiteralRegexp(name, expression, text string) (cty.Value, hcl.Diagnostics, bool) {
	literal, anchored := strings.CutPrefix(expression, "^")
	if regexp.QuoteMeta(literal) != literal {
		return cty.NilVal, nil, false
	}
	function := "strcontains"
	if anchored {
		function = "startswith"
	}
	switch result := e.matchSubstring(function, text, literal); {
	case result == unknown.No && name == "regex":
		return cty.DynamicVal, genericError, true
	case result == unknown.No:
		return cty.ListValEmpty(cty.String), nil, true
	case name == "regex":
		return cty.StringVal(literal), nil, result == unknown.Yes
	default: // without the anchor, the number of matches is unknown
		return cty.ListVal([]cty.Value{cty.StringVal(literal)}), nil, result == unknown.Yes && anchored
	}
}

// splitARN splits text at ":" or "/", if no unknown part can contain separator. A field with an unknown character is unknown.
func (e *Evaluator) splitARN(separator, text string) (cty.Value, bool) {
	pattern := e.expandPattern(text)
	if separator != ":" && separator != "/" || unknown.HasPlaceholder(pattern) {
		return cty.NilVal, false
	}
	var fields []cty.Value
	for field := range strings.SplitSeq(pattern, separator) {
		if strings.ContainsFunc(field, isWildcard) {
			field = unknown.Placeholder
		}
		fields = append(fields, cty.StringVal(field))
	}
	return cty.ListVal(fields), true
}
