package live

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/parallel"
	"ecsaudit/scanner/internal/awsclient"
)

// Region is a Reader for one account and region.
type Region struct {
	*Reader
	Scope arn.Scope
}

// Region returns the Region for scope. It makes no call.
func (r *Reader) Region(scope arn.Scope) *Region { return &Region{r, scope} }

// connectionError is the error of every call in a scope that has no credentials.
type connectionError struct{ cause error }

func (connectionError) Error() string { return "not connected" }

// Config returns the SDK configuration. If the scope has no credentials, every call made with it fails.
func (r *Region) Config() aws.Config {
	config, err := r.Session.Config(r.Context, r.Scope)
	if err != nil {
		return aws.Config{APIOptions: []func(*middleware.Stack) error{func(*middleware.Stack) error { return connectionError{err} }}}
	}
	return config
}

// Client returns the session's client for the scope, which newClient creates on first use.
//
// That stores the client in an interface, so the linker keeps all its operations, as it does for a client passed to
// an SDK paginator. For a service that uses no paginator, call NewFromConfig(r.Config()): for EC2 it saves 30 MB.
func (r *Region) Client[Client, Options any](newClient func(aws.Config, ...func(*Options)) *Client) *Client {
	client, err := r.Session.Client(r.Context, r.Scope, newClient)
	if err != nil {
		return newClient(r.Config())
	}
	return client
}

// ForEachRegion groups items by getScope and calls visit for the groups concurrently. It skips unknown scopes.
func ForEachRegion[T any](r *Reader, items []T, getScope func(T) arn.Scope, visit func(*Region, []T)) {
	const maxConcurrentRegions = 32
	itemsByScope := GroupBy(items, getScope)
	scopes := slices.DeleteFunc(slices.SortedFunc(maps.Keys(itemsByScope), arn.Scope.Compare), func(scope arn.Scope) bool { return !scope.IsKnown() })
	parallel.ForEachLimit(maxConcurrentRegions, scopes, func(_ int, scope arn.Scope) { visit(r.Region(scope), itemsByScope[scope]) })
}

// ParseKeyScope returns the scope of a key made by arn.Scope.Key.
func ParseKeyScope(key string) arn.Scope {
	scope, _ := arn.ParseKey(key)
	return scope
}

// ParseKeyName returns the name in a key made by arn.Scope.Key.
func ParseKeyName(key string) string {
	_, name := arn.ParseKey(key)
	return name
}

// FetchByRegion returns a Fetch function for keys made by arn.Scope.Key. It calls fetch with the names in each scope.
// A scope without credentials gives skips, unless the step is Required.
func FetchByRegion[T any](fetch func(r *Region, names []string, cache *Cache[T])) FetchFunc[T] {
	return func(r *Reader, keys []string, cache *Cache[T]) {
		for _, key := range keys {
			if !r.step.Required && !ParseKeyScope(key).IsKnown() {
				cache.SetUnavailable(key, Reason{CodeUnknownScope, "its account or region is not known"})
			}
		}
		ForEachRegion(r, keys, ParseKeyScope, func(r *Region, keys []string) {
			canAccess, err := r.Session.CanAccess(r.Context, r.Scope)
			if canAccess || r.step.Required {
				fetch(r, MapSlice(keys, ParseKeyName), cache)
				return
			}
			reason := Reason{CodeNoCredentials, "it is in account " + r.Scope.Account + ", which these credentials cannot read; pass --role-arn for it"}
			if err != nil {
				reason = r.RecordCredentialsError(err)
			}
			for _, key := range keys {
				cache.SetUnavailable(key, reason)
			}
		})
	}
}

// FetchByName is FetchByRegion for a call that takes one name. notFoundCodes are the error codes for a missing resource.
func FetchByName[T any](fetch func(r *Region, name string) (*T, error), notFoundCodes ...string) FetchFunc[T] {
	return FetchByRegion(func(r *Region, names []string, cache *Cache[T]) {
		ForEach(names, func(name string) {
			value, err := fetch(r, name)
			cache.RecordResult(r, name, value, err, notFoundCodes...)
		})
	})
}

// FetchByBatch is FetchByRegion for a call that takes up to batchSize names and omits those that do not exist.
// fetch adds the resources that exist to values, by name.
func FetchByBatch[T any](batchSize int, fetch func(r *Region, names []string, values map[string]*T) error) FetchFunc[T] {
	return FetchByRegion(func(r *Region, names []string, cache *Cache[T]) {
		ForEachBatch(names, batchSize, func(names []string) {
			values := map[string]*T{}
			err := fetch(r, names, values)
			for _, name := range names {
				cache.RecordResult(r, name, values[name], err)
			}
		})
	})
}

// RecordResult records the outcome of a call for r.Scope.Key(name). The resource is not found if value and err
// are both nil, or if err has one of notFoundCodes.
func (c *Cache[T]) RecordResult(r *Region, name string, value *T, err error, notFoundCodes ...string) {
	switch key := r.Scope.Key(name); {
	case err == nil:
		c.SetValue(key, value)
	case awsclient.HasErrorCode(err, notFoundCodes...):
		c.SetValue(key, nil)
	default:
		c.SetUnavailable(key, r.RecordError(err))
	}
}
