package policy

import (
	"encoding/json/v2"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/policies"
	"ecsaudit/scanner/result"
)

// Parsing and compiling the built-in policies takes several times as long as the rest of a small scan. So `make generate`
// does both, with every check, and a scan loads a rule only when it first has to run.
//
// Each line of policies.Compiled has a kind, a name and further columns, with tabs between them:
//
//	rule        its id             the definitions that it needs   its METADATA, as JSON, and its rulePreconditions, as JSON
//	definition  its path in data   its file                        its Rego rules, in notation
const (
	ruleLine       = "rule"
	definitionLine = "definition"
)

// precompiledRules returns the built-in rules, including those of the packs.
var precompiledRules = sync.OnceValue(func() (rules []*rule) {
	definitions := map[string]func() []*ast.Rule{}
	for line := range strings.Lines(policies.Compiled) {
		columns := strings.SplitN(strings.TrimSpace(line), "\t", 4)
		switch columns[0] {
		case definitionLine:
			definitions[columns[1]] = sync.OnceValue(func() (definition []*ast.Rule) {
				for n := (&astDecoder{remaining: columns[3], file: columns[2]}); n.remaining != ""; {
					definition = append(definition, n.decodeRule())
				}
				return definition
			})
		case ruleLine:
			var described result.Rule
			metadata, preconditions, _ := strings.Cut(columns[3], "\t")
			_ = json.Unmarshal([]byte(metadata), &described) // a test compares all this with the source
			needed := strings.Fields(columns[2])
			loaded, _ := newRule(described, func(set string) bool { return slices.Contains(needed, formatPackagePath(described.ID)+"."+set) })
			loaded.compiler = sync.OnceValue(func() *ast.Compiler { return indexDefinitions(needed, definitions) })
			loaded.preconditions = sync.OnceValue(func() (required rulePreconditions) {
				_ = json.Unmarshal([]byte(preconditions), &required) // as above
				return required
			})
			rules = append(rules, loaded)
		}
	}
	return rules
})

func formatPackagePath(id string) string { return "ecsaudit.rules." + strings.ReplaceAll(id, "-", "_") }

func newDataRef(path string) ast.Ref {
	reference := ast.Ref{ast.DefaultRootDocument}
	for name := range strings.SplitSeq(path, ".") {
		reference = append(reference, ast.InternedTerm(name))
	}
	return reference
}

// skippedStages are the compiler stages whose output the precompiled policies already contain. The others only build lookup tables.
var skippedStages = slices.DeleteFunc(ast.AllStages(), func(stage ast.StageID) bool {
	return stage == ast.StageSetModuleTree || stage == ast.StageSetRuleTree || stage == ast.StageBuildRuleIndices
})

// indexDefinitions returns a compiler that can evaluate the precompiled definitions at paths.
func indexDefinitions(paths []string, definitions map[string]func() []*ast.Rule) *ast.Compiler {
	modules := map[string]*ast.Module{}
	for _, path := range paths {
		name := path[:strings.LastIndexByte(path, '.')]
		if modules[name] == nil {
			modules[name] = &ast.Module{Package: &ast.Package{Path: newDataRef(name)}}
		}
		modules[name].Rules = append(modules[name].Rules, definitions[path]()...)
	}
	compiler := ast.NewCompiler().WithCapabilities(&ast.Capabilities{AllowNet: []string{}}).WithSkipStages(skippedStages...)
	compiler.Compile(modules)
	return compiler
}
