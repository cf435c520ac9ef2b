package awstest

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
)

var handlers = map[string]func(request) (any, error){
	"cloudformation:ListStacks":             listStacks,
	"cloudformation:DescribeStacks":         describeStacks,
	"cloudformation:ListStackResources":     listStackResources,
	"cloudformation:DescribeStackResources": describeStackResources,
	"cloudformation:GetTemplate":            getTemplate,
	"cloudformation:ListExports":            listExports,

	"ecs:ListClusters": func(r request) (any, error) {
		return r.paginate("clusterArns", collectValues(r.fixture.Clusters, "clusterArn")), nil
	},
	"ecs:DescribeClusters": func(r request) (any, error) {
		return r.describeBatch("clusters", "clusters", 100, r.fixture.Clusters, "clusterArn")
	},
	"ecs:DescribeCapacityProviders": func(r request) (any, error) {
		return r.describeBatch("capacityProviders", "capacityProviders", 100, r.fixture.CapacityProviders, "name")
	},
	"ecs:DescribeServiceDeployments": func(r request) (any, error) {
		return r.describeServiceBatch("serviceDeployments", "serviceDeploymentArns", r.fixture.ServiceDeployments, "serviceDeploymentArn")
	},
	"ecs:DescribeServiceRevisions": func(r request) (any, error) {
		return r.describeServiceBatch("serviceRevisions", "serviceRevisionArns", r.fixture.ServiceRevisions, "serviceRevisionArn")
	},
	"ecs:DescribeTasks": func(r request) (any, error) {
		return r.describeBatch("tasks", "tasks", 100, r.fixture.Tasks, "taskArn")
	},
	"ecs:ListTasks": listTasks,
	"ecs:ListTaskDefinitions": func(r request) (any, error) {
		matching := filterObjects(r.fixture.TaskDefinitions, func(definition wireObject) bool { return definition.lookupString("status") == r.lookupString("status") })
		return r.paginate("taskDefinitionArns", collectValues(matching, "taskDefinitionArn")), nil
	},
	"ecs:ListServices":           listServices,
	"ecs:DescribeServices":       describeServices,
	"ecs:DescribeTaskDefinition": describeTaskDefinition,
	"ecs:ListServiceDeployments": listServiceDeployments,

	"ecr:BatchGetImage":          batchGetImage,
	"ecr:GetDownloadUrlForLayer": getDownloadURL,

	"elasticloadbalancing:DescribeListeners":      describeListeners,
	"elasticloadbalancing:DescribeRules":          describeRules,
	"elasticloadbalancing:DescribeTargetHealth":   describeTargetHealth,
	"elasticloadbalancing:DescribeInstanceHealth": describeInstanceHealth,

	"application-autoscaling:DescribeScalableTargets": func(r request) (any, error) {
		targets := filterObjects(r.fixture.ScalableTargets, func(target wireObject) bool {
			return slices.Contains(r.lookupStrings("ResourceIds"), target.lookupString("ResourceId"))
		})
		return wireObject{"ScalableTargets": targets}, validateBatchSize(r.lookupStrings("ResourceIds"), 50)
	},
	"ecr:DescribeRepositories":                   describeRepositories,
	"ecr:DescribeImages":                         describeImages,
	"ecr:GetLifecyclePolicy":                     getLifecyclePolicy,
	"ecr:DescribePullThroughCacheRules":          describeCacheRules,
	"elasticloadbalancing:DescribeTargetGroups":  describeTargetGroups,
	"elasticloadbalancing:DescribeLoadBalancers": describeLoadBalancers,
	"sts:GetCallerIdentity":                      func(r request) (any, error) { return wireObject{"Account": r.fixture.Account}, nil },
}

func (r request) paginate(key string, results []any) wireObject {
	return paginate(r.fixture, key, results, r.lookupString("nextToken"), "nextToken")
}

func validateBatchSize[T any](names []T, maxSize int) error {
	if len(names) == 0 || len(names) > maxSize {
		return newClientError("InvalidParameterException", "the batch is empty or too large")
	}
	return nil
}

