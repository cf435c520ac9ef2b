package eventbridge

import (
	"maps"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// fetchRules loads the rule targets in ids. A sweep adds the default bus, the only one that can have scheduled rules.
func (f *scheduleFetcher) fetchRules(ids []link.ScheduleID) {
	idsByBus := live.GroupBy(ids, func(id link.ScheduleID) string { return id.Group })
	buses := slices.Collect(maps.Keys(idsByBus))
	if f.isSweep {
		buses = distinct.Sorted(append(buses, resource.ParseGroupName("")))
	}
	for _, bus := range buses {
		client := sdk.NewFromConfig(f.Config())
		idsByRule := live.GroupBy(idsByBus[bus], func(id link.ScheduleID) string { return id.Name })
		rules, err := f.listRules(client, bus)
		live.ForEach(rules, func(rule types.Rule) {
			if ruleIDs := idsByRule[optional.Value(rule.Name)]; ruleIDs != nil || rule.ManagedBy == nil && f.isSweepCandidate(optional.Value(rule.Name)) {
				f.recordRemaining(ruleIDs, f.fetchTargets(client, bus, rule))
			}
		})
		f.recordRemaining(idsByBus[bus], err)
	}
}

func (f *scheduleFetcher) listRules(client *sdk.Client, bus string) (rules []types.Rule, err error) {
	input := &sdk.ListRulesInput{EventBusName: &bus, Limit: new(int32(maxPageSize))}
	for {
		page, err := client.ListRules(f.Context, input)
		if err != nil {
			return nil, err
		}
		if page.Rules == nil {
			return nil, emptyResponseError("events:ListRules")
		}
		if rules, input.NextToken = append(rules, page.Rules...), page.NextToken; optional.Value(page.NextToken) == "" {
			return rules, nil
		}
	}
}

// fetchTargets reads one page, because a rule has at most five targets.
func (f *scheduleFetcher) fetchTargets(client *sdk.Client, bus string, rule types.Rule) error {
	output, err := client.ListTargetsByRule(f.Context, &sdk.ListTargetsByRuleInput{Rule: rule.Name, EventBusName: &bus, Limit: new(int32(maxPageSize))})
	if err != nil {
		return err
	}
	if output.Targets == nil {
		return emptyResponseError("events:ListTargetsByRule")
	}
	for _, target := range output.Targets {
		if target.EcsParameters == nil {
			continue
		}
		id := link.ScheduleID{Scope: f.Scope, Type: model.ByRule, Name: optional.Value(rule.Name), Target: optional.Value(target.Id), Group: bus}
		f.recordSchedule(id, &Schedule{
			Expression: optional.Value(rule.ScheduleExpression), Disabled: rule.State == types.RuleStateDisabled,
			Cluster: arn.ParseName(optional.Value(target.Arn)), Role: optional.Value(target.RoleArn), Settings: convertTarget(target.EcsParameters),
		})
	}
	return nil
}

func convertTarget(task *types.EcsParameters) model.Service {
	settings := model.Service{
		Revision:   model.NewRevision(arn.ParseRevision(optional.Value(task.TaskDefinitionArn), arn.Scope{})),
		LaunchType: string(task.LaunchType), PlatformVersion: optional.Value(task.PlatformVersion),
		Exec: &task.EnableExecuteCommand, Capacity: new([]model.CapacityStrategyItem),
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
