package iam

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ecsaudit/internal/proptest"
	"ecsaudit/internal/unknown"
)

const (
	secretPrefix = "arn:aws:secretsmanager:us-east-1:123456789012:secret:"
	roleARN      = "arn:aws:iam::123456789012:role/web"
	readAction   = "secretsmanager:GetSecretValue"
)

func parseStatements(statements ...string) Policy {
	return Parse("the policy", `{"Statement": [`+strings.Join(statements, ",")+`]}`, nil)
}

func formatStatement(effect, elements string) string {
	return `{"Effect": "` + effect + `", ` + elements + `}`
}

func TestEvaluate_PolicyCombinations(t *testing.T) {
	allowRead := formatStatement("Allow", `"Action": "secretsmanager:Get*", "Resource": "*"`)
	toRole, toAccount := `"Action": "*", "Resource": "*", "Principal": {"AWS": "`+roleARN+`"}`, `"Action": "*", "Principal": {"AWS": ["123456789012"]}`
	for name, test := range map[string]struct {
		identity, boundary, resource  string
		requiresGrant, isCrossAccount bool
		expected                      string
	}{
		"allowed":              {identity: allowRead, expected: "1"},
		"in any case":          {identity: formatStatement("Allow", `"action": ["SECRETSMANAGER:*"], "resource": ["`+secretPrefix+`*"]`), expected: "1"},
		"another action":       {identity: formatStatement("Allow", `"Action": "ssm:*", "Resource": "*"`), expected: "-1" + string(NotAllowed)},
		"NotAction":            {identity: formatStatement("Allow", `"NotAction": "iam:*", "Resource": "*"`), expected: "1"},
		"NotResource":          {identity: formatStatement("Allow", `"Action": "*", "NotResource": "`+secretPrefix+`*"`), expected: "-1" + string(NotAllowed)},
		"denied":               {identity: allowRead + "," + formatStatement("Deny", `"Action": "*", "Resource": "*"`), expected: "-1" + string(Denied)},
		"unknown condition":    {identity: formatStatement("Allow", `"Action": "*", "Resource": "*", "Condition": {"StringEquals": {"aws:ResourceTag/a": "b"}}`), expected: "0"},
		"a Deny of plain HTTP": {identity: allowRead + "," + formatStatement("Deny", `"Action": "*", "Resource": "*", "Condition": {"Bool": {"aws:SecureTransport": false}}`), expected: "1"},
		"unknown statement":    {identity: `"` + unknown.Placeholder + `"`, expected: "0"},
		"boundary":             {identity: allowRead, boundary: formatStatement("Allow", `"Action": "ecr:*", "Resource": "*"`), expected: "-1" + string(DeniedByBoundary)},
		"resource names role":  {resource: formatStatement("Allow", toRole), expected: "1"},
		"resource names root":  {resource: formatStatement("Allow", toAccount), expected: "-1" + string(NotAllowed)},
		"resource denies":      {identity: allowRead, resource: formatStatement("Deny", toAccount), expected: "-1" + string(Denied)},
		"key trusts IAM":       {identity: allowRead, resource: formatStatement("Allow", toAccount), requiresGrant: true, expected: "1"},
		"key does not":         {identity: allowRead, resource: formatStatement("Allow", `"Action": "*", "Principal": {"AWS": "`+roleARN+`2"}`), requiresGrant: true, expected: "-1" + string(DeniedByResourcePolicy)},
		"both accounts must":   {resource: formatStatement("Allow", toRole), requiresGrant: true, isCrossAccount: true, expected: "-1" + string(NotAllowed)},
	} {
		role := Role{ARN: roleARN, Policies: NewPolicySet(parseStatements(test.identity))}
		request := Request{Action: readAction, Resource: secretPrefix + "db-AbCdEf", Context: Context{SecureTransport: "true"}, RequiresResourceGrant: test.requiresGrant, IsCrossAccount: test.isCrossAccount}
		if test.boundary != "" {
			role.Boundary = new(parseStatements(test.boundary))
		}
		if test.resource != "" {
			request.ResourcePolicy = new(parseStatements(test.resource))
		}
		result := Evaluate(role, request)
		if actual := fmt.Sprintf("%d%s", result.Truth, result.Code); actual != test.expected || result.Truth == unknown.Maybe && result.Detail == "" {
			t.Errorf("%s: got %+v, expected %s", name, result, test.expected)
		}
	}
}

