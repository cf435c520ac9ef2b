package resource

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ecsaudit/internal/unknown"
)

// AttributeMapping translates the attributes of a source resource type to those of aws_ecs_service or aws_ecs_task_definition. A nil mapping is the
// identity.
type AttributeMapping struct {
	// Attributes maps each target attribute to its source path, such as "task_definition": "ecs_target.0.task_definition_arn".
	Attributes map[string]string
	// Convert has a function for each attribute whose value needs conversion. It is not called for nil or for a placeholder.
	Convert map[string]func(value any) any
	// Defaults has the JSON value of each attribute that is null or absent in the source.
	Defaults map[string]string
	// RequiredPath is a source path without which an instance is skipped.
	RequiredPath string
	// Settings maps the arguments of a container block to their names in the ECS API.
	Settings map[string]string
	// ComputesOmitted is true if the provider plans every omitted argument as unknown.
	ComputesOmitted bool
}

const containersAttribute = "container_definitions"

// Path returns the source path of attribute, or "" if the source type has no such attribute.
func (s *AttributeMapping) Path(attribute string) string {
	if s == nil {
		return attribute
	}
	return s.Attributes[attribute]
}

var indexPattern = regexp.MustCompile(`\.\d+\b`)

// Argument returns Path without indexes, as the argument is named in HCL.
func (s *AttributeMapping) Argument(attribute string) string {
	return indexPattern.ReplaceAllString(s.Path(attribute), "")
}

func (s *AttributeMapping) hasRequiredPath(values jsontext.Value) bool {
	return s == nil || s.RequiredPath == "" || GetJSONPath(values, s.RequiredPath) != nil
}

// translate returns a copy of instance that has the target attributes.
func (s *AttributeMapping) translate(instance *Instance) *Instance {
	object := *instance.Object
	object.Original, object.Mapping = instance.Object, s
	object.Unknown, object.Sensitive = s.translatePaths(object.Unknown, s.Path), s.translatePaths(object.Sensitive, s.Path)
	if object.References != nil {
		object.References = map[string][]string{}
		for attribute, path := range s.Attributes {
			topLevelName, _, _ := strings.Cut(path, ".")
			object.References[attribute] = instance.References[topLevelName]
		}
	}
	attributes := slices.AppendSeq(slices.Collect(maps.Keys(s.Attributes)), maps.Keys(s.Defaults))
	extract := func(values jsontext.Value, unknown Paths) jsontext.Value {
		if values == nil || !s.hasRequiredPath(values) {
			return nil
		}
		return s.extractAttributes(values, attributes, unknown)
	}
	return &Instance{
		Object: &object, Deposed: instance.Deposed,
		After: extract(instance.After, instance.Unknown), Before: extract(instance.Before, nil), Recorded: extract(instance.Recorded, nil),
	}
}

// Extract returns the target attributes from the source values. An attribute inside an unknown block is a placeholder.
func (s *AttributeMapping) Extract(values jsontext.Value, attributes []string) jsontext.Value {
	return s.extractAttributes(values, attributes, nil)
}

func (s *AttributeMapping) extractAttributes(values jsontext.Value, attributes []string, unknown Paths) jsontext.Value {
	extracted := map[string]any{}
	for _, attribute := range attributes {
		switch raw := GetJSONPath(values, s.Path(attribute)); {
		case raw == nil && s.Defaults[attribute] != "":
			extracted[attribute] = jsontext.Value(s.Defaults[attribute])
		case raw == nil:
		case s.Convert[attribute] == nil || isPlaceholder(raw):
			extracted[attribute] = raw
		default:
			var value any
			_ = json.Unmarshal(raw, &value, LenientJSON) // GetJSONPath has validated it
			if attribute == containersAttribute {
				value = replaceUnknownPaths(value, s.Path(attribute), unknown)
			}
			extracted[attribute] = s.Convert[attribute](value)
		}
	}
	return encodeJSON(extracted)
}

func encodeJSON(value any) jsontext.Value {
	encoded, _ := json.Marshal(value, LenientJSON, json.Deterministic(true)) // decoded JSON always encodes
	return encoded
}

