package docs

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"

	"ecsaudit/scanner/config"
	"ecsaudit/scanner/model"
)

// reflectSchema returns the JSON schema of value's type, with field names from tag and descriptions from the Go comments in dir.
func reflectSchema(t *testing.T, value any, tag, dir string) *jsonschema.Schema {
	t.Helper()
	reflector := &jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, FieldNameTag: tag}
	requireNoError(t, reflector.AddGoComments("ecsaudit/docs", dir, jsonschema.WithFullComment()))
	for name, comment := range reflector.CommentMap {
		reflector.CommentMap[name] = strings.Join(strings.Fields(comment), " ")
	}
	return reflector.Reflect(value)
}

func buildInputSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema := reflectSchema(t, &model.Document{}, "json", "../scanner/model")
	schema.Title = fmt.Sprintf("ecsaudit policy input, version %d", model.Version)
	// With one property for each fact, the Rego type checker rejects a misspelled fact name.
	unknown, _ := schema.Properties.Get("unknown")
	unknown.Properties, unknown.AdditionalProperties = jsonschema.NewProperties(), jsonschema.FalseSchema
	for _, fact := range slices.Sorted(maps.Keys(model.Facts)) {
		unknown.Properties.Set(string(fact), &jsonschema.Schema{Type: "string"})
	}
	return schema
}

func buildConfigSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema := reflectSchema(t, &config.File{}, "yaml", "../scanner/config")
	schema.Title = config.DefaultPath
	levels, _ := schema.Properties.Get("levels")
	levels.AdditionalProperties.Enum = []any{"error", "warning", "note", config.Off}
	return schema
}

func encodeSchema(t *testing.T, schema *jsonschema.Schema) string {
	t.Helper()
	encoded, err := json.MarshalIndent(schema, "", "  ")
	requireNoError(t, err)
	return string(encoded) + "\n"
}

func renderInputReference(t *testing.T) string {
	t.Helper()
	schema := buildInputSchema(t)
	var page strings.Builder
	fmt.Fprintf(&page, generatedNotice+`# Policy input

Each rule is run once for each document. This is version %d of the format: fields may be added, and none is
removed or changes its meaning without a new version. `+"`ecsaudit input`"+` prints the documents of a scan, and
[input.schema.json](../policies/input.schema.json) is the schema.

A field marked ? is absent when it does not apply or is not known. No field is ever null.

## Facts

A rule names the facts that it depends on under `+"`needs`, `uses` or `reads`"+` ([policies.md](policies.md)). AWS is asked
only for the facts of the rules that run. One that could not be established is in `+"`unknown`"+`, with the reason.

| Fact | Supplies |
|---|---|
`, model.Version)
	for _, fact := range slices.Sorted(maps.Keys(model.Facts)) {
		fmt.Fprintf(&page, "| `%s` | %s |\n", fact, model.Facts[fact])
	}
	writeTypeSection(&page, "Document", schema)
	for _, name := range slices.Sorted(maps.Keys(schema.Definitions)) {
		if definition := schema.Definitions[name]; definition.Properties != nil {
			writeTypeSection(&page, name, definition)
		}
	}
	return page.String()
}

func writeTypeSection(page *strings.Builder, name string, schema *jsonschema.Schema) {
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n| Field | Type | Meaning |\n|---|---|---|\n", name, schema.Description)
	for field, property := range schema.Properties.FromOldest() {
		optional := "?"
		if slices.Contains(schema.Required, field) {
			optional = ""
		}
		fmt.Fprintf(page, "| `%s`%s | %s | %s |\n", field, optional, formatTypeName(property), property.Description)
	}
}

func formatTypeName(schema *jsonschema.Schema) string {
	switch name := strings.TrimPrefix(schema.Ref, "#/$defs/"); {
	case name == "Tags":
		return "map of string"
	case name != "":
		return fmt.Sprintf("[%s](#%s)", name, strings.ToLower(name))
	case len(schema.Enum) > 0:
		return "`" + strings.ReplaceAll(strings.Trim(fmt.Sprint(schema.Enum), "[]"), " ", "`, `") + "`"
	case schema.Type == "array":
		return "list of " + formatTypeName(schema.Items)
	case schema.Type == "object" && schema.Properties != nil:
		return "map of string"
	case schema.Type == "object":
		return "map of " + formatTypeName(schema.AdditionalProperties)
	}
	return schema.Type
}
