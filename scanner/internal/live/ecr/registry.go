package ecr

import (
	"slices"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecr"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
)

const (
	repositoryNotFound = "RepositoryNotFoundException"
	maxNamesPerCall    = 100
)

// AWS publishes no limit. A throttled call is retried with backoff.
var readLimit = &awsclient.Limit{Burst: 200, PerSecond: 200}

// registry calls the ECR registry of one scope.
type registry struct {
	*live.Region
	client *sdk.Client
	// isCrossAccount is true if client has the credentials of another account.
	isCrossAccount bool
	// getCachePrefixes memoizes listCachePrefixes.
	getCachePrefixes func() ([]string, error)
}

// fetchByRegistry is live.FetchByRegion for registries, which can be read without credentials of their own account.
func fetchByRegistry[T any](fetch func(g *registry, names []string, cache *live.Cache[T])) live.FetchFunc[T] {
	return func(r *live.Reader, keys []string, cache *live.Cache[T]) {
		live.ForEachRegion(r, keys, live.ParseKeyScope, func(r *live.Region, keys []string) {
			fetch(newRegistry(r), live.MapSlice(keys, live.ParseKeyName), cache)
		})
	}
}

// newRegistry uses the credentials of the registry's account, or else of an account that pulls from it, or else the caller's.
func newRegistry(r *live.Region) *registry {
	credentialScope := r.Scope
	if canAccess, err := r.Session.CanAccess(r.Context, r.Scope); err == nil && !canAccess {
		credentialScope.Account = findPullingAccount(listPulls(r.Data), r.Scope)
		if credentialScope.Account == "" && !slices.ContainsFunc(listPulls(r.Data), func(pull imagePull) bool { return pull.repository.Scope == r.Scope }) {
			credentialScope.Account = findPullingAccount(*getFailedPulls(r.Data), r.Scope)
		}
		if canAccess, _ := r.Session.CanAccess(r.Context, credentialScope); !canAccess {
			credentialScope.Account, _ = r.Session.CallerAccount(r.Context, r.Scope.Region) // it succeeded in CanAccess
		}
	}
	g := &registry{Region: r, client: r.Region(credentialScope).Client(sdk.NewFromConfig), isCrossAccount: credentialScope != r.Scope}
	g.getCachePrefixes = sync.OnceValues(g.listCachePrefixes)
	return g
}

// findPullingAccount returns the highest account number that pulls from the registry of scope, or "".
func findPullingAccount(pulls []imagePull, scope arn.Scope) (account string) {
	for _, pull := range pulls {
		if pull.repository.Scope == scope {
			account = max(account, pull.service.Account)
		}
	}
	return account
}

func (g *registry) isCrossAccountDenial(err error) bool {
	return g.isCrossAccount && awsclient.IsAccessDenied(err)
}

// recordError is RecordError, except that a denial by another account's registry leaves the audit complete.
func (g *registry) recordError(err error) live.Reason {
	if !g.isCrossAccountDenial(err) {
		return g.RecordError(err)
	}
	accountName := "the account of a sensitive image"
	if slices.ContainsFunc(listPulls(g.Data), func(pull imagePull) bool { return !pull.isSensitive && pull.repository.Scope == g.Scope }) {
		accountName = "account " + g.Scope.Account
	}
	return live.Reason{Code: live.CodeAccessDenied, Detail: accountName + " denies access to its repository; pass --role-arn for that account"}
}
