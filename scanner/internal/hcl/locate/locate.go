package locate

import (
	"slices"
	"strings"

	"ecsaudit/scanner/internal/resource"
)

// sharedResourceArguments are the arguments that name a resource which many services may use. The fault is then in that
// resource, so the provenance chain ends at the service's own line that refers to it.
var sharedResourceArguments = []string{
	"subnets", "security_groups", "target_group_arn", "cluster", "task_definition", "capacity_provider_strategy", "service_registries",
	"role_arn", "execution_role_arn", "task_role_arn", "valueFrom", "awslogs-group",
}

// Locate returns the line to edit, by tracing a value to its literal. path is an argument or nested block, optionally followed
// by a path within it: "ignore_changes.task_definition", "network_configuration.assign_public_ip",
// "container_definitions.secrets[TOKEN].valueFrom". If the trace is incomplete, the result is its last editable line.
func (b *Block) Locate(path, container string) resource.Position {
	if position, isKey := b.keyPositions[[2]string{path, container}]; isKey {
		return position
	}
	locator, target := b.locator, parseAttributePath(path, container)
	if locator.tracers == nil {
		locator.tracers = []*tracer{newTracer(locator, nil)}
	}
	var result trace
	var isEntireValue bool
	locator.Evaluator.Run(func() {
		locator.Evaluator.WithSensitiveValues(func() {
			if result, isEntireValue = b.tracePath(locator.tracers[0], target); result.term == unresolved && locator.tracers[0].needsVarFile {
				result, isEntireValue = b.traceWithVarFiles(target, result)
			}
		})
	})
	chain := b.trimProvenanceChain(result, target)
	last := chain[len(chain)-1]
	position := resource.Position{File: last.file, Line: last.line, IsLiteral: isEntireValue && result.isLiteral() && len(chain) == len(result.provenanceChain)}
	for _, location := range chain {
		position.ProvenanceChain = append(position.ProvenanceChain, resource.Position{File: location.file, Line: location.line})
	}
	if last.call != nil { // a waiver anywhere in the module call that contains the location applies
		for _, waiver := range last.call.Waivers {
			position.ProvenanceChain = append(position.ProvenanceChain, resource.Position{File: waiver.File, Line: waiver.Target})
		}
	}
	return position
}

// tracePath traces target from the resource's block. isEntireValue is false if result is the trace of only a part.
func (b *Block) tracePath(t *tracer, target attributePath) (result trace, isEntireValue bool) {
	t.stepCount = 0
	scope := newFrame(b.scope)
	start := scope.traceRange(b.scope.block.Range)
	if scope.isDownloaded {
		start = t.traceCaller(b.scope.module)
	}
	names := target.names
	if len(names) > 0 && names[0] == "ignore_changes" {
		names = names[1:]
		for _, ignored := range b.scope.block.IgnoredPaths() {
			if ignored.Path == strings.Join(names, ".") || ignored.Path == "all" {
				return start.appendTrace(scope.traceRange(ignored.Range)), false
			}
		}
		return t.traceMember(start.appendTrace(t.traceBlock(scope, b.scope.block)), strings.Join(names, ".")).withTerm(unresolved), false
	}
	result = start.appendTrace(t.traceBlock(scope, b.scope.block))
	if target.isInContainer() {
		return b.traceContainer(t, t.traceMember(result, containerDefinitions), target)
	}
	return t.traceRemainingPath(result, target, 0)
}

func (b *Block) traceContainer(t *tracer, list trace, target attributePath) (result trace, isEntireValue bool) {
	container, setting := t.resolveTrace(t.selectElement(list, target.container)), "name"
	if len(target.names) > 1 {
		setting = target.names[1]
	}
	result = t.traceAttribute(container, setting)
	if result.term == unresolved { // the container cannot be traced, but it may be inline in the argument
		if sourceRange, ok := b.findInlineSetting(target); ok {
			return list.appendTrace(newFrame(b.scope).traceRange(sourceRange)), false
		}
	}
	if null, filtered := t.getMembers(container).filtered[setting]; filtered && result.term == unset {
		return t.resolveTrace(container.appendTrace(null)), false
	}
	if result.term == unset || len(target.names) == 1 {
		return t.traceMember(container, "name").withTerm(unset), false
	}
	return t.traceRemainingPath(result, target, 2)
}

