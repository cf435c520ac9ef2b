package taskdef

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
)

// Containers is a decoded `container_definitions` argument.
type Containers struct {
	list    []types.ContainerDefinition
	unknown []string
}

// providerDecodeOptions match the AWS provider: names are case-insensitive, and unknown names are ignored.
var providerDecodeOptions = json.JoinOptions(
	json.MatchCaseInsensitiveNames(true),
	jsonv1.MatchCaseSensitiveDelimiter(true), // port_mappings must not match portMappings
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	UnionOptions,
)

// ParseContainers decodes JSON that may contain placeholders. Anything that cannot be decoded, such as the hash that old states store, is marked
// unknown.
func ParseContainers(text string) Containers {
	var parsed Containers
	if !unknown.HasPlaceholder(text) && json.Unmarshal([]byte(text), &parsed.list, providerDecodeOptions) == nil && len(parsed.list) > 0 {
		return parsed
	}
	var elements []jsontext.Value
	if json.Unmarshal([]byte(unknown.QuoteBarePlaceholders(text)), &elements, providerDecodeOptions) != nil || len(elements) == 0 {
		return Containers{unknown: []string{containersPath}}
	}
	parsed = Containers{}
	for _, element := range elements {
		parsed.addPartial(element)
	}
	return parsed
}

// addPartial decodes each setting of element separately, so that an unknown setting does not affect the others.
func (c *Containers) addPartial(element jsontext.Value) {
	var settings map[string]jsontext.Value
	if json.Unmarshal(element, &settings, providerDecodeOptions) != nil {
		c.unknown = append(c.unknown, containersPath)
		return
	}
	var container types.ContainerDefinition
	var unknownPaths []string
	for name, raw := range settings {
		structField, ok := reflect.TypeOf(container).FieldByNameFunc(func(field string) bool {
			return strings.EqualFold(field, name)
		})
		if !ok || !structField.IsExported() {
			continue
		}
		field := reflect.ValueOf(&container).Elem().FieldByIndex(structField.Index)
		err := json.Unmarshal(raw, field.Addr().Interface(), providerDecodeOptions)
		if err != nil || field.Kind() == reflect.String && unknown.HasPlaceholder(field.String()) {
			field.SetZero()
			unknownPaths = append(unknownPaths, toAPIName(structField.Name))
		}
	}
	if unknown.HasPlaceholder(optional.Value(container.User)) {
		unknownPaths = append(unknownPaths, "user")
	}
	for _, variable := range container.Environment {
		if unknown.HasPlaceholder(optional.Value(variable.Name)) {
			unknownPaths = append(unknownPaths, "environment")
			break
		}
	}
	name := optional.Value(container.Name)
	if unknown.HasPlaceholder(name) {
		c.unknown = append(c.unknown, containersPath)
	}
	for _, setting := range unknownPaths {
		c.unknown = append(c.unknown, containersPath+"."+name+"."+setting)
	}
	c.list = append(c.list, container)
}

// toAPIName converts an SDK field name to the ECS API's lowerCamelCase.
func toAPIName(field string) string { return strings.ToLower(field[:1]) + field[1:] }
