package projection

import (
	"cmp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/resource"
)

// clusterResource is a cluster, or a resource that sets a cluster's capacity providers.
type clusterResource struct {
	Name        unknown.Text                `json:"name"`
	ClusterName unknown.Text                `json:"cluster_name"`
	Providers   resource.List[unknown.Text] `json:"capacity_providers"`
}

func (c *clusterResource) listNames() []unknown.Text {
	return []unknown.Text{cmp.Or(c.ClusterName, c.Name)}
}

// capacityProviderResource is a capacity provider. One for Managed Instances sets Cluster, and needs no association.
type capacityProviderResource struct {
	Name    unknown.Text `json:"name"`
	Cluster unknown.Text `json:"cluster"`
}

var (
	clusters             = NewAttributeIndex(NewTable[clusterResource]("aws_ecs_cluster", "awscc_ecs_cluster"), (*clusterResource).listNames)
	providerAssociations = NewAttributeIndex(NewTable[clusterResource]("aws_ecs_cluster_capacity_providers"), (*clusterResource).listNames)
	capacityProviders    = NewAttributeIndex(NewTable[capacityProviderResource]("aws_ecs_capacity_provider"),
		func(provider *capacityProviderResource) []unknown.Text { return []unknown.Text{provider.Name} })
)

// FindCluster looks up a cluster by name.
func (r *TaskResolver) FindCluster(scope arn.Scope, name unknown.Text) Existence {
	_, _, existence := clusters.Find(r, scope, name).resolve(func() unknown.Lookup[[]string] { return r.Load(ecs.ClusterProviders, scope, name) })
	return existence
}

// CheckProviderAssociation reports whether the capacity provider will be associated with cluster.
func (r *TaskResolver) CheckProviderAssociation(scope arn.Scope, cluster, provider unknown.Text) unknown.Result {
	if slices.ContainsFunc(capacityProviders.Find(r, scope, provider).After, func(entry *Entry[capacityProviderResource]) bool {
		return entry.Values.Cluster != ""
	}) {
		return unknown.NewYes()
	}
	associations, clusterMatches := providerAssociations.Find(r, scope, cluster), clusters.Find(r, scope, cluster)
	unknownReason := associations.UnknownReason
	var providers []unknown.Text
	for _, entry := range slices.Concat(associations.After, clusterMatches.After) {
		listed := ListElements(entry.Values.Providers)
		if providers = append(providers, listed...); slices.ContainsFunc(listed, unknown.Text.HasPlaceholder) {
			unknownReason = "the capacity providers of " + entry.Address + " are unknown until the apply"
		}
	}
	if isPlanned := clusterMatches.isCreated() || associations.findChanged(false) != nil; !isPlanned && !slices.Contains(providers, provider) {
		lookup := r.Load(ecs.ClusterProviders, scope, cluster)
		if unknownReason = cmp.Or(unknownReason, unavailableReason(lookup)); lookup.Value != nil {
			providers = unknown.ToTexts(*lookup.Value)
		}
	}
	switch {
	case slices.ContainsFunc(providers, func(listed unknown.Text) bool { return listed.LastSegment().Equals(provider) == unknown.Yes }):
		return unknown.NewYes()
	case unknownReason != "":
		return unknown.NewMaybeResult(unknownReason)
	}
	return unknown.NewNo(Absent)
}
