package locate

import (
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// reduceCall reduces a call that returns an argument or a part of one. listCallMembers handles calls that build a collection.
func (t *tracer) reduceCall(current *term, call *hclsyntax.FunctionCallExpr) trace {
	arguments := t.traceArguments(current.scope, call)
	if len(arguments) == 0 {
		return trace{term: unresolved}
	}
	switch first := arguments[0]; call.Name {
	case "jsonencode", "jsondecode", "yamlencode", "yamldecode", "sensitive", "nonsensitive",
		"tostring", "tonumber", "tobool", "tolist", "tomap", "trimspace", "chomp":
		return first
	case "one":
		return t.traceMember(first, "0")
	case "try":
		return t.reduceTry(arguments)
	case "coalesce", "coalescelist":
		return t.reduceCoalesce(arguments)
	case "file":
		return t.traceFile(first, false)
	case "read_terragrunt_config":
		return t.reduceReadConfig(first)
	case "find_in_parent_folders":
		return t.findInParents(first)
	}
	if len(arguments) < 2 {
		return trace{term: current}
	}
	switch first, second := arguments[0], arguments[1]; call.Name {
	case "lookup":
		if result := t.traceIndex(first, second); result.term != unset || len(arguments) == 2 {
			return result
		}
		return arguments[2]
	case "element":
		position, _ := t.evaluateText(second)
		index, err := strconv.Atoi(position)
		if count := len(t.getMembers(t.resolveTrace(first)).entries); err == nil && count > 0 {
			return t.traceMember(first, strconv.Itoa(index%count))
		}
	case "templatefile":
		return t.bindTemplateVariables(t.traceFile(first, true), second)
	}
	return trace{term: current}
}

// traceArguments returns the arguments of call, or nil if their number is unknown.
func (t *tracer) traceArguments(scope frame, call *hclsyntax.FunctionCallExpr) []trace {
	arguments := make([]trace, len(call.Args))
	for i, argument := range call.Args {
		arguments[i] = scope.traceExpression(argument)
	}
	if !call.ExpandFinal || len(arguments) == 0 {
		return arguments
	}
	last := t.traceAllMembers(arguments[len(arguments)-1])
	if last.isIncomplete {
		return nil
	}
	arguments = arguments[:len(arguments)-1]
	for _, item := range last.entries {
		arguments = append(arguments, item.trace)
	}
	return arguments
}

// reduceTry reduces a call of `try`.
func (t *tracer) reduceTry(arguments []trace) trace {
	for _, argument := range arguments[:len(arguments)-1] {
		resolved := t.resolveTrace(argument)
		if resolved.term != unresolved && resolved.term != unset {
			return resolved
		}
		if argument.expression == nil {
			return resolved
		}
		// An omitted optional attribute is null, and is not an error.
		succeeds, _ := convertToText(t.evaluateTrace(argument.scope.traceExpression(&hclsyntax.FunctionCallExpr{Name: "can", Args: []hclsyntax.Expression{argument.expression}})))
		if succeeds == "true" || succeeds == "" && resolved.term == unresolved {
			return resolved
		}
	}
	return arguments[len(arguments)-1]
}

func (t *tracer) reduceCoalesce(arguments []trace) trace {
	for _, argument := range arguments[:len(arguments)-1] {
		resolved := t.resolveTrace(argument)
		if resolved.term == unset {
			continue
		}
		value := t.evaluateTrace(argument)
		if !value.IsKnown() && resolved.isLiteral() {
			value = t.evaluateTrace(resolved)
		}
		if !value.IsKnown() {
			return trace{term: unresolved}
		}
		if !isEmpty(value) {
			return resolved
		}
	}
	return arguments[len(arguments)-1]
}

func isEmpty(value cty.Value) bool {
	return value.IsNull() || value.RawEquals(cty.StringVal("")) || value.IsKnown() && value.CanIterateElements() && value.LengthInt() == 0
}

// listCallMembers returns the members of the collection that function builds from arguments.
func (t *tracer) listCallMembers(function string, arguments []trace) *collectionMembers {
	if len(arguments) == 0 {
		return &collectionMembers{isIncomplete: true}
	}
	result := &collectionMembers{isList: true}
	switch function {
	case "merge":
		result.isList = false
		for _, argument := range arguments {
			overrides := t.traceAllMembers(argument)
			for i := 0; overrides.isIncomplete && i < len(result.entries); i++ {
				result.entries[i].mayBeOverridden = true
			}
			for _, item := range overrides.entries {
				result.addMember(item.key, item.trace)
				result.entries[result.indexByKey[item.key]].mayBeOverridden = item.mayBeOverridden
			}
			result.isIncomplete = result.isIncomplete || overrides.isIncomplete
		}
	case "concat", "values":
		for _, argument := range arguments {
			source := t.traceAllMembers(argument)
			for _, item := range t.listIterations(argument, source) {
				result.addMember("", item.element.trace)
			}
			result.isIncomplete = result.isIncomplete || source.isIncomplete
		}
	case "zipmap":
		return t.zipMembers(t.traceAllMembers(arguments[0]), t.traceAllMembers(arguments[len(arguments)-1]))
	case "flatten":
		t.flattenList(arguments[0], result, 0)
	case "compact", "distinct", "sort", "reverse", "join": // the elements are preserved, but not their indexes
		result = t.traceAllMembers(arguments[len(arguments)-1])
		result.isIncomplete = true
	case "toset":
		return t.convertToSet(t.traceAllMembers(arguments[0]))
	case "replace": // modules post-process JSON with replace
		return t.traceAllMembers(arguments[0])
	case "format":
		return t.traceAllMembers(t.parseDocument(t.convertFormatCall(arguments)))
	default:
		result.isIncomplete = true
	}
	return result
}

// zipMembers pairs a list of keys with a list of values.
func (t *tracer) zipMembers(keys, values *collectionMembers) *collectionMembers {
	if keys.isIncomplete || values.isIncomplete || len(keys.entries) != len(values.entries) {
		return &collectionMembers{isIncomplete: true}
	}
	result := &collectionMembers{}
	for i, item := range keys.entries {
		key, isKnown := t.evaluateText(item.trace)
		if !isKnown {
			return &collectionMembers{isIncomplete: true}
		}
		result.addMember(key, values.entries[i].trace)
	}
	return result
}

// flattenList appends the elements of list, and of its nested lists, to destination.
func (t *tracer) flattenList(list trace, destination *collectionMembers, depth int) {
	const maxDepth = 8
	source := t.traceAllMembers(list)
	destination.isIncomplete = destination.isIncomplete || source.isIncomplete
	for _, item := range source.entries {
		if nested := t.getMembers(t.resolveTrace(item.trace)); nested.isList && depth < maxDepth {
			t.flattenList(item.trace, destination, depth+1)
		} else {
			destination.isIncomplete = destination.isIncomplete || nested.isIncomplete && len(nested.entries) == 0
			destination.addMember("", item.trace)
		}
	}
}

// convertToSet uses each string in list as its own key, as for_each does.
func (t *tracer) convertToSet(list *collectionMembers) *collectionMembers {
	if !list.isList {
		return list
	}
	result := &collectionMembers{isIncomplete: list.isIncomplete}
	for _, item := range list.entries {
		key, isKnown := t.evaluateText(item.trace)
		if !isKnown {
			list.isIncomplete = true
			return list
		}
		result.addMember(key, item.trace)
	}
	return result
}
