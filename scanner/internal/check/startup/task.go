package startup

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/live/eventbridge"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// task is a task whose requirements are evaluated: usually the next one of a workload.
type task struct {
	input *resource.Input
	// service is nil for a definition that no service uses, and for a workload that is in no input.
	service *link.Service
	// settings are the service's after the apply, and liveService is the service in AWS. Either may be nil.
	settings    *model.Service
	liveService *ecs.Service
	// id is set if the service exists in AWS.
	id    arn.Service
	scope arn.Scope

	// trigger is set for a scheduled task.
	trigger *scheduleTrigger

	revision arn.Revision
	// launch is nil if the revision's contents are unknown. unavailableReason is set if they are wholly or partly unknown.
	launch            *taskdef.Launch
	unavailableReason string
	// definition is the managed definition that launch comes from, or nil.
	definition        *link.Definition
	sensitiveSettings taskdef.Settings
	// network is nil for a task without its own network interface.
	network *networkConfig

	// isDeployed is true if the apply starts the task.
	isDeployed, hasDesiredTasks, isFargate bool
	// hasUnknownLaunchType is true if the cluster's default strategy determines isFargate.
	hasUnknownLaunchType bool
	// acceptsAnyArchitecture is true for an Express service without cpu_architecture, for which ECS uses the image's.
	acceptsAnyArchitecture bool
	// isUndeployed is true for a task of a declared revision that does not run yet.
	isUndeployed bool
	// isFailedDeployment is true for a task of a deployment that has failed.
	isFailedDeployment bool

	planImpact planImpact
	result     *model.Startup
}

// collectTasks adds the next and undeployed tasks to results, and returns them.
func (a *analyzer) collectTasks(results *Results) (tasks []*task) {
	inventory := a.state.Inventory
	isManaged, isSuperseded := map[arn.Service]bool{}, a.findSuperseded()
	for _, service := range inventory.Services {
		isManaged[service.ID] = isManaged[service.ID] || service.Schedule == nil
		if !service.Input.DescribesChange() && isSuperseded[service.ID] && service.Schedule == nil {
			continue
		}
		if t := a.newServiceTask(service); t != nil {
			results.managed[service.Object], tasks = t, append(tasks, t)
		}
		if t := a.newUndeployedTask(service, results.managed[service.Object]); t != nil {
			results.undeployed[service.Object], tasks = t, append(tasks, t)
		}
	}
	for _, definition := range inventory.Definitions {
		if !definition.Used && definition.Action.Creates() {
			t := &task{input: definition.Input, scope: definition.Declared.Revision.Scope}
			t.useDeclared(definition)
			results.managed[definition.Object], tasks = t, append(tasks, a.completeTask(t))
		}
	}
	for _, id := range ecs.ListServices(a.data) {
		if liveService := ecs.GetService(a.data, id).Value; !isManaged[id] && !isSuperseded[id] && a.data.IsSwept(id.Scope) && liveService.IsActive() {
			t := &task{id: id, scope: id.Scope, liveService: liveService, settings: &liveService.Settings}
			if a.useRegistered(t, liveService.RunningRevision(id.Scope)); t.revision.Family != "" {
				results.unmanaged[id], tasks = t, append(tasks, a.completeTask(t))
			}
		}
	}
	for _, id := range eventbridge.ListUnmanagedSchedules(a.data) {
		results.scheduled[id] = a.newUnmanagedScheduleTask(id)
		tasks = append(tasks, results.scheduled[id])
	}
	return tasks
}

// findSuperseded returns the services that a plan deploys or destroys. That plan, and not a state, determines their next task.
func (a *analyzer) findSuperseded() map[arn.Service]bool {
	isSuperseded := map[arn.Service]bool{}
	for _, service := range a.state.Inventory.Services {
		isSuperseded[service.ID] = isSuperseded[service.ID] || service.Schedule == nil && a.startsTasks(service)
	}
	for _, input := range a.state.Inventory.Inputs {
		for _, service := range resource.Services.List(input.Stack) {
			if service.Action.Destroys() && service.Before != nil {
				id, _ := arn.ParseService(service.Before.ID, service.Before.Cluster)
				isSuperseded[id] = true
			}
		}
	}
	return isSuperseded
}