func TestEvaluateTrust_Principals(t *testing.T) {
	for principal, expected := range map[string]unknown.Truth{
		`{"Service": ["ec2.amazonaws.com", "ecs-tasks.amazonaws.com"]}`: unknown.Yes, `{"Service": "ecs.amazonaws.com"}`: unknown.No,
		`{"Service": "ecs-tasks.amazonaws.com"}, "Condition": {"StringEquals": {"aws:SourceAccount": "123456789012"}}`: unknown.Yes,
		`{"Service": "ecs-tasks.amazonaws.com"}, "Condition": {"StringEquals": {"aws:SourceAccount": "222222222222"}}`: unknown.No,
		`{"Service": "` + unknown.Placeholder + `"}`: unknown.Maybe, `"` + unknown.Placeholder + `"`: unknown.Maybe, `"*"`: unknown.Yes,
	} {
		trust := parseStatements(formatStatement("Allow", `"Action": "sts:AssumeRole", "Principal": `+principal))
		if actual := EvaluateTrust(trust, "ecs-tasks.amazonaws.com", Context{SourceAccount: "123456789012"}); actual.Truth != expected {
			t.Errorf("%s: got %+v", principal, actual)
		}
	}
}

func TestEvaluate_AbsentConditionKey(t *testing.T) {
	for condition, expected := range map[string]unknown.Truth{
		`"StringEquals": {"kms:CallerAccount": "123456789012"}`:    unknown.No,
		`"StringLike": {"kms:ViaService": "*"}`:                    unknown.No,
		`"StringNotEquals": {"kms:ViaService": "a"}`:               unknown.Yes,
		`"StringEqualsIfExists": {"ssm:resourceTag/a": "b"}`:       unknown.Yes,
		`"ForAllValues:StringEquals": {"ecs:cluster": "a"}`:        unknown.Yes,
		`"ForAnyValue:StringNotEquals": {"ecs:cluster": "a"}`:      unknown.No,
		`"ArnLike": {"aws:SourceArn": "*"}`:                        unknown.No,
		`"Null": {"aws:SourceAccount": true}`:                      unknown.Yes,
		`"Null": {"aws:SourceOrgID": "false"}`:                     unknown.No,
		`"Null": {"aws:SecureTransport": "true"}`:                  unknown.No,
		`"Null": {"aws:SourceVpce": "true"}`:                       unknown.Maybe,
		`"StringEquals": {"secretsmanager:ResourceTag/a": "b"}`:    unknown.Maybe,
		`"StringEquals": {"kms:` + unknown.Placeholder + `": "b"}`: unknown.Maybe,
	} {
		role := Role{Policies: NewPolicySet(parseStatements(formatStatement("Allow", `"Action": "*", "Resource": "*", "Condition": {`+condition+`}`)))}
		if actual := Evaluate(role, Request{Action: readAction, Resource: secretPrefix + "db", Context: Context{SecureTransport: "true"}}); actual.Truth != expected {
			t.Errorf("%s: got %+v, expected %d", condition, actual, expected)
		}
	}
}

func TestEvaluate_EncryptionContextOfAnotherService(t *testing.T) {
	for key, expected := range map[string]unknown.Truth{SecretARN: unknown.Yes, ParameterARN: unknown.No, SecretVersion: unknown.Maybe} {
		role := Role{Policies: NewPolicySet(parseStatements(formatStatement("Allow", `"Action": "*", "Resource": "*", "Condition": {"StringEquals": {"`+key+`": "a"}}`)))}
		if actual := Evaluate(role, Request{Action: "kms:Decrypt", Context: Context{SecretARN: "a", SecretVersion: unknown.Placeholder}}); actual.Truth != expected {
			t.Errorf("%s: got %+v, expected %d", key, actual, expected)
		}
	}
}

