package redact

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// Document holds the redacted and the unredacted form of a model.Document.
type Document struct {
	redacted model.Redacted

	// getUnredacted is a function so that printing a Document cannot reach the sensitive values. It is nil if nothing is redacted.
	getUnredacted func() *model.Document
	masker        *masker
}

// Redacted returns the form that may be printed and passed to any rule.
func (d *Document) Redacted() model.Redacted { return d.redacted }

// Unredacted returns the document with its sensitive values, or nil if it has none. The only result that may be derived from it and printed is whether a
// built-in rule has a finding.
func (d *Document) Unredacted() *model.Document {
	if d.getUnredacted == nil {
		return nil
	}
	return d.getUnredacted()
}

// Mask replaces the sensitive names in text with the placeholders that the redacted form uses.
func (d *Document) Mask(text string) string { return d.masker.maskText(text) }

// masker assigns a numbered placeholder to each sensitive text of one document, so that rules can still compare them.
type masker struct {
	serviceNames, inventoryNames wordIndex
	secrets                      []string
}

func (m *masker) getPlaceholder(secret string) string {
	if !slices.Contains(m.secrets, secret) {
		m.secrets = append(m.secrets, secret)
	}
	return fmt.Sprintf("(sensitive%d)", slices.Index(m.secrets, secret)+1)
}

func (m *masker) maskText(text string) string {
	return m.inventoryNames.replaceAll(m.serviceNames.replaceAll(text, m.getPlaceholder), m.getPlaceholder)
}

// RedactDocument returns document with its redacted form. service is nil unless document describes a managed workload.
func (r *Redactor) RedactDocument(document *model.Document, service *link.Service, revisions []Revision) *Document {
	id := arn.Service{Account: document.Account, Region: document.Region, Cluster: document.Cluster, Name: document.Name}
	attributes := slices.Concat(r.ResourceAttributes(document.Kind, document.Name), r.RemovedServiceAttributes(id))
	names := &masker{inventoryNames: r.names}
	if service != nil {
		attributes = r.ServiceAttributes(service)
		names.secrets = sortLongestFirst(listSensitiveNames(document, service))
		names.serviceNames = newWordIndex(names.secrets)
	}
	var settings taskdef.Settings
	for _, definition := range document.Definitions() {
		settings = append(settings, r.FamilySettings(definition.Revision.Family)...)
	}
	redactText := func(text string) string { return text }
	if containsText(reflect.ValueOf(document), nameText, needsRedaction) {
		redactText = r.newTextRedactor(id, attributes, revisions)
	} else if len(attributes)+len(settings)+len(r.names)+len(r.resources)+len(r.policies.names) == 0 && len(listSensitiveRequirements(document)) == 0 {
		return &Document{redacted: model.Redacted{Document: document}, masker: names}
	}

	redacted := copyText(document, func(text, kind string) string {
		if kind == awsText {
			text = redactText(text)
		}
		return names.maskText(text)
	})
	if document.Tool != "" {
		redacted.Resource = document.Resource // a Terraform address, not an ARN
	}
	redactAttributes(redacted, attributes)
	r.redactGroups(redacted, document, names)
	for i, definition := range redacted.Definitions() {
		redactDefinition(definition, document.Definitions()[i], settings, names)
	}
	r.redactMutability(redacted, document)
	redactComparisons(redacted, settings, names)
	redactRequirements(redacted, names)
	r.policies.maskRequirementNames(redacted, names)
	if attributes.Has("task_definition") {
		redacted = maskFamilies(redacted, names) // must be last, so that the placeholder numbers in fingerprints do not change
	}
	return &Document{redacted: model.Redacted{Document: redacted}, getUnredacted: func() *model.Document { return document }, masker: names}
}

// needsRedaction reports whether text must be redacted even if no input marks anything sensitive.
func needsRedaction(text, class string) bool {
	return class == unclassifiedText || class == awsText && !completedDeploymentPattern.MatchString(text)
}

// completedDeploymentPattern matches the only free text of a healthy service, so that its document need not be copied.
var completedDeploymentPattern = regexp.MustCompile(`^ECS deployment [\w/-]+ completed\.$`)

// listSensitiveNames lists the declared and running identifiers in the sensitive attributes of service. Fingerprints depend on their order.
func listSensitiveNames(document *model.Document, service *link.Service) (names []string) {
	addIfSensitive := func(block *link.Block, attribute string, values ...string) {
		if block.Sensitive.Contains(attribute) {
			names = append(names, values...)
		}
	}
	if service.Definition != nil {
		addIfSensitive(&service.Definition.Block, "family", service.Definition.Values.Family)
	}
	for _, group := range service.Groups {
		addIfSensitive(&group.Block, "name", group.Values.Name)
	}
	if len(service.Sensitive) == 0 {
		return names
	}
	addIfSensitive(&service.Block, "name", document.Name)
	addIfSensitive(&service.Block, "cluster", document.Cluster)
	addIfSensitive(&service.Block, "task_definition", service.Revision.Family)
	for key, group := range document.TargetGroups {
		addIfSensitive(&service.Block, "load_balancer", key, group.Name)
	}
	for _, settings := range []*model.Service{document.Declared.Service, document.Running.Service, optional.Value(document.Plan).Before} {
		network := optional.Value(optional.Value(settings).Network)
		addIfSensitive(&service.Block, "network_configuration", slices.Concat(network.Subnets, network.SecurityGroups)...)
		for _, item := range optional.Value(optional.Value(settings).Capacity) {
			addIfSensitive(&service.Block, "capacity_provider_strategy", item.Provider)
		}
	}
	return names
}

