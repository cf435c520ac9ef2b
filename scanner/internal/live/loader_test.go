package live_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

// The test loaders use "ecs:ListClusters" only as a call that can fail.
var listClustersCalls = []awsclient.Call{{Permission: "ecs:ListClusters", Limit: &awsclient.Limit{Burst: 100, PerSecond: 100}}}

func countClusters(r *live.Region, _ string) (*int, error) {
	output, err := r.Client(sdk.NewFromConfig).ListClusters(r.Context, nil)
	return new(len(optional.Value(output).ClusterArns)), err
}

var (
	requiredLoader = live.Register(&live.Loader[int]{
		Fact: "required", Required: true, Calls: listClustersCalls, Fetch: live.FetchByName(countClusters), Snapshot: live.Section[int]{Name: "required"},
		Prefetch: func(_ *live.Reader, cache *live.Cache[int]) { cache.Fetch(livetest.Scope.Key("prefetched")) },
		PopulateFrom: func(builder *live.DocumentBuilder, cache *live.Cache[int]) {
			cache.Require(builder, livetest.Scope.Key("prefetched"))
		},
	})
	_              = live.RegisterStep(&live.Step{Fact: "derived", Implies: []model.Fact{"required"}})
	optionalLoader = live.Register(&live.Loader[int]{Fact: "optional", Calls: listClustersCalls, Fetch: live.FetchByName(countClusters)})
	// batchLoader has keys without a scope. Each value is the key's batch, and the key "omitted" gets no result.
	batchLoader = live.Register(&live.Loader[[]string]{
		Fact: "batch", Snapshot: live.Section[[]string]{Name: "batch"},
		Fetch: func(_ *live.Reader, keys []string, cache *live.Cache[[]string]) {
			for _, key := range keys {
				if key != "omitted" {
					cache.SetValue(key, &keys)
				}
			}
		},
	})
)

const oneCluster = `"clusters": [{"clusterArn": "main"}]`

func TestLoad_BatchesUnscopedKeysWithoutAWS(t *testing.T) {
	account := livetest.StartAccount(t, "")
	data, attemptCount := account.Read("batch"), 0
	var lookups []unknown.Lookup[[]string]
	data.RunUntilLoaded(func() bool {
		ctx := &live.LoadContext{Data: data}
		lookups = live.MapSlice([]string{"ghcr.io/b:1", "docker.io/a:1", "ghcr.io/b:1", "omitted"}, func(key string) unknown.Lookup[[]string] { return batchLoader.Load(ctx, key) })
		attemptCount++
		return ctx.IsPending
	})
	livetest.AssertLookup(t, "ghcr.io/b:1", lookups[0], `["docker.io/a:1","ghcr.io/b:1","omitted"]`)
	livetest.AssertLookup(t, "omitted", lookups[3], "incomplete_response")
	if calls := account.TakeCallCounts(); attemptCount != 2 || len(calls) > 0 {
		t.Errorf("attemptCount = %d, calls = %v; expected 2 and none", attemptCount, calls)
	}
}

func TestLoad_UsesPrefetchedResultAndFetchesOtherKeys(t *testing.T) {
	account := livetest.StartAccount(t, oneCluster)
	data := account.Read("required")
	account.AssertCallCounts(map[string]int{"ecs:ListClusters": 1})
	for _, lookup := range livetest.Load(data, requiredLoader, "prefetched", "other") {
		livetest.AssertLookup(t, "count", lookup, "1")
	}
	account.AssertCallCounts(map[string]int{"ecs:ListClusters": 1})
}

func TestLoad_RequiredDecidesBetweenProblemAndNotice(t *testing.T) {
	for name, test := range map[string]struct {
		loader                      *live.Loader[int]
		action                      string
		fault                       awstest.Fault
		expectedCode                string
		expectProblem, expectNotice bool
	}{
		"required and denied":          {requiredLoader, "ecs:ListClusters", awstest.Denied, "access_denied", true, false},
		"optional and denied":          {optionalLoader, "ecs:ListClusters", awstest.Denied, "access_denied", false, true},
		"optional and decrypt denied":  {optionalLoader, "ecs:ListClusters", awstest.DecryptDenied, "access_denied", false, true},
		"optional and failed":          {optionalLoader, "ecs:ListClusters", awstest.Expired, "call_failed", true, false},
		"required without credentials": {requiredLoader, "sts:GetCallerIdentity", awstest.Expired, "call_failed", true, false},
		"optional without credentials": {optionalLoader, "sts:GetCallerIdentity", awstest.Expired, "no_credentials", false, true},
	} {
		t.Run(name, func(t *testing.T) {
			account := livetest.StartAccount(t, oneCluster)
			account.InjectFault(test.action, test.fault)
			data := account.Read(test.loader.Fact)
			livetest.AssertLookup(t, "count", livetest.Load(data, test.loader, "key")[0], test.expectedCode)
			if len(data.Problems) == 1 != test.expectProblem || data.FormatNotice() != "" != test.expectNotice {
				t.Errorf("Problems = %q, Notice = %q", data.Problems, data.FormatNotice())
			}
		})
	}
}