func TestEvaluate_NotPrincipalDeniesRoleWithBoundary(t *testing.T) {
	allowAll := parseStatements(formatStatement("Allow", `"Action": "*", "Resource": "*"`))
	denyOthers := parseStatements(formatStatement("Deny", `"Action": "*", "NotPrincipal": {"AWS": "`+roleARN+`"}`))
	for boundary, expected := range map[*Policy]unknown.Truth{nil: unknown.Yes, &allowAll: unknown.No, new(NewUnavailablePolicy("boundary", "reason")): unknown.Maybe} {
		role := Role{ARN: roleARN, Policies: NewPolicySet(allowAll), Boundary: boundary}
		if actual := Evaluate(role, Request{Action: readAction, Resource: secretPrefix + "db", ResourcePolicy: &denyOthers}); actual.Truth != expected {
			t.Errorf("boundary %v: got %+v, expected %d", boundary, actual, expected)
		}
	}
}

func TestEvaluateTrust_NamesBlockingConditionKey(t *testing.T) {
	const (
		tasks      = `"Action": "sts:AssumeRole", "Principal": {"Service": "ecs-tasks.amazonaws.com"}`
		instances  = `"Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}`
		otherARN   = `, "Condition": {"ArnLike": {"aws:SourceArn": "cluster/*"}, "StringEquals": {"aws:SourceAccount": "1"}}`
		notAccount = `, "Condition": {"StringNotEquals": {"aws:SourceAccount": "2"}}`
	)
	for statements, expected := range map[string]string{
		formatStatement("Allow", tasks+otherARN):                                          "aws:SourceArn",
		formatStatement("Allow", instances+otherARN):                                      "",
		formatStatement("Allow", tasks) + "," + formatStatement("Deny", tasks+notAccount): "aws:SourceAccount",
		formatStatement("Allow", tasks+otherARN) + "," + formatStatement("Deny", tasks):   "",
	} {
		actual := EvaluateTrust(parseStatements(statements), "ecs-tasks.amazonaws.com", Context{SourceAccount: "1", SourceARN: "task/*"})
		if actual != newDenial(NotTrusted, expected) {
			t.Errorf("%s: got %+v, expected key %q", statements, actual, expected)
		}
	}
}

func TestPolicySet_AgreesWithLinearScan(t *testing.T) {
	proptest.Check(t, 2000, func(t *rapid.T) {
		drawARN := func(parts ...string) string {
			parts = append(parts, "a", "b", ":", string(unknown.NewNameSymbol('x', 0)), string(unknown.NewGeneratedSymbol('g', 2)), unknown.Placeholder)
			scope := rapid.SampledFrom(append(parts, "", "")).Draw(t, "scope")
			return "arn:aws:s:" + scope + "::" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 3).Draw(t, "resource"), "")
		}
		document := parseStatements(formatStatement("Allow", `"Action": "*", "Resource": ["`+drawARN("*", "?", "${a:b}")+`", "`+drawARN("*")+`"]`))
		request := Request{Action: "a", Resource: unknown.Text(drawARN())}
		expected := request.findStatement(effectAllow, matchAnyPrincipal, document)
		if actual := request.findStatement(effectAllow, matchAnyPrincipal, NewPolicySet(document).selectStatements(request.Resource)...); actual.Truth != expected.Truth {
			t.Fatalf("got %+v, expected %+v", actual, expected)
		}
	})
}

func TestPolicySet_SelectsConstantNumberOfStatements(t *testing.T) {
	var policies []Policy
	for index := range 500 {
		policies = append(policies, parseStatements(
			formatStatement("Allow", `"Action": "ecr:GetAuthorizationToken", "Resource": "*"`),
			formatStatement("Allow", fmt.Sprintf(`"Action": "*", "Resource": "arn:aws:secretsmanager:*:*:secret:app%d-*"`, index))))
	}
	if selected := NewPolicySet(policies...).selectStatements(secretPrefix + "app7-AbCdEf"); len(selected) != 2 {
		t.Errorf("got %d statements, expected 2", len(selected))
	}
}

