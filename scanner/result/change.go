package result

// Action is the effect of a plan on a resource.
type Action string

// Actions on a service or a scheduled task. Create, Update, Replace and Destroy also apply to other resources.
const (
	Destroy Action = "destroy"
	Replace Action = "replace"
	// Deploy starts a deployment, which replaces the tasks.
	Deploy Action = "deploy"
	Create Action = "create"
	// NotDeployed registers a revision that the service will not run.
	NotDeployed Action = "unshipped"
	// Update starts no deployment.
	Update Action = "update"
)

// Actions that occur only in Report.Related.
const (
	// Affect changes a dependency of the workload, but not the workload.
	Affect Action = "affect"
	// Register creates a revision that no workload in the inputs uses.
	Register Action = "register"
	// Forget and Move change only the state.
	Forget Action = "forget"
	Move   Action = "move"
)

// Actions is the sort order of changes, least reversible first.
var Actions = []Action{Destroy, Replace, Deploy, Create, NotDeployed, Update, Affect, Register, Forget, Move}

// Change is the planned change of one resource.
type Change struct {
	Resource string `json:"resource"`
	// Name is Finding.Name for a workload, and the address for any other resource.
	Name string `json:"name"`
	// Kind is the model.Document kind of a workload, and empty for any other resource.
	Kind string `json:"kind,omitzero"`
	Environment
	Action Action `json:"action"`
	// Uncertain is true when the plan does not show whether a deployment starts.
	Uncertain   bool           `json:"uncertain,omitzero"`
	Differences []ChangedField `json:"differences"`
	// Notes are sentences about effects that Differences does not show.
	Notes []string `json:"notes,omitzero"`
}

// ChangedField is one field before and after the apply. Path is a task definition path, as in model.Difference, or a Terraform attribute path.
type ChangedField struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
	// InDefinition is true for a field of the task definition.
	InDefinition bool `json:"-"`
	// NotDeployed is true for a field of a revision that the workload will not run.
	NotDeployed bool `json:"unshipped,omitzero"`
}

// Placeholders for ChangedField.Before and After. AfterApply can also be a substring of a value.
const (
	Unset      = "(unset)"
	Present    = "(present)"
	Redacted   = "(withheld)"
	AfterApply = "(known after apply)"
)
