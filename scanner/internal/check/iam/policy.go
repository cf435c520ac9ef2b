// Package iam evaluates whether IAM policies allow a request. ARNs in the policies and the request may be partly unknown.
//
// It does not read service control policies, so a result of Yes means only that none of the given policies denies the request.
package iam

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
)

// Policy is a parsed policy document. Snapshots store its JSON encoding.
type Policy struct {
	// Name identifies the policy in findings.
	Name       string      `json:"name" text:"name"`
	Statements []Statement `json:"statements"`
	// UnavailableReason explains why Statements may be incomplete. The missing statements may allow anything and, unless
	// NeverDenies is true, deny anything.
	UnavailableReason string `json:"unread,omitzero" text:"name"`
	NeverDenies       bool   `json:"never_denies,omitzero"`
}

// Statement is one statement of a policy.
type Statement struct {
	// Effect is "Allow", "Deny" or a placeholder.
	Effect     unknown.Text `json:"effect" text:"fixed"`
	Actions    Patterns     `json:"actions" text:"fixed"`
	Resources  Patterns     `json:"resources"`
	Principals Patterns     `json:"principals"`
	Conditions []Condition  `json:"conditions,omitempty"`
}

// Patterns is an element such as Action or, if Not is true, NotAction. A principal has the form "TYPE NAME" or "*".
type Patterns struct {
	Values []unknown.Text `json:"values,omitempty" text:"name"`
	Not    bool           `json:"not,omitzero"`
}

// Condition is one operator and key of a statement's Condition element.
type Condition struct {
	Operator unknown.Text `json:"operator" text:"fixed"`
	// Key is in lower case.
	Key unknown.Text `json:"key" text:"fixed"`
	// Values is set only for the keys that can be evaluated. The values of other keys, such as sts:ExternalId, may be secret.
	Values []unknown.Text `json:"values,omitempty" text:"name"`
}

// The values of Policy.Name for the policies that have no name in AWS.
const (
	TrustPolicy      = "its trust policy"
	SecretPolicy     = "the secret's policy"
	KeyPolicy        = "the key's policy"
	RepositoryPolicy = "the repository's policy"
	BucketPolicy     = "the bucket's policy"
)

// FormatInlinePolicyName returns the Policy.Name of a role's inline policy.
func FormatInlinePolicyName(name string) string { return "inline policy " + name }

// FormatManagedPolicyName returns the Policy.Name of a managed policy.
func FormatManagedPolicyName(name string) string { return "policy " + name }

// NewUnavailablePolicy returns a policy whose statements are unknown.
func NewUnavailablePolicy(name, reason string) Policy {
	return Policy{Name: name, UnavailableReason: reason}
}

// valueList is a scalar or an array of scalars. A bare placeholder may be either, and matches the same requests in both cases.
type valueList []resource.Scalar

func (l *valueList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '[' {
		return json.UnmarshalDecode(decoder, (*[]resource.Scalar)(l))
	}
	*l = make(valueList, 1)
	return json.UnmarshalDecode(decoder, &(*l)[0])
}

type transform = func(unknown.Text) unknown.Text

func (l valueList) mapValues(convert transform) (texts []unknown.Text) {
	for _, value := range l {
		texts = append(texts, convert(unknown.Text(value)))
	}
	return texts
}

type rawStatement struct {
	Effect                                   unknown.Text
	Action, NotAction, Resource, NotResource *valueList
	Principal, NotPrincipal                  jsontext.Value
	Condition                                jsontext.Value
}

var lenientOptions = json.JoinOptions(json.MatchCaseInsensitiveNames(true), resource.LenientJSON)

// Parse parses a document that may contain placeholders. An invalid or unknown part sets UnavailableReason.
// expand, if not nil, is applied to each resource, principal and condition value to resolve its placeholders.
func Parse(name, document string, expand func(unknown.Text) unknown.Text) Policy {
	if expand == nil {
		expand = func(text unknown.Text) unknown.Text { return text }
	}
	var raw struct {
		Statement *resource.List[rawStatement]
	}
	if json.Unmarshal([]byte(unknown.QuoteBarePlaceholders(document)), &raw, lenientOptions) != nil || raw.Statement == nil && unknown.HasPlaceholder(document) {
		return NewUnavailablePolicy(name, name+" cannot be read before the apply")
	}
	policy := Policy{Name: name}
	if raw.Statement == nil {
		return policy
	}
	if raw.Statement.Incomplete {
		policy.UnavailableReason = "a part of " + name + " is unknown until the apply"
	}
	for _, statement := range raw.Statement.Known {
		policy.Statements = append(policy.Statements, Statement{
			Effect:     statement.Effect,
			Actions:    parsePatterns(statement.Action, statement.NotAction, toLower),
			Resources:  parsePatterns(statement.Resource, statement.NotResource, expand),
			Principals: parsePrincipals(statement.Principal, statement.NotPrincipal, expand),
			Conditions: parseConditions(statement.Condition, expand),
		})
	}
	return policy
}

// parsePatterns returns a negated empty list, which matches everything, if both elements are nil, as Resource is in a trust policy.
func parsePatterns(element, negatedElement *valueList, convert transform) Patterns {
	switch {
	case element != nil:
		return Patterns{Values: element.mapValues(convert)}
	case negatedElement != nil:
		return Patterns{Values: negatedElement.mapValues(convert), Not: true}
	}
	return Patterns{Not: true}
}

func parsePrincipals(element, negatedElement jsontext.Value, expand transform) (principals Patterns) {
	if len(element) == 0 || element.Kind() == 'n' {
		element, principals.Not = negatedElement, true
	}
	var byType map[unknown.Text]valueList
	switch {
	case len(element) == 0 || element.Kind() == 'n':
	case string(element) == `"*"`:
		principals.Values = []unknown.Text{"*"}
	case json.Unmarshal(element, &byType, lenientOptions) != nil:
		principals.Values = []unknown.Text{unknown.Placeholder}
	}
	for _, principalType := range slices.Sorted(maps.Keys(byType)) {
		for _, name := range byType[principalType].mapValues(expand) {
			principals.Values = append(principals.Values, principalType+" "+name)
		}
	}
	return principals
}

func parseConditions(element jsontext.Value, expand transform) (conditions []Condition) {
	var byOperator map[unknown.Text]map[unknown.Text]valueList
	if len(element) > 0 && json.Unmarshal(element, &byOperator, lenientOptions) != nil {
		return []Condition{{Operator: unknown.Placeholder}}
	}
	for _, operator := range slices.Sorted(maps.Keys(byOperator)) {
		for _, key := range slices.Sorted(maps.Keys(byOperator[operator])) {
			condition := Condition{Operator: operator, Key: toLower(key)}
			if operator == nullOperator || slices.Contains(contextKeys, condition.Key) {
				condition.Values = byOperator[operator][key].mapValues(expand)
			}
			conditions = append(conditions, condition)
		}
	}
	return conditions
}
