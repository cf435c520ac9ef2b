package model

// DefinitionRequest holds the task's further settings that RegisterTaskDefinition checks.
type DefinitionRequest struct {
	// `requires_compatibilities` as written, such as `FARGATE`.
	Compatibilities []string `json:"compatibilities" text:"fixed" attribute:"requiresCompatibilities"`
	// GiB of ephemeral storage.
	EphemeralStorage int `json:"ephemeral_storage,omitzero" attribute:"ephemeralStorage"`
	// Those of `ipc_mode`, `placement_constraints`, `volume.docker_volume_configuration` and `volume.host_path` that it sets.
	Sets []string `json:"sets" text:"fixed"`
}

// ContainerRequest holds a container's further settings that RegisterTaskDefinition checks.
// A name has `(unknown)` or `(sensitive)` for a part that cannot be shown.
type ContainerRequest struct {
	// Its soft memory limit in MiB.
	MemoryReservation int `json:"memory_reservation,omitzero" attribute:"memoryReservation"`
	// Its port mappings.
	Ports []PortMapping `json:"ports,omitzero" attribute:"portMappings"`
	// The containers that it waits for.
	DependsOn []Dependency `json:"depends_on,omitzero" attribute:"dependsOn"`
	// The names of the volumes that it mounts.
	Mounts []string `json:"mounts,omitzero" attribute:"mountPoints"`
	// The names of its log options, secret ones included.
	LogOptions []string `json:"log_options,omitzero" attribute:"logConfiguration"`
	// Those of its health check's `interval`, `timeout`, `retries` and `startPeriod` that are not the default.
	HealthCheck map[string]int `json:"health_check,omitzero" text:"fixed" attribute:"healthCheck"`
	// The Linux capabilities that it adds.
	Capabilities []string `json:"capabilities,omitzero" attribute:"linuxParameters"`
	// The settings that it uses and that only some tasks may, such as `links`, `linuxParameters.devices`, `firelensConfiguration` or `GPU`.
	Sets []string `json:"sets,omitzero" text:"fixed"`
}

// PortMapping is one of a container's `portMappings`.
type PortMapping struct {
	// The first container port.
	From int `json:"from"`
	// The last container port.
	To int `json:"to"`
	// Its `hostPort`; absent when ECS chooses, and when the network mode makes it the container's port anyway.
	Host int `json:"host,omitzero"`
	// `tcp` or `udp`.
	Protocol string `json:"protocol" text:"name"`
}

// Dependency is one entry of a container's `dependsOn`.
type Dependency struct {
	// The other container's name.
	Container string `json:"container" text:"name"`
	// `START`, `COMPLETE`, `SUCCESS` or `HEALTHY`.
	Condition string `json:"condition" text:"name"`
}

// ServiceRequest holds the further facts that CreateService and UpdateService check.
type ServiceRequest struct {
	// The attributes that an update is certain to change, other than tags. It is empty for a new service.
	Changes []string `json:"changes" text:"fixed"`
	// The attributes that are unknown until the apply.
	Unknown []string `json:"unknown" text:"fixed"`
	// Those of `placement_constraints`, `ordered_placement_strategy` and `force_new_deployment` that it sets.
	Sets []string `json:"sets" text:"fixed"`
	// The names of the ports that Service Connect offers.
	ConnectPorts []string `json:"connect_ports" attribute:"service_connect_configuration"`
	// Whether its strategy names a capacity provider that the plan creates and whose name is unknown.
	NewProvider bool `json:"new_provider"`
	// `ENABLED` or `DISABLED`; absent when AWS chooses.
	ZoneRebalancing string `json:"zone_rebalancing,omitzero" text:"fixed" attribute:"availability_zone_rebalancing"`
	// Whether a replacement creates the new service before it destroys the old one.
	CreatesFirst bool `json:"creates_first"`
	// Whether a replacement has the name and the cluster of the old service.
	KeepsName bool `json:"keeps_name"`
	// The address of another service of the plan that has, or gets, the name of this new one in the same cluster.
	NameCollision string `json:"namesake,omitzero" text:"fixed"`
}

// DroppedKey is a key in the HCL's containers that the provider does not pass on to ECS.
type DroppedKey struct {
	// The container's name.
	Container string `json:"container" text:"name"`
	// The dotted path of the key, such as `healthCheck.start_period`.
	Path string `json:"path" text:"name"`
	// The ECS key with the closest spelling.
	Nearest string `json:"nearest,omitzero" text:"fixed"`
	// Whether the same object also has that key.
	NearestSet bool `json:"nearest_set"`
	// The location at which ECS has a key of this name: a path in a container, or `task`.
	ValidLocation string `json:"elsewhere,omitzero" text:"fixed"`
	// Whether ECS has the key, and the plan shows that this version of the provider does not.
	OldProvider bool `json:"old_provider"`
	// Whether its value is null, or an empty string, list or object.
	Empty bool `json:"empty"`
	// Whether the definition has the same setting, with the same value, at the path where ECS reads it.
	Redundant bool `json:"redundant"`
	// Whether a downloaded module writes the key.
	Downloaded bool `json:"downloaded"`
}
