package link

import (
	"cmp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// Service is a managed service, or another kind of workload.
type Service struct {
	Block
	Declaration
	// ID identifies the live service or, if there is none, the planned one.
	ID arn.Service
	// Exists is false for a service that a plan creates, and for one whose ARN the input lacks.
	Exists bool
	// Values, Before and Recorded are as in resource.Resource.
	Values, Before, Recorded *resource.Service
	Settings                 *model.Service
	// DestroyedAs is the other address under which the same plan destroys the service.
	DestroyedAs string
	// Groups are the managed groups that its configuration refers to.
	Groups []*Group
	// Configured has the load_balancer blocks. It is nil unless all of them could be evaluated.
	Configured *[]model.Attachment
	// UnknownGroups is true if the target group of an attachment could not be resolved.
	UnknownGroups bool
	// DefaultedSettings are the settings whose values AWS chooses.
	DefaultedSettings []string
	// SetsTaskSets is true when a plan creates or destroys one of its task sets.
	SetsTaskSets           bool
	OtherManagingResources []model.ManagingInput
	// IsDeleted is true if a refresh-only plan found that the service no longer exists.
	IsDeleted bool
	// Superseded is as in model.Link.
	Superseded bool
	// Deregistration is set if a plan deploys a revision that a plan deregisters.
	Deregistration *model.Deregistration

	// Planned identifies the service after the apply. It has the name of a new cluster if the source code refers to one.
	Planned arn.Service
	// NewCluster is the service's cluster if the plan creates it.
	NewCluster *resource.Resource[resource.Cluster]
	// Request is set if a plan creates or updates the service, or registers its definition.
	Request *model.ServiceRequest

	// Schedule is set for a scheduled task. Exists is then false, and an ECS service may have the same ID.
	Schedule *Schedule

	// obsolete is true if only an obsolete copy of a state has the service.
	obsolete bool
}

// CurrentValues returns the values of the live service, or nil if it does not exist yet.
func (s *Service) CurrentValues() *resource.Service {
	if s.Action == "" {
		return s.Values
	}
	return s.Before
}

// clusterAndName identifies a service within one plan, where a new one's account and region may be unknown.
type clusterAndName struct{ cluster, name string }

func (l *linker) addServices() {
	destroyed := map[clusterAndName]*resource.Resource[resource.Service]{}
	for _, instance := range resource.Services.List(l.input.Stack) {
		id, existed := parseServiceID(instance.Before)
		if existed && instance.Action.Destroys() {
			l.releasedNames[clusterAndName{id.Cluster, id.Name}] = true
		}
		if existed && instance.Values == nil {
			l.RemovedServices[id] = instance.Action
			if instance.Action == resource.Delete {
				destroyed[clusterAndName{id.Cluster, id.Name}] = instance
			}
		}
	}
	taskSets := map[string][]*resource.Resource[resource.TaskSet]{}
	for _, set := range resource.TaskSets.List(l.input.Stack) {
		if values := cmp.Or(set.Values, set.Before); values != nil {
			taskSets[arn.ParseName(values.Service)] = append(taskSets[arn.ParseName(values.Service)], set)
		}
	}
	first := len(l.Services)
	for _, instance := range resource.Services.List(l.input.Stack) {
		if resource.FindWorkloadKind(instance.Type).StartedBy != "" {
			l.addScheduledTask(instance)
			continue
		}
		if instance.Values == nil {
			continue
		}
		service := l.newService(instance, destroyed)
		if l.isInSuccessor(service.ID) || l.obsolete && !service.Exists {
			continue
		}
		l.Services = append(l.Services, service)
		if l.obsolete {
			service.markObsolete()
			continue
		}
		revisions := parseRevisions(service.ID.Scope, service.Values, service.Before, service.Recorded)
		service.Declaration = l.resolveServiceDeclaration(definitionConsumer{&service.Block, service.ID.Scope, revisions[0], revisions[1:]})
		if service.Action.Creates() || service.Action.Changes() && revisions[0] != revisions[1] {
			service.Deregistration = l.deregistered[revisions[0]]
		}
		if service.Kind().TaskSets {
			l.addTaskSets(service, taskSets[service.ID.Name])
		}
		l.linkGroups(service)
		l.addRequest(service)
	}
	findNameCollisions(l.Services[first:])
}

func parseServiceID(values *resource.Service) (arn.Service, bool) {
	return arn.ParseService(derefOrZero(values).ID, derefOrZero(values).Cluster)
}

func (l *linker) newService(instance *resource.Resource[resource.Service], destroyed map[clusterAndName]*resource.Resource[resource.Service]) *Service {
	values := instance.Values
	block := l.FindBlock(l.input, instance.Object)
	block.resolveOmittedAttributes()
	service := &Service{
		Block: block, Values: values, Before: instance.Before, Recorded: instance.Recorded,
		Settings:  values.Settings(instance.Unknown),
		IsDeleted: instance.Deleted && l.input.Stack.RefreshOnly, Superseded: l.older,
	}
	service.findDefaultedSettings()
	planned := arn.Service{Scope: l.resolveScope(values.Region, values.Cluster), Cluster: arn.ParseName(values.Cluster), Name: values.Name}
	if planned.Cluster == "" && !instance.Unknown.Contains("cluster") {
		planned.Cluster = "default"
	}
	service.Planned = planned
	if old := destroyed[clusterAndName{planned.Cluster, planned.Name}]; old != nil && instance.Action == resource.Create &&
		old.Address != instance.Address && arn.AreCompatible(arn.ParseScope(old.Before.ID), planned.Scope) {
		service.DestroyedAs, service.Before, service.Recorded = old.Address, old.Before, old.Recorded
	}
	if service.ID, service.Exists = parseServiceID(service.CurrentValues()); !service.Exists {
		service.ID = planned
	}
	return service
}

// addTaskSets adds the service's managed task sets. Under the EXTERNAL controller they determine the task definition.
func (l *linker) addTaskSets(service *Service, sets []*resource.Resource[resource.TaskSet]) {
	sets = slices.DeleteFunc(slices.Clone(sets), func(set *resource.Resource[resource.TaskSet]) bool {
		values := cmp.Or(set.Values, set.Before)
		isMember := arn.ParseName(values.Cluster) == service.ID.Cluster && arn.AreCompatible(arn.ParseScope(values.Service, values.Cluster), service.ID.Scope)
		service.SetsTaskSets = service.SetsTaskSets || isMember && (set.Action.Creates() || set.Action.Destroys())
		return !isMember || set.Values == nil
	})
	for _, set := range sets {
		revision := arn.ParseRevision(set.Values.TaskDefinition, service.ID.Scope)
		service.Settings.TaskSets = append(service.Settings.TaskSets, model.TaskSet{
			Status: set.Values.Status, Revision: model.NewRevision(revision),
			LoadBalancers: resource.ConvertAttachments(set.Values.LoadBalancers), PublicIP: set.Values.Network.First().PublicIP.IsTrue(),
		})
		if set.Action.Creates() {
			service.Deregistration = cmp.Or(service.Deregistration, l.deregistered[revision])
		}
		block := l.FindBlock(l.input, set.Object)
		declaration := l.resolveDeclaration(definitionConsumer{Block: &block, scope: service.ID.Scope, revision: revision})
		if service.Settings.Controller == "EXTERNAL" && (len(sets) == 1 || set.Values.Status == "PRIMARY") {
			service.Declaration = declaration
		}
	}
}
