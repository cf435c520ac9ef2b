package resource

// Tagged holds a resource's tags.
type Tagged struct {
	Tags    map[string]Scalar `json:"tags"`
	TagsAll map[string]Scalar `json:"tags_all"`
}

// Service is an aws_ecs_service, or another WorkloadKind translated to its attributes.
type Service struct {
	Tagged
	Trigger
	ID                 string                       `json:"id"`
	Name               string                       `json:"name"`
	Cluster            string                       `json:"cluster"`
	Region             string                       `json:"region"`
	TaskDefinition     string                       `json:"task_definition"`
	DesiredCount       Scalar                       `json:"desired_count"`
	LaunchType         string                       `json:"launch_type"`
	PlatformVersion    string                       `json:"platform_version"`
	SchedulingStrategy string                       `json:"scheduling_strategy"`
	Exec               Scalar                       `json:"enable_execute_command"`
	WaitForSteadyState Scalar                       `json:"wait_for_steady_state"`
	MinimumPercent     Scalar                       `json:"deployment_minimum_healthy_percent"`
	MaximumPercent     Scalar                       `json:"deployment_maximum_percent"`
	GracePeriod        Scalar                       `json:"health_check_grace_period_seconds"`
	ZoneRebalancing    string                       `json:"availability_zone_rebalancing"`
	Force              Scalar                       `json:"force_new_deployment"`
	Constraints        Blocks[Placement]            `json:"placement_constraints"`
	Placement          Blocks[Placement]            `json:"ordered_placement_strategy"`
	Connect            Blocks[Connect]              `json:"service_connect_configuration"`
	CircuitBreaker     Blocks[RollbackConfig]       `json:"deployment_circuit_breaker"`
	Alarms             Blocks[RollbackConfig]       `json:"alarms"`
	LoadBalancers      Blocks[LoadBalancer]         `json:"load_balancer"`
	Network            Blocks[Network]              `json:"network_configuration"`
	Capacity           Blocks[CapacityStrategyItem] `json:"capacity_provider_strategy"`
	Registries         Blocks[struct {
		ARN string `json:"registry_arn"`
	}] `json:"service_registries"`
	Controller Blocks[struct {
		Type string `json:"type"`
	}] `json:"deployment_controller"`
	Deployment Blocks[struct {
		Strategy string `json:"strategy"`
	}] `json:"deployment_configuration"`
}

// Placement is a placement_constraints or an ordered_placement_strategy block.
type Placement struct {
	Type string `json:"type"`
}

// Connect is a service_connect_configuration block.
type Connect struct {
	Enabled  Scalar `json:"enabled"`
	Services Blocks[struct {
		PortName string `json:"port_name"`
	}] `json:"service"`
}

// RollbackConfig is a deployment_circuit_breaker or alarms block.
type RollbackConfig struct {
	Enable   Scalar `json:"enable"`
	Rollback Scalar `json:"rollback"`
}

// LoadBalancer is a load_balancer block.
type LoadBalancer struct {
	TargetGroupARN string `json:"target_group_arn"`
	ClassicName    string `json:"elb_name"`
	ContainerName  string `json:"container_name"`
	ContainerPort  Scalar `json:"container_port"`
	Advanced       Blocks[struct {
		AlternateARN string `json:"alternate_target_group_arn"`
	}] `json:"advanced_configuration"`
}

// Network is a network_configuration block.
type Network struct {
	Subnets        []string `json:"subnets"`
	SecurityGroups []string `json:"security_groups"`
	PublicIP       Scalar   `json:"assign_public_ip"`
}

// CapacityStrategyItem is a capacity_provider_strategy block.
type CapacityStrategyItem struct {
	Provider string `json:"capacity_provider"`
	Weight   Scalar `json:"weight"`
	Base     Scalar `json:"base"`
}

// TaskSet is an aws_ecs_task_set.
type TaskSet struct {
	Service        string               `json:"service"`
	Cluster        string               `json:"cluster"`
	Status         string               `json:"status"`
	TaskDefinition string               `json:"task_definition"`
	LoadBalancers  Blocks[LoadBalancer] `json:"load_balancer"`
	Network        Blocks[Network]      `json:"network_configuration"`
}

// TargetGroup is an aws_lb_target_group.
type TargetGroup struct {
	ARN        string `json:"arn"`
	Name       string `json:"name"`
	TargetType string `json:"target_type"`
}

// ClassicBalancer is an aws_elb.
type ClassicBalancer struct {
	Name string `json:"name"`
}

// Listener is an aws_lb_listener or an aws_lb_listener_rule.
type Listener struct {
	Actions        Blocks[ListenerAction] `json:"action"`
	DefaultActions Blocks[ListenerAction] `json:"default_action"`
}

// ListenerAction names the groups that a listener forwards to.
type ListenerAction struct {
	TargetGroupARN string `json:"target_group_arn"`
	Forward        Blocks[struct {
		TargetGroups Blocks[TargetGroup] `json:"target_group"`
	}] `json:"forward"`
}

// Repository is an aws_ecr_repository.
type Repository struct {
	Name       string `json:"name"`
	URL        string `json:"repository_url"`
	Mutability string `json:"image_tag_mutability"`
	Exclusions Blocks[struct {
		Filter string `json:"filter"`
	}] `json:"image_tag_mutability_exclusion_filter"`
}

// ScalingTarget is an aws_appautoscaling_target.
type ScalingTarget struct {
	ARN        string `json:"arn"`
	ResourceID string `json:"resource_id"`
	Minimum    Scalar `json:"min_capacity"`
	Maximum    Scalar `json:"max_capacity"`
}

// Cluster is an aws_ecs_cluster.
type Cluster struct {
	Tagged
	ID       string `json:"id"`
	Name     string `json:"name"`
	Settings Blocks[struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}] `json:"setting"`
	Configuration Blocks[struct {
		Exec Blocks[ExecConfiguration] `json:"execute_command_configuration"`
	}] `json:"configuration"`
}

// ExecConfiguration is an execute_command_configuration block.
type ExecConfiguration struct {
	KeyID   string `json:"kms_key_id"`
	Logging string `json:"logging"`
}

// CapacityProvider is an aws_ecs_capacity_provider.
type CapacityProvider struct {
	ARN                      string `json:"arn"`
	Name                     string `json:"name"`
	AutoScalingGroupProvider Blocks[struct {
		TerminationProtection string `json:"managed_termination_protection"`
	}] `json:"auto_scaling_group_provider"`
}
