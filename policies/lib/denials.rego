package ecsaudit.lib

# METADATA
# description: Why a role does not have a permission, as the end of a sentence.
refusal(denial) := $"{denial.detail} denies it" if {
	denial.cause == "denied"
} else := $"its permissions boundary, {denial.detail}, does not allow it" if {
	denial.cause == "boundary"
} else := $"{denial.detail} does not allow it" if {
	denial.cause == "resource_policy"
} else := $"this plan replaces the role, and does not create {denial.detail} again" if {
	denial.cause == "left_behind"
} else := {
	"not_allowed": "no policy allows it",
	"absent": "the key does not exist",
	"destroyed": "this plan destroys the key",
	"disabled": "the key is disabled, or scheduled for deletion",
}[denial.cause]

# METADATA
# description: The IAM statements that grant the permissions which are denied for one `cause`, for `paste`.
statements(denials, cause) := concat(",\n", {_iam_statement(denials, denial.resource) | some denial in denials; denial.cause == cause})

_iam_statement(denials, resource) := concat("\n", [
	`{`,
	`  "Effect": "Allow",`,
	$`  "Action": [{concat(", ", {json.marshal(denial.action) | some denial in denials; denial.resource == resource})}],`,
	$`  "Resource": {json.marshal(resource)}`,
	`}`,
])
