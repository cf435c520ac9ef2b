package startup

import (
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// networkConfig is the configuration of a task's network interface, and of the target groups that send traffic to it.
type networkConfig struct {
	subnetIDs, groupIDs []unknown.Text
	hasPublicIP         unknown.Truth
	targets             []targetGroupPort
	// isSensitive applies to network_configuration, and hasSensitiveTargets to load_balancer.
	isSensitive, hasSensitiveTargets bool
}

// targetGroupPort is a container port in a target group. port is 0 if it is unknown.
type targetGroupPort struct {
	groupARN unknown.Text
	port     int
	// hasSensitiveHealthCheckPort is true if an input marks the group's health check port sensitive.
	hasSensitiveHealthCheckPort bool
}

type networkArguments struct {
	Blocks resource.List[struct {
		Subnets  resource.List[unknown.Text] `json:"subnets"`
		Groups   resource.List[unknown.Text] `json:"security_groups"`
		PublicIP resource.Scalar             `json:"assign_public_ip"`
	}] `json:"network_configuration"`
}

type loadBalancerArguments struct {
	Blocks resource.List[struct {
		Group    string          `json:"target_group_arn"`
		Port     resource.Scalar `json:"container_port"`
		Advanced resource.List[struct {
			AlternateGroup string `json:"alternate_target_group_arn"`
		}] `json:"advanced_configuration"`
	}] `json:"load_balancer"`
}

// newNetworkConfig returns nil for a task without its own network interface.
func (a *analyzer) newNetworkConfig(t *task) *networkConfig {
	if t.settings == nil || unknown.Text(t.launch.NetworkMode).Equals("awsvpc") == unknown.No {
		return nil
	}
	if t.service != nil && t.service.IsExpress() && (t.liveService == nil || t.settings != &t.liveService.Settings) {
		return a.newExpressNetworkConfig(t)
	}
	settings := t.settings.Network
	if settings == nil {
		return nil
	}
	config := &networkConfig{subnetIDs: unknown.ToTexts(settings.Subnets), groupIDs: unknown.ToTexts(settings.SecurityGroups)}
	if settings.PublicIP != nil {
		config.hasPublicIP = unknown.FromBool(*settings.PublicIP)
	}
	for _, attachment := range t.settings.LoadBalancers {
		config.addTargets(attachment.Port, attachment.Group, attachment.Alternate)
	}
	if service := t.service; service != nil {
		sensitive := a.redactor.ServiceAttributes(service)
		config.isSensitive, config.hasSensitiveTargets = sensitive.Has("network_configuration"), sensitive.Has("load_balancer")
		config.evaluateUnknownNetwork(service)
		config.evaluateUnknownTargets(service)
	}
	for i, target := range config.targets {
		sensitive := a.redactor.ResourceAttributes(model.KindTargetGroup, arn.ParseTargetGroupName(string(target.groupARN)))
		config.targets[i].hasSensitiveHealthCheckPort = sensitive.Has("health_check.port")
	}
	return config
}

// newExpressNetworkConfig accounts for the settings that ECS adds: public IPs in public subnets, and a security group that is in no input.
func (a *analyzer) newExpressNetworkConfig(t *task) *networkConfig {
	config := &networkConfig{
		subnetIDs: unknown.ToTexts(optional.Value(t.settings.Network).Subnets), isSensitive: a.redactor.ServiceAttributes(t.service).Has("network_configuration"),
	}
	config.evaluateUnknownNetwork(t.service)
	config.groupIDs, config.hasPublicIP = []unknown.Text{unknown.Placeholder}, unknown.Yes
	if current := optional.Value(optional.Value(t.liveService).Settings.Network); len(current.Subnets) > 0 && slices.Equal(config.subnetIDs, unknown.ToTexts(current.Subnets)) {
		config.groupIDs, config.hasPublicIP = unknown.ToTexts(current.SecurityGroups), unknown.FromBool(optional.Value(current.PublicIP))
	}
	if len(config.subnetIDs) == 0 { // ECS uses the subnets of the default VPC
		config.subnetIDs = []unknown.Text{unknown.Placeholder}
	}
	return config
}

func (n *networkConfig) addTargets(port int, groupARNs ...string) {
	for _, groupARN := range groupARNs {
		if groupARN != "" && model.ParseClassicName(groupARN) == "" {
			n.targets = append(n.targets, targetGroupPort{groupARN: unknown.Text(groupARN), port: port})
		}
	}
}

// evaluateUnknownNetwork takes network_configuration from the source code if a part of it is unknown in the plan.
func (n *networkConfig) evaluateUnknownNetwork(service *link.Service) {
	if !service.Unknown.Contains("network_configuration") {
		return
	}
	n.subnetIDs, n.groupIDs = []unknown.Text{unknown.Placeholder}, []unknown.Text{unknown.Placeholder}
	for _, block := range optional.Value(projection.Evaluate[networkArguments](&service.Block)).Blocks.Known {
		n.subnetIDs, n.groupIDs = projection.ListElements(block.Subnets), projection.ListElements(block.Groups)
		if hasPublicIP := unknown.Text(block.PublicIP).Equals("true"); hasPublicIP != unknown.Maybe {
			n.hasPublicIP = hasPublicIP
		}
	}
}

// evaluateUnknownTargets takes load_balancer from the source code if a part of it is unknown in the plan.
func (n *networkConfig) evaluateUnknownTargets(service *link.Service) {
	if !service.Unknown.Contains("load_balancer") {
		return
	}
	arguments := projection.Evaluate[loadBalancerArguments](&service.Block)
	if n.targets = nil; arguments == nil || arguments.Blocks.Incomplete {
		n.addTargets(0, unknown.Placeholder)
	}
	for _, block := range optional.Value(arguments).Blocks.Known {
		n.addTargets(block.Port.Int(), block.Group)
		for _, advanced := range block.Advanced.Known {
			n.addTargets(block.Port.Int(), advanced.AlternateGroup)
		}
	}
}
