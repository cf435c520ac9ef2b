package projection

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/iam"
	"ecsaudit/scanner/internal/live/kms"
	"ecsaudit/scanner/internal/resource"
)

type keyResource struct {
	ARN       unknown.Text    `json:"arn"`
	Policy    unknown.Text    `json:"policy"`
	IsEnabled resource.Scalar `json:"is_enabled"`
}

type aliasResource struct {
	Name        unknown.Text `json:"name"`
	TargetKeyID unknown.Text `json:"target_key_id"`
}

var (
	kmsKeys = NewIndex(NewTable[keyResource]("aws_kms_key"), func(state *ProjectedState, entry *Entry[keyResource]) []unknown.Text {
		return []unknown.Text{parseKeyID(state.Expand(entry.Values.ARN))}
	})
	keyAliases             = NewAttributeIndex(NewTable[aliasResource]("aws_kms_alias"), func(alias *aliasResource) []unknown.Text { return []unknown.Text{alias.Name} })
	keyPolicies, keyGrants = newPolicyIndex("aws_kms_key_policy"), newPolicyIndex("aws_kms_grant")
)

// parseKeyID returns the key id or the "alias/NAME" in reference, which may be an ARN.
func parseKeyID(reference unknown.Text) unknown.Text {
	_, _, path := SplitARN(reference)
	return path.TrimPrefix("key/")
}

// Disabled is the code for a key that exists but cannot be used.
const Disabled unknown.Code = "disabled"

// Key is a KMS key after the apply.
type Key struct {
	Existence
	ARN unknown.Text
	// Policy is nil for an AWS managed key.
	Policy *iam.Policy
}

// FindKey looks up a key by id, alias or ARN.
func (r *TaskResolver) FindKey(scope arn.Scope, reference unknown.Text) Key {
	if service, arnScope, _ := SplitARN(reference); service != "" {
		scope = arnScope
	}
	id := parseKeyID(reference)
	if id.HasPrefix("alias/aws/") {
		return Key{Truth: unknown.Yes}
	}
	aliases := keyAliases.findNearest(r, scope, id)
	for _, alias := range aliases.After {
		id = parseKeyID(r.Expand(alias.Values.TargetKeyID))
	}
	matches := kmsKeys.Find(r, scope, id)
	if id.HasPrefix("alias/") {
		matches.UnknownReason = cmp.Or(matches.UnknownReason, aliases.UnknownReason)
	}
	entry, liveKey, existence := matches.resolve(func() unknown.Lookup[kms.Key] { return r.Load(kms.Keys, scope, id) })
	key := Key{Existence: existence, ARN: r.FormatARN("kms", scope, "key/"+id)}
	var inlineDocument unknown.Text
	switch {
	case liveKey != nil && liveKey.State != "Enabled" && liveKey.State != "Updating" && entry == nil:
		key.ARN, key.Truth, key.Code = unknown.Text(liveKey.ARN), unknown.No, Disabled
		return key
	case entry != nil && entry.Values.IsEnabled == "false":
		key.Truth, key.Code = unknown.No, Disabled
		return key
	case liveKey != nil && liveKey.Policy == nil, existence.Truth != unknown.Yes:
		return key
	case entry != nil:
		key.ARN = r.Expand(entry.Values.ARN)
		_, keyScope, _ := SplitARN(key.ARN)
		defaultPolicy := `{"Statement": {"Effect": "Allow", "Action": "kms:*", "Resource": "*", "Principal": {"AWS": "` + keyScope.Account + `"}}}`
		inlineDocument = cmp.Or(entry.Values.Policy, unknown.Text(defaultPolicy))
	default:
		key.ARN = unknown.Text(liveKey.ARN)
	}
	key.Policy = r.projectResourcePolicy(iam.KeyPolicy, keyPolicies.Find(r, scope, parseKeyID(key.ARN)), inlineDocument, func() unknown.Lookup[iam.Policy] {
		return unknown.Found(optional.Value(liveKey).Policy)
	})
	if key.Policy == nil { // destroying aws_kms_key_policy does not remove the policy
		key.Policy = new(iam.NewUnavailablePolicy(iam.KeyPolicy, "the plan does not show what the key's policy will be"))
	}
	return key
}

// CheckGrants returns Maybe if a grant may allow the role to use key, and otherwise No.
func (r *TaskResolver) CheckGrants(key *Key, roleARN unknown.Text) unknown.Result {
	_, scope, _ := SplitARN(key.ARN)
	mayBeGranted := unknown.NewMaybeResult("a grant may let the role use the key")
	if matches := keyGrants.Find(r, scope, parseKeyID(key.ARN)); len(matches.After) > 0 || matches.UnknownReason != "" {
		return mayBeGranted
	}
	if key.IsNew {
		return unknown.NewNo(Absent)
	}
	grantees := r.Load(kms.Grantees, scope, key.ARN)
	if slices.ContainsFunc(optional.Value(grantees.Value), func(grantee string) bool {
		return roleARN.HasPlaceholder() || strings.Contains(grantee+"/", "/"+string(roleARN.LastSegment())+"/") || strings.HasSuffix(grantee, ":root")
	}) {
		return mayBeGranted
	}
	if grantees.IsUnavailable() {
		return grantees.Result
	}
	return unknown.NewNo(Absent)
}
