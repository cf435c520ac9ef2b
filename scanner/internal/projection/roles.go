package projection

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/iam"
	liveiam "ecsaudit/scanner/internal/live/iam"
	"ecsaudit/scanner/internal/resource"
)

type roleResource struct {
	Name           unknown.Text                        `json:"name"`
	ARN            unknown.Text                        `json:"arn"`
	TrustPolicy    unknown.Text                        `json:"assume_role_policy"`
	Boundary       unknown.Text                        `json:"permissions_boundary"`
	InlinePolicies resource.List[inlinePolicyResource] `json:"inline_policy"`
	PolicyARNs     resource.List[unknown.Text]         `json:"managed_policy_arns"`
}

type inlinePolicyResource struct {
	Role   unknown.Text `json:"role"`
	Name   unknown.Text `json:"name"`
	Policy unknown.Text `json:"policy"`
}

type attachmentResource struct {
	Role      unknown.Text                `json:"role"`
	Roles     resource.List[unknown.Text] `json:"roles"`
	PolicyARN unknown.Text                `json:"policy_arn"`
}

// exclusivePoliciesResource removes from a role the policies that it does not list.
type exclusivePoliciesResource struct {
	Role        unknown.Text                `json:"role_name"`
	PolicyNames resource.List[unknown.Text] `json:"policy_names"`
	PolicyARNs  resource.List[unknown.Text] `json:"policy_arns"`
}

type managedPolicyResource struct {
	Name   unknown.Text `json:"name"`
	Policy unknown.Text `json:"policy"`
}

var (
	roles          = NewAttributeIndex(NewTable[roleResource]("aws_iam_role"), func(role *roleResource) []unknown.Text { return []unknown.Text{role.Name} })
	inlinePolicies = NewAttributeIndex(NewTable[inlinePolicyResource]("aws_iam_role_policy"),
		func(policy *inlinePolicyResource) []unknown.Text { return []unknown.Text{policy.Role} })
	attachments = NewAttributeIndex(NewTable[attachmentResource]("aws_iam_role_policy_attachment", "aws_iam_policy_attachment"),
		func(attachment *attachmentResource) []unknown.Text {
			return append(ListElements(attachment.Roles), attachment.Role)
		})
	exclusivePolicies = NewAttributeIndex(NewTable[exclusivePoliciesResource]("aws_iam_role_policies_exclusive", "aws_iam_role_policy_attachments_exclusive"),
		func(exclusive *exclusivePoliciesResource) []unknown.Text { return []unknown.Text{exclusive.Role} })
	managedPolicies = NewAttributeIndex(NewTable[managedPolicyResource]("aws_iam_policy"),
		func(policy *managedPolicyResource) []unknown.Text { return []unknown.Text{policy.Name} })
)

// Role is an IAM role after the apply.
type Role struct {
	Existence
	iam.Role
	Name        unknown.Text
	TrustPolicy iam.Policy
	// OrphanedAttachment is the address of a policy or attachment that the role loses, because a plan replaces only the role.
	OrphanedAttachment string
}

// FindRole looks up a role by name. If withPolicies is true, it also loads the role's policies, which takes more calls.
func (r *TaskResolver) FindRole(name unknown.Text, withPolicies bool) Role {
	key := name
	if withPolicies {
		key += liveiam.WithPolicies
	}
	return r.memoizeWithDependencies("role", key, func(r *TaskResolver) Role { return r.projectRole(name, key, withPolicies) })
}

