// Package policydocument renders the JSON of an aws_iam_policy_document whose read is deferred to the apply.
//
// An unknown statement, or an unknown number of them, is the string unknown.Placeholder in the statement list.
// An unknown number of actions, resources, principals or conditions is one placeholder element.
package policydocument

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
)

// Arguments lists the data source's arguments that Render reads.
var Arguments = []string{
	"version", "policy_id", "statement", "source_json", "source_policy_documents", "override_json", "override_policy_documents",
}

type dataSourceArguments struct {
	Version      string                        `json:"version"`
	ID           string                        `json:"policy_id"`
	Statements   resource.List[statementBlock] `json:"statement"`
	SourceJSON   string                        `json:"source_json"`
	Sources      resource.List[string]         `json:"source_policy_documents"`
	OverrideJSON string                        `json:"override_json"`
	Overrides    resource.List[string]         `json:"override_policy_documents"`
}

type scalarList = resource.List[resource.Scalar]

type statementBlock struct {
	Sid           resource.Scalar               `json:"sid"`
	Effect        string                        `json:"effect"`
	Actions       scalarList                    `json:"actions"`
	NotActions    scalarList                    `json:"not_actions"`
	Resources     scalarList                    `json:"resources"`
	NotResources  scalarList                    `json:"not_resources"`
	Principals    resource.List[principalBlock] `json:"principals"`
	NotPrincipals resource.List[principalBlock] `json:"not_principals"`
	Conditions    resource.List[conditionBlock] `json:"condition"`
}

type principalBlock struct {
	Type        string     `json:"type"`
	Identifiers scalarList `json:"identifiers"`
}

type conditionBlock struct {
	Test     string     `json:"test"`
	Variable string     `json:"variable"`
	Values   scalarList `json:"values"`
}

// statement is a statement in the IAM policy grammar.
type statement struct {
	Sid          string                         `json:",omitempty"`
	Effect       string                         `json:",omitempty"`
	Action       []string                       `json:",omitempty"`
	NotAction    []string                       `json:",omitempty"`
	Resource     []string                       `json:",omitempty"`
	NotResource  []string                       `json:",omitempty"`
	Principal    any                            `json:",omitempty"`
	NotPrincipal any                            `json:",omitempty"`
	Condition    map[string]map[string][]string `json:",omitempty"`
}

type document struct {
	Version   string
	ID        string `json:"Id,omitempty"`
	Statement []jsontext.Value
}

var unknownStatement = jsontext.Value(`"` + unknown.Placeholder + `"`)

// Render returns the policy JSON for the encoded arguments, which may contain placeholders.
func Render(encoded jsontext.Value) string {
	var arguments dataSourceArguments
	if json.Unmarshal(encoded, &arguments) != nil {
		return unknown.Placeholder
	}
	var merged document
	for _, source := range append(listElements(arguments.Sources), arguments.SourceJSON) {
		// Source documents must not share a Sid, so their statements are appended.
		parsed := parseDocument(source)
		merged.ID, merged.Statement = cmp.Or(parsed.ID, merged.ID), append(merged.Statement, parsed.Statement...)
	}
	inlineDocument := document{Version: cmp.Or(arguments.Version, "2012-10-17"), ID: arguments.ID}
	for _, block := range arguments.Statements.Known {
		inlineDocument.Statement = append(inlineDocument.Statement, encodeJSON(block.toStatement()))
	}
	if arguments.Statements.Incomplete {
		inlineDocument.Statement = append(inlineDocument.Statement, unknownStatement)
	}
	merged.applyOverride(inlineDocument)
	for _, override := range append(listElements(arguments.Overrides), arguments.OverrideJSON) {
		merged.applyOverride(parseDocument(override))
	}
	return string(encodeJSON(merged))
}

func encodeJSON(value any) jsontext.Value {
	encoded, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return unknownStatement
	}
	return encoded
}

