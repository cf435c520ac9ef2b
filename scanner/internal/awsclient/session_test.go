package awsclient

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/awstest"
)

const (
	callerAccount = "111111111111"
	otherAccount  = "222222222222"
	otherRole     = "arn:aws:iam::" + otherAccount + ":role/audit"
	roleProfile   = "[profile keys]\naws_access_key_id = test\naws_secret_access_key = test\n" +
		"[profile audit]\nsource_profile = keys\nrole_arn = " + otherRole + "\n"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolateSDK points the SDK at handler, with no region and with configuration as its configuration file.
func isolateSDK(t *testing.T, configuration string, handler http.HandlerFunc) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, pair := range awstest.IsolatedEnvironment(server.URL) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "AWS_REGION": "", "AWS_CONFIG_FILE": filepath.Join(home, "config")} {
		t.Setenv(name, value)
	}
	requireNoError(t, os.WriteFile(filepath.Join(home, "config"), []byte(configuration), 0o600))
}

// serveSTS succeeds in every region except disabledRegions, and accepts the MFA code 123456. listCalls returns the calls so far.
func serveSTS(t *testing.T, configuration string, disabledRegions ...string) (listCalls func() string) {
	t.Helper()
	var mutex sync.Mutex
	var callLog []string
	isolateSDK(t, configuration, func(w http.ResponseWriter, r *http.Request) {
		action, region := r.FormValue("Action"), "unsigned"
		if scope := strings.Split(r.Header.Get("Authorization"), "/"); len(scope) > 2 {
			region = scope[2]
		}
		mutex.Lock()
		defer mutex.Unlock()
		callLog = append(callLog, action+" "+region)
		writeError := func(code, message string) {
			w.WriteHeader(http.StatusForbidden)
			_, _ = fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code, message)
		}
		switch {
		case slices.Contains(disabledRegions, region):
			writeError("RegionDisabledException", "STS is not activated in this region")
		case r.Form.Has("SerialNumber") && r.FormValue("TokenCode") != "123456":
			writeError("AccessDenied", "MultiFactorAuthentication failed with invalid MFA one time pass code.")
		default:
			_, _ = fmt.Fprintf(w, "<R><%sResult><Account>%s</Account><Credentials><AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>test</SecretAccessKey>"+
				"<SessionToken>test</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></R>", action, callerAccount)
		}
	})
	return func() string {
		mutex.Lock()
		defer mutex.Unlock()
		return strings.Join(callLog, ", ")
	}
}

func newTestSession(t *testing.T, options Options) *Session {
	t.Helper()
	session, err := NewSession(options)
	requireNoError(t, err)
	return session
}

func assertErrorMessage(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, expected %q", expected)
	}
	if actual := DescribeError(t.Context(), err); !strings.Contains(actual, expected) {
		t.Errorf("%v\nis explained as %q, expected %q", err, actual, expected)
	}
}

func TestConfig_STSFailureAffectsOnlyItsRegion(t *testing.T) {
	listCalls := serveSTS(t, "", "ap-east-1", "us-east-1")
	session := newTestSession(t, Options{Region: "ap-east-1", Roles: []Role{{ARN: otherRole}}})
	_, err := session.Config(t.Context(), arn.Scope{Account: otherAccount, Region: "ap-east-1"})
	assertErrorMessage(t, err, "STS is turned off in this region")
	for _, region := range []string{"eu-west-1", "eu-north-1"} {
		config, err := session.Config(t.Context(), arn.Scope{Account: otherAccount, Region: region})
		requireNoError(t, err)
		credentials, err := config.Credentials.Retrieve(t.Context())
		if err != nil || credentials.AccessKeyID != "ROLE" || config.Region != region {
			t.Errorf("%s got key %q in %s: %v", region, credentials.AccessKeyID, config.Region, err)
		}
	}
	const expected = "GetCallerIdentity ap-east-1, GetCallerIdentity us-east-1, GetCallerIdentity eu-west-1, AssumeRole ap-east-1, AssumeRole eu-west-1"
	if listCalls() != expected {
		t.Errorf("the calls are %s", listCalls())
	}
}

