package document

import (
	"cmp"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

func (b *builder) addClusters() {
	addSettingsTargets(b, model.KindCluster, resource.Clusters.List,
		func(cluster *resource.Cluster) (id, name string) { return cluster.ID, cluster.Name },
		func(side *model.ResourceState, cluster *resource.Resource[resource.Cluster]) {
			side.Cluster = cluster.Values.Describe(cluster.Unknown)
		})
}

func (b *builder) addCapacityProviders() {
	listWithAutoScalingGroup := func(stack *resource.Stack) (providers []*resource.Resource[resource.CapacityProvider]) {
		for _, provider := range resource.CapacityProviders.List(stack) {
			if provider.Values != nil && len(provider.Values.AutoScalingGroupProvider) > 0 {
				providers = append(providers, provider)
			}
		}
		return providers
	}
	addSettingsTargets(b, model.KindCapacityProvider, listWithAutoScalingGroup,
		func(provider *resource.CapacityProvider) (id, name string) { return provider.ARN, provider.Name },
		func(side *model.ResourceState, provider *resource.Resource[resource.CapacityProvider]) {
			side.CapacityProvider = &model.CapacityProvider{TerminationProtection: provider.Values.AutoScalingGroupProvider.First().TerminationProtection == "ENABLED"}
		})
}

// addSettingsTargets adds the targets of a kind that has only settings: the managed resources, and the unmanaged ones that were read from AWS.
func addSettingsTargets[T any](
	b *builder, kind string, resources func(*resource.Stack) []*resource.Resource[T],
	getIDAndName func(*T) (id, name string), fillDeclared func(*model.ResourceState, *resource.Resource[T]),
) {
	if !b.Kinds[kind] {
		return
	}
	managed := map[string]bool{}
	for _, input := range b.inventory.Inputs {
		for _, resource := range resources(input.Stack) {
			if resource.Values == nil {
				continue
			}
			id, _ := getIDAndName(cmp.Or(resource.ExistingValues(), new(T)))
			_, name := getIDAndName(resource.Values)
			managed[arn.ParseScope(id).Key(arn.ParseName(id))] = true
			b.add(&AuditTarget{
				Kind: kind, Scope: arn.ParseScope(id), Name: cmp.Or(name, arn.ParseName(id)), Block: new(b.inventory.FindBlock(input, resource.Object)), Exists: id != "",
				fill: func(d *documentBuilder) {
					d.ID.Name = arn.ParseName(id)
					fillDeclared(&d.Declared, resource)
				},
			})
		}
	}
	for _, key := range ecs.ListDescribedKeys(b.data, kind) {
		if scope, name := arn.ParseKey(key); !managed[key] {
			b.add(&AuditTarget{Kind: kind, arn: scope.FormatECSARN(strings.ReplaceAll(kind, "_", "-") + "/" + name), Scope: scope, Name: name, Exists: true, fill: func(*documentBuilder) {}})
		}
	}
}
