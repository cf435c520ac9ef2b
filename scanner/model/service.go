package model

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
)

// Service holds an ECS service's settings, in one shape for the declared and the running side.
type Service struct {
	// The deployment controller: `ECS`, `CODE_DEPLOY` or `EXTERNAL`.
	Controller string `json:"controller" text:"fixed" attribute:"deployment_controller"`
	// The deployment strategy: `ROLLING`, `BLUE_GREEN`, `LINEAR` or `CANARY`.
	Strategy string `json:"strategy" text:"fixed" attribute:"deployment_configuration.strategy"`
	// Whether one task runs on every instance.
	Daemon bool `json:"daemon" attribute:"scheduling_strategy"`
	// The revision that the service itself names. In a state this is the last value read from AWS, not intent.
	Revision *Revision `json:"revision,omitzero"`
	// The desired number of tasks.
	DesiredCount *int `json:"desired_count,omitzero" attribute:"desired_count"`
	// The launch type; absent under capacity providers.
	LaunchType string `json:"launch_type,omitzero" text:"fixed" attribute:"launch_type"`
	// The Fargate platform version.
	PlatformVersion string `json:"platform_version,omitzero" attribute:"platform_version"`
	// The capacity provider strategy.
	Capacity *[]CapacityStrategyItem `json:"capacity,omitzero" attribute:"capacity_provider_strategy"`
	// The `awsvpc` network configuration.
	Network *Network `json:"network,omitzero"`
	// Whether ECS Exec is on.
	Exec *bool `json:"exec,omitzero" attribute:"enable_execute_command"`
	// The deployment circuit breaker.
	CircuitBreaker *RollbackConfig `json:"circuit_breaker,omitzero" attribute:"deployment_circuit_breaker"`
	// Deployment alarms.
	Alarms *RollbackConfig `json:"alarms,omitzero" attribute:"alarms"`
	// The minimum healthy percent during a deployment.
	MinimumPercent *int `json:"minimum_percent,omitzero" attribute:"deployment_minimum_healthy_percent"`
	// The maximum percent during a deployment.
	MaximumPercent *int `json:"maximum_percent,omitzero" attribute:"deployment_maximum_percent"`
	// Seconds for which a new task's failed health checks are ignored; absent when there are none.
	GracePeriod int `json:"grace_period,omitzero" attribute:"health_check_grace_period_seconds"`
	// Whether the apply waits for the deployment; on the declared side only.
	WaitForSteadyState *bool `json:"wait_for_steady_state,omitzero" attribute:"wait_for_steady_state"`
	// The load balancer attachments.
	LoadBalancers []Attachment `json:"load_balancers"`
	// The task sets, under the CODE_DEPLOY and EXTERNAL controllers.
	TaskSets []TaskSet `json:"task_sets"`
	// The tags, provider defaults included.
	Tags *Tags `json:"tags,omitzero" fact:"running=tags" attribute:"tags"`
	// The attributes that are left out because they are sensitive.
	UnknownSettings []string `json:"unknown_settings,omitzero" text:"fixed"`
}

// Tags maps a tag's key to its value.
type Tags map[string]string

// Revision names a task definition.
type Revision struct {
	// `family:number`, or the family alone.
	Name string `json:"name"`
	// The family.
	Family string `json:"family"`
	// The revision number; absent when it is not registered yet, or left to AWS.
	Number int `json:"number,omitzero"`
}

// CapacityStrategyItem is one entry of a capacity provider strategy.
type CapacityStrategyItem struct {
	// The capacity provider's name.
	Provider string `json:"provider" text:"name"`
	// Its relative weight.
	Weight int `json:"weight"`
	// The minimum number of tasks placed on it.
	Base int `json:"base"`
}

// Network is an `awsvpc` configuration.
type Network struct {
	// Subnet ids, sorted.
	Subnets []string `json:"subnets" attribute:"network_configuration.subnets"`
	// Security group ids, sorted.
	SecurityGroups []string `json:"security_groups" attribute:"network_configuration.security_groups"`
	// Whether tasks get a public IP address; absent while that is unknown.
	PublicIP *bool `json:"public_ip,omitzero" attribute:"network_configuration.assign_public_ip"`
}

// RollbackConfig is a mechanism that stops a bad deployment.
type RollbackConfig struct {
	// Whether it is on.
	Enabled bool `json:"enabled"`
	// Whether it rolls back.
	Rollback bool `json:"rollback"`
}

