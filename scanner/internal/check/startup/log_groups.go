package startup

import (
	"cmp"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

var _ = registerCheck(&check{fact: model.FactLogGroups, run: checkLogGroups, unprojectedTypes: resource.RegisterRaw("awscc_logs_log_group")})

func checkLogGroups(a *checkRun) {
	for _, container := range a.launch.Containers {
		if logs := container.Logs; logs != nil && logs.Group != "" && !createsLogGroup(logs) {
			c := a.newChecker(a.isSensitiveSetting(container.Name, "logConfiguration"))
			requirement, _, existence := c.resolveLogGroup(container)
			requirement.Optional = !a.isFargate && !logs.Blocking
			if existence.Truth == unknown.No && !unknown.Text(logs.Create).IsKnown() {
				existence = projection.NewUnknownExistence(a.explainUnknown("awslogs-create-group"))
			}
			c.addExistenceRequirement(requirement, existence)
		}
	}
}

func createsLogGroup(logs *taskdef.AWSLogsOptions) bool {
	return strings.EqualFold(logs.Create, "true")
}

// resolveLogGroup looks up the awslogs group of container.
func (c *checker) resolveLogGroup(container taskdef.ContainerLaunch) (model.Requirement, arn.Scope, projection.Existence) {
	scope, name := c.CurrentScope(), c.Expand(unknown.Text(container.Logs.Group))
	scope.Region = cmp.Or(string(c.Expand(unknown.Text(container.Logs.Region))), scope.Region)
	requirement := model.Requirement{Kind: "log_group", Container: container.Name, Setting: "logConfiguration", Name: string(name), Location: scope.Region}
	if !name.IsTraceable() {
		return requirement, scope, projection.NewUnknownExistence(c.explainUnknown("its log group"))
	}
	return requirement, scope, c.FindLogGroup(scope, name)
}
