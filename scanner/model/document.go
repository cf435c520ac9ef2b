// Package model defines the document that policies receive as input.
//
// It is a public interface: the comments on these types become the JSON schema and the input
// reference. It holds facts, and never the value of a variable, a command or a log option, other than the log group and mode.
//
// Three struct tags describe a field:
//   - fact names the facts that supply it.
//   - attribute names the Terraform attribute, or the task definition's setting, that it comes from. The field is omitted when that is sensitive.
//   - text is "fixed" for enumerations and addresses, which hold no secret; "name" for names, in which sensitive names are replaced;
//     and "aws" for AWS's free text, which can hold any secret. A string field with neither a text nor an attribute tag is redacted.
package model

import (
	"cmp"
	"slices"
)

// Version changes only when a field is removed or changes its meaning.
const Version = 1

// Values of Document.Kind.
const (
	KindService          = "service"
	KindScheduledTask    = "scheduled_task"
	KindTaskDefinition   = "task_definition"
	KindCluster          = "cluster"
	KindCapacityProvider = "capacity_provider"
	KindTargetGroup      = "target_group"
	KindOutsideService   = "outside_service"
	KindDestroyedService = "destroyed_service"
)

// The variants of a service that is not an aws_ecs_service.
const (
	VariantExpress = "express"
	VariantAWSCC   = "awscc"
)

// Kinds lists every kind of document.
var Kinds = []string{
	KindService, KindScheduledTask, KindTaskDefinition, KindCluster, KindCapacityProvider, KindTargetGroup, KindOutsideService, KindDestroyedService,
}

// Document is everything known about one audited resource. A field that does not apply, or is not known, is absent.
type Document struct {
	// Version of this document's format.
	Version int `json:"version"`
	// What is audited. A `scheduled_task` is an EventBridge rule's target or a Scheduler schedule; its settings are in `service` on each side.
	// A `task_definition` is one that no service or scheduled task uses. A `target_group` is one that a plan
	// destroys, and an `outside_service` is a service in no input that names such a group. A `destroyed_service` is one
	// that a plan destroys and does not create again; its settings are in `plan.before`.
	Kind string `json:"kind" jsonschema:"enum=service,enum=scheduled_task,enum=task_definition,enum=cluster,enum=capacity_provider,enum=target_group,enum=outside_service,enum=destroyed_service" text:"fixed"`
	// The Terraform address, the Pulumi URN, or the ARN of something that no input manages.
	Resource string `json:"resource" text:"name"`
	// The name in AWS: of the service, schedule, rule, family, cluster, capacity provider or group.
	Name string `json:"name" text:"name"`
	// The name to use in messages. It is qualified when the name and address are not unique.
	Label string `json:"label" text:"name"`
	// The AWS account id.
	Account string `json:"account,omitzero" text:"fixed"`
	// The AWS region.
	Region string `json:"region,omitzero" text:"fixed"`
	// The name of the cluster of a service or a scheduled task.
	Cluster string `json:"cluster,omitzero" text:"name"`
	// What manages the resource; absent when no input does.
	Tool string `json:"tool,omitzero" jsonschema:"enum=Terraform,enum=Pulumi" text:"fixed"`
	// Set for a service whose resource has other arguments than `aws_ecs_service`: `express` for an Express service of either provider,
	// and `awscc` for `awscc_ecs_service`. The document uses the same names for all of them.
	Variant string `json:"variant,omitzero" jsonschema:"enum=express,enum=awscc" text:"fixed"`
	// Whether it is a service whose load balancers and deployments the user configures. For an Express service in an input, ECS configures them.
	Standard bool `json:"standard,omitzero"`
	// When AWS was read, in Unix seconds. Use it instead of `time.now_ns`, so that a snapshot gives the same result.
	Now int64 `json:"now"`
	// The facts that are unavailable, each with the reason.
	Unknown map[Fact]string `json:"unknown" text:"name"`
	// What the input declares; in a plan, as it will be after the apply.
	Declared ResourceState `json:"declared"`
	// What AWS reports.
	Running ResourceState `json:"running"`
	// The differences between `declared` and `running`.
	Differences Differences `json:"differences"`
	// How the service refers to its declared definition.
	Link *Link `json:"link,omitzero"`
	// The trigger of a scheduled task.
	Schedule *Schedule `json:"schedule,omitzero"`
	// The live state of the service and its deployments.
	Health *Health `json:"health,omitzero" fact:"service"`
	// Whether Application Auto Scaling controls the count. For the built-in rules it is read only where the count differs or changes.
	Autoscaled *bool `json:"autoscaled,omitzero" fact:"autoscaling"`
	// The Auto Scaling limits of the count; in a plan, after the apply. It is absent where there is no scalable target.
	Scaling *Scaling `json:"scaling,omitzero" fact:"scaling"`
	// Every target group and Classic load balancer that an attachment names, by that name.
	TargetGroups map[string]TargetGroup `json:"target_groups" text:"name"`
	// Settings from the HCL, or from Pulumi's resource options.
	Source *Source `json:"source,omitzero" fact:"source"`
	// What the plan does; absent for a state.
	Plan *Plan `json:"plan,omitzero"`
	// What the next task needs to start; absent in a plan that changes nothing that the task uses.
	Startup *Startup `json:"startup,omitzero" fact:"startup"`
	// What a task of the declared revision would need, where the next task runs another revision and someone may deploy this one.
	DeclaredStartup *Startup `json:"declared_startup,omitzero" fact:"startup"`
	// What the newest deployment tried to deploy; absent unless it failed, was stopped or was rolled back.
	FailedRevision *FailedRevision `json:"failed_revision,omitzero" fact:"failed_revision"`
	// Other inputs that manage the same service.
	AlsoManagedBy []ManagingInput `json:"also_managed_by" text:"fixed"`
	// The settings of the configuration file that apply to this resource.
	Config Config `json:"config" text:"fixed"`
}

