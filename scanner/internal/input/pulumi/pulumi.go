// Package pulumi reads a stack export or a checkpoint, and translates its resources to Terraform's names.
package pulumi

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"
	"unicode"

	"ecsaudit/scanner/internal/input/stream"
	"ecsaudit/scanner/internal/resource"
)

const (
	signatureKey = "4dabf18193072939515e22adb298388d"
	unknownValue = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
)

var terraformTypes = map[string]string{
	"aws:ecs/service:Service":                             "aws_ecs_service",
	"aws:ecs/taskDefinition:TaskDefinition":               "aws_ecs_task_definition",
	"aws:ecs/taskSet:TaskSet":                             "aws_ecs_task_set",
	"aws:ecs/cluster:Cluster":                             "aws_ecs_cluster",
	"aws:ecs/capacityProvider:CapacityProvider":           "aws_ecs_capacity_provider",
	"aws:ecr/repository:Repository":                       "aws_ecr_repository",
	"aws:appautoscaling/target:Target":                    "aws_appautoscaling_target",
	"aws:lb/targetGroup:TargetGroup":                      "aws_lb_target_group",
	"aws:alb/targetGroup:TargetGroup":                     "aws_lb_target_group",
	"aws:elasticloadbalancingv2/targetGroup:TargetGroup":  "aws_lb_target_group",
	"aws:ecs/expressGatewayService:ExpressGatewayService": "aws_ecs_express_gateway_service",
	"aws:cloudwatch/eventRule:EventRule":                  "aws_cloudwatch_event_rule",
	"aws:cloudwatch/eventTarget:EventTarget":              "aws_cloudwatch_event_target",
	"aws:scheduler/schedule:Schedule":                     "aws_scheduler_schedule",
	"aws-native:ecs:Service":                              "aws-native:ecs:Service",
}

// pluralBlockNames are the blocks that Pulumi names in the plural and Terraform does not.
var pluralBlockNames = map[string]string{
	"load_balancers": "load_balancer", "capacity_provider_strategies": "capacity_provider_strategy", "volumes": "volume",
	"settings": "setting", "image_tag_mutability_exclusion_filters": "image_tag_mutability_exclusion_filter", "*": "all",
	"commands": "command", "environments": "environment", "aws_logs_configurations": "aws_logs_configuration", "network_configurations": "network_configuration",
}

// userKeyed lists the map attributes whose keys are user data, and so are not renamed.
var userKeyed = []string{"tags", "tags_all", "labels", "driver_opts", "properties"}

type exportedResource struct {
	URN          string              `json:"urn"`
	Type         string              `json:"type"`
	ID           string              `json:"id"`
	Delete       bool                `json:"delete"`
	External     bool                `json:"external"`
	Inputs       jsontext.Value      `json:"inputs"`
	Outputs      jsontext.Value      `json:"outputs"`
	Dependencies []string            `json:"dependencies"`
	ByProperty   map[string][]string `json:"propertyDependencies"`
	Ignores      []string            `json:"ignoreChanges"`
	Position     string              `json:"sourcePosition"`
}

type reader struct {
	*stream.Document
	stack        *resource.Stack
	entries      []*resource.Entry
	declarations evaluator
}

// New returns the format for one document.
func New(document *stream.Document) stream.Format {
	return &reader{Document: document, declarations: evaluator{}, stack: &resource.Stack{Tool: "Pulumi", NoHCLReason: "a stack export does not show what the program now says"}}
}

func (decoder *reader) Sections() map[string]func() error {
	deployment := func() error {
		return decoder.VisitMember("resources", func() error { return decoder.VisitElements(decoder.readResource) })
	}
	return map[string]func() error{"deployment": deployment, "checkpoint": func() error { return decoder.VisitMember("latest", deployment) }}
}

func (decoder *reader) Finish() (*resource.Stack, []*resource.Entry, error) {
	if !decoder.Has("version") || !decoder.Has("deployment", "checkpoint") {
		return nil, nil, nil
	}
	decoder.stack.Evaluator = decoder.declarations
	return decoder.stack, decoder.entries, decoder.CheckVersion(3, 4, "Pulumi stack export", "pulumi stack export")
}

