package policydocument

import (
	"strings"
	"testing"

	"ecsaudit/internal/unknown"
)

// In the arguments and the expected statements, ? is a placeholder.
func TestRender_MergesStatements(t *testing.T) {
	const sources = `"source_policy_documents": ["{\"Statement\": [{\"Sid\":\"A\"}, {\"Effect\":\"Deny\"}]}"]`
	for name, test := range map[string]struct{ arguments, expected string }{
		"default effect":     {`"statement": [{"actions": ["s3:*"]}]`, `{"Effect":"Allow","Action":["s3:*"]}`},
		"policy variable":    {`"statement": [{"resources": ["a/&{aws:username}"]}]`, `{"Effect":"Allow","Resource":["a/${aws:username}"]}`},
		"wildcard principal": {`"statement": [{"principals": [{"type": "*", "identifiers": ["*"]}]}]`, `{"Effect":"Allow","Principal":"*"}`},
		"unknown principals": {`"statement": [{"principals": "?"}]`, `{"Effect":"Allow","Principal":{"?":["?"]}}`},
		"unknown conditions": {`"statement": [{"condition": "?"}]`, `{"Effect":"Allow","Condition":{"?":{"?":["?"]}}}`},
		"unknown statements": {`"statement": "?"`, `"?"`},
		"same Sid":           {sources + `, "statement": [{"sid": "A"}]`, `{"Sid":"A","Effect":"Allow"},{"Effect":"Deny"}`},
		"different Sid":      {sources + `, "statement": [{"sid": "B"}]`, `{"Sid":"A"},{"Effect":"Deny"},{"Sid":"B","Effect":"Allow"}`},
		"unknown override":   {sources + `, "override_json": "?"`, `"?",{"Effect":"Deny"},"?"`},
		"invalid source":     {`"source_json": "{"`, `"?"`},
	} {
		policy := Render([]byte("{" + strings.ReplaceAll(test.arguments, "?", unknown.Placeholder) + "}"))
		if actual := strings.ReplaceAll(policy, unknown.Placeholder, "?"); actual != `{"Version":"2012-10-17","Statement":[`+test.expected+`]}` {
			t.Errorf("%s: got %s, expected the statements %s", name, actual, test.expected)
		}
	}
}
