// Package eventbridge loads scheduled tasks from EventBridge rules and from EventBridge Scheduler.
package eventbridge

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/model"
)

const maxPageSize = 100

var ruleReadLimit = &awsclient.Limit{Burst: 50, PerSecond: 50}

// Schedule is a scheduled task. It omits the target's input, whose overrides can contain secrets.
type Schedule struct {
	Expression string        `json:"expression" attribute:"schedule_expression"`
	Disabled   bool          `json:"disabled"`
	Cluster    string        `json:"cluster" text:"name"`
	Role       string        `json:"role" attribute:"role_arn"`
	Settings   model.Service `json:"settings"`
	// Newest is the family's newest active revision, if the target has no revision number.
	Newest int `json:"newest"`
}

// RunningRevision returns the revision that the next run starts. It has no number if the family's newest active revision is unknown.
func (s *Schedule) RunningRevision(scope arn.Scope) arn.Revision {
	revision := optional.Value(s.Settings.Revision)
	return arn.Revision{Scope: scope, Family: revision.Family, Number: cmp.Or(revision.Number, s.Newest)}
}

// Schedules is keyed by link.ScheduleID.String. Fetching a key from FormatSweepKey loads all scheduled tasks of its scope.
// Package ecs prefetches it, because it determines the scopes of a sweep.
var Schedules = live.Register(&live.Loader[Schedule]{
	Fact: model.FactService,
	Calls: []awsclient.Call{
		{Permission: "events:ListRules", Limit: ruleReadLimit}, {Permission: "events:ListTargetsByRule", Limit: ruleReadLimit},
		{Permission: "scheduler:GetSchedule", Limit: &awsclient.Limit{Burst: 50, PerSecond: 50}},
	},
	Snapshot: live.Section[Schedule]{Name: "schedules", Store: storeSchedule},
	Fetch:    fetchSchedules,
})

// Only a sweep calls ListSchedules.
var _ = live.RegisterStep(&live.Step{
	Fact:               model.FactAllServices,
	Calls:              []awsclient.Call{{Permission: "scheduler:ListSchedules", Limit: &awsclient.Limit{Burst: 50, PerSecond: 50}}},
	ListSensitiveNames: listSensitiveFamilies,
})

// GetSchedule returns a prefetched scheduled task.
func GetSchedule(data *live.Data, id link.ScheduleID) unknown.Lookup[Schedule] {
	return Schedules.Cache(data).Get(id.String())
}

// FormatSweepKey returns the key of Schedules whose result is "not found" once scope is completely swept.
func FormatSweepKey(scope arn.Scope) string { return scope.Key("") }

// ListKeys returns the keys of the managed scheduled tasks, and the sweep key of each of sweptScopes.
func ListKeys(data *live.Data, sweptScopes []arn.Scope) []string {
	return slices.AppendSeq(live.MapSlice(sweptScopes, FormatSweepKey), maps.Keys(indexManagingResources(data)))
}

// indexManagingResources maps the key of each existing managed scheduled task to the resources that manage it.
var indexManagingResources = live.Memoize(func(data *live.Data) map[string][]*link.Service {
	managers := map[string][]*link.Service{}
	for _, task := range data.Inventory.Services {
		if task.Schedule != nil && task.Schedule.Exists {
			key := task.Schedule.ID.String()
			managers[key] = append(managers[key], task)
		}
	}
	return managers
})

// ScheduledTask is a Schedule with its ID and the resources that manage it.
type ScheduledTask struct {
	link.ScheduleID
	*Schedule
	ManagingResources []*link.Service
}

// ListScheduledTasks returns the scheduled tasks that were found, in key order.
func ListScheduledTasks(data *live.Data) (tasks []ScheduledTask) {
	for key, lookup := range Schedules.Cache(data).All() {
		if lookup.Value != nil {
			tasks = append(tasks, ScheduledTask{link.ParseScheduleID(key), lookup.Value, indexManagingResources(data)[key]})
		}
	}
	return tasks
}

// ListUnmanagedSchedules returns the scheduled tasks that a sweep found and that no input manages.
func ListUnmanagedSchedules(data *live.Data) (ids []link.ScheduleID) {
	for _, task := range ListScheduledTasks(data) {
		if isAuditedBySweep(data, task.ScheduleID, task.Schedule) {
			ids = append(ids, task.ScheduleID)
		}
	}
	return ids
}

