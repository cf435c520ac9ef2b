package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// editChange applies pairs of a regular expression and its replacement to the plan.json line with the change of address.
func editChange(p *project, address string, replacements ...string) {
	p.t.Helper()
	line := regexp.MustCompile(`(?m)^{"address":"` + regexp.QuoteMeta(address) + `".*"change".*$`).FindString(string(readFile(p.t, p.resolvePath("plan.json"))))
	edited := line
	for i := 0; i < len(replacements); i += 2 {
		pattern := regexp.MustCompile(replacements[i])
		if !pattern.MatchString(edited) {
			p.t.Fatalf("%s has no %s", address, pattern)
		}
		edited = pattern.ReplaceAllString(edited, replacements[i+1])
	}
	p.editFile("plan.json", line, edited)
}

func TestRoleReplacement_DetachesUnchangedPolicies(t *testing.T) {
	t.Parallel()
	for _, replacesAttachment := range []bool{false, true} {
		p := newProject(t, "launch")
		replace := []string{`"actions":\["\w+(-op)?"\]`, `"actions":["delete","create"]`}
		editChange(p, "aws_iam_role.new_grant", append(replace, `"inline_policy":.*?"max_session`, `"max_session`)...)
		editChange(p, "aws_iam_role_policy.new_grant", replace...)
		if replacesAttachment {
			editChange(p, "aws_iam_role_policy_attachment.new_grant", replace...)
		}
		actual := p.scanNewGrantService()
		if replacesAttachment && actual != "" || !replacesAttachment && !strings.Contains(actual, "does not create aws_iam_role_policy_attachment.new_grant again") {
			t.Errorf("with the attachment replaced too: %t, got %q", replacesAttachment, actual)
		}
	}
}

func TestKMSKey_UsesPlannedState(t *testing.T) {
	t.Parallel()
	const keyARN = "arn:aws:kms:us-east-1:123456789012:key/1"
	const policy = `{"Statement": {"Effect": "Allow", "Action": "kms:*", "Resource": "*", "Principal": {"AWS": "arn:aws:iam::123456789012:role/new-grant"}}}`
	for liveState, enables := range map[string]bool{"Enabled": false, "Disabled": true} {
		p := newProject(t, "launch")
		p.editFile("aws.json", `"Name":"platform/payments"`, `"Name":"platform/payments","KmsKeyId":"`+keyARN+`"`)
		fixture := p.loadFixture("aws.json")
		fixture.Keys = append(fixture.Keys, map[string]any{"Arn": keyARN, "KeyId": "1", "KeyState": liveState, "Policy": policy})
		p.startServer(fixture)
		const values = `{"arn":%[1]q,"policy":%[2]q,"is_enabled":`
		const next = `{"address":"aws_cloudwatch_log_group.absent_role","mode":"managed","type":"aws_cloudwatch_log_group","name":"absent_role","change"`
		p.editFile("plan.json", next, fmt.Sprintf(`{"address":"aws_kms_key.main","mode":"managed","type":"aws_kms_key","name":"main","change":{"actions":["update"],
			"before":`+values+`%[3]t},"after":`+values+`%[4]t}}},`, keyARN, policy, !enables, enables)+next)
		actual := p.scanNewGrantService()
		if enables && actual != "" || !enables && !strings.Contains(actual, "the key is disabled") {
			t.Errorf("for a key that is now %s, got %q", liveState, actual)
		}
	}
}

