package ecs

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

var (
	clusterReadLimit     = &awsclient.Limit{Burst: 50, PerSecond: 20}
	describeClustersCall = awsclient.Call{Permission: "ecs:DescribeClusters", Limit: clusterReadLimit}
)

type cluster struct {
	Settings          model.Cluster `json:"settings"`
	CapacityProviders []string      `json:"capacity_providers,omitempty" text:"name"`
}

// clusterLoader is keyed by Scope.Key(name). It prefetches the managed clusters, those of audited services, and those of a sweep.
var clusterLoader = live.Register(&live.Loader[cluster]{
	Fact: model.FactCluster, Required: true, After: []*live.Step{&Services.Step},
	Calls:    []awsclient.Call{describeClustersCall},
	Snapshot: newResourceSection[cluster]("clusters", model.KindCluster),
	Fetch: live.FetchByBatch(maxPageSize, func(r *live.Region, names []string, values map[string]*cluster) error {
		output, err := r.Client(sdk.NewFromConfig).DescribeClusters(r.Context, &sdk.DescribeClustersInput{
			Clusters: names,
			Include:  []types.ClusterField{types.ClusterFieldSettings, types.ClusterFieldConfigurations, types.ClusterFieldTags},
		})
		for _, described := range optional.Value(output).Clusters {
			if optional.Value(described.Status) == model.StatusActive {
				values[optional.Value(described.ClusterName)] = convertCluster(&described)
			}
		}
		return err
	}),
	Prefetch: func(r *live.Reader, cache *live.Cache[cluster]) { cache.Fetch(listClusterKeys(r.Data)...) },
	PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[cluster]) {
		if builder.Kind == model.KindCluster && builder.ID.Name != "" {
			if described := cache.Require(builder, builder.ID.Key(builder.ID.Name)); described != nil {
				builder.Running.Cluster = &described.Settings
			}
		}
	},
})

// capacityProviders holds the providers that have an Auto Scaling group. It prefetches the managed ones and those of clusters.
var capacityProviders = live.Register(&live.Loader[model.CapacityProvider]{
	Fact: model.FactCapacityProvider, Implies: []model.Fact{model.FactCluster}, Required: true, After: []*live.Step{&clusterLoader.Step},
	Calls:    []awsclient.Call{{Permission: "ecs:DescribeCapacityProviders", Limit: &awsclient.Limit{Burst: 50, PerSecond: 20}}},
	Snapshot: newResourceSection[model.CapacityProvider]("capacity_providers", model.KindCapacityProvider),
	Fetch:    live.FetchByBatch(maxPageSize, describeCapacityProviders),
	Prefetch: func(r *live.Reader, cache *live.Cache[model.CapacityProvider]) {
		cache.Fetch(listCapacityProviderKeys(r.Data)...)
	},
	PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[model.CapacityProvider]) {
		if builder.Kind == model.KindCapacityProvider && builder.ID.Name != "" {
			builder.Running.CapacityProvider = cache.Require(builder, builder.ID.Key(builder.ID.Name))
		}
	},
})

// ClusterProviders maps Scope.Key(name) of a cluster to the names of all its capacity providers.
var ClusterProviders = live.Register(&live.Loader[[]string]{
	Fact: model.FactServicePlacement, SecondaryFact: model.FactLaunch, Implies: []model.Fact{model.FactStartup},
	Calls:    []awsclient.Call{describeClustersCall},
	Snapshot: live.Section[[]string]{Name: "cluster_providers"},
	Fetch: live.FetchByRegion(func(r *live.Region, names []string, cache *live.Cache[[]string]) {
		live.ForEachBatch(names, maxPageSize, func(names []string) { fetchClusterProviders(r, names, cache) })
	}),
})

func fetchClusterProviders(r *live.Region, names []string, cache *live.Cache[[]string]) {
	output, err := r.Client(sdk.NewFromConfig).DescribeClusters(r.Context, &sdk.DescribeClustersInput{Clusters: names})
	providersByCluster := map[string]*[]string{}
	for _, described := range optional.Value(output).Clusters {
		if optional.Value(described.Status) != "INACTIVE" {
			providersByCluster[optional.Value(described.ClusterName)] = new(append([]string{}, described.CapacityProviders...))
		}
	}
	for _, name := range names {
		cache.RecordResult(r, name, providersByCluster[name], err)
	}
	for _, failure := range optional.Value(output).Failures {
		if optional.Value(failure.Reason) != model.StatusMissing {
			cache.SetUnavailable(r.Scope.Key(arn.ParseName(optional.Value(failure.Arn))), r.RecordIncomplete("ecs:DescribeClusters"))
		}
	}
}

