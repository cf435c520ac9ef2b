package hcl

import (
	"fmt"
	"strings"
	"testing"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/hcltest"
)

func TestArgument_RedactsUnmarkedSchemaSecrets(t *testing.T) {
	const redacted = "app:(sensitive)"
	for _, test := range []struct{ address, attributes, expression, expected string }{
		{"data.aws_ssm_parameter.x", `{"value": "canary"}`, "%s.value", redacted},
		{"data.aws_ssm_parameter.x", `{"value": "canary"}`, `lookup(%s, "value")`, redacted},
		{"data.aws_ssm_parameters_by_path.x", `{"values": ["canary"]}`, "%s.values[0]", redacted},
		{"data.aws_secretsmanager_secret_version.x", `{"secret_string": "{\"tag\": \"canary\"}"}`, "jsondecode(%s.secret_string).tag", redacted},
		{"data.aws_kms_secrets.x", `{"plaintext": {"tag": "canary"}}`, `%s.plaintext["tag"]`, redacted},
		{"data.vault_kv_secret_v2.x", `{"data": {"tag": "canary"}}`, "%s.data.tag", redacted},
		{"random_password.x", `{"result": "canary"}`, "%s.result", redacted},
		{"aws_db_instance.x", `{"password": "canary"}`, "%s.password", redacted},
		{"aws_mq_broker.x", `{"user": [{"username": "admin", "password": "canary"}]}`, "%s.user[0].password", redacted},
		{"unlisted_client.x", `{"client_secret": "canary"}`, "%s.client_secret", redacted},

		{"data.aws_ssm_parameter.x", `{"value": "v1"}`, "nonsensitive(%s.value)", "app:v1"},
		{"data.aws_ssm_parameter.x", `{"value": "canary", "insecure_value": "v1"}`, "%s.insecure_value", "app:v1"},
		{"aws_mq_broker.x", `{"user": [{"username": "admin", "password": "canary"}]}`, "%s.user[0].username", "app:admin"},
		{"aws_efs_file_system.x", `{"creation_token": "v1"}`, "%s.creation_token", "app:v1"},
		{"random_string.x", `{"result": "v1"}`, "%s.result", "app:v1"},
	} {
		secret, blockType := hcltest.NewObject("", test.address, test.attributes), "resource"
		if strings.HasPrefix(test.address, "data.") {
			blockType = "data"
		}
		expression := fmt.Sprintf(test.expression, test.address)
		code := fmt.Sprintf("%s %q \"x\" {}\nresource \"thing\" \"subject\" {\n  value = \"app:${%s}\"\n}\n", blockType, secret.Type, expression)
		value := bindFiles(t, files{"main.tf": code}, hcltest.NewObject("", "thing.subject", `{}`), secret).Argument("value")
		if actual := unknown.FormatPlaceholders(value.Text); actual != test.expected {
			t.Errorf("%s is %q, expected %q", expression, actual, test.expected)
		}
	}
}
