package secretsmanager

import (
	"testing"

	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

const fixture = `"secrets": [
	{"Name": "db", "ARN": "secret:db-AbCdEf", "KmsKeyId": "alias/app", "VersionIdsToStages": {"1": ["AWSPREVIOUS"], "2": ["AWSCURRENT"]},
		"Policy": "{\"Statement\": {\"Effect\": \"Deny\", \"Principal\": \"*\", \"Action\": \"*\", \"Resource\": \"*\"}}"},
	{"Name": "old", "ARN": "secret:old-AbCdEf", "DeletedDate": 1700000000}]`

func TestSecrets_LoadMetadata(t *testing.T) {
	livetest.StartAccount(t, fixture).AssertLoads(Secrets, map[string]string{
		"db": `{"arn":"secret:db-AbCdEf","key":"alias/app","stages":["AWSCURRENT","AWSPREVIOUS"]}`, "old": `{"arn":"secret:old-AbCdEf","deleting":true}`, "missing": livetest.NotFound,
	})
}

func TestSecretPolicies_EmptyPolicyIsNotFound(t *testing.T) {
	lookups := livetest.Load(livetest.StartAccount(t, fixture).Read(model.FactPermissions), SecretPolicies, "secret:db-AbCdEf", "secret:old-AbCdEf")
	if lookups[0].Value == nil || !lookups[1].IsNotFound() {
		t.Errorf("lookups = %+v, expected a policy and not found", lookups)
	}
}
