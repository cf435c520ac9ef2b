package ecs

import (
	"cmp"
	"math"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const stackTag = "aws:cloudformation:stack-name"

func convertService(described *types.Service, withTags, withAllEvents bool) *Service {
	service := &Service{ARN: optional.Value(described.ServiceArn), Settings: convertSettings(described), Health: convertHealth(described)}
	if withTags {
		service.Settings.Tags = convertTags(described.Tags)
		service.Health.Stack = (*service.Settings.Tags)[stackTag]
	}
	if withAllEvents {
		service.Health.AllEvents = live.MapSlice(described.Events, convertEvent)
	}
	return service
}

func convertSettings(described *types.Service) model.Service {
	deployment := optional.Value(described.DeploymentConfiguration)
	breaker, alarms := optional.Value(deployment.DeploymentCircuitBreaker), optional.Value(deployment.Alarms)
	settings := model.Service{
		Controller:      string(cmp.Or(optional.Value(described.DeploymentController).Type, types.DeploymentControllerTypeEcs)),
		Strategy:        string(cmp.Or(deployment.Strategy, types.DeploymentStrategyRolling)),
		Daemon:          described.SchedulingStrategy == types.SchedulingStrategyDaemon,
		Revision:        parseRevision(described.TaskDefinition),
		DesiredCount:    new(int(described.DesiredCount)),
		LaunchType:      string(described.LaunchType),
		PlatformVersion: optional.Value(described.PlatformVersion),
		Capacity:        new([]model.CapacityStrategyItem),
		Network:         convertNetwork(described.NetworkConfiguration),
		Exec:            new(described.EnableExecuteCommand),
		MinimumPercent:  convertInt(deployment.MinimumHealthyPercent),
		MaximumPercent:  convertInt(deployment.MaximumPercent),
		GracePeriod:     int(optional.Value(described.HealthCheckGracePeriodSeconds)),
		LoadBalancers:   convertAttachments(described.LoadBalancers),
	}
	if described.DeploymentConfiguration != nil {
		settings.CircuitBreaker = &model.RollbackConfig{Enabled: breaker.Enable, Rollback: breaker.Rollback}
		settings.Alarms = &model.RollbackConfig{Enabled: alarms.Enable, Rollback: alarms.Rollback}
	}
	for _, item := range described.CapacityProviderStrategy {
		*settings.Capacity = append(*settings.Capacity,
			model.CapacityStrategyItem{Provider: arn.ParseName(optional.Value(item.CapacityProvider)), Weight: int(item.Weight), Base: int(item.Base)})
	}
	for _, taskSet := range described.TaskSets {
		settings.TaskSets = append(settings.TaskSets, model.TaskSet{
			Status:        optional.Value(taskSet.Status),
			Revision:      parseRevision(taskSet.TaskDefinition),
			LoadBalancers: convertAttachments(taskSet.LoadBalancers),
			PublicIP:      optional.Value(optional.Value(convertNetwork(taskSet.NetworkConfiguration)).PublicIP),
			Stabilizing:   taskSet.StabilityStatus == types.StabilityStatusStabilizing,
			CreatedAt:     live.ToUnixSeconds(taskSet.CreatedAt),
			UpdatedAt:     live.ToUnixSeconds(taskSet.UpdatedAt),
			Scale:         convertScale(taskSet.Scale),
			RunningCount:  new(int(taskSet.RunningCount)),
		})
	}
	return settings
}

func convertHealth(described *types.Service) model.Health {
	configuration := optional.Value(described.DeploymentConfiguration)
	health := model.Health{
		Status:                 optional.Value(described.Status),
		RunningCount:           new(int(described.RunningCount)),
		CreatedAt:              live.ToUnixSeconds(described.CreatedAt),
		Events:                 listFailureEvents(described.Events),
		SteadyAt:               findLastSteadyState(described.Events),
		ActivityStartedAt:      findActivityStart(described.Events),
		EventsSinceSteadyState: listUnsteadyEvents(described.Events),
		FailureEvents:          listProblemEvents(described.Events),
		BakeMinutes:            sumBakeMinutes(configuration),
		OwnedByECS:             described.ResourceManagementType == types.ResourceManagementTypeEcs,
		HasPauseHook: slices.ContainsFunc(configuration.LifecycleHooks, func(hook types.DeploymentLifecycleHook) bool {
			return hook.TargetType == types.DeploymentLifecycleHookTargetTypePause
		}),
	}
	for _, deployment := range described.Deployments {
		if optional.Value(deployment.Status) == "INACTIVE" {
			continue
		}
		health.Deployments = append(health.Deployments, model.Deployment{
			Primary:      optional.Value(deployment.Status) == "PRIMARY",
			Revision:     optional.Value(parseRevision(deployment.TaskDefinition)),
			State:        string(deployment.RolloutState),
			Reason:       optional.Value(deployment.RolloutStateReason),
			CreatedAt:    live.ToUnixSeconds(deployment.CreatedAt),
			UpdatedAt:    live.ToUnixSeconds(deployment.UpdatedAt),
			RunningCount: new(int(deployment.RunningCount)),
			FailedTasks:  int(deployment.FailedTasks),
		})
	}
	return health
}

// sumBakeMinutes returns the total bake time of a deployment, with a typical value for each that is not configured.
func sumBakeMinutes(configuration types.DeploymentConfiguration) int {
	getMinutes := func(configured *int32, defaultMinutes int32) int { return int(*cmp.Or(configured, &defaultMinutes)) }
	switch configuration.Strategy {
	case types.DeploymentStrategyBlueGreen:
		return getMinutes(configuration.BakeTimeInMinutes, 15)
	case types.DeploymentStrategyCanary:
		return getMinutes(configuration.BakeTimeInMinutes, 15) + getMinutes(optional.Value(configuration.CanaryConfiguration).CanaryBakeTimeInMinutes, 10)
	case types.DeploymentStrategyLinear:
		linear := optional.Value(configuration.LinearConfiguration)
		stepCount := int(math.Ceil(100 / cmp.Or(optional.Value(linear.StepPercent), 10)))
		return getMinutes(configuration.BakeTimeInMinutes, 15) + stepCount*getMinutes(linear.StepBakeTimeInMinutes, 6)
	}
	return getMinutes(configuration.BakeTimeInMinutes, 0)
}

func convertScale(scale *types.Scale) *int {
	if scale == nil {
		return nil
	}
	return new(int(math.Ceil(scale.Value)))
}

func parseRevision(definition *string) *model.Revision {
	return model.NewRevision(arn.ParseRevision(optional.Value(definition), arn.Scope{}))
}

func convertNetwork(configuration *types.NetworkConfiguration) *model.Network {
	vpc := optional.Value(configuration).AwsvpcConfiguration
	if vpc == nil {
		return nil
	}
	return model.NewNetwork(vpc.Subnets, vpc.SecurityGroups, vpc.AssignPublicIp == types.AssignPublicIpEnabled)
}

func convertAttachments(balancers []types.LoadBalancer) []model.Attachment {
	var attachments []model.Attachment
	for _, balancer := range balancers {
		attachments = append(attachments, model.Attachment{
			Group:     model.FormatGroupName(optional.Value(balancer.TargetGroupArn), optional.Value(balancer.LoadBalancerName)),
			Alternate: optional.Value(optional.Value(balancer.AdvancedConfiguration).AlternateTargetGroupArn),
			Container: optional.Value(balancer.ContainerName),
			Port:      int(optional.Value(balancer.ContainerPort)),
		})
	}
	return model.SortAttachments(attachments)
}

func convertInt(number *int32) *int {
	if number == nil {
		return nil
	}
	return new(int(*number))
}
