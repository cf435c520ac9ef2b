package startup

import (
	"regexp"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/image"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

var _ = registerCheck(&check{
	fact: model.FactPermissions, run: checkPermissions, dependsOnLaunchType: true,
	unprojectedTypes: resource.RegisterRaw("awscc_iam_role", "awscc_iam_role_policy", "awscc_iam_managed_policy", "awscc_secretsmanager_resource_policy", "awscc_kms_key"),
	uncheckedDependencies: map[string]string{
		"aws_efs_file_system_policy": "file_system_id",
		"aws_s3_bucket":              "arn",
		"aws_s3_object":              "arn",
	},
})

// checkPermissions checks the calls that the ECS agent makes with the execution role.
func checkPermissions(a *checkRun) {
	if a.launch.ExecutionRole == "" {
		return
	}
	c := a.newChecker(a.sensitiveSettings.Covers("executionRoleArn"))
	role := c.newPrincipal(c.resolveRole(unknown.Text(a.launch.ExecutionRole), true))
	if role.Truth == unknown.No {
		return
	}
	for _, container := range a.launch.Containers {
		newChecker := func(setting string) permissionChecker {
			return role.bindChecker(a.newChecker(a.isSensitiveSetting(container.Name, setting)))
		}
		if a.isFargate { // on EC2, the instance's role may pull images and write logs
			newChecker("image").checkImagePull(container)
			newChecker("logConfiguration").checkLogWrites(container)
		}
		for _, reference := range container.Secrets {
			c, secret := a.resolveSecret(container, reference)
			role.bindChecker(c).checkSecretRead(secret, unknown.Text(reference.From))
		}
		for _, file := range container.Files {
			newChecker("environmentFiles").checkFileRead(container, c.Expand(unknown.Text(file)))
		}
	}
}

var partlyKnownECRPattern = regexp.MustCompile(`^([^./]+)\.dkr\.ecr\.([^./]+)\.amazonaws\.com/(.+)$`)

// resolveRepository returns the private ECR repository of imageName. isInECR is Maybe if the registry is unknown.
func (a *checkRun) resolveRepository(imageName string) (repository image.Repository, isInECR unknown.Truth) {
	reference := image.Parse(imageName)
	if index, isNew := unknown.ParseRepositoryPlaceholder(reference.Name); isNew && a.definition != nil {
		created := resource.Repositories.List(a.definition.Input.Stack)[index]
		name := optional.Value(created.Values).Name
		if name == "" {
			name = string(a.resolver.ResolveName(created.Object))
		}
		return image.Repository{Scope: a.resolver.CurrentScope(), Name: name}, unknown.Yes
	}
	if name := unknown.Text(reference.Name); !name.IsKnown() {
		if match := partlyKnownECRPattern.FindStringSubmatch(string(a.resolver.Expand(name))); match != nil {
			return image.Repository{Account: match[1], Region: match[2], Name: match[3]}, unknown.Yes
		}
	}
	repository, isParsed := reference.ECR()
	if host := unknown.Text(imageName[:strings.IndexAny(imageName+"/", "/:")]); !isParsed && !host.IsKnown() {
		return repository, unknown.Maybe
	}
	return repository, unknown.FromBool(isParsed)
}

func (p permissionChecker) checkImagePull(container taskdef.ContainerLaunch) {
	repository, isInECR := p.resolveRepository(container.Image)
	if isInECR == unknown.No {
		return
	}
	login := permission{Resource: "*", scope: arn.Scope{Account: p.CurrentScope().Account, Region: repository.Region}}
	pull := permission{
		Resource: p.FormatARN("ecr", repository.Scope, unknown.Text("repository/"+repository.Name)), scope: repository.Scope,
		findPolicy: func(bool) *iam.Policy { return p.FindRepositoryPolicy(repository.Scope, unknown.Text(repository.Name)) },
	}
	if isInECR == unknown.Maybe { // a role that may pull from every repository still passes
		login.scope = p.CurrentScope()
		login.checkException = func() unknown.Result { return unknown.NewMaybeResult(p.explainUnknown("the registry of an image")) }
		pull = permission{Resource: unknown.Placeholder, scope: login.scope, checkException: login.checkException}
	}
	requirement := model.Requirement{Kind: "image", Container: container.Name, Setting: "image", Name: repository.Name}
	p.requireActions(requirement, login, "ecr:GetAuthorizationToken")
	p.requireActions(requirement, pull, "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer")
}

func (p permissionChecker) checkLogWrites(container taskdef.ContainerLaunch) {
	logs := container.Logs
	if logs == nil || logs.Group == "" {
		return
	}
	requirement, scope, existence := p.resolveLogGroup(container)
	groupARN := p.FormatARN("logs", scope, unknown.Text("log-group:"+requirement.Name))
	if createsLogGroup(logs) && existence.Truth != unknown.Yes {
		// AWS has used several forms of the group's ARN in this request, so each is accepted.
		p.requireActions(requirement, permission{Resource: groupARN + ":log-stream:", scope: scope, grantResource: groupARN + ":*", checkException: func() unknown.Result {
			return unknown.Or(existence.Result, p.checkAlternativeARN("logs:CreateLogGroup", groupARN, "the role may create the group under another form of its ARN"))
		}}, "logs:CreateLogGroup")
	}
	const taskIDLength = 32
	streamARN := groupARN + ":log-stream:" + p.Expand(unknown.Text(logs.Prefix)) + "/" + unknown.Text(container.Name) + "/" + unknown.NewGeneratedSymbol('t', taskIDLength)
	requirement.Address = existence.Address
	p.requireActions(requirement, permission{Resource: streamARN, scope: scope, grantResource: groupARN + ":*"}, "logs:CreateLogStream", "logs:PutLogEvents")
}

func (p permissionChecker) checkSecretRead(secret containerSecret, valueFrom unknown.Text) {
	requirement := secret.requirement
	requirement.Address = secret.Address
	switch {
	case secret.Truth == unknown.No && secret.Code != projection.NoValue && secret.Code != projection.NoValueYet:
		return // checkSecrets reports it
	case secret.ARN == "":
		p.addPermission(requirement, unknown.NewMaybeResult(secret.Detail))
		return
	}
	var keyContext iam.Context
	if requirement.Kind == kindParameter {
		p.requireActions(requirement, permission{Resource: secret.ARN, scope: secret.Scope}, "ssm:GetParameters")
		keyContext = iam.Context{iam.ViaService: unknown.Text("ssm." + secret.Scope.Region + ".amazonaws.com"), iam.ParameterARN: secret.ARN}
	} else {
		p.requireActions(requirement, permission{
			Resource: secret.ARN, scope: secret.Scope, isDenyRuledOut: p.hasTaskStartedAfter(secret.ChangedAt),
			findPolicy:     func(readAWS bool) *iam.Policy { return p.FindSecretPolicy(&secret.Secret, readAWS) },
			checkException: func() unknown.Result { return p.checkPartialARN(&secret.Secret, valueFrom) },
		}, getSecretValue)
		if secret.isAliased { // AWS does not document the resource of this request
			p.requireActions(requirement, permission{Resource: unknown.Placeholder, scope: secret.Scope}, "ssm:GetParameters")
		}
		keyContext = iam.Context{
			iam.ViaService: unknown.Text("secretsmanager." + secret.Scope.Region + ".amazonaws.com"), iam.SecretARN: secret.ARN, iam.SecretVersion: unknown.Placeholder,
		}
	}
	if secret.KeyReference != "" {
		p.checkDecryption(requirement, &secret.Secret, keyContext)
	} else if !secret.IsDescribed {
		p.addPermission(requirement, unknown.NewMaybeResult(secret.Detail)) // it may have a customer managed key
	}
}

const getSecretValue = "secretsmanager:GetSecretValue"

// checkPartialARN returns Maybe if the complete ARN of secret is unknown, or if both valueFrom and a policy use its partial ARN.
func (p permissionChecker) checkPartialARN(secret *projection.Secret, valueFrom unknown.Text) unknown.Result {
	if !secret.IsDescribed {
		return secret.Result
	}
	service, scope, path := projection.SplitARN(p.Expand(valueFrom))
	if fields := strings.Split(string(path), ":"); service != "secretsmanager" || unknown.Text(fields[1]) != secret.Name {
		return unknown.NewNo(iam.NotAllowed)
	}
	return p.checkAlternativeARN(getSecretValue, p.FormatARN(service, scope, "secret:"+secret.Name),
		"the task and the policy both name a secret by a partial ARN, which may or may not work")
}

// hasTaskStartedAfter reports whether a running task of t.revision belongs to a deployment that was created after unixTime.
// It returns false if unixTime is 0.
func (t *task) hasTaskStartedAfter(unixTime int64) bool {
	return unixTime > 0 && t.hasDeployment(func(deployment model.Deployment) bool {
		return optional.Value(deployment.RunningCount) > 0 && deployment.CreatedAt > unixTime
	})
}

func (p permissionChecker) checkDecryption(requirement model.Requirement, secret *projection.Secret, keyContext iam.Context) {
	const action = "kms:Decrypt"
	keyContext[iam.CallerAccount] = unknown.Text(p.CurrentScope().Account)
	key := p.FindKey(secret.Scope, secret.KeyReference)
	requirement.Kind, requirement.Address = "key", key.Address
	switch {
	case key.Truth != unknown.Yes:
		requirement.Action, requirement.Resource = action, string(key.ARN)
		p.addPermission(requirement, key.Result)
	case key.Policy != nil:
		delete(p.role.isChecked, actionOnResource{action, key.ARN}) // a condition may distinguish two secrets with one key
		_, scope, _ := projection.SplitARN(key.ARN)
		request := permission{
			Resource: key.ARN, Context: keyContext, ResourcePolicy: key.Policy, RequiresResourceGrant: true, scope: scope,
			checkException: func() unknown.Result { return p.CheckGrants(&key, p.role.ARN) },
		}
		if key.IsNew { // a pattern for an id that is not generated yet would match every key
			request.grantResource = unknown.Text("${" + key.Address[strings.LastIndex(key.Address, "aws_kms_key."):] + ".arn}")
		}
		p.requireActions(requirement, request, action)
	}
}

func (p permissionChecker) checkFileRead(container taskdef.ContainerLaunch, objectARN unknown.Text) {
	service, _, path := projection.SplitARN(objectARN)
	requirement := model.Requirement{Kind: "environment_file", Container: container.Name, Setting: "environmentFiles"}
	if service != "s3" {
		p.addPermission(requirement, unknown.NewMaybeResult(p.explainUnknown("an environment file")))
		return
	}
	bucket, _, _ := path.Cut("/")
	requirement.Name = string(path)
	p.requireActions(requirement, permission{Resource: objectARN, findPolicy: func(bool) *iam.Policy { return p.FindBucketPolicy(bucket) }}, "s3:GetObject")
}
