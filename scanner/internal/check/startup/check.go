package startup

import (
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// check describes how one requirement list of model.Startup is filled. Each check's file registers its descriptor.
type check struct {
	// fact is the `fact` tag of the list.
	fact model.Fact
	run  func(*checkRun)
	// unprojectedTypes are resource types that affect the check and that package projection does not decode. If a plan
	// changes one, a failed requirement is reported as unknown.
	unprojectedTypes resource.RawType
	// uncheckedDependencies maps each resource type that tasks need and that the check does not evaluate, to the attribute
	// by which a workload refers to it. If a plan deletes such a resource, fact is unknown for that workload.
	uncheckedDependencies map[string]string
	// isNetworkCheck is true if the check resolves Dependencies.NetworkMayBeChanged.
	isNetworkCheck bool
	// dependsOnLaunchType is true if the check is incomplete unless it is known whether the task runs on Fargate.
	dependsOnLaunchType bool
	// ignoresRevision is true if the check is about the workload, so that an undeployed revision adds no requirements.
	ignoresRevision bool
	// isForSchedules is true if the check applies only to scheduled tasks.
	isForSchedules bool
}

// checksByFact is written only during package initialization.
var checksByFact = map[model.Fact]*check{}

func registerCheck(descriptor *check) *check { //nolint:unparam // the result allows a call in a package-level declaration
	checksByFact[descriptor.fact] = descriptor
	for resourceType, identifier := range descriptor.uncheckedDependencies {
		link.RegisterDependencyType(resourceType, identifier, descriptor.fact)
	}
	return descriptor
}

// listChecks returns the checks in the order of the fields of model.Startup.
func listChecks() (checks []*check) {
	for _, fact := range model.ListStartupFacts() {
		checks = append(checks, checksByFact[fact])
	}
	return checks
}

// explainUnprojectedChange names a change in input that may satisfy a requirement which AWS does not satisfy now. It
// returns "" if there is none. input may be nil.
func (c *check) explainUnprojectedChange(input *resource.Input) string {
	if input == nil {
		return ""
	}
	for _, instance := range c.unprojectedTypes.List(input.Stack) {
		if instance.Action.Changes() && instance.After != nil {
			return "the plan changes " + instance.Address + ", and resources of that type are not read"
		}
	}
	return ""
}
