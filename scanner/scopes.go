package scanner

import (
	"cmp"
	"context"

	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/result"
)

// resolveInputScopes returns the value of Report.InputScopes, which is empty unless ResolveScopes is set. A live scan
// takes what a plan does not show from the credentials.
func (a *audit) resolveInputScopes(ctx context.Context, projected *projection.ProjectedState, session *awsclient.Session) map[string]result.Environment {
	scopes := map[string]result.Environment{}
	for _, input := range a.inventory.Inputs {
		if !input.DescribesChange() || !a.ResolveScopes {
			continue
		}
		scope, usesDefaultCredentials := projected.InputScope(input)
		if !scope.IsKnown() && usesDefaultCredentials && a.mode() == result.ModeLive && len(a.AllRoles()) == 0 {
			// Without credentials both calls fail, and the scope stays unknown.
			base, _ := session.BaseConfig(ctx)
			scope.Region = cmp.Or(scope.Region, base.Region)
			account, _ := session.CallerAccount(ctx, scope.Region)
			scope.Account = cmp.Or(scope.Account, account)
		}
		scopes[input.Name] = result.Environment{Account: scope.Account, Region: scope.Region}
	}
	return scopes
}
