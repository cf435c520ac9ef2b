package iam

import (
	"cmp"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/unknown"
)

// Role is an IAM role with its identity policies and its permissions boundary, which may be nil.
type Role struct {
	ARN      unknown.Text
	Policies *PolicySet
	Boundary *Policy
}

// Request is one action on one resource.
type Request struct {
	Action   string
	Resource unknown.Text
	Context  Context
	// ResourcePolicy is nil if the resource has none.
	ResourcePolicy *Policy
	// RequiresResourceGrant is true if ResourcePolicy must also allow the request, as for a KMS key or a resource in another
	// account. A statement that names only the account delegates the decision to the identity policies.
	RequiresResourceGrant bool
	// IsCrossAccount is true if the identity policies must allow the request, regardless of ResourcePolicy.
	IsCrossAccount bool

	// hasBoundary is Yes if the role has a permissions boundary. A Deny with NotPrincipal then applies even if it lists the role.
	hasBoundary unknown.Truth
}

// The codes of a denied request. Result.Detail names the responsible policy, if there is one.
const (
	NotAllowed             unknown.Code = "not_allowed"
	Denied                 unknown.Code = "denied"
	DeniedByBoundary       unknown.Code = "boundary"
	DeniedByResourcePolicy unknown.Code = "resource_policy"
	NotTrusted             unknown.Code = "not_trusted"
)

const (
	assumeRoleAction = "sts:assumerole"
	effectAllow      = "Allow"
	effectDeny       = "Deny"
)

// principalMatcher reports whether an element of Principal or NotPrincipal covers the caller.
type principalMatcher func(principal unknown.Text) unknown.Truth

func matchAnyPrincipal(unknown.Text) unknown.Truth { return unknown.Yes }

// Evaluate follows IAM's evaluation order. An explicit Deny takes precedence. Otherwise the identity policies and the
// boundary must allow request, or the resource policy must name role.
func Evaluate(role Role, request Request) unknown.Result {
	request.Action, request.hasBoundary = strings.ToLower(request.Action), unknown.No
	matchRole := func(principal unknown.Text) unknown.Truth { return matchRolePrincipal(principal, role.ARN) }
	matchRoleOrAccount := func(principal unknown.Text) unknown.Truth {
		return max(matchRole(principal), matchAccountPrincipal(principal, role.ARN))
	}

	identityPolicies := role.Policies.selectStatements(request.Resource)
	denied, allowed := request.findStatement(effectDeny, matchAnyPrincipal, identityPolicies...), request.findStatement(effectAllow, matchAnyPrincipal, identityPolicies...)
	withinBoundary, grantedToRole, grantedToAccount := unknown.NewYes(), unknown.NewNo(""), unknown.NewNo("")
	if boundary := role.Boundary; boundary != nil {
		if request.hasBoundary = unknown.Yes; boundary.UnavailableReason != "" { // an unknown permissions_boundary may be null
			request.hasBoundary = unknown.Maybe
		}
		denied = unknown.Or(denied, request.findStatement(effectDeny, matchAnyPrincipal, *boundary))
		withinBoundary = request.findStatement(effectAllow, matchAnyPrincipal, *boundary)
	}
	if policy := request.ResourcePolicy; policy != nil {
		denied = unknown.Or(denied, request.findStatement(effectDeny, matchRoleOrAccount, *policy))
		grantedToRole, grantedToAccount = request.findStatement(effectAllow, matchRole, *policy), request.findStatement(effectAllow, matchRoleOrAccount, *policy)
	}

	granted := unknown.And(allowed, withinBoundary)
	if request.RequiresResourceGrant {
		granted = unknown.And(granted, grantedToAccount)
	}
	if !request.IsCrossAccount {
		// Whether a boundary limits a resource policy's grant depends on how that policy names the role's session.
		bypassesBoundary := unknown.NewMaybeResult("the resource's policy may allow it, although the role's boundary does not")
		granted = unknown.Or(granted, unknown.And(grantedToRole, unknown.Or(withinBoundary, bypassesBoundary)))
	}
	switch result := combineEffects(denied, granted); {
	case result.Truth != unknown.No:
		return result
	case denied.Truth == unknown.Yes:
		return newDenial(Denied, denied.Detail)
	case allowed.Truth == unknown.No:
		return newDenial(NotAllowed, "")
	case withinBoundary.Truth == unknown.No:
		return newDenial(DeniedByBoundary, role.Boundary.Name)
	}
	return newDenial(DeniedByResourcePolicy, cmp.Or(request.ResourcePolicy, &Policy{}).Name)
}

// EvaluateTrust reports whether a trust policy lets service assume the role. If only conditions prevent it, Detail lists their keys.
func EvaluateTrust(policy Policy, service unknown.Text, context Context) unknown.Result {
	request := Request{Action: assumeRoleAction, Context: context, hasBoundary: unknown.No}
	matchService := func(principal unknown.Text) unknown.Truth {
		if principal == "AWS *" { // IAM does not document whether this covers a service principal
			return unknown.Maybe
		}
		caller := "Service " + service
		return max(caller.MatchesPattern(principal), (caller + ".cn").MatchesPattern(principal), unknown.FromBool(principal == "* *"))
	}
	result := combineEffects(request.findStatement(effectDeny, matchService, policy), request.findStatement(effectAllow, matchService, policy))
	if result.Truth == unknown.No {
		return newDenial(NotTrusted, strings.Join(request.findBlockingKeys(policy, matchService), ", "))
	}
	return result
}

