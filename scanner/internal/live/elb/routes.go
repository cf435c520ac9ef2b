package elb

import (
	"fmt"
	"strings"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

// Route is a listener's default action, or a listener rule, that forwards to one target group.
type Route struct {
	// ID and Listener are the last segments of their ARNs, which omit the load balancer's name.
	ID       string `json:"id" text:"name"`
	Listener string `json:"listener" text:"name"`
	// Label is its display name.
	Label string `json:"label" text:"name"`
	// Idle is true if the group's weight is zero.
	Idle bool `json:"idle,omitzero"`
}

// Routes maps Scope.Key(ARN) of a target group to the routes that forward to it.
var Routes = live.Register(&live.Loader[[]Route]{
	Fact: model.FactRoutes, Implies: []model.Fact{model.FactTargetGroups},
	Calls: []awsclient.Call{
		{Permission: "elasticloadbalancing:DescribeListeners", Limit: readLimit}, {Permission: "elasticloadbalancing:DescribeRules", Limit: readLimit},
	},
	Snapshot: live.Section[[]Route]{Name: "routes"},
	Fetch:    live.FetchByRegion(fetchRoutes),
})

func fetchRoutes(r *live.Region, groupARNs []string, cache *live.Cache[[]Route]) {
	var mutex sync.Mutex
	var groups []types.TargetGroup
	describeInBatches(r, groupARNs, groupNotFound, cache, func(arns []string) error {
		output, err := r.Client(sdk.NewFromConfig).DescribeTargetGroups(r.Context, &sdk.DescribeTargetGroupsInput{TargetGroupArns: arns})
		mutex.Lock()
		defer mutex.Unlock()
		groups = append(groups, optional.Value(output).TargetGroups...)
		return err
	})
	for balancerARN, groups := range live.GroupBy(groups, getBalancerARN) {
		routesByGroup, err := describeRoutes(r, balancerARN)
		for _, group := range groups {
			groupARN := optional.Value(group.TargetGroupArn)
			if err == nil && balancerARN != "" && len(routesByGroup[groupARN]) == 0 { // only a listener or rule attaches a group
				cache.SetUnavailable(r.Scope.Key(groupARN), live.Reason{
					Code: live.CodeIncompleteResponse, Detail: "AWS says that a target group is attached, but lists no listener for it; run again",
				})
			} else {
				cache.RecordResult(r, groupARN, new(routesByGroup[groupARN]), err, balancerNotFound)
			}
		}
	}
}

// describeRoutes returns a load balancer's routes by target group ARN.
func describeRoutes(r *live.Region, balancerARN string) (map[string][]Route, error) {
	client, routesByGroup := r.Client(sdk.NewFromConfig), map[string][]Route{}
	if balancerARN == "" {
		return routesByGroup, nil
	}
	var listeners []types.Listener
	err := live.ForEachPage(r.Context, sdk.NewDescribeListenersPaginator(client, &sdk.DescribeListenersInput{LoadBalancerArn: &balancerARN}),
		func(page *sdk.DescribeListenersOutput) { listeners = append(listeners, page.Listeners...) })
	for _, listener := range listeners {
		listenerID, label := arn.ParseName(optional.Value(listener.ListenerArn)), fmt.Sprint("the listener on port ", optional.Value(listener.Port))
		addRoutes(routesByGroup, Route{ID: listenerID, Listener: listenerID, Label: label}, listener.DefaultActions)
		if err != nil || strings.Contains(balancerARN, "/gwy/") { // a Gateway Load Balancer has no rules
			continue
		}
		paginator := sdk.NewDescribeRulesPaginator(client, &sdk.DescribeRulesInput{ListenerArn: listener.ListenerArn})
		err = live.ForEachPage(r.Context, paginator, func(page *sdk.DescribeRulesOutput) {
			for _, rule := range page.Rules {
				if !optional.Value(rule.IsDefault) {
					route := Route{ID: arn.ParseName(optional.Value(rule.RuleArn)), Listener: listenerID, Label: "rule " + optional.Value(rule.Priority) + " of " + label}
					addRoutes(routesByGroup, route, rule.Actions)
				}
			}
		})
	}
	return routesByGroup, err
}

// addRoutes adds a copy of route for each group that actions forward to.
func addRoutes(routesByGroup map[string][]Route, route Route, actions []types.Action) {
	for _, action := range actions {
		groups := optional.Value(action.ForwardConfig).TargetGroups
		if len(groups) == 0 && action.TargetGroupArn != nil {
			groups = []types.TargetGroupTuple{{TargetGroupArn: action.TargetGroupArn}}
		}
		for _, group := range groups {
			groupARN := optional.Value(group.TargetGroupArn)
			route.Idle = len(groups) > 1 && group.Weight != nil && *group.Weight == 0
			routesByGroup[groupARN] = append(routesByGroup[groupARN], route)
		}
	}
}