// Attachment connects a container port to a load balancer.
type Attachment struct {
	// A key of `target_groups`: an ARN, `classic/NAME`, or the address of a group that the plan creates.
	Group string `json:"group,omitzero" text:"name"`
	// The second group of a blue/green pair, likewise.
	Alternate string `json:"alternate,omitzero" text:"name"`
	// The container's name.
	Container string `json:"container,omitzero" attribute:"load_balancer.container_name"`
	// The container's port.
	Port int `json:"port,omitzero" attribute:"load_balancer.container_port"`
}

// TaskSet is one version of a service under the CODE_DEPLOY or EXTERNAL controller.
type TaskSet struct {
	// `PRIMARY`, `ACTIVE` or `DRAINING`.
	Status string `json:"status,omitzero" text:"fixed"`
	// Its task definition.
	Revision *Revision `json:"revision,omitzero"`
	// Its load balancer attachments.
	LoadBalancers []Attachment `json:"load_balancers"`
	// Whether its tasks get a public IP address.
	PublicIP bool `json:"public_ip" attribute:"network_configuration.assign_public_ip"`
	// Whether ECS is still starting or stopping its tasks.
	Stabilizing bool `json:"stabilizing"`
	// When it was created, in Unix seconds.
	CreatedAt int64 `json:"created_at,omitzero"`
	// When it last changed, in Unix seconds.
	UpdatedAt int64 `json:"updated_at,omitzero"`
	// Its share of the service's desired count, in percent, rounded up.
	Scale *int `json:"scale,omitzero" attribute:"scale"`
	// The number of its running tasks.
	RunningCount *int `json:"running_count,omitzero" attribute:"desired_count"`
}

// TargetGroup is an ELB target group or a Classic load balancer.
type TargetGroup struct {
	// Its name.
	Name string `json:"name" text:"name"`
	// Whether it is a Classic load balancer.
	Classic bool `json:"classic"`
	// Its address, when an input manages it.
	Resource string `json:"resource,omitzero" text:"fixed"`
	// Whether the service's configuration refers to that resource.
	Referenced bool `json:"referenced"`
	// Whether AWS has it.
	Exists *bool `json:"exists,omitzero" fact:"target_groups"`
	// Whether it belongs to a load balancer.
	Attached *bool `json:"attached,omitzero" fact:"target_groups"`
	// `ip`, `instance`, `lambda` or `alb`.
	TargetType string `json:"target_type,omitzero" fact:"target_groups" text:"fixed" attribute:"target_type"`
	// What a plan does to this group. A replacement deletes the old group and creates another.
	Planned string `json:"planned,omitzero" jsonschema:"enum=create,enum=delete" text:"fixed"`
	// Whether a listener will forward to it: one that the plan changes or, for a new group, one in the HCL.
	Forwarded *bool `json:"forwarded,omitzero"`
}

const classicPrefix = "classic/"

// FormatGroupName returns the key in Document.TargetGroups for targetGroupARN or, if that is empty, for classicName.
func FormatGroupName(targetGroupARN, classicName string) string {
	if targetGroupARN == "" && classicName != "" {
		return classicPrefix + classicName
	}
	return targetGroupARN
}

// ParseClassicName returns the Classic load balancer name in the key group, or "".
func ParseClassicName(group string) string {
	if name, ok := strings.CutPrefix(group, classicPrefix); ok {
		return name
	}
	return ""
}

// Groups lists the group keys of the service and its task sets. s can be nil.
func (s *Service) Groups() []string {
	if s == nil {
		return nil
	}
	groups := ListGroups(s.LoadBalancers)
	for _, set := range s.TaskSets {
		groups = append(groups, ListGroups(set.LoadBalancers)...)
	}
	return groups
}

// ListGroups lists the groups that attachments name.
func ListGroups(attachments []Attachment) []string {
	var groups []string
	for _, attachment := range attachments {
		groups = append(groups, attachment.Group, attachment.Alternate)
	}
	return slices.DeleteFunc(groups, func(group string) bool { return group == "" })
}

// SortAttachments sorts attachments in place, because neither AWS nor Terraform defines an order.
func SortAttachments(attachments []Attachment) []Attachment {
	slices.SortFunc(attachments, func(a, b Attachment) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Container, b.Container), cmp.Compare(a.Port, b.Port))
	})
	return attachments
}

// NewRevision converts revision. It returns nil if revision.Family is empty.
func NewRevision(revision arn.Revision) *Revision {
	if revision.Family == "" {
		return nil
	}
	return &Revision{Name: revision.Name(), Family: revision.Family, Number: revision.Number}
}

// NewNetwork returns a Network with sorted copies of subnets and securityGroups.
func NewNetwork(subnets, securityGroups []string, publicIP bool) *Network {
	return &Network{slices.Sorted(slices.Values(subnets)), slices.Sorted(slices.Values(securityGroups)), &publicIP}
}
