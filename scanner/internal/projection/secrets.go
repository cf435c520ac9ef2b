package projection

import (
	"cmp"
	"regexp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/live/secretsmanager"
	"ecsaudit/scanner/internal/live/ssm"
	"ecsaudit/scanner/internal/resource"
)

// The codes for a secret that exists but cannot be read.
const (
	ScheduledForDeletion unknown.Code = "scheduled_for_deletion"
	NoValue              unknown.Code = "no_value"
	NoValueYet           unknown.Code = "no_value_yet"
	// AmbiguousARN is a partial ARN whose name ends like the suffix of a complete ARN.
	AmbiguousARN unknown.Code = "ambiguous_arn"
)

type secretResource struct {
	Name     unknown.Text            `json:"name"`
	ARN      unknown.Text            `json:"arn"`
	KeyID    unknown.Text            `json:"kms_key_id"`
	Policy   unknown.Text            `json:"policy"`
	Replicas resource.List[struct{}] `json:"replica"`
}

// secretChildResource is a version, a rotation or a policy of a secret.
type secretChildResource struct {
	SecretID  unknown.Text `json:"secret_id"`
	SecretARN unknown.Text `json:"secret_arn"`
	Policy    unknown.Text `json:"policy"`
}

func (c secretChildResource) document() unknown.Text { return c.Policy }

type parameterResource struct {
	Name  unknown.Text `json:"name"`
	Type  unknown.Text `json:"type"`
	KeyID unknown.Text `json:"key_id"`
}

var (
	secrets = NewIndex(NewTable[secretResource]("aws_secretsmanager_secret"), func(state *ProjectedState, entry *Entry[secretResource]) []unknown.Text {
		if hasUntraceableARN(entry) {
			return []unknown.Text{entry.Values.Name}
		}
		return []unknown.Text{state.Expand(entry.Values.Name), parseSecretID(state.Expand(entry.Values.ARN))}
	})
	secretVersions = newSecretChildIndex("aws_secretsmanager_secret_version", "aws_secretsmanager_secret_rotation")
	secretPolicies = newSecretChildIndex("aws_secretsmanager_secret_policy")
	parameters     = NewIndex(NewTable[parameterResource]("aws_ssm_parameter"), func(state *ProjectedState, entry *Entry[parameterResource]) []unknown.Text {
		return []unknown.Text{state.Expand(entry.Values.Name).TrimPrefix("/")}
	})
	secretSuffixPattern = regexp.MustCompile(`-[A-Za-z0-9]{6}$`)
)

func hasUntraceableARN(entry *Entry[secretResource]) bool {
	return !entry.Input.CanEvaluate() && !entry.Values.ARN.IsKnown()
}

func newSecretChildIndex(resourceTypes ...string) *Index[secretChildResource] {
	return NewIndex(NewTable[secretChildResource](resourceTypes...), func(state *ProjectedState, entry *Entry[secretChildResource]) []unknown.Text {
		return []unknown.Text{parseSecretID(state.Expand(cmp.Or(entry.Values.SecretID, entry.Values.SecretARN)))}
	})
}

// parseSecretID returns the name of a secret, with its random suffix if nameOrARN has one.
func parseSecretID(nameOrARN unknown.Text) unknown.Text {
	_, _, path := SplitARN(nameOrARN)
	return path.TrimPrefix("secret:")
}

// Secret is a Secrets Manager secret or an SSM parameter after the apply.
type Secret struct {
	Existence
	// ARN is the complete ARN if IsDescribed is true, and otherwise the one that was looked up.
	ARN, Name unknown.Text
	Scope     arn.Scope
	// KeyReference is the id, alias or ARN of its customer managed key, or empty.
	KeyReference unknown.Text
	// IsDescribed is true if the inputs or AWS describe it, even if it has no value.
	IsDescribed bool
	// ChangedAt is the Unix time of its last change in AWS, or 0.
	ChangedAt int64

	entry *Entry[secretResource]
}