func newDenial(code unknown.Code, detail string) unknown.Result {
	return unknown.Result{Truth: unknown.No, Code: code, Detail: detail}
}

// combineEffects returns "allowed and not denied". A result of Yes has no Detail.
func combineEffects(denied, allowed unknown.Result) unknown.Result {
	denied.Truth = denied.Truth.Not()
	return unknown.And(unknown.NewYes(), unknown.And(denied, allowed))
}

// findBlockingKeys returns the keys of the conditions that make a Deny apply to r, or else that keep an Allow from applying.
// It returns nil if policy denies r regardless of conditions.
func (r *Request) findBlockingKeys(policy Policy, matchPrincipal principalMatcher) []string {
	var allowKeys, denyKeys []string
	allowsPrincipal := false
	for _, statement := range policy.Statements {
		conditions := statement.Conditions
		if statement.matchRequest(policy.Name, effectDeny, r, matchPrincipal).Truth == unknown.Yes {
			if len(conditions) == 0 {
				return nil
			}
			for _, condition := range conditions {
				denyKeys = append(denyKeys, condition.formatKey())
			}
		}
		if statement.Conditions = nil; statement.matchRequest(policy.Name, effectAllow, r, matchPrincipal).Truth != unknown.Yes {
			continue
		}
		allowsPrincipal = true
		for _, condition := range conditions {
			if r.evaluateCondition(condition) == unknown.No {
				allowKeys = append(allowKeys, condition.formatKey())
			}
		}
	}
	if allowsPrincipal && len(denyKeys) > 0 {
		return distinct.Sorted(denyKeys)
	}
	return distinct.Sorted(allowKeys)
}

// findStatement reports whether a statement with effect applies to r. If the result is Yes, its Detail names the policy.
func (r *Request) findStatement(effect unknown.Text, matchPrincipal principalMatcher, policies ...Policy) unknown.Result {
	result := unknown.NewNo("")
	for _, policy := range policies {
		if policy.UnavailableReason != "" && (effect == effectAllow || !policy.NeverDenies) {
			result = unknown.Or(result, unknown.NewMaybeResult(policy.UnavailableReason))
		}
		for _, statement := range policy.Statements {
			if result = unknown.Or(result, statement.matchRequest(policy.Name, effect, r, matchPrincipal)); result.Truth == unknown.Yes {
				return result
			}
		}
	}
	return result
}

// matchRequest reports whether s has effect and applies to request.
func (s *Statement) matchRequest(policyName string, effect unknown.Text, request *Request, matchPrincipal principalMatcher) unknown.Result {
	matches := s.Effect.Equals(effect)
	if matches != unknown.No {
		matches = min(matches, s.Actions.matchValues(unknown.Text(request.Action).MatchesPattern))
	}
	if matches == unknown.No {
		return unknown.NewNo("")
	}
	matchesPrincipal := s.Principals.matchValues(matchPrincipal)
	if s.Principals.Not && effect == effectDeny {
		matchesPrincipal = max(matchesPrincipal, request.hasBoundary)
	}
	matchesConditions := unknown.All(s.Conditions, request.evaluateCondition)
	switch matches = min(matches, matchesPrincipal, s.Resources.matchValues(request.Resource.MatchesPattern), matchesConditions); {
	case matches != unknown.Maybe:
		return unknown.Result{Truth: matches, Detail: policyName}
	case matchesConditions == unknown.Maybe:
		return unknown.NewMaybeResult(policyName + " has a condition that cannot be evaluated here")
	}
	return unknown.NewMaybeResult("whether " + policyName + " covers it is unknown until the apply")
}

func (p Patterns) matchValues(predicate func(unknown.Text) unknown.Truth) unknown.Truth {
	if p.Not {
		return unknown.Any(p.Values, predicate).Not()
	}
	return unknown.Any(p.Values, predicate)
}

// matchRolePrincipal reports whether principal is the role, one of its sessions, or a wildcard.
func matchRolePrincipal(principal, roleARN unknown.Text) unknown.Truth {
	switch {
	case principal == "*" || principal == "AWS *" || principal == "* *":
		return unknown.Yes
	case strings.Contains(string(principal), ":assumed-role/"), principal.HasPrefix("AWS AROA"): // a session, or a role's unique id
		return unknown.Maybe
	}
	return matchExactly(principal, "AWS "+roleARN)
}

// matchAccountPrincipal reports whether principal is the account of the role, as an ARN or as an id.
func matchAccountPrincipal(principal, roleARN unknown.Text) unknown.Truth {
	prefix, _, isRole := roleARN.Cut(":role/")
	if !isRole {
		return unknown.Maybe
	}
	accountID := prefix[strings.LastIndex(string(prefix), ":")+1:]
	return max(matchExactly(principal, "AWS "+prefix+":root"), matchExactly(principal, "AWS "+accountID))
}
