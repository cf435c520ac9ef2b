package ecs

import (
	"maps"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/eventbridge"
	"ecsaudit/scanner/model"
)

// schedulePrefetch loads the managed scheduled tasks, and sweeps the scopes in which the services were listed.
var schedulePrefetch = live.RegisterStep(&live.Step{
	Fact: model.FactService, After: []*live.Step{&serviceListLoader.Step},
	Run: func(r *live.Reader) {
		eventbridge.Schedules.Cache(r.Data).Fetch(eventbridge.ListKeys(r.Data, listSweptScopes(r.Data))...)
	},
})

// The launch check of a scheduled task has no calls of its own: it uses the loaders of roles and clusters.
var _ = live.RegisterStep(&live.Step{Fact: model.FactLaunch, Implies: []model.Fact{model.FactStartup}})

// ListIncompleteScheduleScopes maps each scope in which a sweep may have missed scheduled tasks to the reason.
func ListIncompleteScheduleScopes(data *live.Data) map[arn.Scope]string {
	reasons, cache := map[arn.Scope]string{}, eventbridge.Schedules.Cache(data)
	for _, scope := range listSweptScopes(data) {
		key := eventbridge.FormatSweepKey(scope)
		if lookup := cache.Get(key); lookup.IsUnavailable() && (cache.Has(key) || len(data.Inventory.ServiceFilter) == 0) {
			reasons[scope] = lookup.Detail
		}
	}
	return reasons
}

// lacksSchedules reports whether a snapshot omits a requested scheduled task.
func lacksSchedules(data *live.Data) bool {
	var scopes []arn.Scope
	if len(data.Inventory.ServiceFilter) == 0 {
		scopes = listSweptScopes(data)
	}
	return data.Needs[model.FactService] &&
		slices.ContainsFunc(eventbridge.ListKeys(data, scopes), func(key string) bool { return !eventbridge.Schedules.Cache(data).Has(key) })
}

// resolveScheduledFamilies sets Schedule.Newest for each scheduled task that names a family without a revision number.
func resolveScheduledFamilies(r *live.Reader, cache *live.Cache[Definition]) {
	tasksByRevision := live.GroupBy(eventbridge.ListScheduledTasks(r.Data), func(task eventbridge.ScheduledTask) arn.Revision { return task.RunningRevision(task.Scope) })
	families := slices.DeleteFunc(slices.Collect(maps.Keys(tasksByRevision)), func(revision arn.Revision) bool { return revision.Number > 0 })
	live.ForEach(families, func(family arn.Revision) {
		lookup, newest := describeDefinition(r.Region(family.Scope), family.Name()), family
		newest.Number = optional.Value(lookup.Value).number
		cache.Set(newest.String(), lookup)
		for _, task := range tasksByRevision[family] {
			task.Newest = newest.Number
		}
	})
}
