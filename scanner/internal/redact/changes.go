package redact

import (
	"slices"
	"strings"

	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// RedactDifferences redacts the values that are sensitive in any of families. As in a snapshot, the addition or removal of a variable or a secret stays
// visible.
func (r *Redactor) RedactDifferences(differences []model.Difference, families ...string) (redacted []model.Difference) {
	var sensitive, added taskdef.Settings
	for _, family := range families {
		sensitive = append(sensitive, r.FamilySettings(family)...)
	}
	for _, difference := range differences {
		path := difference.Path
		isAddedOrRemoved := difference.Declared == taskdef.PresenceMarker || difference.Running == taskdef.PresenceMarker
		showsPresence := strings.Contains(path, ".environment.") || strings.Contains(path, ".secrets.") || strings.HasSuffix(path, ".image")
		switch {
		case difference.Declared == taskdef.PresenceMarker:
			added = append(added, path)
		case isAddedOrRemoved || !sensitive.Covers(path):
		case !showsPresence && added.Covers(path): // listing a boolean would reveal that it is true
			continue
		default:
			for _, value := range []*string{&difference.Declared, &difference.Running} {
				if strings.Contains(*value, taskdef.AfterApply) {
					*value = taskdef.AfterApply
				} else if !showsPresence || *value != taskdef.Unset {
					*value = taskdef.RedactedValue
				}
			}
		}
		redacted = append(redacted, difference)
	}
	return redacted
}

// IsSensitiveAttribute reports whether Terraform marks an attribute as sensitive. Its path is dotted, without indexes.
func IsSensitiveAttribute(object *resource.Object, path string) bool {
	return toAttributes(object.Sensitive).Has(indexPattern.ReplaceAllString(path, ""))
}

var (
	// publicAttributes hold names, ids and enumerations. Text in any other attribute, such as one that a later provider adds, may be a secret.
	publicAttributes = []string{
		"alarms", "arn", "auto_scaling_group_provider", "availability_zone_rebalancing", "capacity_provider_strategy", "capacity_providers",
		"cluster", "cluster_name", "configuration", "cpu", "memory", "default_capacity_provider_strategy", "deployment_configuration", "deployment_controller",
		"ecs_target", "event_bus_name", "flexible_time_window", "group_name", "iam_role", "launch_type", "load_balancer", "name",
		"network_configuration", "ordered_placement_strategy", "placement_constraints", "platform_version", "propagate_tags", "region",
		"resource_id", "role_arn", "rule", "scale", "schedule_expression", "schedule_expression_timezone", "scheduling_strategy", "service",
		"service_connect_configuration", "service_connect_defaults", "service_registries", "setting", "start_date", "end_date", "state", "tags",
		"target", "target_id", "task_definition", "timeouts", "volume_configuration", "vpc_lattice_configurations",
		"health_check_path", "infrastructure_role_arn", "load_balancers", "placement_strategies", "role", "scaling_target", "service_name", "volume_configurations",
	}
	// secretSubattributes are the parts of publicAttributes that can contain credentials.
	secretSubattributes = []string{"options", "secret_option", "secret_options", "hook_details", "input", "test_traffic_rules"}
)

// MayHoldSecret reports whether text at path is always redacted, even if Terraform does not mark it sensitive.
func MayHoldSecret(path string) bool {
	segments := strings.Split(path, ".")
	return !slices.Contains(publicAttributes, segments[0]) || slices.ContainsFunc(segments, func(segment string) bool { return slices.Contains(secretSubattributes, segment) })
}
