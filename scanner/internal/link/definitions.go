package link

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// Definition is a managed task definition.
type Definition struct {
	Block
	Values *resource.Definition
	// Declared is the revision after any plan is applied.
	Declared Version
	// Previous is the revision that Terraform last registered. It is set if a plan registers another.
	Previous *Version
	// Refreshed is the revision that the refresh found. It is set if a plan registers another.
	Refreshed *Version
	// UnavailableReason is the reason to report if the containers are unknown.
	UnavailableReason string
	// IgnoresContainers is true if the resource exists and ignores container_definitions. Configured then has the containers in the HCL.
	IgnoresContainers bool
	Configured        *taskdef.Contents
	// DroppedKeys is as in model.Definition.
	DroppedKeys *[]model.DroppedKey
	// Used is true if a service is linked to the definition.
	Used bool

	configAddress        string
	configuredContainers *resource.Value
	// outdated is true if the definition is deleted, inline, or in an older copy of a state. It is then audited only if Used is true.
	outdated bool
}

// Version is one revision of a definition. Its contents are decoded on first use.
type Version struct {
	Revision arn.Revision
	Contents func() *taskdef.Contents
}

func (l *linker) addDefinitions() {
	l.definitions, l.inline = newIndex[*Definition](), map[*resource.Object]*Definition{}
	versions := map[*resource.Definition]*Version{}
	destroyed := map[string][]*Version{} // by family: a rename without `moved` destroys one block and creates another
	for _, instance := range resource.Definitions.List(l.input.Stack) {
		for _, values := range []*resource.Definition{instance.Recorded, instance.ExistingValues()} {
			if values != nil {
				versions[values] = l.addRegistered(values, instance.Object)
			}
		}
		if instance.Action.Destroys() && instance.Before != nil && !instance.Before.SkipDestroy.IsTrue() {
			if revision := versions[instance.Before].Revision; revision.IsKnown() {
				l.deregistered[revision] = &model.Deregistration{Revision: *model.NewRevision(revision), Resource: instance.Address}
			}
		}
		if last := cmp.Or(versions[instance.Recorded], versions[instance.Before]); instance.Values == nil && last != nil {
			destroyed[last.Revision.Family] = append(destroyed[last.Revision.Family], last)
		}
	}
	for _, resource := range resource.Definitions.List(l.input.Stack) {
		if resource.Values == nil {
			l.addSensitiveDefinition(resource, nil)
			continue
		}
		definition := &Definition{Block: l.FindBlock(l.input, resource.Object), Values: resource.Values, configAddress: resource.ConfigAddress()}
		definition.resolveOmittedAttributes()
		l.resolveOmittedNetworkMode(definition)
		definition.resolveOmittedArchitecture()
		if existing := versions[resource.ExistingValues()]; existing != nil && !resource.Action.Creates() {
			definition.Declared = *existing
		} else {
			definition.Declared.Revision = arn.Revision{
				Scope: l.resolveScope(resource.Values.Region, derefOrZero(resource.Before).ARN), Family: resource.Values.Family,
			}
			l.substituteRoleAddresses(definition)
			definition.Declared.Contents = newLazyContents(resource.Object, resource.Values, resource.Values.Containers, resource.Unknown)
			definition.Refreshed = existing
			definition.Previous = cmp.Or(versions[resource.Recorded], existing, findNewestVersion(destroyed[resource.Values.Family], definition.Declared.Revision.Scope))
		}
		l.addSensitiveDefinition(resource, l.evaluateContainers(definition))
		if l.obsolete {
			continue
		}

		l.findDroppedKeys(definition)
		definition.outdated = resource.Deleted && resource.Action == "" || len(l.successors) > 0 && l.successorHasFamily(definition)
		l.Definitions = append(l.Definitions, definition)
		l.indexDefinition(definition, resource.Before)
	}
}

// indexDefinition makes definition available for linking. An inline definition is available only to its own service.
func (l *linker) indexDefinition(definition *Definition, before *resource.Definition) {
	if definition.IsInline() {
		l.inline[definition.Original], definition.outdated = definition, true
		return
	}
	l.definitions.add(definition.Object, definition)
	for _, family := range slices.Compact([]string{definition.Values.Family, cmp.Or(derefOrZero(before).Family, definition.Values.Family)}) {
		l.byFamily[family] = append(l.byFamily[family], definition)
	}
}

func (l *linker) successorHasFamily(definition *Definition) bool {
	return slices.ContainsFunc(l.byFamily[definition.Values.Family], func(other *Definition) bool {
		return other.Input != l.input && other.Input.Stack.Lineage == l.input.Stack.Lineage &&
			arn.AreCompatible(other.Declared.Revision.Scope, definition.Declared.Revision.Scope)
	})
}