func isAuditedBySweep(data *live.Data, id link.ScheduleID, schedule *Schedule) bool {
	return data.IsSwept(id.Scope) && !data.Inventory.ManagesSchedule(id) &&
		data.Inventory.ServiceFilter.MatchesScheduled(arn.Service{Scope: id.Scope, Cluster: schedule.Cluster, Name: id.Name}, id.ARN())
}

// scheduleFetcher loads the scheduled tasks of one region.
type scheduleFetcher struct {
	*live.Region
	cache   *live.Cache[Schedule]
	isSweep bool
}

func fetchSchedules(r *live.Reader, keys []string, cache *live.Cache[Schedule]) {
	live.ForEachRegion(r, keys, live.ParseKeyScope, func(r *live.Region, keys []string) {
		fetcher := &scheduleFetcher{r, cache, slices.Contains(keys, FormatSweepKey(r.Scope))}
		if fetcher.isSweep && len(r.Inventory.ServiceFilter) == 0 {
			cache.SetValue(FormatSweepKey(r.Scope), nil)
		}
		idsByType := live.GroupBy(live.MapSlice(keys, link.ParseScheduleID), func(id link.ScheduleID) string { return id.Type })
		var ruleCalls sync.WaitGroup
		ruleCalls.Go(func() { fetcher.fetchRules(idsByType[model.ByRule]) })
		fetcher.fetchSchedulerSchedules(idsByType[model.ByScheduler])
		ruleCalls.Wait()
	})
}

// isSweepCandidate reports whether a sweep must read the rule or schedule with this name.
func (f *scheduleFetcher) isSweepCandidate(name string) bool {
	exactIDs := f.Inventory.ServiceFilter.ExactServices()
	return f.isSweep && (exactIDs == nil || slices.ContainsFunc(exactIDs, func(id arn.Service) bool { return id.Name == name }))
}

// recordSchedule records schedule if it is audited. One that a plan destroys is not.
func (f *scheduleFetcher) recordSchedule(id link.ScheduleID, schedule *Schedule) {
	if indexManagingResources(f.Data)[id.String()] != nil || isAuditedBySweep(f.Data, id, schedule) {
		schedule.Settings.Controller, schedule.Settings.Strategy = "ECS", "ROLLING"
		f.cache.SetValue(id.String(), schedule)
	}
}

// emptyResponseError is the action of a call with an empty response, which must not be taken for a deleted schedule.
type emptyResponseError string

func (e emptyResponseError) Error() string { return "the response to " + string(e) + " is empty" }

// recordRemaining records the ids that have no result after a call: as unavailable if it failed, and otherwise as not found.
func (f *scheduleFetcher) recordRemaining(ids []link.ScheduleID, err error) {
	lookup := unknown.NotFound[Schedule]()
	if action, isEmpty := errors.AsType[emptyResponseError](err); isEmpty {
		lookup = f.RecordIncomplete(string(action)).Lookup[Schedule]()
	} else if err != nil && !awsclient.HasErrorCode(err, "ResourceNotFoundException") {
		lookup = f.RecordError(err).Lookup[Schedule]()
	}
	if lookup.IsUnavailable() && f.isSweep {
		f.cache.Set(FormatSweepKey(f.Scope), lookup)
	}
	for _, key := range slices.DeleteFunc(live.MapSlice(ids, link.ScheduleID.String), f.cache.Has) {
		f.cache.Set(key, lookup)
	}
}

func listSensitiveAttributes(data *live.Data, key string) (attributes redact.Attributes) {
	for _, manager := range indexManagingResources(data)[key] {
		attributes = append(attributes, data.Redactor.ServiceAttributes(manager)...)
	}
	return attributes
}

func storeSchedule(data *live.Data, key string, schedule *Schedule) unknown.Lookup[Schedule] {
	if schedule == nil {
		return unknown.NotFound[Schedule]()
	}
	stored, omittedAttributes := redact.OmitSensitive(schedule, listSensitiveAttributes(data, key).Has)
	stored.Settings.UnknownSettings = omittedAttributes
	return unknown.Found(stored)
}

// listSensitiveFamilies returns the family of each scheduled task whose task definition attribute is sensitive.
func listSensitiveFamilies(data *live.Data) (_, families []string) {
	for _, task := range ListScheduledTasks(data) {
		if listSensitiveAttributes(data, task.ScheduleID.String()).Has("task_definition") {
			families = append(families, task.RunningRevision(task.Scope).Family)
		}
	}
	return nil, families
}