// newServiceTask returns nil if service is deleted or has no revision, and if a plan changes neither it nor any possible dependency.
func (a *analyzer) newServiceTask(service *link.Service) *task {
	if service.Schedule != nil {
		return a.newScheduleTask(service)
	}
	t := &task{input: service.Input, service: service, scope: service.ID.Scope, settings: service.Settings}
	isPlan := service.Input.DescribesChange()
	var running arn.Revision
	if service.Exists {
		lookup := ecs.GetService(a.data, service.ID)
		switch t.id, t.unavailableReason = service.ID, lookup.Detail; {
		case lookup.Value.IsActive():
			t.liveService, running = lookup.Value, lookup.Value.RunningRevision(t.scope)
		case (lookup.Value != nil || service.IsDeleted) && !service.Action.Creates():
			return nil
		}
	}
	if !isPlan && t.liveService != nil {
		t.settings = &t.liveService.Settings
	}
	if service.Before != nil && t.liveService == nil {
		running = arn.ParseRevision(service.Before.TaskDefinition, t.scope)
	}
	configured := arn.ParseRevision(service.Values.TaskDefinition, t.scope)
	switch setsRevision := isPlan && service.SetsRevision(); {
	case isPlan && !setsRevision && !service.Action.Changes() && !a.state.ChangesDependencies():
		return nil
	case setsRevision && configured.IsKnown() && (service.Definition == nil || service.Definition.Declared.Revision != configured):
		a.useRegistered(t, configured)
	case setsRevision && service.Definition != nil:
		t.useDeclared(service.Definition)
	case setsRevision:
		t.unavailableReason = cmp.Or(service.AmbiguityReason, "the task definition that the apply gives it is in no input")
	case running.Family != "":
		a.useRegistered(t, running)
	case t.unavailableReason == "":
		return nil
	}
	t.setDeployed(a.startsTasks(service))
	return a.completeTask(t)
}

// setDeployed sets isDeployed and the initial planImpact of a task whose service is not nil.
func (t *task) setDeployed(isDeployed bool) {
	if t.isDeployed = isDeployed; t.input.DescribesChange() && !isDeployed && !t.service.Action.Changes() {
		t.planImpact = unchanged
	}
}

// startsTasks reports whether an apply starts new tasks of service.
func (a *analyzer) startsTasks(service *link.Service) bool {
	var liveSettings *model.Service
	if liveService := ecs.GetService(a.data, service.ID).Value; service.Exists && liveService.IsActive() {
		liveSettings = &liveService.Settings
	}
	return service.ClassifyDeployment(liveSettings) != nil
}

// findRegistered returns the contents of revision from the inputs or else from data, which may be nil. If they are
// in neither, it returns a reason.
func findRegistered(inventory *link.Inventory, data *live.Data, revision arn.Revision) (contents *taskdef.Contents, unavailableReason string) {
	if contents := inventory.FindRegistered(revision); contents != nil || data == nil {
		return contents, ""
	}
	lookup := ecs.GetDefinition(data, revision)
	if lookup.Value == nil {
		return nil, cmp.Or(lookup.Detail, "AWS no longer describes its task definition")
	}
	return lookup.Value.Contents(), ""
}

func (a *analyzer) useRegistered(t *task, revision arn.Revision) {
	contents, reason := findRegistered(a.state.Inventory, a.data, revision)
	if t.revision, t.unavailableReason = revision, reason; contents != nil {
		t.launch = contents.Launch()
	}
}

