package policy

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/internal/spelling"
	"ecsaudit/scanner/model"
)

// The checks in this file reject errors that OPA's compiler accepts. In Rego a misspelt name is undefined, so the rule would pass without evaluating
// anything.

// checkData returns an error for a reference to an undefined helper, which Rego would treat as false.
func checkData(compiler *ast.Compiler) (err error) {
	for _, module := range compiler.Modules {
		for _, definition := range module.Rules {
			ast.WalkRefs(definition, func(ref ast.Ref) bool {
				if ref.HasPrefix(ast.DefaultRootRef) && len(compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{})) == 0 {
					err = fmt.Errorf("%s: nothing defines %s", findRefLocation(ref, definition), ref.GroundPrefix())
				}
				return err != nil
			})
		}
	}
	return err
}

func findRefLocation(ref ast.Ref, definition *ast.Rule) *ast.Location {
	if last := ref[len(ref)-1].Location; last != nil && last.File != "" {
		return last
	}
	return definition.Location
}

// checkFields returns an error for a dotted name that neither the input nor any policy defines. OPA's schema check does not type a value in a function
// argument, in `every` or in a map; this check needs no types.
func checkFields(modules []*ast.Module) (err error) {
	known := map[string]bool{}
	addFields(known, reflect.TypeFor[model.Document]())
	for fact := range model.Facts {
		known[string(fact)] = true
	}
	fields := slices.Sorted(maps.Keys(known))
	for _, module := range modules {
		addDeclaredNames(known, module)
	}
	for _, module := range modules {
		for _, definition := range module.Rules {
			walkFields(definition, func(name string, location *ast.Location) {
				if known[name] || err != nil {
					return
				}
				advice := fmt.Sprintf("for a key of your own, write [%q]", name)
				if suggestion := spelling.FindClosest(name, fields); suggestion != "" {
					advice = "did you mean " + suggestion + "?"
				}
				err = fmt.Errorf("%s: the input has no field %q; %s", location, name, advice)
			})
		}
	}
	return err
}

func addFields(known map[string]bool, kind reflect.Type) {
	switch kind.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		addFields(known, kind.Elem())
	case reflect.Struct:
		for _, member := range listJSONFields(kind) {
			known[string(member.key.Value.(ast.String))] = true
			addFields(known, kind.Field(member.index).Type)
		}
	}
}

// addDeclaredNames adds to known the names that module declares: its package path, its rule names and its string literals.
func addDeclaredNames(known map[string]bool, module *ast.Module) {
	paths := []ast.Ref{module.Package.Path}
	for _, definition := range module.Rules {
		paths = append(paths, definition.Head.Ref())
	}
	for _, part := range slices.Concat(paths...) {
		known[unquoteRefPart(part)] = true
	}
	ast.WalkTerms(module, func(term *ast.Term) bool {
		if text, ok := term.Value.(ast.String); ok && !isDottedName(term) {
			known[string(text)] = true
		}
		return false
	})
}

// unquoteRefPart returns one part of a reference without its quotes.
func unquoteRefPart(part *ast.Term) string { return strings.Trim(part.String(), `"`) }

func isDottedName(term *ast.Term) bool {
	return term.Location != nil && len(term.Location.Text) > 0 && !strings.ContainsAny(string(term.Location.Text[:1]), "\"`")
}

// walkFields visits each name after a dot, except in the name of a function and directly after tags.
func walkFields(definition *ast.Rule, visit func(name string, location *ast.Location)) {
	ast.WalkRefs(definition, func(ref ast.Ref) bool {
		if _, isFunction := ast.BuiltinMap[ref.String()]; isFunction {
			return true
		}
		for i, part := range ref[1:] {
			if name, ok := part.Value.(ast.String); ok && isDottedName(part) && !strings.Contains(ref[i].String(), "tags") {
				visit(string(name), part.Location)
			}
		}
		return false
	})
}

// checkFindingKeys returns an error for an unknown key in a finding literal, so that the rule's tests detect it too.
func checkFindingKeys(definition *ast.Rule) error {
	if definition.Head.Key == nil || definition.Head.Ref().String() != findingRule {
		return nil
	}
	finding, ok := definition.Head.Key.Value.(ast.Object)
	if !ok {
		return nil
	}
	for _, key := range finding.Keys() {
		name, literal := key.Value.(ast.String)
		if literal && !slices.ContainsFunc(listJSONFields(reflect.TypeFor[RuleFinding]()), func(known jsonField) bool { return known.key.Equal(key) }) {
			return fmt.Errorf("on line %d, finding.%s is not a known key; see docs/policies.md", key.Location.Row, string(name))
		}
	}
	return nil
}

// checkAtLiterals returns an error for an invalid `at` in a finding literal, even if the rule never fires.
func (r *rule) checkAtLiterals() (err error) {
	ast.WalkTerms(r.module, func(term *ast.Term) bool {
		object, _ := term.Value.(ast.Object)
		if object == nil || object.Get(ast.InternedTerm("message")) == nil {
			return false
		}
		if at := object.Get(ast.InternedTerm("at")); at != nil && err == nil {
			literalValue, _ := at.Value.(ast.String)
			if atErr := checkAt(string(literalValue), r.Kinds); atErr != nil {
				err = fmt.Errorf("%s: on line %d, %w", at.Location.File, at.Location.Row, atErr)
			}
		}
		return false
	})
	return err
}