// replaceUnknownPaths sets a placeholder at each of unknownPaths below path, where a plan has null or no member.
func replaceUnknownPaths(value any, path string, unknownPaths Paths) any {
	if slices.Contains(unknownPaths, path) {
		return unknown.Placeholder
	}
	switch typed := value.(type) {
	case []any:
		for i := range typed {
			typed[i] = replaceUnknownPaths(typed[i], path+"."+strconv.Itoa(i), unknownPaths)
		}
	case map[string]any:
		if block, isFirst := strings.CutSuffix(path, ".0"); isFirst && !unknownPaths.Contains(path) { // a single block may be an object, as in GetJSONPath
			return replaceUnknownPaths(value, block, unknownPaths)
		}
		for _, nestedPath := range unknownPaths {
			if rest, isNested := strings.CutPrefix(nestedPath, path+"."); isNested {
				name, _, _ := strings.Cut(rest, ".")
				typed[name] = replaceUnknownPaths(typed[name], path+"."+name, unknownPaths)
			}
		}
	}
	return value
}

// translatePaths returns the target paths that equal, contain or are contained in the source paths.
func (s *AttributeMapping) translatePaths(paths Paths, getSourcePath func(attribute string) string) (renamed Paths) {
	for _, attribute := range slices.Sorted(maps.Keys(s.Attributes)) {
		for _, path := range paths {
			if nestedPath, isNested := strings.CutPrefix(path, getSourcePath(attribute)+"."); isNested {
				renamed = append(renamed, attribute+"."+nestedPath)
			} else if path == "" || (Paths{getSourcePath(attribute)}).Contains(path) {
				renamed = append(renamed, attribute)
			}
		}
	}
	return renamed
}

// WrapDeclaration returns a Declaration whose Ignores and Locate use the mapped attribute names.
func (s *AttributeMapping) WrapDeclaration(declaration Declaration) Declaration {
	if declaration == nil || s == nil {
		return declaration
	}
	return mappedDeclaration{declaration, s}
}

type mappedDeclaration struct {
	Declaration
	mapping *AttributeMapping
}

func (t mappedDeclaration) Ignores() []string {
	ignores := t.Declaration.Ignores()
	if slices.Contains(ignores, "all") {
		return ignores
	}
	return t.mapping.translatePaths(ignores, t.mapping.Argument)
}

func (t mappedDeclaration) Locate(path, container string) Position {
	head, _, _ := strings.Cut(path, "[") // the suffix selects a list element
	names := strings.Split(head, ".")
	attribute := &names[0]
	if names[0] == "ignore_changes" && len(names) > 1 {
		attribute = &names[1]
	}
	if names[0] == containersAttribute && len(names) > 1 {
		for _, argument := range slices.Sorted(maps.Keys(t.mapping.Settings)) {
			if t.mapping.Settings[argument] == names[1] {
				names[1] = argument
			}
		}
	}
	*attribute = cmp.Or(t.mapping.Argument(*attribute), *attribute)
	return t.Declaration.Locate(strings.Join(names, ".")+path[len(head):], container)
}

// GetJSONPath returns the JSON at a dotted path, or nil if that is null or absent.
func GetJSONPath(raw jsontext.Value, path string) jsontext.Value {
	for step := range strings.SplitSeq(path, ".") {
		var members map[string]jsontext.Value
		var elements []jsontext.Value
		switch index, err := strconv.Atoi(step); {
		case isPlaceholder(raw):
			return jsontext.Value(`"` + unknown.Placeholder + `"`)
		case step == "0" && raw.Kind() == '{': // a single block may be an object, as in Blocks
		case err != nil && json.Unmarshal(raw, &members, LenientJSON) == nil:
			raw = members[step]
		case err == nil && json.Unmarshal(raw, &elements, LenientJSON) == nil && index < len(elements):
			raw = elements[index]
		default:
			return nil
		}
	}
	if raw.Kind() == 'n' {
		return nil
	}
	return raw
}
