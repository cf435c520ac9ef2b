package triage

import (
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// stackDisambiguator distinguishes the task definitions of stacks that share an address, a family and an account. Their fingerprints include the stack's
// name, but only in a run that has several of them.
type stackDisambiguator struct {
	locator *locator
	// collisions maps each such task definition to the inputs of the others.
	collisions map[*document.AuditTarget][]*resource.Input
}

func newStackDisambiguator(auditTargets []*document.AuditTarget, fileLocator *locator) *stackDisambiguator {
	s, byIdentity := &stackDisambiguator{fileLocator, map[*document.AuditTarget][]*resource.Input{}}, map[string][]*document.AuditTarget{}
	for _, auditTarget := range auditTargets {
		if auditTarget.Kind == model.KindTaskDefinition {
			identity := strings.Join(auditTarget.Identity(), "\x00")
			for _, other := range byIdentity[identity] {
				if other.Key() != auditTarget.Key() {
					s.collisions[other], s.collisions[auditTarget] = append(s.collisions[other], auditTarget.Input()), append(s.collisions[auditTarget], other.Input())
				}
			}
			byIdentity[identity] = append(byIdentity[identity], auditTarget)
		}
	}
	return s
}

// listStackNames returns the stack names that the target's fingerprint may include, with this run's first. An empty name adds nothing. The directory is
// preferred, because it is the same for a state and a plan.
func (s *stackDisambiguator) listStackNames(auditTarget *document.AuditTarget) []string {
	if auditTarget.Kind != model.KindTaskDefinition {
		return []string{""}
	}
	dir, name := s.resolveDirectory(auditTarget.Input()), s.makeRootRelative(auditTarget.Input().Name)
	switch others := s.collisions[auditTarget]; {
	case len(others) == 0:
		return []string{"", dir, name}
	case slices.ContainsFunc(others, func(other *resource.Input) bool { return s.resolveDirectory(other) == dir }):
		return []string{name, ""}
	}
	return []string{dir, name, ""}
}

func (s *stackDisambiguator) resolveDirectory(input *resource.Input) string {
	if input.Name == input.File {
		return s.makeRootRelative(filepath.Dir(input.Name))
	}
	return s.makeRootRelative(input.Name)
}

func (s *stackDisambiguator) makeRootRelative(name string) string {
	if strings.Contains(name, "://") {
		return name
	}
	return s.locator.newLocation(name, 0).File
}

// isCollidingInput reports whether the baseline's input is that of another stack with the same task definition.
func (s *stackDisambiguator) isCollidingInput(earlier string, auditTarget *document.AuditTarget) bool {
	inputName := auditTarget.InputName()
	return earlier != "" && earlier != inputName && slices.ContainsFunc(s.collisions[auditTarget], func(other *resource.Input) bool {
		return earlier == other.Name || isSameDirectory(earlier, other.Name) && !isSameDirectory(earlier, inputName)
	})
}
