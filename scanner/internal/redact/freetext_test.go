package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"pgregory.net/rapid"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/proptest"
	"ecsaudit/scanner/internal/taskdef"
)

func encodeJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// newContainerTextRedactor returns the redactor for a container with these JSON settings. Its workingDirectory is sensitive.
func newContainerTextRedactor(settings string) func(string) string {
	contents := taskdef.New(types.TaskDefinition{}, taskdef.ParseContainers(`[{"name": "app", "image": "app:1", `+settings+`}]`))
	secrets := &Redactor{families: map[string]taskdef.Settings{"web": {taskdef.FormatContainerPath("app", "workingDirectory")}}}
	return secrets.newTextRedactor(arn.Service{Cluster: "shop", Name: "checkout"}, nil, []Revision{{"web", contents}})
}

var textEncoders = map[string]func(string) string{
	"verbatim":       func(text string) string { return text },
	"Go":             strconv.Quote,
	"Go ASCII":       strconv.QuoteToASCII,
	"Go twice":       func(text string) string { return strconv.Quote(strconv.Quote(text)) },
	"JSON":           func(text string) string { return encodeJSON(text) },
	"shell":          func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" },
	"URL query":      url.QueryEscape,
	"URL path":       url.PathEscape,
	"JSON in URL":    func(text string) string { return url.QueryEscape(encodeJSON(text)) },
	"HTML":           html.EscapeString,
	"upper case":     strings.ToUpper,
	"single line":    func(text string) string { return strings.Join(strings.Fields(text), " ") },
	"head truncated": func(text string) string { return "..." + strconv.Quote(text)[3:] },
}

func TestFreeText_RedactsEncodedSecrets(t *testing.T) {
	settings := []string{
		`"command": [%s]`, `"entryPoint": ["sh", %s]`, `"healthCheck": {"command": ["CMD-SHELL", %s]}`, `"environment": [{"name": "A", "value": %s}]`,
		`"logConfiguration": {"options": {"a": %s}}`, `"dockerLabels": {"a": %s}`, `"secrets": [{"name": "A", "valueFrom": %s}]`, `"workingDirectory": %s`,
	}
	proptest.Check(t, 200, func(t *rapid.T) {
		// No token of the secret is distinctive, so only a match of the whole value removes it.
		secret := "run -x" + rapid.StringMatching(`[ "'\n\t<&%+$éЖ😀\\]{1,4}`).Draw(t, "separator") + " canary"
		redact := newContainerTextRedactor(fmt.Sprintf(rapid.SampledFrom(settings).Draw(t, "setting"), encodeJSON(secret)))
		for name, encode := range textEncoders {
			actual := redact("exec: " + encode(secret) + ": not found")
			if strings.Contains(strings.ToLower(actual), "canary") || !strings.HasPrefix(actual, "exec: ") || !strings.HasSuffix(actual, ": not found") {
				t.Fatalf("%s: %s", name, actual)
			}
		}
	})
}

func TestFreeText_RedactsTruncatedSecrets(t *testing.T) {
	const secret = "sh -c \"migrate\n--key é canary one\""
	redact := newContainerTextRedactor(`"command": [` + encodeJSON(secret) + `]`)
	for _, encoded := range []string{secret, strconv.QuoteToASCII(secret), url.QueryEscape(secret)} {
		for length := strings.Index(encoded, "--key"); length <= len(encoded); length++ {
			for _, suffix := range []string{"", "... (truncated)", `": not found`} {
				if actual := redact("exec: " + encoded[:length] + suffix); strings.Contains(actual, "migrate") || strings.Contains(actual, "can") && !strings.Contains(suffix, "can") {
					t.Errorf("%q is redacted to %q", encoded[:length]+suffix, actual)
				}
			}
		}
	}
}

func TestFreeText_RedactsPartsOfSecrets(t *testing.T) {
	for settings, text := range map[string]string{
		`"command": ["run", "--password", "canary"]`:                                    "canary",
		`"command": ["sh", "-c", "DB_PASSWORD='canary' run"]`:                           "canary",
		`"command": ["sh", "-c", "run -k canary-1234"]`:                                 "canary-1234",
		`"command": ["run", "postgres://app:canary%21@db/app"]`:                         "canary!",
		`"environment": [{"name": "A", "value": "{\"apiKey\": \"canary\"}"}]`:           "canary",
		`"environment": [{"name": "A", "value": "canary-1234"}]`:                        base64.RawStdEncoding.EncodeToString([]byte("canary-1234")),
		`"logConfiguration": {"options": {"splunk-token": "canary"}}`:                   "CANARY",
		`"environment": [{"name": "DB_PASSWORD", "value": "\ud83d\ude00\ud83d\ude00"}]`: `\ud83d\ude00\ud83d\ude00`,
	} {
		if actual := newContainerTextRedactor(settings)("invalid " + text + " here"); actual != "invalid (withheld) here" {
			t.Errorf("with %s the text is %q", settings, actual)
		}
	}
}

func TestFreeText_KeepsAWSWording(t *testing.T) {
	redact := newContainerTextRedactor(`"command": ["sh", "-c", "echo Starting container && exec server"], "environment": [
		{"name": "A", "value": "/health-check"}, {"name": "B", "value": "ESSENTIAL"}, {"name": "C", "value": "checkout.internal"},
		{"name": "D", "value": "https://sqs.us-east-1.amazonaws.com/1/queue"}, {"name": "E", "value": "-XX:+ExitOnOutOfMemoryError"}]`)
	for _, text := range []string{
		"Task failed container health checks", "Essential container in task exited", "OutOfMemoryError: Container killed due to memory usage",
		`Get "https://api.ecr.us-east-1.amazonaws.com/": i/o timeout`, "unable to update service checkout",
	} {
		if actual := redact(text); actual != text {
			t.Errorf("%q is redacted to %q", text, actual)
		}
	}
}

func TestFreeText_RedactsShortOrLowerCaseValueOnlyWhereItIsDistinct(t *testing.T) {
	redactText := newContainerTextRedactor(`"command": ["pin7", "found"], "environment": [{"name": "SEED", "value": "use correcthorsebattery"}]`)
	for text, expected := range map[string]string{
		`exec: "pin7": not found`:       `exec: "(withheld)": not found`,
		`exec: \"found\": not found`:    `exec: \"(withheld)\": not found`,
		`bad seed correcthorsebattery.`: `bad seed (withheld).`,
		`"file not found"`:              `"file not found"`,
	} {
		if actual := redactText(text); actual != expected {
			t.Errorf("got %s, expected %s", actual, expected)
		}
	}
}
