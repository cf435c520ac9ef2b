package projection

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
)

// namingArguments are the arguments from which AWS derives a name and an ARN.
type namingArguments struct {
	Name         unknown.Text `json:"name"`
	NamePrefix   unknown.Text `json:"name_prefix"`
	Bucket       unknown.Text `json:"bucket"`
	BucketPrefix unknown.Text `json:"bucket_prefix"`
	Path         unknown.Text `json:"path"`
	Region       string       `json:"region"`
	SecretID     unknown.Text `json:"secret_id"`
	Family       unknown.Text `json:"family"`
	TargetKeyID  unknown.Text `json:"target_key_id"`
}

// aliasingTypePrefixes match the types without an ARN format whose ARN may equal that of a type with one.
var aliasingTypePrefixes = []string{"aws_secretsmanager_", "aws_ssm_", "aws_cloudwatch_log_", "aws_ecr_", "aws_iam_", "aws_s3_", "aws_kms_"}

// The lengths of the ids that AWS and Terraform generate.
const (
	secretSuffixLength = 6
	uniqueSuffixLength = 26
	uuidLength         = 36
	resourceIDLength   = 17
)

// allocateSymbolID returns the same rune for equal keys, from a Unicode plane that has no placeholder.
func (s *ProjectedState) allocateSymbolID(key any) rune {
	const firstID = 0x20000
	if s.symbolIDs[key] == 0 {
		s.symbolIDs[key] = rune(firstID + len(s.symbolIDs))
	}
	return s.symbolIDs[key]
}

func (s *ProjectedState) newNameSymbol(key any, length int) unknown.Text {
	return unknown.NewNameSymbol(s.allocateSymbolID(key), length)
}

func (s *ProjectedState) newGeneratedSymbol(key any, length int) unknown.Text {
	return unknown.NewGeneratedSymbol(s.allocateSymbolID(key), length)
}

// Expand replaces each reference to a new resource's name, id or ARN with its known parts. The parts that AWS will
// generate become symbols, which are equal for one resource and differ between resources.
func (s *ProjectedState) Expand(text unknown.Text) unknown.Text {
	if !text.HasPlaceholder() {
		return text
	}
	var expanded strings.Builder
	for _, r := range text {
		if !unknown.IsReference(r) {
			expanded.WriteRune(r)
			continue
		}
		if _, isCached := s.expansionCache[r]; !isCached {
			s.expansionCache[r] = unknown.Text(r) // terminates a reference cycle
			if reference, ok := s.resolveReference(unknown.Text(r)); ok && (reference.Object.IsDataSource || reference.Object.Action.Creates()) {
				s.expansionCache[r] = cmp.Or(s.renderReference(reference), unknown.Text(r))
			}
		}
		expanded.WriteString(string(s.expansionCache[r]))
	}
	return unknown.Text(expanded.String())
}

// renderReference returns "" if nothing is known about the value of reference.
func (s *ProjectedState) renderReference(reference resource.Reference) unknown.Text {
	object, attribute := reference.Object, reference.Attribute
	switch _, hasFormat := resource.ARNFormats[object.Type]; {
	case object.IsDataSource:
		return s.renderDataSourceAttribute(object, attribute)
	case hasFormat || object.Type == "aws_secretsmanager_secret_version":
		return s.renderNameOrARN(object, attribute)
	case object.Type == "aws_ecs_task_definition":
		return s.renderDefinitionAttribute(object, attribute)
	case attribute == resource.MasterSecret:
		scope, prefix := s.ResolveScope(s.findInput(object), arn.Scope{}), unknown.Text("secret:rds!cluster-")
		if object.Type == "aws_db_instance" {
			prefix = "secret:rds!db-"
		}
		name := prefix + s.newGeneratedSymbol(reference, uuidLength) + "-" + s.newGeneratedSymbol(&object.Address, secretSuffixLength)
		return FormatARN(scope.Partition(), "secretsmanager", s.renderScope(scope), name)
	case slices.ContainsFunc(aliasingTypePrefixes, func(prefix string) bool { return strings.HasPrefix(object.Type, prefix) }):
		return ""
	case strings.HasPrefix(object.Type, "aws_") && (attribute == "arn" || attribute == "id"):
		// For many types the id is the ARN, so both have the same value.
		return "arn:" + s.newGeneratedSymbol(object, resourceIDLength)
	}
	return ""
}

// renderDataSourceAttribute is renderReference for a data source that is read during the apply.
func (s *ProjectedState) renderDataSourceAttribute(object *resource.Object, attribute string) unknown.Text {
	scope := s.ResolveScope(s.findInput(object), arn.Scope{})
	switch object.Type {
	case "aws_caller_identity":
		if !scope.hasMultipleProviders && (attribute == "account_id" || attribute == "id") {
			return unknown.Text(s.renderScope(scope).Account)
		}
	case "aws_iam_policy": // for any other policy, the name does not determine the account
		if optional.Value(s.evaluateObject[namingArguments](object)).Name == taskExecutionPolicyPath.LastSegment() && (attribute == "arn" || attribute == "id") {
			return FormatARN(scope.Partition(), "iam", arn.Scope{Account: "aws"}, taskExecutionPolicyPath)
		}
	case "aws_ssm_parameter", "aws_ecr_repository", "aws_s3_bucket", "aws_iam_role": // only the name in a role's ARN is used
		if !scope.hasMultipleProviders {
			return s.renderNameOrARN(object, attribute)
		}
	}
	return ""
}

