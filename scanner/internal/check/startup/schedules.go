package startup

import (
	"cmp"
	"slices"
	"strconv"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live/eventbridge"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/model"
)

var _ = registerCheck(&check{fact: model.FactLaunch, run: checkLaunch, ignoresRevision: true, isForSchedules: true})

// scheduleTrigger is the EventBridge target or schedule that calls RunTask for a scheduled task.
type scheduleTrigger struct {
	id            link.ScheduleID
	role, cluster unknown.Text
	isDisabled    bool
}

func newLiveTrigger(id link.ScheduleID, schedule *eventbridge.Schedule) *scheduleTrigger {
	role := unknown.Text(schedule.Role)
	if slices.Contains(schedule.Settings.UnknownSettings, "role_arn") {
		role = unknown.Placeholder
	}
	return &scheduleTrigger{id, role, unknown.Text(schedule.Cluster), schedule.Disabled}
}

func newDeclaredTrigger(service *link.Service) *scheduleTrigger {
	role := unknown.Text(service.Values.RoleARN)
	if role == "" && service.Unknown.Contains("role_arn") {
		arguments := projection.Evaluate[struct {
			Role unknown.Text `json:"role_arn"`
		}](&service.Block)
		role = cmp.Or(optional.Value(arguments).Role, unknown.Placeholder)
	}
	return &scheduleTrigger{service.Schedule.ID, role, cmp.Or(unknown.Text(service.ID.Cluster), unknown.Placeholder), service.Schedule.Disabled}
}

func (a *analyzer) newUnmanagedScheduleTask(id link.ScheduleID) *task {
	schedule := eventbridge.GetSchedule(a.data, id).Value
	t := &task{scope: id.Scope, settings: &schedule.Settings, trigger: newLiveTrigger(id, schedule)}
	a.useRegistered(t, schedule.RunningRevision(id.Scope))
	return a.completeTask(t)
}

// newScheduleTask returns nil for a scheduled task that is deleted, or that another input's plan changes.
func (a *analyzer) newScheduleTask(service *link.Service) *task {
	t := &task{input: service.Input, service: service, scope: service.ID.Scope, settings: service.Settings, trigger: newDeclaredTrigger(service)}
	isPlan, schedule := service.Input.DescribesChange(), service.Schedule
	var liveSchedule *eventbridge.Schedule
	if schedule.Exists {
		lookup := eventbridge.GetSchedule(a.data, schedule.ID)
		liveSchedule, t.unavailableReason = lookup.Value, lookup.Detail
		isDeleted := lookup.IsNotFound() || lookup.IsUnavailable() && service.IsDeleted
		if isDeleted && !service.Action.Creates() || a.state.Inventory.IsOutdated(service) {
			return nil
		}
	}
	next := arn.ParseRevision(service.Values.TaskDefinition, t.scope)
	if liveSchedule != nil {
		if !service.Action.Changes() {
			t.settings, t.trigger = &liveSchedule.Settings, newLiveTrigger(schedule.ID, liveSchedule)
		}
		if running := liveSchedule.RunningRevision(t.scope); !service.SetsRevision() || next.Number == 0 && next.Family == running.Family {
			next = running
		}
		if t.trigger.isDisabled = liveSchedule.Disabled; schedule.Planned {
			t.trigger.isDisabled = schedule.Disabled
		}
	}
	definition := service.Definition
	followsNewRevision := definition != nil && service.FollowsFamily() && definition.Action.Creates()
	switch {
	case !isPlan && liveSchedule == nil:
		t.unavailableReason = cmp.Or(t.unavailableReason, "the input does not show where the scheduled task is")
	case followsNewRevision, definition != nil && isPlan && (!next.IsKnown() || next == definition.Declared.Revision && service.SetsRevision()):
		t.useDeclared(definition)
	case next.IsKnown(), liveSchedule != nil && !service.SetsRevision():
		a.useRegistered(t, next)
	default:
		t.unavailableReason = cmp.Or(service.AmbiguityReason, "the task definition that it will run is in no input")
	}
	t.setDeployed(isPlan && (a.startsTasks(service) || followsNewRevision || schedule.Enables))
	return a.completeTask(t)
}

