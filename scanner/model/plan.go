package model

// Plan describes the planned change of the resource.
type Plan struct {
	// The action on the resource itself. `unplanned` means that a targeted plan leaves it out.
	Action string `json:"action" jsonschema:"enum=no-op,enum=create,enum=update,enum=replace,enum=delete,enum=unplanned" text:"fixed"`
	// Whether the plan changes the resource, its definition or its target groups.
	Changed bool `json:"touched"`
	// Whether the plan changes their tags and nothing else.
	TagsOnly bool `json:"tags_only,omitzero"`
	// Why ECS starts new tasks; absent when the apply starts none.
	Deployment *PlannedDeployment `json:"deployment,omitzero"`
	// The attributes that force a replacement.
	ForcedBy []string `json:"forced_by" text:"fixed"`
	// The service's settings that the plan changes, spelled as the paths of `differences.service`.
	ChangedSettings []string `json:"changed_settings" text:"fixed"`
	// Terraform's `action_reason`.
	Reason string `json:"reason,omitzero" text:"fixed"`
	// The address under which the same plan destroys the service that this one creates.
	DestroyedAs string `json:"destroyed_as,omitzero" text:"fixed"`
	// The service before the apply, after the refresh.
	Before *Service `json:"before,omitzero"`
	// The revision that state held for the service before the refresh, where the refresh changed it.
	RecordedRevision *Revision `json:"recorded_revision,omitzero"`
	// Whether the apply sets the service's task definition.
	SetsRevision bool `json:"sets_revision"`
	// Whether the apply sets the service's load balancers.
	SetsLoadBalancers bool `json:"sets_load_balancers"`
	// The status in AWS of the revision that the apply sets, where that revision exists already.
	TargetStatus string `json:"target_status,omitzero" fact:"running_definition" text:"fixed"`
	// Why that status could not be read.
	TargetUnreadable string `json:"target_unreadable,omitzero" text:"name"`
	// The revision that the apply sets, where this plan or another input's deregisters it.
	Deregistered *Deregistration `json:"deregistered,omitzero"`
	// Whether the refresh found the service deleted, so that the apply creates it again.
	FoundDeleted bool `json:"found_deleted,omitzero"`
	// Whether the apply creates or destroys one of the service's task sets.
	SetsTaskSets bool `json:"sets_task_sets"`
	// Whether the plan defers a data source to the apply, so that an unknown value may be unchanged.
	DefersReads bool `json:"defers_reads"`
	// Whether the apply registers a new revision of the declared definition.
	Registers bool `json:"registers"`
	// More about the service, only where the apply creates or updates it, or registers its definition.
	Request *ServiceRequest `json:"request,omitzero"`
	// The declared definition as Terraform last applied it, before any refresh.
	Previous *Definition `json:"previous,omitzero"`
	// The new revision compared with `previous`.
	Changes *Comparison `json:"changes,omitzero"`
	// The definition that the service uses before the apply, where the plan contains it.
	Found *Definition `json:"found,omitzero"`
	// Whether the plan changes the task role's policies, a target group or the health check's grace period. It is computed only where the apply deploys an
	// existing revision.
	ChangesDependencies bool `json:"changes_surroundings,omitzero"`
	// The resources that must not be created concurrently with this one.
	Waits []OrderingConstraint `json:"waits,omitzero"`
	// The dependencies of the resource that the apply deletes. A `target_group` lists itself, unless a service lists it.
	Deletions []Deletion `json:"deletions,omitzero"`
	// The service's groups, where the plan removes a listener or a rule from one of them.
	Traffic []Traffic `json:"traffic,omitzero" fact:"routes"`
}

// PlannedDeployment is a change for which ECS starts new tasks.
type PlannedDeployment struct {
	// The attributes whose change starts them, such as `task_definition` or `platform_version`. `desired_count` means a count
	// that rises from zero. `force_new_deployment` is listed only if no other cause is certain.
	Causes []string `json:"causes" text:"fixed"`
	// Whether every cause is unknown until the apply, and may be unchanged.
	Uncertain bool `json:"uncertain"`
}

// Deregistration is a revision that a plan deregisters.
type Deregistration struct {
	// The revision.
	Revision Revision `json:"revision"`
	// The task definition that the plan replaces or destroys, without `skip_destroy`.
	Resource string `json:"resource" text:"name"`
}
