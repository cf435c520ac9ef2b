package iam

import (
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/live"
)

// entityFetcher loads roles or policies from the account's listing, and by name.
type entityFetcher[T any] struct {
	entityType types.EntityType
	getEntity  func(r *live.Region, name string) (*T, error)
	// estimateCalls returns the number of calls that are saved if the listing has name.
	estimateCalls func(scope arn.Scope, name string) int
	// visitPage calls visit for each entity in page. convert is called only for a requested name.
	visitPage func(page *sdk.GetAccountAuthorizationDetailsOutput, visit func(name string, convert func() *T))
}

// fetchEntities reads pages of the listing while they cost less than the calls for the remaining names, and then makes those calls.
func (f entityFetcher[T]) fetchEntities(r *live.Region, names []string, cache *live.Cache[T]) {
	const firstPageCost, pageCost, maxPageSize = 16, 4, 1000 // costs are in calls; a page is slow
	isPending, remainingCalls := map[string]bool{}, 0
	for _, name := range names {
		isPending[name], remainingCalls = true, remainingCalls+f.estimateCalls(r.Scope, name)
	}
	paginator := sdk.NewGetAccountAuthorizationDetailsPaginator(r.Client(sdk.NewFromConfig), &sdk.GetAccountAuthorizationDetailsInput{
		Filter: []types.EntityType{f.entityType}, MaxItems: new(int32(maxPageSize)),
	})
	for totalCost := firstPageCost; paginator.HasMorePages() && totalCost < remainingCalls; totalCost += pageCost {
		page, err := paginator.NextPage(r.Context)
		if err != nil {
			break // many roles are denied the listing; the calls by name report any real failure
		}
		f.visitPage(page, func(name string, convert func() *T) {
			if isPending[name] {
				cache.SetValue(r.Scope.Key(name), convert())
				isPending[name], remainingCalls = false, remainingCalls-f.estimateCalls(r.Scope, name)
			}
		})
	}
	live.ForEach(slices.DeleteFunc(names, func(name string) bool { return !isPending[name] }), func(name string) {
		entity, err := f.getEntity(r, name)
		cache.RecordResult(r, name, entity, err, noSuchEntity)
	})
}
