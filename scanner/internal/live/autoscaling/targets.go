// Package autoscaling loads the scalable targets of ECS services from Application Auto Scaling.
package autoscaling

import (
	"cmp"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/model"
)

const maxTargetsPerCall = 50

// AWS publishes no limit. A throttled call is retried with backoff.
var describeTargetsCalls = []awsclient.Call{{Permission: "application-autoscaling:DescribeScalableTargets", Limit: &awsclient.Limit{Burst: 40, PerSecond: 10}}}

// This loader holds whether each service has a scalable target. The built-in rules need that only if its desired
// count differs from the declared one, and no input has its target.
var _ = live.Register(&live.Loader[bool]{
	Fact: model.FactAutoscaling, Implies: []model.Fact{model.FactService}, Required: true, After: []*live.Step{&ecs.Services.Step}, Calls: describeTargetsCalls,
	Snapshot: live.Section[bool]{Name: "autoscaling"},
	Fetch:    fetchTargets(func(bounds *model.Scaling) *bool { return new(bounds != nil) }),
	Prefetch: func(r *live.Reader, cache *live.Cache[bool]) {
		var keys []string
		for _, service := range ecs.ListAuditedServices(r.Data) {
			if r.Recording || r.UnconditionalNeeds[model.FactAutoscaling] || slices.ContainsFunc(service.ManagingResources, func(manager *link.Service) bool {
				return hasCountDrift(manager, service.Settings.DesiredCount) && manager.SetsDesiredCount() && r.Inventory.IsAutoscaled(service.ID) == nil
			}) {
				keys = append(keys, service.Key())
			}
		}
		cache.Fetch(keys...)
	},
	PopulateFrom: populateAutoscaled,
})

// This loader holds the bounds of each service's scalable target. No built-in rule needs them.
var _ = live.Register(&live.Loader[model.Scaling]{
	Fact: model.FactScaling, Implies: []model.Fact{model.FactService}, Required: true, After: []*live.Step{&ecs.Services.Step}, Calls: describeTargetsCalls,
	Snapshot: live.Section[model.Scaling]{Name: "scaling", IsPublic: func(data *live.Data, key string) bool {
		_, isPlanned, reason := data.Inventory.FindScalingBounds(arn.ParseServiceKey(key))
		return !isPlanned || reason == "" // a sensitive bound has a reason
	}},
	Fetch:        fetchTargets(func(bounds *model.Scaling) *model.Scaling { return bounds }),
	Prefetch:     ecs.PrefetchAudited[model.Scaling],
	PopulateFrom: populateBounds,
})

func populateAutoscaled(builder *live.DocumentBuilder, cache *live.Cache[bool]) {
	serviceReason := builder.Unknown[model.FactAutoscaling]
	delete(builder.Unknown, model.FactAutoscaling)
	service, isUnconditional := builder.Service, builder.Data.UnconditionalNeeds[model.FactAutoscaling]
	current := cmp.Or(builder.Running.Service, optional.Value(builder.Plan).Before, builder.Declared.Service)
	if builder.Kind != model.KindService || !isUnconditional && (!builder.ID.IsKnown() || service == nil || !hasCountDrift(service, current.DesiredCount)) {
		return
	}
	builder.Autoscaled = builder.Data.Inventory.IsAutoscaled(builder.ID)
	if builder.Autoscaled == nil && (isUnconditional || service.SetsDesiredCount()) {
		builder.MarkUnknown(serviceReason, model.FactAutoscaling)
		if builder.HasActiveService() {
			builder.Autoscaled = cache.Require(builder, builder.ID.String())
		}
	}
}

func populateBounds(builder *live.DocumentBuilder, cache *live.Cache[model.Scaling]) {
	id, serviceReason := builder.ID, builder.Unknown[model.FactScaling]
	delete(builder.Unknown, model.FactScaling)
	if builder.Kind != model.KindService || !builder.Data.Needs[model.FactScaling] {
		return
	}
	if builder.Service != nil && builder.Service.Action.Creates() {
		id = builder.Service.Planned
	}
	declared, isPlanned, declaredReason := builder.Data.Inventory.FindScalingBounds(id)
	switch lookup := cache.Get(id.String()); {
	case !isPlanned && !lookup.IsUnavailable():
		builder.Scaling = lookup.Value
	case isPlanned || declared != nil:
		builder.Scaling = declared
		builder.MarkUnknown(declaredReason, model.FactScaling)
	case id.Cluster == "" || id.Name == "":
		builder.MarkUnknown("its name or its cluster is unknown until the apply", model.FactScaling)
	case builder.HasActiveService():
		builder.MarkUnknown(lookup.Detail, model.FactScaling)
	default:
		builder.MarkUnknown(serviceReason, model.FactScaling)
	}
}

func hasCountDrift(service *link.Service, currentCount *int) bool {
	declaredCount := service.Settings.DesiredCount
	return (declaredCount == nil) != (currentCount == nil) || optional.Value(declaredCount) != optional.Value(currentCount)
}

// fetchTargets returns a Fetch function that stores the result of convert, which gets nil for a service without a target.
func fetchTargets[T any](convert func(*model.Scaling) *T) live.FetchFunc[T] {
	return ecs.FetchForServices(func(r *live.Region, services []*ecs.AuditedService, cache *live.Cache[T]) {
		live.ForEachBatch(services, maxTargetsPerCall, func(services []*ecs.AuditedService) {
			bounds, err := describeTargets(r, live.MapSlice(services, func(service *ecs.AuditedService) string { return service.ID.ScalingID() }))
			for _, service := range services {
				cache.RecordResult(r, live.ParseKeyName(service.Key()), convert(bounds[service.ID.ScalingID()]), err)
			}
		})
	})
}

func describeTargets(r *live.Region, resourceIDs []string) (map[string]*model.Scaling, error) {
	input := &sdk.DescribeScalableTargetsInput{ServiceNamespace: types.ServiceNamespaceEcs, ResourceIds: resourceIDs}
	bounds := map[string]*model.Scaling{}
	err := live.ForEachPage(r.Context, sdk.NewDescribeScalableTargetsPaginator(r.Client(sdk.NewFromConfig), input), func(page *sdk.DescribeScalableTargetsOutput) {
		for _, target := range page.ScalableTargets {
			bounds[optional.Value(target.ResourceId)] = &model.Scaling{Minimum: int(optional.Value(target.MinCapacity)), Maximum: int(optional.Value(target.MaxCapacity))}
		}
	})
	return bounds, err
}
