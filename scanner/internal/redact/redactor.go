// Package redact removes sensitive values from everything that leaves the scanner. Earlier stages use the real values, so that redaction changes no
// identity and no finding. Custom rules, reports and snapshots receive only the copies that this package makes.
package redact

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

const kindRepository = "repository"

// Redactor indexes the values that the inputs mark sensitive.
type Redactor struct {
	// namesByLocation maps an address and attribute to its sensitive names. Workspaces of one configuration have the same keys.
	namesByLocation map[string][]string
	names           wordIndex
	// lineages identifies the states in which a service has a sensitive name or cluster.
	lineages []string
	// variables holds the text of the plans' sensitive variables.
	variables []string
	families  map[string]taskdef.Settings
	// resources holds the sensitive attributes of clusters, capacity providers, target groups and repositories, by type and name.
	resources map[[2]string]Attributes
	taskSets  map[string]Attributes
	// removed holds the sensitive attributes of the services that a plan deletes or forgets. AWS still has them.
	removed map[arn.Service]Attributes
	// declaredFamilies holds the families of the services and definitions in the inputs.
	declaredFamilies map[string]bool
	policies         sensitivePolicies
}

// NewRedactor collects the sensitive values of inventory.
func NewRedactor(inventory *link.Inventory) *Redactor {
	r := &Redactor{
		namesByLocation: map[string][]string{}, families: map[string]taskdef.Settings{},
		resources: map[[2]string]Attributes{}, taskSets: map[string]Attributes{},
		removed: map[arn.Service]Attributes{}, declaredFamilies: map[string]bool{},
	}
	for _, input := range inventory.Inputs {
		r.variables = append(r.variables, input.Stack.SensitiveStrings()...)
		r.addStack(input.Stack)
	}
	r.policies = findSensitivePolicies(inventory)
	for _, service := range inventory.Services {
		r.addService(service)
		r.declaredFamilies[service.Revision.Family] = true
	}
	for _, definition := range inventory.Definitions {
		r.declaredFamilies[definition.Declared.Revision.Family] = true
		r.declaredFamilies[optional.Value(definition.Previous).Revision.Family] = true
	}
	for _, definition := range inventory.SensitiveDefinitions {
		r.addDefinition(definition)
	}
	r.names = newWordIndex(slices.Concat(slices.Collect(maps.Values(r.namesByLocation))...))
	return r
}

func (r *Redactor) addNames(object *resource.Object, attribute string, names ...string) {
	if !object.Sensitive.Contains(attribute) {
		return
	}
	for i, name := range names {
		if location := fmt.Sprint(cmp.Or(object.PreviousAddress, object.Address), " ", attribute, " ", i); name != "" {
			r.namesByLocation[location] = append(r.namesByLocation[location], name)
		}
	}
}

// addResourceNames registers each resource's name if attribute is sensitive, and returns the sensitive attributes by name.
func addResourceNames[T any](r *Redactor, resources []*resource.Resource[T], attribute string, name func(*T) string) map[string]Attributes {
	attributesByName := map[string]Attributes{}
	for _, resource := range resources {
		if len(resource.Sensitive) == 0 {
			continue
		}
		var names []string
		for _, values := range []*T{resource.ExistingValues(), resource.Values} {
			if values != nil {
				names = append(names, name(values))
				attributesByName[name(values)] = toAttributes(resource.Sensitive)
			}
		}
		r.addNames(resource.Object, attribute, slices.Compact(names)...)
	}
	return attributesByName
}

