package resource

import (
	"cmp"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/model"
)

// Settings converts the attributes to the model that live services also use. It omits the attributes in unknown, and those that the provider version
// lacks.
func (s *Service) Settings(unknown Paths) *model.Service {
	settings := &model.Service{
		Controller:         cmp.Or(s.Controller.First().Type, "ECS"),
		Strategy:           cmp.Or(s.Deployment.First().Strategy, "ROLLING"),
		Daemon:             s.SchedulingStrategy == "DAEMON",
		Revision:           model.NewRevision(arn.ParseRevision(s.TaskDefinition, arn.Scope{})),
		DesiredCount:       s.DesiredCount.OptionalInt(),
		LaunchType:         s.LaunchType,
		PlatformVersion:    s.PlatformVersion,
		Exec:               s.Exec.OptionalBool(),
		MinimumPercent:     s.MinimumPercent.OptionalInt(),
		MaximumPercent:     s.MaximumPercent.OptionalInt(),
		GracePeriod:        s.GracePeriod.Int(),
		WaitForSteadyState: new(s.WaitForSteadyState.IsTrue()),
		LoadBalancers:      ConvertAttachments(s.LoadBalancers),
		Tags:               s.EffectiveTags(unknown),
	}
	if !unknown.Contains("deployment_circuit_breaker") {
		settings.CircuitBreaker = convertRollbackConfig(s.CircuitBreaker)
	}
	if s.Alarms.First().Enable != "" || !unknown.Contains("alarms") {
		settings.Alarms = convertRollbackConfig(s.Alarms)
	}
	if network := s.Network.First(); len(s.Network) > 0 || unknown.Contains("network_configuration") {
		settings.Network = model.NewNetwork(network.Subnets, network.SecurityGroups, network.PublicIP.IsTrue())
		if network.PublicIP == "" && unknown.Contains("network_configuration") {
			settings.Network.PublicIP = nil
		}
	}
	if s.Capacity != nil && !unknown.Contains("capacity_provider_strategy") {
		settings.Capacity = new([]model.CapacityStrategyItem)
		for _, item := range s.Capacity {
			*settings.Capacity = append(*settings.Capacity,
				model.CapacityStrategyItem{Provider: arn.ParseName(item.Provider), Weight: item.Weight.Int(), Base: item.Base.Int()})
		}
	}
	return settings
}

func convertRollbackConfig(blocks Blocks[RollbackConfig]) *model.RollbackConfig {
	if blocks == nil {
		return nil
	}
	return &model.RollbackConfig{Enabled: blocks.First().Enable.IsTrue(), Rollback: blocks.First().Rollback.IsTrue()}
}

// ConvertAttachments converts load_balancer blocks.
func ConvertAttachments(blocks []LoadBalancer) []model.Attachment {
	var attachments []model.Attachment
	for _, block := range blocks {
		attachments = append(attachments, model.Attachment{
			Group: model.FormatGroupName(block.TargetGroupARN, block.ClassicName), Alternate: block.Advanced.First().AlternateARN,
			Container: block.ContainerName, Port: block.ContainerPort.Int(),
		})
	}
	return model.SortAttachments(attachments)
}

// EffectiveTags returns the tags merged with the provider's default tags, or nil if they are unknown. A plan marks tags_all as unknown if there are no
// tags, and if some values are unknown.
func (t Tagged) EffectiveTags(unknown Paths) *model.Tags {
	if unknown.Contains("tags") {
		return nil
	}
	tags := &model.Tags{}
	for _, tagMap := range []map[string]Scalar{t.Tags, t.TagsAll} {
		for key, value := range tagMap {
			(*tags)[key] = string(value)
		}
	}
	return tags
}

// Describe converts the attributes to the model that live clusters also use.
func (c *Cluster) Describe(unknown Paths) *model.Cluster {
	cluster := &model.Cluster{Tags: c.EffectiveTags(unknown)}
	for _, setting := range c.Settings {
		if setting.Name == "containerInsights" {
			cluster.ContainerInsights = setting.Value
		}
	}
	for _, exec := range c.Configuration.First().Exec {
		cluster.Exec = &model.ExecConfiguration{
			Logging:     cmp.Or(exec.Logging, "DEFAULT"),
			CustomerKey: exec.KeyID != "" || unknown.Contains("configuration.0.execute_command_configuration.0.kms_key_id"),
		}
	}
	return cluster
}

// Describe converts the attributes to the model that live repositories also use.
func (r *Repository) Describe() *model.Mutability {
	if r.Mutability == "" {
		return nil
	}
	mutability := &model.Mutability{Setting: r.Mutability}
	for _, exclusion := range r.Exclusions {
		mutability.Exclusions = append(mutability.Exclusions, exclusion.Filter)
	}
	return mutability
}

// ListTargetGroups lists the ARNs of the target groups that the listener forwards to.
func (l *Listener) ListTargetGroups() []string {
	var arns []string
	for _, actions := range []Blocks[ListenerAction]{l.Actions, l.DefaultActions} {
		for _, action := range actions {
			arns = append(arns, action.TargetGroupARN)
			for _, group := range action.Forward.First().TargetGroups {
				arns = append(arns, group.ARN)
			}
		}
	}
	return arns
}
