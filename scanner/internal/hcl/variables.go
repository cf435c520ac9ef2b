package hcl

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
)

// ErrVarFile means that one of Options.VarFiles cannot be used.
var ErrVarFile = errors.New("the variables file cannot be used")

func (testCase *Cache) loadVarFile(path string) syntax.VarFile {
	return testCase.varFiles.loadOrCompute(path, func() syntax.VarFile { return syntax.ReadVarFile(path) })
}

// rootVariable is the value of a root variable, or the reason why that is unknown.
type rootVariable struct {
	value         cty.Value
	unknownReason string
}

// loadRootVariables returns the variables of a plan, or else those of the tfvars files. Defaults are omitted, because any run
// may have overridden them.
func (t *Tree) loadRootVariables() map[string]rootVariable {
	variables := map[string]rootVariable{}
	if t.hasPlannedVariables() {
		for name, raw := range t.stack.Variables {
			variables[name] = rootVariable{value: eval.DecodeJSON(raw)}
		}
		return variables
	}
	if unit := t.options.Unit; unit != nil { // Terragrunt passes them as environment variables, which tfvars files override
		for name, raw := range unit.Inputs {
			variables[name] = rootVariable{value: eval.DecodeJSON(raw)}
		}
	}
	cache := t.options.Cache
	paths := cache.listVarFiles(t.options.Dir)
	for _, path := range paths.automatic {
		file := cache.loadVarFile(path)
		if file.Err != nil {
			clear(variables) // the file may have overridden any of them
		}
		t.assignVariables(variables, file)
	}
	for _, file := range t.varFiles {
		t.assignVariables(variables, file)
	}
	if len(t.varFiles) > 0 || len(variables) == 0 {
		return variables
	}
	for _, path := range paths.candidates {
		file := cache.loadVarFile(filepath.Join(t.options.Dir, path))
		candidateVariables := map[string]rootVariable{}
		t.assignVariables(candidateVariables, file)
		for name, variable := range variables {
			if other, isSet := candidateVariables[name]; variable.unknownReason == "" && (file.Err != nil || isSet && !other.value.RawEquals(variable.value)) {
				variables[name] = rootVariable{unknownReason: "may have been replaced by " + filepath.ToSlash(path)}
			}
		}
	}
	return variables
}

func (t *Tree) assignVariables(variables map[string]rootVariable, file syntax.VarFile) {
	for name, attribute := range file.Attributes {
		var value cty.Value
		if strings.HasSuffix(file.Path, ".json") { // its strings are not templates
			value, _ = attribute.Expr.Value(nil)
		} else {
			value = t.evaluator.Evaluate(attribute.Expr, nil)
		}
		variables[name] = rootVariable{value: value}
	}
}

// varFilePaths lists the tfvars files of a root module.
type varFilePaths struct {
	// automatic lists the files that Terraform loads automatically, in load order.
	automatic []string
	// candidates lists the files that only -var-file loads, relative to the module. They are in the module's directory, or in a
	// subdirectory such as envs/prod that is not a module.
	candidates []string
}

func (testCase *Cache) findVarFiles(dir string) varFilePaths {
	const maxDepth = 2
	var automatic, autoFiles, candidates []string
	// Terraform cannot have loaded a file from an unreadable directory.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, _ error) error {
		stem, depth := strings.TrimSuffix(path, ".json"), strings.Count(path, "/")
		switch {
		case path == ".":
		case entry.IsDir() && (depth >= maxDepth || strings.HasPrefix(entry.Name(), ".") || testCase.HasFiles(filepath.Join(dir, path))):
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(stem, ".tfvars"):
		case stem == "terraform.tfvars":
			automatic = append(automatic, filepath.Join(dir, path))
		case depth == 0 && strings.HasSuffix(stem, ".auto.tfvars"):
			autoFiles = append(autoFiles, filepath.Join(dir, path))
		default:
			candidates = append(candidates, path)
		}
		return nil
	})
	return varFilePaths{append(automatic, autoFiles...), candidates}
}

func (testCase *Cache) listVarFiles(dir string) varFilePaths {
	return testCase.varFilePaths.loadOrCompute(dir, func() varFilePaths { return testCase.findVarFiles(dir) })
}

// hasPlannedVariables reports whether the input records the values of the root variables.
func (t *Tree) hasPlannedVariables() bool { return t.stack.DescribesChange || t.stack.RefreshOnly }

func (m *moduleInstance) evaluateVariable(name string) cty.Value {
	declaration := m.node.module.Variables[name]
	if declaration == nil {
		return cty.DynamicVal
	}
	evaluator := m.tree.evaluator
	var value cty.Value
	if m.parent == nil {
		variable, isSet := m.getRootVariables()[name]
		value = variable.value
		if !isSet || variable.unknownReason != "" {
			value = evaluator.RecordUnknown("var.%s %s; pass --var-file with the file that the state was applied with",
				name, cmp.Or(variable.unknownReason, "is not in any tfvars file that was read"))
		}
	} else if argument := m.node.call.Attribute(name); argument != nil {
		value = evaluator.Evaluate(argument.Expr, m.callScope())
	}
	if value == cty.NilVal || value.IsNull() && declaration.Constant("nullable") == cty.False {
		value = cty.DynamicVal
		if fallback := declaration.Attribute("default"); fallback != nil {
			value = evaluator.Evaluate(fallback.Expr, nil)
		}
	}
	value = m.convertVariable(value, declaration)
	if declaration.Constant("sensitive") == cty.True {
		return m.tree.evaluator.MarkSensitive(value)
	}
	return value
}

func (m *moduleInstance) getRootVariables() map[string]rootVariable {
	if m.rootVariables == nil {
		m.rootVariables = m.tree.loadRootVariables()
	}
	return m.rootVariables
}

// convertVariable converts value to the type constraint in declaration, and adds the defaults of optional attributes.
func (m *moduleInstance) convertVariable(value cty.Value, declaration *syntax.Block) cty.Value {
	constraint := declaration.Attribute("type")
	if constraint == nil {
		return value
	}
	if syntax.ContainsFor(constraint.Expr) {
		return cty.DynamicVal
	}
	kind, defaults, diagnostics := typeexpr.TypeConstraintWithDefaults(constraint.Expr)
	if diagnostics.HasErrors() { // such as the quoted types of Terraform 0.11
		return value
	}
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	converted, err := convert.Convert(value, kind)
	if err != nil { // a placeholder does not convert to a number, but its actual value may
		converted, err = convert.Convert(m.tree.evaluator.ConvertPlaceholders(value), kind)
	}
	if err != nil {
		return cty.DynamicVal
	}
	return eval.MarkSets(converted)
}
