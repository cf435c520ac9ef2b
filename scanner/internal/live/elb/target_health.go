package elb

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/model"
)

var describeTargetHealthCall = awsclient.Call{Permission: "elasticloadbalancing:DescribeTargetHealth", Limit: readLimit}

// This loader holds the health of each service's targets. That takes one call for each group, so it is omitted if eventsProveTargetsHealthy.
var _ = live.Register(&live.Loader[[]model.TargetHealth]{
	Fact: model.FactTargetHealth, Implies: []model.Fact{model.FactService}, Background: true, After: []*live.Step{ecs.QuotedRevisionPrefetch},
	Calls:        []awsclient.Call{describeTargetHealthCall, {Permission: "elasticloadbalancing:DescribeInstanceHealth", Limit: readLimit}},
	Snapshot:     live.Section[[]model.TargetHealth]{Name: "target_health", Store: ecs.StoreRedacted[[]model.TargetHealth]},
	Fetch:        ecs.FetchByService(fetchTargetHealth),
	Prefetch:     ecs.PrefetchAudited[[]model.TargetHealth],
	PopulateFrom: populateTargetHealth,
})

// TargetCounts maps Scope.Key(ARN) of a target group to the number of its targets that are not draining.
var TargetCounts = live.Register(&live.Loader[int]{
	Fact: model.FactRoutes, Calls: []awsclient.Call{describeTargetHealthCall},
	Snapshot: live.Section[int]{Name: "targets"},
	Fetch: live.FetchByName(func(r *live.Region, groupARN string) (*int, error) {
		targets, err := describeTargets(r, groupARN)
		return new(len(slices.DeleteFunc(targets, func(target model.TargetHealth) bool { return strings.HasSuffix(target.State, "draining") }))), err
	}, groupNotFound),
})

// populateTargetHealth marks the fact as unknown if it was omitted during the grace period, as older snapshots did.
func populateTargetHealth(builder *live.DocumentBuilder, cache *live.Cache[[]model.TargetHealth]) {
	if !builder.HasActiveService() {
		return
	}
	key := builder.ID.String()
	builder.Health.Targets = optional.Value(cache.Require(builder, key))
	isInGracePeriod := func(deployment model.Deployment) bool {
		return builder.Data.ReadAt-deployment.CreatedAt < int64(builder.Running.Service.GracePeriod)
	}
	if cache.Get(key).IsNotFound() && len(builder.Running.Service.Groups()) > 0 && slices.ContainsFunc(builder.Health.Deployments, isInGracePeriod) {
		builder.MarkUnknown(live.NotRecorded.Detail, model.FactTargetHealth)
	}
}

// eventsProveTargetsHealthy reports whether an unhealthy target is ruled out. After a task's grace period, ECS replaces
// it when its target is unhealthy, and writes an event. So a service with no such event for an hour after the end of
// its last grace period has no unhealthy target.
func eventsProveTargetsHealthy(data *live.Data, service *ecs.AuditedService) bool {
	health := service.Health
	return service.IsIdleFor(int64(service.Settings.GracePeriod)+ecs.StoppedTaskRetention, data.ReadAt) &&
		!slices.ContainsFunc(health.EventsSinceSteadyState, func(event model.Event) bool { return !strings.Contains(event.Message, "deployment completed") }) &&
		!slices.ContainsFunc(health.Deployments, func(deployment model.Deployment) bool {
			return deployment.State != "" && deployment.State != "COMPLETED"
		}) &&
		!slices.ContainsFunc(ecs.GetStoppedTasks(data, service.ID), func(task model.Task) bool { return strings.Contains(task.Reason, "health checks") })
}

// fetchTargetHealth returns one row for each distinct state in each of the service's groups.
func fetchTargetHealth(r *live.Region, service *ecs.AuditedService) unknown.Lookup[[]model.TargetHealth] {
	groups := distinct.Sorted(service.Settings.Groups())
	if len(groups) == 0 || eventsProveTargetsHealthy(r.Data, service) && !r.Timeline {
		return unknown.NotFound[[]model.TargetHealth]()
	}
	counts := map[model.TargetHealth]int{}
	for _, group := range groups {
		describe := describeTargets
		if model.ParseClassicName(group) != "" {
			describe = describeClassicInstances
		}
		targets, err := describe(r, group)
		if err != nil && !awsclient.HasErrorCode(err, groupNotFound, balancerNotFound) {
			return r.RecordError(err).Lookup[[]model.TargetHealth]()
		}
		for _, target := range targets {
			counts[target]++
		}
	}
	rows := slices.SortedFunc(maps.Keys(counts), func(a, b model.TargetHealth) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(counts[b], counts[a]), cmp.Compare(a.State+a.Reason+a.Description, b.State+b.Reason+b.Description))
	})
	for i, row := range rows {
		rows[i].Count = new(counts[row])
	}
	return unknown.Found(&rows)
}

func describeTargets(r *live.Region, group string) (targets []model.TargetHealth, err error) {
	output, err := r.Client(sdk.NewFromConfig).DescribeTargetHealth(r.Context, &sdk.DescribeTargetHealthInput{TargetGroupArn: &group})
	for _, target := range optional.Value(output).TargetHealthDescriptions {
		health := optional.Value(target.TargetHealth)
		targets = append(targets, model.TargetHealth{Group: group, State: string(health.State), Reason: string(health.Reason), Description: optional.Value(health.Description)})
	}
	return targets, err
}

// describeClassicInstances maps a Classic Load Balancer's instance states to target states. OutOfService also covers
// registration and deregistration, so only the description identifies a failed health check.
func describeClassicInstances(r *live.Region, group string) (targets []model.TargetHealth, err error) {
	input := &classic.DescribeInstanceHealthInput{LoadBalancerName: new(model.ParseClassicName(group))}
	output, err := classic.NewFromConfig(r.Config()).DescribeInstanceHealth(r.Context, input)
	for _, instance := range optional.Value(output).InstanceStates {
		target := model.TargetHealth{Group: group, State: "unavailable", Description: optional.Value(instance.Description)}
		if optional.Value(instance.State) == "InService" {
			target.State, target.Description = "healthy", ""
		} else if strings.HasPrefix(target.Description, "Instance has failed") {
			target.State, target.Reason = "unhealthy", "Target.FailedHealthChecks"
		}
		targets = append(targets, target)
	}
	return targets, err
}
