package resource

import (
	"cmp"
	"maps"
	"strings"

	"ecsaudit/scanner/model"
)

// newAWSCCServiceKind describes a service that has CloudFormation's schema. Cloud Control waits for its deployment.
func newAWSCCServiceKind(loadBalancers string) *WorkloadKind {
	const deployment = "deployment_configuration."
	return &WorkloadKind{Document: model.KindService, Variant: model.VariantAWSCC, Mapping: &AttributeMapping{
		Attributes: addIdentityMappings(map[string]string{
			"id": "service_arn", "name": "service_name", "load_balancer": loadBalancers, "network_configuration": "network_configuration.awsvpc_configuration",
			"deployment_minimum_healthy_percent": deployment + "minimum_healthy_percent", "deployment_maximum_percent": deployment + "maximum_percent",
			"deployment_circuit_breaker": deployment + "deployment_circuit_breaker", "alarms": deployment + "alarms",
		},
			"cluster", "task_definition", "desired_count", "launch_type", "platform_version", "scheduling_strategy", "enable_execute_command", "tags",
			"health_check_grace_period_seconds", "capacity_provider_strategy", "service_registries", "deployment_controller", "deployment_configuration"),
		Convert:         map[string]func(any) any{"tags": convertTags, "load_balancer": convertToProviderNames, "network_configuration": convertToProviderNames},
		Defaults:        map[string]string{"deployment_circuit_breaker": "[]", "alarms": "[]", "wait_for_steady_state": "true"},
		ComputesOmitted: true,
	}}
}

var awsccDefinition = &AttributeMapping{
	Attributes: addIdentityMappings(map[string]string{"arn": "task_definition_arn", "volume": "volumes"},
		containersAttribute, "family", "cpu", "memory", "network_mode", "pid_mode", "ipc_mode", "task_role_arn", "execution_role_arn", "tags", "enable_fault_injection",
		"requires_compatibilities", "ephemeral_storage", "runtime_platform", "placement_constraints", "proxy_configuration"),
	Convert: map[string]func(any) any{
		containersAttribute: func(value any) any { return string(encodeJSON(convertToAPINames(value))) },
		"tags":              convertTags, "volume": convertToProviderNames, "ephemeral_storage": convertToProviderNames, "proxy_configuration": convertToProviderNames,
	},
	ComputesOmitted: true,
}

func decodeAWSCCDefinition(instance *Instance) (func(*Stack), error) {
	return Definitions.decode(awsccDefinition.translate(instance))
}

func convertTags(value any) any { return convertPairs(value, "key") }

// convertPairs converts a list of objects with the members nameKey and "value" to a map.
func convertPairs(value any, nameKey string) map[string]any {
	list, _ := value.([]any)
	byName := map[string]any{}
	for _, element := range list {
		pair, _ := element.(map[string]any)
		if name, known := pair[nameKey].(string); known {
			byName[name] = pair["value"]
		}
	}
	return byName
}

// userKeyed lists the map attributes whose keys are user data, and so are not renamed.
var userKeyed = map[string]bool{"docker_labels": true, "options": true, "driver_opts": true, "labels": true}

// rewriteMembers applies change to each member of each object in value, in post-order.
func rewriteMembers(value any, change func(name string, member any) (string, any)) any {
	switch typed := value.(type) {
	case []any:
		for i := range typed {
			typed[i] = rewriteMembers(typed[i], change)
		}
	case map[string]any:
		return maps.Collect(func(yield func(string, any) bool) {
			for name, member := range typed {
				if !userKeyed[name] {
					member = rewriteMembers(member, change)
				}
				yield(change(name, member))
			}
		})
	}
	return value
}

// convertToAPINames renames the members of a container as in the ECS API, except for case, which the decoder ignores.
func convertToAPINames(value any) any {
	return rewriteMembers(value, func(name string, member any) (string, any) { return strings.ReplaceAll(name, "_", ""), member })
}

var providerNames = map[string]string{
	"load_balancer_name": "elb_name", "size_in_gi_b": "size_in_gib", "filesystem_id": "file_system_id",
	"configured_at_launch": "configure_at_launch", "s3_files_volume_configuration": "s3files_volume_configuration",
}

// convertToProviderNames renames nested attributes as in the AWS provider.
func convertToProviderNames(value any) any {
	return rewriteMembers(value, func(name string, member any) (string, any) {
		switch host, _ := member.(map[string]any); {
		case name == "host":
			return "host_path", host["source_path"]
		case name == "proxy_configuration_properties":
			return "properties", convertPairs(member, "name")
		case name == "assign_public_ip" && (member == "ENABLED" || member == "DISABLED"):
			return name, member == "ENABLED"
		}
		return cmp.Or(providerNames[name], name), member
	})
}
