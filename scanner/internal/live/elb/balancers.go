package elb

import (
	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

// Balancer is an Application or Network Load Balancer.
type Balancer struct {
	Type    string   `json:"type" text:"fixed"`
	Groups  []string `json:"groups,omitempty" text:"name"`
	Subnets []string `json:"subnets,omitempty" text:"name"`
}

// Balancers is keyed by Scope.Key(ARN).
var Balancers = live.Register(&live.Loader[Balancer]{
	Fact: model.FactLoadBalancers, Implies: []model.Fact{model.FactNetwork, model.FactTargetGroups},
	Calls:    []awsclient.Call{describeBalancersCall},
	Snapshot: live.NewNetworkSection[Balancer]("load_balancers"),
	Fetch: live.FetchByRegion(func(r *live.Region, arns []string, cache *live.Cache[Balancer]) {
		describeInBatches(r, arns, balancerNotFound, cache, func(arns []string) error {
			output, err := r.Client(sdk.NewFromConfig).DescribeLoadBalancers(r.Context, &sdk.DescribeLoadBalancersInput{LoadBalancerArns: arns})
			for _, described := range optional.Value(output).LoadBalancers {
				cache.SetValue(r.Scope.Key(optional.Value(described.LoadBalancerArn)), &Balancer{
					Type: string(described.Type), Groups: described.SecurityGroups,
					Subnets: live.MapSlice(described.AvailabilityZones, func(zone types.AvailabilityZone) string { return optional.Value(zone.SubnetId) }),
				})
			}
			return err
		})
	}),
})

// describeInBatches calls describe for batches of arns, and records its errors. One missing ARN fails a batch with notFoundCode.
func describeInBatches[T any](r *live.Region, arns []string, notFoundCode string, cache *live.Cache[T], describe func([]string) error) {
	live.ForEachBatch(arns, maxNamesPerCall, func(batch []string) {
		live.Bisect(batch, describe, live.MatchErrorCode(notFoundCode), func(arns []string, err error) {
			for _, resourceARN := range arns {
				cache.RecordResult(r, resourceARN, nil, err, notFoundCode)
			}
		})
	})
}
