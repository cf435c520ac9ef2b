package link

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// Causes of a model.PlannedDeployment that other packages test for.
const (
	RevisionAttribute = "task_definition"
	ForceAttribute    = "force_new_deployment"
)

var (
	// taskAttributes are the arguments of UpdateService, other than the revision, that replace the tasks.
	// The last one is the awscc provider's name.
	taskAttributes = []string{
		loadBalancerAttribute, "network_configuration", "platform_version", "service_connect_configuration", "service_registries",
		"volume_configuration", "vpc_lattice_configurations", "volume_configurations",
	}
	// localAttributes change without a call to UpdateService, as tags do.
	localAttributes = []string{"force_delete", "timeouts"}
)

// UsesECSController is false if CodeDeploy or an external controller starts the deployments.
func (s *Service) UsesECSController() bool { return s.Settings.Controller == "ECS" }

// ClassifyDeployment returns the changes for which ECS starts new tasks, or nil if the plan has none. It is the only
// definition of a deployment. live is the workload's settings in AWS, or nil if they were not read.
func (s *Service) ClassifyDeployment(live *model.Service) *model.PlannedDeployment {
	if !s.Input.DescribesChange() {
		return nil
	}
	var causes []string
	certain := false
	addCause := func(attribute string, isCertain bool) {
		causes, certain = append(causes, attribute), certain || isCertain
	}
	if s.deploysRevision(optional.Value(optional.Value(live).Revision)) {
		registers := s.Definition != nil && s.Definition.Action.Creates()
		addCause(RevisionAttribute, registers || s.Action.Creates() || !s.Unknown.Contains(RevisionAttribute))
	}
	if s.Action == resource.Update && s.raisesCountFromZero() {
		addCause("desired_count", !s.Unknown.Contains("desired_count"))
	}
	if s.Action == resource.Update && s.UsesECSController() {
		for _, attribute := range taskAttributes {
			if changes, isCertain := s.changesAttribute(attribute); changes {
				addCause(attribute, isCertain)
			}
		}
		if isForced, isCertain := s.forcesDeployment(causes); !certain && isForced {
			addCause(ForceAttribute, isCertain)
		}
	}
	if causes == nil {
		return nil
	}
	return &model.PlannedDeployment{Causes: causes, Uncertain: !certain}
}

// deploysRevision reports whether tasks will run a revision other than running, which is zero if it is unknown.
func (s *Service) deploysRevision(running model.Revision) bool {
	revision := arn.ParseRevision(s.Values.TaskDefinition, s.ID.Scope)
	follows := s.FollowsFamily()
	if running.Family != "" && !s.SetsRevision() {
		follows = running.Number == 0
	}
	switch {
	case s.Schedule != nil && follows && s.Definition != nil && s.Definition.Action.Creates():
		return true // each run uses the newest revision
	case s.Action.Creates():
		return s.SetsRevision()
	case s.UsesECSController():
		return s.SetsRevision() && (!revision.IsKnown() || revision.Name() != running.Name)
	}
	return s.SetsTaskSets && slices.ContainsFunc(s.Settings.TaskSets, func(set model.TaskSet) bool { return set.Status == "" })
}

func (s *Service) raisesCountFromZero() bool {
	before := derefOrZero(s.Before).DesiredCount.OptionalInt()
	return before != nil && *before == 0 && !s.Settings.Daemon &&
		(optional.Value(s.Settings.DesiredCount) > 0 || s.Unknown.Contains("desired_count") && !s.isOmitted("desired_count"))
}

// changesAttribute reports whether an update may change attribute, and whether that is certain. An unknown value from
// a deferred data source may equal the old one; one from a new resource never does.
func (s *Service) changesAttribute(attribute string) (changes, certain bool) {
	if s.Changed.Contains(cmp.Or(s.Kind().Argument(attribute), attribute)) {
		return true, true
	}
	unknown := s.Unknown.Contains(attribute) || s.Original != nil && s.Original.Unknown.Contains(attribute)
	if unknown && s.Mapping != nil && s.Mapping.ComputesOmitted { // such a provider plans each omitted argument as unknown
		topLevelName, _, _ := strings.Cut(cmp.Or(s.Mapping.Path(attribute), attribute), ".")
		return s.Source == nil || resource.GetJSONPath(s.Source.ConfiguredAttributes(topLevelName).JSON, topLevelName) != nil, false
	}
	return unknown, unknown && !s.Input.Stack.DefersReads
}

// forcesDeployment reports whether force_new_deployment is set and the update may call UpdateService, and whether that call is
// certain. It ignores the unknown attributes in causes, which are already counted.
func (s *Service) forcesDeployment(causes []string) (isForced, isCertain bool) {
	if !s.Values.Force.IsTrue() {
		return false, false
	}
	if len(s.listSentAttributes()) > 0 {
		return true, true
	}
	for _, path := range s.Unknown {
		attribute, _, _ := strings.Cut(path, ".")
		if !slices.Contains(slices.Concat(causes, localAttributes, []string{"tags", "tags_all"}), attribute) {
			changes, changeIsCertain := s.changesAttribute(attribute)
			isForced, isCertain = isForced || changes, isCertain || changeIsCertain
		}
	}
	return isForced, isCertain
}

// listSentAttributes returns the top-level attributes with another known value that an update sends to UpdateService.
func (s *Service) listSentAttributes() (attributes []string) {
	for _, path := range s.Changed {
		if attribute, _, _ := strings.Cut(path, "."); !slices.Contains(localAttributes, attribute) {
			attributes = append(attributes, attribute)
		}
	}
	return distinct.Sorted(attributes)
}
