package startup

import (
	"regexp"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

var _ = registerCheck(&check{
	fact: model.FactSecrets, run: checkSecrets, unprojectedTypes: resource.RegisterRaw("awscc_secretsmanager_secret", "awscc_ssm_parameter"),
})

const (
	kindSecret    = "secret"
	kindParameter = "parameter"
	// secretAliasPrefix starts the parameter names that refer to a Secrets Manager secret.
	secretAliasPrefix = "/aws/reference/secretsmanager/"
	// selectorFieldCount is the number of optional fields after a secret's ARN: a JSON key, a stage and a version.
	selectorFieldCount = 3
)

const (
	// malformedReferenceCode is the code for a reference that the agent cannot parse.
	malformedReferenceCode unknown.Code = "malformed"
	// nameOfSecret is the code for a missing parameter whose name is that of a secret.
	nameOfSecret unknown.Code = "name_of_secret"
)

var (
	parameterNamePattern = regexp.MustCompile(`^[\w./-]+$`)
	// pathPattern matches the names that are safe to show. Any other may be a secret value that was pasted by mistake.
	pathPattern = regexp.MustCompile(`^([a-z][a-z_.-]*)?(/[\w.-]+)+$`)
)

func checkSecrets(a *checkRun) {
	for _, container := range a.launch.Containers {
		for _, reference := range container.Secrets {
			c, secret := a.resolveSecret(container, reference)
			c.addExistenceRequirement(secret.requirement, secret.Existence)
		}
	}
}

// containerSecret is the secret or parameter that a valueFrom names.
type containerSecret struct {
	projection.Secret
	requirement model.Requirement
	// isAliased is true if the agent reads a secret through Parameter Store.
	isAliased bool
}

// resolveSecret looks up reference, and returns the checker that holds the dependencies of that lookup.
func (a *checkRun) resolveSecret(container taskdef.ContainerLaunch, reference taskdef.SecretReference) (*checker, containerSecret) {
	valueFrom := a.resolver.Expand(unknown.Text(reference.From))
	service, scope, path := projection.SplitARN(valueFrom)
	name, _, _ := valueFrom.Cut(":") // a version or a label may follow
	isName := service == "" && valueFrom != "" && (!valueFrom.HasPlaceholder() || valueFrom.HasPrefix("/"))
	mayBeSecretValue := isName && name.IsKnown() && !pathPattern.MatchString(string(name))
	isSensitive := a.isSensitiveSetting(container.Name, reference.Setting)
	c := a.newChecker(isSensitive || mayBeSecretValue)

	secret := containerSecret{requirement: model.Requirement{Kind: kindSecret, Container: container.Name, Setting: reference.Setting, Variable: reference.Name}}
	var isMasterSecret bool
	switch secret.Secret, isMasterSecret = c.FindMasterSecret(unknown.Text(reference.From)); {
	case isMasterSecret && strings.Count(reference.From, ":")%selectorFieldCount == 0:
	case service == "secretsmanager":
		secret.Secret = c.resolveSecretARN(valueFrom, path)
	case service == "ssm" && path.HasPrefix("parameter/") && !path.HasPrefix("parameter//"):
		name, _, _ = path.TrimPrefix("parameter").Cut(":")
		c.resolveParameter(&secret, scope, name)
	case service != "" || valueFrom == "":
		secret.Existence = projection.NewUnknownExistence("what ECS does with a valueFrom of that form is not documented")
	case !isName:
		secret.Existence = projection.NewUnknownExistence(a.explainUnknown("where a secret comes from"))
	case reference.Setting == "repositoryCredentials": // in this setting, a name is that of a secret
		secret.Secret = c.FindSecretByName(c.CurrentScope(), name)
	default:
		c.resolveParameter(&secret, c.CurrentScope(), name)
		if secret.requirement.Kind == kindParameter && secret.Code == projection.Absent && parameterNamePattern.MatchString(string(name)) &&
			c.FindSecretByName(c.CurrentScope(), name).IsDescribed {
			secret.Code = nameOfSecret
		}
	}
	// A name that identifies a resource is not a pasted value.
	c.isSensitive = isSensitive || mayBeSecretValue && !secret.IsDescribed && secret.Address == "" && secret.Code != nameOfSecret
	secret.requirement.Name, secret.requirement.Location = string(secret.Name), secret.Scope.Region
	return c, secret
}

// resolveSecretARN looks up valueFrom, whose path is "secret:NAME" or "secret:NAME:KEY:STAGE:VERSION".
func (c *checker) resolveSecretARN(valueFrom, path unknown.Text) projection.Secret {
	const baseFieldCount = 2
	fields := strings.Split(string(path), ":")
	var stage, version string
	switch {
	case len(fields) == baseFieldCount+selectorFieldCount:
		stage, version = fields[3], fields[4]
	case len(fields) == baseFieldCount:
	case path.HasPlaceholder():
		return projection.Secret{Name: path.TrimPrefix("secret:"), Result: unknown.NewMaybeResult(c.explainUnknown("a part of a secret's ARN"))}
	default:
		return projection.Secret{Name: path.TrimPrefix("secret:"), Result: unknown.NewNo(malformedReferenceCode)}
	}
	secret := c.FindSecret(valueFrom[:len(valueFrom)-len(path)]+unknown.Text(fields[0]+":"+fields[1]), stage)
	if secret.Code == projection.NoValue && (version != "" || !unknown.Text(stage).IsKnown()) {
		secret.Existence = projection.NewUnknownExistence("it names one version of a secret, and versions are not read")
	}
	return secret
}

// resolveParameter looks up a parameter name, and stores the result in secret.
func (c *checker) resolveParameter(secret *containerSecret, scope arn.Scope, name unknown.Text) {
	if secret.isAliased = name.HasPrefix(secretAliasPrefix); secret.isAliased {
		secret.Secret = c.FindSecretByName(scope, name.TrimPrefix(secretAliasPrefix))
		return
	}
	secret.requirement.Kind, secret.Secret = kindParameter, projection.Secret{Name: name, Scope: scope}
	switch {
	case name.HasPrefix("/aws/"):
		secret.Existence = projection.NewUnknownExistence("AWS's own parameters are not looked up")
	case name.IsKnown() && !parameterNamePattern.MatchString(string(name)):
		secret.Result = unknown.NewNo(projection.Absent)
	default:
		if secret.Secret = c.FindParameter(scope, name); secret.Truth == unknown.Yes && strings.Index(string(name), "/") > 0 {
			secret.Existence = projection.NewUnknownExistence("whether a parameter's path works without its first slash is not documented")
		}
	}
}