func (r *TaskResolver) projectRole(name, key unknown.Text, withPolicies bool) Role {
	account := arn.Scope{Account: r.ProviderScope.Account}
	matches := roles.findNearest(r, account, name)
	entry, liveRole, existence := matches.resolve(func() unknown.Lookup[liveiam.Role] { return r.Load(liveiam.Roles, account, key) })
	role := Role{Existence: existence, Name: name}
	if existence.Truth != unknown.Yes {
		if withPolicies { // records the dependencies: a plan can change the policies of a role that is in no input
			inlinePolicies.Find(r, account, name)
			attachments.Find(r, account, name)
			exclusivePolicies.Find(r, account, name)
			r.record(Dependencies{MayBeChanged: managedPolicies.table.hasUpdates(r.ProjectedState)})
		}
		return role
	}
	policies := rolePolicySet{TaskResolver: r, inline: map[unknown.Text]iam.Policy{}, attached: map[unknown.Text]bool{}, hasBaseline: liveRole != nil || existence.IsNew}
	if liveRole != nil {
		role.ARN, role.TrustPolicy, policies.boundaryARN = unknown.Text(liveRole.ARN), liveRole.Trust, unknown.Text(liveRole.Boundary)
		for policyName, policy := range liveRole.Inline {
			policies.inline[unknown.Text(policyName)] = policy
		}
		policies.attachPolicies(unknown.ToTexts(liveRole.Attached)...)
	} else if !existence.IsNew { // another stack may have attached more policies
		policies.addUnavailable(existence.Detail)
	}
	if entry != nil {
		role.ARN, role.TrustPolicy = r.Expand(entry.Values.ARN), r.parsePolicy(iam.TrustPolicy, entry.Values.TrustPolicy)
		policies.applyRoleBlock(entry)
	}
	if withPolicies {
		collision := r.findRoleNameCollision(matches, name)
		inline, attached := collision.filterMatches(inlinePolicies.Find(r, account, name)), collision.filterMatches(attachments.Find(r, account, name))
		if existence.IsNew {
			role.OrphanedAttachment = cmp.Or(findUnchangedAddress(inline), findUnchangedAddress(attached))
		}
		policies.applyInlinePolicies(inline)
		policies.applyAttachments(attached)
		policies.applyExclusives(collision.filterMatches(exclusivePolicies.Find(r, account, name)))
		role.Policies, role.Boundary = policies.buildPolicies()
	}
	return role
}

func findUnchangedAddress[T any](matches Matches[T]) string {
	for _, entry := range matches.After {
		if !entry.IsChanged {
			return entry.Address
		}
	}
	return ""
}

// rolePolicySet holds the policies of a role while the plans' changes are applied to them.
type rolePolicySet struct {
	*TaskResolver
	inline      map[unknown.Text]iam.Policy
	attached    map[unknown.Text]bool
	boundaryARN unknown.Text
	unavailable []iam.Policy
	// hasBaseline is true if the current policies are known, because AWS listed them or the role is new. Unchanged entries are then ignored.
	hasBaseline bool
}

// addUnavailable adds a policy with unknown statements, unless reason is empty.
func (p *rolePolicySet) addUnavailable(reason string) {
	if reason != "" {
		p.unavailable = append(p.unavailable, iam.Policy{UnavailableReason: reason})
	}
}

func (p *rolePolicySet) attachPolicies(policyARNs ...unknown.Text) {
	for _, policyARN := range policyARNs {
		p.attached[p.Expand(policyARN)] = true
	}
}

func (p *rolePolicySet) putInlinePolicy(policy *inlinePolicyResource, address string) {
	if name, key := string(policy.Name), policy.Name; policy.Policy != "" {
		if !key.IsKnown() || key == "" {
			name, key = address, unknown.Text(address+" "+strconv.Itoa(len(p.inline))) // one block can have several policies without a name
		}
		p.inline[key] = p.parsePolicy(iam.FormatInlinePolicyName(name), policy.Policy)
	}
}

// applyRoleBlock applies the policies in the aws_iam_role block. A plan that changes one of its lists removes every policy that the list omits.
func (p *rolePolicySet) applyRoleBlock(entry *Entry[roleResource]) {
	after, before := entry.Values, &roleResource{}
	if entry.Counterpart != nil {
		before = entry.Counterpart.Values
	}
	p.boundaryARN = after.Boundary
	replacesAll := !p.hasBaseline || entry.Action.Creates()
	if replacesAll || !reflect.DeepEqual(after.InlinePolicies, before.InlinePolicies) {
		clear(p.inline)
		for i := range after.InlinePolicies.Known {
			p.putInlinePolicy(&after.InlinePolicies.Known[i], entry.Address)
		}
		if after.InlinePolicies.Incomplete {
			p.addUnavailable("the inline policies of " + entry.Address + " are unknown until the apply")
		}
	}
	if replacesAll || !reflect.DeepEqual(after.PolicyARNs, before.PolicyARNs) {
		clear(p.attached)
		p.attachPolicies(ListElements(after.PolicyARNs)...)
	}
}

func (p *rolePolicySet) applyInlinePolicies(matches Matches[inlinePolicyResource]) {
	p.addUnavailable(matches.UnknownReason)
	for _, entry := range matches.Before {
		delete(p.inline, entry.Values.Name)
	}
	for _, entry := range matches.After {
		if entry.IsChanged || !p.hasBaseline {
			p.putInlinePolicy(entry.Values, entry.Address)
		}
	}
}

