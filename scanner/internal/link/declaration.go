package link

import (
	"cmp"
	"fmt"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

const argument = RevisionAttribute

// Declaration identifies the task definition that a service is configured to run.
type Declaration struct {
	// Definition is nil if no input has it. Revision is then the value of the service's task_definition.
	Definition *Definition
	Revision   arn.Revision
	// From is one of the model's From constants.
	From string
	// AmbiguityReason is set if no single definition could be selected.
	AmbiguityReason string
}

// definitionConsumer is a workload or a task set: a resource with a task_definition argument.
type definitionConsumer struct {
	*Block
	scope arn.Scope
	// revision is the argument's value after any apply. priorRevisions has its values before the apply and before the refresh.
	revision       arn.Revision
	priorRevisions []arn.Revision
}

// resolveDeclaration links c through the source code, the plan's references, the dependencies and the family, in that order. The argument's value in the
// state has the lowest priority, because each refresh overwrites it with the live value.
func (l *linker) resolveDeclaration(c definitionConsumer) Declaration {
	declaration := Declaration{Revision: c.revision, From: model.FromUnknown}
	if c.revision.Family != "" && c.revision.Number == 0 {
		declaration.From = model.FromLookup
	}
	for _, collect := range []func(definitionConsumer) linkEvidence{l.collectSourceEvidence, l.collectScheduleEvidence, l.collectPlanEvidence, collectReferenceEvidence, collectDependencyEvidence} {
		linkEvidence := collect(c)
		if declaration.From == model.FromUnknown {
			declaration.From = cmp.Or(linkEvidence.from, model.FromUnknown)
		}
		if declaration.From == model.FromLiteral {
			declaration.Revision = cmp.Or(linkEvidence.literal, c.revision)
			return declaration.selectDefinition(l.findByLiteral(c, declaration.Revision))
		}
		if candidates := l.filterCandidates(c, linkEvidence, declaration.From); len(candidates) > 0 {
			return declaration.selectDefinition(candidates)
		}
	}
	sameFamily := l.listSameFamily(c, declaration.From)
	if sameInput := preferMatching(sameFamily, func(d *Definition) bool { return d.Input == l.input }); len(sameInput) > 0 {
		return declaration.selectDefinition(l.selectClosest(c, sameInput))
	}
	return declaration
}

func (d Declaration) selectDefinition(candidates []*Definition) Declaration {
	switch len(candidates) {
	case 0:
	case 1:
		d.Definition, d.Revision = candidates[0], candidates[0].Declared.Revision
		d.Definition.Used = true
	default:
		d.Revision = arn.Revision{}
		d.AmbiguityReason = fmt.Sprintf("its task definition could be %s or %s", candidates[0].Address, candidates[1].Address)
	}
	return d
}

// filterCandidates returns the definitions that are consistent with evidence.
func (l *linker) filterCandidates(c definitionConsumer, linkEvidence linkEvidence, from string) []*Definition {
	if len(linkEvidence.exact) == 1 && len(linkEvidence.addresses) == 0 && linkEvidence.isCertain {
		return linkEvidence.exact
	}
	sameFamily := slices.DeleteFunc(l.listSameFamily(c, from), func(d *Definition) bool {
		return !slices.Contains(linkEvidence.exact, d) && (d.Input != l.input || !slices.Contains(linkEvidence.addresses, d.configAddress))
	})
	if len(sameFamily) > 0 {
		return l.selectClosest(c, sameFamily)
	}
	if !linkEvidence.isCertain && c.revision.Family != "" {
		return nil
	}
	candidates := linkEvidence.exact
	for _, address := range slices.Sorted(slices.Values(linkEvidence.addresses)) {
		candidates = append(candidates, l.definitions.findNearest(address, c.Object, linkEvidence.byKey)...)
	}
	if !linkEvidence.isCertain && len(linkEvidence.exact) != 1 {
		return nil
	}
	return candidates
}

// listSameFamily lists the definitions, in any input, of the family that c names.
func (l *linker) listSameFamily(c definitionConsumer, from string) []*Definition {
	family := c.revision.Family
	for _, revision := range c.priorRevisions {
		family = cmp.Or(family, revision.Family)
	}
	if family == "" {
		return nil
	}
	// An unknown value comes from a definition that the plan registers, unless a data source supplies it.
	pending := c.Unknown.Contains(argument) && l.input.DescribesChange() && from != model.FromLookup
	var definitions []*Definition
	for _, definition := range l.byFamily[family] {
		if arn.AreCompatible(definition.Declared.Revision.Scope, c.scope) && (!pending || definition.Action.Creates()) {
			definitions = append(definitions, definition)
		}
	}
	return definitions
}

// selectClosest prefers the candidates in c's module instance and with c's instance keys. A matching revision only breaks ties between copies of one
// state, because after a refresh c.revision is the live revision.
func (l *linker) selectClosest(c definitionConsumer, candidates []*Definition) []*Definition {
	if len(candidates) < 2 {
		return candidates
	}
	keys := formatInstanceKeys(c.Object)
	candidates = preferMatching(candidates, func(d *Definition) bool { return d.Input == l.input && d.Module == c.Module })
	candidates = preferMatching(candidates, func(d *Definition) bool { return keys != "" && formatInstanceKeys(d.Object) == keys })
	if exact := l.filterByRevision(candidates, c.revision); len(exact) > 0 {
		return exact
	}
	return candidates
}

// findByLiteral finds the definition that has revision or, if c remains on revision, the one whose previous revision it is.
func (l *linker) findByLiteral(c definitionConsumer, revision arn.Revision) []*Definition {
	family := l.byFamily[revision.Family]
	if exact := l.filterByRevision(family, revision); len(exact) > 0 || len(c.priorRevisions) == 0 || c.priorRevisions[0] != revision {
		return exact
	}
	return slices.DeleteFunc(slices.Clone(family), func(d *Definition) bool {
		return d.Input != l.input || d.Previous == nil || d.Previous.Revision != revision
	})
}

func (l *linker) filterByRevision(candidates []*Definition, revision arn.Revision) []*Definition {
	var exact []*Definition
	for _, definition := range candidates {
		if revision.Number > 0 && definition.Declared.Revision == revision {
			exact = append(exact, definition)
		}
	}
	exact = preferMatching(exact, func(d *Definition) bool { return d.Input == l.input })
	return exact[:min(1, len(exact))] // all have the same revision
}

// preferMatching returns the candidates that satisfy matches, or all candidates if none does.
func preferMatching(candidates []*Definition, matches func(*Definition) bool) []*Definition {
	if matching := slices.DeleteFunc(slices.Clone(candidates), func(d *Definition) bool { return !matches(d) }); len(matching) > 0 {
		return matching
	}
	return candidates
}

// LinkByRunningFamily finds the definition for a service that names none, as under the EXTERNAL controller.
func (e *Inventory) LinkByRunningFamily(service *Service, running arn.Revision) {
	var candidates []*Definition
	for _, definition := range e.byFamily[running.Family] {
		if definition.Input == service.Input && arn.AreCompatible(definition.Declared.Revision.Scope, running.Scope) {
			candidates = append(candidates, definition)
		}
	}
	service.Declaration = service.selectDefinition(candidates)
}

func parseRevisions(scope arn.Scope, values ...*resource.Service) []arn.Revision {
	var revisions []arn.Revision
	for _, service := range values {
		revisions = append(revisions, arn.ParseRevision(derefOrZero(service).TaskDefinition, scope))
	}
	return revisions
}
