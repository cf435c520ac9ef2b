package ecs

import (
	"cmp"
	"slices"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

var deploymentReadLimit = &awsclient.Limit{Burst: 50, PerSecond: 20}

// DescribeRevisionsCall is the call that FetchRevisionDigests makes.
var DescribeRevisionsCall = awsclient.Call{Permission: "ecs:DescribeServiceRevisions", Limit: &awsclient.Limit{Burst: 50, PerSecond: 20}}

// latestDeployments holds each service's newest deployment, with its target and reason if it did not succeed.
var latestDeployments = live.Register(&live.Loader[model.PastDeployment]{
	Fact: model.FactHistory, Implies: []model.Fact{model.FactService}, Required: true, After: []*live.Step{&Services.Step},
	Calls: []awsclient.Call{
		{Permission: "ecs:ListServiceDeployments", Limit: deploymentReadLimit},
		{Permission: "ecs:DescribeServiceDeployments", Limit: deploymentReadLimit},
		DescribeRevisionsCall,
	},
	Snapshot: live.Section[model.PastDeployment]{Name: "histories", Store: StoreRedacted[model.PastDeployment]},
	Fetch:    FetchByService(fetchLatestDeployment),
	Prefetch: PrefetchAudited[model.PastDeployment],
	PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[model.PastDeployment]) {
		if builder.HasActiveService() {
			builder.Health.LatestDeployment = cache.Require(builder, builder.ID.String())
		}
	},
})

func fetchLatestDeployment(r *live.Region, service *AuditedService) unknown.Lookup[model.PastDeployment] {
	if service.hasSucceeded || service.Settings.Controller != string(types.DeploymentControllerTypeEcs) {
		return unknown.NotFound[model.PastDeployment]()
	}
	briefs, err := listDeployments(r, service.ID)
	if err != nil {
		return recordServiceError(r, err).Lookup[model.PastDeployment]()
	}
	if len(briefs) == 0 {
		return unknown.NotFound[model.PastDeployment]()
	}
	newest := &briefs[0]
	latest := &model.PastDeployment{Status: string(newest.Status), Reason: optional.Value(newest.StatusReason), CreatedAt: live.ToUnixSeconds(newest.CreatedAt)}
	if r.Timeline {
		const maxEarlierDeployments = 3
		for _, earlier := range briefs[1:min(len(briefs), 1+maxEarlierDeployments)] {
			latest.Earlier = append(latest.Earlier, model.EarlierDeployment{Status: string(earlier.Status), CreatedAt: live.ToUnixSeconds(earlier.CreatedAt)})
		}
	}
	switch newest.Status {
	case types.ServiceDeploymentStatusSuccessful, types.ServiceDeploymentStatusPending, types.ServiceDeploymentStatusInProgress:
	default:
		addFailureDetails(r, latest, newest)
	}
	return unknown.Found(latest)
}

// addFailureDetails sets the revision and reasons of latest. If its calls fail, the status alone still gives the finding.
func addFailureDetails(r *live.Region, latest *model.PastDeployment, brief *types.ServiceDeploymentBrief) {
	var revisionCall sync.WaitGroup
	defer revisionCall.Wait()
	revisionCall.Go(func() {
		revisions, err := describeServiceRevisions(r, []string{optional.Value(brief.TargetServiceRevisionArn)})
		if err != nil {
			recordServiceError(r, err)
		}
		for _, target := range revisions {
			latest.Revision = parseRevision(target.TaskDefinition)
		}
	})
	input := &sdk.DescribeServiceDeploymentsInput{ServiceDeploymentArns: []string{optional.Value(brief.ServiceDeploymentArn)}}
	output, err := r.Client(sdk.NewFromConfig).DescribeServiceDeployments(r.Context, input)
	if err != nil {
		recordServiceError(r, err)
	}
	for _, deployment := range optional.Value(output).ServiceDeployments {
		latest.Reason = cmp.Or(latest.Reason, optional.Value(deployment.StatusReason))
		latest.RollbackReason = optional.Value(optional.Value(deployment.Rollback).Reason)
	}
	if latest.Reason == "" || brief.Status != types.ServiceDeploymentStatusRollbackFailed { // for ROLLBACK_FAILED, Reason explains that failure
		latest.Reason = cmp.Or(latest.RollbackReason, latest.Reason)
	}
}

// listDeployments returns the history, newest first. It reads every page, because AWS documents no order.
func listDeployments(r *live.Region, id arn.Service) (briefs []types.ServiceDeploymentBrief, err error) {
	input := &sdk.ListServiceDeploymentsInput{Cluster: &id.Cluster, Service: &id.Name, MaxResults: new(int32(maxPageSize))}
	err = live.Paginate(r.Context, r.Client(sdk.NewFromConfig).ListServiceDeployments, input, &input.NextToken, func(page *sdk.ListServiceDeploymentsOutput) *string {
		briefs = append(briefs, page.ServiceDeployments...)
		return page.NextToken
	})
	slices.SortStableFunc(briefs, func(a, b types.ServiceDeploymentBrief) int {
		return optional.Value(b.CreatedAt).Compare(optional.Value(a.CreatedAt))
	})
	return briefs, err
}

// describeServiceRevisions describes revisions of one service. ECS rejects a batch that spans services or repeats an ARN.
func describeServiceRevisions(r *live.Region, arns []string) (revisions []types.ServiceRevision, err error) {
	const maxRevisionsPerCall = 20
	for batch := range slices.Chunk(slices.DeleteFunc(distinct.Sorted(arns), func(arn string) bool { return arn == "" }), maxRevisionsPerCall) {
		output, err := r.Client(sdk.NewFromConfig).DescribeServiceRevisions(r.Context, &sdk.DescribeServiceRevisionsInput{ServiceRevisionArns: batch})
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, output.ServiceRevisions...)
	}
	return revisions, nil
}

// FetchRevisionDigests returns the digests in the service revision of the PRIMARY deployment.
// They are not found for a service without service revisions, such as one that CodeDeploy controls.
func FetchRevisionDigests(r *live.Region, service *AuditedService) unknown.Lookup[ContainerDigests] {
	revisions, err := describeServiceRevisions(r, service.serviceRevisionARNs)
	if err != nil {
		return recordServiceError(r, err).Lookup[ContainerDigests]()
	}
	revisions = slices.DeleteFunc(revisions, func(revision types.ServiceRevision) bool {
		return arn.ParseRevision(optional.Value(revision.TaskDefinition), r.Scope) != service.RunningRevision(r.Scope)
	})
	if len(revisions) == 0 {
		return unknown.NotFound[ContainerDigests]()
	}
	// After a forced deployment, two service revisions share a task definition. The ARN of each ends with its deployment's ID.
	primary := slices.MaxFunc(revisions, func(a, b types.ServiceRevision) int {
		return optional.Value(a.CreatedAt).Compare(optional.Value(b.CreatedAt))
	})
	for _, revision := range revisions {
		if arn.ParseName(optional.Value(revision.ServiceRevisionArn)) == arn.ParseName(service.primaryDeploymentID) {
			primary = revision
		}
	}
	digests := ContainerDigests{}
	for _, container := range primary.ContainerImages {
		digests[optional.Value(container.ContainerName)] = optional.Value(container.ImageDigest)
	}
	return unknown.Found(&digests)
}
