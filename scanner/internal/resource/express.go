package resource

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// newExpressKind describes an Express service. ECS deploys it with the canary strategy, and rolls back on a managed alarm.
func newExpressKind(awscc bool) *WorkloadKind {
	service := &AttributeMapping{
		Attributes: addIdentityMappings(map[string]string{"id": "service_arn", "name": "service_name", "task_definition": "task_definition_arn"},
			"cluster", "region", "network_configuration", "tags", "tags_all", "wait_for_steady_state"),
		Defaults:        map[string]string{"deployment_configuration": `{"strategy": "CANARY"}`, "alarms": `{"enable": true, "rollback": true}`},
		ComputesOmitted: awscc,
	}
	if awscc {
		service.Convert, service.Defaults["wait_for_steady_state"] = map[string]func(any) any{"tags": convertTags}, "true"
	}
	return &WorkloadKind{Document: model.KindService, Variant: model.VariantExpress, Mapping: service, Inline: &AttributeMapping{
		RequiredPath: "primary_container.0",
		Attributes: addIdentityMappings(map[string]string{containersAttribute: "primary_container", "runtime_platform": "cpu_architecture"},
			"cpu", "memory", "execution_role_arn", "task_role_arn", "region", "tags", "tags_all"),
		Convert:  map[string]func(any) any{containersAttribute: convertPrimaryContainer, "runtime_platform": toRuntimePlatform, "tags": service.Convert["tags"]},
		Defaults: map[string]string{"network_mode": `"awsvpc"`, "requires_compatibilities": `["FARGATE"]`},
		Settings: map[string]string{
			"image": "image", "command": "command", "environment": "environment", "secret": "secrets", "secrets": "secrets",
			"repository_credentials": "repositoryCredentials", "container_port": "portMappings", "aws_logs_configuration": "logConfiguration",
		},
	}}
}

func addIdentityMappings(attributes map[string]string, names ...string) map[string]string {
	for _, name := range names {
		attributes[name] = name
	}
	return attributes
}

func toRuntimePlatform(architecture any) any {
	return []map[string]any{{"cpu_architecture": architecture}}
}

// convertPrimaryContainer returns the container_definitions that ECS generates from a primary_container block.
func convertPrimaryContainer(value any) any {
	container, known := unwrapBlock(value).(map[string]any)
	if !known {
		return unknown.Placeholder
	}
	// ECS chooses the log group if none is configured. Whether it creates a configured one is undocumented.
	options := map[string]any{"awslogs-group": unknown.Placeholder, "awslogs-create-group": unknown.Placeholder, "awslogs-region": "", "awslogs-stream-prefix": "ecs"}
	logs, _ := unwrapBlock(container["aws_logs_configuration"]).(map[string]any)
	for argument, option := range map[string]string{"log_group": "awslogs-group", "log_stream_prefix": "awslogs-stream-prefix"} {
		options[option] = coalesce(logs[argument], options[option])
	}
	const defaultPort = 80
	return string(encodeJSON([]map[string]any{{
		"name": taskdef.ExpressContainer, "image": container["image"], "command": container["command"], "environment": container["environment"],
		"secrets":               convertToAPINames(coalesce(container["secret"], container["secrets"])),
		"repositoryCredentials": convertToAPINames(unwrapBlock(container["repository_credentials"])),
		"portMappings":          []map[string]any{{"containerPort": coalesce(container["container_port"], defaultPort)}},
		"logConfiguration":      map[string]any{"logDriver": "awslogs", "options": options},
	}}))
}

// unwrapBlock returns the first element if value is a list, or else value.
func unwrapBlock(value any) any {
	if list, isList := value.([]any); isList {
		return append(list, nil)[0]
	}
	return value
}

func coalesce(value, fallback any) any {
	if value == nil {
		return fallback
	}
	return value
}

// decodeWithDefinition decodes a service and its inline task definition. ECS chooses the family, so the address is used in its place.
func (k *WorkloadKind) decodeWithDefinition(instance *Instance) (func(*Stack), error) {
	serviceInstance, inline := k.Mapping.translate(instance), k.Inline.translate(instance)
	service, err := Decode[Service](serviceInstance)
	definition, definitionErr := Decode[Definition](inline)
	if err = cmp.Or(err, definitionErr); err != nil {
		return nil, err
	}
	service.Unknown = slices.DeleteFunc(service.Unknown, func(path string) bool { return path == "task_definition" })
	for _, values := range []*Service{service.Values, service.Before, service.Recorded} {
		if values != nil {
			values.TaskDefinition = ""
		}
	}
	for _, values := range []*Definition{definition.Values, definition.Before, definition.Recorded} {
		if values != nil {
			values.Family = instance.Address
		}
	}
	if definition.Action == Update {
		definition.Action = NoOp
		if len(inline.Unknown.Settings()) > 0 || !bytes.Equal(k.Inline.extractRevision(instance.Before), k.Inline.extractRevision(instance.After)) {
			definition.Action = Replace
		}
	}
	return func(s *Stack) {
		Services.Set(s, append(Services.List(s), service))
		Definitions.Set(s, append(Definitions.List(s), definition))
	}, nil
}

// extractRevision returns the attributes of values that determine a task definition revision.
func (s *AttributeMapping) extractRevision(values []byte) []byte {
	return s.Extract(values, slices.Collect(maps.Keys(revisionSettings)))
}

// IsInline reports whether the object is the inline task definition of a workload.
func (o *Object) IsInline() bool {
	kind := FindWorkloadKind(o.Type)
	return kind != nil && kind.Inline != nil && o.Mapping == kind.Inline
}
