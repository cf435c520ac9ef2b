// Package document builds one model.Document for each audited resource, with its declared and its running values.
package document

import (
	"fmt"
	"slices"
	"sync"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/check/apply"
	"ecsaudit/scanner/internal/check/startup"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// Options configures ListTargets.
type Options struct {
	// Kinds holds the kinds that an enabled rule applies to.
	Kinds    map[string]bool
	Redactor *redact.Redactor
	Startup  *startup.Results
	Apply    apply.Results
	// InputsMissing is true when some input could not be read, and so might manage any service.
	InputsMissing bool
	Config        func(*AuditTarget) model.Config
}

// AuditTarget is one audited resource.
type AuditTarget struct {
	Kind     string
	Resource string
	Scope    arn.Scope
	// Cluster and Name may be sensitive. They are for matching; the document has the redacted values.
	Cluster string
	Name    string
	// Block is nil for a resource that no input manages.
	Block *link.Block
	// Definition is the declared definition's block, if there is one.
	Definition *link.Block
	// Exists is true if the resource exists in AWS, so that its scope and names are known.
	Exists bool

	service *link.Service
	// schedule names a scheduled task that no input manages.
	schedule link.ScheduleID
	builder  *builder
	// arn identifies a resource that no input manages. Resource has its redacted form.
	arn string
	// labelSuffix is appended to the label if another target has the same address and name.
	labelSuffix string
	// discriminator distinguishes targets that differ only in sensitive names.
	discriminator string
	// revision is the number of a registered task definition. Stacks can share a family, but not a revision.
	revision string
	fill     func(*documentBuilder)
}

type builder struct {
	Options
	dependencies *link.DependencyIndex
	inventory    *link.Inventory
	data         *live.Data
	targets      []*AuditTarget
	// clusterOwners returns the owner of each cluster, by Scope.Key(name).
	clusterOwners func() map[string]clusterOwner
}

// ListTargets lists the resources to audit, in a stable order.
func ListTargets(inventory *link.Inventory, data *live.Data, options Options) []*AuditTarget {
	b := &builder{Options: options, inventory: inventory, data: data, dependencies: link.NewDependencyIndex(inventory)}
	b.clusterOwners = sync.OnceValue(b.indexClusterOwners)
	inventory.ExcludeBackups(func(id arn.Service) bool {
		described := ecs.GetService(data, id).Value
		return described != nil && !described.IsActive()
	})
	b.addServices()
	b.addDestroyedServices()
	b.addUnmanaged()
	b.addUnmanagedSchedules()
	if len(inventory.ServiceFilter) == 0 {
		b.addUnusedDefinitions()
		b.addDestroyedGroups()
		b.addClusters()
		b.addCapacityProviders()
	}
	b.disambiguate()
	return b.targets
}

// Group returns the block of the target group that key names in the target's document, or nil.
func (s *AuditTarget) Group(key string) *link.Block {
	if group := s.builder.inventory.FindGroup(s.service, key); group != nil {
		return &group.Block
	}
	return nil
}

// ID identifies a workload. Its fields may be sensitive.
func (s *AuditTarget) ID() arn.Service {
	return arn.Service{Scope: s.Scope, Cluster: s.Cluster, Name: s.Name}
}

// InputName is empty for a resource that no input manages.
func (s *AuditTarget) InputName() string {
	if s.Block == nil {
		return ""
	}
	return s.Block.Input.Name
}

// Input returns the input that manages the resource, or else the first input, or nil.
func (s *AuditTarget) Input() *resource.Input {
	if s.Block != nil {
		return s.Block.Input
	}
	if inputs := s.builder.inventory.Inputs; len(inputs) > 0 {
		return inputs[0]
	}
	return nil
}

func (b *builder) add(target *AuditTarget) {
	target.builder, target.Resource = b, b.Redactor.Mask(target.arn)
	if target.Block != nil {
		target.Resource = target.Block.Address
	}
	b.targets = append(b.targets, target)
}

func (b *builder) addServices() {
	for _, service := range b.inventory.Services {
		described := ecs.GetService(b.data, service.ID).Value
		if service.Definition == nil && service.Revision.Family == "" && service.Settings.Controller == "EXTERNAL" && described.IsActive() {
			b.inventory.LinkByRunningFamily(service, described.RunningRevision(service.ID.Scope))
		}
		target := &AuditTarget{
			Kind: service.Kind().Document, Scope: service.ID.Scope, Cluster: service.ID.Cluster, Name: service.ID.Name,
			Block: &service.Block, Exists: service.Exists || service.Schedule != nil && service.Schedule.Exists, service: service,
			fill: func(d *documentBuilder) { d.fillManaged() },
		}
		if service.Definition != nil {
			target.Definition = &service.Definition.Block
		}
		b.add(target)
	}
}

// addUnmanaged adds the live services that no input manages: all of them in a sweep, and otherwise those that use a target group that a plan destroys.
func (b *builder) addUnmanaged() {
	for _, id := range ecs.ListUnmanagedServices(b.data) {
		described := ecs.GetService(b.data, id).Value
		kind := model.KindService
		if !b.data.IsSwept(id.Scope) {
			kind = model.KindOutsideService
			if !slices.ContainsFunc(described.Settings.Groups(), b.isDestroyedGroup) {
				continue
			}
		}
		b.add(&AuditTarget{
			Kind: kind, arn: described.ARN, Scope: id.Scope, Cluster: id.Cluster, Name: id.Name, Exists: true,
			fill: func(d *documentBuilder) {
				liveRevision := d.fillLive()
				if kind == model.KindService {
					d.fillStack(liveRevision)
				}
				d.fillGroups()
				if b.InputsMissing && kind == model.KindService {
					d.MarkUnknown("an input that could not be read may manage it", model.FactAllServices)
				}
			},
		})
	}
}

func (b *builder) isDestroyedGroup(key string) bool {
	group := b.inventory.FindGroup(nil, key)
	return group != nil && group.Planned == resource.Delete
}

func (b *builder) addUnusedDefinitions() {
	for _, definition := range b.inventory.Definitions {
		if definition.Used || !b.Kinds[model.KindTaskDefinition] {
			continue
		}
		revision := definition.Declared.Revision
		b.add(&AuditTarget{
			Kind: model.KindTaskDefinition, Scope: revision.Scope, Name: revision.Family,
			Block: &definition.Block, Definition: &definition.Block, Exists: revision.IsKnown(), revision: fmt.Sprint(revision.Number),
			fill: func(d *documentBuilder) { d.fillDeclared(definition) },
		})
	}
}

func (b *builder) addDestroyedGroups() {
	for _, group := range b.inventory.DestroyedGroups {
		scope := arn.ParseScope(group.Key)
		b.add(&AuditTarget{
			Kind: model.KindTargetGroup, Scope: scope, Name: group.Values.Name, Block: &group.Block, Exists: true,
			fill: func(*documentBuilder) {},
		})
	}
}
