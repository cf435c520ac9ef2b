package input

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/internal/awsclient"
)

// readBucket opens a path in a bucket of states, of which those named "empty" are empty. Denied maps "list PREFIX" or
// "get KEY" to the text of a refusal. It returns the keys that were read, and the failures.
func readBucket(t *testing.T, path string, keys []string, denied map[string]string) (read []string, failed []*Error) {
	t.Helper()
	bucketClient := awstest.StartServer(&awstest.AccountFixture{Account: "111111111111", Region: "us-east-1"})
	t.Cleanup(bucketClient.Close)
	for _, key := range keys {
		if bucketClient.PutObject("states/"+key, []byte(formatState())); strings.Contains(key, "empty") {
			bucketClient.PutObject("states/"+key, nil)
		}
	}
	target, _ := url.Parse(bucketClient.URL)
	policy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := "get " + strings.TrimPrefix(r.URL.Path, "/states/")
		if r.URL.Query().Has("list-type") {
			call = "list " + r.URL.Query().Get("prefix")
		}
		if message, refused := denied[call]; refused {
			http.Error(w, "<Error><Code>AccessDenied</Code><Message>"+message+"</Message></Error>", http.StatusForbidden)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	t.Cleanup(policy.Close)
	opened, failed := newS3Opener(t, policy.URL).Open(t.Context(), []Spec{{Path: "s3://states/" + path}})
	for _, input := range opened {
		read = append(read, strings.TrimPrefix(input.Name, "s3://states/"))
	}
	return read, failed
}

func newS3Opener(t *testing.T, endpoint string) *Opener {
	t.Helper()
	for _, pair := range append(awstest.IsolatedEnvironment(endpoint), "AWS_PROFILE=", "AWS_ENDPOINT_URL_S3="+endpoint) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	session, err := awsclient.NewSession(awsclient.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &Opener{Session: session}
}

func TestOpenS3_IncompleteResponses(t *testing.T) {
	const objects = "<Contents><Key>a</Key><Size>1</Size></Contents><Contents><Key>b</Key><Size>1</Size></Contents>"
	stall := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "5000")
		_, _ = fmt.Fprint(w, " ")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	truncate := func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, "<ListBucketResult><IsTruncated>true</IsTruncated>"+objects+"</ListBucketResult>")
	}
	disconnect := func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "5000") }
	for name, test := range map[string]struct {
		key                    string
		fault                  http.HandlerFunc
		faultCount, inputCount int
		expected               error
	}{
		"download stalls once":   {"b", stall, 1, 2, nil},
		"download always stalls": {"b", stall, 99, 1, errInterruptedDownload},
		"connection closes once": {"b", disconnect, 1, 2, nil},
		"listing stalls once":    {"", stall, 1, 2, nil},
		"listing is truncated":   {"", truncate, 99, 2, errTruncatedListing},
	} {
		t.Run(name, func(t *testing.T) {
			createWorkingDirectory(t, nil)
			var requestCount atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch key := strings.Trim(strings.TrimPrefix(r.URL.Path, "/states"), "/"); {
				case key == test.key && int(requestCount.Add(1)) <= test.faultCount:
					test.fault(w, r)
				case key == "":
					_, _ = fmt.Fprint(w, "<ListBucketResult>"+objects+"</ListBucketResult>")
				default:
					_, _ = fmt.Fprint(w, formatState())
				}
			}))
			defer server.Close()
			opener := newS3Opener(t, server.URL)
			opener.idleTimeout = 300 * time.Millisecond
			opened, failures := opener.Open(t.Context(), []Spec{{Path: "s3://states/"}})
			if len(opened) != test.inputCount || (len(failures) == 0) != (test.expected == nil) || len(failures) > 0 && !errors.Is(failures[0], test.expected) {
				t.Errorf("%d inputs and failures %v, expected %d and %v", len(opened), failures, test.inputCount, test.expected)
			}
		})
	}
}

func TestOpenS3_PrefixFindsEveryState(t *testing.T) {
	const own, standard, custom = "ecs/app", "env:/dev/ecs/app", "spaces/dev/ecs/app"
	for name, test := range map[string]struct {
		keys, expected []string
		denied         map[string]string
		message        string
	}{
		"every workspace": {
			keys:     []string{own, standard, custom, "team/a/dev/ecs/only.tfstate"},
			expected: []string{own, standard, custom, "team/a/dev/ecs/only.tfstate"},
		},
		"other stacks and other files": {
			keys:     []string{own, "network/app", "old/ecs/app", "env:/dev/network/app", "env:/dev/old/ecs/app", "logs/2026/ecs/today.gz", "ecs/app.tflock"},
			expected: []string{own},
		},
		"directory markers": {keys: []string{own, "ecs/empty/", "ecs/empty/.keep", "ecs/empty_$folder$"}, expected: []string{own}},
		"empty state":       {keys: []string{own, "ecs/empty.tfstate"}, expected: []string{own}, message: "ecs/empty.tfstate: it is empty"},
		"empty workspace":   {keys: []string{own, "env:/empty/ecs/app"}, expected: []string{own}, message: "env:/empty/ecs/app: it is empty"},
		"only env: is open": {keys: []string{own, standard}, denied: map[string]string{"list ": ""}, expected: []string{own, standard}, message: "outside env:/: AWS denied s3:ListBucket"},
		"env: is refused": {
			keys: []string{own, standard}, denied: map[string]string{"list ": "", "list env:/": ""},
			expected: []string{own}, message: "the other workspaces of s3://states/ecs/: AWS denied s3:ListBucket",
		},
		"the prefix is refused": {keys: []string{own}, denied: map[string]string{"list ecs/": ""}, message: "AWS denied s3:ListBucket"},
	} {
		t.Run(name, func(t *testing.T) {
			read, failed := readBucket(t, "ecs/", test.keys, test.denied)
			if !slices.Equal(read, test.expected) {
				t.Errorf("read %q, expected %q", read, test.expected)
			}
			if (len(failed) == 0) != (test.message == "") || !strings.Contains(fmt.Sprint(failed), test.message) {
				t.Errorf("the failures are %v, expected %q", failed, test.message)
			}
		})
	}
}

func TestOpenS3_AccessDeniedAdvice(t *testing.T) {
	for _, test := range []struct{ path, response, message string }{
		{"ecs/app", "Access Denied", "check the bucket and the key for a typing mistake, or grant it, and kms:Decrypt"},
		{"ecs/", "Access Denied", "AWS denied s3:GetObject; grant it, and kms:Decrypt"},
		{"ecs/app", "User: audit is not authorized to perform: kms:Decrypt on resource", "AWS denied kms:Decrypt"},
	} {
		_, failed := readBucket(t, test.path, []string{"ecs/app"}, map[string]string{"get ecs/app": test.response})
		if len(failed) != 1 || !failed[0].IsRemote || !strings.Contains(failed[0].Error(), test.message) {
			t.Errorf("the failures are %v, expected %q", failed, test.message)
		}
	}
}
