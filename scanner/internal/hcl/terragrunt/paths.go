package terragrunt

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"ecsaudit/internal/repository"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
)

func (f *configFile) resolvePath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.directory, path)
}

func (f *configFile) evaluateArgument(block *hclsyntax.Block, name string) string {
	if argument := block.Body.Attributes[name]; argument != nil {
		return f.evaluateText(argument.Expr)
	}
	return ""
}

// evaluateText evaluates a path or a name from literals, locals and Terragrunt's path functions. Otherwise it returns "".
func (f *configFile) evaluateText(expression hclsyntax.Expression) string {
	text, _ := eval.AsString(f.evaluateExpression(expression))
	return text
}

func (f *configFile) evaluateExpression(expression hclsyntax.Expression) cty.Value {
	const maxPathBytes = 4096
	if syntax.ContainsFor(expression) {
		return cty.DynamicVal
	}
	locals := map[string]cty.Value{}
	for _, reference := range expression.Variables() {
		name := getKey(reference, 1)
		local := f.attributes["local."+name]
		if reference.RootName() != "local" || local == nil {
			continue
		}
		if _, found := f.values[name]; !found {
			f.values[name] = cty.DynamicVal // for a reference cycle
			f.values[name] = f.evaluateExpression(local)
		}
		locals[name] = f.values[name]
	}
	value, diagnostics := expression.Value(&hcl.EvalContext{
		Variables: map[string]cty.Value{"local": cty.ObjectVal(locals)}, Functions: f.newPathFunctions(),
	})
	if text, isText := eval.AsString(value); diagnostics.HasErrors() || !isText || len(text) > maxPathBytes {
		return cty.DynamicVal
	}
	return value
}

func (f *configFile) newPathFunctions() map[string]function.Function {
	return map[string]function.Function{
		"get_terragrunt_dir":          newPathFunction(func(_, _ string) string { return f.directory }),
		"get_original_terragrunt_dir": newPathFunction(func(_, _ string) string { return f.analyzer.unitDirectory }),
		"get_repo_root":               newPathFunction(func(_, _ string) string { return repository.FindRoot(f.directory) }),
		"get_path_to_repo_root":       newPathFunction(func(_, _ string) string { return repository.FindRoot(f.directory) }),
		"dirname":                     newPathFunction(func(path, _ string) string { return filepath.Dir(path) }),
		"get_parent_terragrunt_dir": newPathFunction(func(_, _ string) string {
			if len(f.getBlocks("include")) > 0 {
				return ""
			}
			return filepath.Dir(f.path)
		}),
		"find_in_parent_folders": newPathFunction(func(name, fallback string) string {
			return cmp.Or(FindInParents(f.directory, cmp.Or(name, "terragrunt.hcl")), fallback)
		}),
	}
}

// newPathFunction returns a function of up to two strings, whose result is unknown if getPath returns "".
func newPathFunction(getPath func(first, second string) string) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.String},
		Type:     function.StaticReturnType(cty.String),
		Impl: func(arguments []cty.Value, _ cty.Type) (cty.Value, error) {
			arguments = append(arguments, cty.StringVal(""), cty.StringVal(""))
			if path := getPath(arguments[0].AsString(), arguments[1].AsString()); path != "" {
				return cty.StringVal(path), nil
			}
			return cty.UnknownVal(cty.String), nil
		},
	})
}

// FindInParents returns the path of name in the nearest ancestor of directory that contains it, or "".
func FindInParents(directory, name string) string {
	for filepath.Dir(directory) != directory {
		directory = filepath.Dir(directory)
		if _, err := os.Stat(filepath.Join(directory, name)); err == nil {
			return filepath.Join(directory, name)
		}
	}
	return ""
}
