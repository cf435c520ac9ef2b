package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// changeBuilder builds the result.Change of one workload.
type changeBuilder struct {
	*changeLister
	result.Change
	target   *document.AuditTarget
	service  *link.Service
	document *redact.Document
}

func (b *changeBuilder) addNote(format string, arguments ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, arguments...))
}

// buildWorkloadChange returns nil if the plan does not affect target.
func (l *changeLister) buildWorkloadChange(target *document.AuditTarget) *result.Change {
	service, document := target.Workload(), target.BuildDocument()
	redacted := document.Redacted()
	b := &changeBuilder{changeLister: l, target: target, service: service, document: document,
		Resource: redacted.Resource, Name: redacted.Label, Kind: redacted.Kind,
		Cluster: redacted.Cluster, Account: redacted.Account, Region: redacted.Region, Input: service.Input.Name}
	settings := slices.Concat(b.diffSettings(), b.diffTrigger())
	notDeployed := b.addRevisionFields()
	b.Differences = maskFields(slices.Concat(b.Differences, settings), document.Mask)
	b.setAction(notDeployed, settings)
	if moved := service.PreviousAddress; moved != "" && moved != service.Address {
		b.Action = cmp.Or(b.Action, result.Move)
		b.addNote("It moves from %s to %s.", moved, service.Address)
	}
	if b.Action == "" {
		return nil
	}
	if service.Input.Stack.DeferredCount > 0 {
		b.addNote("The plan defers some changes, so this one may wait for a later apply.")
	}
	return &b.Change
}

// diffSettings lists the changed attributes of the workload resource.
func (b *changeBuilder) diffSettings() []result.ChangedField {
	service := b.service
	instance := b.instances[instanceKey{service.Input, service.Address}]
	if instance == nil {
		return nil
	}
	before, object := instance.Before, *instance.Object
	if old := b.instances[instanceKey{service.Input, service.DestroyedAs}]; old != nil {
		before, object.Sensitive = old.Before, slices.Concat(object.Sensitive, old.Sensitive)
	}
	fields := slices.DeleteFunc(diffAttributes(before, instance.After, &object), func(field result.ChangedField) bool {
		return field.Path == service.Kind().Argument("task_definition") || service.HasInline() && isRevisionArgument(field.Path)
	})
	for i := range fields {
		field := &fields[i]
		if field.Path == "load_balancer.target_group_arn" {
			field.After = b.insertNewGroupName(field.After)
		}
		for _, live := range b.document.Redacted().Differences.Service { // the plan may be older than a change in AWS
			if live.Path == field.Path && live.Declared == field.After && len(before) > 0 {
				field.Before = live.Running
			}
		}
	}
	return fields
}

// isRevisionArgument reports whether an argument of an Express service is listed as a field of its task definition.
func isRevisionArgument(path string) bool {
	attribute, inner, _ := strings.Cut(path, ".")
	return slices.Contains([]string{"cpu", "memory", "execution_role_arn", "task_role_arn"}, attribute) ||
		attribute == "primary_container" && inner != "container_port" && !strings.HasPrefix(inner, "aws_logs_configuration")
}

// insertNewGroupName replaces the unknown entry in arns with the name of the group that the apply creates, if there is exactly one.
func (b *changeBuilder) insertNewGroupName(arns string) string {
	redacted := b.document.Redacted()
	var names []string
	for _, attachment := range redacted.Declared.Service.LoadBalancers {
		if group := redacted.TargetGroups[attachment.Group]; group.Planned == string(resource.Create) && group.Name != "" {
			names = append(names, group.Name)
		}
	}
	if len(names) != 1 || strings.Count(arns, result.AfterApply) != 1 {
		return arns
	}
	return strings.Replace(arns, result.AfterApply, "(new group "+names[0]+")", 1)
}

// diffTrigger lists the changed attributes of the rule that starts a scheduled task.
func (b *changeBuilder) diffTrigger() []result.ChangedField {
	rule := optional.Value(b.service.Schedule).Rule
	if rule == nil || !rule.Action.Changes() {
		return nil
	}
	instance := b.instances[instanceKey{b.service.Input, rule.Address}]
	return slices.DeleteFunc(diffAttributes(instance.Before, instance.After, instance.Object), func(field result.ChangedField) bool {
		return slices.Contains([]string{"name", "region", "event_bus_name"}, field.Path) // the target has these too
	})
}

func (b *changeBuilder) setAction(notDeployed bool, settings []result.ChangedField) {
	service, deployment := b.service, optional.Value(b.document.Redacted().Plan).Deployment
	switch {
	case service.DestroyedAs != "":
		b.Action = result.Replace
		b.addNote("It is destroyed as %s, and created as %s.", service.DestroyedAs, service.Address)
	case service.Action == resource.Create:
		b.Action = result.Create
		if service.Deleted {
			b.addNote("It was deleted outside Terraform, and is created again.")
		}
	case service.Action == resource.Replace:
		b.Action = result.Replace
		b.addReplacementNote()
	case deployment != nil:
		b.Action, b.Uncertain = result.Deploy, deployment.Uncertain
		if slices.Contains(deployment.Causes, link.ForceAttribute) {
			b.addNote("force_new_deployment is set, so this update replaces the tasks.")
		}
		if count := optional.Value(b.document.Redacted().Declared.Service).DesiredCount; count != nil && *count == 0 && service.SetsDesiredCount() {
			b.addNote("Its desired count is 0, so no task starts.")
		}
	case notDeployed:
		b.Action = result.NotDeployed
	case service.Action == resource.Update || service.SetsTaskSets || len(settings) > 0:
		b.Action = result.Update
		if len(b.Differences)+len(b.Notes) == 0 && !service.SetsTaskSets {
			b.addNote("No setting gets another value.")
		}
	default:
		if dependencies := append(describeChangedRequirements(b.document.Redacted()), b.listChangedDependencies()...); len(dependencies) > 0 {
			b.Action = result.Affect
			b.addNote("The plan changes what it uses: %s.", strings.Join(dependencies, ", "))
		}
	}
}

func (b *changeBuilder) addReplacementNote() {
	order := "The old one is destroyed first."
	if b.service.CreatesFirst {
		order = "The new one is created first."
	}
	if forcedBy := b.service.ForcedBy; len(forcedBy) > 0 {
		order = "A change to " + strings.Join(forcedBy, " and ") + " forces this. " + order
	}
	b.addNote("%s", order)
}

func (b *changeBuilder) listChangedDependencies() (addresses []string) {
	for _, dependency := range b.target.ChangedDependencies() {
		addresses = append(addresses, dependency.Address)
	}
	return addresses
}

// describeChangedRequirements lists the start-up dependencies, target groups and listeners that a plan changes.
func describeChangedRequirements(redacted model.Redacted) (dependencies []string) {
	if redacted.Startup != nil {
		dependencies = redacted.Startup.DescribePlanned()
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(redacted.TargetGroups)), func(group model.TargetGroup) bool { return group.Planned != "" }) {
		dependencies = append(dependencies, "its target groups")
	}
	if len(optional.Value(redacted.Plan).Traffic) > 0 {
		dependencies = append(dependencies, "its listeners")
	}
	return dependencies
}
