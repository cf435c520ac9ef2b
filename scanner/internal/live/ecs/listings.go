package ecs

import (
	"slices"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// serviceListLoader maps arn.Scope.String to all services in the scope, as "CLUSTER/NAME". An empty cluster is "CLUSTER/".
// It prefetches the scopes of a sweep, and those in which a plan deletes a target group.
var serviceListLoader = live.Register(&live.Loader[[]string]{
	Fact: model.FactAllServices, Implies: []model.Fact{model.FactService}, Required: true,
	Calls: []awsclient.Call{
		{Permission: "ecs:ListClusters", Limit: clusterReadLimit}, {Permission: "ecs:ListServices", Limit: serviceReadLimit}, listTagsCall,
	},
	Snapshot: live.Section[[]string]{Name: "listings"},
	Fetch: live.FetchByRegion(func(r *live.Region, _ []string, cache *live.Cache[[]string]) {
		if exactIDs := r.Inventory.ServiceFilter.ExactServices(); exactIDs != nil && !r.Recording {
			cache.Set(r.Scope.String(), listCandidateServices(r, exactIDs))
		} else {
			cache.Set(r.Scope.String(), listRegionServices(r))
		}
	}),
	Prefetch: func(r *live.Reader, cache *live.Cache[[]string]) {
		scopes := resolveSweepScopes(r)
		for _, group := range r.Inventory.DestroyedGroups {
			if len(r.Inventory.ServiceFilter) == 0 {
				scopes = append(scopes, arn.ParseScope(group.Key))
			}
		}
		cache.Fetch(live.MapSlice(scopes, arn.Scope.String)...)
	},
	PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[[]string]) {
		if builder.Kind == model.KindTargetGroup {
			cache.Require(builder, builder.ID.Scope.String())
		} else if builder.Service != nil {
			delete(builder.Unknown, model.FactAllServices)
		}
	},
})

// listSweepTargets returns the accounts of the roles and inputs, and request.Regions or else the regions of the inputs.
func listSweepTargets(request *live.Request) (accounts, regions []string) {
	accounts, regions = slices.Clone(request.Accounts), slices.Clone(request.Regions)
	for _, service := range request.Inventory.Services {
		if !service.Exists && !optional.Value(service.Schedule).Exists {
			continue
		}
		if accounts = append(accounts, service.ID.Account); len(request.Regions) == 0 {
			regions = append(regions, service.ID.Region)
		}
	}
	for _, id := range request.Inventory.ServiceFilter.ExactServices() {
		if id.Scope.IsKnown() {
			accounts, regions = append(accounts, id.Account), append(regions, id.Region)
		}
	}
	return distinct.Sorted(accounts), distinct.Sorted(regions)
}

// resolveSweepScopes extends listSweepTargets with the caller's account, and with the default region if r.Regions is
// empty. It sets r.SweptRegions.
func resolveSweepScopes(r *live.Reader) (scopes []arn.Scope) {
	if !r.Sweep {
		return nil
	}
	accounts, regions := listSweepTargets(r.Request)
	baseConfig, err := r.Session.BaseConfig(r.Context)
	if len(r.Regions) == 0 && baseConfig.Region != "" {
		regions = distinct.Sorted(append(regions, baseConfig.Region))
	}
	if err == nil && len(regions) == 0 {
		r.RecordProblem(arn.Scope{}, "--sweep has no region to look in; pass --region or set AWS_REGION")
		return nil
	}
	callerAccount := ""
	for _, region := range regions {
		if callerAccount == "" { // STS may fail in one region and succeed in the next
			callerAccount, err = r.Session.CallerAccount(r.Context, region)
		}
	}
	if err != nil {
		r.RecordCredentialsError(err)
		return nil
	}
	r.SweptRegions = regions
	for _, account := range append(accounts, callerAccount) {
		for _, region := range regions {
			scopes = append(scopes, arn.Scope{Account: account, Region: region})
		}
	}
	return scopes
}

func listClusterARNs(r *live.Region) (arns []string, err error) {
	paginator := sdk.NewListClustersPaginator(r.Client(sdk.NewFromConfig), &sdk.ListClustersInput{MaxResults: new(int32(maxPageSize))})
	err = live.ForEachPage(r.Context, paginator, func(page *sdk.ListClustersOutput) { arns = append(arns, page.ClusterArns...) })
	return arns, err
}

