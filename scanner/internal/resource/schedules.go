package resource

import (
	"strings"

	"ecsaudit/scanner/model"
)

var (
	eventTargetKind = &WorkloadKind{
		Document: model.KindScheduledTask, StartedBy: model.ByRule,
		Mapping: newScheduleMapping("ecs_target.0", map[string]string{
			"name": "rule", "group": "event_bus_name", "target_id": "target_id", "cluster": "arn", "role_arn": "role_arn",
		}),
	}
	scheduleKind = &WorkloadKind{
		Document: model.KindScheduledTask, StartedBy: model.ByScheduler,
		Mapping: newScheduleMapping("target.0.ecs_parameters.0", map[string]string{
			"name": "name", "group": "group_name", "cluster": "target.0.arn", "role_arn": "target.0.role_arn",
			"state": "state", "schedule_expression": "schedule_expression",
		}),
	}
)

// Trigger holds the attributes of a Service that only a scheduled task has.
type Trigger struct {
	RoleARN string `json:"role_arn"`
	// Group is a rule's event bus, or a schedule's group.
	Group      string `json:"group"`
	TargetID   string `json:"target_id"`
	State      string `json:"state"`
	Expression string `json:"schedule_expression"`
}

// newScheduleMapping adds the RunTask arguments, which are nested in block, to attributes.
func newScheduleMapping(block string, attributes map[string]string) *AttributeMapping {
	for _, name := range []string{"launch_type", "platform_version", "network_configuration", "capacity_provider_strategy", "enable_execute_command"} {
		attributes[name] = block + "." + name
	}
	attributes["task_definition"], attributes["region"] = block+".task_definition_arn", "region"
	return &AttributeMapping{Attributes: attributes, RequiredPath: block}
}

// EventRule is an aws_cloudwatch_event_rule.
type EventRule struct {
	ARN        string `json:"arn"`
	Name       string `json:"name"`
	Bus        string `json:"event_bus_name"`
	Expression string `json:"schedule_expression"`
	State      string `json:"state"`
	IsEnabled  Scalar `json:"is_enabled"`
}

// IsDisabled reports whether the rule is disabled. State takes precedence over the deprecated is_enabled.
func (r *EventRule) IsDisabled() bool {
	return r.State == "DISABLED" || r.State == "" && r.IsEnabled == "false"
}

// ParseGroupName returns the name of an event bus or a schedule group. group may be a name, an ARN or empty.
func ParseGroupName(group string) string {
	if _, name, isARN := strings.Cut(group, ":event-bus/"); isARN {
		return name
	}
	if group == "" {
		return "default"
	}
	return group
}
