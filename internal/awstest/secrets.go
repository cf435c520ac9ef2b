package awstest

import (
	"slices"
	"strings"
)

// No operation that returns a secret's value has a handler.
func init() {
	registerSectionHandlers(func(fixture *AccountFixture) []wireObject { return fixture.Secrets }, map[string]func(request) (any, error){
		"secretsmanager:DescribeSecret":    newSecretHandler(func(secret wireObject) any { return secret.omitKeys("Policy") }),
		"secretsmanager:GetResourcePolicy": newSecretHandler(func(secret wireObject) any { return wireObject{"ResourcePolicy": secret["Policy"]} }),
	})
	registerSectionHandlers(func(fixture *AccountFixture) []wireObject { return fixture.Parameters }, map[string]func(request) (any, error){
		"ssm:DescribeParameters": func(r request) (any, error) {
			names := r.lookupObjects("ParameterFilters")[0].lookupStrings("Values")
			matches := filterObjects(r.fixture.Parameters, func(parameter wireObject) bool { return slices.Contains(names, parameter.lookupString("Name")) })
			if r.lookupString("NextToken") == "" { // the first page has only a token, which AWS also permits
				return wireObject{"NextToken": "0"}, validateBatchSize(names, 50)
			}
			return paginate(r.fixture, "Parameters", matches, r.lookupString("NextToken"), "NextToken"), nil
		},
	})
	registerSectionHandlers(func(fixture *AccountFixture) []wireObject { return fixture.Keys }, map[string]func(request) (any, error){
		"kms:DescribeKey": newKeyHandler(func(key wireObject) any {
			return wireObject{"KeyMetadata": key.omitKeys("Policy", "Aliases", "Grants")}
		}),
		"kms:GetKeyPolicy": newKeyHandler(func(key wireObject) any { return wireObject{"Policy": key["Policy"]} }),
		"kms:ListGrants":   newKeyHandler(func(key wireObject) any { return wireObject{"Grants": key["Grants"]} }),
	})
	registerSectionHandlers(func(fixture *AccountFixture) []wireObject { return fixture.LogGroups }, map[string]func(request) (any, error){
		"logs:DescribeLogGroups": func(r request) (any, error) {
			names := r.lookupStrings("logGroupIdentifiers")
			matches := filterObjects(r.fixture.LogGroups, func(group wireObject) bool {
				name := group.lookupString("logGroupName")
				return strings.HasPrefix(name, r.lookupString("logGroupNamePrefix")) && (names == nil || slices.Contains(names, name))
			})
			slices.SortFunc(matches, func(a, b wireObject) int {
				return strings.Compare(a.lookupString("logGroupName"), b.lookupString("logGroupName"))
			})
			return wireObject{"logGroups": matches}, validateBatchSize(append(names, "")[:max(1, len(names))], 50)
		},
	})
	handlers["ecr:GetRepositoryPolicy"] = func(r request) (any, error) {
		if policy := findByName(r.fixture.Repositories, "repositoryName", r.lookupString("repositoryName")).lookupString("policyText"); policy != "" {
			return wireObject{"policyText": policy}, nil
		}
		return nil, newClientError("RepositoryPolicyNotFoundException", "The repository has no policy.")
	}
}

func newSecretHandler(response func(wireObject) any) func(request) (any, error) {
	const suffix = len("-AbCdEf")
	return func(r request) (any, error) {
		for _, secret := range r.fixture.Secrets {
			if secretARN := secret.lookupString("ARN"); slices.Contains([]string{secretARN, secretARN[:len(secretARN)-suffix], secret.lookupString("Name")}, r.lookupString("SecretId")) {
				return response(secret), nil
			}
		}
		return nil, newClientError("ResourceNotFoundException", "There is no such secret.")
	}
}

func newKeyHandler(response func(wireObject) any) func(request) (any, error) {
	return func(r request) (any, error) {
		for _, key := range r.fixture.Keys {
			if slices.Contains(append(key.lookupStrings("Aliases"), key.lookupString("KeyId"), key.lookupString("Arn")), r.lookupString("KeyId")) {
				return response(key), nil
			}
		}
		return nil, newClientError("NotFoundException", "There is no such key.")
	}
}
