package eventbridge

import (
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/scheduler"
	"github.com/aws/aws-sdk-go-v2/service/scheduler/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

// fetchSchedulerSchedules loads ids. A sweep adds the schedules of every group whose target is an ECS cluster.
func (f *scheduleFetcher) fetchSchedulerSchedules(ids []link.ScheduleID) {
	if len(ids) == 0 && !f.isSweep {
		return
	}
	client := f.Client(sdk.NewFromConfig)
	if f.isSweep {
		ids = slices.Concat(ids, f.listSchedules(client))
	}
	live.ForEach(ids, func(id link.ScheduleID) {
		output, err := client.GetSchedule(f.Context, &sdk.GetScheduleInput{Name: &id.Name, GroupName: &id.Group})
		switch {
		case err != nil:
		case output.Target == nil:
			err = emptyResponseError("scheduler:GetSchedule")
		case output.Target.EcsParameters != nil:
			f.recordSchedule(id, &Schedule{
				Expression: optional.Value(output.ScheduleExpression), Disabled: output.State == types.ScheduleStateDisabled || hasExpired(output, f.ReadAt),
				Cluster: arn.ParseName(optional.Value(output.Target.Arn)), Role: optional.Value(output.Target.RoleArn), Settings: convertSchedule(output.Target.EcsParameters),
			})
		}
		f.recordRemaining([]link.ScheduleID{id}, err)
	})
}

// listSchedules returns the unmanaged schedules that a sweep must read.
func (f *scheduleFetcher) listSchedules(client *sdk.Client) (ids []link.ScheduleID) {
	paginator := sdk.NewListSchedulesPaginator(client, &sdk.ListSchedulesInput{MaxResults: new(int32(maxPageSize))})
	f.recordRemaining(nil, live.ForEachPage(f.Context, paginator, func(page *sdk.ListSchedulesOutput) {
		if page.Schedules == nil {
			f.RecordIncomplete("scheduler:ListSchedules")
		}
		for _, summary := range page.Schedules {
			id := link.ScheduleID{Scope: f.Scope, Type: model.ByScheduler, Name: optional.Value(summary.Name), Group: optional.Value(summary.GroupName)}
			if strings.HasPrefix(optional.Value(optional.Value(summary.Target).Arn), f.Scope.FormatECSARN("cluster/")) && !f.Inventory.ManagesSchedule(id) && f.isSweepCandidate(id.Name) {
				ids = append(ids, id)
			}
		}
	}))
	return ids
}

// hasExpired reports whether schedule will never run after now. A margin of one day covers the time zone of a one-time schedule.
func hasExpired(schedule *sdk.GetScheduleOutput, now int64) bool {
	runAt, err := time.Parse("at(2006-01-02T15:04:05)", optional.Value(schedule.ScheduleExpression))
	if err == nil {
		return runAt.AddDate(0, 0, 1).Unix() < now
	}
	return schedule.EndDate != nil && schedule.EndDate.Unix() < now
}

func convertSchedule(task *types.EcsParameters) model.Service {
	settings := model.Service{
		Revision:   model.NewRevision(arn.ParseRevision(optional.Value(task.TaskDefinitionArn), arn.Scope{})),
		LaunchType: string(task.LaunchType), PlatformVersion: optional.Value(task.PlatformVersion),
		Exec: new(optional.Value(task.EnableExecuteCommand)), Capacity: new([]model.CapacityStrategyItem),
	}
	if network := optional.Value(task.NetworkConfiguration).AwsvpcConfiguration; network != nil {
		settings.Network = model.NewNetwork(network.Subnets, network.SecurityGroups, network.AssignPublicIp == types.AssignPublicIpEnabled)
	}
	for _, item := range task.CapacityProviderStrategy {
		*settings.Capacity = append(*settings.Capacity,
			model.CapacityStrategyItem{Provider: arn.ParseName(optional.Value(item.CapacityProvider)), Weight: int(item.Weight), Base: int(item.Base)})
	}
	return settings
}
