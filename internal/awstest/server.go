// Package awstest serves a fake AWS API on a loopback port, so that tests can use the real SDK.
//
// It reproduces AWS's batch limits and not-found responses, and uses small pages so that pagination
// is always exercised. InjectFaults can make any call fail.
package awstest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Fault is a failure mode that the server can inject into a call.
type Fault string

// Failure modes. None injects no failure.
const (
	None        Fault = ""
	Denied      Fault = "denied"
	Throttled   Fault = "throttled"
	Unavailable Fault = "unavailable"
	Expired     Fault = "expired"
	// Truncated closes the connection after half of the response body.
	Truncated Fault = "cut-off"
	// Empty responds with HTTP 200 and an empty body.
	Empty Fault = "empty"
	// Hang blocks until the client cancels the request.
	Hang Fault = "hang"
	// ServiceDeleted responds with ServiceNotFoundException.
	ServiceDeleted Fault = "service-gone"
	// DecryptDenied is EventBridge's error for a bus whose customer key the caller may not use.
	DecryptDenied Fault = "decrypt-denied"
)

// Server is a fake AWS endpoint. The account of the first fixture is the caller's account.
type Server struct {
	*httptest.Server
	fixtures []*AccountFixture

	mutex       sync.Mutex
	callCounts  map[string]int
	selectFault func(permission string, recordCall int) Fault
	objects     map[string][]byte
	// unexpectedCalls holds the calls that no handler or fixture section covers.
	unexpectedCalls []string
}

// StartServer serves fixtures on a loopback port until Close is called.
func StartServer(fixtures ...*AccountFixture) *Server {
	server := &Server{fixtures: fixtures, callCounts: map[string]int{}, objects: map[string][]byte{}}
	server.Server = httptest.NewServer(http.HandlerFunc(server.handleRequest))
	return server
}

// Environment returns the environment variables that restrict the SDK to this server.
func (s *Server) Environment() []string { return IsolatedEnvironment(s.URL) }

// IsolatedEnvironment returns the environment variables that restrict the SDK to endpoint.
func IsolatedEnvironment(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=absent", "AWS_SHARED_CREDENTIALS_FILE=absent", "CHECKPOINT_DISABLE=1",
		// The credential chain's clients ignore AWS_ENDPOINT_URL. HTTPS_PROXY is a closed port, so any other request fails.
		"AWS_ENDPOINT_URL_SSO=" + endpoint, "AWS_ENDPOINT_URL_SSO_OIDC=" + endpoint, "HTTPS_PROXY=http://127.0.0.1:1", "NO_PROXY=", "no_proxy=",
	}
}

// InjectFaults sets the function that selects each call's Fault from its IAM action and the number of earlier calls of that action.
func (s *Server) InjectFaults(fault func(permission string, count int) Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.selectFault = fault
}

// TakeCallCounts returns the number of calls by IAM action, and resets the counters.
func (s *Server) TakeCallCounts() map[string]int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	calls := maps.Clone(s.callCounts)
	clear(s.callCounts)
	return calls
}

// ListUnexpectedCalls returns the calls with an unknown operation or filter, and those that were denied for lack of a
// fixture section unless their IAM action begins with one of expectedDenials. The scanner turns such calls into skips.
func (s *Server) ListUnexpectedCalls(expectedDenials ...string) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.unexpectedCalls))), func(call string) bool {
		return strings.HasSuffix(call, errNoSection.message) &&
			slices.ContainsFunc(expectedDenials, func(prefix string) bool { return strings.HasPrefix(call, prefix) })
	})
}

func (s *Server) recordUnexpected(call string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unexpectedCalls = append(s.unexpectedCalls, call)
}

var (
	errNoSection      = &apiError{http.StatusForbidden, "AccessDeniedException", "the fixture has no section for this call"}
	filterNamePattern = regexp.MustCompile(`^Filter\.\d+\.Name$`)
)

// request is a decoded call in the JSON or query protocol.
type request struct {
	fixture *AccountFixture
	// wireObject holds the parameters of a JSON call, and form those of a query call.
	wireObject
	form url.Values
	host string
}

type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.code }

func newClientError(code, message string) error {
	return &apiError{http.StatusBadRequest, code, message}
}