func TestParse_DropsValuesOfUnsupportedConditionKeys(t *testing.T) {
	if parsed := parseStatements(formatStatement("Allow", `"Action": "*", "Condition": {"StringEquals": {"sts:ExternalId": "canary"}}`)); strings.Contains(fmt.Sprint(parsed), "canary") {
		t.Errorf("got %v", parsed)
	}
}

// Substituting values for unknown parts may resolve Maybe, but never changes Yes or No.
func TestEvaluate_ResolvingUnknownsNeverReversesResult(t *testing.T) {
	unknowns := []string{string(unknown.NewNameSymbol('x', 0)), string(unknown.NewNameSymbol('y', 1)), string(unknown.NewGeneratedSymbol('g', 2)), string(unknown.NewGeneratedSymbol('h', 2)), unknown.NewReference(unknown.IdentifierReference, 0), unknown.Placeholder}
	proptest.Check(t, 3000, func(t *rapid.T) {
		drawText := func(parts ...string) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(parts, unknowns...)), 0, 3).Draw(t, "text"), "")
		}
		drawPolicy := func() (statements []string) {
			for range rapid.IntRange(0, 3).Draw(t, "statements") {
				statements = append(statements, formatStatement(rapid.SampledFrom([]string{"Allow", "Allow", "Deny"}).Draw(t, "effect"), fmt.Sprintf(`"%s": "%s", "%s": "%s"`,
					rapid.SampledFrom([]string{"Action", "NotAction"}).Draw(t, "element"), rapid.SampledFrom([]string{"*", "a", "b", unknown.Placeholder}).Draw(t, "action"),
					rapid.SampledFrom([]string{"Resource", "NotResource"}).Draw(t, "element"), drawText("a", "b", ":", "*", "*", "?"))))
			}
			return statements
		}
		identity, boundary, resource := drawPolicy(), drawPolicy(), drawText("a", "b", ":")
		hasBoundary := rapid.Bool().Draw(t, "has a boundary")
		evaluateWith := func(substitute func(string) string) unknown.Truth {
			role := Role{ARN: roleARN, Policies: NewPolicySet(parseStatements(substitute(strings.Join(identity, ","))))}
			if hasBoundary {
				role.Boundary = new(parseStatements(substitute(strings.Join(boundary, ","))))
			}
			return Evaluate(role, Request{Action: "a", Resource: unknown.Text(substitute(resource))}).Truth
		}
		drawValue := func(pattern string) string { return rapid.StringMatching(pattern).Draw(t, "value") }
		substitution := strings.NewReplacer(unknowns[0], drawValue(`[ab]{0,2}`), unknowns[1], drawValue(`[ab]`), unknowns[2], drawValue(`a[ab]`), unknowns[3], drawValue(`b[ab]`),
			unknowns[4], drawValue(`[ab:]{0,2}`), unknowns[5], drawValue(`[ab:]{0,2}`))
		before, after := evaluateWith(strings.Clone), evaluateWith(substitution.Replace)
		if after == unknown.Maybe || before != unknown.Maybe && before != after {
			t.Fatalf("%d became %d", before, after)
		}
	})
}

func FuzzEvaluate(f *testing.F) {
	f.Add(`{"Statement": {"Effect": "Allow", "Action": "*", "Resource": "a${b}?`+string(unknown.NewGeneratedSymbol('a', 3))+`*", "Principal": {"AWS": "*"}, "Condition": {"Bool": {"a": true}}}}`, "arn:a")
	f.Fuzz(func(t *testing.T, document, resource string) {
		parsed := Parse("p", document, nil)
		if result := Evaluate(Role{Policies: NewPolicySet(parsed)}, Request{Action: "a", Resource: unknown.Text(resource), ResourcePolicy: &parsed}); result.Truth == unknown.Maybe && result.Detail == "" {
			t.Error("a result of Maybe has no Detail")
		}
	})
}
