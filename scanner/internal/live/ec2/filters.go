// Package ec2 loads subnets, routes, endpoints and security groups from Amazon EC2.
//
// Keep the SDK client out of interfaces and function types, which includes the SDK's paginators and live.Region.Client.
// Otherwise the linker keeps every EC2 operation, which adds 30 MB.
package ec2

import (
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const (
	maxPageSize      = int32(1000)
	maxTablePageSize = int32(100)
	// maxFilterValues is one less than EC2's limit for a call, because DefaultGroups has a second filter.
	maxFilterValues = 199
)

var readLimit = &awsclient.Limit{Burst: 100, PerSecond: 20}

// filterQuery specifies a loader that uses a filter, because one missing ID fails a call by IDs.
type filterQuery[T any] struct {
	action, section string
	// describe adds the resources that match names to values, by name.
	describe func(r *live.Region, names []string, values map[string]*T) error
	// describeByID is set if a missing resource is a finding. Its error confirms that id does not exist.
	describeByID func(r *live.Region, id string) error
}

func registerQuery[T any](query filterQuery[T]) *live.Loader[T] {
	return live.Register(&live.Loader[T]{
		Fact: model.FactNetwork, Implies: []model.Fact{model.FactStartup},
		Calls:    []awsclient.Call{{Permission: query.action, Limit: readLimit}},
		Snapshot: live.NewNetworkSection[T](query.section),
		Fetch: live.FetchByRegion(func(r *live.Region, names []string, cache *live.Cache[T]) {
			live.ForEachBatch(names, maxFilterValues, func(names []string) { query.fetchBatch(r, names, cache) })
		}),
	})
}

func (q filterQuery[T]) fetchBatch(r *live.Region, names []string, cache *live.Cache[T]) {
	values := map[string]*T{}
	err := q.describe(r, names, values)
	live.ForEach(names, func(name string) {
		if values[name] != nil || err != nil || q.describeByID == nil {
			cache.RecordResult(r, name, values[name], err)
		} else if err := q.describeByID(r, name); err != nil {
			cache.RecordResult(r, name, nil, err, "InvalidSubnetID.NotFound", "InvalidSubnetID.Malformed", "InvalidGroup.NotFound", "InvalidGroupId.Malformed")
		} else {
			cache.SetUnavailable(r.Scope.Key(name), live.Reason{
				Code: live.CodeIncompleteResponse, Detail: "AWS neither described a subnet or security group, nor said that it is gone; run again",
			})
		}
	})
}

func newClient(r *live.Region) *sdk.Client { return sdk.NewFromConfig(r.Config()) }

func newFilter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func appendItem[T any](lists map[string]*[]T, key string, item T) {
	lists[key] = new(append(optional.Value(lists[key]), item))
}