var credentialScopePattern = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/([^/]+)/`)

func (s *Server) handleRequest(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, blobPath) {
		s.serveBlob(w, r)
		return
	}
	credentialScope := credentialScopePattern.FindStringSubmatch(r.Header.Get("Authorization"))
	body, err := io.ReadAll(r.Body)
	if credentialScope == nil || err != nil {
		http.Error(w, "unsigned", http.StatusForbidden)
		return
	}
	call := request{fixture: s.findFixture(credentialScope[1], credentialScope[2]), host: r.Host}
	_, action, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	switch {
	case isJSON:
		err = json.Unmarshal(body, &call.wireObject)
	case credentialScope[3] == "scheduler":
		action, call.wireObject = parseSchedulerRequest(r)
		isJSON = true
	case credentialScope[3] == "s3":
		action = parseS3Action(r)
	default:
		call.form, err = url.ParseQuery(string(body))
		action = call.form.Get("Action")
	}
	permission := credentialScope[3] + ":" + action

	fault := s.recordCall(permission)
	var response any
	if err == nil {
		response, err = s.dispatchRequest(permission, call, r)
	}
	if failure, ok := faultErrors[fault]; ok {
		err = failure
	}
	status, encoded := encodeResponse(credentialScope[3], action, isJSON, response, err)
	switch fault {
	case Hang:
		<-r.Context().Done()
		return
	case Empty:
		status, encoded = http.StatusOK, nil
	case Truncated:
		w.Header().Set("Content-Length", fmt.Sprint(len(encoded)))
		encoded = encoded[:len(encoded)/2]
	}
	w.WriteHeader(status)
	_, _ = w.Write(encoded) // the client may have disconnected
}

var faultErrors = map[Fault]error{
	Denied:         &apiError{http.StatusForbidden, "AccessDeniedException", "not authorized"},
	Throttled:      newClientError("ThrottlingException", "Rate exceeded"),
	Unavailable:    &apiError{http.StatusServiceUnavailable, "ServiceUnavailable", "try again"},
	Expired:        newClientError("ExpiredTokenException", "the token has expired"),
	DecryptDenied:  newClientError("NotAuthorizedException", "Cannot perform Kms:Decrypt on KMS key configured on event bus."),
	ServiceDeleted: newClientError("ServiceNotFoundException", "Service not found."),
}

func (s *Server) recordCall(permission string) Fault {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.callCounts[permission]++
	if s.selectFault == nil {
		return None
	}
	return s.selectFault(permission, s.callCounts[permission]-1)
}

// findFixture returns the fixture for accessKey and region, or an empty one. assumeRole encodes the account in the access key.
func (s *Server) findFixture(accessKey, region string) *AccountFixture {
	account, assumed := strings.CutPrefix(accessKey, "ROLE")
	if !assumed {
		account = s.fixtures[0].Account
	}
	for _, fixture := range s.fixtures {
		if fixture.Account == account && fixture.Region == region {
			return fixture
		}
	}
	return &AccountFixture{Account: account, Region: region}
}

func (s *Server) dispatchRequest(permission string, call request, r *http.Request) (any, error) {
	if strings.HasPrefix(permission, "s3:") {
		return s.handleS3Request(r)
	}
	if permission == "sts:AssumeRole" {
		return s.assumeRole(call)
	}
	for key := range call.form {
		if name := call.form.Get(key); filterNamePattern.MatchString(key) && filterKeys[name] == "" {
			s.recordUnexpected(permission + ": unknown filter " + name)
		}
	}
	if handler := handlers[permission]; handler != nil {
		response, err := handler(call)
		if errors.Is(err, errNoSection) {
			s.recordUnexpected(permission + ": " + errNoSection.message)
		}
		return response, err
	}
	s.recordUnexpected(permission + ": unknown operation")
	return nil, newClientError("UnknownOperationException", permission)
}

func encodeResponse(service, action string, isJSON bool, response any, err error) (status int, body []byte) {
	if service == "ec2" {
		return encodeEC2Response(action, response, err)
	}
	status = http.StatusOK
	wrapped := wireObject{action + "Response": wireObject{action + "Result": response}}
	if err != nil {
		failure, ok := err.(*apiError) //nolint:errorlint // handlers return it bare
		if !ok {
			failure = &apiError{http.StatusBadRequest, "SerializationException", err.Error()}
		}
		status, response = failure.status, wireObject{"__type": failure.code, "message": failure.message}
		if wrapped = (wireObject{"Error": wireObject{"Code": failure.code, "Message": failure.message}}); service != "s3" {
			wrapped = wireObject{"ErrorResponse": wrapped}
		}
	} else if raw, ok := response.([]byte); ok {
		return status, raw
	}
	if isJSON {
		body, _ = json.Marshal(response) // cannot fail: the value was decoded from JSON
		return status, body
	}
	return status, []byte(encodeXML(wrapped))
}

var xmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;")

func encodeXML(value any) string {
	var xml strings.Builder
	switch typed := value.(type) {
	case map[string]any:
		return encodeXML(wireObject(typed))
	case wireObject:
		for name, child := range typed {
			fmt.Fprintf(&xml, "<%s>%s</%[1]s>", name, encodeXML(child))
		}
	case []wireObject:
		for _, member := range typed {
			xml.WriteString(encodeXML(wireObject{"member": member}))
		}
	case []any:
		for _, member := range typed {
			xml.WriteString(encodeXML(wireObject{"member": member}))
		}
	default:
		xml.WriteString(xmlEscaper.Replace(fmt.Sprint(typed)))
	}
	return xml.String()
}