// FindSecret looks up a secret by a complete or partial ARN. An empty stage means AWSCURRENT.
func (r *TaskResolver) FindSecret(secretARN unknown.Text, stage string) Secret {
	return r.projectSecret(secretARN, stage, false)
}

// FindSecretByName looks up a secret by name.
func (r *TaskResolver) FindSecretByName(scope arn.Scope, name unknown.Text) Secret {
	return r.projectSecret(r.FormatARN("secretsmanager", scope, "secret:"+name), "", true)
}

func (r *TaskResolver) projectSecret(secretARN unknown.Text, stage string, byName bool) Secret {
	_, scope, _ := SplitARN(secretARN)
	id := parseSecretID(secretARN)
	matches := secrets.findNearest(r, scope, id)
	entry, liveSecret, existence := matches.resolve(func() unknown.Lookup[secretsmanager.Secret] {
		if byName {
			return r.Load(secretsmanager.Secrets, scope, id)
		}
		return r.Load(secretsmanager.Secrets, scope, r.completeARN(secretARN))
	})
	secret := Secret{Existence: existence, ARN: secretARN, Name: id, Scope: scope, IsDescribed: existence.Truth == unknown.Yes, entry: entry}
	r.recordKeyChanges(existence)
	if liveSecret != nil {
		secret.ARN, secret.KeyReference, secret.ChangedAt = unknown.Text(liveSecret.ARN), unknown.Text(liveSecret.Key), liveSecret.ChangedAt
	}
	if entry != nil {
		if secret.ARN, secret.KeyReference = r.Expand(entry.Values.ARN), r.Expand(entry.Values.KeyID); hasUntraceableARN(entry) {
			secret.ARN = secretARN + "-" + r.newGeneratedSymbol(entry.Object, secretSuffixLength)
		}
	}
	if entries := slices.Concat(matches.After, matches.Before); len(entries) > 0 {
		secret.Name = r.Expand(entries[0].Values.Name)
	} else if liveSecret != nil {
		secret.Name = unknown.Text(secretSuffixPattern.ReplaceAllString(string(parseSecretID(secret.ARN)), ""))
	}
	switch {
	case existence.Code == Absent && r.hasPlannedReplica(id):
		secret.Existence = NewUnknownExistence("it may be a replica that the plan creates")
	case existence.Truth != unknown.Yes:
	case liveSecret != nil && liveSecret.Deleting:
		secret.Truth, secret.Code = unknown.No, ScheduledForDeletion
	case !byName && secret.Name == id && parseSecretID(secret.ARN) != id && secretSuffixPattern.MatchString(string(id)):
		secret.Truth, secret.Code = unknown.No, AmbiguousARN
	case liveSecret == nil || !slices.Contains(liveSecret.Stages, cmp.Or(stage, "AWSCURRENT")):
		r.checkSecretVersions(&secret, liveSecret != nil || secret.IsNew)
	}
	return secret
}

// FindMasterSecret returns the secret that RDS creates for a new database, if text starts with a reference to one.
func (r *TaskResolver) FindMasterSecret(text unknown.Text) (Secret, bool) {
	placeholder, _, _ := text.Cut(":")
	reference, ok := r.resolveReference(placeholder)
	if !ok || reference.Attribute != resource.MasterSecret {
		return Secret{}, false
	}
	r.record(Dependencies{IsChanged: true})
	secret := Secret{
		Truth: unknown.Yes, IsNew: true, Address: reference.Object.Address, IsDescribed: true,
		ARN: r.Expand(placeholder), Name: unknown.Text("of " + reference.Object.Address), Scope: r.CurrentScope(),
	}
	type databaseResource struct {
		KeyID unknown.Text `json:"master_user_secret_kms_key_id"`
	}
	keyID := optional.Value(r.evaluateObject[databaseResource](reference.Object)).KeyID
	if keySource, _ := r.resolveReference(keyID); keySource.Object != reference.Object { // a self-reference means that AWS chooses the key
		secret.KeyReference = r.Expand(keyID)
	}
	return secret, true
}

