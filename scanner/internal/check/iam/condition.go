package iam

import (
	"slices"
	"strconv"
	"strings"

	"ecsaudit/internal/unknown"
)

// The condition keys whose values in a task's requests are documented.
const (
	SecureTransport    = "aws:securetransport"
	RequestedRegion    = "aws:requestedregion"
	PrincipalAccount   = "aws:principalaccount"
	PrincipalARN       = "aws:principalarn"
	PrincipalType      = "aws:principaltype"
	PrincipalIsService = "aws:principalisawsservice"
	ResourceAccount    = "aws:resourceaccount"
	SourceAccount      = "aws:sourceaccount"
	SourceARN          = "aws:sourcearn"
	ViaService         = "kms:viaservice"
	CallerAccount      = "kms:calleraccount"
	SecretARN          = "kms:encryptioncontext:secretarn"
	ParameterARN       = "kms:encryptioncontext:parameter_arn"
	Cluster            = "ecs:cluster"
	PassedToService    = "iam:passedtoservice"
)

var contextKeys = []unknown.Text{
	SecureTransport, RequestedRegion, PrincipalAccount, PrincipalARN, PrincipalType, PrincipalIsService, ResourceAccount, SourceAccount, SourceARN,
	ViaService, CallerAccount, SecretARN, ParameterARN, Cluster, PassedToService,
}

// SecretVersion is in the encryption context of every secret. Its value is never known.
const SecretVersion = "kms:encryptioncontext:secretversionid"

// sourceKeys exist only in requests that an AWS service signs with its own principal.
var sourceKeys = []unknown.Text{SourceAccount, SourceARN, "aws:sourceorgid", "aws:sourceorgpaths"}

// nullOperator tests whether a key is absent. Its values are "true" and "false".
const nullOperator = "Null"

// Context holds the known condition keys of a request. Any other key is unknown, unless Request.lacksKey is true for it.
type Context map[unknown.Text]unknown.Text

// lacksKey reports whether a key that is not in r.Context is certainly absent from the request.
func (r *Request) lacksKey(key unknown.Text) bool {
	keyService, _, hasService := key.Cut(":")
	switch {
	case !hasService || !key.IsKnown():
		return false
	case keyService == "aws":
		return r.Action != assumeRoleAction && slices.Contains(sourceKeys, key)
	}
	return !strings.HasPrefix(r.Action, string(keyService)+":") || key.HasPrefix("kms:encryptioncontext:")
}

// formatKey returns c.Key in its documented case.
func (c Condition) formatKey() string {
	return strings.NewReplacer(SourceARN, "aws:SourceArn", SourceAccount, "aws:SourceAccount").Replace(string(c.Key))
}

// evaluateAbsentKey returns the result of a condition with operator for a request that lacks the condition's key.
func evaluateAbsentKey(operator string) unknown.Truth {
	switch isOptional := strings.HasSuffix(operator, "IfExists"); {
	case strings.HasPrefix(operator, "ForAnyValue:") && isOptional: // IAM does not document this combination
		return unknown.Maybe
	case strings.HasPrefix(operator, "ForAnyValue:"):
		return unknown.No
	default:
		return unknown.FromBool(isOptional || strings.HasPrefix(operator, "ForAllValues:") || strings.Contains(operator, "Not"))
	}
}

func (r *Request) evaluateCondition(condition Condition) unknown.Truth {
	actual, isPresent := r.Context[condition.Key]
	operator := string(condition.Operator)
	switch {
	case !condition.Operator.IsKnown(), !isPresent && !r.lacksKey(condition.Key):
		return unknown.Maybe
	case !isPresent && operator != nullOperator:
		return evaluateAbsentKey(operator)
	case len(condition.Values) == 0: // a snapshot has values only for the keys that were known when it was recorded
		return unknown.Maybe
	case operator == nullOperator:
		operator, actual = "Bool", unknown.Text(strconv.FormatBool(!isPresent))
	}
	// Each key in Context has exactly one value, so the set operators and IfExists have no effect.
	operator = strings.TrimSuffix(operator[strings.LastIndex(operator, ":")+1:], "IfExists")
	values := Patterns{Values: condition.Values, Not: strings.Contains(operator, "Not")}
	switch strings.Replace(operator, "Not", "", 1) {
	case "StringLike", "ArnLike", "ArnEquals":
		return values.matchValues(actual.MatchesPattern)
	case "StringEquals":
		return values.matchValues(func(expected unknown.Text) unknown.Truth { return matchExactly(expected, actual) })
	case "StringEqualsIgnoreCase", "Bool":
		return values.matchValues(func(expected unknown.Text) unknown.Truth { return matchExactly(toLower(expected), toLower(actual)) })
	}
	return unknown.Maybe
}

// matchExactly compares without wildcards. The result is Maybe if expected contains a policy variable.
func matchExactly(expected, actual unknown.Text) unknown.Truth {
	if strings.Contains(string(expected), "${") {
		return unknown.Maybe
	}
	return actual.MatchesLiteral(expected)
}

func toLower(text unknown.Text) unknown.Text { return unknown.Text(strings.ToLower(string(text))) }
