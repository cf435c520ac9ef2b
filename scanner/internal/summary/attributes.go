package summary

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/result"
)

var (
	// readOnlyAttributes are assigned by AWS, so they are not part of the planned change.
	readOnlyAttributes = []string{"id", "arn", "arn_without_revision", "revision", "status", "stability_status", "task_set_id"}
	// readOnlyVariantAttributes are their equivalent in Express and awscc resources.
	readOnlyVariantAttributes = []string{
		"service_arn", "service_revision_arn", "current_deployment", "ingress_paths", "active_configurations", "ecs_managed_resource_arns",
		"endpoint", "status", "created_at", "updated_at",
	}
	// computedAttributes are unknown in a new resource only because its configuration does not set them.
	computedAttributes = []string{"availability_zone_rebalancing", "cpu_architecture", "deployment_configuration", "iam_role", "platform_version", "triggers", "tags", "name_prefix"}
)

// diffAttributes compares all attributes of a resource, including those that no rule reads, and redacts the result.
func diffAttributes(before, after jsontext.Value, object *resource.Object) (fields []result.ChangedField) {
	for _, change := range resource.DiffAttributes(before, after, object.Unknown) {
		field := result.ChangedField{Path: change.Path, Before: formatValues(change.Before), After: formatValues(change.After)}
		hasString := slices.ContainsFunc(slices.Concat(change.Before, change.After), func(value resource.AttributeValue) bool { return value.IsString })
		switch {
		case isReadOnly(object, field.Path), field.After == result.AfterApply && object.Action.Creates() && slices.Contains(computedAttributes, field.Path):
			continue
		case redact.IsSensitiveAttribute(object, field.Path):
			field.Before, field.After = result.Redacted, redactExcept(field.After, result.AfterApply)
		case redact.MayHoldSecret(field.Path) && hasString:
			field.Before, field.After = redactExcept(field.Before, result.Unset), redactExcept(field.After, result.Unset, result.AfterApply)
		}
		if field.Before == result.Unset && field.After == result.AfterApply && change.WasBlock {
			field.Before = result.Present
		}
		fields = append(fields, field)
	}
	return fields
}

// isReadOnly reports whether AWS assigns the attribute at path. The arn of an event target is an argument: its cluster.
func isReadOnly(object *resource.Object, path string) bool {
	attribute, _, _ := strings.Cut(path, ".")
	return slices.Contains(readOnlyVariantAttributes, attribute) || slices.Contains(readOnlyAttributes, path) && (path != "arn" || object.Type != "aws_cloudwatch_event_target")
}

func redactExcept(text string, except ...string) string {
	if slices.Contains(except, text) {
		return text
	}
	return result.Redacted
}

func formatValues(values []resource.AttributeValue) string {
	texts := make([]string, len(values))
	for i, value := range values {
		if texts[i] = value.Text; value.Unknown {
			texts[i] = result.AfterApply
		}
	}
	return cmp.Or(strings.Join(texts, ", "), result.Unset)
}
