// Package startup lists the requirements of each workload's next task, and evaluates whether they are met. Rego rules
// decide which of them are findings.
package startup

import (
	"cmp"
	"slices"
	"sync"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// Results holds the evaluated tasks.
type Results struct {
	managed   map[*resource.Object]*task
	unmanaged map[arn.Service]*task
	scheduled map[link.ScheduleID]*task
	// undeployed holds a task of the declared revision, for each workload whose next task runs another one.
	undeployed map[*resource.Object]*task
	// failed holds a task of the revision that a service's newest deployment failed to deploy.
	failed map[arn.Service]*task
}

// analyzer holds the inputs of Analyze.
type analyzer struct {
	state    *projection.ProjectedState
	data     *live.Data
	redactor *redact.Redactor
	// checks are the enabled checks, and networkChecks those of them with isNetworkCheck.
	checks, networkChecks []*check
}

// Analyze runs the checks in needs on every task. It repeats them until the AWS data that they request is loaded.
func Analyze(state *projection.ProjectedState, data *live.Data, redactor *redact.Redactor, needs live.RequiredFacts) *Results {
	results := &Results{
		managed: map[*resource.Object]*task{}, undeployed: map[*resource.Object]*task{},
		unmanaged: map[arn.Service]*task{}, failed: map[arn.Service]*task{}, scheduled: map[link.ScheduleID]*task{},
	}
	if !needs[model.FactStartup] {
		return results
	}
	a := &analyzer{state: state, data: data, redactor: redactor}
	a.checks = slices.DeleteFunc(listChecks(), func(c *check) bool { return !needs[c.fact] })
	a.networkChecks = slices.DeleteFunc(slices.Clone(a.checks), func(c *check) bool { return !c.isNetworkCheck })
	state.SensitiveIDs = sync.OnceValue(func() []string { return redactor.ListNetworkIDs(state.Inventory) })
	tasks := a.collectTasks(results)
	a.inferScopes(tasks)
	tasks = slices.DeleteFunc(append(tasks, a.collectFailedTasks(tasks, results)...), func(t *task) bool {
		a.screenWithInputs(t)
		return t.planImpact == unaffected || t.launch == nil
	})
	data.RunUntilLoaded(func() bool {
		tasks = slices.DeleteFunc(tasks, a.evaluateTask)
		return len(tasks) > 0
	})
	return results
}

// planImpact is how a plan relates to a task. For an unchanged workload, Analyze refines it as data becomes available.
type planImpact int

const (
	// alwaysReported applies if the input is a state, or if the plan changes the workload.
	alwaysReported planImpact = iota //nolint:unused // it is the zero value
	// unchanged applies if the workload's planned action is no-op. The task is reported if a dependency changes.
	unchanged
	// networkUnverified is unchanged, where only a network dependency may change and AWS must show whether it does.
	networkUnverified
	// unaffected applies if the dependencies are also unchanged. The task is not reported.
	unaffected
)

// screenWithInputs refines the planImpact of an unchanged task without AWS data.
func (a *analyzer) screenWithInputs(t *task) {
	if t.planImpact != unchanged {
		return
	}
	screening := t.withFallbackLaunch().runChecks(a.state, nil, a.checks)
	switch dependencies := screening.resolver.Dependencies(); {
	case screening.isAffected || dependencies.MayBeChanged:
	case dependencies.NetworkMayBeChanged:
		t.planImpact = networkUnverified
	default:
		t.planImpact = unaffected
	}
}

// evaluateTask sets t.result and the final t.planImpact. It returns false if AWS data is pending.
func (a *analyzer) evaluateTask(t *task) (isComplete bool) {
	if t.planImpact == networkUnverified { // the network checks take few calls, and show whether the others are needed
		switch screening := t.runChecks(a.state, a.data, a.networkChecks); {
		case screening.isPending():
			return false
		case !screening.isAffected:
			t.planImpact = unaffected
			return true
		}
		t.planImpact = unchanged
	}
	run := t.runChecks(a.state, a.data, a.checks)
	if run.isPending() {
		return false
	}
	if t.result = run.startup; t.planImpact == unchanged && !run.isAffected {
		t.planImpact = unaffected
	}
	return true
}

// inferScopes determines the account of each plan that specifies none. It must precede the expansion of any ARN.
func (a *analyzer) inferScopes(tasks []*task) {
	scopesByInput := map[*resource.Input][]arn.Scope{}
	for _, t := range tasks {
		if t.input != nil && t.input.DescribesChange() {
			scopesByInput[t.input] = append(scopesByInput[t.input], t.scope)
		}
	}
	a.data.RunUntilLoaded(func() bool {
		resolver := &projection.TaskResolver{ProjectedState: a.state, Data: a.data}
		for input, taskScopes := range scopesByInput {
			resolver.InferScope(input, taskScopes)
		}
		return resolver.Dependencies().IsPending
	})
}

// Populate adds the results to document. They are those of object or, if that is nil, of the unmanaged service id or schedule.
func (r *Results) Populate(document *model.Document, object *resource.Object, id arn.Service, schedule link.ScheduleID) {
	t := r.managed[object]
	if object == nil {
		t = cmp.Or(r.unmanaged[id], r.scheduled[schedule])
	}
	if t != nil && t.planImpact != unaffected {
		t.populateNext(document)
	}
	if t := r.failed[id]; t != nil && t.result != nil {
		t.populateFailed(document)
	}
	if t := r.undeployed[object]; t != nil && t.result != nil {
		t.populateUndeployed(document)
	}
}

// populateNext sets document.Startup, and marks the facts with unknown requirements.
func (t *task) populateNext(document *model.Document) {
	document.Startup = t.result
	document.MarkUnknown(t.unavailableReason, model.FactStartup)
	for fact, requirements := range cmp.Or(t.result, &model.Startup{}).GroupRequirementsByFact() {
		check := checksByFact[fact]
		if t.hasUnknownLaunchType && check.dependsOnLaunchType {
			document.MarkUnknown("its cluster decides whether it runs on Fargate; set launch_type or capacity_provider_strategy", fact)
		}
		if !check.isForSchedules || t.trigger != nil {
			document.MarkUnknown(t.unavailableReason, fact)
		}
		for _, requirement := range *requirements {
			if requirement.Met == nil {
				document.MarkUnknown(requirement.Detail, fact)
			}
		}
	}
}
