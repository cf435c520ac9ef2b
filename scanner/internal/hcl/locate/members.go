package locate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// splatVariable is the binding of the element in `list[*].name`. It is not a valid identifier.
const splatVariable = "*"

// collectionMembers holds the elements of a list or the attributes of an object. Their provenance chains start at the collection.
type collectionMembers struct {
	entries    []memberEntry
	indexByKey map[string]int
	// filtered holds the members that a `for` condition excluded, as modules do with null settings.
	filtered map[string]trace
	// isList is false for an object. isIncomplete is true if the actual collection may have more or fewer members.
	isList, isIncomplete bool
}

type memberEntry struct {
	key string
	trace
	// mayBeOverridden is true if an unknown member may replace this one.
	mayBeOverridden bool
}

func (m *collectionMembers) addMember(key string, value trace) {
	if m.isList {
		key = strconv.Itoa(len(m.entries))
	}
	if i, exists := m.indexByKey[key]; exists {
		m.entries[i] = memberEntry{key: key, trace: value}
		return
	}
	if m.indexByKey == nil {
		m.indexByKey = map[string]int{}
	}
	m.indexByKey[key], m.entries = len(m.entries), append(m.entries, memberEntry{key: key, trace: value})
}

func newCollection(list func() *collectionMembers) trace {
	return trace{term: &term{listMembers: list}}
}

// traceMember traces the member key of source.
func (t *tracer) traceMember(source trace, key string) trace {
	source = t.resolveTrace(source)
	if source.lookupMember != nil {
		return source.appendTrace(source.lookupMember(key))
	}
	allMembers := t.getMembers(source)
	switch i, exists := allMembers.indexByKey[key]; {
	case allMembers.isIncomplete && (!exists || allMembers.isList || allMembers.entries[i].mayBeOverridden):
		return source.withTerm(unresolved)
	case !exists:
		return source.withTerm(unset)
	default:
		return source.appendTrace(allMembers.entries[i].trace)
	}
}

// traceAllMembers returns the members of source, each with its entire provenance chain.
func (t *tracer) traceAllMembers(source trace) *collectionMembers {
	source = t.resolveTrace(source)
	result := *t.getMembers(source)
	if t.stepCount += len(result.entries); t.stepCount > maxTraceSteps {
		return &collectionMembers{isIncomplete: true}
	}
	result.entries = slices.Clone(result.entries)
	for i := range result.entries {
		result.entries[i].trace = source.appendTrace(result.entries[i].trace)
	}
	return &result
}

// getMembers returns the cached members of source, which must be resolved.
func (t *tracer) getMembers(source trace) *collectionMembers {
	if source.term == unresolved || source.term == unset {
		return &collectionMembers{isIncomplete: source.term == unresolved}
	}
	if source.members == nil {
		source.members = &collectionMembers{isIncomplete: true} // the result for a self-referential collection
		source.members = t.computeMembers(source.term)
	}
	return source.members
}

func (t *tracer) computeMembers(source *term) *collectionMembers {
	if source.listMembers != nil {
		return source.listMembers()
	}
	scope, result := source.scope, &collectionMembers{}
	switch node := source.expression.(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range node.Items {
			key, isKnown := t.evaluateText(scope.traceExpression(item.KeyExpr))
			if result.isIncomplete = result.isIncomplete || !isKnown; isKnown {
				result.addMember(key, scope.traceRange(item.KeyExpr.Range()).appendTrace(scope.traceExpression(item.ValueExpr)))
			}
		}
	case *hclsyntax.TupleConsExpr:
		result.isList = true
		for _, element := range node.Exprs {
			result.addMember("", scope.traceRange(element.Range()).appendTrace(scope.traceExpression(element)))
		}
	case *hclsyntax.SplatExpr:
		source := t.traceAllMembers(scope.traceExpression(node.Source))
		result.isList, result.isIncomplete = true, source.isIncomplete || !source.isList
		for _, item := range source.entries {
			result.addMember("", scope.withBinding(splatVariable, item.trace, nil).traceExpression(node.Each))
		}
	case *hclsyntax.ForExpr:
		return t.listLoopMembers(scope, node)
	case *hclsyntax.FunctionCallExpr:
		return t.listCallMembers(node.Name, t.traceArguments(scope, node))
	case *hclsyntax.LiteralValueExpr, *hclsyntax.TemplateExpr:
		if !source.isNull() {
			return t.traceAllMembers(t.parseDocument(trace{term: source}))
		}
	default:
		result.isIncomplete = true
	}
	return result
}

func (t *tracer) listLoopMembers(scope frame, node *hclsyntax.ForExpr) *collectionMembers {
	iterable := scope.traceExpression(node.CollExpr)
	source := t.traceAllMembers(iterable)
	result := &collectionMembers{isList: node.KeyExpr == nil, isIncomplete: source.isIncomplete || node.Group, filtered: map[string]trace{}}
	if node.Group {
		return result
	}
	for _, item := range t.listIterations(iterable, source) {
		nested := scope.withBinding(node.KeyVar, item.key.trace, item.key.evaluate).withBinding(node.ValVar, item.element.trace, item.element.evaluate)
		key, condition, isKnown := "", "true", true
		if node.CondExpr != nil {
			condition, isKnown = t.evaluateText(nested.traceExpression(node.CondExpr))
			result.isIncomplete, isKnown = result.isIncomplete || !isKnown, true
		}
		if node.KeyExpr != nil {
			key, isKnown = t.evaluateText(nested.traceExpression(node.KeyExpr))
		}
		value := item.element.trace.appendTrace(nested.traceExpression(node.ValExpr))
		switch {
		case condition == "false":
			result.filtered[key] = value
		case isKnown:
			result.addMember(key, value)
		default:
			result.isIncomplete = true
		}
	}
	return result
}

// iteration holds the bindings of one loop iteration.
type iteration struct{ key, element binding }

// listIterations returns the iterations in Terraform's order. Element values come from the evaluated collection, which includes
// the defaults of its type constraint.
func (t *tracer) listIterations(iterable trace, source *collectionMembers) []iteration {
	collectionValue, entries := cty.NilVal, slices.Clone(source.entries)
	if !source.isList {
		slices.SortFunc(entries, func(a, b memberEntry) int { return strings.Compare(a.key, b.key) })
	}
	iterations := make([]iteration, len(entries))
	for i, item := range entries {
		key := cty.StringVal(item.key)
		if source.isList {
			key = cty.NumberIntVal(int64(i))
		}
		iterations[i].key = binding{trace: item.appendTrace(newConstant(key)), evaluate: func() cty.Value { return key }}
		if source.isList && source.isIncomplete {
			iterations[i].key = binding{trace: trace{term: unresolved}, evaluate: func() cty.Value { return cty.DynamicVal }}
		}
		iterations[i].element = binding{trace: item.trace, evaluate: func() cty.Value {
			if collectionValue == cty.NilVal {
				collectionValue = t.evaluateTrace(iterable)
			}
			if element, diagnostics := hcl.Index(collectionValue, key, nil); !diagnostics.HasErrors() && element.IsKnown() && (!source.isIncomplete || !source.isList) {
				return element
			}
			return t.evaluateTrace(item.trace)
		}}
	}
	return iterations
}
