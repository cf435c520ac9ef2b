// Package resource defines the output of every input format: the resources of one input, with Terraform's attribute names, and the Evaluator interface
// to their source code.
package resource

import (
	"encoding/json/jsontext"
	"strings"
)

// Stack is one state, plan or stack export.
type Stack struct {
	// Tool is the name of the program that manages the resources.
	Tool string
	// NoHCLReason is set if Tool does not use HCL. It describes the information that the input therefore lacks.
	NoHCLReason string
	// Evaluator is set by a format whose document contains or describes its own source code.
	Evaluator Evaluator
	// DescribesChange is true if the objects have actions that are not applied yet, as in a plan.
	DescribesChange bool
	// RefreshOnly is true for a plan that changes nothing. It is read as a state, so DescribesChange is false.
	RefreshOnly bool
	// Lineage distinguishes separate states from copies of one state. The output of `show -json` has none.
	Lineage string
	Serial  int64

	// Objects holds every instance that will exist, by FormatBlockAddress. It is filled only for HCL evaluation.
	Objects map[string][]*Object
	// Variables are a plan's root variables.
	Variables map[string]jsontext.Value
	// Configuration is a plan's references.
	Configuration *ConfigModule
	// Providers are a plan's configurations of the AWS provider.
	Providers []Provider
	// DeferredCount counts the changes that Terraform left for a later plan.
	DeferredCount int
	// ChangesDependencies is true if a plan changes a resource that is neither a workload nor a task definition.
	ChangesDependencies bool
	// DefersReads is true if a data source is read only during the apply.
	DefersReads bool

	// decoded and raw hold the instances of each Type and RawType.
	decoded map[string]any
	raw     map[typeKey][]*Instance
}

// Action is the planned change to an object. In a state it is empty.
type Action string

// The actions. Both orders of a replacement are Replace.
const (
	NoOp    Action = "no-op"
	Create  Action = "create"
	Read    Action = "read"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Forget  Action = "forget"
	// Unplanned objects are in the prior state of a targeted plan, and not in its changes.
	Unplanned Action = "unplanned"
)

// Creates reports whether the apply creates an object.
func (a Action) Creates() bool { return a == Create || a == Replace }

// Destroys reports whether the apply destroys the old object.
func (a Action) Destroys() bool { return a == Delete || a == Replace }

// Changes reports whether the apply modifies AWS.
func (a Action) Changes() bool { return a.Creates() || a == Update || a == Delete }

// Object is one instance of a resource or data source.
type Object struct {
	Address string
	// Module is the address of its module instance; empty in the root module.
	Module       string
	IsDataSource bool
	Type         string
	Name         string
	Key          Key

	Action          Action
	ActionReason    string
	ForcedBy        []string
	PreviousAddress string
	// CreatesFirst is true for a replacement that creates the new object before it destroys the old one,
	// and for the deposed object that such a replacement has left.
	CreatesFirst bool
	// Deleted is true when the refresh of a plan found that it no longer exists in AWS.
	Deleted bool
	// Changed lists the paths, without indexes, to which an update gives another known value. It omits tags, and has
	// the names of the original resource type. TagsOnly is true for an update that changes nothing but tags.
	Changed  Paths
	TagsOnly bool

	Unknown   Paths
	Sensitive Paths
	// Attributes is the undecoded value. It is set only for HCL evaluation.
	Attributes jsontext.Value
	// Dependencies are the ConfigAddress of each object that this one depends on.
	Dependencies []string
	// References are the dependencies of each attribute. It is nil unless the input records them with the object.
	References map[string][]string
	// Original is the untranslated object. It is set if Mapping has renamed the attributes.
	Original *Object
	Mapping  *AttributeMapping
}

// Resource is a decoded Instance.
type Resource[T any] struct {
	*Object
	// Values has the values in a state, or the values after the apply. It is nil for an object that a plan removes.
	Values *T
	// Before has the refreshed values in a plan, or the values of a deposed object.
	Before *T
	// Recorded has the values in the state before the refresh, if the refresh changed them.
	Recorded *T
}

// ExistingValues returns the values of the object that is in AWS now, if there is one.
func (r *Resource[T]) ExistingValues() *T {
	if r.Before != nil || r.Action != "" {
		return r.Before
	}
	return r.Values
}

// ChangesBehavior reports whether the apply changes anything in AWS but the object's tags.
func (o *Object) ChangesBehavior() bool { return o.Action.Changes() && !o.TagsOnly }

// LocalAddress is the resource's address within its module, without a key.
func (o *Object) LocalAddress() string {
	if o.IsDataSource {
		return "data." + o.Type + "." + o.Name
	}
	return o.Type + "." + o.Name
}

// FormatBlockAddress is the address that all instances of one block in one module instance share.
func FormatBlockAddress(module, block string) string {
	if module == "" {
		return block
	}
	return module + "." + block
}

// Paths lists dotted attribute paths, such as "load_balancer.0.target_group_arn".
type Paths []string

// Contains reports whether p has attribute or a path nested in it.
func (p Paths) Contains(attribute string) bool {
	for _, path := range p {
		if rest, ok := strings.CutPrefix(path, attribute); path == "" || ok && (rest == "" || rest[0] == '.') {
			return true
		}
	}
	return false
}
