package model

// OrderingConstraint is an operation that must complete before the apply starts on the resource.
type OrderingConstraint struct {
	// A `listener`, or a listener rule, that attaches one of the service's groups to a new load balancer; or another `definition` of the same family, for
	// which either order is valid.
	Kind string `json:"kind" jsonschema:"enum=listener,enum=definition" text:"fixed"`
	// Its address. If there are several listeners, one that the service depends on is preferred.
	Resource string `json:"resource,omitzero" text:"fixed"`
	// The group that the listener attaches, as a key of `target_groups`.
	Group string `json:"group,omitzero" text:"name"`
	// Whether Terraform's dependency graph orders the two; absent when that is unknown.
	Ordered *bool `json:"ordered,omitzero"`
	// The reason why the order is unknown.
	Unknown string `json:"unknown,omitzero" text:"name"`
	// The block in which a `depends_on` would order them; absent when that would create a cycle.
	Dependent string `json:"dependent,omitzero" text:"fixed"`
	// The reference to put in that `depends_on`.
	Dependency string `json:"dependency,omitzero" text:"fixed"`
}

// Deletion is a resource that the apply deletes, and that AWS cannot delete while it is in use.
type Deletion struct {
	// The type of the deleted resource.
	Kind string `json:"kind" jsonschema:"enum=target_group,enum=cloud_map_service,enum=capacity_provider" text:"fixed"`
	// Its address.
	Resource string `json:"resource" text:"fixed"`
	// Whether the apply creates a replacement.
	Replaced bool `json:"replaced"`
	// Whether the replacement has the same name.
	KeepsName bool `json:"keeps_name"`
	// Whether Terraform deletes it before it updates its dependents. Absent when its block was removed, because a plan does not show whether the state has
	// `create_before_destroy`.
	First *bool `json:"first,omitzero"`
	// The resources that use it now and are not destroyed.
	Users []ResourceUser `json:"users"`
}

// ResourceUser is a resource that uses a resource which the plan deletes.
type ResourceUser struct {
	// Its address. A listener or rule that no input manages is named by its port and priority.
	Resource string `json:"resource" text:"name"`
	// Whether the apply updates it to stop using the deleted resource.
	IsMoved bool `json:"moves"`
	// Whether it depends on the deleted resource, so that Terraform never changes the two concurrently.
	Depends bool `json:"depends"`
}

// Traffic lists the listeners and rules that forward to one of the service's groups.
type Traffic struct {
	// The group, as a key of `target_groups`.
	Group string `json:"group" text:"name"`
	// The listeners and rules that give it a weight above zero now, named as a `User` is.
	Before []string `json:"before" text:"name"`
	// The listeners and rules that give it a weight above zero after the apply.
	After []string `json:"after" text:"name"`
	// An entry of `before` that the plan updates.
	ShiftedBy string `json:"shifted_by,omitzero" text:"fixed"`
	// The number of registered targets. It is read only for a blue/green pair.
	Targets *int `json:"targets,omitzero"`
}
