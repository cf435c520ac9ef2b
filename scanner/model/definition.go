package model

// Definition is a task definition without its secret values.
type Definition struct {
	// Its family and number.
	Revision Revision `json:"revision"`
	// Its address, when an input manages it.
	Resource string `json:"resource,omitzero" text:"fixed"`
	// `ACTIVE`, `INACTIVE`, `DELETE_IN_PROGRESS` or `MISSING`; absent unless it was read from AWS.
	Status string `json:"status,omitzero" text:"fixed" fact:"running_definition"`
	// When it was registered, in Unix seconds.
	RegisteredAt int64 `json:"registered_at,omitzero" fact:"registration"`
	// Whether the resource sets `track_latest`.
	TrackLatest bool `json:"track_latest"`
	// `awsvpc`, `bridge`, `host` or `none`.
	NetworkMode string `json:"network_mode,omitzero" text:"fixed" attribute:"networkMode"`
	// `host` or `task`.
	PidMode string `json:"pid_mode,omitzero" text:"fixed" attribute:"pidMode"`
	// CPU units for the task.
	CPU int `json:"cpu,omitzero" attribute:"cpu"`
	// MiB of memory for the task.
	Memory int `json:"memory,omitzero" attribute:"memory"`
	// Whether the tasks run on Windows.
	Windows bool `json:"windows" attribute:"runtimePlatform"`
	// `ARM64`, or `X86_64`, which is also the default when the definition names no platform.
	Architecture string `json:"architecture,omitzero" text:"fixed" attribute:"runtimePlatform"`
	// The name of the task role.
	TaskRole string `json:"task_role,omitzero" attribute:"taskRoleArn"`
	// The name of the execution role.
	ExecutionRole string `json:"execution_role,omitzero" attribute:"executionRoleArn"`
	// The containers that are known, sorted by name.
	Containers []Container `json:"containers"`
	// Whether those are all the containers, with known names.
	AllContainers bool `json:"all_containers"`
	// The volumes, sorted by name.
	Volumes []Volume `json:"volumes" attribute:"volumes"`
	// The task's settings that are unknown or sensitive, in ECS's spelling, such as `taskRoleArn`.
	UnknownSettings []string `json:"unknown_settings" text:"fixed"`
	// The tags, provider defaults included.
	Tags *Tags `json:"tags,omitzero" fact:"running=tags" attribute:"tags"`
	// More settings, only where a plan registers the definition.
	Request *DefinitionRequest `json:"request,omitzero"`
	// The keys in its HCL that the provider drops; absent when the HCL is unavailable or cannot be evaluated.
	DroppedKeys *[]DroppedKey `json:"dropped_keys,omitzero"`
}

// Container is one container of a task definition.
type Container struct {
	// Its name.
	Name string `json:"name" text:"name"`
	// Its image.
	Image Image `json:"image"`
	// `enabled` or `disabled`; absent when the definition does not say.
	VersionConsistency string `json:"version_consistency,omitzero" text:"fixed" attribute:"versionConsistency"`
	// Whether the task stops when this container does.
	Essential bool `json:"essential" attribute:"essential"`
	// CPU units reserved for it.
	CPU int `json:"cpu,omitzero" attribute:"cpu"`
	// Its hard memory limit in MiB.
	Memory int `json:"memory,omitzero" attribute:"memory"`
	// The container ports that it maps.
	Ports []PortRange `json:"ports" attribute:"portMappings"`
	// The names of its port mappings.
	PortNames []string `json:"port_names,omitzero" attribute:"portMappings"`
	// Whether it runs privileged.
	Privileged bool `json:"privileged" attribute:"privileged"`
	// Whether its root file system is read-only.
	ReadonlyRoot bool `json:"readonly_root" attribute:"readonlyRootFilesystem"`
	// The user that it runs as.
	User string `json:"user,omitzero" attribute:"user"`
	// Whether it has a health check.
	HealthCheck bool `json:"health_check" attribute:"healthCheck"`
	// Its log driver.
	LogDriver string `json:"log_driver,omitzero" text:"fixed" attribute:"logConfiguration"`
	// The log option `mode`, when it is `blocking` or `non-blocking`.
	LogMode string `json:"log_mode,omitzero" text:"fixed" attribute:"logConfiguration"`
	// The log option `awslogs-group`, when it is known.
	LogGroup string `json:"log_group,omitzero" attribute:"logConfiguration"`
	// LogStreamPrefix and LogRegion are used to build the `aws logs` command. They are not policy input.
	LogStreamPrefix string `json:"-" attribute:"logConfiguration"`
	LogRegion       string `json:"-" attribute:"logConfiguration"`
	// Seconds that dependent containers wait for it to start.
	StartTimeout int `json:"start_timeout,omitzero" attribute:"startTimeout"`
	// Seconds between SIGTERM and SIGKILL.
	StopTimeout int `json:"stop_timeout,omitzero" attribute:"stopTimeout"`
	// Its environment variables, without their values.
	Environment []Variable `json:"environment"`
	// The names of the variables that it takes from `secrets`.
	Secrets []string `json:"secrets" text:"name"`
	// The source of each entry of `secrets`.
	SecretSources []SecretSource `json:"secret_sources,omitzero" attribute:"secrets"`
	// More settings, only where a plan registers the definition.
	Request *ContainerRequest `json:"request,omitzero"`
	// The container settings that are sensitive, or not known before the apply, in ECS's spelling, such as `portMappings`.
	UnknownSettings []string `json:"unknown_settings" text:"fixed"`
}

// PortRange is one port, or a `containerPortRange`.
type PortRange struct {
	// The first port.
	From int `json:"from"`
	// The last port.
	To int `json:"to"`
}

// Variable is an environment variable.
type Variable struct {
	// Its name.
	Name string `json:"name" text:"name"`
	// Whether its name and value look like a credential; absent when that depends on an unknown value.
	Credential *bool `json:"credential,omitzero"`
}

// SecretSource is where one of a container's `secrets` comes from.
type SecretSource struct {
	// The variable's name.
	Name string `json:"name" text:"name"`
	// Its `valueFrom`, when that is a known ARN or path. Any other text may be the secret itself, and is left out.
	From string `json:"from,omitzero" text:"name"`
	// `secretsmanager` or `ssm`; absent while that is unknown.
	Store string `json:"store,omitzero" text:"fixed"`
	// Whether `valueFrom` ends with a key, a stage and a version, as in `:password::`.
	HasSelector bool `json:"selects"`
}

// Volume is one volume of a task definition.
type Volume struct {
	// Its name.
	Name string `json:"name" text:"name"`
	// Whether it is an EFS file system.
	EFS bool `json:"efs"`
	// Whether EFS traffic is encrypted; absent while that is unknown.
	TransitEncryption *bool `json:"transit_encryption,omitzero"`
}
