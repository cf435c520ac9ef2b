package link

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// ScheduleID identifies a rule's target, or a schedule.
type ScheduleID struct {
	arn.Scope
	// Type is model.ByRule or model.ByScheduler. Group is the event bus or the schedule group. Only a rule has a Target.
	Type, Name, Target, Group string
}

// String puts Group last, because only it can contain a slash.
func (id ScheduleID) String() string {
	return id.Key(strings.Join([]string{id.Type, id.Name, id.Target, id.Group}, "/"))
}

// ParseScheduleID is the inverse of String.
func ParseScheduleID(key string) (id ScheduleID) {
	id.Scope, key = arn.ParseKey(key)
	id.Type, key, _ = strings.Cut(key, "/")
	id.Name, key, _ = strings.Cut(key, "/")
	id.Target, id.Group, _ = strings.Cut(key, "/")
	return id
}

// ARN returns the ARN of the schedule, or of the target's rule.
func (id ScheduleID) ARN() string {
	service, instance := "events", "rule/"+id.Group+"/"+id.Name
	if id.Type == model.ByScheduler {
		service, instance = "scheduler", "schedule/"+id.Group+"/"+id.Name
	} else if id.Group == resource.ParseGroupName("") {
		instance = "rule/" + id.Name
	}
	return strings.Join([]string{"arn", id.Partition(), service, id.Region, id.Account, instance}, ":")
}

// Schedule is the trigger of a managed scheduled task.
type Schedule struct {
	// ID identifies the live schedule or target, if Exists is true.
	ID     ScheduleID
	Exists bool
	// Expression and Disabled are after any plan. Planned is true when a plan sets them.
	Expression        string
	Disabled, Planned bool
	// Enables is true if a plan enables a disabled schedule.
	Enables bool
	// Rule is nil unless the input manages the target's rule.
	Rule *resource.Resource[resource.EventRule]
}

// newScheduleID identifies the scheduled task that has values. It also reports whether the ID is complete enough for an API call.
func newScheduleID(kind *resource.WorkloadKind, values *resource.Service) (ScheduleID, bool) {
	values = derefOrZero(values)
	id := ScheduleID{arn.ParseScope(values.Cluster), kind.StartedBy, values.Name, values.TargetID, resource.ParseGroupName(values.Group)}
	return id, id.IsKnown() && id.Name != "" && (id.Target != "" || id.Type == model.ByScheduler)
}

// addScheduledTask skips a task that a newer copy of the state also has.
func (l *linker) addScheduledTask(instance *resource.Resource[resource.Service]) {
	id, exists := newScheduleID(resource.FindWorkloadKind(instance.Type), instance.ExistingValues())
	if l.obsolete || exists && slices.Contains(l.successors, l.schedules[id]) {
		return
	}
	if exists && instance.Action != resource.Forget {
		l.schedules[id] = l
		l.changedSchedules[id] = l.changedSchedules[id] || instance.Action.Changes()
	}
	if instance.Values == nil {
		return
	}
	task := l.newService(instance, nil)
	task.Settings.Tags, task.Settings.WaitForSteadyState = nil, nil
	task.Schedule = &Schedule{ID: id, Exists: exists}
	if task.NewCluster = l.findNewCluster(task); task.NewCluster != nil {
		task.ID.Cluster = derefOrZero(task.NewCluster.Values).Name
	}
	if exists {
		task.ID.Scope = id.Scope
	}
	l.addTrigger(task)
	task.Planned = task.ID
	resolveCapacityStrategy(task)
	revisions := parseRevisions(task.ID.Scope, task.Values, task.Before, task.Recorded)
	task.Declaration = l.resolveDeclaration(definitionConsumer{&task.Block, task.ID.Scope, revisions[0], revisions[1:]})
	l.Services = append(l.Services, task)
}

