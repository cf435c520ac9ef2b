package eval

import (
	"encoding/json/jsontext"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"

	"ecsaudit/internal/unknown"
)

const (
	bytesPerStep = 16
	// typePairsPerStep is the number of type comparisons that cost one step.
	typePairsPerStep = 64
)

// measuredArgument is a function argument and the number of steps to traverse it.
type measuredArgument struct {
	value cty.Value
	steps float64
}

// getLength returns the byte count of a string or the element count of a collection.
func (a measuredArgument) getLength() float64 {
	if text, isText := AsString(a.value); isText {
		return float64(len(text))
	}
	if a.isCollection() {
		return float64(a.value.LengthInt())
	}
	return 0
}

func (a measuredArgument) isCollection() bool {
	return a.value != cty.NilVal && a.value.IsKnown() && !a.value.IsNull() && a.value.CanIterateElements()
}

// unifyingFunctions unify the types of their arguments' elements although no parameter is a collection.
var unifyingFunctions = []string{"toset", "tolist", "tomap", "concat", "setproduct"}

// estimateSteps bounds the time and the result size of a call, where they can grow faster than the arguments.
func estimateSteps(name string, implementation function.Function, arguments []measuredArgument) int {
	parameters := implementation.Params()
	if variadic := implementation.VarParam(); variadic != nil {
		parameters = append(parameters, *variadic)
	}
	estimate := estimateFunctionSteps(name, arguments)
	if slices.Contains(unifyingFunctions, name) || slices.ContainsFunc(parameters, func(parameter function.Parameter) bool { return parameter.Type.IsCollectionType() }) {
		for _, argument := range arguments {
			estimate += countTypePairs([]cty.Type{argument.value.Type()}) / typePairsPerStep
		}
	}
	return int(min(estimate, MaxSteps))
}

func estimateFunctionSteps(name string, arguments []measuredArgument) (estimate float64) {
	var first, second, third measuredArgument
	for i, argument := range []*measuredArgument{&first, &second, &third}[:min(3, len(arguments))] {
		*argument = arguments[i]
	}
	text, _ := AsString(first.value)
	switch name {
	case "setproduct":
		rowCount, rowSteps := 1.0, 2.0
		for _, argument := range arguments {
			rowCount, rowSteps = rowCount*argument.getLength(), rowSteps+argument.steps/max(argument.getLength(), 1)
		}
		return rowCount * rowSteps
	case "indent":
		return getNumber(first.value) * second.getLength() / bytesPerStep
	case "join":
		for _, list := range arguments[min(1, len(arguments)):] {
			estimate += first.getLength() * list.getLength() / bytesPerStep
		}
	case "regex", "regexall", "trim":
		return first.getLength() * second.getLength() / typePairsPerStep
	case "replace":
		return first.getLength() * (second.getLength()/typePairsPerStep + third.getLength()/bytesPerStep)
	case "distinct", "toset", "setunion", "setintersection", "setsubtract":
		for _, argument := range arguments {
			estimate += estimateComparisons(name, argument)
		}
	case "format", "formatlist":
		return estimateFormat(name, text, arguments[min(1, len(arguments)):])
	case "parseint", "tonumber":
		return first.steps * first.steps / typePairsPerStep
	case "jsondecode":
		return estimateJSONDecode(unknown.QuoteBarePlaceholders(text))
	case "yamldecode":
		return estimateYAMLDecode(text)
	case "yamlencode": // every line is indented by its depth
		return first.steps * getDepth(first.value.Type()) / 4
	}
	return estimate
}

func getNumber(value cty.Value) (number float64) {
	if text, isText := AsString(value); isText {
		number, _ = strconv.ParseFloat(text, 64)
	} else if value != cty.NilVal && value.IsKnown() && !value.IsNull() && value.Type() == cty.Number {
		number, _ = value.AsBigFloat().Float64()
	}
	if number > 0 { // false for NaN
		return min(number, MaxSteps*bytesPerStep)
	}
	return 0
}

// getMembers returns the types of a collection's members by key or index.
func getMembers(parent cty.Type) map[string]cty.Type {
	members := map[string]cty.Type{}
	switch {
	case parent.IsObjectType():
		return parent.AttributeTypes()
	case parent.IsTupleType():
		for index, element := range parent.TupleElementTypes() {
			members[strconv.Itoa(index)] = element
		}
	case parent.IsCollectionType():
		members[""] = parent.ElementType()
	}
	return members
}

