package live

import (
	"slices"
	"sync"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/model"
)

// Request specifies what to load.
type Request struct {
	Inventory *link.Inventory
	Redactor  *redact.Redactor
	Needs     RequiredFacts
	// UnconditionalNeeds holds the facts that custom rules need. Built-in rules need some facts only for some resources.
	UnconditionalNeeds RequiredFacts
	// Sweep loads every service: in Regions if it is not empty, and also in Accounts, which are those of the roles.
	Sweep             bool
	Regions, Accounts []string
	// Recording also loads what a scan of another input would need from the snapshot.
	Recording bool
	// Timeline keeps all events and earlier deployments, and loads target health even for a service that looks healthy.
	Timeline bool
}

// Data holds the results of one observation of AWS, or of one snapshot.
type Data struct {
	*Request
	// ReadAt is in Unix seconds.
	ReadAt int64
	// Problems lists why the data is incomplete. After Read, Wait sets it.
	Problems []string
	// Round counts the reruns of RunUntilLoaded. A pending result cannot change until Round does.
	Round int
	// SweptRegions lists the regions in which every service was loaded.
	SweptRegions []string

	caches map[*Step]untypedCache
	// memos maps each function returned by Memoize to its result.
	memos sync.Map
	// missReason is the reason for a key that has no result.
	missReason Reason
	// isSnapshotOutdated is true if the snapshot lacks a result that a new recording would have.
	isSnapshotOutdated bool
	failures           failureLog
	// connection is nil unless Read created the Data.
	connection *connection
}

func newData(request *Request, readAt int64, missReason Reason) *Data {
	data := &Data{Request: request, ReadAt: readAt, caches: map[*Step]untypedCache{}, missReason: missReason}
	for _, step := range registeredSteps {
		if step.loader != nil {
			data.caches[step] = step.loader.newCache(data)
		}
	}
	return data
}

// NewOffline returns data in which every result is unavailable. now is in Unix seconds.
func NewOffline(request *Request, now int64) *Data {
	return newData(request, now, Reason{CodeOffline, "needs AWS; run without --offline, or pass --snapshot"})
}

// ExplainMiss returns the reason for a key of fact that has no result.
func (d *Data) ExplainMiss(fact model.Fact) Reason {
	if d.connection != nil && !d.Needs[fact] {
		return Reason{CodeNotRequested, "it was not read, because no enabled rule needs it"}
	}
	return d.missReason
}

// Memoize returns a function that calls compute at most once for each Data.
func Memoize[T any](compute func(*Data) T) func(*Data) T {
	key := new(byte)
	return func(data *Data) T {
		memo, ok := data.memos.Load(key)
		if !ok {
			memo, _ = data.memos.LoadOrStore(key, sync.OnceValue(func() T { return compute(data) }))
		}
		return memo.(func() T)()
	}
}

// IsSwept reports whether every service in scope is audited.
func (d *Data) IsSwept(scope arn.Scope) bool {
	// A snapshot may hold more regions than the request selects.
	isSelected := len(d.Regions) == 0 || slices.Contains(d.Regions, scope.Region) ||
		slices.ContainsFunc(d.Inventory.ServiceFilter.ExactServices(), func(id arn.Service) bool { return id.Scope == scope })
	return d.Sweep && isSelected && slices.Contains(d.SweptRegions, scope.Region)
}