// traceRemainingPath traces target.names from nameIndex onwards, starting at result.
func (t *tracer) traceRemainingPath(result trace, target attributePath, nameIndex int) (resolved trace, isEntireValue bool) {
	for ; ; nameIndex++ {
		if nameIndex == target.selectorIndex && target.selector != "" {
			result = t.selectElement(result, target.selector)
		}
		if nameIndex >= len(target.names) {
			return t.resolveLeaf(result, target)
		}
		result = t.traceAttribute(result, target.names[nameIndex])
	}
}

func (t *tracer) resolveLeaf(result trace, target attributePath) (resolved trace, isEntireValue bool) {
	value := t.resolveTrace(result)
	if value.isBlockList && len(t.getMembers(value).entries) == 1 {
		return value.appendTrace(t.getMembers(value).entries[0].trace), false
	}
	if target.lastName() != "image" {
		return value, true
	}
	resolved = t.traceImageTag(value)
	return resolved, resolved.term == value.term
}

// traceAttribute traces the member name. A list of one block needs no index, and keys match case-insensitively, as in ECS.
func (t *tracer) traceAttribute(current trace, name string) trace {
	if current = t.resolveTrace(current); current.lookupMember != nil {
		return t.traceMember(current, name)
	}
	allMembers := t.getMembers(current)
	if _, exists := allMembers.indexByKey[name]; !exists && allMembers.isList {
		if len(allMembers.entries) != 1 {
			return current.withTerm(unresolved)
		}
		return t.traceMember(current.appendTrace(allMembers.entries[0].trace), name)
	} else if i := slices.IndexFunc(allMembers.entries, func(item memberEntry) bool { return strings.EqualFold(item.key, name) }); !exists && i >= 0 {
		name = allMembers.entries[i].key
	}
	return t.traceMember(current, name)
}

// selectElement returns the element of list called name, or else the only element whose name is unknown.
func (t *tracer) selectElement(list trace, name string) trace {
	list = t.resolveTrace(list)
	elements := &collectionMembers{isList: true}
	t.flattenList(list, elements, 0)
	var candidates []trace
	for _, item := range elements.entries {
		switch names, isKnown := t.listElementNames(item.trace); {
		case slices.Contains(names, name):
			return item.trace
		case !isKnown:
			candidates = append(candidates, item.trace)
		}
	}
	if len(candidates) != 1 || elements.isIncomplete && len(elements.entries) > 1 {
		return list.withTerm(unresolved)
	}
	return candidates[0]
}

// listElementNames returns the names of element. Those of a load_balancer block are "CONTAINER:PORT" and the target group name.
func (t *tracer) listElementNames(element trace) (names []string, isKnown bool) {
	element = trace{term: t.resolveTrace(element).term}
	group := t.traceMember(element, "target_group_arn")
	if group.term == unset || group.term == unresolved {
		name, isKnown := t.evaluateText(t.traceAttribute(element, "name"))
		return []string{name}, isKnown
	}
	container, containerKnown := t.evaluateText(t.traceMember(element, "container_name"))
	port, portKnown := t.evaluateText(t.traceMember(element, "container_port"))
	name, isKnown := t.evaluateText(group)
	if reference, isNew := t.locator.References().Resolve(name); isNew {
		name = getTextAtPath(reference.Object.Attributes, "name")
		isKnown = name != ""
	} else if _, rest, isARN := strings.Cut(name, ":targetgroup/"); isARN {
		name, _, _ = strings.Cut(rest, "/")
	}
	return []string{container + ":" + port, name}, isKnown && containerKnown && portKnown
}

// trimProvenanceChain removes the trailing locations of result that are not the lines to edit.
func (b *Block) trimProvenanceChain(result trace, target attributePath) []sourceLocation {
	chain := result.provenanceChain
	if slices.Contains(sharedResourceArguments, target.lastName()) {
		keepCount, isExclusive := 1, true
		for i, location := range chain {
			if isExclusive = location.isExclusive || b.scope.module.isCalledBy(location.call) || isExclusive && !location.isShared; isExclusive {
				keepCount = i + 1
			}
		}
		return chain[:keepCount]
	}
	// Another module's output that only exports an attribute, such as a repository URL, needs no edit.
	for result.term == unresolved && len(chain) > 1 && (!b.scope.module.isWithin(chain[len(chain)-1].module) || chain[len(chain)-1].isOutput) {
		chain = chain[:len(chain)-1]
	}
	return chain
}
