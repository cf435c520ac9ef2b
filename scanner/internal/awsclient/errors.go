package awsclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/smithy-go"
)

const (
	offlineHint              = ", or pass --offline to audit without AWS"
	connectionFailureMessage = "AWS cannot be reached; check the network, the proxy and AWS_ENDPOINT_URL" + offlineHint
)

var errNoMFACode = errors.New("the profile needs an MFA code, and none was typed; run ecsaudit in a terminal, " +
	"or set the variables that `aws configure export-credentials --format env` prints" + offlineHint)

type (
	configurationError   struct{ error }
	credentialsError     struct{ error }
	accountMismatchError struct{ caller string }
)

func (e credentialsError) Unwrap() error     { return e.error }
func (e accountMismatchError) Error() string { return "the credentials are for account " + e.caller }

// ErrorCode returns AWS's code for an error, or "".
func ErrorCode(err error) string {
	if apiErr, ok := errors.AsType[smithy.APIError](err); ok {
		return apiErr.ErrorCode()
	}
	return ""
}

// HasErrorCode reports whether err is an AWS error with one of codes.
func HasErrorCode(err error, codes ...string) bool { return slices.Contains(codes, ErrorCode(err)) }

// denialCodes are the error codes for a missing permission, besides those that contain "AccessDenied".
var denialCodes = []string{"UnauthorizedOperation", "NotAuthorized", "NotAuthorizedException", "AuthorizationError"}

// IsAccessDenied reports whether err is caused by a missing permission. Some APIs wrap IAM's message in a generic error code.
func IsAccessDenied(err error) bool {
	code := ErrorCode(err)
	return strings.Contains(code, "AccessDenied") || slices.Contains(denialCodes, code) ||
		code != "" && strings.Contains(err.Error(), "not authorized")
}

// IsDecryptDenied reports whether the call itself is allowed, but the customer key of the resource denies kms:Decrypt.
func IsDecryptDenied(err error) bool {
	return IsAccessDenied(err) && strings.Contains(strings.ToLower(err.Error()), "kms:decrypt")
}

// ErrorPermission returns the IAM action of the call that failed.
func ErrorPermission(err error) string {
	if operation, ok := errors.AsType[*smithy.OperationError](err); ok {
		return formatIAMAction(operation.Service(), operation.Operation())
	}
	return "a call"
}

var rejectedCredentialCodes = []string{
	"ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId", "UnrecognizedClientException", "InvalidAccessKeyId",
	"SignatureDoesNotMatch", "InvalidSignatureException", "RequestExpired", "InvalidToken",
}

// DescribeError returns the cause of err and its remedy. The message depends only on the cause, so that equal failures can be deduplicated. It omits
// AWS's message, which can contain parts of the request.
func DescribeError(ctx context.Context, err error) string {
	if ctx.Err() != nil {
		return context.Cause(ctx).Error()
	}
	action := ErrorPermission(err)
	if accountErr, ok := errors.AsType[accountMismatchError](err); ok {
		return accountErr.Error() + ", and the resources are in another; use that account's credentials or pass --role-arn"
	}
	if configErr, ok := errors.AsType[configurationError](err); ok {
		return "the AWS configuration cannot be loaded: " + configErr.Error() + "; fix it" + offlineHint
	}
	if _, ok := errors.AsType[credentialsError](err); ok {
		return describeCredentialsError(err)
	}
	networkErr, isNetwork := errors.AsType[net.Error](err)
	switch code := ErrorCode(err); {
	case slices.Contains(rejectedCredentialCodes, code):
		return "AWS rejected the credentials as expired or invalid, or the region is not enabled (" + code + "); renew them" + offlineHint
	case code == "RegionDisabledException":
		return "STS is turned off in this region; turn it on in the account settings of IAM"
	case IsAccessDenied(err) && action == "sts:AssumeRole":
		return "AWS denied sts:AssumeRole; check the role's trust policy and its external id"
	case IsDecryptDenied(err):
		return "AWS denied kms:Decrypt, which " + action + " needs for a resource with a customer key; grant it on that key"
	case IsAccessDenied(err):
		return "AWS denied " + action + "; grant it (`ecsaudit iam-policy` prints all needed permissions)"
	case isThrottled(err):
		return "AWS kept throttling " + action + "; run again when fewer deployments are calling AWS"
	case isUnreachable(err):
		return connectionFailureMessage
	case errors.Is(err, context.DeadlineExceeded) || isNetwork && networkErr.Timeout():
		return "AWS did not answer " + action + " in time; run again" + offlineHint
	case code != "":
		return "AWS failed " + action + " (" + code + "); run again"
	}
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && response.HTTPStatusCode() >= http.StatusInternalServerError {
		return fmt.Sprintf("AWS or a proxy answered %s with HTTP %d; run again", action, response.HTTPStatusCode())
	}
	return "AWS gave no usable answer to " + action + "; check the network and the proxy, and run again"
}

func describeCredentialsError(err error) string {
	_, isProcessError := errors.AsType[*processcreds.ProviderError](err)
	_, isTokenInvalid := errors.AsType[*ssocreds.InvalidTokenError](err)
	// The SDK has no types for these causes.
	containsText := func(text string) bool { return strings.Contains(err.Error(), text) }
	isSSOError := containsText("operation error SSO:")
	switch code := ErrorCode(err); {
	case errors.Is(err, errNoMFACode):
		return errNoMFACode.Error()
	case isProcessError: // its error includes the process's output
		return "the profile's credential_process failed; run it yourself to see why" + offlineHint
	case isUnreachable(err) && !containsText("ec2imds"):
		return connectionFailureMessage
	case isSSOError && (code == "ForbiddenException" || code == "ResourceNotFoundException"):
		return "AWS SSO does not give you this role in this account; check the profile's sso_account_id and sso_role_name" + offlineHint
	case isTokenInvalid || isSSOError && code == "UnauthorizedException" || containsText("cached SSO token"):
		return "the AWS SSO session has expired; run `aws sso login`" + offlineHint
	case containsText("MultiFactorAuthentication"):
		return "AWS did not accept the MFA code; wait for the next code, and run again"
	case code != "":
		return "AWS credentials could not be obtained (" + code + "); check the profile or the role" + offlineHint
	case containsText("jwt"):
		return "the web identity token cannot be read; check AWS_WEB_IDENTITY_TOKEN_FILE or web_identity_token_file" + offlineHint
	}
	return "no AWS credentials were found; set them in the same way as for the AWS CLI" + offlineHint
}