func (r *Redactor) addStack(stack *resource.Stack) {
	addAttributes := func(kind string, attributesByName map[string]Attributes) {
		for name, attributes := range attributesByName {
			r.resources[[2]string{kind, name}] = append(r.resources[[2]string{kind, name}], attributes...)
		}
	}
	addAttributes(model.KindCluster, addResourceNames(r, resource.Clusters.List(stack), "name", func(c *resource.Cluster) string { return c.Name }))
	addAttributes(model.KindCapacityProvider, addResourceNames(r, resource.CapacityProviders.List(stack), "name", func(p *resource.CapacityProvider) string { return p.Name }))
	addAttributes(model.KindTargetGroup, addResourceNames(r, resource.TargetGroups.List(stack), "name", func(g *resource.TargetGroup) string { return g.Name }))
	addResourceNames(r, resource.Definitions.List(stack), "family", func(d *resource.Definition) string { return d.Family })
	addAttributes(kindRepository, addResourceNames(r, resource.Repositories.List(stack), "name", func(r *resource.Repository) string { return r.Name }))
	addResourceNames(r, resource.ClassicBalancers.List(stack), "name", func(b *resource.ClassicBalancer) string { return b.Name })
	r.addDependencyNames(stack)
	for _, service := range resource.Services.List(stack) {
		if original := service.Original; service.Values == nil && original != nil && original.Sensitive.Contains("primary_container") {
			id, _ := arn.ParseService(optional.Value(service.Before).ID, optional.Value(service.Before).Cluster)
			r.families[id.Cluster+"-"+id.Name] = taskdef.Settings{taskdef.AllContainers} // ECS names the family of an Express service CLUSTER-SERVICE
		}
		if before := service.Before; service.Values == nil && before != nil && before.ID != "" && len(service.Sensitive) > 0 {
			id, _ := arn.ParseService(before.ID, before.Cluster)
			r.removed[id] = toAttributes(service.Sensitive)
			r.addNames(service.Object, "name", id.Name)
			r.addNames(service.Object, "cluster", id.Cluster)
			r.addNames(service.Object, "load_balancer", listGroupNames(before.LoadBalancers)...)
		}
	}
	for _, set := range resource.TaskSets.List(stack) {
		if values := cmp.Or(set.Values, set.Before); values != nil && len(set.Sensitive) > 0 {
			service := arn.ParseName(values.Service)
			r.taskSets[service] = append(r.taskSets[service], toAttributes(set.Sensitive)...)
			r.addNames(set.Object, "load_balancer", listGroupNames(values.LoadBalancers)...)
		}
	}
}

func (r *Redactor) addService(service *link.Service) {
	if len(service.Sensitive) == 0 {
		return
	}
	if lineage := service.Input.Stack.Lineage; lineage != "" && slices.ContainsFunc([]string{"name", "cluster"}, service.Sensitive.Contains) {
		r.lineages = append(r.lineages, lineage)
	}
	current := cmp.Or(service.CurrentValues(), service.Values)
	r.addNames(service.Object, "name", service.ID.Name, service.Values.Name)
	r.addNames(service.Object, "cluster", service.ID.Cluster, arn.ParseName(service.Values.Cluster))
	r.addNames(service.Object, "group", current.Group)
	r.addNames(service.Object, "target_id", current.TargetID)
	r.addNames(service.Object, "task_definition", service.Revision.Family)
	r.addNames(service.Object, "load_balancer", listGroupNames(current.LoadBalancers)...)
	var providers []string
	for _, item := range current.Capacity {
		providers = append(providers, arn.ParseName(item.Provider))
	}
	r.addNames(service.Object, "capacity_provider_strategy", providers...)
}

func listGroupNames(blocks []resource.LoadBalancer) (names []string) {
	for _, key := range model.ListGroups(resource.ConvertAttachments(blocks)) {
		names = append(names, cmp.Or(model.ParseClassicName(key), key))
	}
	return names
}

// ServiceAttributes returns a managed service's sensitive attributes, with those of its task sets.
func (r *Redactor) ServiceAttributes(service *link.Service) Attributes {
	return append(toAttributes(service.Sensitive), r.taskSets[service.ID.Name]...)
}

// RemovedServiceAttributes returns the sensitive attributes of a service that a plan deletes or forgets.
func (r *Redactor) RemovedServiceAttributes(id arn.Service) Attributes {
	return slices.Clone(r.removed[id])
}

// ResourceAttributes returns the sensitive attributes of a cluster, a capacity provider or a target group.
func (r *Redactor) ResourceAttributes(kind, name string) Attributes {
	return r.resources[[2]string{kind, name}]
}

// IsMutabilitySensitive reports whether a repository's tag mutability, or its exclusions, are sensitive.
func (r *Redactor) IsMutabilitySensitive(repository string) bool {
	return slices.ContainsFunc([]string{"image_tag_mutability", "image_tag_mutability_exclusion_filter"}, r.ResourceAttributes(kindRepository, repository).Has)
}

// FamilySettings returns the sensitive settings of family. They also apply to revisions that CI copied.
func (r *Redactor) FamilySettings(family string) taskdef.Settings { return r.families[family] }

// Mask replaces the sensitive names in text.
func (r *Redactor) Mask(text string) string { return (&masker{inventoryNames: r.names}).maskText(text) }
