package redact

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"ecsaudit/scanner/model"
)

// familyMasker replaces family names only in revisions and in AWS messages, because a service, container or repository often has the same name as a
// family.
type familyMasker struct {
	placeholders map[string]string
	names        wordIndex
}

func newFamilyMasker(byName map[string]string) familyMasker {
	return familyMasker{byName, newWordIndex(slices.Collect(maps.Keys(byName)))}
}

func (f familyMasker) maskText(text, kind string) string {
	switch kind {
	case awsText:
		return f.names.replaceAll(text, func(family string) string { return f.placeholders[family] })
	case revisionText:
		if family, _, _ := strings.Cut(text, ":"); f.placeholders[family] != "" {
			return f.placeholders[family] + text[len(family):]
		}
	}
	return text
}

// ListFamilies lists the family of each model.Revision in value.
func ListFamilies[T any](value T) (families []string) {
	copyText(value, func(text, kind string) string {
		if family, _, _ := strings.Cut(text, ":"); kind == revisionText {
			families = append(families, family)
		}
		return text
	})
	return families
}

var placeholderPattern = regexp.MustCompile(`^\(sensitive\d+\)$`)

// maskFamilies replaces every family in redacted, because each is a current or earlier value of the service's task_definition.
func maskFamilies(redacted *model.Document, names *masker) *model.Document {
	byName := map[string]string{}
	for _, family := range slices.DeleteFunc(ListFamilies(redacted), placeholderPattern.MatchString) {
		byName[family] = names.getPlaceholder(family)
	}
	if len(byName) == 0 {
		return redacted
	}
	families := newFamilyMasker(byName)
	redacted = copyText(redacted, families.maskText)
	for fact, reason := range redacted.Unknown {
		redacted.Unknown[fact] = families.maskText(reason, awsText)
	}
	return redacted
}
