package awsclient

import (
	"testing"

	"github.com/aws/smithy-go"
)

func TestIsAccessDenied_ClassifiesErrorCodes(t *testing.T) {
	for _, test := range []struct {
		code, message               string
		expectDenied, expectDecrypt bool
	}{
		{"AccessDeniedException", "User: x is not authorized to perform: scheduler:GetSchedule", true, false},
		{"AccessDeniedException", "User: x is not authorized to perform: kms:Decrypt", true, true},
		{"NotAuthorizedException", "Cannot perform Kms:Decrypt on KMS key configured on event bus.", true, true},
		{"ValidationException", "User: x is not authorized to perform: kms:Decrypt", true, true},
		{"KMSAccessDeniedException", "", true, false},
		{"InternalException", "kms:Decrypt timed out", false, false},
		{"ValidationException", "Name is too long", false, false},
	} {
		err := &smithy.GenericAPIError{Code: test.code, Message: test.message}
		if IsAccessDenied(err) != test.expectDenied || IsDecryptDenied(err) != test.expectDecrypt {
			t.Errorf("%v: Denied = %v, DecryptDenied = %v", err, IsAccessDenied(err), IsDecryptDenied(err))
		}
	}
}
