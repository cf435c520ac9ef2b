package startup

import (
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

var _ = registerCheck(&check{fact: model.FactRoles, run: checkRoles, unprojectedTypes: resource.RegisterRaw("awscc_iam_role")})

const tasksPrincipal = "ecs-tasks.amazonaws.com"

// roleSetting is the execution role or the task role of a definition.
type roleSetting struct {
	kind        string
	reference   unknown.Text
	isSensitive bool
	// withPolicies is true if checkPermissions needs the role's policies, so that one load serves all checks.
	withPolicies bool
}

// listRoles returns the roles that the definition sets.
func (a *checkRun) listRoles() (roles []roleSetting) {
	addRole := func(kind, setting, reference string) {
		if reference != "" {
			roles = append(roles, roleSetting{kind, unknown.Text(reference), a.sensitiveSettings.Covers(setting), a.checksPermissions && reference == a.launch.ExecutionRole})
		}
	}
	addRole("execution_role", "executionRoleArn", a.launch.ExecutionRole)
	addRole("task_role", "taskRoleArn", a.launch.TaskRole)
	return roles
}

func checkRoles(a *checkRun) {
	for _, setting := range a.listRoles() {
		c := a.newChecker(setting.isSensitive)
		role := c.resolveRole(setting.reference, setting.withPolicies)
		result := role.Result
		if scope := c.CurrentScope(); role.Truth == unknown.Yes {
			// The source ARN identifies no cluster or task.
			result = iam.EvaluateTrust(role.TrustPolicy, tasksPrincipal, iam.Context{iam.SourceAccount: unknown.Text(scope.Account), iam.SourceARN: c.FormatARN("ecs", scope, "task/*")})
		}
		c.addRoleRequirement(setting.kind, role, result)
	}
}

func (c *checker) addRoleRequirement(kind string, role projection.Role, result unknown.Result) {
	c.addRequirement(model.Requirement{Kind: kind, Name: string(role.Name), Address: role.Address, Location: "account " + c.CurrentScope().Account}, result)
}

// resolveRole looks up a role by its name or ARN, or by a reference to one.
func (c *checker) resolveRole(reference unknown.Text, withPolicies bool) projection.Role {
	name := c.Expand(reference).LastSegment()
	if !name.IsTraceable() {
		return projection.Role{Name: name, Existence: projection.NewUnknownExistence(c.explainUnknown("its role"))}
	}
	return c.FindRole(name, withPolicies)
}
