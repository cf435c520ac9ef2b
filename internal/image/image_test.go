package image

import (
	"strings"
	"testing"

	"ecsaudit/internal/unknown"
)

const placeholder = unknown.Placeholder

func TestParse(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	type version struct {
		tag, digest string
		known       bool
	}
	for text, expected := range map[string]version{
		"nginx":                             {"", "", true},
		"localhost:5000/app":                {"", "", true},
		"localhost:5000/app:v2":             {"v2", "", true},
		"app:1@" + digest:                   {"1", digest, true},
		"Not An Image":                      {},
		placeholder:                         {},
		placeholder + "-app":                {},
		placeholder + ":5000/app":           {"", "", true},
		placeholder + "/app":                {"", "", true},
		placeholder + ":latest":             {"latest", "", true},
		"app:v" + placeholder:               {"v" + placeholder, "", false},
		"app@" + placeholder:                {"", placeholder, true},
		unknown.NewRepositoryPlaceholder(3): {"", "", true},
		unknown.NewRepositoryPlaceholder(3) + placeholder: {},
		"app:" + unknown.SensitivePlaceholder:             {unknown.SensitivePlaceholder, "", false},
		unknown.NewRepositoryPlaceholder(0) + ":1.2.3":    {"1.2.3", "", true},
	} {
		if parsed := Parse(text); (version{parsed.Tag, parsed.Digest, parsed.VersionKnown}) != expected {
			t.Errorf("Parse(%q) = %+v", text, parsed)
		}
	}
}

func TestECRHosts(t *testing.T) {
	for host, expected := range map[string]string{
		"123456789012.dkr.ecr.us-east-1.amazonaws.com":                "us-east-1",
		"123456789012.dkr.ecr-fips.us-gov-west-1.amazonaws.com":       "us-gov-west-1",
		"123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn":            "cn-north-1",
		"123456789012.dkr-ecr.eu-west-1.on.aws":                       "eu-west-1",
		"123456789012.dkr-ecr.cn-north-1.on.amazonwebservices.com.cn": "cn-north-1",
		"123456789012.dkr.ecr.us-east-1.amazonaws.com.example.com":    "",
		"public.ecr.aws": "",
	} {
		repository, ok := Parse(host + "/team/app:1").ECR()
		if repository.Region != expected || ok && repository.String() != "123456789012/"+expected+"/team/app" {
			t.Errorf("%s gives %v", host, repository)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1")
	f.Add(placeholder + "/app:" + placeholder + "@x")
	f.Fuzz(func(t *testing.T, text string) {
		parsed := Parse(text)
		if !strings.Contains(text, parsed.Tag) || !strings.HasSuffix(text, parsed.Digest) {
			t.Errorf("%+v is not from %q", parsed, text)
		}
		if parsed.VersionKnown && parsed.Digest == "" && unknown.HasPlaceholder(parsed.Tag) {
			t.Errorf("the tag of %q counts as known", text)
		}
		if repository, ok := parsed.ECR(); ok && (!repository.IsKnown() || unknown.HasPlaceholder(repository.String())) {
			t.Errorf("AWS would be asked about %q", repository)
		}
	})
}
