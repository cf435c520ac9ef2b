// Package elb loads target groups, load balancers, listeners and target health from both Elastic Load Balancing APIs.
package elb

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

const (
	maxNamesPerCall  = 20
	maxGroupPageSize = 400

	groupNotFound    = "TargetGroupNotFound"
	balancerNotFound = "LoadBalancerNotFound"
)

var (
	readLimit             = &awsclient.Limit{Burst: 40, PerSecond: 10} // both APIs share one bucket
	describeGroupsCall    = awsclient.Call{Permission: "elasticloadbalancing:DescribeTargetGroups", Limit: readLimit}
	describeBalancersCall = awsclient.Call{Permission: "elasticloadbalancing:DescribeLoadBalancers", Limit: readLimit}
)

// targetGroup is a target group or a Classic Load Balancer.
type targetGroup struct {
	Attached   bool   `json:"attached"`
	TargetType string `json:"target_type,omitzero" text:"fixed" attribute:"target_type"`
	TargetConnectionSettings
}

// TargetConnectionSettings holds the settings that determine how a load balancer connects to a target group's targets.
type TargetConnectionSettings struct {
	Balancer   string `json:"balancer,omitzero" text:"name"`
	Protocol   string `json:"protocol,omitzero" text:"fixed" attribute:"protocol"`
	HealthPort string `json:"health_port,omitzero" attribute:"health_check.port"`
	IPv6       bool   `json:"ipv6,omitzero"`
}

// targetGroups is keyed by formatGroupKey, and prefetches every group that a service names. A group is not found only
// if a call for that group reports so, and never because a listing omits it.
var targetGroups = live.Register(&live.Loader[targetGroup]{
	Fact: model.FactTargetGroups, Implies: []model.Fact{model.FactService}, Required: true, After: []*live.Step{&ecs.Services.Step},
	Calls:        []awsclient.Call{describeGroupsCall, describeBalancersCall},
	Snapshot:     live.Section[targetGroup]{Name: "target_groups", Store: storeGroup},
	Fetch:        fetchGroups,
	Prefetch:     prefetchGroups,
	PopulateFrom: populateGroups,
})

// LoadTargeting returns the settings of a group that a service names. Those are prefetched, so it is never pending.
func LoadTargeting(ctx *live.LoadContext, groupARN string) unknown.Lookup[TargetConnectionSettings] {
	if ctx.Data == nil {
		return live.NotRequested.Lookup[TargetConnectionSettings]()
	}
	switch lookup := targetGroups.Cache(ctx.Data).Get(groupARN); {
	case lookup.Value == nil:
		return unknown.Lookup[TargetConnectionSettings]{Result: lookup.Result}
	case lookup.Value.Attached && lookup.Value.Balancer == "":
		return live.NotRecorded.Lookup[TargetConnectionSettings]()
	default:
		return unknown.Found(&lookup.Value.TargetConnectionSettings)
	}
}

// formatGroupKey returns a target group's ARN, or Scope.Key(name) for a Classic Load Balancer. name is from model.GroupName.
// ok is false if the group's scope is unknown.
func formatGroupKey(name string, serviceScope arn.Scope) (key string, ok bool) {
	scope := link.ResolveGroupScope(name, serviceScope)
	if model.ParseClassicName(name) != "" {
		name = scope.Key(name)
	}
	return name, scope.IsKnown()
}

func isARN(key string) bool { return strings.HasPrefix(key, "arn:") }

func prefetchGroups(r *live.Reader, cache *live.Cache[targetGroup]) {
	var keys []string
	addGroups := func(scope arn.Scope, names ...string) {
		for _, name := range names {
			if key, ok := formatGroupKey(name, scope); ok {
				keys = append(keys, key)
			}
		}
	}
	for _, service := range r.Inventory.Services {
		addGroups(service.ID.Scope, service.Settings.Groups()...)
		for _, managed := range service.Groups {
			addGroups(service.ID.Scope, managed.Key)
		}
	}
	for _, service := range ecs.ListAuditedServices(r.Data) {
		addGroups(service.ID.Scope, service.Settings.Groups()...)
	}
	cache.Fetch(keys...)
}

func fetchGroups(r *live.Reader, keys []string, cache *live.Cache[targetGroup]) {
	parseScope := func(key string) arn.Scope {
		if isARN(key) {
			return arn.ParseScope(key)
		}
		return live.ParseKeyScope(key)
	}
	live.ForEachRegion(r, keys, parseScope, func(r *live.Region, keys []string) {
		keysByIsARN := live.GroupBy(keys, isARN)
		fetchTargetGroups(r, keysByIsARN[true], cache)
		fetchClassicBalancers(r, keysByIsARN[false], cache)
	})
}

