package document

import (
	"cmp"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live/eventbridge"
	"ecsaudit/scanner/model"
)

// addUnmanagedSchedules adds the scheduled tasks that a sweep found. A target has no ARN, so it is named by its rule's ARN, followed by its id if the
// rule has several targets.
func (b *builder) addUnmanagedSchedules() {
	ids, targets := eventbridge.ListUnmanagedSchedules(b.data), map[string]int{}
	for _, id := range ids {
		targets[id.ARN()]++
	}
	for _, id := range ids {
		live := eventbridge.GetSchedule(b.data, id).Value
		name := id.ARN()
		if targets[name] > 1 {
			name += "/" + id.Target
		}
		b.add(&AuditTarget{
			Kind: model.KindScheduledTask, arn: name, Scope: id.Scope, Cluster: live.Cluster, Name: id.Name, Exists: true, schedule: id,
			fill: func(d *documentBuilder) {
				d.Schedule = &model.Schedule{Type: id.Type, Expression: live.Expression, Enabled: !live.Disabled}
				d.fillScheduledRun(live, id.Scope)
			},
		})
	}
}

// fillSchedule sets Schedule for a managed scheduled task, and returns its live revision.
func (d *documentBuilder) fillSchedule() (liveRevision runningRevision) {
	task, declared := d.Service, d.Service.Schedule
	revision := arn.ParseRevision(task.Values.TaskDefinition, task.ID.Scope)
	d.Schedule = &model.Schedule{Type: declared.ID.Type, Expression: declared.Expression, Enabled: !declared.Disabled, FollowsFamily: task.FollowsFamily()}
	if live := d.findLiveSchedule(task); live != nil {
		if liveRevision = d.fillScheduledRun(live, task.ID.Scope); task.SetsRevision() {
			d.Schedule.FollowsFamily = task.FollowsFamily()
		} else {
			revision = liveRevision.revision
		}
		if !declared.Planned {
			d.Schedule.Expression, d.Schedule.Enabled = cmp.Or(live.Expression, declared.Expression), !live.Disabled
		}
	}
	if !d.Schedule.FollowsFamily && !d.inventory.IsOutdated(task) {
		d.Schedule.Deregistered = d.inventory.FindDeregistration(revision)
	}
	return liveRevision
}

func (d *documentBuilder) completeSchedulePlan() {
	task := d.Service
	if task.Schedule.Enables || d.Schedule.Deregistered != nil {
		d.markChanged(false)
	}
	if d.Plan.TargetStatus == model.StatusMissing && d.inventory.RegistersFamily(task.Settings.Revision.Family) {
		d.Plan.TargetStatus = "" // the new revision may get this number
	}
}

func (d *documentBuilder) findLiveSchedule(task *link.Service) *eventbridge.Schedule {
	if !task.Schedule.Exists {
		if task.CurrentValues() != nil {
			d.MarkUnknown("the input does not show where the scheduled task is", model.FactService)
		}
		return nil
	}
	lookup := eventbridge.GetSchedule(d.data, task.Schedule.ID)
	live, reason := lookup.Value, lookup.Detail
	if d.Schedule.Missing = live == nil && (lookup.IsNotFound() || task.IsDeleted); !d.Schedule.Missing {
		d.MarkUnknown(reason, model.FactService)
	}
	return live
}

func (d *documentBuilder) fillScheduledRun(live *eventbridge.Schedule, scope arn.Scope) runningRevision {
	liveRevision, reason := runningRevision{revision: live.RunningRevision(scope)}, ""
	d.Running.Service, d.Schedule.FollowsFamily = new(live.Settings), live.Settings.Revision != nil && live.Settings.Revision.Number == 0
	d.Running.Definition, liveRevision.contents, reason = d.describeRegistered(liveRevision.revision)
	d.MarkUnknown(reason, model.FactRunningDefinition)
	return liveRevision
}
