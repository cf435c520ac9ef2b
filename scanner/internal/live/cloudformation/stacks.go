// Package cloudformation finds the stack that a service belongs to, and the revision that the stack declares for it.
// The loader is ecs.Owners, because the search needs each service's description.
package cloudformation

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const (
	serviceType    = "AWS::ECS::Service"
	expressType    = "AWS::ECS::ExpressGatewayService"
	definitionType = "AWS::ECS::TaskDefinition"
)

// AWS publishes no limit for these calls, so they share a conservative one.
var readLimit = &awsclient.Limit{Burst: 10, PerSecond: 10}

// Calls lists the calls that FindOwners makes.
var Calls = []awsclient.Call{
	{Permission: "cloudformation:DescribeStackResources", Limit: readLimit}, {Permission: "cloudformation:ListStacks", Limit: readLimit},
	{Permission: "cloudformation:ListStackResources", Limit: readLimit}, {Permission: "cloudformation:GetTemplate", Limit: readLimit},
	{Permission: "cloudformation:DescribeStacks", Limit: readLimit}, {Permission: "cloudformation:ListExports", Limit: readLimit},
}

// Owner is the stack that a service belongs to.
type Owner struct {
	Stack string `json:"stack" text:"name"`
	// Status is read only if the service does not run Revision.
	Status string `json:"status" text:"fixed"`
	// Revision is the revision that the stack declares for the service. If it is nil, UnavailableReason is set.
	Revision          *model.Revision `json:"revision"`
	UnavailableReason string          `json:"obstacle" text:"name"`
}

// DeclaredRevision returns Revision in scope. o may be nil.
func (o *Owner) DeclaredRevision(scope arn.Scope) arn.Revision {
	revision := optional.Value(optional.Value(o).Revision)
	return arn.Revision{Scope: scope, Family: revision.Family, Number: revision.Number}
}

// Service is an ECS service whose stack is requested.
type Service struct {
	Key, ARN        string
	RunningRevision arn.Revision
}

// FindOwners calls setResult concurrently for each of services. The result is not found for a service in no stack.
func FindOwners(r *live.Region, services []Service, setResult func(key string, owner unknown.Lookup[Owner])) {
	search := &stackSearch{Region: r, client: r.Client(sdk.NewFromConfig), members: map[string]stackMember{}}
	search.getExports = sync.OnceValues(search.listExports)
	noMember := unknown.NotFound[Owner]()
	if err := search.indexMembers(services); err != nil {
		noMember = r.RecordError(err).Lookup[Owner]()
	}
	servicesByARN := live.GroupBy(services, func(service Service) string { return service.ARN })
	live.ForEach(services, func(service Service) {
		switch member, isMember := search.members[service.ARN]; {
		case !isMember:
			setResult(service.Key, noMember)
		case len(servicesByARN[service.ARN]) > 1:
			setResult(service.Key, unknown.Unavailable[Owner](live.CodeInconclusive, "its ARN has the old form, which a service in another cluster has too"))
		default:
			setResult(service.Key, unknown.Found(search.describeOwner(member, service.RunningRevision)))
		}
	})
}

// stackSearch reads the stacks of one region.
type stackSearch struct {
	*live.Region
	client     *sdk.Client
	getExports func() (map[string]string, error)

	mutex sync.Mutex
	// members is keyed by service ARN.
	members map[string]stackMember
}

// stackMember is a service as a resource of a stack.
type stackMember struct {
	stack     *stack
	logicalID string
}

type stackResource struct {
	logicalID, physicalID, resourceType string
	status                              types.ResourceStatus
}

// stack loads its template and its description lazily, at most once.
type stack struct {
	name           string
	resources      []stackResource
	getTemplate    func() (template, error)
	getDescription func() (types.Stack, error)
}

// indexMembers makes one call for each stack or for each service, whichever are fewer.
func (s *stackSearch) indexMembers(services []Service) error {
	const maxServicesWithoutListing = 3
	if len(services) > maxServicesWithoutListing {
		summaries, err := s.listStacks(len(services))
		if err != nil {
			return err
		}
		if len(summaries) < len(services) {
			return s.indexStacks(summaries)
		}
	}
	for _, service := range services { // sequential, because one response may cover later services too
		if _, isIndexed := s.members[service.ARN]; isIndexed {
			continue
		}
		if err := s.indexStackOfService(service.ARN); err != nil && !isStackNotFound(err) {
			return err
		}
	}
	return nil
}

func (s *stackSearch) indexStacks(summaries []types.StackSummary) (lastErr error) {
	live.ForEach(summaries, func(summary types.StackSummary) {
		if err := s.indexStack(optional.Value(summary.StackId), optional.Value(summary.StackName)); err != nil && !isStackNotFound(err) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			lastErr = err
		}
	})
	return lastErr
}

// isStackNotFound matches the message, because CloudFormation has no error code for a missing stack.
func isStackNotFound(err error) bool {
	return awsclient.HasErrorCode(err, "ValidationError") && strings.Contains(err.Error(), "does not exist")
}

// listStacks stops at the page that reaches limit.
func (s *stackSearch) listStacks(limit int) (summaries []types.StackSummary, err error) {
	paginator := sdk.NewListStacksPaginator(s.client, &sdk.ListStacksInput{
		StackStatusFilter: slices.DeleteFunc(types.StackStatus("").Values(), func(status types.StackStatus) bool { return status == types.StackStatusDeleteComplete }),
	})
	for paginator.HasMorePages() && len(summaries) < limit {
		page, err := paginator.NextPage(s.Context)
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, page.StackSummaries...)
	}
	return summaries, nil
}