func redactAttributes(redacted *model.Document, attributes Attributes) {
	if len(attributes) == 0 {
		return
	}
	for _, settings := range []*model.Service{redacted.Declared.Service, redacted.Running.Service, optional.Value(redacted.Plan).Before} {
		redactService(settings, attributes)
	}
	for _, part := range []any{
		redacted.Schedule, redacted.Health, optional.Value(redacted.Plan).Request, optional.Value(redacted.Source).LoadBalancers,
		redacted.Declared.Cluster, redacted.Running.Cluster, redacted.Declared.CapacityProvider, redacted.Running.CapacityProvider,
	} {
		clearSensitiveFields(part, attributes.Has)
	}
	for i, difference := range redacted.Differences.Service {
		if attributes.Has(difference.Path) {
			redacted.Differences.Service[i] = model.Difference{Path: difference.Path, Declared: taskdef.RedactedValue, Running: taskdef.RedactedValue}
		}
	}
}

func redactService(settings *model.Service, attributes Attributes) {
	if settings != nil {
		settings.UnknownSettings = mergeSorted(settings.UnknownSettings, clearSensitiveFields(settings, attributes.Has))
	}
}

func (r *Redactor) redactGroups(redacted, document *model.Document, names *masker) {
	for key, group := range document.TargetGroups {
		if attributes := r.ResourceAttributes(model.KindTargetGroup, group.Name); len(attributes) > 0 {
			copied := redacted.TargetGroups[names.maskText(key)]
			clearSensitiveFields(&copied, attributes.Has)
			redacted.TargetGroups[names.maskText(key)] = copied
		}
	}
}

func (r *Redactor) redactMutability(redacted, document *model.Document) {
	for i, definition := range document.Definitions() {
		for j, container := range definition.Containers {
			if optional.Value(container.Image.ECR).Mutability != nil && r.IsMutabilitySensitive(container.Image.Repository) {
				redacted.Definitions()[i].Containers[j].Image.ECR.Mutability = nil
				redacted.Unknown[model.FactRepositories] = "the tag mutability of a repository is sensitive"
			}
		}
	}
}

func redactDefinition(redacted, original *model.Definition, settings taskdef.Settings, names *masker) {
	redacted.UnknownSettings = mergeSorted(redacted.UnknownSettings, clearSensitiveFields(redacted, settings.Covers))
	for i := range redacted.Containers {
		container, name := &redacted.Containers[i], original.Containers[i].Name
		name, _, _ = strings.Cut(name, " #") // remove the suffix of a duplicate name
		sensitive := func(setting string) bool { return settings.Covers(taskdef.FormatContainerPath(name, setting)) }
		container.UnknownSettings = mergeSorted(container.UnknownSettings, clearSensitiveFields(container, sensitive))
		if sensitive("image") {
			redactImage(&container.Image, names)
		}
	}
}

// redactImage replaces the reference, digests and tags of image, which all identify it. Rules can still test whether it exists and whether its tag has
// moved.
func redactImage(image *model.Image, names *masker) {
	mask := func(text *string) {
		if *text != "" {
			*text = names.getPlaceholder(*text)
		}
	}
	if image.Registry != "" {
		image.Unreadable = strings.ReplaceAll(image.Unreadable, image.Registry, "its registry")
	}
	mask(&image.Reference)
	mask(&image.Digest)
	mask(&image.PinnedDigest)
	image.Registry, image.Repository, image.Tag = "", "", image.Reference
	registry := cmp.Or(image.ECR, &model.ECR{})
	stored := []*model.StoredImage{registry.Tagged, registry.Pinned}
	for i := range optional.Value(registry.Lifecycle).Images {
		stored = append(stored, &registry.Lifecycle.Images[i])
	}
	for _, entry := range slices.DeleteFunc(stored, func(entry *model.StoredImage) bool { return entry == nil }) {
		mask(&entry.Digest)
		for i := range entry.Tags {
			mask(&entry.Tags[i])
		}
	}
}

func redactComparisons(redacted *model.Document, settings taskdef.Settings, names *masker) {
	source := optional.Value(redacted.Source)
	for _, comparison := range []*model.Comparison{redacted.Differences.Definition, optional.Value(redacted.Plan).Changes, source.IgnoredEdits, source.IgnoredEditsRunning, optional.Value(redacted.FailedRevision).Changes} {
		for i := range optional.Value(comparison).Fields {
			difference := &comparison.Fields[i]
			for _, value := range []*string{&difference.Declared, &difference.Running} {
				if settings.Covers(difference.Path) && *value != taskdef.PresenceMarker {
					*value = taskdef.RedactedValue
				}
			}
			if section, rest, found := strings.Cut(difference.Path, "."); found {
				container, setting, _ := strings.Cut(rest, ".")
				difference.Path = strings.TrimSuffix(section+"."+names.maskText(container)+"."+setting, ".")
			}
		}
	}
}

func mergeSorted(a, b []string) []string {
	return distinct.Sorted(slices.Concat(a, b))
}
