// Package ecs loads services, task definitions, tasks, deployments and clusters from Amazon ECS.
// It also selects the audited workloads, which determine the keys that the other packages prefetch.
package ecs

import (
	"cmp"
	"maps"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const (
	maxPageSize        = 100
	maxServicesPerCall = 10

	clusterNotFound = "ClusterNotFoundException"
	serviceNotFound = "ServiceNotFoundException"
)

var (
	serviceReadLimit     = &awsclient.Limit{Burst: 100, PerSecond: 20}
	describeServicesCall = awsclient.Call{Permission: "ecs:DescribeServices", Limit: serviceReadLimit}
)

// Service is a service as ECS describes it. One that does not exist has the status model.StatusMissing.
type Service struct {
	ARN      string        `json:"arn,omitzero" text:"name"`
	Settings model.Service `json:"settings,omitzero"`
	Health   model.Health  `json:"health"`
}

// NewAbsentService returns a service that ECS does not have.
func NewAbsentService(status string) *Service {
	return &Service{Health: model.Health{Status: status, RunningCount: new(0)}}
}

// IsActive reports whether the service exists and is not being deleted. s may be nil.
func (s *Service) IsActive() bool { return s != nil && s.Health.Status == model.StatusActive }

// RunningRevision returns the revision of the PRIMARY task set or deployment.
func (s *Service) RunningRevision(scope arn.Scope) arn.Revision {
	revision := s.Settings.Revision
	for i, deployment := range s.Health.Deployments {
		if deployment.Primary {
			revision = &s.Health.Deployments[i].Revision
		}
	}
	for _, taskSet := range s.Settings.TaskSets {
		if taskSet.Status == "PRIMARY" {
			revision = cmp.Or(taskSet.Revision, revision)
		}
	}
	if taskSets := s.Settings.TaskSets; revision == nil && len(taskSets) == 1 { // Terraform never makes a task set PRIMARY
		revision = taskSets[0].Revision
	}
	if revision == nil {
		return arn.Revision{}
	}
	return qualifyRevision(revision, scope)
}

func qualifyRevision(revision *model.Revision, scope arn.Scope) arn.Revision {
	return arn.Revision{Scope: scope, Family: revision.Family, Number: revision.Number}
}

// Services is keyed by arn.Service.String. It prefetches the managed and the listed services.
var Services = live.Register(&live.Loader[Service]{
	Fact: model.FactService, Required: true, After: []*live.Step{&serviceListLoader.Step},
	Calls: []awsclient.Call{describeServicesCall},
	Fetch: live.FetchByRegion(fetchServices),
	Prefetch: func(r *live.Reader, cache *live.Cache[Service]) {
		cache.Fetch(live.MapSlice(listRequestedServices(r.Data), arn.Service.String)...)
	},
})

// GetService returns a prefetched service. The result is never "not found", because an absent service has a value.
func GetService(data *live.Data, id arn.Service) unknown.Lookup[Service] {
	lookup := Services.Cache(data).Get(id.String())
	if lookup.IsNotFound() { // an empty entry in a snapshot
		return live.NotRecorded.Lookup[Service]()
	}
	return lookup
}

func listRequestedServices(data *live.Data) []arn.Service {
	ids := slices.AppendSeq(ListServices(data), maps.Keys(indexManagingResources(data)))
	slices.SortFunc(ids, func(a, b arn.Service) int {
		return cmp.Or(a.Compare(b.Scope), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(ids)
}

func fetchServices(r *live.Region, names []string, cache *live.Cache[Service]) {
	describeServices(r, names, func(id arn.Service, described *types.Service, lookup unknown.Lookup[Service]) {
		if described != nil {
			getServiceDetails(r.Data).Store(id, newServiceDetails(described))
		}
		cache.Set(id.String(), lookup)
	})
}

// serviceVisitor receives the result for one service. described is nil unless ECS returned the service.
type serviceVisitor func(id arn.Service, described *types.Service, lookup unknown.Lookup[Service])

// describeServices calls visit concurrently for each of names, which have the form "CLUSTER/SERVICE".
func describeServices(r *live.Region, names []string, visit serviceVisitor) {
	ids := live.MapSlice(names, func(name string) arn.Service { return arn.ParseServiceKey(r.Scope.Key(name)) })
	var batches [][]arn.Service
	for _, clusterIDs := range live.GroupBy(ids, func(id arn.Service) string { return id.Cluster }) {
		batches = slices.AppendSeq(batches, slices.Chunk(clusterIDs, maxServicesPerCall))
	}
	describe := func(ids []arn.Service) error { return describeServiceBatch(r, ids, visit) }
	live.ForEach(batches, func(batch []arn.Service) {
		live.Bisect(batch, describe, live.MatchErrorCode(serviceNotFound), func(ids []arn.Service, err error) {
			for _, id := range ids {
				visit(id, nil, convertDescribeError(r, err))
			}
		})
	})
}

// describeServiceBatch describes services of one cluster.
func describeServiceBatch(r *live.Region, ids []arn.Service, visit serviceVisitor) error {
	input := &sdk.DescribeServicesInput{Cluster: &ids[0].Cluster, Services: live.MapSlice(ids, func(id arn.Service) string { return id.Name })}
	if r.Sweep || r.Needs[model.FactTags] {
		input.Include = []types.ServiceField{types.ServiceFieldTags}
	}
	output, err := r.Client(sdk.NewFromConfig).DescribeServices(r.Context, input)
	if err != nil {
		return err
	}
	servicesByName := map[string]*types.Service{}
	for i, described := range output.Services {
		// The response can include a deleted service as well as a new one of the same name.
		name := optional.Value(described.ServiceName)
		if earlier := servicesByName[name]; described.Status != nil && (earlier == nil || *earlier.Status != model.StatusActive) {
			servicesByName[name] = &output.Services[i]
		}
	}
	for _, id := range ids {
		isMissing := func(failure types.Failure) bool {
			return optional.Value(failure.Reason) == model.StatusMissing && arn.ParseName(optional.Value(failure.Arn)) == id.Name
		}
		switch described := servicesByName[id.Name]; {
		case described != nil:
			visit(id, described, unknown.Found(convertService(described, len(input.Include) > 0, r.Timeline)))
		case slices.ContainsFunc(output.Failures, isMissing):
			visit(id, nil, unknown.Found(NewAbsentService(model.StatusMissing)))
		default:
			visit(id, nil, r.RecordIncomplete("ecs:DescribeServices").Lookup[Service]())
		}
	}
	return nil
}

func convertDescribeError(r *live.Region, err error) unknown.Lookup[Service] {
	switch awsclient.ErrorCode(err) {
	case clusterNotFound:
		return unknown.Found(NewAbsentService(model.StatusClusterMissing))
	case serviceNotFound:
		return unknown.Found(NewAbsentService(model.StatusMissing))
	}
	return r.RecordError(err).Lookup[Service]()
}

// recordServiceError is RecordError for a call about one service. A service deleted during the scan is not a problem.
func recordServiceError(r *live.Region, err error) live.Reason {
	if awsclient.HasErrorCode(err, serviceNotFound, clusterNotFound) {
		return live.Reason{Code: live.CodeInconclusive, Detail: "the service was deleted during the scan"}
	}
	return r.RecordError(err)
}

// ServiceNames maps Scope.Key("CLUSTER/SERVICE") to whether an active service has that name.
var ServiceNames = live.Register(&live.Loader[bool]{
	Fact: model.FactServicePlacement, Implies: []model.Fact{model.FactStartup},
	Calls:    []awsclient.Call{describeServicesCall},
	Snapshot: live.Section[bool]{Name: "taken_names"},
	Fetch: live.FetchByRegion(func(r *live.Region, names []string, cache *live.Cache[bool]) {
		describeServices(r, names, func(id arn.Service, _ *types.Service, lookup unknown.Lookup[Service]) {
			switch {
			case lookup.IsUnavailable():
				cache.Set(id.String(), unknown.Lookup[bool]{Result: lookup.Result})
			case lookup.Value.Health.Status == model.StatusClusterMissing:
				cache.SetValue(id.String(), nil)
			default:
				cache.SetValue(id.String(), new(lookup.Value.IsActive()))
			}
		})
	}),
})