func getDepth(parent cty.Type) (depth float64) {
	for _, member := range getMembers(parent) {
		depth = max(depth, 1+getDepth(member))
	}
	return depth
}

// countTypePairs counts the comparisons with which cty unifies types, and then their members: key by key
// if all have the same keys, and otherwise all together. The members of a single type are unified with each other.
func countTypePairs(types []cty.Type) float64 {
	pairCount := float64(len(types)) * float64(len(types))
	groups := map[string][]cty.Type{}
	for _, parent := range types {
		for key, member := range getMembers(parent) {
			groups[key] = append(groups[key], member)
		}
	}
	members := slices.Collect(maps.Values(groups))
	if len(members) > 0 && (len(types) == 1 || slices.ContainsFunc(members, func(group []cty.Type) bool { return len(group) < len(types) })) {
		members = [][]cty.Type{slices.Concat(members...)}
	}
	for _, group := range members {
		pairCount += countTypePairs(group)
	}
	return pairCount
}

// estimateComparisons counts the pairs of elements that are compared: all of them in distinct, and in a set those with
// equal hashes. All unknown values have one hash, as do numbers that agree in ten digits.
func estimateComparisons(name string, list measuredArgument) float64 {
	if !list.isCollection() {
		return 0
	}
	if name == "distinct" {
		return list.getLength() * list.steps / bytesPerStep
	}
	unmarked, _ := list.value.UnmarkDeep()
	pairCount, countsByHash := 0, map[int]int{}
	for _, element := range unmarked.Elements() {
		hash := element.Hash()
		pairCount += countsByHash[hash]
		countsByHash[hash]++
	}
	return float64(pairCount) * list.steps / max(list.getLength(), 1)
}

var (
	formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)
	// A numericVerb converts a string to a number, and prints all of its digits.
	numericVerb          = regexp.MustCompile(`%[^a-zA-Z%]*[bdoxXeEfgG]`)
	largeExponentPattern = regexp.MustCompile(`^[+-]?[\d.]+[eEpP][+-]?\d{6,10}$`)
	formatWidth          = regexp.MustCompile(`\d+`)
)

// estimateFormat assumes that every verb with an index repeats all arguments.
func estimateFormat(name, format string, arguments []measuredArgument) float64 {
	rowCount, rowSteps, argumentSteps, repeatCount := 1.0, float64(len(format))/bytesPerStep, 0.0, 1.0
	for _, verb := range formatVerb.FindAllString(format, -1) {
		repeatCount += float64(strings.Count(verb, "["))
		for _, width := range formatWidth.FindAllString(verb, -1) {
			rowSteps += getNumber(cty.StringVal(width)) / bytesPerStep
		}
	}
	for _, argument := range arguments {
		if name == "formatlist" && argument.isCollection() && !argument.value.Type().IsObjectType() && !argument.value.Type().IsMapType() {
			rowCount, argument.steps = max(rowCount, argument.getLength()), argument.steps/max(argument.getLength(), 1)
		}
		if argumentSteps += argument.steps; numericVerb.MatchString(format) && containsString(argument.value, largeExponentPattern.MatchString) {
			return MaxSteps
		}
	}
	return rowCount * (rowSteps + repeatCount*argumentSteps)
}

// estimateJSONDecode counts each token once for each level above it, since the library decodes it that often.
func estimateJSONDecode(text string) (estimate float64) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for offset := int64(0); estimate < MaxSteps; offset = decoder.InputOffset() {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		steps := float64(decoder.InputOffset()-offset) / bytesPerStep
		if estimate += float64(decoder.StackDepth()) * (1 + steps); token.Kind() == '0' {
			estimate += steps * steps / typePairsPerStep
		}
	}
	return estimate
}

// estimateYAMLDecode counts each node, with aliases expanded, once for each level above it.
func estimateYAMLDecode(text string) (estimate float64) {
	var document yaml.Node
	if err := yaml.NewDecoder(strings.NewReader(text)).Decode(&document); err != nil {
		if strings.Contains(text, "&") && strings.Contains(text, "*") { // aliases may be expanded before the error is detected
			return MaxSteps
		}
		return 0
	}
	var visit func(node *yaml.Node, depth float64)
	visit = func(node *yaml.Node, depth float64) {
		if estimate += depth + float64(len(node.Value))/bytesPerStep; estimate >= MaxSteps {
			return
		}
		if node.Alias != nil {
			visit(node.Alias, depth+1)
		}
		for _, child := range node.Content {
			visit(child, depth+1)
		}
	}
	visit(&document, 0)
	return estimate
}
