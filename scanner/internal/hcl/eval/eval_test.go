package eval

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/unknown"
)

var (
	idPlaceholder  = unknown.NewReference(unknown.IdentifierReference, 0)
	arnPlaceholder = unknown.NewReference(unknown.IdentifierReference, 1)
)

// fixtureScope resolves the names id and arn to references, secret to a sensitive string, and any other to an unknown value.
type fixtureScope struct{ evaluator *Evaluator }

func (s fixtureScope) Resolve(reference hcl.Traversal) (cty.Value, hcl.Diagnostics) {
	switch reference.RootName() {
	case "id":
		return cty.StringVal(idPlaceholder), nil
	case "arn":
		return cty.StringVal(arnPlaceholder), nil
	case "secret":
		return s.evaluator.MarkSensitive(cty.StringVal("canary")), nil
	}
	return cty.DynamicVal, nil
}

// evaluateWithSteps evaluates source with stepCount steps remaining, and returns its JSON with readable placeholders.
func evaluateWithSteps(t *testing.T, source string, stepCount int) (encoded, unknownReason string) {
	t.Helper()
	expression, diagnostics := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	templates := map[string]string{"list.tftpl": `%{ for name in names }${name};%{ endfor }`, "recursive.tftpl": `${templatefile("recursive.tftpl", {})}`}
	patterns := map[string]string{idPlaceholder: "sg-" + unknown.Placeholder, arnPlaceholder: "arn:aws:ssm:r:" + string(AnyDigit) + ":parameter/token"}
	evaluator := &Evaluator{
		Context: t.Context(),
		Pattern: func(placeholder rune) string { return patterns[string(placeholder)] },
		ReadFile: func(path string) ([]byte, error) {
			if templates[path] == "" {
				return nil, fs.ErrNotExist
			}
			return []byte(templates[path]), nil
		},
	}
	unknownReason = evaluator.Run(func() {
		evaluator.steps = MaxSteps - stepCount
		encoded = string(EncodeJSON(evaluator.Evaluate(expression, fixtureScope{evaluator})))
	})
	return unknown.FormatPlaceholders(strings.NewReplacer(idPlaceholder, "<id>", arnPlaceholder, "<arn>").Replace(encoded)), unknownReason
}

func TestEvaluate_PreservesKnownParts(t *testing.T) {
	for source, expected := range map[string]string{
		`"${other}:latest"`:                                 `"(unknown):latest"`,
		`format("%s/%v", id, 1)`:                            `"<id>/1"`,
		`jsondecode(jsonencode({ a = id, b = other }))`:     `{"a":"<id>","b":"(unknown)"}`,
		`yamldecode("a: ${id}").a`:                          `"<id>"`,
		`split(",", join(",", ["a", id]))`:                  `["a","<id>"]`,
		`templatefile("list.tftpl", { names = ["a", id] })`: `"a;<id>;"`,
		`{ for key in [id] : key => 1 }[id]`:                `1`,
		`element([{ a = 1 }, { a = id }][*].a, 1)`:          `"<id>"`,
		`lookup({ a = 1 }, "b", id)`:                        `"<id>"`,
		`try([][0], coalesce(null, "", id))`:                `"<id>"`,
		`[id == id, id != null, id == "self", can(id)]`:     `[true,true,false,true]`,
		`true ? 1 : "a"`:                                    `"1"`,
		`[startswith(arn, "arn:aws:"), endswith(arn, "x")]`: `[true,false]`,
		`[strcontains(arn, "ssm"), can(regex("^s3", arn))]`: `[true,false]`,
		`slice(split(":", arn), 2, 5)`:                      `["ssm","r","(unknown)"]`,
		`[upper(secret), nonsensitive(secret)]`:             `["(sensitive)","canary"]`,
		`[sum([1, 2]), index(["a", "b"], "b"), one([2])]`:   `[3,1,2]`,
		`[replace("a.b", "/[.]/", "-"), basename("a/b")]`:   `["a-b","b"]`,
	} {
		if actual, _ := evaluateWithSteps(t, source, MaxSteps); actual != expected {
			t.Errorf("%s = %s, expected %s", source, actual, expected)
		}
	}
}

func TestEvaluate_ResultThatDependsOnPlaceholderIsUnknown(t *testing.T) {
	for _, source := range []string{
		`id == arn`, `length(id)`, `substr(id, 0, 9)`, `lower(id)`, `sort([id, arn])[0]`, `other ? "a" : "b"`,
		`coalesce(other, "a")`, `try(tonumber(id), 1)`, `startswith(arn, "arn:aws:ssm:r:1")`, `{ a = 1 }[id]`,
	} {
		if actual, _ := evaluateWithSteps(t, source, MaxSteps); actual != `"(unknown)"` {
			t.Errorf("%s = %s, expected an unknown value", source, actual)
		}
	}
}

func TestRun_ReturnsFirstUnknownReason(t *testing.T) {
	for source, expected := range map[string]string{
		`[bcrypt("a"), file("absent")]`: "the function bcrypt is not supported",
		`file("absent")`:                "file does not exist",
		`file(id)`:                      "the path of a file that it reads is not known",
		`[][0]`:                         "line 1 could not be evaluated",
		`other`:                         "",
	} {
		if _, actual := evaluateWithSteps(t, source, MaxSteps); actual != expected {
			t.Errorf("%s: the reason is %q, expected %q", source, actual, expected)
		}
	}
}

func TestRun_StopsAtStepLimit(t *testing.T) {
	const stepCount = 20_000
	nestLoops := func(length string) string {
		return strings.ReplaceAll(`length([for a in range(N) : [for b in range(N) : [for c in range(N) : c]]])`, "N", length)
	}
	doubleTuple := func(depth int) string {
		return "jsonencode(" + strings.Repeat("[for v in ", depth) + "[1]" + strings.Repeat(" : [v, v]]", depth) + ")"
	}
	for source, exceedsLimit := range map[string]bool{
		nestLoops("1000"): true, nestLoops("10"): false, doubleTuple(60): true, doubleTuple(6): false, `templatefile("recursive.tftpl", {})`: true,
	} {
		if actual, reason := evaluateWithSteps(t, source, stepCount); strings.Contains(reason, "limit") != exceedsLimit || (actual == `"(unknown)"`) != exceedsLimit {
			t.Errorf("%.80s = %.80s because %q, expected the step limit: %t", source, actual, reason, exceedsLimit)
		}
	}
}

func TestMarkSensitiveBySchema_MarksOnlyListedPaths(t *testing.T) {
	user := cty.TupleVal([]cty.Value{cty.ObjectVal(map[string]cty.Value{"password": cty.StringVal("a"), "username": cty.StringVal("b")})})
	for _, test := range []struct {
		resourceType, attribute string
		value                   cty.Value
		expected                string
	}{
		{"aws_db_instance", "password", cty.StringVal("a"), `"(sensitive)"`},
		{"aws_mq_broker", "user", user, `[{"password":"(sensitive)","username":"b"}]`},
		{"unlisted_client", "client_secret", cty.StringVal("a"), `"(sensitive)"`},
		{"aws_efs_file_system", "creation_token", cty.StringVal("a"), `"a"`},
	} {
		marked := (&Evaluator{}).MarkSensitiveBySchema(false, test.resourceType, test.attribute, test.value)
		if actual := unknown.FormatPlaceholders(string(EncodeJSON(marked))); actual != test.expected {
			t.Errorf("%s.%s = %s, expected %s", test.resourceType, test.attribute, actual, test.expected)
		}
	}
}
