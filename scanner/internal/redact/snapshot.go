package redact

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/scanner/model"
)

// Aliases replace the sensitive names in a snapshot, which uses names as keys. An alias is derived from the name's location in the inputs, so that
// Restore can map it back.
type Aliases struct {
	byName   map[string]string
	names    wordIndex
	families familyMasker
}

func formatAlias(location string) string {
	return fmt.Sprintf("(sensitive %.8x)", sha256.Sum256([]byte(location)))
}

// visitAliases calls visit for each sensitive name. The alias includes the number of names at the location, so that a subset of the workspaces does not
// resolve to the names of others.
func (r *Redactor) visitAliases(visit func(alias, name string)) {
	for _, location := range slices.Sorted(maps.Keys(r.namesByLocation)) {
		names := distinct.Sorted(r.namesByLocation[location])
		for i, name := range names {
			visit(formatAlias(fmt.Sprint(location, " ", i+1, " of ", len(names))), name)
		}
	}
}

// Aliases returns the aliases of the sensitive names. It also has irreversible aliases for the liveGroups and liveFamilies that are in no input.
func (r *Redactor) Aliases(liveGroups, liveFamilies []string) Aliases {
	byName := map[string]string{}
	r.visitAliases(func(alias, name string) {
		if byName[name] == "" {
			byName[name] = alias
		}
	})
	for i, group := range sortLongestFirst(liveGroups) {
		if name := cmp.Or(arn.ParseTargetGroupName(group), model.ParseClassicName(group)); r.Mask(group) == group && name != "" {
			byName[group] = strings.Replace(group, "/"+name, "/"+formatAlias(fmt.Sprint("AWS ", i)), 1)
		}
	}
	families := map[string]string{}
	for i, family := range sortLongestFirst(liveFamilies) {
		if !r.declaredFamilies[family] {
			families[family] = formatAlias(fmt.Sprint("AWS family ", i))
		}
	}
	return Aliases{byName, newWordIndex(slices.Collect(maps.Keys(byName))), newFamilyMasker(families)}
}

// RevisionKey returns key with the alias that ApplyAliases gives its family.
func (a Aliases) RevisionKey(key string) string {
	scope, name := arn.ParseKey(key)
	return scope.Key(a.families.maskText(name, revisionText))
}

// ApplyAliases returns a copy of value with aliases for its sensitive names, and without its unclassified fields.
func ApplyAliases[T any](aliases Aliases, value T) T {
	return copyText(value, func(text, kind string) string {
		return aliases.names.replaceAll(aliases.families.maskText(text, kind), func(name string) string { return aliases.byName[name] })
	})
}

// Lineages lists the lineages of the states whose services are stored under aliases.
func (r *Redactor) Lineages() []string { return mergeSorted(r.lineages, nil) }

// Restore replaces the aliases in snapshot with their names, unless lineages shows that it was recorded with other states. Workspaces share aliases, so
// the data of one would be attributed to another.
func (r *Redactor) Restore(snapshot []byte, lineages []string) []byte {
	if len(lineages) > 0 && slices.ContainsFunc(r.Lineages(), func(lineage string) bool { return !slices.Contains(lineages, lineage) }) {
		return snapshot
	}
	var pairs []string
	r.visitAliases(func(alias, name string) { pairs = append(pairs, alias, name) })
	if len(pairs) == 0 {
		return snapshot
	}
	return []byte(strings.NewReplacer(pairs...).Replace(string(snapshot)))
}

// OmitSensitive returns a copy of value without the sensitive attributes, and the list of attributes that it cleared.
func OmitSensitive[T any](value *T, sensitive func(attribute string) bool) (*T, []string) {
	copied := copyText(value, func(text, _ string) string { return text })
	return copied, clearSensitiveFields(copied, sensitive)
}

// RemoveSecretsFromText returns a copy of value with the secrets of the service id redacted from AWS messages.
func RemoveSecretsFromText[T any](r *Redactor, value *T, id arn.Service, attributes Attributes, revisions []Revision) *T {
	redactText := r.newTextRedactor(id, attributes, revisions)
	return copyText(value, func(text, kind string) string {
		if kind == awsText {
			return redactText(text)
		}
		return text
	})
}