func (decoder *reader) readResource() error {
	var r exportedResource
	if err := decoder.Decode(&r); err != nil || r.External || terraformTypes[r.Type] == "" {
		return err
	}
	// A URN begins with its stack and project, which identify a state as a lineage does.
	if parts := strings.SplitN(r.URN, "::", 3); len(parts) == 3 {
		decoder.stack.Lineage = parts[0] + "::" + parts[1]
	}
	object := &resource.Object{
		Address: r.URN, Type: terraformTypes[r.Type], Name: r.URN[strings.LastIndex(r.URN, ":")+1:],
		Dependencies: r.Dependencies, References: map[string][]string{},
	}
	decoder.declarations[object] = newDeclaration(r.Ignores, r.Position)
	for property, urns := range r.ByProperty {
		object.References[convertPropertyName(property)] = urns
	}
	decoder.entries = append(decoder.entries, &resource.Entry{Object: object, Deposed: r.Delete, Unpack: r.unpack})
	return nil
}

// unpack overrides the outputs, which a refresh overwrites, with the inputs, which the program declares.
func (r *exportedResource) unpack(instance *resource.Instance) error {
	attributes := map[string]any{"id": r.ID}
	for _, raw := range []jsontext.Value{r.Outputs, r.Inputs} {
		var properties map[string]any
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &properties, resource.LenientJSON); err != nil {
				return err
			}
		}
		for property, value := range properties {
			name := convertPropertyName(property)
			instance.Unknown = slices.DeleteFunc(instance.Unknown, func(path string) bool { return path == name })
			var flags propertyFlags
			attributes[name] = flags.translate(value, name)
			if flags.malformed {
				return &json.SemanticError{JSONPointer: jsontext.Pointer("").AppendToken(property)}
			}
			if flags.unknown {
				instance.Unknown = append(instance.Unknown, name)
			}
			if flags.sensitive { // AWS returns the plaintext even if the export has only ciphertext
				instance.Sensitive = append(instance.Sensitive, name)
			}
		}
	}
	if instance.Type == "aws_lb_target_group" && attributes["arn"] == nil {
		attributes["arn"] = r.ID
	}
	values, err := json.Marshal(attributes, jsontext.AllowInvalidUTF8(true))
	if r.Delete {
		instance.Before = values
	} else {
		instance.After = values
	}
	return err
}

// propertyFlags records what translate found in one property.
type propertyFlags struct{ sensitive, unknown, malformed bool }

// translate renames nested properties, decodes plaintext secrets, and replaces unknown values with nil.
func (m *propertyFlags) translate(value any, name string) any {
	switch typed := value.(type) {
	case string:
		if typed == unknownValue {
			m.unknown = true
			return nil
		}
	case []any:
		for i := range typed {
			typed[i] = m.translate(typed[i], name)
		}
	case map[string]any:
		if _, secret := typed[signatureKey]; secret {
			return m.translate(m.decodeSecret(typed), name)
		}
		renamed := make(map[string]any, len(typed))
		for key, member := range typed {
			if key == "__defaults" {
				continue
			}
			if !slices.Contains(userKeyed, name) {
				key = convertPropertyName(key)
			}
			renamed[key] = m.translate(member, key)
		}
		return renamed
	}
	return value
}

// decodeSecret returns the value of secret. An export has JSON text with --show-secrets, and otherwise ciphertext.
func (m *propertyFlags) decodeSecret(secret map[string]any) (value any) {
	m.sensitive = true
	if secret["plaintext"] == nil {
		return unknownValue
	}
	plaintext, _ := secret["plaintext"].(string)
	if err := json.Unmarshal([]byte(plaintext), &value, resource.LenientJSON); err != nil { // the error would quote the secret
		m.malformed = true
	}
	return value
}

func convertPropertyName(property string) string {
	var name strings.Builder
	for _, r := range property {
		if unicode.IsUpper(r) {
			name.WriteByte('_')
		}
		name.WriteRune(unicode.ToLower(r))
	}
	return cmp.Or(pluralBlockNames[name.String()], name.String())
}