func (s *stackSearch) indexStackOfService(serviceARN string) error {
	const maxResources = 100 // the call is not paginated
	output, err := s.client.DescribeStackResources(s.Context, &sdk.DescribeStackResourcesInput{PhysicalResourceId: &serviceARN})
	if err != nil || len(output.StackResources) == 0 {
		return cmp.Or(err, errors.New("AWS gave an incomplete answer to cloudformation:DescribeStackResources; run again"))
	}
	id, name := optional.Value(output.StackResources[0].StackId), optional.Value(output.StackResources[0].StackName)
	// Users have reported responses that contain only the requested resource.
	if count := len(output.StackResources); count == 1 || count >= maxResources {
		return s.indexStack(id, name)
	}
	s.addStack(id, name, live.MapSlice(output.StackResources, func(resource types.StackResource) stackResource {
		return stackResource{optional.Value(resource.LogicalResourceId), optional.Value(resource.PhysicalResourceId), optional.Value(resource.ResourceType), resource.ResourceStatus}
	}))
	return nil
}

func (s *stackSearch) indexStack(id, name string) error {
	var resources []stackResource
	paginator := sdk.NewListStackResourcesPaginator(s.client, &sdk.ListStackResourcesInput{StackName: &id})
	err := live.ForEachPage(s.Context, paginator, func(page *sdk.ListStackResourcesOutput) {
		for _, summary := range page.StackResourceSummaries {
			resources = append(resources, stackResource{optional.Value(summary.LogicalResourceId), optional.Value(summary.PhysicalResourceId), optional.Value(summary.ResourceType), summary.ResourceStatus})
		}
	})
	if err == nil {
		s.addStack(id, name, resources)
	}
	return err
}

// addStack adds a stack's services to members, except those that it has deleted or retained on deletion.
func (s *stackSearch) addStack(id, name string, resources []stackResource) {
	newStack := &stack{
		name: name,
		resources: slices.DeleteFunc(resources, func(resource stackResource) bool {
			return resource.status == types.ResourceStatusDeleteComplete || resource.status == types.ResourceStatusDeleteSkipped
		}),
		getTemplate:    sync.OnceValues(func() (template, error) { return s.fetchTemplate(id) }),
		getDescription: sync.OnceValues(func() (types.Stack, error) { return s.describeStack(id) }),
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, resource := range newStack.resources {
		if resource.resourceType == serviceType || resource.resourceType == expressType {
			serviceARN, _, _ := strings.Cut(resource.physicalID, "|") // the full identifier appends the cluster
			s.members[serviceARN] = stackMember{newStack, resource.logicalID}
		}
	}
}

func (s *stackSearch) describeStack(id string) (types.Stack, error) {
	output, err := s.client.DescribeStacks(s.Context, &sdk.DescribeStacksInput{StackName: &id})
	if err != nil || len(output.Stacks) == 0 {
		return types.Stack{}, err
	}
	return output.Stacks[0], nil
}

func (s *stackSearch) listExports() (map[string]string, error) {
	exports := map[string]string{}
	return exports, live.ForEachPage(s.Context, sdk.NewListExportsPaginator(s.client, &sdk.ListExportsInput{}), func(page *sdk.ListExportsOutput) {
		for _, export := range page.Exports {
			exports[optional.Value(export.Name)] = optional.Value(export.Value)
		}
	})
}

func (s *stackSearch) describeOwner(member stackMember, running arn.Revision) *Owner {
	owner := &Owner{Stack: member.stack.name}
	revision, err := s.resolveRevision(member, running)
	if err == nil && revision.IsKnown() && revision != running {
		var described types.Stack
		described, err = member.stack.getDescription()
		owner.Status = string(described.StackStatus)
	}
	switch {
	case isStackNotFound(err):
		owner.UnavailableReason = "a stack was deleted during the scan"
	case err != nil:
		owner.UnavailableReason = s.RecordError(err).Detail
	case revision.IsKnown():
		owner.Revision = model.NewRevision(revision)
	default:
		owner.UnavailableReason = "the template of its CloudFormation stack does not show which revision it should run"
	}
	return owner
}

// resolveRevision returns the revision that the stack declares for member. It is not IsKnown if the template is ambiguous.
func (s *stackSearch) resolveRevision(member stackMember, running arn.Revision) (arn.Revision, error) {
	var stackRevisions []arn.Revision
	for _, resource := range member.stack.resources {
		if resource.resourceType == definitionType {
			stackRevisions = append(stackRevisions, arn.ParseRevision(resource.physicalID, s.Scope))
		}
	}
	if slices.Equal(stackRevisions, []arn.Revision{running}) {
		return running, nil
	}
	parsed, err := member.stack.getTemplate()
	if err != nil {
		return arn.Revision{}, err
	}
	properties := parsed.Resources[member.logicalID].Properties
	evaluator := &templateEvaluator{search: s, stack: member.stack}
	revisionName := evaluator.evaluateNode(cmp.Or(properties.TaskDefinition.Node, properties.TaskDefinitionArn.Node))
	if !revisionPattern.MatchString(revisionName) {
		return arn.Revision{}, evaluator.err
	}
	declared := arn.ParseRevision(revisionName, s.Scope)
	// For CodeDeploy, the CDK specifies only the family.
	familyRevisions := slices.DeleteFunc(stackRevisions, func(revision arn.Revision) bool { return revision.Family != declared.Family })
	if declared.Number == 0 && len(familyRevisions) == 1 {
		return familyRevisions[0], nil
	}
	return declared, nil
}
