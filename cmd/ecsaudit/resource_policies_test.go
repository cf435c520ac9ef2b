package main

import (
	"maps"
	"testing"
	"time"

	"ecsaudit/internal/awstest"
)

const denyAllPolicy = `{"Statement": {"Effect": "Deny", "Principal": "*", "Action": "*", "Resource": "*"}}`

// newRunningServiceProject returns a project whose file "state" has webService, a running service with a secret and an ECR image.
func newRunningServiceProject(t *testing.T) (*project, *awstest.AccountFixture) {
	t.Helper()
	p := newProject(t, "launch")
	writeFile(t, p.resolvePath("state"), `{"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "a", "resources": [{"mode": "managed",
		"type": "aws_ecs_service", "name": "web", "instances": [{"attributes": {"id": "`+ecsARNPrefix+`service/shop/new-grant", "name": "new-grant",
		"cluster": "shop", "task_definition": "new-grant:1"}}]}]}`)
	return p, p.loadFixture("aws.json")
}

func TestResourcePolicy_DenyForRunningService(t *testing.T) {
	t.Parallel()
	const keyARN = "arn:aws:kms:us-east-1:123456789012:key/1"
	for name, test := range map[string]struct {
		secret, repository      object
		expected                string
		expectedPolicyReadCount int
	}{
		"no Deny": {expected: "^$", expectedPolicyReadCount: 1},
		"secret changed after the deployment": {
			secret: object{"Policy": denyAllPolicy, "LastChangedDate": time.Now().Unix()}, expected: "the secret's policy denies it", expectedPolicyReadCount: 1,
		},
		"secret changed before the deployment": {secret: object{"LastChangedDate": 1}, expected: "^$"},
		"key":                                  {secret: object{"LastChangedDate": 1, "KmsKeyId": keyARN}, expected: "the key's policy denies it"},
		"repository":                           {secret: object{"LastChangedDate": 1}, repository: object{"policyText": denyAllPolicy}, expected: "the repository's policy denies it"},
	} {
		p, account := newRunningServiceProject(t)
		account.Keys = append(account.Keys, object{"Arn": keyARN, "KeyId": "1", "KeyState": "Enabled", "Policy": denyAllPolicy})
		for _, secret := range account.Secrets {
			maps.Copy(secret, test.secret)
		}
		for _, repository := range account.Repositories {
			maps.Copy(repository, test.repository)
		}
		p.startServer(account)
		assertMatches(t, name, groupGrantResults(p.runScan("state").requireReport())[webService], test.expected)
		if actual := p.server.TakeCallCounts()["secretsmanager:GetResourcePolicy"]; actual != test.expectedPolicyReadCount {
			t.Errorf("%s: got %d calls of GetResourcePolicy, expected %d", name, actual, test.expectedPolicyReadCount)
		}
	}
}

func TestResourcePolicy_UnreadPolicyIsSkip(t *testing.T) {
	t.Parallel()
	for _, denied := range []string{"ecr:GetRepositoryPolicy", "secretsmanager:GetResourcePolicy"} {
		p, _ := newRunningServiceProject(t)
		p.server.InjectFaults(func(permission string, _ int) awstest.Fault {
			return map[bool]awstest.Fault{true: awstest.Denied}[permission == denied]
		})
		assertMatches(t, denied, groupGrantResults(p.runScan("state").requireReport())[webService], "^skip: .*"+denied)
	}
}

func TestComputedName_KeepsKnownParts(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ argument, expected string }{
		"allowed prefix":    {`name = "shop/db-${random_string.suffix.result}"`, "^$"},
		"other prefix":      {`name = "mail/db-${random_string.suffix.result}"`, `may not read secret mail/db-\* `},
		"other name_prefix": {`name_prefix = "mail/${random_string.suffix.result}"`, `may not read secret mail/\* `},
		"unknown":           {`name = random_string.suffix.result`, "^skip"},
		"omitted":           {"", `may not read secret terraform-\* `},
	} {
		p := newProject(t, "")
		const trust = `{"Statement": {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ecs-tasks.amazonaws.com"}}}`
		const policy = `{"Statement": {"Effect": "Allow", "Action": "secretsmanager:*", "Resource": "arn:aws:secretsmanager:*:*:secret:shop/*"}}`
		p.writePlan(
			newChange("random_string.suffix", "create", nil, object{}, "result"),
			newChange("aws_secretsmanager_secret.db", "create", nil, object{}, "id", "arn", "name", "name_prefix"),
			newChange("aws_secretsmanager_secret_version.db", "create", nil, object{}, "secret_id"),
			newChange("aws_iam_role.execution", "create", nil, object{"assume_role_policy": trust}, "id", "arn", "name"),
			newChange("aws_iam_role_policy.execution", "create", nil, object{"name": "read", "policy": policy}, "role"),
			newChange("aws_ecs_task_definition.web", "create", nil, object{"family": "web", "memory": "512"}, "arn", "execution_role_arn", "container_definitions"),
		)
		writeFile(t, p.resolvePath("main.tf"), `resource "random_string" "suffix" {}
resource "aws_secretsmanager_secret" "db" { `+test.argument+` }
resource "aws_secretsmanager_secret_version" "db" { secret_id = aws_secretsmanager_secret.db.id }
resource "aws_iam_role" "execution" { name = "web-${random_string.suffix.result}" }
resource "aws_iam_role_policy" "execution" { role = aws_iam_role.execution.id }
resource "aws_ecs_task_definition" "web" {
  execution_role_arn    = aws_iam_role.execution.arn
  container_definitions = jsonencode([{ name = "app", image = "nginx:1.27.0", secrets = [{ name = "DB", valueFrom = aws_secretsmanager_secret.db.arn }] }])
}`)
		assertMatches(t, name, groupGrantResults(p.runScan("plan.json", "--offline").requireReport())["aws_ecs_task_definition.web"], test.expected)
	}
}

func TestLogGroupMissing_LevelDependsOnLaunchTypeAndMode(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ launchType, mode, expected string }{
		{"EC2", "", "warning log-group-missing: On EC2"}, {"EC2", "blocking", "error log-group-missing"}, {"FARGATE", "non-blocking", "error log-group-missing"},
	} {
		p, account := newRunningServiceProject(t)
		account.LogGroups = account.LogGroups[:0]
		for _, service := range account.Services {
			service["launchType"] = test.launchType
			for _, deployment := range service["deployments"].([]any) {
				deployment.(object)["launchType"] = test.launchType
			}
		}
		for _, definition := range account.TaskDefinitions {
			for _, container := range definition["containerDefinitions"].([]any) {
				container.(object)["logConfiguration"] = object{"logDriver": "awslogs", "options": object{"awslogs-group": "/ecs/deleted", "mode": test.mode}}
			}
		}
		p.startServer(account)
		assertMatches(t, test.launchType+" "+test.mode, groupGrantResults(p.runScan("state").requireReport())[webService], test.expected)
	}
}
