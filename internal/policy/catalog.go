package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/internal/parallel"
	"ecsaudit/internal/spelling"
	"ecsaudit/internal/text"
	"ecsaudit/scanner/result"
)

// MaxFileBytes is the limit on one of the user's policy files.
const MaxFileBytes = 1 << 20

var (
	reservedPrefix = ast.MustParseRef("data.ecsaudit")
	rulesPrefix    = ast.MustParseRef("data.ecsaudit.rules")
)

// Catalog holds the built-in rules and the user's rules.
type Catalog struct {
	rules []*rule
	// helpers are the modules that define no rule. They are parsed only if there are user's rules.
	helpers []*ast.Module
}

type rule struct {
	result.Rule
	// module is nil for a precompiled rule.
	module   *ast.Module
	compiler func() *ast.Compiler
	// findings and skips are the queries for the rule's `finding` and `skip` sets; nil if it does not define the set.
	findings, skips ast.Body
	// applies is AppliesTo, parsed.
	applies condition
	// preconditions returns the preconditions of the two queries. It is nil unless the rule is precompiled.
	preconditions func() rulePreconditions
}

// rulePreconditions holds the preconditions for a rule's two sets to have a member.
type rulePreconditions struct{ Findings, Skips precondition }

// newRule builds the queries for the sets that defines reports as defined.
func newRule(metadata result.Rule, defines func(set string) bool) (*rule, error) {
	query := func(set string) ast.Body {
		if !defines(set) {
			return nil
		}
		return ast.NewBody(ast.Equality.Expr(ast.NewTerm(newDataRef(formatPackagePath(metadata.ID)+"."+set)), resultVariable))
	}
	applies, err := newCondition(metadata.AppliesTo)
	return &rule{Rule: metadata, findings: query(findingRule), skips: query(skipRule), applies: applies}, err
}

// LoadCatalog returns the built-in rules, and those in the user's directories.
func LoadCatalog(dirs ...string) (*Catalog, error) {
	catalog := &Catalog{rules: slices.Clone(precompiledRules())}
	if len(dirs) == 0 {
		return catalog, nil
	}
	if err := catalog.addFiles(readEmbedded(false, libDir), false); err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		files, err := readDir(dir, false)
		previousCount := len(catalog.rules)
		if err == nil {
			err = catalog.addFiles(files, true)
		}
		if err != nil {
			return nil, err
		}
		if len(catalog.rules) == previousCount {
			return nil, fmt.Errorf("%s holds no rule; a rule is a .rego file that starts with METADATA and `package ecsaudit.rules.NAME`", dir)
		}
	}
	_, err := catalog.compileStrictly()
	return catalog, err
}

// readDir reads the policy files under dir or, if tests is true, the test files.
func readDir(dir string, tests bool) ([]sourceFile, error) {
	var files []sourceFile
	// The separator makes WalkDir follow a directory that is itself a link.
	err := filepath.WalkDir(dir+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(name) == ".rego" && strings.HasSuffix(name, testSuffix) == tests {
			var content []byte
			content, err = text.ReadFile(name, MaxFileBytes)
			files = append(files, sourceFile{filepath.ToSlash(name), string(content)})
		}
		if err != nil {
			return fmt.Errorf("cannot read the policies in %s: %w", filepath.Clean(name), text.UnwrapPathError(err))
		}
		return nil
	})
	return files, err
}

func parseModules(files []sourceFile) ([]*ast.Module, error) {
	modules, failures := make([]*ast.Module, len(files)), make([]error, len(files))
	parallel.ForEach(files, func(i int, file sourceFile) {
		modules[i], failures[i] = ast.ParseModuleWithOpts(file.path, file.text, ast.ParserOptions{
			Capabilities: sandboxCapabilities(), RegoVersion: ast.RegoV1,
			ProcessAnnotation: !strings.HasPrefix(file.path, libDir+"/"), // the helpers' METADATA is only for the docs
		})
	})
	return modules, errors.Join(failures...)
}

func (c *Catalog) addFiles(files []sourceFile, custom bool) error {
	modules, err := parseModules(files)
	if err != nil {
		return fmt.Errorf("a policy does not parse: %w", err)
	}
	for _, module := range modules {
		path := module.Package.Path
		switch {
		case len(path) == len(rulesPrefix)+1 && path.HasPrefix(rulesPrefix):
			err = c.addRule(module, custom)
		case custom && path.HasPrefix(reservedPrefix):
			err = errors.New("packages under ecsaudit are reserved; use ecsaudit.rules.NAME for a rule, and a package outside ecsaudit for a helper")
		case definesRule(module, "finding", "deny", "warn", "violation"):
			err = errors.New("this looks like a rule, but would never run; name its package ecsaudit.rules.NAME and define `finding`")
		default:
			c.helpers = append(c.helpers, module)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", module.Package.Location, err)
		}
	}
	return nil
}

func (c *Catalog) addRule(module *ast.Module, custom bool) error {
	metadata, err := parseMetadata(module)
	if err != nil {
		return err
	}
	for _, other := range c.rules {
		if other.ID == metadata.ID && other.Custom {
			return fmt.Errorf("the id %s is taken by %s; rename the package", other.ID, other.module.Package.Location.File)
		}
		if other.ID == metadata.ID {
			return fmt.Errorf("the id %s is taken by a built-in rule; rename the package", other.ID)
		}
	}
	metadata.Custom = custom
	added, err := newRule(metadata, func(set string) bool { return definesRule(module, set) })
	added.module = module
	at, _ := slices.BinarySearchFunc(c.rules, added.ID, func(catalogRule *rule, id string) int { return cmp.Compare(catalogRule.ID, id) })
	c.rules = slices.Insert(c.rules, at, added)
	return err
}

func definesRule(module *ast.Module, names ...string) bool {
	return slices.ContainsFunc(module.Rules, func(definition *ast.Rule) bool {
		return slices.Contains(names, definition.Head.Ref()[0].String())
	})
}

// Rules lists the rules by id.
func (c *Catalog) Rules() []result.Rule {
	rules := make([]result.Rule, len(c.rules))
	for i, catalogRule := range c.rules {
		rules[i] = catalogRule.Rule
	}
	return rules
}

// Find returns the rules whose id or alias is name.
func (c *Catalog) Find(name string) ([]result.Rule, error) {
	var matches []result.Rule
	var ids []string
	for _, candidate := range c.rules {
		if slices.ContainsFunc(append([]string{candidate.ID}, candidate.Aliases...), func(id string) bool { return matchesID(id, name) }) {
			matches = append(matches, candidate.Rule)
		}
		ids = append(ids, candidate.ID)
	}
	if len(matches) > 0 {
		return matches, nil
	}
	if suggestion := spelling.FindClosest(name, ids); suggestion != "" {
		return nil, fmt.Errorf("there is no rule %q; did you mean %s?", name, suggestion)
	}
	return nil, fmt.Errorf("there is no rule %q; `ecsaudit rules` lists them, and --policy adds your own", name)
}

// matchesID compares id with name, ignoring case and the "AVD-" prefix of older Trivy ids.
func matchesID(id, name string) bool {
	return strings.EqualFold(id, name) || strings.EqualFold("AVD-"+id, name)
}