// newListing returns entries as a result. If there are errors it is unavailable, but keeps the partial value.
func newListing(r *live.Region, entries []string, errs ...error) unknown.Lookup[[]string] {
	listing := unknown.Lookup[[]string]{Truth: unknown.Yes}
	for _, err := range errs {
		if err != nil {
			listing = r.RecordError(err).Lookup[[]string]()
		}
	}
	listing.Value = new(distinct.Sorted(entries))
	return listing
}

// listCandidateServices pairs each of exactIDs with every cluster that may have it, which avoids ListServices.
func listCandidateServices(r *live.Region, exactIDs []arn.Service) unknown.Lookup[[]string] {
	var entries []string
	var err error
	listClustersOnce := sync.OnceValues(func() ([]string, error) { return listClusterARNs(r) })
	for _, id := range exactIDs {
		if !arn.AreCompatible(id.Scope, r.Scope) {
			continue
		}
		clusterNames := []string{id.Cluster}
		if id.Cluster == "" {
			clusterNames, err = listClustersOnce()
		}
		for _, clusterName := range clusterNames {
			entries = append(entries, arn.ParseName(clusterName)+"/"+id.Name)
		}
	}
	return newListing(r, entries, err)
}

func listRegionServices(r *live.Region) unknown.Lookup[[]string] {
	clusterARNs, err := listClusterARNs(r)
	errs := []error{err}
	var entries []string
	var mutex sync.Mutex
	live.ForEach(clusterARNs, func(clusterARN string) {
		var serviceARNs []string
		paginator := sdk.NewListServicesPaginator(r.Client(sdk.NewFromConfig), &sdk.ListServicesInput{Cluster: &clusterARN, MaxResults: new(int32(maxPageSize))})
		err := live.ForEachPage(r.Context, paginator, func(page *sdk.ListServicesOutput) { serviceARNs = append(serviceARNs, page.ServiceArns...) })
		mutex.Lock()
		defer mutex.Unlock()
		if !awsclient.HasErrorCode(err, clusterNotFound) {
			errs = append(errs, err)
		}
		if len(serviceARNs) == 0 {
			serviceARNs = []string{""}
		}
		for _, serviceARN := range serviceARNs {
			entries = append(entries, arn.ParseName(clusterARN)+"/"+arn.ParseName(serviceARN))
		}
	})
	return newListing(r, entries, errs...)
}

// parseListings returns every entry of every listing. The entry of an empty cluster has no Name.
func parseListings(data *live.Data) (ids []arn.Service) {
	for key, listing := range serviceListLoader.Cache(data).All() {
		for _, entry := range optional.Value(listing.Value) {
			ids = append(ids, arn.ParseServiceKey(key+"/"+entry))
		}
	}
	return ids
}

// ListServices returns the listed services that match the service filter.
func ListServices(data *live.Data) []arn.Service {
	return slices.DeleteFunc(parseListings(data), func(id arn.Service) bool { return id.Name == "" || !data.Inventory.ServiceFilter.Matches(id, "") })
}

// ListUnmanagedServices returns the active services of ListServices that no input manages.
func ListUnmanagedServices(data *live.Data) []arn.Service {
	return slices.DeleteFunc(ListServices(data), func(id arn.Service) bool {
		action, isRemoved := data.Inventory.RemovedServices[id]
		return indexManagingResources(data)[id] != nil || isRemoved && action != resource.Forget || !GetService(data, id).Value.IsActive()
	})
}

// ListUnfilteredServices returns every service of a sweep. It may call AWS again, so use it only to explain a
// service filter that matches nothing.
func ListUnfilteredServices(data *live.Data) []arn.Service {
	if r := serviceListLoader.Reader(data); r != nil && data.Inventory.ServiceFilter.ExactServices() != nil {
		live.ForEachRegion(r, resolveSweepScopes(r), func(scope arn.Scope) arn.Scope { return scope }, func(r *live.Region, _ []arn.Scope) {
			serviceListLoader.Cache(data).Set(r.Scope.String(), listRegionServices(r))
		})
	}
	return parseListings(data)
}

// ListSweptScopeNames returns "REGION of account ACCOUNT" for each scope of a sweep.
func ListSweptScopeNames(data *live.Data) (names []string) {
	for key := range serviceListLoader.Cache(data).All() {
		if scope := live.ParseKeyScope(key); data.IsSwept(scope) {
			names = append(names, scope.Region+" of account "+scope.Account)
		}
	}
	return names
}

// listSweptScopes returns the scopes of a sweep whose listing is complete.
func listSweptScopes(data *live.Data) (scopes []arn.Scope) {
	for key, listing := range serviceListLoader.Cache(data).All() {
		if scope := live.ParseKeyScope(key); !listing.IsUnavailable() && data.IsSwept(scope) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}