func TestSensitivePolicy_IsRedactedInEveryOutput(t *testing.T) {
	t.Parallel()
	for attribute, edits := range map[string][]string{
		"name":   {`"access"`, `"canary"`},
		"policy": {`secret:shop/new-secret`, `secret:canary`},
	} {
		t.Run(attribute, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "launch")
			editChange(p, "aws_iam_role_policy.new_secret", append(edits, `_sensitive":{}`, `_sensitive":{"`+attribute+`":true}`)...)
			fixture, name, resource := p.loadFixture("aws.json"), "access", "canary"
			if attribute == "name" {
				name, resource = "canary", "other"
			}
			for _, role := range fixture.Roles {
				if strings.Contains(fmt.Sprint(role), "new-secret") {
					role["Inline"] = map[string]any{name: map[string]any{"Statement": map[string]any{"Effect": "Deny", "Action": "*", "NotResource": resource}}}
				}
			}
			p.startServer(fixture)
			if actual := groupGrantResults(p.runScan(planWithSourceArguments...).requireReport())["aws_ecs_service.new_secret"]; !strings.Contains(actual, "denies it") {
				t.Errorf("got %q", actual)
			}
			assertNoSecrets(t, collectAllOutputs(p, "plan.json", "--source", "src", "--record", "out/snapshot"))
			replayed := p.runScan("plan.json", "--source", "src", "--snapshot", "out/snapshot").requireReport()
			if actual := groupGrantResults(replayed)["aws_ecs_service.new_secret"]; !strings.Contains(actual, "no snapshot holds it") {
				t.Errorf("from the snapshot, got %q", actual)
			}
		})
	}
}

func TestStartupChecks_IgnoreRevisionRetiredByPlan(t *testing.T) {
	t.Parallel()
	p := newProject(t, "launch")
	const service = "arn:aws:ecs:us-east-1:123456789012:service/shop/secret-retired"
	writeFile(t, p.resolvePath("state"), `{"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "a", "resources": [{"mode": "managed",
		"type": "aws_ecs_service", "name": "secret_retired", "instances": [{"attributes": {"id": "`+service+`", "name": "secret-retired",
		"cluster": "shop", "task_definition": "secret-retired:1"}}]}]}`)
	for _, planAction := range []string{"deploys", "destroys"} {
		if planAction == "destroys" {
			editChange(p, "aws_ecs_service.secret_retired", `"actions":\["update"\]`, `"actions":["delete"]`, `"after":{.*`, `"after":null}},`)
		}
		if actual := groupGrantResults(p.runScan("plan.json", "state").requireReport())["aws_ecs_service.secret_retired"]; strings.Contains(actual, "will not start") {
			t.Errorf("when the plan %s it, got %q", planAction, actual)
		}
	}
}

func TestDeferredDataSource_IsNotSkipped(t *testing.T) {
	t.Parallel()
	p := newProject(t, "lookups")
	scan := func() string {
		return groupGrantResults(p.runScan("plan.json", "--source", "src", "--offline").requireReport())["aws_ecs_task_definition.web"]
	}
	if actual := scan(); actual != "" {
		t.Errorf("got %q", actual)
	}
	p.editFile("src/main.tf", `"ecs-tasks.$`, `"ecs.$`, "target_key_arn", "arn")
	if actual := scan(); !strings.Contains(actual, "role execution does not trust") || !strings.Contains(actual, "may not decrypt") || strings.Contains(actual, "skip") {
		t.Errorf("got %q", actual)
	}
}

func TestGrants_AreScopedToModuleAccount(t *testing.T) {
	t.Parallel()
	results := groupGrantResults(newProject(t, "two-accounts").runScan("plan.json", "--source", "src", "--offline").requireReport())
	const expected = "warning execution-role-denied: A task of web cannot start. " +
		"Its execution role execution may not read parameter /shop/token for TOKEN (ssm:GetParameters): no policy allows it.\n"
	if len(results) != 1 || results["module.prod.aws_ecs_task_definition.web"] != expected {
		t.Errorf("got %q", results)
	}
}

func TestGrants_AreScopedToInitialPlan(t *testing.T) {
	t.Parallel()
	p := newProject(t, "lookups")
	writeFile(t, p.resolvePath("other.json"), string(readFile(t, p.resolvePath("plan.json")))+"\n")
	if results := groupGrantResults(p.runScan("plan.json", "other.json", "--source", "src", "--offline").requireReport()); len(results) > 0 {
		t.Errorf("got %q", results)
	}
}
