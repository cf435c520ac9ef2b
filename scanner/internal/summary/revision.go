package summary

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// resolvedRevision is a revision with its contents, which are nil if they are unknown.
type resolvedRevision struct {
	arn.Revision
	contents *taskdef.Contents
}

// addRevisionFields adds the changed fields of the task definition. It reports whether the apply registers a revision that the workload will not run.
func (b *changeBuilder) addRevisionFields() (notDeployed bool) {
	service, definition := b.service, b.service.Definition
	notDeployed = definition != nil && definition.Action.Creates()
	from, configured := b.findRunningRevision(), arn.ParseRevision(service.Values.TaskDefinition, service.ID.Scope)
	deployment := optional.Value(optional.Value(b.document.Redacted().Plan).Deployment)
	changesRevision := slices.Contains(deployment.Causes, link.RevisionAttribute)
	switch {
	case !changesRevision:
		if service.UsesECSController() && service.SetsRevision() && configured.IsKnown() {
			b.addNote("It already runs %s.", b.formatRevision(configured))
		}
	case configured.IsKnown() && (service.UsesECSController() || service.Action.Creates()):
		b.addExistingRevisionChange(b.resolveRevision(configured), from)
	case notDeployed:
		notDeployed = false
		b.addNewRevisionChange(from)
	case definition != nil && (service.Action.Creates() || !service.Unknown.Contains("task_definition")):
		b.addExistingRevisionChange(resolvedRevision{definition.Declared.Revision, definition.Declared.Contents()}, from)
	case configured.Family != "":
		b.addExistingRevisionChange(resolvedRevision{Revision: configured}, from)
	default:
		b.Differences = append(b.Differences, result.ChangedField{Path: "task_definition", Before: b.formatRevision(from.Revision), After: result.AfterApply})
	}
	if notDeployed {
		b.addUndeployedRevision(from, changesRevision)
	} else if !changesRevision && service.SetsRevision() && !service.UsesECSController() && !service.SetsTaskSets {
		b.Differences = append(b.Differences, result.ChangedField{
			Path: "task_definition", Before: b.formatRevision(from.Revision), After: b.formatRevisionOr(configured, result.AfterApply), NotDeployed: true,
		})
		b.addControllerNote()
	}
	return notDeployed
}

// findRunningRevision returns the revision from AWS or, if that is unavailable, from the plan's prior state.
func (b *changeBuilder) findRunningRevision() resolvedRevision {
	service := b.service
	if service.Exists {
		if live := ecs.GetService(b.Data, service.ID).Value; live.IsActive() && live.RunningRevision(service.ID.Scope).Family != "" {
			return b.resolveRevision(live.RunningRevision(service.ID.Scope))
		}
	}
	if current := service.CurrentValues(); current != nil {
		return b.resolveRevision(arn.ParseRevision(current.TaskDefinition, service.ID.Scope))
	}
	return resolvedRevision{}
}

// resolveRevision prefers the contents from the inputs, which have the values that a snapshot redacts.
func (b *changeBuilder) resolveRevision(revision arn.Revision) resolvedRevision {
	resolved := resolvedRevision{revision, b.Inventory.FindRegistered(revision)}
	if resolved.contents == nil && revision.IsKnown() {
		if registered := ecs.GetDefinition(b.Data, revision).Value; registered != nil {
			resolved.contents = registered.Contents()
		}
	}
	return resolved
}

// addExistingRevisionChange describes a change to a revision that is already registered.
func (b *changeBuilder) addExistingRevisionChange(to, from resolvedRevision) {
	switch isNew := b.service.CurrentValues() == nil; {
	case to.Revision == from.Revision:
		return
	case to.contents != nil && (from.contents != nil || isNew):
		b.addFields(taskdef.ComparePlanned(to.contents, from.contents), to, from)
	case to.contents == nil:
		b.addNote("What is in %s was not read.", b.formatRevision(to.Revision))
	case from.Family != "":
		b.addNote("What is in %s was not read.", b.formatRevision(from.Revision))
	}
	b.Differences = append(b.Differences, result.ChangedField{Path: "task_definition", Before: b.formatRevision(from.Revision), After: b.formatRevision(to.Revision)})
}

// addNewRevisionChange describes a change to the revision that the apply registers.
func (b *changeBuilder) addNewRevisionChange(from resolvedRevision) {
	next, previous := getPlannedRevisions(b.service.Definition)
	runsOtherRevision := from.Number > 0 && previous.Number > 0 && from.Revision != previous.Revision
	switch {
	case b.service.CurrentValues() == nil:
		from = resolvedRevision{}
	case from.contents == nil && b.service.HasInline() && b.service.Definition.Refreshed != nil:
		from.contents = b.service.Definition.Refreshed.Contents()
	case from.contents == nil && previous.contents != nil:
		if runsOtherRevision {
			b.addNote("It runs %s, which was not read. The changes are from %s, so more may change.", b.formatRevision(from.Revision), b.formatRevision(previous.Revision))
		}
		from = previous
	case from.contents == nil && from.Family != "":
		b.addNote("What is in %s was not read, so this lists all of the new revision.", b.formatRevision(from.Revision))
	case runsOtherRevision:
		b.addNote("The changes are from %s, which runs now. Terraform last registered %s.", b.formatRevision(from.Revision), b.formatRevision(previous.Revision))
	}
	comparison := taskdef.ComparePlanned(next.contents, from.contents)
	if !comparison.Complete && previous.contents != nil && from.contents != nil && from.Revision != previous.Revision {
		addRedactedEdits(comparison, taskdef.ComparePlanned(next.contents, previous.contents))
	}
	b.addFields(comparison, next, from)
	b.insertNewRepositoryNames()
	if from.Family != "" && next.Family != "" && from.Family != next.Family && !b.service.HasInline() {
		b.Differences = append(b.Differences, result.ChangedField{Path: "family", Before: b.formatRevision(arn.Revision{Family: from.Family}), After: b.formatRevision(next.Revision), InDefinition: true})
	}
}

