package all

import (
	"regexp"
	"testing"

	"ecsaudit/scanner/internal/live"
)

var (
	readActions = regexp.MustCompile(`^[a-z0-9-]+:(Describe|List|Get|BatchGet)[A-Z][A-Za-z]*$`)
	// A secret store permits only metadataActions, so that a new call needs a review.
	secretStores    = regexp.MustCompile(`^(secretsmanager|ssm|kms):`)
	metadataActions = regexp.MustCompile(`^(secretsmanager:(DescribeSecret|GetResourcePolicy)|ssm:DescribeParameters|kms:(DescribeKey|GetKeyPolicy|ListGrants))$`)
	// Other services return values and credentials under these names.
	secretValueActions = regexp.MustCompile(`:(Batch)?Get(Object|.*(Secret|Parameter|Password|Credential|Token))`)
)

func isPermitted(action string) bool {
	if secretStores.MatchString(action) {
		return metadataActions.MatchString(action)
	}
	return readActions.MatchString(action) && !secretValueActions.MatchString(action)
}

func TestCalls_AreReadOnlyAndReturnNoSecret(t *testing.T) {
	if len(live.ListCalls()) == 0 {
		t.Fatal("there are no calls")
	}
	for _, call := range live.ListCalls() {
		if !isPermitted(call.Permission) {
			t.Errorf("%s writes, or may return a secret's value", call.Permission)
		}
	}
	for _, action := range []string{
		"ecs:UpdateService", "ecs:Describe*", "secretsmanager:GetSecretValue", "secretsmanager:BatchGetSecretValue", "ssm:GetParameter",
		"ssm:GetParametersByPath", "ssm:GetParameterHistory", "kms:Decrypt", "ecr:GetAuthorizationToken", "s3:GetObject",
	} {
		if isPermitted(action) {
			t.Errorf("this test would allow %s", action)
		}
	}
}
