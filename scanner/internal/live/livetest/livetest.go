// Package livetest runs loaders against an awstest server.
package livetest

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/awstest"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/model"
)

// Scope is the account and region of the fixture.
var Scope = arn.Scope{Account: "111111111111", Region: "us-east-1"}

// Account is a fixture's server with a session for it.
type Account struct {
	*awstest.Server
	Session *awsclient.Session
	t       *testing.T
}

// StartAccount serves an awstest.AccountFixture with the JSON members in sections, and points the SDK at it.
func StartAccount(t *testing.T, sections string) *Account {
	t.Helper()
	fixture, err := awstest.ParseFixture([]byte("{" + sections + "}"))
	requireNoError(t, err)
	fixture.Account, fixture.Region = Scope.Account, Scope.Region
	server := awstest.StartServer(fixture)
	t.Cleanup(func() {
		server.Close()
		if calls := server.ListUnexpectedCalls(); len(calls) > 0 {
			t.Errorf("unexpected calls: %v", calls)
		}
	})
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, variable := range server.Environment() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	session, err := awsclient.NewSession(awsclient.Options{Permitted: live.ListCalls()})
	requireNoError(t, err)
	return &Account{server, session, t}
}

// InjectFault applies fault to every call of action.
func (a *Account) InjectFault(action string, fault awstest.Fault) {
	a.InjectFaults(func(permission string, _ int) awstest.Fault {
		if permission == action {
			return fault
		}
		return awstest.None
	})
}

// NewRequest returns a request for facts, without inputs. It is a sweep if facts includes model.FactAllServices.
func NewRequest(facts ...model.Fact) *live.Request {
	inventory := link.New(nil)
	request := &live.Request{Inventory: inventory, Redactor: redact.NewRedactor(inventory), Needs: live.RequiredFacts{}}
	request.Needs.Add(facts...)
	request.Sweep = request.Needs[model.FactAllServices]
	return request
}

// Read prefetches facts and waits for every call.
func (a *Account) Read(facts ...model.Fact) *live.Data {
	data := live.Read(a.t.Context(), a.Session, NewRequest(facts...))
	data.Wait()
	return data
}

// Replay records data as a snapshot, and returns the data read from it.
func (a *Account) Replay(data *live.Data) *live.Data {
	a.t.Helper()
	content, err := data.EncodeSnapshot()
	requireNoError(a.t, err)
	path := filepath.Join(a.t.TempDir(), "snapshot.json")
	requireNoError(a.t, os.WriteFile(path, content, 0o600))
	replayed, err := live.ReadSnapshot(path, data.Request)
	requireNoError(a.t, err)
	return replayed
}

// Load loads Scope.Key(name) for each of names in one batch, and returns the results in the same order.
func Load[T any](data *live.Data, loader *live.Loader[T], names ...string) (lookups []unknown.Lookup[T]) {
	data.RunUntilLoaded(func() bool {
		ctx := &live.LoadContext{Data: data}
		lookups = live.MapSlice(names, func(name string) unknown.Lookup[T] { return loader.Load(ctx, Scope.Key(name)) })
		return ctx.IsPending
	})
	data.Wait()
	return lookups
}

// AssertLoads loads the names in expected, from AWS and then from a snapshot, and compares the results with AssertLookup.
func (a *Account) AssertLoads[T any](loader *live.Loader[T], expected map[string]string) {
	a.t.Helper()
	names, data := slices.Sorted(maps.Keys(expected)), a.Read(loader.Fact)
	liveLookups := Load(data, loader, names...)
	replayedLookups := Load(a.Replay(data), loader, names...)
	for i, name := range names {
		AssertLookup(a.t, name, liveLookups[i], expected[name])
		if replayedLookups[i].Truth != liveLookups[i].Truth || replayedLookups[i].Detail != liveLookups[i].Detail {
			a.t.Errorf("%s: the snapshot has %+v, expected %+v", name, replayedLookups[i].Result, liveLookups[i].Result)
		} else if !liveLookups[i].IsUnavailable() {
			AssertLookup(a.t, name+" in the snapshot", replayedLookups[i], expected[name])
		}
	}
}

// NotFound is the expected value of AssertLookup for a resource that does not exist.
const NotFound = "not found"

// AssertLookup compares lookup with expected, which is NotFound, the code of an unavailable result, or the JSON of a value.
func AssertLookup[T any](t *testing.T, name string, lookup unknown.Lookup[T], expected string) {
	t.Helper()
	actual := string(lookup.Code)
	if lookup.IsNotFound() {
		actual = NotFound
	} else if !lookup.IsUnavailable() {
		encoded, err := json.Marshal(lookup.Value, live.SnapshotOptions)
		requireNoError(t, err)
		actual = string(encoded)
	}
	if actual != expected {
		t.Errorf("%s = %s %s, expected %s", name, actual, lookup.Detail, expected)
	}
}

// AssertCallCounts compares the number of calls since the last assertion, for each action in expected.
func (a *Account) AssertCallCounts(expected map[string]int) {
	a.t.Helper()
	actual := a.TakeCallCounts()
	for action, count := range expected {
		if actual[action] != count {
			a.t.Errorf("%s was called %d times, expected %d", action, actual[action], count)
		}
	}
}

// ServiceID identifies the service of FormatService.
var ServiceID = arn.Service{Scope: Scope, Cluster: "main", Name: "web"}

// FormatService returns the fixture sections of one active service that runs revision web:2, whose container "app"
// has the image web:v2 in ECR. It also has revision web:3, with web:v3. members are further JSON members of the service.
func FormatService(members string) string {
	const definition = `{"taskDefinitionArn": "ECS:task-definition/web:%d", "family": "web", "revision": %[1]d, "status": "ACTIVE", "containerDefinitions": [
		{"name": "app", "image": "111111111111.dkr.ecr.us-east-1.amazonaws.com/web:v%[1]d", "environment": [{"name": "DB_PASSWORD", "value": "canary-password"}]},
		{"name": "sidecar", "image": "busybox", "essential": false}]}`
	return ExpandARNs(`"clusters": [{"clusterArn": "ECS:cluster/main", "clusterName": "main", "status": "ACTIVE", "capacityProviders": ["FARGATE", "spot"]}],
		"taskDefinitions": [` + fmt.Sprintf(definition, 2) + "," + fmt.Sprintf(definition, 3) + `],
		"services": [{"serviceArn": "ECS:service/main/web", "serviceName": "web", "clusterArn": "ECS:cluster/main", "status": "ACTIVE",
			"desiredCount": 1, "runningCount": 1, "taskDefinition": "ECS:task-definition/web:2"` + members + `}]`)
}

// ExpandARNs replaces "ECS:" in text with the prefix of an ECS ARN in Scope.
func ExpandARNs(text string) string { return strings.ReplaceAll(text, "ECS:", Scope.FormatECSARN("")) }

// PopulateService returns the document of ServiceID, with the given image in its running container "app".
func PopulateService(data *live.Data, settings model.Service, appImage model.Image) *model.Document {
	document := &model.Document{
		Kind: model.KindService, Account: Scope.Account, Region: Scope.Region, Health: &model.Health{},
		Unknown: map[model.Fact]string{}, TargetGroups: map[string]model.TargetGroup{},
	}
	document.Running.Service, document.Running.Definition = &settings, &model.Definition{Containers: []model.Container{{Name: "app", Image: appImage}}}
	for _, name := range settings.Groups() {
		document.TargetGroups[name] = model.TargetGroup{}
	}
	data.Populate(live.DocumentBuilder{Document: document, ID: ServiceID})
	return document
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
