package redact

import (
	"maps"
	"slices"
	"strings"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// namedDependencyTypes are referenced by ARN, which Terraform does not mark sensitive even if the name in it is.
var namedDependencyTypes = resource.RegisterRaw("aws_iam_role", "aws_iam_policy", "aws_secretsmanager_secret", "aws_ssm_parameter", "aws_cloudwatch_log_group")

func (r *Redactor) addDependencyNames(stack *resource.Stack) {
	type withName struct {
		Name resource.Scalar `json:"name"`
	}
	var resources []*resource.Resource[withName]
	for _, instance := range namedDependencyTypes.List(stack) {
		if instance.Sensitive.Contains("name") {
			resource, _ := resource.Decode[withName](instance) // a Scalar accepts any value
			resources = append(resources, resource)
		}
	}
	// A parameter's ARN omits the leading slash of its name.
	addResourceNames(r, resources, "name", func(resource *withName) string { return strings.TrimPrefix(string(resource.Name), "/") })
}

// listSensitiveRequirements lists the requirements that come from a sensitive value, in a stable order.
func listSensitiveRequirements(document *model.Document) []*model.Requirement {
	return listRequirements(document, func(requirement *model.Requirement) bool { return requirement.Sensitive || requirement.SensitiveRole })
}

// listRequirements lists the requirements of the next, the failed and the declared revision that isSelected accepts, in a stable order.
func listRequirements(document *model.Document, isSelected func(*model.Requirement) bool) (requirements []*model.Requirement) {
	for _, startup := range []*model.Startup{document.Startup, optional.Value(document.FailedRevision).Startup, document.DeclaredStartup} {
		if startup == nil {
			continue
		}
		lists := startup.GroupRequirementsByFact()
		for _, fact := range slices.Sorted(maps.Keys(lists)) {
			for i := range *lists[fact] {
				if requirement := &(*lists[fact])[i]; isSelected(requirement) {
					requirements = append(requirements, requirement)
				}
			}
		}
	}
	return requirements
}

func redactRequirements(redacted *model.Document, names *masker) {
	for _, requirement := range listSensitiveRequirements(redacted) {
		if requirement.Sensitive {
			requirement.MissingRule = nil
		}
		if requirement.Sensitive && requirement.Kind == "registry" { // the port is a part of the image reference
			requirement.Port = 0
		}
		mask := func(text *string, sensitive bool) {
			if sensitive && *text != "" {
				*text = names.getPlaceholder(*text)
			}
		}
		mask(&requirement.Name, requirement.Sensitive)
		mask(&requirement.Resource, requirement.Sensitive)
		mask(&requirement.Location, requirement.Sensitive && requirement.Location != redacted.Region)
		mask(&requirement.Role, requirement.SensitiveRole)
	}
}
