package resource

import (
	"maps"
	"slices"
	"strings"

	"ecsaudit/scanner/model"
)

// descriptor describes how one managed resource type is read.
type descriptor struct {
	role linkRole
	// decode is nil if instances are not decoded while the input is read.
	decode decodeFunc
	// workload is set for a type that runs a task definition.
	workload *WorkloadKind
}

// decodeFunc decodes instance. It may run in parallel, so it returns the step that modifies the stack, or nil.
type decodeFunc func(instance *Instance) (add func(*Stack), err error)

// linkRole classifies the resource types that link a workload to its task definition and load balancers.
type linkRole uint8

const (
	roleDefinition linkRole = iota + 1
	roleTargetGroup
	roleListener
	roleValueHolder
)

// The decoded instances of a Stack. Services has the workloads of every kind.
var (
	Services          = Type[Service]{"services"}
	Definitions       = Type[Definition]{"definitions"}
	TaskSets          = Type[TaskSet]{"task sets"}
	Clusters          = Type[Cluster]{"clusters"}
	CapacityProviders = Type[CapacityProvider]{"capacity providers"}
	TargetGroups      = Type[TargetGroup]{"target groups"}
	ClassicBalancers  = Type[ClassicBalancer]{"classic load balancers"}
	Repositories      = Type[Repository]{"repositories"}
	ScalingTargets    = Type[ScalingTarget]{"scaling targets"}
	EventRules        = Type[EventRule]{"event rules"}
)

// Listeners are the undecoded listeners and listener rules of a Stack.
var Listeners = RegisterRaw(listTypes(roleListener)...)

// descriptors is the type registry. A type that only a later stage decodes is declared there, with RegisterRaw.
var descriptors = map[string]descriptor{
	"aws_ecs_service":                   newWorkloadDescriptor(&WorkloadKind{Document: model.KindService, TaskSets: true}),
	"awscc_ecs_service":                 newWorkloadDescriptor(newAWSCCServiceKind("load_balancers")),
	"aws-native:ecs:Service":            newWorkloadDescriptor(newAWSCCServiceKind("load_balancer")), // package pulumi singularises it
	"aws_ecs_express_gateway_service":   newWorkloadDescriptor(newExpressKind(false)),
	"awscc_ecs_express_gateway_service": newWorkloadDescriptor(newExpressKind(true)),
	"aws_cloudwatch_event_target":       newWorkloadDescriptor(eventTargetKind),
	"aws_scheduler_schedule":            newWorkloadDescriptor(scheduleKind),

	"aws_ecs_task_definition":   {role: roleDefinition, decode: Definitions.decode},
	"awscc_ecs_task_definition": {role: roleDefinition, decode: decodeAWSCCDefinition},
	"aws_lb_target_group":       {role: roleTargetGroup, decode: TargetGroups.decode},
	"aws_alb_target_group":      {role: roleTargetGroup, decode: TargetGroups.decode},

	"aws_ecs_task_set":          {decode: TaskSets.decode},
	"aws_ecs_cluster":           {decode: Clusters.decode},
	"aws_ecs_capacity_provider": {decode: CapacityProviders.decode},
	"aws_elb":                   {decode: ClassicBalancers.decode},
	"aws_ecr_repository":        {decode: Repositories.decode},
	"aws_appautoscaling_target": {decode: ScalingTargets.decode},
	"aws_cloudwatch_event_rule": {decode: EventRules.decode},

	"aws_lb_listener":       {role: roleListener},
	"aws_lb_listener_rule":  {role: roleListener},
	"aws_alb_listener":      {role: roleListener},
	"aws_alb_listener_rule": {role: roleListener},
	"terraform_data":        {role: roleValueHolder},
	"aws_ssm_parameter":     {role: roleValueHolder},
}

func newWorkloadDescriptor(kind *WorkloadKind) descriptor {
	return descriptor{decode: kind.decode, workload: kind}
}

// RegisterWorkloadKind adds a workload type that another package defines. Call it only during initialisation.
func RegisterWorkloadKind(resourceType string, kind *WorkloadKind) {
	descriptors[resourceType] = newWorkloadDescriptor(kind)
}

func listTypes(role linkRole) (resourceTypes []string) {
	for _, resourceType := range slices.Sorted(maps.Keys(descriptors)) {
		if descriptors[resourceType].role == role {
			resourceTypes = append(resourceTypes, resourceType)
		}
	}
	return resourceTypes
}

// FindWorkloadKind returns nil unless resourceType is a workload.
func FindWorkloadKind(resourceType string) *WorkloadKind { return descriptors[resourceType].workload }

// IsDefinition reports whether resourceType is a task definition.
func IsDefinition(resourceType string) bool { return descriptors[resourceType].role == roleDefinition }

// IsTargetGroup reports whether resourceType is aws_lb_target_group or its alias.
func IsTargetGroup(resourceType string) bool {
	return descriptors[resourceType].role == roleTargetGroup
}

// IsListener reports whether resourceType can forward to a target group.
func IsListener(resourceType string) bool { return descriptors[resourceType].role == roleListener }

// IsValueHolder reports whether resourceType only stores a value for other resources to read.
func IsValueHolder(resourceType string) bool {
	return descriptors[resourceType].role == roleValueHolder
}

// typeKey identifies a resource type or a data source type.
type typeKey struct {
	isDataSource bool
	resourceType string
}

func parseTypeKey(name string) typeKey {
	resourceType, isDataSource := strings.CutPrefix(name, "data.")
	return typeKey{isDataSource, resourceType}
}

// rawTypes is written only during package initialisation.
var rawTypes = map[typeKey]bool{}

// RegisterRaw makes every input retain the JSON of resourceTypes. Call it in the initialiser of a package variable,
// with exact names, and with the prefix "data." for a data source:
//
//	var roles = resource.RegisterRaw("aws_iam_role", "data.aws_iam_role")
//
// In a plan, the Action of a data source is Unplanned if it has been read, and Read if it is deferred to the apply.
// A format that has its own type names produces only the types that it translates.
func RegisterRaw(resourceTypes ...string) RawType {
	for _, name := range resourceTypes {
		rawTypes[parseTypeKey(name)] = true
	}
	return RawType{resourceTypes}
}

// IsRegistered reports whether the instances of a type are decoded or retained as JSON.
func IsRegistered(isDataSource bool, resourceType string) bool {
	return rawTypes[typeKey{isDataSource, resourceType}] || !isDataSource && descriptors[resourceType].decode != nil
}