func TestLoad_MissIsUnavailableWithCode(t *testing.T) {
	account := livetest.StartAccount(t, oneCluster)
	for expectedCode, ctx := range map[string]*live.LoadContext{
		"offline":       {Data: live.NewOffline(livetest.NewRequest("optional"), 0)},
		"not_requested": {Data: account.Read()},
		"not_recorded":  {Data: account.Replay(account.Read("optional"))},
		"sensitive":     {Data: account.Replay(account.Read("optional")), IsSensitive: true},
	} {
		livetest.AssertLookup(t, "count", optionalLoader.Load(ctx, livetest.Scope.Key("key")), expectedCode)
		if notice := ctx.Data.FormatNotice(); ctx.IsPending || notice != "" != (expectedCode == "not_recorded") {
			t.Errorf("%s: IsPending = %v, Notice = %q", expectedCode, ctx.IsPending, notice)
		}
	}
}

func TestSnapshot_OmitsSensitiveKeys(t *testing.T) {
	account := livetest.StartAccount(t, oneCluster)
	data := account.Read("batch")
	for _, key := range []string{"public-key", "sensitive-key"} {
		data.RunUntilLoaded(func() bool {
			ctx := &live.LoadContext{Data: data, IsSensitive: key == "sensitive-key"}
			batchLoader.Load(ctx, key)
			return ctx.IsPending
		})
	}
	if content, err := data.EncodeSnapshot(); err != nil || !strings.Contains(string(content), "public-key") || strings.Contains(string(content), "sensitive-key") {
		t.Errorf("Snapshot = %s, %v; expected only public-key", content, err)
	}
}

func TestReadSnapshot_RejectsInvalidFiles(t *testing.T) {
	for content, expected := range map[string]string{
		`{"snapshot_version": 2}`: "upgrade ecsaudit",
		`{}`:                      "not a complete snapshot",
		`{"snapshot_version": 1, "required": {"key": {"value": "text"}}}`: "not a complete snapshot",
	} {
		path := filepath.Join(t.TempDir(), "snapshot.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := live.ReadSnapshot(path, livetest.NewRequest()); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: err = %v, expected %q", content, err, expected)
		}
	}
}

func TestPopulate_PropagatesUnknownToDerivedFact(t *testing.T) {
	document := livetest.PopulateService(live.NewOffline(livetest.NewRequest("derived"), 0), model.Service{}, model.Image{})
	if !strings.Contains(document.Unknown["derived"], "--offline") || document.Unknown["optional"] != "" {
		t.Errorf("Unknown = %v, expected a reason for derived and none for optional", document.Unknown)
	}
}

func TestRead_ObservationsShareSessionButNotResults(t *testing.T) {
	account := livetest.StartAccount(t, oneCluster)
	getClient := func(data *live.Data) *sdk.Client {
		return requiredLoader.Reader(data).Region(livetest.Scope).Client(sdk.NewFromConfig)
	}
	account.InjectFault("ecs:ListClusters", awstest.Denied)
	first := account.Read("required")
	account.InjectFaults(nil)
	second := account.Read("required")
	livetest.AssertLookup(t, "first", livetest.Load(first, requiredLoader, "prefetched")[0], "access_denied")
	livetest.AssertLookup(t, "second", livetest.Load(second, requiredLoader, "prefetched")[0], "1")
	if len(first.Problems) != 1 || len(second.Problems) != 0 {
		t.Errorf("Problems = %q and %q, expected one and none", first.Problems, second.Problems)
	}
	if getClient(first) != getClient(second) {
		t.Error("the observations have different clients")
	}
	account.AssertCallCounts(map[string]int{"sts:GetCallerIdentity": 1, "ecs:ListClusters": 2})
}

func TestRead_RetriesFailedIdentityCall(t *testing.T) {
	account := livetest.StartAccount(t, oneCluster)
	account.InjectFault("sts:GetCallerIdentity", awstest.Expired)
	first := account.Read("required")
	account.InjectFaults(nil)
	if second := account.Read("required"); len(first.Problems) != 1 || len(second.Problems) != 0 {
		t.Errorf("Problems = %q and %q, expected one and none", first.Problems, second.Problems)
	}
}