// describeBatch follows the ECS convention: an absent resource is an entry of "failures" in a successful response.
func (r request) describeBatch(key, namesKey string, maxSize int, candidates []wireObject, idKey string) (any, error) {
	var matches, failures []wireObject
	for _, name := range r.lookupStrings(namesKey) {
		match := findByName(candidates, idKey, name)
		switch {
		case match == nil:
			failures = append(failures, wireObject{"arn": name, "reason": "MISSING"})
		case slices.Contains(r.lookupStrings("include"), "TAGS"):
			matches = append(matches, match)
		default:
			matches = append(matches, match.omitKeys("tags"))
		}
	}
	return wireObject{key: matches, "failures": failures}, validateBatchSize(r.lookupStrings(namesKey), maxSize)
}

// describeServiceBatch rejects, as ECS does, a batch that spans services or repeats an ARN.
func (r request) describeServiceBatch(key, namesKey string, candidates []wireObject, idKey string) (any, error) {
	arns := r.lookupStrings(namesKey)
	for i, arn := range arns {
		if path.Dir(arn) != path.Dir(arns[0]) {
			return nil, newClientError("InvalidParameterException", "Cross service requests are not allowed.")
		}
		if slices.Contains(arns[:i], arn) {
			return nil, &apiError{http.StatusInternalServerError, "ServerException", "Service Unavailable."}
		}
	}
	return r.describeBatch(key, namesKey, 20, candidates, idKey)
}

func listTasks(r request) (any, error) {
	service := r.lookupString("serviceName")
	if r.lookupString("startedBy") != "" && service != "" {
		return nil, newClientError("InvalidParameterException", "cannot specify startedBy with other arguments")
	}
	_, err := r.listClusterServices()
	tasks := filterObjects(r.fixture.Tasks, func(task wireObject) bool {
		return extractName(task.lookupString("clusterArn")) == extractName(r.lookupString("cluster")) && (service == "" || task.lookupString("group") == "service:"+service) &&
			task.lookupString("desiredStatus") == cmp.Or(r.lookupString("desiredStatus"), "RUNNING")
	})
	return r.paginate("taskArns", collectValues(tasks, "taskArn")), err
}

func (r request) listClusterServices() ([]wireObject, error) {
	cluster := extractName(r.lookupString("cluster"))
	if findByName(r.fixture.Clusters, "clusterArn", cluster) == nil {
		return nil, newClientError("ClusterNotFoundException", "Cluster not found.")
	}
	return filterObjects(r.fixture.Services, func(service wireObject) bool { return extractName(service.lookupString("clusterArn")) == cluster }), nil
}

func listServices(r request) (any, error) {
	services, err := r.listClusterServices()
	active := filterObjects(services, func(service wireObject) bool { return service.lookupString("status") == "ACTIVE" })
	return r.paginate("serviceArns", collectValues(active, "serviceArn")), err
}

func describeServices(r request) (any, error) {
	services, err := r.listClusterServices()
	if err != nil {
		return nil, err
	}
	return r.describeBatch("services", "services", 10, services, "serviceName")
}

func describeTaskDefinition(r request) (any, error) {
	definition := findByName(r.fixture.TaskDefinitions, "taskDefinitionArn", r.lookupString("taskDefinition"))
	for _, candidate := range r.fixture.TaskDefinitions { // a family without a revision resolves to its newest ACTIVE revision
		if candidate.lookupString("family") == r.lookupString("taskDefinition") && candidate.lookupString("status") == "ACTIVE" {
			definition = candidate
		}
	}
	if definition == nil {
		return nil, newClientError("ClientException", "Unable to describe task definition.")
	}
	return wireObject{"taskDefinition": definition.omitKeys("tags"), "tags": definition["tags"]}, nil
}

func listServiceDeployments(r request) (any, error) {
	var briefs []any
	for _, deployment := range slices.Backward(r.fixture.ServiceDeployments) {
		if strings.HasSuffix(deployment.lookupString("serviceArn"), "/"+extractName(r.lookupString("cluster"))+"/"+r.lookupString("service")) {
			brief := deployment.omitKeys("rollback", "targetServiceRevision")
			brief["targetServiceRevisionArn"] = deployment.lookupObject("targetServiceRevision")["arn"]
			briefs = append(briefs, brief)
		}
	}
	return paginate(&AccountFixture{PageSize: 1}, "serviceDeployments", briefs, r.lookupString("nextToken"), "nextToken"), nil
}
