package triage

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/config"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

const ambiguousAddressMessage = "does not apply: the address matches resources in several clusters or accounts; " +
	"add account, region, input or service (as cluster/name), or end the address with * to match all of them"

// Scopes matches the entries of the configuration file against audit targets. It is safe for concurrent use.
type Scopes struct {
	file    *config.File
	targets map[*document.AuditTarget]*config.Target
	// ambiguousAddresses holds the addresses that occur in several environments.
	ambiguousAddresses map[string]bool
}

// environmentKey identifies an environment. input is set only if another part is unknown until the apply.
type environmentKey struct {
	arn.Scope
	cluster, input string
}

func newEnvironmentKey(id arn.Service, isComplete bool, input string) environmentKey {
	if isComplete && id.IsKnown() {
		input = ""
	}
	return environmentKey{id.Scope, id.Cluster, input}
}

// NewScopes takes the targets and the workloads that --service excluded, because an address is ambiguous whichever of them are audited.
func NewScopes(file *config.File, auditTargets []*document.AuditTarget, excluded []*link.Service) *Scopes {
	s := &Scopes{file: file, targets: map[*document.AuditTarget]*config.Target{}, ambiguousAddresses: map[string]bool{}}
	if len(file.Waivers)+len(file.CIOwns) == 0 {
		return s
	}
	environments, names := map[string]environmentKey{}, map[*resource.Input][]string{}
	addEnvironment := func(address string, key environmentKey) {
		if other, exists := environments[address]; exists && other != key {
			s.ambiguousAddresses[address] = true
		}
		environments[address] = key
	}
	for _, service := range excluded {
		addEnvironment(service.Address, newEnvironmentKey(service.ID, service.ID.Cluster != "", service.Input.Name))
	}
	for _, auditTarget := range auditTargets {
		target := &config.Target{Resource: auditTarget.Resource, Account: auditTarget.Scope.Account, Region: auditTarget.Scope.Region, Service: auditTarget.WorkloadNames()}
		if block := auditTarget.Block; block != nil {
			if names[block.Input] == nil {
				names[block.Input] = listInputNames(block.Input.Name, filepath.Dir(file.Path))
				if root := block.Input.Root; root != "" { // a root matches all of its workspaces
					names[block.Input] = append(names[block.Input], listInputNames(root, filepath.Dir(file.Path))...)
				}
			}
			target.Input = names[block.Input]
		}
		s.targets[auditTarget] = target
		id := auditTarget.ID()
		if auditTarget.Kind == model.KindCluster {
			id.Cluster = id.Name
		}
		addEnvironment(auditTarget.Resource, newEnvironmentKey(id, id.Cluster != "" || auditTarget.Exists, auditTarget.InputName()))
	}
	return s
}

// listInputNames returns the names of a local input relative to the configuration file, so that an entry matches the same input from every working
// directory. An input outside that directory also keeps the name that it was given.
func listInputNames(name, configDir string) []string {
	if strings.Contains(name, "://") {
		return []string{name}
	}
	absolute := resolvePath(name)
	names := []string{filepath.ToSlash(absolute)}
	relative, err := filepath.Rel(resolvePath(configDir), absolute)
	if err == nil {
		names = append(names, filepath.ToSlash(relative))
	}
	if !filepath.IsLocal(relative) {
		names = append(names, filepath.ToSlash(filepath.Clean(name)))
	}
	return names
}

func (s *Scopes) isAmbiguous(scope config.Scope) bool {
	return s.ambiguousAddresses[scope.ExactAddress()]
}

func (s *Scopes) matchesTarget(scope config.Scope, auditTarget *document.AuditTarget) bool {
	return scope.Matches(s.targets[auditTarget]) && !s.isAmbiguous(scope)
}

// Config returns the `input.config` of target.
func (s *Scopes) Config(auditTarget *document.AuditTarget) model.Config {
	policyConfig := model.Config{FloatingTags: s.file.Tags.Floating, FixedTags: s.file.Tags.Fixed}
	for _, ownership := range s.file.CIOwns {
		if s.matchesTarget(ownership.Scope, auditTarget) {
			if policyConfig.CIOwns == nil {
				policyConfig.CIOwns = new([]string)
			}
			*policyConfig.CIOwns = append(*policyConfig.CIOwns, ownership.Fields...)
		}
	}
	return policyConfig
}

// listNotices reports the entries of ci_owns that are ambiguous or match no resource.
func (s *Scopes) listNotices(complete bool) (notices []string) {
	for i, ownership := range s.file.CIOwns {
		hasMatch := false
		for _, target := range s.targets {
			hasMatch = hasMatch || ownership.Matches(target)
		}
		entry := s.file.Path + ": the ci_owns entry " + describeScope(ownership.Scope, i)
		if s.isAmbiguous(ownership.Scope) {
			notices = append(notices, entry+" "+ambiguousAddressMessage)
		} else if complete && !hasMatch {
			notices = append(notices, entry+" matches no resource; correct it or remove it")
		}
	}
	return slices.Compact(notices)
}

// describeScope identifies an entry by its address, or else by its index, because a service's name may be sensitive.
func describeScope(scope config.Scope, index int) string {
	if scope.Resource != "" && scope == (config.Scope{Resource: scope.Resource}) {
		return "for " + scope.Resource
	}
	return fmt.Sprintf("at position %d", index+1)
}
