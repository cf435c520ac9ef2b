package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/internal/spelling"
	"ecsaudit/scanner/model"
)

// overridePaths maps each fixture function to the path in the document that its overrides are merged into.
var overridePaths = map[string][]string{
	"service":         nil,
	"plan":            nil,
	"with_settings":   {"declared", "service"},
	"with_definition": {"declared", "definition"},
	"with_container":  {"declared", "definition", "containers", model.Element},
	"container":       {"declared", "definition", "containers", model.Element},
}

// checkOverrides returns an error for an unknown key in a literal override, with which a test would run on the unchanged fixture and pass.
func checkOverrides(compiler *ast.Compiler) (err error) {
	for _, name := range slices.Sorted(maps.Keys(compiler.Modules)) {
		ast.WalkExprs(compiler.Modules[name], func(expression *ast.Expr) bool {
			if !expression.IsCall() {
				return false
			}
			fixture, isFixture := strings.CutPrefix(expression.Operator().String(), "data.ecsaudit.fixture.")
			if path, takesOverrides := overridePaths[fixture]; isFixture && takesOverrides {
				field := model.Fields()
				for _, step := range path {
					field = field.Children[step]
				}
				err = cmp.Or(err, checkKeys(expression.Operand(0), field))
			}
			return false
		})
	}
	return err
}

func checkKeys(literalValue *ast.Term, field *model.Field) (err error) {
	element := field.Children[model.Element]
	switch value := literalValue.Value.(type) {
	case *ast.Array:
		if element != nil {
			value.Foreach(func(item *ast.Term) { err = cmp.Or(err, checkKeys(item, element)) })
		}
	case ast.Object:
		value.Foreach(func(key, item *ast.Term) {
			name, literal := key.Value.(ast.String)
			if child := cmp.Or(element, field.Children[string(name)]); child != nil {
				err = cmp.Or(err, checkKeys(item, child))
			} else if literal {
				advice := "see docs/input.md"
				if suggestion := spelling.FindClosest(string(name), slices.Sorted(maps.Keys(field.Children))); suggestion != "" {
					advice = "did you mean " + suggestion + "?"
				}
				err = cmp.Or(err, fmt.Errorf("%s: the fixture has no field %s there; %s", cmp.Or(key.Location, literalValue.Location), key, advice))
			}
		})
	}
	return err
}