// checkLaunch checks what EventBridge needs to call RunTask.
func checkLaunch(a *checkRun) {
	if a.trigger == nil {
		return
	}
	c := a.newChecker(a.isSensitiveAttribute("cluster"))
	cluster := projection.NewUnknownExistence(a.explainUnknown("its cluster"))
	if a.trigger.cluster.IsKnown() {
		cluster = c.FindCluster(a.scope, a.trigger.cluster)
	}
	c.addExistenceRequirement(model.Requirement{Kind: "cluster", Name: string(a.trigger.cluster), Location: c.CurrentScope().Region}, cluster)

	if a.trigger.role == "" { // AWS rejects a target without a role
		return
	}
	c = a.newChecker(a.isSensitiveAttribute("role_arn"))
	role := projection.Role{Existence: projection.NewUnknownExistence("its role is in another account")}
	if _, scope, _ := projection.SplitARN(a.trigger.role); projection.AreScopesCompatible(scope, c.CurrentScope()) {
		role = c.resolveRole(a.trigger.role, true)
	}
	if role.Truth != unknown.Yes {
		c.addRoleRequirement("role", role, role.Result)
		return
	}
	c.addRoleRequirement("role", role, c.checkTriggerTrust(role))
	caller := c.newPrincipal(role)
	caller.bindChecker(a.newChecker(a.isSensitiveAttribute("task_definition") || a.isSensitiveAttribute("cluster"))).checkRunTask()
	for _, setting := range a.listRoles() {
		caller.bindChecker(a.newChecker(setting.isSensitive)).checkPassRole(setting)
	}
}

// isSensitiveAttribute reports whether attribute of the workload's own resource is sensitive.
func (t *task) isSensitiveAttribute(attribute string) bool {
	return t.service != nil && t.service.Sensitive.Contains(attribute)
}

// checkTriggerTrust never returns No because of aws:SourceArn alone: the source may be new, and AWS has documented several forms of its ARN.
func (c *checker) checkTriggerTrust(role projection.Role) unknown.Result {
	service, sourceARN := unknown.Text("events.amazonaws.com"), unknown.Text(c.trigger.id.ARN())
	if id := c.trigger.id; id.Type == model.ByScheduler {
		service, sourceARN = "scheduler.amazonaws.com", projection.FormatARN(id.Partition(), "scheduler", id.Scope, unknown.Text("schedule-group/"+id.Group))
	}
	requestContext := iam.Context{iam.SourceAccount: unknown.Text(c.CurrentScope().Account), iam.SourceARN: sourceARN}
	if result := iam.EvaluateTrust(role.TrustPolicy, service, requestContext); result.Truth == unknown.Yes && c.trigger.id.IsKnown() {
		return result
	}
	delete(requestContext, iam.SourceARN)
	return iam.EvaluateTrust(role.TrustPolicy, service, requestContext)
}

// checkRunTask evaluates the ARN of the revision, as ECS does even for a target that names only a family.
func (p permissionChecker) checkRunTask() {
	const action = "ecs:RunTask"
	scope := p.CurrentScope()
	arnPrefix := p.FormatARN("ecs", scope, "task-definition/"+cmp.Or(unknown.Text(p.revision.Family), unknown.Placeholder)+":")
	evaluateRevision := func(number unknown.Text) unknown.Result {
		return p.evaluatePermission(permission{
			scope: scope, Action: action, Resource: arnPrefix + number, Context: iam.Context{iam.Cluster: p.FormatARN("ecs", scope, "cluster/"+p.trigger.cluster)},
		})
	}
	var result unknown.Result
	if p.revision.Number > 0 || p.definition == nil {
		result = evaluateRevision(unknown.Text(strconv.Itoa(p.revision.Number)))
	} else if result = evaluateRevision(p.NewRevisionSymbol(p.definition.Object)); result.Truth == unknown.Maybe && p.definition.Previous != nil {
		// A policy that names an earlier revision cannot match the new one.
		result = unknown.And(result, evaluateRevision(unknown.Text(strconv.Itoa(p.definition.Previous.Revision.Number+1))))
	}
	p.addPermission(model.Requirement{Kind: "revision", Name: p.revision.Name(), Action: action, Resource: string(arnPrefix + "*")}, result)
}

func (p permissionChecker) checkPassRole(setting roleSetting) {
	passed := p.resolveRole(setting.reference, setting.withPolicies)
	if passed.Truth == unknown.No {
		return // checkRoles reports it
	}
	account := arn.Scope{Account: p.CurrentScope().Account}
	arnWithUnknownPath := p.FormatARN("iam", account, "role/"+unknown.Placeholder+passed.Name)
	request := permission{scope: account, Resource: cmp.Or(passed.ARN, arnWithUnknownPath), Context: iam.Context{iam.PassedToService: tasksPrincipal}}
	p.requireActions(model.Requirement{Kind: setting.kind, Name: string(passed.Name)}, request, "iam:PassRole")
}
