package locate

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

func (t *tracer) traceVariable(module *Module, name string) trace {
	declaration, scope := module.Syntax.Variables[name], newFrame(blockScope{module: module})
	if declaration == nil {
		return trace{term: unresolved}
	}
	value := scope.traceArgument(declaration.Attribute("default"))
	if module.Parent == nil {
		value = t.traceRootVariable(name, t.locateDefault(module, value))
	} else {
		value = t.traceCallArgument(module, name, value)
	}
	if constraint := declaration.Attribute("type"); constraint != nil {
		return t.applyTypeConstraint(value, scope, syntax.ToNative(constraint.Expr))
	}
	return value
}

func (t *tracer) traceCallArgument(module *Module, name string, fallback trace) trace {
	argument := newFrame(module.callScope()).traceArgument(module.Call.Attribute(name)).updateLastLocation(func(last *sourceLocation) { last.call = module.Call })
	isNonNullable := module.Syntax.Variables[name].Constant("nullable") == cty.False
	if argument.term != unset && (!isNonNullable || !t.evaluateTrace(argument).IsNull()) {
		return argument
	}
	return t.locateDefault(module, fallback)
}

// locateDefault ends the trace of a default value at the caller of module, because other callers, in any root, share the
// default. The default's own line stays in the provenance chain, so that a waiver comment there applies.
func (t *tracer) locateDefault(module *Module, value trace) trace {
	if unit := t.locator.Unit; module.Parent == nil && (unit == nil || filepath.Clean(unit.Dir) == filepath.Clean(t.locator.Root.Directory)) {
		return value.markShared()
	}
	caller := value.appendTrace(t.traceCaller(module))
	if value.term == unset {
		return caller.withTerm(unset)
	}
	return caller.appendTrace(frame{blockScope: value.scope.blockScope, isDownloaded: true}.traceExpression(value.expression))
}

// traceRootVariable traces a root variable to a tfvars file, a Terragrunt input or fallback.
func (t *tracer) traceRootVariable(name string, fallback trace) trace {
	locator := t.locator
	loaded, candidates := locator.ListVarFiles()
	input := t.traceUnitInput(name)
	if input.term != unset {
		fallback = input
	}
	if locator.HasPlannedVariables {
		return t.tracePlannedVariable(name, fallback, loaded, candidates)
	}
	if t.assumedVarFile != nil {
		loaded = append(loaded, *t.assumedVarFile)
	} else if value, isAmbiguous := locator.LookupVariable(name); value == cty.NilVal && input.term == unset || isAmbiguous {
		t.needsVarFile = true
		return trace{term: unresolved}
	}
	return t.traceLastAssignment(name, fallback, loaded)
}

// tracePlannedVariable returns the assignment that equals the plan's value. It is unresolved for -var and environment variables.
func (t *tracer) tracePlannedVariable(name string, fallback trace, loaded, candidates []syntax.VarFile) trace {
	planned, _ := t.locator.LookupVariable(name)
	if planned == cty.NilVal {
		return trace{term: unresolved}
	}
	declaration := t.locator.Root.Syntax.Variables[name]
	encode := func(value cty.Value) string {
		return string(eval.EncodeJSON(t.locator.ConvertVariable(value, declaration)))
	}
	plannedJSON := encode(planned)
	matchesPlanned := func(candidate trace) bool {
		return candidate.term != unset && encode(t.evaluateTrace(candidate)) == plannedJSON
	}
	loadedAssignment := t.traceLastAssignment(name, fallback, loaded)
	isInTerragruntFile := loadedAssignment.scope.module != nil && loadedAssignment.scope.module.includes.term != nil
	if matchesPlanned(loadedAssignment) || isInTerragruntFile && !t.evaluateTrace(loadedAssignment).IsWhollyKnown() { // only Terragrunt can evaluate it
		return loadedAssignment
	}
	var matches []trace
	for _, file := range candidates {
		if candidate := t.traceAssignment(name, file); matchesPlanned(candidate) {
			matches = append(matches, candidate)
		}
	}
	if len(matches) > 1 { // several files have this value, so compare their other variables
		matches = nil
		for _, file := range candidates {
			if candidate := t.traceAssignment(name, file); matchesPlanned(candidate) && t.matchesPlan(file) {
				matches = append(matches, candidate)
			}
		}
	}
	if len(matches) != 1 {
		return trace{term: unresolved}
	}
	return matches[0]
}