// resolveOmittedNetworkMode removes network_mode from Unknown if it is unknown only because it is not configured.
func (l *linker) resolveOmittedNetworkMode(definition *Definition) {
	const mode = "network_mode"
	if !definition.Unknown.Contains(mode) {
		return
	}
	resource, ok := l.findConfigResource(definition.Object)
	if ok && !resource.ComputesMode || definition.Source != nil && definition.Source.Argument(mode).Text == "" {
		definition.Unknown = slices.DeleteFunc(definition.Unknown, func(path string) bool { return path == mode })
	}
}

// resolveOmittedArchitecture makes the platform of an Express service known if the HCL omits cpu_architecture.
func (d *Definition) resolveOmittedArchitecture() {
	const platform, architecture = "runtime_platform", "cpu_architecture"
	if d.IsInline() && d.Unknown.Contains(platform) && d.Source != nil && resource.GetJSONPath(d.Source.ConfiguredAttributes(architecture).JSON, architecture) == nil {
		d.Unknown = slices.DeleteFunc(d.Unknown, func(path string) bool { return path == platform })
	}
}

// substituteRoleAddresses replaces the unknown ARN of a new role with its address, so that two references to one role compare equal. The attributes
// remain in Unknown.
func (l *linker) substituteRoleAddresses(definition *Definition) {
	const task, execution = "task_role_arn", "execution_role_arn"
	if definition.Source == nil || !definition.Unknown.Contains(task) && !definition.Unknown.Contains(execution) {
		return
	}
	var after resource.Definition
	if definition.Source.After(task, execution).Decode(&after) != nil {
		return
	}
	name := func(known, evaluated string) string {
		if reference, ok := l.References.Resolve(evaluated); ok && reference.Attribute == "arn" && reference.Object.Type == "aws_iam_role" {
			return strings.ReplaceAll(reference.Object.Address, "/", "%2F") // the text after the last slash is taken as the role name
		}
		return known
	}
	values := definition.Values
	values.TaskRole, values.ExecutionRole = name(values.TaskRole, after.TaskRole), name(values.ExecutionRole, after.ExecutionRole)
}

func findNewestVersion(versions []*Version, scope arn.Scope) (newest *Version) {
	for _, version := range versions {
		if arn.AreCompatible(version.Revision.Scope, scope) && (newest == nil || version.Revision.Number > newest.Revision.Number) {
			newest = version
		}
	}
	return newest
}

// addRegistered records a revision that exists in AWS, so that its contents need no API call.
func (l *linker) addRegistered(values *resource.Definition, object *resource.Object) *Version {
	var unknown resource.Paths
	if !l.input.DescribesChange() { // the unknown paths of a plan apply to the next revision
		unknown = object.Unknown
	}
	version := &Version{arn.ParseRevision(values.ARN, arn.Scope{}), newLazyContents(object, values, values.Containers, unknown)}
	if version.Revision.IsKnown() {
		l.registered[version.Revision] = version.Contents
	} else {
		version.Revision = arn.Revision{Family: values.Family}
	}
	return version
}

func newLazyContents(object *resource.Object, values *resource.Definition, containers string, unknown resource.Paths) func() *taskdef.Contents {
	return sync.OnceValue(func() *taskdef.Contents {
		contents := values.Contents(taskdef.ParseContainers(containers), unknown)
		if object.IsInline() {
			return contents.AsExpress()
		}
		return contents
	})
}

// evaluateContainers evaluates container_definitions from the source code if it is unknown, ignored or sensitive. It returns the evaluated containers,
// or nil.
func (l *linker) evaluateContainers(definition *Definition) *taskdef.Contents {
	const argument = "container_definitions"
	stack, unknown := l.input.Stack, definition.Unknown.Contains(argument)
	ignored := definition.ignoresAttribute(argument) && definition.Action != resource.Create
	definition.IgnoresContainers = ignored
	switch {
	case unknown && !stack.DescribesChange:
		definition.UnavailableReason = "its containers are a " + stack.Tool + " secret"
	case unknown:
		definition.UnavailableReason = "its containers are unknown until the apply; " + definition.NoSourceReason
	case ignored && stack.NoHCLReason != "":
		definition.UnavailableReason = stack.NoHCLReason + " about the containers"
	default:
		definition.UnavailableReason = "the input does not hold its containers"
	}
	if definition.Source == nil || !unknown && !ignored && !definition.Sensitive.Contains(argument) {
		return nil
	}

	if definition.Mapping != nil { // After does not mark sensitive values, so it cannot locate them
		var after resource.Definition
		if unknown && definition.After(argument).Decode(&after) == nil {
			definition.Declared.Contents = newLazyContents(definition.Object, definition.Values, after.Containers, definition.Unknown)
			definition.UnavailableReason = "its containers depend on values that are unknown until the apply"
		}
		return nil
	}

	evaluated := definition.getConfiguredContainers()
	definition.UnavailableReason = "its containers cannot be evaluated: " + cmp.Or(evaluated.UnavailableReason, "they depend on values that are unknown until the apply")
	configured := newLazyContents(definition.Object, definition.Values, evaluated.Text, definition.Unknown)
	if unknown {
		definition.Declared.Contents = configured
	} else if ignored {
		definition.Configured = configured()
	}
	return configured()
}