// recordKeyChanges records that only AWS can show whether an undescribed secret uses a key that a plan changes.
func (r *TaskResolver) recordKeyChanges(secret Existence) {
	if secret.Truth == unknown.Maybe {
		r.record(Dependencies{MayBeChanged: kmsKeys.table.hasUpdates(r.ProjectedState) || keyPolicies.table.HasChanges(r.ProjectedState)})
	}
}

// completeARN replaces the symbols for the task's account and region in text with their values, if those can be determined.
func (r *TaskResolver) completeARN(text unknown.Text) unknown.Text {
	service, scope, path := SplitARN(text)
	if scope, result := r.completeScope(scope); result.Truth == unknown.Yes && service != "" {
		return FormatARN(scope.Partition(), service, scope, path)
	}
	return text
}

func (r *TaskResolver) hasPlannedReplica(id unknown.Text) bool {
	return slices.ContainsFunc(secrets.Find(r, arn.Scope{}, id).After, func(entry *Entry[secretResource]) bool {
		return entry.IsChanged && len(entry.Values.Replicas.Known) > 0
	})
}

// checkSecretVersions updates the result of secret if no input declares a version of it. lacksVersion is true if secret
// is known to have no version before the apply.
func (r *TaskResolver) checkSecretVersions(secret *Secret, lacksVersion bool) {
	byARN, byName := secretVersions.Find(r, secret.Scope, parseSecretID(secret.ARN)), secretVersions.Find(r, secret.Scope, secret.Name)
	switch unknownReason := cmp.Or(byARN.UnknownReason, byName.UnknownReason); {
	case byARN.findChanged(!lacksVersion) != nil, byName.findChanged(!lacksVersion) != nil:
	case unknownReason != "" || !lacksVersion:
		secret.Result = unknown.NewMaybeResult(cmp.Or(unknownReason, secret.Detail))
	case secret.IsNew:
		secret.Truth, secret.Code = unknown.No, NoValueYet
	default:
		secret.Truth, secret.Code = unknown.No, NoValue
	}
}

// FindSecretPolicy returns the resource policy of secret, or nil. If readAWS is false, it uses only the inputs.
func (r *TaskResolver) FindSecretPolicy(secret *Secret, readAWS bool) *iam.Policy {
	var inlineDocument unknown.Text
	if entry := secret.entry; entry != nil && (entry.Counterpart == nil || entry.Counterpart.Values.Policy != entry.Values.Policy) {
		inlineDocument = entry.Values.Policy
	}
	matches := secretPolicies.Find(r, secret.Scope, parseSecretID(secret.ARN))
	return r.projectResourcePolicy(iam.SecretPolicy, matches, inlineDocument, func() unknown.Lookup[iam.Policy] {
		switch {
		case secret.IsNew || !readAWS:
			return unknown.NotFound[iam.Policy]()
		case !secret.IsDescribed:
			return unknown.Lookup[iam.Policy]{Result: secret.Result}
		}
		return r.Load(secretsmanager.SecretPolicies, secret.Scope, secret.ARN)
	})
}

// FindParameter looks up an SSM parameter by name.
func (r *TaskResolver) FindParameter(scope arn.Scope, name unknown.Text) Secret {
	path := name.TrimPrefix("/")
	entry, liveParameter, existence := parameters.findNearest(r, scope, path).resolve(func() unknown.Lookup[ssm.Parameter] { return r.Load(ssm.Parameters, scope, path) })
	parameter := Secret{Existence: existence, Name: name, Scope: scope, IsDescribed: existence.Truth == unknown.Yes, ARN: r.FormatARN("ssm", scope, "parameter/"+path)}
	r.recordKeyChanges(existence)
	if entry == nil {
		parameter.KeyReference = unknown.Text(optional.Value(liveParameter).Key)
	} else if entry.Values.Type != "String" && entry.Values.Type != "StringList" {
		parameter.KeyReference = r.Expand(entry.omitComputed("key_id", entry.Values.KeyID))
	}
	return parameter
}