func (t *task) useDeclared(definition *link.Definition) {
	t.definition, t.revision, t.launch, t.unavailableReason = definition, definition.Declared.Revision, definition.Declared.Contents().Launch(), ""
	t.acceptsAnyArchitecture = definition.IsInline() && definition.Values.Platform.First().Architecture == ""
	type roleArguments struct {
		ExecutionRole string `json:"execution_role_arn"`
		TaskRole      string `json:"task_role_arn"`
	}
	roles := &roleArguments{definition.Values.ExecutionRole, definition.Values.TaskRole}
	if !unknown.Text(t.launch.ExecutionRole + t.launch.TaskRole).IsKnown() {
		if roles = projection.Evaluate[roleArguments](&definition.Block); roles == nil {
			return
		}
		t.launch.ExecutionRole, t.launch.TaskRole = roles.ExecutionRole, roles.TaskRole
	}
	// A task's roles are in the task's account.
	t.scope.Account = cmp.Or(t.scope.Account, parseKnownAccount(roles.ExecutionRole), parseKnownAccount(roles.TaskRole))
}

func parseKnownAccount(roleARN string) string {
	if _, scope, _ := projection.SplitARN(unknown.Text(roleARN)); unknown.Text(scope.Account).IsKnown() {
		return scope.Account
	}
	return ""
}

// completeTask sets the fields that derive from t.launch and t.settings, and returns t.
func (a *analyzer) completeTask(t *task) *task {
	if t.launch == nil {
		return t
	}
	t.sensitiveSettings, t.network = a.redactor.FamilySettings(t.revision.Family), a.newNetworkConfig(t)
	if slices.ContainsFunc(t.launch.Unknown, mayNameDependency) {
		t.unavailableReason = "a part of its containers is unknown or withheld"
		if t.definition != nil {
			t.unavailableReason = t.definition.UnavailableReason
		}
	}
	t.isFargate = t.launch.OnlyFargate
	if settings := t.settings; settings != nil {
		t.hasDesiredTasks = (settings.Daemon || settings.DesiredCount == nil || *settings.DesiredCount > 0) && !optional.Value(t.trigger).isDisabled
		if strategy := optional.Value(settings.Capacity); len(strategy) > 0 {
			t.isFargate = slices.ContainsFunc(strategy, func(item model.CapacityStrategyItem) bool {
				return strings.HasPrefix(item.Provider, "FARGATE") && (item.Weight+item.Base > 0 || len(strategy) == 1)
			})
		} else if settings.LaunchType != "" {
			t.isFargate = settings.LaunchType == "FARGATE"
		} else {
			t.hasUnknownLaunchType = t.launch.AllowsFargate && !t.isFargate
		}
	}
	return t
}

// withFallbackLaunch returns t or, if its revision is unavailable, a copy that approximates it with the declared definition.
func (t *task) withFallbackLaunch() *task {
	if t.launch != nil || t.service == nil || t.service.Definition == nil {
		return t
	}
	fallback := *t
	fallback.launch = t.service.Definition.Declared.Contents().Launch()
	fallback.isFargate = fallback.launch.OnlyFargate || t.settings.LaunchType == "FARGATE"
	return &fallback
}

func (t *task) moduleLocation() projection.ModuleLocation {
	switch {
	case t.definition != nil:
		return projection.ModuleLocation{Input: t.definition.Input, Module: t.definition.Module}
	case t.service != nil:
		return projection.ModuleLocation{Input: t.input, Module: t.service.Module}
	}
	return projection.ModuleLocation{}
}

// mayNameDependency reports whether the setting at path can name a resource that the task needs to start.
func mayNameDependency(path string) bool {
	setting := path[strings.LastIndex(path, ".")+1:]
	return path == taskdef.AllContainers || slices.Contains([]string{"secrets", "logConfiguration", "repositoryCredentials", "environmentFiles"}, setting)
}

func (t *task) isSensitiveSetting(container, setting string) bool {
	return t.sensitiveSettings.Covers(taskdef.FormatContainerPath(container, setting))
}

// hasDeployment reports whether a live deployment of t.revision satisfies predicate.
func (t *task) hasDeployment(predicate func(model.Deployment) bool) bool {
	return t.liveService != nil && slices.ContainsFunc(t.liveService.Health.Deployments, func(deployment model.Deployment) bool {
		return deployment.Revision.Name == t.revision.Name() && predicate(deployment)
	})
}