func parseDocument(text string) document {
	var parsed struct {
		Version   string
		ID        string `json:"Id"`
		Statement resource.List[jsontext.Value]
	}
	if text != "" && json.Unmarshal([]byte(unknown.QuoteBarePlaceholders(text)), &parsed, json.MatchCaseInsensitiveNames(true)) != nil {
		parsed.Statement.Incomplete = true
	}
	if parsed.Statement.Incomplete {
		parsed.Statement.Known = append(parsed.Statement.Known, unknownStatement)
	}
	return document{parsed.Version, parsed.ID, parsed.Statement.Known}
}

// applyOverride appends the statements of other. A statement replaces an existing one with the same Sid.
func (d *document) applyOverride(other document) {
	d.Version, d.ID = max(d.Version, other.Version), cmp.Or(other.ID, d.ID)
	var existingSids []string
	for _, encodedStatement := range d.Statement {
		existingSids = append(existingSids, parseSid(encodedStatement))
	}
	for _, encodedStatement := range other.Statement {
		sid := parseSid(encodedStatement)
		if index := slices.Index(existingSids, sid); index >= 0 && sid != "" && unknown.IsTraceable(sid) {
			d.Statement[index] = encodedStatement
			continue
		}
		for i, existingSid := range existingSids {
			if sid != "" && existingSid != "" && unknown.HasPlaceholder(sid+existingSid) { // whether the Sids are equal is unknown
				d.Statement[i] = unknownStatement
			}
		}
		d.Statement = append(d.Statement, encodedStatement)
	}
}

func parseSid(encoded jsontext.Value) string {
	var header struct{ Sid string }
	if json.Unmarshal(encoded, &header, json.MatchCaseInsensitiveNames(true)) != nil {
		return unknown.Placeholder
	}
	return header.Sid
}

func (b statementBlock) toStatement() statement {
	rendered := statement{
		Sid: string(b.Sid), Effect: cmp.Or(b.Effect, "Allow"), Action: listElements(b.Actions), NotAction: listElements(b.NotActions),
		Resource: unescapeVariables(b.Resources), NotResource: unescapeVariables(b.NotResources),
		Principal: renderPrincipals(b.Principals), NotPrincipal: renderPrincipals(b.NotPrincipals), Condition: map[string]map[string][]string{},
	}
	conditions := b.Conditions.Known
	if b.Conditions.Incomplete {
		conditions = append(conditions, conditionBlock{unknown.Placeholder, unknown.Placeholder, scalarList{Incomplete: true}})
	}
	for _, condition := range conditions {
		if rendered.Condition[condition.Test] == nil {
			rendered.Condition[condition.Test] = map[string][]string{}
		}
		keys := rendered.Condition[condition.Test]
		keys[condition.Variable] = append(keys[condition.Variable], unescapeVariables(condition.Values)...)
	}
	return rendered
}

func renderPrincipals(blocks resource.List[principalBlock]) any {
	byType := map[string][]string{}
	for _, block := range blocks.Known {
		byType[block.Type] = append(byType[block.Type], unescapeVariables(block.Identifiers)...)
	}
	if blocks.Incomplete {
		byType[unknown.Placeholder] = []string{unknown.Placeholder}
	}
	if len(byType) == 1 && slices.Equal(byType["*"], []string{"*"}) {
		return "*"
	}
	return byType
}

// listElements returns the known elements of list, and one placeholder if it is incomplete.
func listElements[T ~string](list resource.List[T]) []string {
	var elements []string
	for _, element := range list.Known {
		elements = append(elements, string(element))
	}
	if list.Incomplete {
		elements = append(elements, unknown.Placeholder)
	}
	return elements
}

// unescapeVariables converts the data source's &{...} syntax for policy variables to IAM's ${...}.
func unescapeVariables(list scalarList) []string {
	elements := listElements(list)
	for i, element := range elements {
		elements[i] = strings.ReplaceAll(element, "&{", "${")
	}
	return elements
}
