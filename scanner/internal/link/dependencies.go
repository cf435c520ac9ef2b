package link

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/image"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// dependencyType describes a resource type that a workload refers to and that no start-up check reads.
type dependencyType struct {
	// identifier is the attribute that holds the value by which a workload refers to it.
	identifier string
	// fact is the fact that cannot be established when a plan deletes it. It is empty if tasks start without it.
	fact      model.Fact
	instances resource.RawType
}

var (
	// dependencyTypes is written only during package initialization.
	dependencyTypes   = []dependencyType{{identifier: "alarm_name", instances: resource.RegisterRaw("aws_cloudwatch_metric_alarm")}}
	awsccRepositories = resource.RegisterRaw("awscc_ecr_repository")
	serviceResources  = resource.RegisterRaw("aws_ecs_service", "awscc_ecs_service")
)

// RegisterDependencyType declares that a workload refers to resourceType by its attribute identifier, and that fact is
// unknown if a plan deletes such a resource. Call it only during initialization.
func RegisterDependencyType(resourceType, identifier string, fact model.Fact) {
	dependencyTypes = append(dependencyTypes, dependencyType{identifier, fact, resource.RegisterRaw(resourceType)})
}

// Dependency is a resource that a workload uses and that a plan updates, replaces or destroys.
type Dependency struct {
	Address string
	// UncheckedFact is set if the plan deletes the resource and no rule evaluates the consequence.
	UncheckedFact model.Fact
}

// DependencyIndex holds the dependencies that the plans change.
type DependencyIndex struct {
	// deletedRepositories maps each repository that a plan destroys or replaces to its address.
	deletedRepositories map[image.Repository]string
	byIdentifier        map[string][]Dependency
	services            map[*resource.Object]*resource.Instance
}

// NewDependencyIndex indexes the changes in all inputs of inventory.
func NewDependencyIndex(inventory *Inventory) *DependencyIndex {
	x := &DependencyIndex{map[image.Repository]string{}, map[string][]Dependency{}, map[*resource.Object]*resource.Instance{}}
	for _, input := range inventory.Inputs {
		for _, instance := range serviceResources.List(input.Stack) {
			x.services[instance.Object] = instance
		}
		for _, repository := range resource.Repositories.List(input.Stack) {
			x.addRepository(repository.Object, derefOrZero(repository.Before).URL)
		}
		for _, repository := range awsccRepositories.List(input.Stack) {
			x.addRepository(repository.Object, strings.Trim(string(resource.GetJSONPath(repository.Before, "repository_uri")), `"`))
		}
		for _, descriptor := range dependencyTypes {
			for _, instance := range descriptor.instances.List(input.Stack) {
				x.addDependency(descriptor, instance)
			}
		}
	}
	return x
}

// addRepository records the repository at url if a plan destroys or replaces object.
func (x *DependencyIndex) addRepository(object *resource.Object, url string) {
	if !object.Action.Destroys() {
		return
	}
	if id, inECR := image.Parse(url).ECR(); inECR {
		x.deletedRepositories[id] = object.Address
	}
}

func (x *DependencyIndex) addDependency(descriptor dependencyType, instance *resource.Instance) {
	if !instance.ChangesBehavior() {
		return
	}
	dependency := Dependency{Address: instance.Address}
	if instance.Action.Destroys() {
		dependency.UncheckedFact = descriptor.fact
	}
	if identifier := strings.Trim(string(resource.GetJSONPath(instance.Before, descriptor.identifier)), `"`); identifier != "" {
		x.byIdentifier[identifier] = append(x.byIdentifier[identifier], dependency)
	}
}

// IsEmpty reports whether the plans change no dependency.
func (x *DependencyIndex) IsEmpty() bool { return len(x.byIdentifier)+len(x.deletedRepositories) == 0 }

// FindDeletedRepository returns the address of the repository of reference if a plan destroys or replaces it, or else "".
func (x *DependencyIndex) FindDeletedRepository(reference image.Reference) string {
	repository, _ := reference.ECR()
	return x.deletedRepositories[repository]
}

// FindChanged lists the changed resources that service or contents refers to, sorted by address. contents may be nil.
func (x *DependencyIndex) FindChanged(service *Service, contents *taskdef.Contents) (dependencies []Dependency) {
	var identifiers []string
	if instance := x.services[cmp.Or(service.Original, service.Object)]; instance != nil {
		identifiers = resource.ListStrings(instance.After)
	}
	if contents != nil {
		identifiers = append(identifiers, contents.ListResourceIdentifiers()...)
		for _, reference := range contents.Images() {
			if address := x.FindDeletedRepository(image.Parse(reference)); address != "" {
				dependencies = append(dependencies, Dependency{Address: address})
			}
		}
	}
	for _, identifier := range identifiers {
		dependencies = append(dependencies, x.byIdentifier[identifier]...)
	}
	slices.SortFunc(dependencies, func(a, b Dependency) int { return strings.Compare(a.Address, b.Address) })
	return slices.Compact(dependencies)
}