func (p *rolePolicySet) applyAttachments(matches Matches[attachmentResource]) {
	p.addUnavailable(matches.UnknownReason)
	for _, entry := range matches.Before {
		delete(p.attached, entry.Values.PolicyARN)
	}
	for _, entry := range matches.After {
		if entry.IsChanged || !p.hasBaseline {
			p.attachPolicies(entry.Values.PolicyARN)
		}
	}
}

func (p *rolePolicySet) applyExclusives(matches Matches[exclusivePoliciesResource]) {
	p.addUnavailable(matches.UnknownReason)
	for _, entry := range matches.After {
		if !entry.IsChanged && p.hasBaseline {
			continue
		}
		if entry.Type == "aws_iam_role_policy_attachments_exclusive" {
			clear(p.attached)
			p.attachPolicies(ListElements(entry.Values.PolicyARNs)...)
		} else if names := ListElements(entry.Values.PolicyNames); !slices.ContainsFunc(names, unknown.Text.HasPlaceholder) {
			isListed := newSet(names)
			maps.DeleteFunc(p.inline, func(name unknown.Text, _ iam.Policy) bool { return !isListed[name] })
		}
	}
}

func (p *rolePolicySet) buildPolicies() (identityPolicies *iam.PolicySet, boundary *iam.Policy) {
	var policies []iam.Policy
	for _, name := range slices.Sorted(maps.Keys(p.inline)) {
		policies = append(policies, p.inline[name])
	}
	for _, policyARN := range slices.Sorted(maps.Keys(p.attached)) {
		policies = append(policies, p.findManagedPolicy(policyARN))
	}
	if p.boundaryARN != "" {
		boundary = new(p.findManagedPolicy(p.Expand(p.boundaryARN)))
	}
	return iam.NewPolicySet(append(policies, p.unavailable...)...), boundary
}

const taskExecutionPolicyPath unknown.Text = "policy/service-role/AmazonECSTaskExecutionRolePolicy"

// taskExecutionPolicy is the content of AmazonECSTaskExecutionRolePolicy, which has not changed since 2017.
var taskExecutionPolicy = iam.Policy{Name: iam.FormatManagedPolicyName("AmazonECSTaskExecutionRolePolicy"), Statements: []iam.Statement{{
	Effect: "Allow", Resources: iam.Patterns{Values: []unknown.Text{"*"}}, Principals: iam.Patterns{Not: true},
	Actions: iam.Patterns{Values: []unknown.Text{
		"ecr:getauthorizationtoken", "ecr:batchchecklayeravailability", "ecr:getdownloadurlforlayer", "ecr:batchgetimage",
		"logs:createlogstream", "logs:putlogevents",
	}},
}}}

func (r *TaskResolver) findManagedPolicy(policyARN unknown.Text) iam.Policy {
	service, scope, path := SplitARN(policyARN)
	if service == "" && policyARN.HasPlaceholder() {
		return iam.NewUnavailablePolicy("a policy", "the ARN of a policy of its role is unknown until the apply")
	}
	isAWSManaged, name := scope.Account == "aws", path.LastSegment()
	if isAWSManaged && path == taskExecutionPolicyPath {
		return taskExecutionPolicy
	}
	var matches Matches[managedPolicyResource]
	if !isAWSManaged {
		matches = managedPolicies.findNearest(r, scope, name)
	}
	label := iam.FormatManagedPolicyName(name.FormatPattern())
	entry, livePolicy, existence := matches.resolve(func() unknown.Lookup[iam.Policy] { return r.Load(liveiam.Policies, arn.Scope{}, policyARN) })
	switch {
	case entry != nil && !name.IsKnown():
		return r.parsePolicy(entry.Address, entry.Values.Policy)
	case entry != nil:
		return r.parsePolicy(label, entry.Values.Policy)
	case livePolicy != nil:
		return *livePolicy
	}
	policy := iam.NewUnavailablePolicy(label, cmp.Or(existence.Detail, label+" is attached, and was not found"))
	policy.NeverDenies = isAWSManaged // the AWS managed policies with a Deny are for quarantine, and no stack attaches them
	return policy
}

// parsePolicy memoizes iam.Parse.
func (s *ProjectedState) parsePolicy(name string, document unknown.Text) iam.Policy {
	return s.memoize([2]string{name, string(document)}, func() iam.Policy { return iam.Parse(name, string(document), s.Expand) })
}
