package summary

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/result"
)

// relatedTypes are the ECS resource types that are not workloads.
var relatedTypes = resource.RegisterRaw(
	"aws_ecs_cluster", "aws_ecs_cluster_capacity_providers", "aws_ecs_capacity_provider", "aws_ecs_task_definition", "aws_ecs_task_set",
	"aws_ecs_account_setting_default", "aws_ecs_tag", "aws_appautoscaling_target",
)

var reportActionByPlanAction = map[resource.Action]result.Action{
	resource.Create: result.Create, resource.Update: result.Update, resource.Replace: result.Replace,
	resource.Delete: result.Destroy,
}

// listRemovedWorkloads lists the workloads that plans destroy or forget, and do not create under another address.
func (l *changeLister) listRemovedWorkloads() (changes []*result.Change) {
	recreated := map[instanceKey]bool{}
	for _, service := range l.Inventory.Services {
		recreated[instanceKey{service.Input, service.DestroyedAs}] = true
	}
	for _, input := range l.Inventory.Inputs {
		for _, workload := range resource.Services.List(input.Stack) {
			before := workload.Before
			if workload.Values != nil || before == nil || !workload.Action.Changes() && workload.Action != resource.Forget || recreated[instanceKey{input, workload.Address}] {
				continue
			}
			scope := arn.ParseScope(before.ID, before.Cluster)
			if !l.Inventory.ServiceFilter.Matches(arn.Service{Scope: scope, Cluster: arn.ParseName(before.Cluster), Name: before.Name}, workload.Address) {
				continue
			}
			maskName := func(attribute, name string) string {
				if workload.Sensitive.Contains(attribute) {
					return ""
				}
				return l.Redactor.Mask(name)
			}
			change := &result.Change{
				Resource: workload.Address, Name: cmp.Or(maskName("name", before.Name), workload.Address), Kind: resource.FindWorkloadKind(workload.Type).Document,
				Cluster: maskName("cluster", arn.ParseName(before.Cluster)), Account: scope.Account, Region: scope.Region, Input: input.Name,
				Action: result.Destroy,
			}
			switch {
			case workload.Action == resource.Forget:
				change.Action, change.Notes = result.Forget, []string{"It keeps running, and Terraform no longer manages it."}
			case workload.CreatesFirst:
				change.Notes = []string{"This is the old copy that an earlier replacement left."}
			}
			changes = append(changes, change)
		}
	}
	return changes
}

// listUnusedDefinitions lists the new revisions that no workload in the inputs refers to, such as that of a one-off task.
func (l *changeLister) listUnusedDefinitions() (changes []result.Change) {
	for _, definition := range l.Inventory.Definitions {
		if definition.Used || !definition.Action.Creates() {
			continue
		}
		next, last := getPlannedRevisions(definition)
		action := result.Register
		if last.contents == nil {
			action = result.Create
		}
		changes = append(changes, result.Change{
			Resource: definition.Address, Name: definition.Address, Action: action,
			Account: next.Account, Region: next.Region, Input: definition.Input.Name,
			Differences: maskFields(l.redactFields(taskdef.ComparePlanned(next.contents, last.contents), next, last), l.Redactor.Mask),
		})
	}
	return changes
}

// addRelatedChanges adds the changes of relatedTypes to report.
func (l *changeLister) addRelatedChanges(report *result.Report) {
	if len(l.Inventory.ServiceFilter) > 0 {
		return
	}
	for _, input := range l.Inventory.Inputs {
		families := listPreviousFamilies(input.Stack)
		for _, instance := range relatedTypes.List(input.Stack) {
			if !instance.Action.Changes() || isNonECSScalingTarget(instance) || isListedWithWorkload(instance, families) {
				continue
			}
			change := result.Change{
				Resource: instance.Address, Name: instance.Address, Action: reportActionByPlanAction[instance.Action], Input: input.Name,
			}
			if instance.After != nil {
				change.Differences = maskFields(diffAttributes(instance.Before, instance.After, instance.Object), l.Redactor.Mask)
			}
			report.Related = append(report.Related, change)
		}
	}
}

// isListedWithWorkload reports whether instance is a new revision, or a definition that is destroyed while its workload changes.
func isListedWithWorkload(instance *resource.Instance, previousFamilies map[string]bool) bool {
	return instance.Type == "aws_ecs_task_definition" &&
		(instance.Action.Creates() || instance.After == nil && previousFamilies[strings.Trim(string(resource.GetJSONPath(instance.Before, "family")), `"`)])
}

// listPreviousFamilies returns the families that the changed workloads of stack use before the apply.
func listPreviousFamilies(stack *resource.Stack) map[string]bool {
	families := map[string]bool{}
	for _, service := range resource.Services.List(stack) {
		if service.Action.Changes() && service.Before != nil {
			families[arn.ParseRevision(service.Before.TaskDefinition, arn.Scope{}).Family] = true
		}
	}
	return families
}

func isNonECSScalingTarget(instance *resource.Instance) bool {
	return strings.HasPrefix(instance.Type, "aws_appautoscaling_") && !slices.Contains([]string{
		string(resource.GetJSONPath(instance.Before, "service_namespace")), string(resource.GetJSONPath(instance.After, "service_namespace")),
	}, `"ecs"`)
}
