package resource

import (
	"slices"

	"ecsaudit/internal/unknown"
)

// MasterSecret is the Reference.Attribute of the secret that RDS creates for a new database.
const MasterSecret = "master_user_secret.0.secret_arn"

// Reference is one attribute of one resource instance.
type Reference struct {
	Object    *Object
	Attribute string
}

// References maps each unknown attribute to a unique placeholder, and back. The zero value is ready to use.
// Concurrent reads are safe after evaluation has finished.
type References struct {
	placeholders map[Reference]string
	targets      map[string]Reference
	countByKind  [2]int
}

// Resolve returns the target of text, if text is exactly one placeholder of a reference.
func (r *References) Resolve(text string) (Reference, bool) {
	reference, ok := r.targets[text]
	return reference, ok
}

// FindAll lists the references in text, in order.
func (r *References) FindAll(text string) []Reference {
	var references []Reference
	for _, placeholder := range text {
		if unknown.IsReference(placeholder) && r.targets[string(placeholder)].Object != nil {
			references = append(references, r.targets[string(placeholder)])
		}
	}
	return references
}

// AllocatePlaceholder returns the placeholder of reference, or unknown.Placeholder if the range is exhausted.
func (r *References) AllocatePlaceholder(reference Reference) string {
	if placeholder, ok := r.placeholders[reference]; ok {
		return placeholder
	}
	kind := unknown.AttributeReference
	if IsIdentifier(reference.Attribute) {
		kind = unknown.IdentifierReference
	}
	placeholder := unknown.NewReference(kind, r.countByKind[kind])
	if placeholder == unknown.Placeholder {
		return placeholder
	}
	if r.placeholders == nil {
		r.placeholders, r.targets = map[Reference]string{}, map[string]Reference{}
	}
	r.countByKind[kind]++
	r.placeholders[reference], r.targets[placeholder] = placeholder, reference
	return placeholder
}

var identifierAttributes = []string{"arn", "arn_without_revision", "id", "name", "bucket", "family", "key_id", "dns_name", "repository_url", MasterSecret}

// IsIdentifier reports whether attribute is never empty once its resource exists, so that `!= null` is true before the apply.
func IsIdentifier(attribute string) bool { return slices.Contains(identifierAttributes, attribute) }

// ARNFormat holds the constant parts of the ARNs of one resource type. Prefix precedes the name in the resource field.
type ARNFormat struct{ Service, Prefix string }

// ARNFormats has the resource types whose ARN a task's role may need.
var ARNFormats = map[string]ARNFormat{
	"aws_secretsmanager_secret": {"secretsmanager", "secret:"}, "aws_ssm_parameter": {"ssm", "parameter/"},
	"aws_cloudwatch_log_group": {"logs", "log-group:"}, "aws_ecr_repository": {"ecr", "repository/"},
	"aws_iam_role": {"iam", "role"}, "aws_iam_policy": {"iam", "policy"}, "aws_s3_bucket": {"s3", ""},
	"aws_kms_key": {"kms", "key/"}, "aws_kms_alias": {"kms", ""}, "aws_ecs_cluster": {"ecs", "cluster/"},
}