func TestBaseConfig_RoleProfileUsesFallbackRegion(t *testing.T) {
	for _, test := range []struct{ partition, region, expected string }{
		{"aws", "", "AssumeRole us-east-1"},
		{"aws-us-gov", "", "AssumeRole us-gov-west-1"},
		{"aws", "eu-west-1", "AssumeRole eu-west-1"},
		{"aws", "ap-east-1", "AssumeRole ap-east-1, AssumeRole us-east-1"},
	} {
		t.Run(test.expected, func(t *testing.T) {
			listCalls := serveSTS(t, strings.ReplaceAll(roleProfile, "arn:aws:", "arn:"+test.partition+":"), "ap-east-1")
			base, err := newTestSession(t, Options{Profile: "audit", Region: test.region}).BaseConfig(t.Context())
			requireNoError(t, err)
			// The fallback region for STS must not become the default region of a sweep.
			if listCalls() != test.expected || base.Region != test.region {
				t.Errorf("the calls are %s, and the default region is %q", listCalls(), base.Region)
			}
		})
	}
}

func TestBaseConfig_WebIdentityNeedsNoRegion(t *testing.T) {
	listCalls, token := serveSTS(t, ""), filepath.Join(t.TempDir(), "token")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_ROLE_ARN", otherRole)
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
	_, err := newTestSession(t, Options{}).BaseConfig(t.Context())
	assertErrorMessage(t, err, "the web identity token cannot be read")

	requireNoError(t, os.WriteFile(token, []byte("test"), 0o600))
	_, err = newTestSession(t, Options{}).CallerAccount(t.Context(), "eu-west-1")
	requireNoError(t, err)
	if listCalls() != "AssumeRoleWithWebIdentity unsigned, GetCallerIdentity eu-west-1" {
		t.Errorf("the calls are %s", listCalls())
	}
}

func TestBaseConfig_PromptsOnceForMFA(t *testing.T) {
	for name, test := range map[string]struct {
		code            string
		err             error
		expectedMessage string
		callCount       int
	}{
		"right code":  {code: "123456", callCount: 1},
		"wrong code":  {code: "000000", expectedMessage: "did not accept the MFA code", callCount: 1},
		"no terminal": {err: errors.New("there is no terminal"), expectedMessage: "needs an MFA code"},
	} {
		t.Run(name, func(t *testing.T) {
			listCalls := serveSTS(t, roleProfile+"mfa_serial = arn:aws:iam::111111111111:mfa/phone\n")
			var prompts []string
			session := newTestSession(t, Options{Profile: "audit", Region: "eu-west-1", Prompt: func(prompt string) (string, error) {
				prompts = append(prompts, prompt)
				return test.code, test.err
			}})
			for _, region := range []string{"eu-west-1", "eu-north-1"} {
				if _, err := session.CallerAccount(t.Context(), region); test.expectedMessage == "" {
					requireNoError(t, err)
				} else {
					assertErrorMessage(t, err, test.expectedMessage)
				}
			}
			if len(prompts) != 1 || !strings.Contains(prompts[0], "mfa/phone") || strings.Count(listCalls(), "AssumeRole") != test.callCount {
				t.Errorf("the prompts are %q, and the calls are %s", prompts, listCalls())
			}
		})
	}
}

func TestDescribeError_DistinguishesSSOFailures(t *testing.T) {
	const profile = "[profile sso]\nsso_session = work\nsso_account_id = 111111111111\nsso_role_name = audit\n" +
		"[sso-session work]\nsso_region = us-east-1\nsso_start_url = https://sso.invalid/start\n"
	for _, test := range []struct{ code, expires, expectedMessage string }{
		{"ForbiddenException", "2999", "does not give you this role"},
		{"InvalidRequestException", "2999", "could not be obtained (InvalidRequestException)"},
		{"UnauthorizedException", "2999", "has expired"},
		{"NotAsked", "2001", "has expired"},
	} {
		t.Run(test.code, func(t *testing.T) {
			isolateSDK(t, profile, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("X-Amzn-Errortype", test.code)
				http.Error(w, `{"message": "No access"}`, http.StatusForbidden)
			})
			cache, err := ssocreds.StandardCachedTokenFilepath("work")
			requireNoError(t, err)
			requireNoError(t, os.MkdirAll(filepath.Dir(cache), 0o700))
			requireNoError(t, os.WriteFile(cache, []byte(`{"accessToken": "test", "expiresAt": "`+test.expires+`-01-01T00:00:00Z"}`), 0o600))
			_, err = newTestSession(t, Options{Profile: "sso"}).BaseConfig(t.Context())
			assertErrorMessage(t, err, test.expectedMessage)
		})
	}
}
