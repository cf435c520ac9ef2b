package link

import (
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// linkEvidence is the result of one method of linking a consumer to a definition.
type linkEvidence struct {
	// addresses are the configuration addresses of candidates. exact has the candidates whose instance is known.
	addresses []string
	exact     []*Definition
	byKey     bool
	// isCertain is true if the argument is known to refer to one of the candidates.
	isCertain bool
	from      string
	literal   arn.Revision
}

func (l *linker) collectSourceEvidence(c definitionConsumer) linkEvidence {
	if c.Source == nil {
		return linkEvidence{}
	}
	value := c.Source.Argument(c.Kind().Argument(argument))
	result := linkEvidence{isCertain: !value.Uncertain}
	var lookup, remote, viaValueHolder, withRevision bool
	for _, origin := range value.Origins {
		definition := l.definitions.byObject[origin.Object]
		switch {
		case origin.Object.IsDataSource:
			lookup = lookup || slices.Contains(lookupTypes, origin.Object.Type)
			remote = remote || slices.Contains(remoteStateTypes, origin.Object.Type)
		case definition == nil:
			viaValueHolder = viaValueHolder || resource.IsValueHolder(origin.Object.Type)
		case origin.AnyInstance:
			result.addresses = append(result.addresses, definition.configAddress)
		case !slices.Contains(result.exact, definition):
			result.exact = append(result.exact, definition)
		}
		withRevision = withRevision || definition != nil && slices.Contains([]string{"arn", "revision", "task_definition_arn"}, origin.Attribute) ||
			definition != nil && definition.Mapping != nil && origin.Attribute == "id"
	}
	result.from, result.literal = classifyRevisionSource(value, c.scope, lookup, withRevision || remote)
	if viaValueHolder && !lookup && !withRevision { // the HCL does not show the source of the stored value
		result.from = ""
	}
	if value.IsKnown() && len(result.exact) > 1 { // a function merged the origins of its arguments
		result.exact = preferMatching(result.exact, func(d *Definition) bool { return d.Declared.Revision == result.literal })
	}
	return result
}

func classifyRevisionSource(value resource.Value, scope arn.Scope, lookup, managed bool) (from string, literal arn.Revision) {
	if value.IsKnown() {
		literal = arn.ParseRevision(value.Text, scope)
	}
	switch {
	case lookup && value.Uncertain:
		return model.FromUnknown, literal
	case lookup, literal.Family != "" && literal.Number == 0:
		return model.FromLookup, literal
	case managed:
		return model.FromDefinition, literal
	case literal.Number > 0, len(value.Origins) > 0 && strings.Contains(arn.ParseName(value.Text), ":"):
		return model.FromLiteral, literal
	case len(value.Origins) > 0 && !value.Origins[0].Object.IsDataSource: // a family or ARN without a revision
		return model.FromLookup, literal
	}
	return "", literal
}

func (l *linker) collectPlanEvidence(c definitionConsumer) linkEvidence {
	resource, ok := l.findConfigResource(c.Object)
	if !ok {
		return linkEvidence{}
	}
	sources := l.traceReferences(c.Object, resource.TaskDefinition)
	result := linkEvidence{addresses: sources.addresses, byKey: sources.usesInstanceKey, isCertain: true}
	switch {
	case sources.usesLookup:
		result.from = model.FromLookup
	case sources.usesRemoteState, slices.ContainsFunc(sources.addresses, func(address string) bool { return strings.Contains(address, "_ecs_task_definition.") }):
		result.from = model.FromDefinition
	case resource.Literal, len(resource.TaskDefinition) > 0 && len(sources.addresses) == 0 && !sources.isIncomplete:
		result.from = model.FromLiteral
	}
	return result
}

func collectReferenceEvidence(c definitionConsumer) linkEvidence {
	if c.References == nil {
		return linkEvidence{}
	}
	return linkEvidence{addresses: c.References[argument], isCertain: true, from: model.FromDefinition}
}

// collectDependencyEvidence never sets isCertain: dependencies are transitive, so they include the definitions of other services.
func collectDependencyEvidence(c definitionConsumer) linkEvidence {
	return linkEvidence{addresses: c.Dependencies}
}