// insertNewRepositoryNames adds the repository name to an image whose repository the apply creates. Only its registry is unknown.
func (b *changeBuilder) insertNewRepositoryNames() {
	for _, container := range b.document.Redacted().Declared.Definition.Containers {
		for i, field := range b.Differences {
			rest, unknown := strings.CutPrefix(field.After, result.AfterApply)
			if unknown && field.Path == taskdef.FormatContainerPath(container.Name, "image") && container.Image.ECR != nil && container.Image.Repository != "" && !strings.HasPrefix(rest, "/") {
				b.Differences[i].After = result.AfterApply + "/" + container.Image.Repository + rest
			}
		}
	}
}

// addRedactedEdits adds to comparison the secret values that differ in codeEdits. A snapshot has no running values to compare them with.
func addRedactedEdits(comparison, codeEdits *model.Comparison) {
	for _, edit := range codeEdits.Fields {
		listed := slices.ContainsFunc(comparison.Fields, func(other model.Difference) bool { return other.Path == edit.Path })
		if !listed && edit.Declared == taskdef.RedactedValue && edit.Running == taskdef.RedactedValue {
			comparison.Fields = append(comparison.Fields, edit)
		}
	}
}

// addUndeployedRevision lists the changes from the revision that Terraform last registered, which excludes later deployments by CI.
func (b *changeBuilder) addUndeployedRevision(from resolvedRevision, changesRevision bool) {
	next, previous := getPlannedRevisions(b.service.Definition)
	if previous.contents == nil {
		previous = from
	}
	first := len(b.Differences)
	b.addFields(taskdef.ComparePlanned(next.contents, previous.contents), next, previous)
	for i := range b.Differences[first:] {
		b.Differences[first+i].NotDeployed = true
	}
	switch ignores, _ := b.service.Ignores(); {
	case changesRevision:
		b.addNote("The apply also registers a revision that it will not run.")
	case !b.service.UsesECSController():
		b.addControllerNote()
	case b.service.Action == resource.Unplanned || b.service.Action == "":
		b.addNote("It stays on %s: it is not in the plan.", b.formatRevisionOr(from.Revision, "its revision"))
	case slices.Contains(ignores, "task_definition") || slices.Contains(ignores, "all"):
		b.addNote("It stays on %s: it ignores changes to its task definition.", b.formatRevisionOr(from.Revision, "its revision"))
	default:
		b.addNote("It stays on %s.", b.formatRevisionOr(from.Revision, "its revision"))
	}
}

func (b *changeBuilder) addControllerNote() {
	if b.service.Settings.Controller == "CODE_DEPLOY" {
		b.addNote("Only CodeDeploy can give it another revision.")
	} else {
		b.addNote("Only a new task set can give it another revision.")
	}
}

func (b *changeBuilder) addFields(comparison *model.Comparison, to, from resolvedRevision) {
	b.Differences = append(b.Differences, b.redactFields(comparison, to, from)...)
	switch {
	case len(comparison.Fields) > 0, b.service.HasInline():
	case comparison.Complete:
		b.addNote("The two revisions have the same settings.")
	default:
		b.addNote("The two revisions have the same settings, as far as their values are known.")
	}
}

// redactFields converts comparison to redacted fields.
func (l *changeLister) redactFields(comparison *model.Comparison, to, from resolvedRevision) (fields []result.ChangedField) {
	for _, difference := range l.Redactor.RedactDifferences(comparison.Fields, to.Family, from.Family) {
		fields = append(fields, result.ChangedField{Path: difference.Path, Before: difference.Running, After: difference.Declared, InDefinition: true})
	}
	return fields
}

// getPlannedRevisions returns the revision that a plan registers, and the one that Terraform registered before it.
func getPlannedRevisions(definition *link.Definition) (next, last resolvedRevision) {
	if previous := definition.Previous; previous != nil {
		last = resolvedRevision{previous.Revision, previous.Contents()}
	}
	return resolvedRevision{definition.Declared.Revision, definition.Declared.Contents()}, last
}

func (b *changeBuilder) formatRevision(revision arn.Revision) string {
	return b.formatRevisionOr(revision, result.Unset)
}

func (b *changeBuilder) formatRevisionOr(revision arn.Revision, fallback string) string {
	if revision.Family != "" && b.Redactor.ServiceAttributes(b.service).Has("task_definition") {
		return result.Redacted
	}
	return cmp.Or(b.document.Mask(revision.Name()), fallback)
}
