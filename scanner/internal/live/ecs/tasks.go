package ecs

import (
	"cmp"
	"strings"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

// smallServiceCount is the number of services up to which one call for each is cheaper than listing their cluster.
const smallServiceCount = 4

var (
	taskReadLimit = &awsclient.Limit{Burst: 100, PerSecond: 20}
	taskCalls     = []awsclient.Call{{Permission: "ecs:ListTasks", Limit: taskReadLimit}, {Permission: "ecs:DescribeTasks", Limit: taskReadLimit}}
)

// ContainerDigests maps a container's name to the digest of its image.
type ContainerDigests = map[string]string

// TaskDigests holds the digests that each service's tasks run. They are not found if no task was described.
var TaskDigests = live.Register(&live.Loader[ContainerDigests]{
	Fact: model.FactImages, Required: true, Background: true, After: []*live.Step{&Services.Step}, Calls: taskCalls,
	Fetch: fetchByCluster(fetchTaskDigests),
	Prefetch: func(r *live.Reader, cache *live.Cache[ContainerDigests]) {
		for _, service := range ListAuditedServices(r.Data) {
			if optional.Value(service.Health.RunningCount) == 0 {
				cache.SetValue(service.Key(), nil)
			}
		}
		PrefetchAudited(r, cache)
	},
})

// LastStarts maps arn.Service.String to the start time of the service's newest running task, in Unix seconds.
var LastStarts = live.Register(&live.Loader[int64]{
	Fact: model.FactStartup, Calls: taskCalls,
	Snapshot: live.Section[int64]{Name: "last_starts"},
	Fetch: live.FetchByName(func(r *live.Region, name string) (*int64, error) {
		clusterName, serviceName, _ := strings.Cut(name, "/")
		firstPage, err := r.Client(sdk.NewFromConfig).ListTasks(r.Context, &sdk.ListTasksInput{Cluster: &clusterName, ServiceName: &serviceName})
		if err != nil {
			return nil, err
		}
		var lastStartedAt int64
		tasks, err := describeTasks(r, clusterName, firstPage.TaskArns) // one page is a sufficient sample
		for _, task := range tasks {
			lastStartedAt = max(lastStartedAt, live.ToUnixSeconds(task.StartedAt))
		}
		return &lastStartedAt, err
	}, serviceNotFound, clusterNotFound),
})

// fetchTaskDigests describes the running tasks of services, which are in one cluster.
func fetchTaskDigests(r *live.Region, services []*AuditedService, cache *live.Cache[ContainerDigests]) {
	var clusterTasks taskListing
	if len(services) > smallServiceCount { // otherwise FetchRevisionDigests is cheaper
		// The page limit keeps the calls below one for each service, in a cluster that mostly runs other tasks.
		if clusterTasks = listTasks(r, sdk.ListTasksInput{Cluster: &services[0].ID.Cluster}, (len(services)+1)/2); clusterTasks.err != nil {
			recordServiceError(r, clusterTasks.err)
		}
	}
	live.ForEach(services, func(service *AuditedService) {
		listing := clusterTasks
		if collectDigests(service, listing.getTasks(service)) == nil && len(service.serviceRevisionARNs) == 0 { // one page is a sufficient sample
			if listing = listTasks(r, sdk.ListTasksInput{Cluster: &service.ID.Cluster, ServiceName: &service.ID.Name}, 1); listing.err != nil {
				cache.SetUnavailable(service.Key(), recordServiceError(r, listing.err))
				return
			}
		}
		if listing.isComplete {
			service.impairedTasks = findImpairedTasks(listing.getTasks(service))
		}
		cache.SetValue(service.Key(), collectDigests(service, listing.getTasks(service)))
	})
}

// taskListing is the result of listTasks.
type taskListing struct {
	byGroup map[string][]types.Task
	// isComplete is true if every page was read.
	isComplete bool
	err        error
}

func (l taskListing) getTasks(service *AuditedService) []types.Task {
	return l.byGroup["service:"+service.ID.Name]
}

// listTasks describes the tasks of up to maxPages pages, each while the next page is listed.
func listTasks(r *live.Region, input sdk.ListTasksInput, maxPages int) (listing taskListing) {
	var allTasks []types.Task
	var mutex sync.Mutex
	addTasks := func(tasks []types.Task, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		allTasks, listing.err = append(allTasks, tasks...), cmp.Or(listing.err, err)
	}
	var describeCalls sync.WaitGroup
	input.MaxResults = new(int32(maxPageSize))
	paginator := sdk.NewListTasksPaginator(r.Client(sdk.NewFromConfig), &input)
	for pageCount := 0; paginator.HasMorePages() && pageCount < maxPages; pageCount++ {
		page, err := paginator.NextPage(r.Context)
		if err != nil {
			addTasks(nil, err)
			break
		}
		describeCalls.Go(func() { addTasks(describeTasks(r, *input.Cluster, page.TaskArns)) })
	}
	describeCalls.Wait()
	listing.byGroup = live.GroupBy(allTasks, func(task types.Task) string { return optional.Value(task.Group) })
	listing.isComplete = listing.err == nil && !paginator.HasMorePages()
	return listing
}

func describeTasks(r *live.Region, clusterName string, arns []string) ([]types.Task, error) {
	if len(arns) == 0 {
		return nil, nil
	}
	output, err := r.Client(sdk.NewFromConfig).DescribeTasks(r.Context, &sdk.DescribeTasksInput{Cluster: &clusterName, Tasks: arns})
	return optional.Value(output).Tasks, err
}

// collectDigests returns the digests of the PRIMARY deployment's tasks, or nil if there are none.
// The digest of a container is "" if it differs between tasks.
func collectDigests(service *AuditedService, tasks []types.Task) *ContainerDigests {
	digests, scope := ContainerDigests{}, service.ID.Scope
	for _, task := range tasks {
		startedBy := optional.Value(task.StartedBy)
		isOtherDeployment := len(service.Health.Deployments) > 1 && strings.HasPrefix(startedBy, "ecs-svc/") && startedBy != service.primaryDeploymentID
		if isOtherDeployment || arn.ParseRevision(optional.Value(task.TaskDefinitionArn), scope) != service.RunningRevision(scope) {
			continue
		}
		for _, container := range task.Containers {
			name, digest := optional.Value(container.Name), optional.Value(container.ImageDigest)
			if previous, isSeen := digests[name]; digest != "" && !isSeen {
				digests[name] = digest
			} else if digest != "" && digest != previous {
				digests[name] = ""
			}
		}
	}
	if len(digests) == 0 {
		return nil
	}
	return &digests
}
