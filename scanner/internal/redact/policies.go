package redact

import (
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// sensitivePolicies holds the sensitive names and policy documents of IAM and resource policies.
type sensitivePolicies struct {
	names wordIndex
	// owners has the last ARN segment of each role, managed policy, secret, key and repository with a sensitive policy.
	owners map[string]bool
}

var policyTypes = resource.RegisterRaw(
	"aws_iam_role", "aws_iam_role_policy", "aws_iam_policy", "aws_secretsmanager_secret", "aws_secretsmanager_secret_policy",
	"aws_ssm_parameter", "aws_cloudwatch_log_group", "aws_kms_key", "aws_kms_key_policy", "aws_ecr_repository_policy",
)

type policyResource struct {
	ARN        string `json:"arn"`
	Name       string `json:"name"`
	Prefix     string `json:"name_prefix"`
	Role       string `json:"role"`
	Secret     string `json:"secret_arn"`
	Key        string `json:"key_id"`
	Repository string `json:"repository"`
}

func findSensitivePolicies(inventory *link.Inventory) sensitivePolicies {
	var names []string
	owners := map[string]bool{}
	for _, input := range inventory.Inputs {
		for _, instance := range policyTypes.List(input.Stack) {
			hasName := slices.ContainsFunc([]string{"name", "name_prefix"}, instance.Sensitive.Contains)
			hasPolicy := slices.ContainsFunc([]string{"policy", "assume_role_policy", "inline_policy"}, instance.Sensitive.Contains)
			if !hasName && !hasPolicy {
				continue
			}
			decoded, _ := resource.Decode[policyResource](instance) // a resource without a name does not exist in AWS
			for _, values := range []policyResource{optional.Value(decoded.Values), optional.Value(decoded.Before)} {
				if hasName {
					names = append(names, values.Name, values.Prefix)
				}
				if hasPolicy || instance.Type == "aws_iam_role_policy" { // the stored role includes the names of its inline policies
					for _, owner := range []string{values.ARN, values.Role, values.Secret, values.Key, values.Repository} {
						owners[arn.ParseName(owner)] = owner != ""
					}
				}
			}
		}
	}
	return sensitivePolicies{newWordIndex(names), owners}
}

// IsPolicySensitive reports whether a role, managed policy, secret, key or repository has a sensitive policy.
func (r *Redactor) IsPolicySensitive(nameOrARN string) bool {
	return r.policies.owners[arn.ParseName(nameOrARN)]
}

// maskRequirementNames masks the names that a requirement gets from AWS or from another resource.
func (p sensitivePolicies) maskRequirementNames(redacted *model.Document, names *masker) {
	if len(p.names) == 0 {
		return
	}
	for _, requirement := range listRequirements(redacted, func(*model.Requirement) bool { return true }) {
		for _, text := range []*string{&requirement.Name, &requirement.Role, &requirement.Resource, &requirement.Detail} {
			*text = p.names.replaceAll(*text, names.getPlaceholder)
		}
	}
	for _, fact := range model.ListStartupFacts() {
		if reason := redacted.Unknown[fact]; reason != "" {
			redacted.Unknown[fact] = p.names.replaceAll(reason, names.getPlaceholder)
		}
	}
}
