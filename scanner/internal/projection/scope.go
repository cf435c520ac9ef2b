package projection

import (
	"cmp"
	"regexp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live/sts"
	"ecsaudit/scanner/internal/resource"
)

// ProviderScope is the account and region in which an input creates resources. A part that the input does not specify is empty.
type ProviderScope struct {
	arn.Scope
	// usesDefaultCredentials is true if every provider takes its credentials from the environment.
	usesDefaultCredentials bool
	// hasMultipleProviders is true if the input has providers with different configurations.
	hasMultipleProviders bool
	input                *resource.Input
}

var (
	callerIdentitySources = resource.RegisterRaw("data.aws_caller_identity")
	regionSources         = resource.RegisterRaw("data.aws_region")
	regionPattern         = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`)
)

// ResolveScope returns the scope on which the providers and data sources of input agree. The parts of override that are
// not empty take precedence.
func (s *ProjectedState) ResolveScope(input *resource.Input, override arn.Scope) ProviderScope {
	if input == nil {
		return ProviderScope{Scope: override}
	}
	if s.providerScopes[input] == nil {
		s.providerScopes[input] = newProviderScope(input)
	}
	scope := *s.providerScopes[input]
	scope.Account, scope.Region = cmp.Or(override.Account, scope.Account), cmp.Or(override.Region, scope.Region)
	return scope
}

// InputScope returns the account and region that input's new resources are created in, as far as they are known.
// usesDefaultCredentials is true if the input has at most one provider, and it takes the rest from the environment.
func (s *ProjectedState) InputScope(input *resource.Input) (scope arn.Scope, usesDefaultCredentials bool) {
	providerScope := s.ResolveScope(input, arn.Scope{})
	return providerScope.Scope, providerScope.usesDefaultCredentials && !providerScope.hasMultipleProviders
}

func newProviderScope(input *resource.Input) *ProviderScope {
	scope := &ProviderScope{input: input, usesDefaultCredentials: true}
	providers := slices.Compact(slices.Clone(input.Stack.Providers))
	var accounts, regions []string
	for _, provider := range providers {
		accounts, regions = append(accounts, provider.Account), append(regions, provider.Region)
		scope.usesDefaultCredentials = scope.usesDefaultCredentials && !provider.OwnCredentials
	}
	// A data source may use any provider, so it determines the scope only if there is one.
	if scope.hasMultipleProviders = len(providers) > 1; !scope.hasMultipleProviders {
		accounts = omitEmpty(append(accounts, listInstanceIDs(callerIdentitySources, input)...))
		regions = omitEmpty(append(regions, listInstanceIDs(regionSources, input)...))
	}
	scope.Account = findCommonValue(accounts)
	if region := findCommonValue(regions); regionPattern.MatchString(region) {
		scope.Region = region
	}
	return scope
}

func listInstanceIDs(types resource.RawType, input *resource.Input) (ids []string) {
	for _, instance := range types.List(input.Stack) {
		if decoded, err := resource.Decode[identityAttributes](instance); err == nil && decoded.Values != nil {
			ids = append(ids, decoded.Values.ID)
		}
	}
	return ids
}

func omitEmpty[S ~string](values []S) []S { return subtract(values, []S{""}) }

// findCommonValue returns "" unless all values are equal.
func findCommonValue(values []string) string {
	if values = slices.Compact(values); len(values) == 1 {
		return values[0]
	}
	return ""
}

// completeScope fills the empty and symbolic parts of scope from the task's. The result is Yes if both parts are then known.
func (r *TaskResolver) completeScope(scope arn.Scope) (arn.Scope, unknown.Result) {
	if unknown.Text(scope.Account + scope.Region).HasPlaceholder() {
		return scope, unknown.Result{Code: unknownUntilApply, Detail: "its account or region is unknown until the apply"}
	}
	scope = clearUnknownParts(scope)
	scope.Account, scope.Region = cmp.Or(scope.Account, r.ProviderScope.Account), cmp.Or(scope.Region, r.ProviderScope.Region)
	switch {
	case scope.IsKnown():
		return scope, unknown.NewYes()
	case scope.Region == "":
		return scope, unknown.Result{Code: unknownScope, Detail: "the plan does not show its region; add a `data \"aws_region\"` block"}
	case !r.ProviderScope.usesDefaultCredentials:
		return scope, unknown.Result{Code: unknownScope, Detail: "the plan does not show its account; add a `data \"aws_caller_identity\"` block"}
	}
	caller := r.LoadKey(sts.CallerAccount.Load, cmp.Or(r.ProviderScope.Region, scope.Region))
	scope.Account = optional.Value(caller.Value)
	return scope, caller.Result
}

func clearUnknownParts(scope arn.Scope) arn.Scope {
	for _, part := range []*string{&scope.Account, &scope.Region} {
		if !unknown.Text(*part).IsKnown() {
			*part = ""
		}
	}
	return scope
}

// AreScopesCompatible is arn.AreCompatible for scopes that may be partly unknown.
func AreScopesCompatible(a, b arn.Scope) bool {
	return arn.AreCompatible(clearUnknownParts(a), clearUnknownParts(b))
}

// renderScope returns scope with a symbol for each empty part.
func (s *ProjectedState) renderScope(scope ProviderScope) arn.Scope {
	const accountLength = 12
	return arn.Scope{
		Account: cmp.Or(scope.Account, string(s.newNameSymbol([2]any{"account", scope.input}, accountLength))),
		Region:  cmp.Or(scope.Region, string(s.newNameSymbol([2]any{"region", scope.input}, 0))),
	}
}

// CurrentScope returns the task's scope, with a symbol for each unknown part.
func (r *TaskResolver) CurrentScope() arn.Scope { return r.renderScope(r.ProviderScope) }

// InferScope completes the scope of input from taskScopes or, failing that, from the credentials. Call it before any
// table is decoded.
func (r *TaskResolver) InferScope(input *resource.Input, taskScopes []arn.Scope) {
	var accounts, regions []string
	for _, scope := range taskScopes {
		accounts, regions = append(accounts, scope.Account), append(regions, scope.Region)
	}
	fork := r.Fork(false)
	fork.ProviderScope = r.ResolveScope(input, arn.Scope{Region: cmp.Or(regions...)})
	inputScope := r.providerScopes[input]
	if !inputScope.hasMultipleProviders {
		inputScope.Account = cmp.Or(findCommonValue(omitEmpty(accounts)), inputScope.Account)
		inputScope.Region = cmp.Or(inputScope.Region, findCommonValue(omitEmpty(regions)))
	}
	if inputScope.Account == "" && slices.Contains(accounts, "") {
		scope, _ := fork.completeScope(arn.Scope{})
		inputScope.Account = scope.Account
	}
}
