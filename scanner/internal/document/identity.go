package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// disambiguate sets labelSuffix on targets that share an address and a name, as those of two workspaces do.
func (b *builder) disambiguate() {
	byName, byIdentity := map[[2]string][]*AuditTarget{}, map[string][]*AuditTarget{}
	for _, target := range b.targets {
		key := [2]string{target.Resource, b.Redactor.Mask(target.Name)}
		byName[key] = append(byName[key], target)
	}
	for _, targets := range byName {
		if len(targets) == 1 {
			continue
		}
		for _, target := range targets {
			target.labelSuffix = b.formatLabelSuffix(targets, target)
			identity := strings.Join(target.Identity(), " ")
			byIdentity[identity] = append(byIdentity[identity], target)
		}
	}
	for _, targets := range byIdentity {
		if hasDifferentValues(targets, (*AuditTarget).formatKindAndIdentifiers) {
			for _, target := range targets {
				target.discriminator = cmp.Or(target.Input().Stack.Lineage, target.Input().Name)
			}
		}
	}
}

func hasDifferentValues(targets []*AuditTarget, part func(*AuditTarget) string) bool {
	return slices.ContainsFunc(targets, func(other *AuditTarget) bool { return part(other) != part(targets[0]) })
}

// formatLabelSuffix lists the cluster, account and region by which target differs from targets. If those are sensitive or equal, it uses the input's
// name.
func (b *builder) formatLabelSuffix(targets []*AuditTarget, target *AuditTarget) string {
	var parts []string
	for _, part := range []func(*AuditTarget) string{
		func(s *AuditTarget) string { return s.Cluster },
		func(s *AuditTarget) string { return s.Scope.Account },
		func(s *AuditTarget) string { return s.Scope.Region },
	} {
		if text := part(target); hasDifferentValues(targets, part) && b.Redactor.Mask(text) == text {
			parts = append(parts, text)
		}
	}
	if len(parts) == 0 && target.Block != nil && (!target.Exists || hasDifferentValues(targets, func(s *AuditTarget) string { return s.Cluster + "/" + s.Name + ":" + s.revision })) {
		parts = []string{target.Input().Name}
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%s)", strings.Join(parts, ", "))
}

// listIdentifiers returns the values that identify the resource.
func (s *AuditTarget) listIdentifiers() []string {
	names := []string{cmp.Or(s.arn, s.Resource), s.Scope.Account, s.Scope.Region, s.Cluster, s.Name}
	if !s.Exists {
		names = append(names, s.labelSuffix)
	}
	return names
}

// Identity returns the inputs of a fingerprint. They include no revision number, and are independent of the input's format.
func (s *AuditTarget) Identity() []string {
	identity := s.listIdentifiers()
	if s.Block != nil && (s.Block.Sensitive.Contains("name") || s.Block.Sensitive.Contains("cluster") || s.Block.Sensitive.Contains("family")) {
		identity[3], identity[4] = s.discriminator, "" // a hash of a short secret can be reversed
	}
	return slices.DeleteFunc(identity, func(part string) bool { return part == "" })
}

// Key is equal for two targets that are the same resource, as when two inputs manage it under one address. It must not be printed.
func (s *AuditTarget) Key() string { return s.formatKindAndIdentifiers() + ":" + s.revision }

func (s *AuditTarget) formatKindAndIdentifiers() string {
	return s.Kind + " " + strings.Join(s.listIdentifiers(), " ")
}
