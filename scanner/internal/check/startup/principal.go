package startup

import (
	"cmp"
	"maps"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/model"
)

// orphanedAttachment is the code for a denial when a plan replaces a role, but not all of its policy attachments.
const orphanedAttachment unknown.Code = "left_behind"

// principal is a role whose permissions are checked.
type principal struct {
	projection.Role
	// isChanged and isSensitive are the dependencies of the role's lookup. They apply to every permission.
	isChanged, isSensitive bool
	// isChecked holds each action and resource that has a requirement, so that containers which share one do not repeat it.
	isChecked map[actionOnResource]bool
}

type actionOnResource struct {
	action   string
	resource unknown.Text
}

// newPrincipal returns the principal for a role that c has looked up.
func (c *checker) newPrincipal(role projection.Role) *principal {
	return &principal{role, c.dependsOnChange(), c.hasSensitiveName(), map[actionOnResource]bool{}}
}

// permissionChecker adds the requirements that a role may access one resource.
type permissionChecker struct {
	*checker
	role *principal
}

func (p *principal) bindChecker(c *checker) permissionChecker {
	c.isPlanned = c.isPlanned || p.isChanged
	return permissionChecker{c, p}
}

// permission is a request with the means to obtain its resource policy.
type permission struct {
	iam.Request
	scope arn.Scope
	// grantResource is the Resource of the statement to suggest, if it differs from the request's.
	grantResource unknown.Text
	// findPolicy may be nil. If readAWS is false, it uses only the inputs.
	findPolicy func(readAWS bool) *iam.Policy
	// isDenyRuledOut is true if a running task has used the resource since its policy last changed.
	isDenyRuledOut bool
	// checkException may be nil. It returns Maybe if the request may succeed although no policy allows it.
	checkException func() unknown.Result
}

// requireActions adds a requirement for each of actions on the resource of request.
func (p permissionChecker) requireActions(requirement model.Requirement, request permission, actions ...string) {
	requirement.Resource = string(cmp.Or(request.grantResource, request.Resource))
	for _, action := range actions {
		if key := (actionOnResource{action, request.Resource}); !p.role.isChecked[key] {
			p.role.isChecked[key] = true
			requirement.Action, request.Action = action, action
			p.addPermission(requirement, p.evaluatePermission(request))
		}
	}
}

func (p permissionChecker) addPermission(requirement model.Requirement, result unknown.Result) {
	requirement.Role, requirement.SensitiveRole = string(p.role.Name), p.role.isSensitive
	p.addRequirement(requirement, result)
}

func (p permissionChecker) evaluatePermission(permission permission) unknown.Result {
	if p.role.Truth != unknown.Yes {
		if permission.findPolicy != nil {
			permission.findPolicy(p.isPending() && !permission.isDenyRuledOut) // detects a planned change, and requests the policy together with the role
		}
		return p.role.Result
	}
	taskScope, request := p.CurrentScope(), permission.Request
	request.Context = iam.Context{
		iam.SecureTransport: "true", iam.PrincipalARN: p.role.ARN, iam.PrincipalAccount: unknown.Text(taskScope.Account),
		iam.PrincipalType: "AssumedRole", iam.PrincipalIsService: "false",
		iam.RequestedRegion: cmp.Or(unknown.Text(permission.scope.Region), unknown.Placeholder), iam.ResourceAccount: cmp.Or(unknown.Text(permission.scope.Account), unknown.Placeholder),
	}
	maps.Copy(request.Context, permission.Context)
	request.IsCrossAccount = !projection.AreScopesCompatible(arn.Scope{Account: permission.scope.Account}, taskScope)
	request.RequiresResourceGrant = request.RequiresResourceGrant || request.IsCrossAccount
	evaluateRequest := func(readAWS bool) unknown.Result {
		if permission.findPolicy != nil {
			request.ResourcePolicy = permission.findPolicy(readAWS)
		}
		return iam.Evaluate(p.role.Role.Role, request)
	}
	// If a Deny is ruled out, the resource's policy is read only when the role's policies do not allow the request.
	readAWS := !permission.isDenyRuledOut || p.isDeployed || p.dependsOnChange() || request.RequiresResourceGrant
	result := evaluateRequest(readAWS)
	if result.Truth != unknown.Yes && !readAWS {
		result = evaluateRequest(true)
	}
	if result.Truth == unknown.No && result.Code != iam.Denied && permission.checkException != nil {
		result = unknown.Or(result, permission.checkException())
	}
	if result.Code == iam.NotAllowed && p.role.OrphanedAttachment != "" {
		result.Code, result.Detail = orphanedAttachment, p.role.OrphanedAttachment
	}
	return result
}

// checkAlternativeARN returns Maybe with reason if the role's policies may allow action on another form of a resource's ARN, and otherwise No.
func (p permissionChecker) checkAlternativeARN(action string, alternativeARN unknown.Text, reason string) unknown.Result {
	return unknown.And(unknown.NewMaybeResult(reason), iam.Evaluate(p.role.Role.Role, iam.Request{Action: action, Resource: alternativeARN}))
}