// fetchTargetGroups loads arns, which are sorted.
func fetchTargetGroups(r *live.Region, arns []string, cache *live.Cache[targetGroup]) {
	client := r.Client(sdk.NewFromConfig)
	recordPage := func(page *sdk.DescribeTargetGroupsOutput) {
		for _, described := range optional.Value(page).TargetGroups {
			if _, isRequested := slices.BinarySearch(arns, optional.Value(described.TargetGroupArn)); isRequested {
				cache.SetValue(*described.TargetGroupArn, convertTargetGroup(described))
			}
		}
	}
	batchSize := maxNamesPerCall
	if len(arns) > 2*maxNamesPerCall { // the listing of a region has at most a few pages
		paginator := sdk.NewDescribeTargetGroupsPaginator(client, &sdk.DescribeTargetGroupsInput{PageSize: new(int32(maxGroupPageSize))})
		if live.ForEachPage(r.Context, paginator, recordPage) == nil {
			batchSize = 1 // the remaining groups are probably deleted, and each would fail its batch
		}
	}
	describeMissingKeys(r, arns, batchSize, describeGroupsCall, groupNotFound, cache, func(arns []string) error {
		output, err := client.DescribeTargetGroups(r.Context, &sdk.DescribeTargetGroupsInput{TargetGroupArns: arns})
		recordPage(output)
		return err
	})
}

func fetchClassicBalancers(r *live.Region, keys []string, cache *live.Cache[targetGroup]) {
	describeMissingKeys(r, keys, maxNamesPerCall, describeBalancersCall, balancerNotFound, cache, func(keys []string) error {
		names := live.MapSlice(keys, func(key string) string { return model.ParseClassicName(live.ParseKeyName(key)) })
		output, err := classic.NewFromConfig(r.Config()).DescribeLoadBalancers(r.Context, &classic.DescribeLoadBalancersInput{LoadBalancerNames: names})
		for _, balancer := range optional.Value(output).LoadBalancerDescriptions {
			cache.SetValue(r.Scope.Key(model.FormatGroupName("", optional.Value(balancer.LoadBalancerName))), &targetGroup{Attached: true})
		}
		return err
	})
}

// describeMissingKeys calls describe for batches of the keys that have no result, and records a result for each that it omits.
func describeMissingKeys(
	r *live.Region, keys []string, batchSize int, call awsclient.Call, notFoundCode string, cache *live.Cache[targetGroup], describe func([]string) error,
) {
	live.ForEachBatch(slices.DeleteFunc(slices.Clone(keys), cache.Has), batchSize, func(batch []string) {
		live.Bisect(batch, describe, live.MatchErrorCode(notFoundCode), func(keys []string, err error) {
			for _, key := range keys {
				if awsclient.HasErrorCode(err, notFoundCode) {
					cache.SetValue(key, nil)
				} else {
					cache.SetUnavailable(key, r.RecordError(err))
				}
			}
		})
	})
	for _, key := range slices.DeleteFunc(slices.Clone(keys), cache.Has) {
		cache.SetUnavailable(key, r.RecordIncomplete(call.Permission))
	}
}

func convertTargetGroup(described types.TargetGroup) *targetGroup {
	return &targetGroup{
		Attached: len(described.LoadBalancerArns) > 0, TargetType: string(described.TargetType),
		Balancer: getBalancerARN(described), Protocol: string(described.Protocol), HealthPort: optional.Value(described.HealthCheckPort),
		IPv6: described.IpAddressType == types.TargetGroupIpAddressTypeEnumIpv6,
	}
}

// getBalancerARN returns "" for a group that is not attached. AWS allows at most one load balancer.
func getBalancerARN(group types.TargetGroup) string { return cmp.Or(group.LoadBalancerArns...) }

func storeGroup(data *live.Data, key string, group *targetGroup) unknown.Lookup[targetGroup] {
	stored, _ := redact.OmitSensitive(group, data.Redactor.ResourceAttributes(model.KindTargetGroup, arn.ParseTargetGroupName(key)).Has)
	if stored != nil && data.IsSensitiveNetworkID(stored.Balancer) {
		stored.Balancer = ""
	}
	return live.NewLookup(stored)
}

func populateGroups(builder *live.DocumentBuilder, cache *live.Cache[targetGroup]) {
	attachedNames := slices.Concat(builder.Declared.Service.Groups(), builder.Running.Service.Groups())
	for _, name := range slices.Sorted(maps.Keys(builder.TargetGroups)) {
		described := builder.TargetGroups[name]
		key, ok := formatGroupKey(name, arn.Scope{Account: builder.Account, Region: builder.Region})
		if described.Planned == string(resource.Create) || !ok {
			continue
		}
		lookup := cache.Get(key)
		if !lookup.IsUnavailable() {
			described.Exists = new(lookup.Value != nil)
		} else if slices.Contains(attachedNames, name) {
			builder.MarkUnknown(lookup.Detail, model.FactTargetGroups)
		}
		if group := lookup.Value; group != nil {
			described.Attached = new(group.Attached)
			described.TargetType = cmp.Or(group.TargetType, described.TargetType)
		}
		builder.TargetGroups[name] = described
	}
}
