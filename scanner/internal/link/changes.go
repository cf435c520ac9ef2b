package link

import "ecsaudit/scanner/model"

// SetsDesiredCount reports whether an apply would set desired_count.
func (s *Service) SetsDesiredCount() bool {
	return s.Settings.DesiredCount != nil && !s.Settings.Daemon && (s.Action.Creates() || !s.ignoresAttribute("desired_count"))
}

// SetsRevision reports whether a plan sets or changes the service's task definition.
func (s *Service) SetsRevision() bool {
	if s.HasInline() {
		return s.Definition.Action.Creates()
	}
	if s.SetsTaskSets && len(s.Settings.TaskSets) > 0 {
		return true
	}
	if !s.Action.Changes() || s.Values.TaskDefinition == "" && !s.Unknown.Contains(argument) {
		return false
	}
	revisions := parseRevisions(s.ID.Scope, s.Values, s.Before)
	return s.Action.Creates() || s.Unknown.Contains(argument) || revisions[0] != revisions[1]
}

// EnforcesRevision reports whether the source code shows that an apply deploys the declared revision.
func (s *Service) EnforcesRevision() bool {
	return s.SourceBlock() != nil && !s.ignoresAttribute(argument) && s.UsesECSController() && s.From != model.FromLookup
}