// matchesPlan reports whether the plan has the same value for each primitive variable in file.
func (t *tracer) matchesPlan(file syntax.VarFile) bool {
	for name := range file.Attributes {
		configured, isText := convertToText(t.evaluateTrace(t.traceAssignment(name, file)))
		if planned, _ := t.locator.LookupVariable(name); planned != cty.NilVal && isText {
			if text, _ := convertToText(planned); text != configured {
				return false
			}
		}
	}
	return true
}

func (t *tracer) traceLastAssignment(name string, fallback trace, files []syntax.VarFile) trace {
	for _, file := range slices.Backward(files) {
		if file.Attributes[name] != nil {
			return t.traceAssignment(name, file)
		}
	}
	return fallback
}

func (t *tracer) traceAssignment(name string, file syntax.VarFile) trace {
	isDownloaded := t.locator.Root.IsDownloaded && t.locator.Root.IsDownloadedFile(file.Path)
	return frame{module: t.locator.Root, isIsolated: true, isDownloaded: isDownloaded}.traceArgument(file.Attributes[name]).markShared()
}

// traceWithVarFiles traces target once for each candidate tfvars file, and returns the only trace that yields the recorded
// value. If there is none or several, it returns fallback.
func (b *Block) traceWithVarFiles(target attributePath, fallback trace) (result trace, isEntireValue bool) {
	locator, recorded := b.locator, b.getRecordedText(target)
	if recorded == "" {
		return fallback, false
	}
	if len(locator.tracers) == 1 {
		_, candidates := locator.ListVarFiles()
		for _, file := range append(candidates, syntax.VarFile{}) {
			locator.tracers = append(locator.tracers, newTracer(locator, &file))
		}
	}
	result = fallback
	for _, t := range locator.tracers[1:] {
		candidate, candidateIsEntire := b.tracePath(t, target)
		text, isKnown := t.evaluateText(candidate)
		isTag := target.lastName() == "image" && (strings.HasSuffix(recorded, ":"+text) || strings.HasSuffix(recorded, "/"+text))
		if !isKnown || text != recorded && !isTag {
			continue
		}
		if result.term != unresolved && result.provenanceChain[len(result.provenanceChain)-1] != candidate.provenanceChain[len(candidate.provenanceChain)-1] {
			return fallback, false
		}
		result, isEntireValue = candidate, candidateIsEntire
	}
	return result, isEntireValue
}

// getRecordedText returns the primitive value at target in the state or plan.
func (b *Block) getRecordedText(target attributePath) string {
	if !target.isInContainer() {
		return getTextAtPath(b.object.Attributes, strings.Join(target.names, "."))
	}
	var containers []jsontext.Value
	_ = json.Unmarshal([]byte(getTextAtPath(b.object.Attributes, containerDefinitions)), &containers, resource.LenientJSON) // invalid JSON has no containers
	for _, container := range containers {
		if getTextAtPath(container, "name") == target.container {
			return getTextAtPath(container, strings.Join(target.names[1:], "."))
		}
	}
	return ""
}

// getTextAtPath returns the primitive value at a dotted path in raw. A list of one block needs no index.
func getTextAtPath(raw jsontext.Value, path string) string {
	for name := range strings.SplitSeq(path, ".") {
		var blocks []jsontext.Value
		if raw.Kind() == '[' && json.Unmarshal(raw, &blocks, resource.LenientJSON) == nil && len(blocks) == 1 {
			raw = blocks[0]
		}
		raw = resource.GetJSONPath(raw, name)
	}
	text, _ := convertToText(eval.DecodeAttribute(raw))
	return text
}