func (s *ProjectedState) renderNameOrARN(object *resource.Object, attribute string) unknown.Text {
	arguments := s.evaluateObject[namingArguments](object)
	if arguments == nil {
		return ""
	}
	if object.Type == "aws_secretsmanager_secret_version" {
		if secret := s.Expand(arguments.SecretID); (attribute == "arn" || attribute == "secret_arn") && secret.HasPrefix("arn:") {
			return secret
		}
		return ""
	}
	name := s.renderName(object, arguments)
	providerScope := s.ResolveScope(s.findInput(object), clearUnknownParts(arn.Scope{Region: arguments.Region}))
	scope, format := s.renderScope(providerScope), resource.ARNFormats[object.Type]
	if attribute == "target_key_arn" {
		if keyID := parseKeyID(s.Expand(arguments.TargetKeyID)); !keyID.HasPlaceholder() {
			return FormatARN(providerScope.Partition(), "kms", scope, "key/"+keyID)
		}
	}
	path := name
	switch object.Type {
	case "aws_secretsmanager_secret":
		path += "-" + s.newGeneratedSymbol(&object.Address, secretSuffixLength)
	case "aws_ssm_parameter":
		path = name.TrimPrefix("/")
	case "aws_iam_role", "aws_iam_policy":
		scope.Region, path = "", s.Expand(cmp.Or(arguments.Path, "/"))+name
	case "aws_s3_bucket":
		scope = arn.Scope{}
	}
	idIsARN := object.Type == "aws_secretsmanager_secret" || object.Type == "aws_iam_policy" || object.Type == "aws_ecs_cluster"
	switch {
	case attribute == "arn", attribute == "id" && idIsARN:
		return FormatARN(providerScope.Partition(), format.Service, scope, unknown.Text(format.Prefix)+path)
	case attribute == "id", attribute == "name", attribute == "bucket", attribute == "key_id":
		return name
	}
	return ""
}

// NewRevisionSymbol represents the revision number that a new task definition will get.
func (s *ProjectedState) NewRevisionSymbol(definition *resource.Object) unknown.Text {
	return s.newNameSymbol(definition, 0)
}

func (s *ProjectedState) renderDefinitionAttribute(object *resource.Object, attribute string) unknown.Text {
	arguments := s.evaluateObject[namingArguments](object)
	if arguments == nil {
		return ""
	}
	scope, family := s.ResolveScope(s.findInput(object), clearUnknownParts(arn.Scope{Region: arguments.Region})), s.Expand(arguments.Family)
	familyARN, revision := FormatARN(scope.Partition(), "ecs", s.renderScope(scope), "task-definition/"+family), s.NewRevisionSymbol(object)
	return map[string]unknown.Text{"id": family, "revision": revision, "arn_without_revision": familyARN, "arn": familyARN + ":" + revision}[attribute]
}

func (s *ProjectedState) renderName(object *resource.Object, arguments *namingArguments) unknown.Text {
	if object.Type == "aws_kms_key" {
		return s.newGeneratedSymbol(object, uuidLength)
	}
	name := cmp.Or(arguments.Name, arguments.Bucket)
	if reference, ok := s.resolveReference(name); ok && reference.Object == object { // the name is omitted, or has an untraceable part
		var configured namingArguments
		if block := s.Inventory.FindBlock(s.findInput(object), object); block.Source.ConfiguredAttributes("name", "bucket").Decode(&configured) != nil {
			configured.Name = unknown.Placeholder
		}
		name = cmp.Or(configured.Name, configured.Bucket)
	}
	if name == "" {
		return s.expandName(object, cmp.Or(arguments.NamePrefix, arguments.BucketPrefix, "terraform-")) + s.newGeneratedSymbol(object, uniqueSuffixLength)
	}
	return s.expandName(object, name)
}

// expandName is Expand for the name of object. It replaces each untraceable placeholder with a symbol, so that all references
// to object expand to equal strings.
func (s *ProjectedState) expandName(object *resource.Object, name unknown.Text) (expanded unknown.Text) {
	for offset, r := range s.Expand(name) {
		part := unknown.Text(r)
		if !part.IsTraceable() {
			part = s.newNameSymbol([2]any{object, offset}, 0)
		}
		expanded += part
	}
	return expanded
}

// ResolveName returns the known parts of the name of a resource that a plan creates.
func (s *ProjectedState) ResolveName(object *resource.Object) unknown.Text {
	return s.memoize([2]any{"name", object}, func() unknown.Text { return cmp.Or(s.renderNameOrARN(object, "name"), unknown.Placeholder) })
}

// FormatARN joins the fields of an ARN.
func FormatARN(partition, service string, scope arn.Scope, path unknown.Text) unknown.Text {
	return unknown.Text("arn:"+partition+":"+service+":"+scope.Region+":"+scope.Account+":") + path
}

// FormatARN joins the fields of an ARN in the task's partition.
func (r *TaskResolver) FormatARN(service string, scope arn.Scope, path unknown.Text) unknown.Text {
	return FormatARN(r.ProviderScope.Partition(), service, scope, path)
}

// SplitARN is the inverse of FormatARN. If text is not an ARN, service is empty and path is text.
func SplitARN(text unknown.Text) (service string, scope arn.Scope, path unknown.Text) {
	const fieldCount = 6
	fields := strings.SplitN(string(text), ":", fieldCount)
	if len(fields) < fieldCount || fields[0] != "arn" {
		return "", arn.Scope{}, text
	}
	return fields[2], arn.Scope{Region: fields[3], Account: fields[4]}, unknown.Text(fields[5])
}
