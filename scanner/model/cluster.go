package model

// Cluster holds an ECS cluster's settings.
type Cluster struct {
	// `enabled`, `enhanced` or `disabled`; absent when the account's default applies.
	ContainerInsights string `json:"container_insights,omitzero" text:"fixed" attribute:"setting"`
	// The ECS Exec configuration.
	Exec *ExecConfiguration `json:"exec,omitzero" text:"fixed" attribute:"configuration"`
	// The tags, provider defaults included.
	Tags *Tags `json:"tags,omitzero" fact:"running=tags" attribute:"tags"`
}

// ExecConfiguration says how ECS Exec sessions are logged and encrypted.
type ExecConfiguration struct {
	// `NONE`, `DEFAULT` or `OVERRIDE`.
	Logging string `json:"logging"`
	// Whether sessions are encrypted with a customer's KMS key.
	CustomerKey bool `json:"customer_key"`
}

// CapacityProvider holds the settings of a capacity provider that is backed by an Auto Scaling group.
type CapacityProvider struct {
	// Whether instances that run tasks are protected from scale-in.
	TerminationProtection bool `json:"termination_protection" attribute:"auto_scaling_group_provider"`
}
