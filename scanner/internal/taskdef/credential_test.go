package taskdef

import (
	"strings"
	"testing"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
)

func TestLooksLikeCredential_ClassifiesVariables(t *testing.T) {
	credentials := []string{
		"DB_PASSWORD=hunter2", "PGPASSWORD=x9", "db.adminPassword=hunter2", "GITHUB_TOKEN=abcdef", "API_KEY_2=abcdef", "SMTP_PASS=abc",
		"SECRET_KEY_BASE=abcdef", "AWS_SECRET_ACCESS_KEY=/abc/def", "DATABASE_URL=postgres://app:hunter2@db/app", "REDIS=redis://:hunter2@cache",
		"DSN=Server=db;Password=hunter2", "ANYTHING=AKIA" + strings.Repeat("A", 16), "PEM=-----BEGIN RSA PRIVATE KEY-----",
		"DB_PASSWORD=" + unknown.SensitivePlaceholder, "URL=postgres://app:" + unknown.Placeholder + "@db", "X=" + redactedCredential,
	}
	nonSecrets := []string{
		"TOKEN_TTL=300", "TOKEN=300", "DATABASE_URL=postgres://app@db/app", "HOME=https://example.com:8080/a@b", "DB_PASSWORD=",
		"DB_SECRET=arn:aws:secretsmanager:us-east-1:1:secret:db", "DB_SECRET=prod/db", "PASSWORD_FILE=/run/secrets/db", "USE_TOKEN=true",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/key.json", "BYPASS=all", "NEXT_PUBLIC_API_KEY=abcdef", "TOKEN_URL=https://a/token", "SORT_KEY=name",
		"URL=postgres://app:${PASSWORD}@db", "MAX_TOKENS=100000", "DB_PASSWORD=" + RedactedValue,
	}
	for expected, variables := range map[bool][]string{true: credentials, false: nonSecrets} {
		for _, variable := range variables {
			name, text, _ := strings.Cut(variable, "=")
			if actual := looksLikeCredential(name, text); actual == nil || *actual != expected {
				t.Errorf("%s: got %v, expected %v", variable, optional.Value(actual), expected)
			}
		}
	}
	if actual := looksLikeCredential("DB_SECRET", unknown.Placeholder); actual != nil {
		t.Errorf("an unknown value, which may be an ARN, gives %v", *actual)
	}
}
