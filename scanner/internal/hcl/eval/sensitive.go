package eval

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/unknown"
)

//go:embed sensitive_attributes.txt
var sensitiveAttributeTable string

var sensitiveAttributes = sync.OnceValue(func() map[string][]string {
	byType := map[string][]string{}
	for line := range strings.Lines(sensitiveAttributeTable) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] != "#" {
			byType[fields[0]] = fields[1:]
		}
	}
	return byType
})

var secretAttributeName = regexp.MustCompile(`(?:^|_)(?:password|passphrase|secret|token|credentials?|plaintext|connection_string|` +
	`(?:api|secret|private|license|secret_access)_key|private_key_(?:pem|openssh|pem_pkcs8)|(?:secret|plaintext)_(?:value|data|string))$`)

// MarkSensitiveBySchema applies MarkSensitive to the parts of value, an attribute of resourceType, that the provider's schema
// marks sensitive. States and plans do not always record those marks. For providers other than AWS, secretAttributeName applies
// too.
func (e *Evaluator) MarkSensitiveBySchema(isDataSource bool, resourceType, attribute string, value cty.Value) cty.Value {
	paths := sensitiveAttributes()[resourceType]
	if isDataSource {
		paths = sensitiveAttributes()["data."+resourceType]
	}
	if slices.Contains(paths, attribute) || !strings.HasPrefix(resourceType, "aws_") && secretAttributeName.MatchString(attribute) {
		return e.MarkSensitive(value)
	}
	if !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, attribute+".") }) {
		return value
	}
	marked, _ := cty.Transform(value, func(path cty.Path, nested cty.Value) (cty.Value, error) {
		if len(path) > 0 {
			if step, ok := path[len(path)-1].(cty.GetAttrStep); ok && slices.Contains(paths, attribute+"."+step.Name) {
				return e.MarkSensitive(nested), nil
			}
		}
		return nested, nil
	})
	return marked
}

// MarkSensitive replaces each primitive in value with a sensitive placeholder, except within WithSensitiveValues.
func (e *Evaluator) MarkSensitive(value cty.Value) cty.Value {
	if e.usesSensitiveValues {
		return value
	}
	marked, _ := cty.Transform(value, func(_ cty.Path, leaf cty.Value) (cty.Value, error) {
		unmarked, marks := leaf.Unmark()
		switch {
		case unmarked.IsKnown() && unmarked.IsNull():
			return leaf, nil
		case unmarked.IsKnown() && !unmarked.Type().IsPrimitiveType():
			return leaf.Mark(sensitiveCollection), nil
		case unmarked.Type() == cty.String:
			return cty.StringVal(unknown.SensitivePlaceholder).WithMarks(marks), nil
		}
		return cty.UnknownVal(unmarked.Type()).WithMarks(marks).Mark(sensitive), nil
	})
	return marked
}

// WithSensitiveValues calls evaluate with MarkSensitive disabled. It discards unknown reasons, which could quote a sensitive value.
func (e *Evaluator) WithSensitiveValues(evaluate func()) {
	defer func(usesSensitiveValues bool, unknownReason string) {
		e.usesSensitiveValues, e.unknownReason = usesSensitiveValues, unknownReason
	}(e.usesSensitiveValues, e.unknownReason)
	e.usesSensitiveValues = true
	evaluate()
}

// UsesSensitiveValues reports whether WithSensitiveValues is running. A scope must cache those results separately.
func (e *Evaluator) UsesSensitiveValues() bool { return e.usesSensitiveValues }

// IsSensitive reports whether value is the unknown replacement of a sensitive value.
func IsSensitive(value cty.Value) bool { return value.HasMark(sensitive) }

// evaluateNonsensitive implements `nonsensitive`. As in Terraform, sensitive elements of a non-sensitive collection stay sensitive.
func (e *Evaluator) evaluateNonsensitive(argument hclsyntax.Expression, scope Scope, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := e.evaluateNode(argument, scope, ctx)
	text, _ := AsString(value)
	if !IsSensitive(value) && !value.HasMark(sensitiveCollection) && !strings.Contains(text, unknown.SensitivePlaceholder) {
		return value, diagnostics
	}
	e.WithSensitiveValues(func() { value, diagnostics = e.evaluateNode(argument, scope, ctx) })
	if !e.chargeSteps(value) {
		return cty.DynamicVal, nil
	}
	// Loop and template variables were bound outside WithSensitiveValues, so their actual values are unavailable.
	return transformStrings(value, func(text string) cty.Value {
		return cty.StringVal(strings.ReplaceAll(text, unknown.SensitivePlaceholder, unknown.Placeholder))
	}), diagnostics
}