// newResourceSection returns a section that omits a resource of the given kind if more than its tags are sensitive.
func newResourceSection[T any](name, kind string) live.Section[T] {
	return live.Section[T]{Name: name, Store: func(data *live.Data, key string, value *T) unknown.Lookup[T] {
		stored, omittedAttributes := redact.OmitSensitive(value, data.Redactor.ResourceAttributes(kind, live.ParseKeyName(key)).Has)
		if len(omittedAttributes) > 0 {
			return live.Sensitive.Lookup[T]()
		}
		return live.NewLookup(stored)
	}}
}

func listClusterKeys(data *live.Data) (keys []string) {
	if len(data.Inventory.ServiceFilter) > 0 { // only workloads are audited
		return nil
	}
	for _, input := range data.Inventory.Inputs {
		for _, managed := range resource.Clusters.List(input.Stack) {
			if id := optional.Value(managed.ExistingValues()).ID; managed.Values != nil {
				keys = append(keys, arn.ParseScope(id).Key(arn.ParseName(id)))
			}
		}
	}
	for _, service := range ListAuditedServices(data) {
		keys = append(keys, service.ID.Key(service.ID.Cluster))
	}
	for _, id := range parseListings(data) {
		if data.IsSwept(id.Scope) {
			keys = append(keys, id.Key(id.Cluster))
		}
	}
	return keys
}

func listCapacityProviderKeys(data *live.Data) (keys []string) {
	for _, input := range data.Inventory.Inputs {
		for _, managed := range resource.CapacityProviders.List(input.Stack) {
			if id := optional.Value(managed.ExistingValues()).ARN; managed.Values != nil {
				keys = append(keys, arn.ParseScope(id).Key(arn.ParseName(id)))
			}
		}
	}
	for key, lookup := range clusterLoader.Cache(data).All() {
		keys = append(keys, live.MapSlice(optional.Value(lookup.Value).CapacityProviders, live.ParseKeyScope(key).Key)...)
	}
	return keys
}

func describeCapacityProviders(r *live.Region, names []string, values map[string]*model.CapacityProvider) error {
	input := &sdk.DescribeCapacityProvidersInput{CapacityProviders: names}
	return live.Paginate(r.Context, r.Client(sdk.NewFromConfig).DescribeCapacityProviders, input, &input.NextToken, func(page *sdk.DescribeCapacityProvidersOutput) *string {
		for _, provider := range page.CapacityProviders {
			if group := provider.AutoScalingGroupProvider; group != nil {
				values[optional.Value(provider.Name)] = &model.CapacityProvider{
					TerminationProtection: group.ManagedTerminationProtection == types.ManagedTerminationProtectionEnabled,
				}
			}
		}
		return page.NextToken
	})
}

// ListDescribedKeys returns the keys of the clusters or capacity providers, by kind, except those that do not exist.
func ListDescribedKeys(data *live.Data, kind string) []string {
	if kind == model.KindCluster {
		return listPossiblyExistingKeys(clusterLoader.Cache(data))
	}
	return listPossiblyExistingKeys(capacityProviders.Cache(data))
}

func listPossiblyExistingKeys[T any](cache *live.Cache[T]) (keys []string) {
	for key, lookup := range cache.All() {
		if !lookup.IsNotFound() {
			keys = append(keys, key)
		}
	}
	return keys
}

func convertCluster(described *types.Cluster) *cluster {
	converted := &cluster{Settings: model.Cluster{Tags: convertTags(described.Tags)}}
	converted.CapacityProviders = slices.DeleteFunc(described.CapacityProviders, func(name string) bool {
		return strings.HasPrefix(name, "FARGATE") // AWS reserves this prefix
	})
	for _, setting := range described.Settings {
		if setting.Name == types.ClusterSettingNameContainerInsights {
			converted.Settings.ContainerInsights = optional.Value(setting.Value)
		}
	}
	if exec := optional.Value(described.Configuration).ExecuteCommandConfiguration; exec != nil {
		converted.Settings.Exec = &model.ExecConfiguration{
			Logging:     string(cmp.Or(exec.Logging, types.ExecuteCommandLoggingDefault)),
			CustomerKey: optional.Value(exec.KmsKeyId) != "",
		}
	}
	return converted
}
