// Package sts loads the identity of the credentials from AWS STS.
package sts

import (
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

// CallerAccount maps the name of a region in which to call STS to the account of the credentials. A first plan
// names no account, and is assumed to be for this one. It is unavailable if roles give access to other accounts too.
var CallerAccount = live.Register(&live.Loader[string]{
	Fact: model.FactStartup, Implies: []model.Fact{model.FactRunningDefinition},
	Snapshot: live.Section[string]{Name: "caller"},
	Fetch: func(r *live.Reader, regions []string, cache *live.Cache[string]) {
		for _, region := range regions {
			if len(r.Accounts) > 0 {
				cache.SetUnavailable(region, live.Reason{Code: live.CodeUnknownScope, Detail: "the plan does not say which of the accounts it is for"})
			} else if account, err := r.Session.CallerAccount(r.Context, region); err != nil {
				cache.SetUnavailable(region, r.RecordCredentialsError(err))
			} else {
				cache.SetValue(region, &account)
			}
		}
	},
})
