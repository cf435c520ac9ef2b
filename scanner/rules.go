package scanner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/config"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// Selection is the rule catalog, with the levels and enabled rules of one run.
type Selection struct {
	*policy.Catalog
	// levels holds the levels that the configuration sets.
	levels     map[string]result.Level
	isDisabled map[string]bool
	packs      []string
}

// SelectRules loads the rules and applies the options.
func SelectRules(options RuleOptions) (*Selection, error) {
	file := options.Config
	selection := &Selection{levels: map[string]result.Level{}, isDisabled: map[string]bool{}, packs: slices.Concat(file.Packs, options.Packs)}
	dirs := distinct.Sorted(slices.Concat(file.Policies, options.Policies))
	var err error
	if selection.Catalog, err = policy.LoadCatalog(dirs...); err != nil {
		return nil, err
	}
	if err := selection.checkPacks(); err != nil {
		return nil, err
	}
	if err := selection.setLevels(file.Levels); err != nil {
		return nil, fmt.Errorf("%s: in levels, %w", file.Path, err)
	}
	for _, waiver := range file.Waivers {
		if _, err := selection.Find(waiver.Rule); err != nil {
			return nil, fmt.Errorf("%s: in waivers, %w", file.Path, err)
		}
	}
	for _, name := range options.SkipRules {
		if err := selection.setLevel(name, config.Off); err != nil {
			return nil, fmt.Errorf("--skip-rule: %w", err)
		}
	}
	return selection, nil
}

func (s *Selection) checkPacks() error {
	var packNames []string
	for _, rule := range s.Rules() {
		if rule.Pack != "" && !slices.Contains(packNames, rule.Pack) {
			packNames = append(packNames, rule.Pack)
		}
	}
	for _, pack := range s.packs {
		if !slices.Contains(packNames, pack) {
			return fmt.Errorf("there is no pack %q; the packs are: %s", pack, strings.Join(packNames, ", "))
		}
	}
	return nil
}

func (s *Selection) setLevels(levels map[string]string) error {
	setBy := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(levels)) {
		rules, _ := s.Find(name) // setLevel returns the error
		for _, rule := range rules {
			if other := setBy[rule.ID]; other != "" && levels[other] != levels[name] {
				return fmt.Errorf("%s and %s are both the rule %s; give it one level", other, name, rule.ID)
			}
			setBy[rule.ID] = name
		}
		if err := s.setLevel(name, levels[name]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Selection) setLevel(name, level string) error {
	rules, err := s.Find(name)
	for _, rule := range rules {
		s.isDisabled[rule.ID] = level == config.Off
		s.levels[rule.ID], _ = result.ParseLevel(level) // the configuration has checked it
	}
	return err
}

// IsEnabled reports whether a rule runs. Giving a rule of a pack a level turns that one rule on.
func (s *Selection) IsEnabled(rule result.Rule) bool {
	return !s.isDisabled[rule.ID] && (rule.Pack == "" || slices.Contains(s.packs, rule.Pack) || s.levels[rule.ID] != 0)
}

// Level returns the level that the configuration gives a rule, or zero.
func (s *Selection) Level(id string) result.Level { return s.levels[id] }

// RequiredFacts returns the facts that the enabled rules, and any sweep, depend on.
func (s *Selection) RequiredFacts(sweep bool) live.RequiredFacts {
	needs := live.RequiredFacts{}
	if sweep {
		needs.Add(model.FactAllServices, model.FactStack)
	}
	for _, rule := range s.Rules() {
		if s.IsEnabled(rule) {
			needs.Add(slices.Concat(rule.Needs, rule.Uses, rule.Reads)...)
		}
	}
	return needs
}

func (s *Selection) listEnabledKinds() map[string]bool {
	kinds := map[string]bool{}
	for _, rule := range s.Rules() {
		for _, kind := range rule.Kinds {
			kinds[kind] = kinds[kind] || s.IsEnabled(rule)
		}
	}
	return kinds
}
