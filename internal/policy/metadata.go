package policy

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// customMetadata is the `custom` section of a rule's METADATA.
type customMetadata struct {
	Level            string            `json:"level"`
	Group            string            `json:"group"`
	Pack             string            `json:"pack"`
	Fix              string            `json:"fix"`
	Fixes            map[string]string `json:"fixes"`
	Example          result.Example    `json:"example"`
	Aliases          []string          `json:"aliases"`
	SecuritySeverity float64           `json:"security_severity"`
	Kinds            []string          `json:"kinds"`
	PlansOnly        bool              `json:"plans_only"`
	AppliesTo        []string          `json:"applies_to"`
	Needs            []model.Fact      `json:"needs"`
	Uses             []model.Fact      `json:"uses"`
	Reads            []model.Fact      `json:"reads"`
	Optional         []model.Fact      `json:"optional"`
	// QuietUnless is accepted and ignored: a condition that disagreed with the rule would hide its findings.
	QuietUnless []string `json:"quiet_unless"`
}

// parseMetadata reads a rule's description from its package's METADATA.
func parseMetadata(module *ast.Module) (result.Rule, error) {
	index := slices.IndexFunc(module.Annotations, func(annotations *ast.Annotations) bool { return annotations.Scope == "package" })
	if index < 0 && strings.HasSuffix(module.Package.Path.String(), "_test") {
		return result.Rule{}, errors.New("the name of a file of tests must end in " + testSuffix)
	}
	if index < 0 {
		return result.Rule{}, errors.New("the rule has no METADATA; put a `# METADATA` comment with title, description, " +
			"and custom.level and custom.fix directly above `package`")
	}
	annotations := module.Annotations[index]
	settings, err := decodeCustom(annotations.Custom)
	if err != nil {
		return result.Rule{}, err
	}
	name, _ := module.Package.Path[len(rulesPrefix)].Value.(ast.String)
	metadata := result.Rule{
		ID: strings.ReplaceAll(string(name), "_", "-"), Title: annotations.Title, Description: strings.TrimSpace(annotations.Description),
		Group: cmp.Or(settings.Group, "Custom"), Pack: settings.Pack, Fix: strings.TrimSpace(settings.Fix), Fixes: settings.Fixes,
		Example: settings.Example, Aliases: settings.Aliases, Kinds: settings.Kinds, PlansOnly: settings.PlansOnly, AppliesTo: settings.AppliesTo,
		Needs: settings.Needs, Uses: settings.Uses, Reads: settings.Reads, Optional: settings.Optional,
	}
	if settings.SecuritySeverity != 0 {
		metadata.SecuritySeverity = strconv.FormatFloat(settings.SecuritySeverity, 'f', 1, 64)
	}
	if len(metadata.Kinds) == 0 {
		metadata.Kinds = []string{model.KindService}
	}
	for _, required := range [][2]string{
		{"title", metadata.Title}, {"description", metadata.Description}, {"custom.level", settings.Level}, {"custom.fix", metadata.Fix},
	} {
		if required[1] == "" {
			return metadata, fmt.Errorf("its METADATA has no %s", required[0])
		}
	}
	if metadata.Level, err = result.ParseLevel(settings.Level); err != nil {
		return metadata, fmt.Errorf("in its METADATA, %w", err)
	}
	return metadata, validateRule(module, metadata)
}

func decodeCustom(section map[string]any) (settings customMetadata, err error) {
	encoded, err := json.Marshal(section)
	if err == nil {
		err = json.Unmarshal(encoded, &settings, json.RejectUnknownMembers(true))
	}
	if err != nil {
		return settings, fmt.Errorf("in its METADATA, %s", describeDecodeError("custom", err))
	}
	return settings, nil
}

// describeDecodeError says which key of object is unknown or has the wrong type.
func describeDecodeError(object string, err error) string {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.JSONPointer == "" {
		return object + " must be an object"
	}
	key := object + strings.ReplaceAll(string(semantic.JSONPointer), "/", ".")
	if errors.Is(err, json.ErrUnknownName) {
		return key + " is not a known key; see docs/policies.md"
	}
	return key + " has a value that is not valid; see docs/policies.md"
}

func validateRule(module *ast.Module, metadata result.Rule) error {
	for _, fact := range slices.Concat(metadata.Needs, metadata.Uses, metadata.Reads, metadata.Optional) {
		if model.Facts[fact] == "" {
			return fmt.Errorf("its METADATA names the fact %q; the facts are %v", fact, slices.Sorted(maps.Keys(model.Facts)))
		}
	}
	for _, kind := range metadata.Kinds {
		if !slices.Contains(model.Kinds, kind) {
			return fmt.Errorf("its METADATA names the kind %q; the kinds are %v", kind, model.Kinds)
		}
	}
	if (metadata.Example.Before == "") != (metadata.Example.After == "") {
		return errors.New("in its METADATA, custom.example needs both before and after")
	}
	if !definesRule(module, findingRule) {
		return errors.New("the rule can never report a finding; define `finding contains {\"message\": ...} if { ... }`")
	}
	if definesRule(module, "skips") {
		return errors.New("`skips` would never be read; name it `skip`")
	}
	for _, definition := range module.Rules {
		if err := checkFindingKeys(definition); err != nil {
			return err
		}
		if name := definition.Head.Ref().String(); (name == findingRule || name == skipRule) && definition.Head.RuleKind() != ast.MultiValue {
			return fmt.Errorf("%s on line %d must be a set; write `%s contains ... if`", name, definition.Location.Row, name)
		}
	}
	return nil
}