// Definitions lists the task definitions that the document describes.
func (d *Document) Definitions() []*Definition {
	plan := cmp.Or(d.Plan, &Plan{})
	definitions := []*Definition{d.Declared.Definition, d.Running.Definition, plan.Previous, plan.Found, cmp.Or(d.FailedRevision, &FailedRevision{}).Definition}
	return slices.DeleteFunc(definitions, func(definition *Definition) bool { return definition == nil })
}

// MarkUnknown sets d.Unknown[fact] to reason for each fact that has no entry. An empty reason is ignored.
func (d *Document) MarkUnknown(reason string, facts ...Fact) {
	for _, fact := range facts {
		if reason != "" && d.Unknown[fact] == "" {
			d.Unknown[fact] = reason
		}
	}
}

// Scaling is a service's Auto Scaling target.
type Scaling struct {
	// The minimum task count.
	Minimum int `json:"minimum"`
	// The maximum task count.
	Maximum int `json:"maximum"`
}

// ResourceState is the declared or the running state of the resource.
type ResourceState struct {
	// The service's settings.
	Service *Service `json:"service,omitzero" fact:"running=service"`
	// The task definition. Running means that of the PRIMARY deployment or task set.
	Definition *Definition `json:"definition,omitzero" fact:"declared=declared_definition,running=running_definition"`
	// The cluster, in a document of that kind.
	Cluster *Cluster `json:"cluster,omitzero" fact:"running=cluster"`
	// The capacity provider, in a document of that kind.
	CapacityProvider *CapacityProvider `json:"capacity_provider,omitzero" fact:"running=capacity_provider"`
}

// Differences compares declared with running.
type Differences struct {
	// The two task definitions; absent when they are one revision or one is unknown.
	Definition *Comparison `json:"definition,omitzero" fact:"declared_definition,running_definition"`
	// The service's settings. Paths are Terraform attribute names. Those in `plan.changed_settings` differ because the plan changes them.
	Service []Difference `json:"service" fact:"service"`
}

// Comparison is the result of comparing two normalised task definitions.
type Comparison struct {
	// The fields that differ.
	Fields []Difference `json:"fields"`
	// False when some value was unknown or redacted, so that more may differ.
	Complete bool `json:"complete"`
}

// Difference is one field with two values. A secret value reads `(withheld)`, a missing one `(unset)`.
type Difference struct {
	// The field, such as `containers.web.image`.
	Path string `json:"path" text:"fixed"`
	// The declared value.
	Declared string `json:"declared" text:"name"`
	// The running value.
	Running string `json:"running" text:"name"`
}

// Values of Link.RevisionFrom.
const (
	FromDefinition = "definition"
	FromLookup     = "lookup"
	FromLiteral    = "literal"
	FromUnknown    = "unknown"
)

// Link describes how the service's arguments refer to other resources.
type Link struct {
	// Where the revision comes from: a managed `definition`, a `lookup` in AWS (a data source, or a family
	// without a revision), or a `literal`.
	RevisionFrom string `json:"revision_from" jsonschema:"enum=definition,enum=lookup,enum=literal,enum=unknown" text:"fixed"`
	// Whether some attachment's group is unknown, and could not be traced to a resource.
	UnknownGroups bool `json:"unknown_groups"`
	// Whether only an older copy of a state holds the service, and a newer copy of that state does not.
	Superseded bool `json:"superseded,omitzero"`
}

// Source holds the configuration that no state or plan records.
type Source struct {
	// The service's `ignore_changes`, as dotted attribute names or `all`.
	ServiceIgnores []string `json:"service_ignores" text:"fixed"`
	// The declared definition's `ignore_changes`.
	DefinitionIgnores []string `json:"definition_ignores" text:"fixed"`
	// The containers in the HCL compared with those in the state, where `container_definitions` is ignored.
	IgnoredEdits *Comparison `json:"hidden_edits,omitzero"`
	// The containers in the HCL compared with the running ones.
	IgnoredEditsRunning *Comparison `json:"hidden_edits_running,omitzero" fact:"running_definition"`
	// The reason why the containers in the HCL could not be compared.
	Unevaluated string `json:"unevaluated,omitzero" text:"name"`
	// The `load_balancer` blocks, where all of them could be evaluated.
	LoadBalancers *[]Attachment `json:"load_balancers,omitzero"`
}

// ManagingInput is another input that manages a service.
type ManagingInput struct {
	// The input's name.
	Input string `json:"input"`
	// The service's address there.
	Resource string `json:"resource"`
	// Whether the two are separate states; absent where a format has no lineage.
	Separate *bool `json:"separate,omitzero"`
}

// Config is the part of the configuration file that applies to one resource.
type Config struct {
	// Patterns of the definition fields that CI owns besides the images; absent when no `ci_owns` entry applies.
	CIOwns *[]string `json:"ci_owns,omitzero"`
	// Patterns of tags that always count as floating.
	FloatingTags []string `json:"floating_tags"`
	// Patterns of tags that name one build.
	FixedTags []string `json:"fixed_tags"`
}
