package awstest

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
)

func init() {
	registerSectionHandlers(func(fixture *AccountFixture) []wireObject { return fixture.Roles }, map[string]func(request) (any, error){
		"iam:GetRole": newRoleHandler(func(_ request, role wireObject) any { return wireObject{"Role": buildRoleSummary(role)} }),
		"iam:ListRolePolicies": newRoleHandler(func(r request, role wireObject) any {
			var names []any
			for _, name := range slices.Sorted(maps.Keys(role.lookupObject("Inline"))) {
				names = append(names, name)
			}
			return paginateIAM(r, "PolicyNames", names)
		}),
		"iam:GetRolePolicy": newRoleHandler(func(r request, role wireObject) any {
			return wireObject{"PolicyDocument": encodePolicyDocument(role.lookupObject("Inline")[r.form.Get("PolicyName")])}
		}),
		"iam:ListAttachedRolePolicies": newRoleHandler(func(r request, role wireObject) any {
			return paginateIAM(r, "AttachedPolicies", listAttachedPolicies(role))
		}),
		"iam:GetPolicy":                      newPolicyHandler(func(wireObject) any { return wireObject{"Policy": wireObject{"DefaultVersionId": "v2"}} }),
		"iam:GetPolicyVersion":               newPolicyHandler(func(policy wireObject) any { return wireObject{"PolicyVersion": buildDefaultVersion(policy)} }),
		"iam:GetAccountAuthorizationDetails": getAuthorizationDetails,
	})
}

// registerSectionHandlers registers handlers that return errNoSection if section returns nil for the fixture.
func registerSectionHandlers(section func(*AccountFixture) []wireObject, byPermission map[string]func(request) (any, error)) {
	for permission, handler := range byPermission {
		handlers[permission] = func(r request) (any, error) {
			if section(r.fixture) == nil {
				return nil, errNoSection
			}
			return handler(r)
		}
	}
}

func newRoleHandler(response func(request, wireObject) any) func(request) (any, error) {
	return func(r request) (any, error) {
		if role := findByName(r.fixture.Roles, "RoleName", r.form.Get("RoleName")); role != nil {
			return response(r, role), nil
		}
		return nil, newClientError("NoSuchEntity", "The role cannot be found.")
	}
}

func newPolicyHandler(response func(wireObject) any) func(request) (any, error) {
	return func(r request) (any, error) {
		if policy := findByName(r.fixture.Policies, "Arn", r.form.Get("PolicyArn")); policy != nil {
			return response(policy), nil
		}
		return nil, newClientError("NoSuchEntity", "The policy cannot be found.")
	}
}

func paginateIAM[T any](r request, key string, results []T) wireObject {
	response := paginate(r.fixture, key, results, r.form.Get("Marker"), "Marker")
	response["IsTruncated"] = response["Marker"] != nil
	return response
}

func encodePolicyDocument(document any) string {
	text, _ := json.Marshal(document) // cannot fail: the value was decoded from JSON
	return url.PathEscape(string(text))
}

func buildRoleSummary(role wireObject) wireObject {
	summary := wireObject{"RoleName": role["RoleName"], "Arn": role["Arn"], "AssumeRolePolicyDocument": encodePolicyDocument(role["Trust"])}
	if boundary := role.lookupString("Boundary"); boundary != "" {
		summary["PermissionsBoundary"] = wireObject{"PermissionsBoundaryArn": boundary}
	}
	return summary
}

func listAttachedPolicies(role wireObject) (attached []wireObject) {
	for _, policy := range role.lookupStrings("Attached") {
		attached = append(attached, wireObject{"PolicyArn": policy})
	}
	return attached
}

func buildDefaultVersion(policy wireObject) wireObject {
	return wireObject{"VersionId": "v2", "IsDefaultVersion": true, "Document": encodePolicyDocument(policy["Document"])}
}

func getAuthorizationDetails(r request) (any, error) {
	var entries []wireObject
	if r.parseMembers("Filter")[0] != "Role" {
		previousVersion := wireObject{"VersionId": "v1", "IsDefaultVersion": false, "Document": encodePolicyDocument(wireObject{"Statement": wireObject{"Effect": "Allow", "Action": "*"}})}
		for _, policy := range r.fixture.Policies {
			entries = append(entries, wireObject{"Arn": policy["Arn"], "PolicyVersionList": []wireObject{previousVersion, buildDefaultVersion(policy)}})
		}
		return paginateIAM(r, "Policies", entries), nil
	}
	for _, role := range r.fixture.Roles {
		detail, inline := buildRoleSummary(role), []wireObject{}
		for name, document := range role.lookupObject("Inline") {
			inline = append(inline, wireObject{"PolicyName": name, "PolicyDocument": encodePolicyDocument(document)})
		}
		detail["RolePolicyList"], detail["AttachedManagedPolicies"] = inline, listAttachedPolicies(role)
		entries = append(entries, detail)
	}
	return paginateIAM(r, "RoleDetailList", entries), nil
}
