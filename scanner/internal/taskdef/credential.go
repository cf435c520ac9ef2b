package taskdef

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"ecsaudit/internal/unknown"
)

var (
	// secretSuffixes end the name of a credential variable: DB_PASSWORD, but not PASSWORD_FILE.
	secretSuffixes = []string{"PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "APIKEY", "CREDENTIAL", "CREDENTIALS"}
	// secretWordSuffixes are suffixes that match only at a word boundary.
	secretWordSuffixes = []string{
		"_PASS", "_PWD", "_PAT", "_API_KEY", "_ACCESS_KEY", "_ACCESS_KEY_ID", "_SECRET_KEY", "_SECRET_KEY_BASE",
		"_PRIVATE_KEY", "_SIGNING_KEY", "_ENCRYPTION_KEY", "_MASTER_KEY", "_LICENSE_KEY", "_APP_KEY", "_AUTH_KEY",
	}
	// alwaysCredentials are the names that Security Hub's ECS.8 reports for any value.
	alwaysCredentials = []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "ECS_ENGINE_AUTH_DATA"}
	// publicMarkers identify the name of a public key.
	publicMarkers = []string{"_PUBLIC_", "_PUBLISHABLE_"}

	// credentialPattern matches values that are credentials regardless of the variable name.
	credentialPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^/\s:@]*:[^/\s@$<{][^/\s@]*@` + // a URL with a password
			`|(?i:[;?& ](?:password|pwd)=[^;&\s$<{])` + // a connection string with a password
			`|-----BEGIN [A-Z ]*PRIVATE KEY` +
			`|^(?:AKIA|ASIA)[A-Z0-9]{16}$` +
			`|^(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_)[\w-]{16,}` +
			`|^https://hooks\.slack\.com/services/\w`)
	})
	// nonSecretPattern matches configuration values and references to secrets.
	nonSecretPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:|true|false|yes|no|on|off|none|null|enabled|disabled|required|optional|\d{1,5}[a-z]?)$` +
			`|^(?:arn:|/[\w./-]*$|\./|[a-z][a-z0-9+.-]*://|alias/|ssm:|secretsmanager:|vault:|\$[{(]|\{\{)` +
			`|^[a-z][a-z_-]*(?:/[a-z][a-z0-9_-]*)+$`)
	})
)

// looksLikeCredential classifies the environment variable name=text. It returns nil if the result depends on a placeholder.
func looksLikeCredential(name, text string) *bool {
	if strings.HasPrefix(text, redactedPrefix) {
		return new(text == redactedCredential)
	}
	if text != "" && slices.Contains(alwaysCredentials, name) {
		return new(true)
	}
	// Fast path: every match of credentialPattern contains "@" or "=", or has at least 20 bytes.
	if (len(text) >= 20 || strings.ContainsAny(text, "@=")) && credentialPattern().MatchString(text) {
		return new(true)
	}
	if !isSecretName(name) || nonSecretPattern().MatchString(text) {
		return new(false)
	}
	if unknown.HasPlaceholder(text) && !strings.Contains(text, unknown.SensitivePlaceholder) {
		return nil
	}
	return new(true)
}

func isSecretName(name string) bool {
	words := toUpperSnakeCase(name)
	if slices.ContainsFunc(publicMarkers, func(word string) bool { return strings.Contains(words, word) }) {
		return false
	}
	words = strings.TrimRight(words, "_0123456789")
	endsWith := func(suffix string) bool { return strings.HasSuffix(words, suffix) }
	return slices.ContainsFunc(secretSuffixes, endsWith) || slices.ContainsFunc(secretWordSuffixes, endsWith)
}

// toUpperSnakeCase converts db.adminPassword to _DB_ADMIN_PASSWORD.
func toUpperSnakeCase(name string) string {
	snake := make([]rune, 1, len(name)+4)
	snake[0] = '_'
	previous := '_'
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			snake = append(snake, '_')
		}
		previous = r
		if r == '.' || r == '-' {
			r = '_'
		}
		snake = append(snake, unicode.ToUpper(r))
	}
	return string(snake)
}
