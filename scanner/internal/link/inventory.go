// Package link pairs each service with the task definition and the target groups that its configuration refers to, across all inputs. It makes no AWS
// call.
package link

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/depgraph"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// Inventory holds the linked resources of all inputs.
type Inventory struct {
	Inputs []*resource.Input
	// Services are the workloads of every kind. They and Definitions are those that will exist after any plan is applied.
	Services    []*Service
	Definitions []*Definition
	// RemovedServices holds the services that are deposed, or that a plan destroys or forgets.
	RemovedServices map[arn.Service]resource.Action
	// DestroyedServices holds the services that plans destroy and do not create again. Their values are those before the apply.
	DestroyedServices []*Service
	// DestroyedGroups holds the target groups that plans destroy.
	DestroyedGroups []*Group
	// SensitiveDefinitions holds the definitions that have a sensitive attribute.
	SensitiveDefinitions []SensitiveDefinition
	// ServiceFilter is the argument of Filter, and Excluded has the workloads that it does not match.
	ServiceFilter ServiceFilter
	Excluded      []*Service
	// Problems has the error messages of invalid source code.
	Problems []string
	// References resolves the placeholders in the values of all inputs.
	References resource.References

	groups         map[string]*Group
	byFamily       map[string][]*Definition
	registered     map[arn.Revision]func() *taskdef.Contents
	repositories   map[string]*resource.Resource[resource.Repository]
	scalingTargets map[string][]scalingTarget
	// releasedNames holds the names of the services that plans destroy or replace.
	releasedNames map[clusterAndName]bool
	deregistered  map[arn.Revision]*model.Deregistration
	// splits are the states that were copied from another input and then diverged from it.
	splits         []*linker
	attachedGroups map[string]bool
	// schedules maps each scheduled task to an input that manages it.
	schedules map[ScheduleID]*linker
	// changedSchedules holds the scheduled tasks that a plan changes.
	changedSchedules map[ScheduleID]bool
}

// Block is an object with its input and its source code.
type Block struct {
	*resource.Object
	Input *resource.Input
	// Source is nil if the source code is unavailable, for NoSourceReason.
	Source         resource.Expressions
	NoSourceReason string
	declaration    resource.Declaration
}

// Kind returns nil unless the object is a workload.
func (b *Block) Kind() *resource.WorkloadKind { return resource.FindWorkloadKind(b.Type) }

// SourceBlock returns the block in the source code, or nil if the input has no information about it.
func (b *Block) SourceBlock() resource.Declaration { return b.Mapping.WrapDeclaration(b.declaration) }

// Ignores lists the attributes in ignore_changes. known is false if SourceBlock is nil.
func (b *Block) Ignores() (paths []string, known bool) {
	if configured := b.SourceBlock(); configured != nil {
		return configured.Ignores(), true
	}
	return nil, false
}

func (b *Block) ignoresAttribute(attribute string) bool {
	paths, _ := b.Ignores()
	return slices.ContainsFunc(paths, func(path string) bool { return path == "all" || strings.HasPrefix(path, attribute) })
}

// linker links one input.
type linker struct {
	*Inventory
	lineage
	input *resource.Input
	// scope has the account and region that the input's resources share. It is assumed for new resources.
	scope       arn.Scope
	definitions *addressIndex[*Definition]
	// inline maps a workload to its inline task definition.
	inline      map[*resource.Object]*Definition
	groupIndex  *addressIndex[*Group]
	groupsByARN map[string]*Group
	rules       map[string][]*resource.Resource[resource.EventRule]
	// graph is nil until traceReferences is called.
	graph *depgraph.Module
}