// addTrigger fills task.Schedule from the schedule, or from the rule of a target.
func (l *linker) addTrigger(task *Service) {
	schedule := task.Schedule
	if schedule.ID.Type == model.ByScheduler {
		schedule.Expression, schedule.Disabled, schedule.Planned = task.Values.Expression, task.Values.State == "DISABLED", task.Action.Changes()
		schedule.Enables = !schedule.Disabled && derefOrZero(task.Before).State == "DISABLED"
	} else if rule := l.findRule(task); rule != nil {
		schedule.Rule, task.ID.Name = rule, cmp.Or(task.ID.Name, rule.Values.Name)
		for _, attribute := range []string{"name", "schedule_expression"} {
			if rule.Sensitive.Contains(attribute) { // the target's document includes this attribute
				task.Sensitive = append(task.Sensitive, attribute)
			}
		}
		schedule.Expression, schedule.Disabled, schedule.Planned = rule.Values.Expression, rule.Values.IsDisabled(), rule.Action.Changes()
		schedule.Enables = !schedule.Disabled && derefOrZero(rule.Before).IsDisabled()
	}
}

func (l *linker) findRule(target *Service) *resource.Resource[resource.EventRule] {
	if l.rules == nil {
		l.indexRules()
	}
	for _, rule := range l.rules[target.Values.Name] {
		sameBus := resource.ParseGroupName(rule.Values.Bus) == resource.ParseGroupName(target.Values.Group) || rule.Unknown.Contains("event_bus_name") || target.Unknown.Contains("group")
		if sameBus && arn.AreCompatible(arn.ParseScope(rule.Values.ARN), target.ID.Scope) {
			return rule
		}
	}
	var configured resource.Service
	if target.Unknown.Contains("name") && target.Source != nil && target.After("name").Decode(&configured) == nil {
		reference, _ := l.References.Resolve(configured.Name)
		for _, rule := range resource.EventRules.List(l.input.Stack) {
			if rule.Object == reference.Object {
				return rule
			}
		}
	}
	return nil
}

// indexRules indexes the input's rules by name. Other rules are read from AWS.
func (l *linker) indexRules() {
	l.rules = map[string][]*resource.Resource[resource.EventRule]{}
	for _, rule := range resource.EventRules.List(l.input.Stack) {
		if name := derefOrZero(rule.Values).Name; name != "" {
			l.rules[name] = append(l.rules[name], rule)
		}
	}
}

// ManagesSchedule reports whether an input has the scheduled task id, even if a plan destroys it.
func (e *Inventory) ManagesSchedule(id ScheduleID) bool { return e.schedules[id] != nil }

// IsOutdated reports whether a state holds a scheduled task that another input's plan changes.
func (e *Inventory) IsOutdated(task *Service) bool {
	return !task.Input.DescribesChange() && e.changedSchedules[task.Schedule.ID]
}

// FollowsFamily reports whether a scheduled task is declared to run the newest revision of a family.
func (s *Service) FollowsFamily() bool {
	if revision := arn.ParseRevision(s.Values.TaskDefinition, s.ID.Scope); revision.Family != "" {
		return revision.Number == 0
	}
	return s.From == model.FromLookup && s.Definition != nil
}

// collectScheduleEvidence resolves a scheduled task's unknown definition in a dynamic block, where Value.Origins is not available.
func (l *linker) collectScheduleEvidence(c definitionConsumer) (result linkEvidence) {
	var configured resource.Service
	if kind := c.Kind(); kind == nil || kind.StartedBy == "" || c.Source == nil || !c.Unknown.Contains(argument) || c.After(argument).Decode(&configured) != nil {
		return result
	}
	for _, reference := range l.References.FindAll(configured.TaskDefinition) {
		if definition := l.definitions.byObject[reference.Object]; definition != nil {
			result = linkEvidence{exact: []*Definition{definition}, isCertain: true, from: cmp.Or(result.from, model.FromLookup)}
			if reference.Attribute == "arn" || reference.Attribute == "revision" {
				result.from = model.FromDefinition
			}
		}
	}
	return result
}

// RegistersFamily reports whether a plan registers a revision of the family.
func (e *Inventory) RegistersFamily(family string) bool {
	return slices.ContainsFunc(e.byFamily[family], func(definition *Definition) bool { return definition.Action.Creates() })
}

// FindDeregistration returns nil unless a plan deregisters the revision.
func (e *Inventory) FindDeregistration(revision arn.Revision) *model.Deregistration {
	return e.deregistered[revision]
}
