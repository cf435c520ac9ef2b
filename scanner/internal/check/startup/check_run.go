package startup

import (
	"regexp"
	"slices"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/model"
)

// checkRun is one run of some checks on one task.
type checkRun struct {
	*task
	// resolver accumulates the dependencies of all checkers.
	resolver *projection.TaskResolver
	startup  *model.Startup
	// checksPermissions is true if permissionsCheck is enabled.
	checksPermissions bool

	// requirements is the list that the running check appends to.
	requirements *[]model.Requirement
	// unprojectedChange is the running check's result of explainUnprojectedChange.
	unprojectedChange string

	// isAffected is true if a requirement depends on a planned change. hasFailure is true if one is not met.
	isAffected, hasFailure bool
}

// runChecks evaluates checks for t. If data is nil, it uses only the inputs.
func (t *task) runChecks(state *projection.ProjectedState, data *live.Data, checks []*check) *checkRun {
	a := &checkRun{
		task: t, checksPermissions: slices.Contains(checks, checksByFact[model.FactPermissions]),
		resolver: &projection.TaskResolver{ProjectedState: state, Data: data, ProviderScope: state.ResolveScope(t.input, t.scope), ModuleLocation: t.moduleLocation()},
		startup: &model.Startup{
			Revision: model.NewRevision(t.revision), Deploys: t.isDeployed, HasDesiredTasks: t.hasDesiredTasks, Fargate: t.isFargate,
			Declared: t.definition != nil || t.service != nil && t.service.Definition != nil && t.service.Definition.Declared.Revision == t.revision,
			// An existing service without live data is assumed to be running.
			Running: t.liveService == nil && t.id.IsKnown() || t.liveService != nil && optional.Value(t.liveService.Health.RunningCount) > 0,
		},
	}
	if t.launch == nil {
		return a
	}
	lists := a.startup.GroupRequirementsByFact()
	for _, check := range checks {
		a.requirements, a.unprojectedChange = lists[check.fact], check.explainUnprojectedChange(t.input)
		check.run(a)
	}
	if a.hasFailure && !a.isPending() && !t.isDeployed && !t.isFailedDeployment && t.id.IsKnown() {
		a.startup.LastStartedAt = optional.Value(a.resolver.LoadKey(ecs.LastStarts.Load, t.id.Key(t.id.Cluster+"/"+t.id.Name)).Value)
	}
	return a
}

func (a *checkRun) isPending() bool { return a.resolver.Dependencies().IsPending }

// explainUnknown returns the reason to report if subject has an untraceable placeholder.
func (t *task) explainUnknown(subject string) string {
	if t.definition == nil {
		return subject + " is sensitive or was withheld, so no snapshot holds it; scan AWS itself to check it"
	}
	if t.definition.Source == nil {
		return subject + " is unknown until the apply; " + t.definition.NoSourceReason
	}
	return subject + " is sensitive, or unknown until the apply"
}

// checker adds the requirements about one resource. Each is planned or sensitive if the checker's lookups are.
type checker struct {
	*checkRun
	*projection.TaskResolver
	// isSensitive and isPlanned apply in addition to the resolver's dependencies.
	isSensitive, isPlanned bool
}

// newChecker returns a checker without dependencies. isSensitive is true if the setting that names the resource is sensitive.
func (a *checkRun) newChecker(isSensitive bool) *checker {
	return &checker{checkRun: a, TaskResolver: a.resolver.Fork(isSensitive), isSensitive: isSensitive}
}

func (c *checker) dependsOnChange() bool { return c.isPlanned || c.Dependencies().IsChanged }

func (c *checker) hasSensitiveName() bool { return c.isSensitive || c.Dependencies().IsSensitive }

// addRequirement appends requirement with its result.
func (c *checker) addRequirement(requirement model.Requirement, result unknown.Result) {
	requirement.Planned = c.dependsOnChange()
	c.appendRequirement(requirement, result)
}

// addExistenceRequirement appends the requirement that a resource exists.
func (c *checker) addExistenceRequirement(requirement model.Requirement, existence projection.Existence) {
	requirement.Address = existence.Address
	c.addRequirement(requirement, existence.Result)
}

var accountPattern = regexp.MustCompile(`account \d{12}`)

// appendRequirement is addRequirement for a caller that sets requirement.Planned.
func (c *checker) appendRequirement(requirement model.Requirement, result unknown.Result) {
	if result.Truth == unknown.No && c.unprojectedChange != "" {
		result = unknown.NewMaybeResult(c.unprojectedChange)
	}
	requirement.Met, requirement.Sensitive = result.Truth.Bool(), c.hasSensitiveName()
	if result.Truth == unknown.No {
		requirement.Cause, c.hasFailure = string(result.Code), true
	}
	if result.Truth != unknown.Yes {
		requirement.Detail = result.Detail
	}
	if requirement.Sensitive {
		requirement.Detail = accountPattern.ReplaceAllString(requirement.Detail, "another account")
	}
	for _, field := range []*string{&requirement.Container, &requirement.Variable, &requirement.Name, &requirement.Location, &requirement.Role, &requirement.Resource} {
		*field = unknown.Text(*field).FormatPattern()
	}
	*c.requirements = append(*c.requirements, requirement)
	c.isAffected = c.isAffected || requirement.Planned
}