// New links inputs. It runs on one goroutine, because an Evaluator is not safe for concurrent use.
func New(inputs []*resource.Input) *Inventory {
	inventory := &Inventory{
		Inputs: inputs, RemovedServices: map[arn.Service]resource.Action{},
		groups: map[string]*Group{}, byFamily: map[string][]*Definition{}, registered: map[arn.Revision]func() *taskdef.Contents{},
		repositories:   map[string]*resource.Resource[resource.Repository]{},
		scalingTargets: map[string][]scalingTarget{}, attachedGroups: map[string]bool{}, deregistered: map[arn.Revision]*model.Deregistration{},
		releasedNames: map[clusterAndName]bool{}, schedules: map[ScheduleID]*linker{}, changedSchedules: map[ScheduleID]bool{},
	}
	var linkers []*linker
	for _, input := range inputs {
		if input.Evaluator != nil {
			input.Evaluator.SetReferences(&inventory.References)
		}
		linkers = append(linkers, &linker{Inventory: inventory, input: input, scope: findCommonScope(input.Stack)})
	}
	compareLineages(linkers)
	slices.SortStableFunc(linkers, func(a, b *linker) int { return cmp.Compare(len(a.successors), len(b.successors)) })
	for _, l := range linkers {
		l.dropSuperseded()
		l.addDefinitions()
		if !l.obsolete {
			l.addGroups()
			l.addRelatedResources()
		}
	}
	for _, l := range linkers {
		l.addServices()
	}
	inventory.findManagers(linkers)
	inventory.findDestroyedServices()
	inventory.Definitions = slices.DeleteFunc(inventory.Definitions, func(d *Definition) bool { return d.outdated && !d.Used })
	return inventory
}

// FindBlock finds the declaration of object. It adds to Problems if that is invalid.
func (e *Inventory) FindBlock(input *resource.Input, object *resource.Object) Block {
	block := Block{Object: object, Input: input, NoSourceReason: input.NoSourceReason}
	if input.Evaluator == nil {
		return block
	}
	var err error
	if block.declaration, err = input.Evaluator.FindDeclaration(object); err == nil {
		if block.Source = block.declaration.Expressions(); block.Source != nil {
			block.NoSourceReason = ""
		}
		return block
	}
	block.NoSourceReason = err.Error()
	if _, isInvalid := errors.AsType[resource.InvalidSourceError](err); isInvalid && !slices.Contains(e.Problems, formatSourceProblem(input, err)) {
		e.Problems = append(e.Problems, formatSourceProblem(input, err))
	}
	return block
}

// ParseProblems returns a message for each input whose source code has had a parse error since it was opened.
func (e *Inventory) ParseProblems() (problems []string) {
	for _, input := range e.Inputs {
		if input.Evaluator == nil {
			continue
		}
		if err := input.Evaluator.LazyParseError(); err != nil {
			problems = append(problems, formatSourceProblem(input, err))
		}
	}
	return problems
}

func formatSourceProblem(input *resource.Input, err error) string {
	return fmt.Sprintf("the HCL for %s cannot be used: %v", input.Name, err)
}

// FindRegistered returns the contents of revision if an input has all of them, or else nil.
func (e *Inventory) FindRegistered(revision arn.Revision) *taskdef.Contents {
	if contents := e.registered[revision]; contents != nil && contents().IsComplete() {
		return contents()
	}
	return nil
}

// resolveScope returns the scope of the first valid ARN in arns, or else the input's scope with region, if that is not empty.
func (l *linker) resolveScope(region string, arns ...string) arn.Scope {
	if scope := arn.ParseScope(arns...); scope.IsKnown() {
		return scope
	}
	scope := l.scope
	if region != "" {
		scope.Region = region
	}
	return scope
}

func findCommonScope(stack *resource.Stack) arn.Scope {
	var arns []string
	for _, service := range resource.Services.List(stack) {
		arns = append(arns, derefOrZero(service.ExistingValues()).ID)
	}
	for _, definition := range resource.Definitions.List(stack) {
		arns = append(arns, derefOrZero(definition.ExistingValues()).ARN)
	}
	for _, cluster := range resource.Clusters.List(stack) {
		arns = append(arns, derefOrZero(cluster.ExistingValues()).ID)
	}
	common := arn.ParseScope(arns...)
	for _, value := range arns {
		if scope := arn.ParseScope(value); scope.IsKnown() && scope.Account != common.Account {
			return arn.Scope{}
		} else if scope.IsKnown() && scope.Region != common.Region {
			common.Region = ""
		}
	}
	return common
}

// derefOrZero returns values, or a pointer to the zero value if it is nil.
func derefOrZero[T any](values *T) *T {
	if values == nil {
		return new(T)
	}
	return values
}
