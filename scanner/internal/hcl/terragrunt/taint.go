// Package terragrunt analyses a unit's configuration files, to find the inputs for which `terragrunt render`
// prints a placeholder: a mock output, a default of get_env, or another value that depends on the run.
package terragrunt

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
)

// Taint records which parts of a value may be placeholders. The zero value is untainted.
type Taint struct {
	// members holds the taint of each literal key.
	members map[string]Taint
	// defaultTainted applies to all other keys, or to the value itself if it is not an object.
	defaultTainted bool
}

var tainted = Taint{defaultTainted: true}

// Member returns the taint of one key's value.
func (t Taint) Member(key string) Taint {
	if member, found := t.members[key]; found {
		return member
	}
	return Taint{defaultTainted: t.defaultTainted}
}

// IsTainted reports whether any part of the value may be a placeholder.
func (t Taint) IsTainted() bool {
	for _, member := range t.members {
		if member.IsTainted() {
			return true
		}
	}
	return t.defaultTainted
}

// merge returns the taint of merge(t, override). If deep is true, overridden values keep their taint.
func (t Taint) merge(override Taint, deep bool) Taint {
	merged := Taint{members: map[string]Taint{}, defaultTainted: t.defaultTainted || override.defaultTainted}
	if !override.defaultTainted {
		maps.Copy(merged.members, t.members)
	}
	for key, member := range override.members {
		if deep && t.Member(key).IsTainted() {
			member = tainted
		}
		merged.members[key] = member
	}
	return merged
}

// runDependentFunctions are the prefixes of the functions whose results can differ from those at the last apply.
var runDependentFunctions = []string{
	"run_cmd", "timestamp", "uuid", "bcrypt", "get_platform", "get_working_dir", "get_aws_caller_identity_", "get_terraform_command",
	"get_terraform_cli_args",
}

// Analyzer caches the parsed files of one unit.
type Analyzer struct {
	unitDirectory string
	files         map[fileKey]*configFile
}

// fileKey identifies one evaluation of the file at path. directory is the result of get_terragrunt_dir: the unit's
// directory if the file is included, or the directory of path if read_terragrunt_config reads the file.
type fileKey struct{ path, directory string }

type configFile struct {
	fileKey
	analyzer *Analyzer
	content  []byte
	// body is nil if the file cannot be read or is not in native syntax.
	body *hclsyntax.Body
	// attributes holds "inputs" and each "local.NAME".
	attributes map[string]hclsyntax.Expression
	taints     map[string]Taint
	values     map[string]cty.Value
}

// NewAnalyzer returns an analyzer for the unit in unitDirectory, which is an absolute path.
func NewAnalyzer(unitDirectory string) *Analyzer {
	return &Analyzer{unitDirectory, map[fileKey]*configFile{}}
}

// AnalyzeInputs returns the taint of a file's inputs, merged over those of the files that it includes.
func (a *Analyzer) AnalyzeInputs(path string) Taint {
	return a.loadFile(path, a.unitDirectory).analyzeMerged()
}

// HasTaintedVarFiles reports whether a placeholder may select a variables file in the extra_arguments of a loaded file.
// Such a file can override any input. Call AnalyzeInputs first.
func (a *Analyzer) HasTaintedVarFiles() bool {
	for _, file := range slices.Collect(maps.Values(a.files)) {
		for _, terraform := range file.getBlocks("terraform") {
			for _, block := range terraform.Body.Blocks {
				for name, attribute := range block.Body.Attributes {
					if strings.HasSuffix(name, "_var_files") && file.analyzeExpression(attribute.Expr).IsTainted() {
						return true
					}
				}
			}
		}
	}
	return false
}

func (a *Analyzer) loadFile(path, directory string) *configFile {
	key := fileKey{path, directory}
	if loaded := a.files[key]; loaded != nil {
		return loaded
	}
	f := &configFile{fileKey: key, analyzer: a, attributes: map[string]hclsyntax.Expression{}, taints: map[string]Taint{}, values: map[string]cty.Value{}}
	a.files[key] = f
	f.content, _ = text.ReadFile(path, syntax.MaxFileBytes) // Terragrunt reports a failure
	body, _ := syntax.ParseFile(path, f.content)
	if f.body, _ = body.(*hclsyntax.Body); f.body == nil {
		return f
	}
	if inputs := f.body.Attributes["inputs"]; inputs != nil {
		f.attributes["inputs"] = inputs.Expr
	}
	for _, block := range f.getBlocks("locals") {
		for name, local := range block.Body.Attributes {
			f.attributes["local."+name] = local.Expr
		}
	}
	return f
}

func (f *configFile) getBlocks(blockType string) []*hclsyntax.Block {
	if f.body == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.body.Blocks), func(block *hclsyntax.Block) bool { return block.Type != blockType })
}

// memoizeTaint computes a taint once. A reference cycle is tainted.
func (f *configFile) memoizeTaint(name string, compute func() Taint) Taint {
	if _, found := f.taints[name]; !found {
		f.taints[name] = tainted
		f.taints[name] = compute()
	}
	return f.taints[name]
}

func (f *configFile) analyzeAttribute(name string) Taint {
	if f.body == nil { // JSON has no references outside its templates
		return Taint{defaultTainted: f.content == nil || bytes.Contains(f.content, []byte("${"))}
	}
	if f.attributes[name] == nil {
		return Taint{}
	}
	return f.memoizeTaint(name, func() Taint { return f.analyzeExpression(f.attributes[name]) })
}

func (f *configFile) analyzeMerged() Taint {
	return f.memoizeTaint("merged", func() (inputs Taint) {
		deep := false
		for _, include := range f.getBlocks("include") {
			strategy := f.evaluateArgument(include, "merge_strategy")
			if deep = deep || strategy == "deep"; strategy != "no_merge" {
				inputs = inputs.merge(f.analyzeInclude(include).Member("inputs"), deep)
			}
		}
		return inputs.merge(f.analyzeAttribute("inputs"), deep)
	})
}

// analyzeConfig returns the taint of the result of read_terragrunt_config or of an exposed include.
func (f *configFile) analyzeConfig() Taint {
	return f.memoizeTaint("config", func() Taint {
		return Taint{defaultTainted: true, members: map[string]Taint{"inputs": f.analyzeMerged(), "locals": f.analyzeLocals()}}
	})
}

func (f *configFile) analyzeLocals() Taint {
	locals := Taint{members: map[string]Taint{}, defaultTainted: f.analyzeAttribute("").defaultTainted}
	for attribute := range f.attributes {
		if name, isLocal := strings.CutPrefix(attribute, "local."); isLocal {
			locals.members[name] = f.analyzeAttribute(attribute)
		}
	}
	return locals
}

func (f *configFile) analyzeInclude(include *hclsyntax.Block) Taint {
	path := f.evaluateArgument(include, "path")
	if path == "" {
		return tainted
	}
	return f.analyzer.loadFile(f.resolvePath(path), f.directory).analyzeConfig()
}

func (f *configFile) analyzeExpression(expression hclsyntax.Expression) Taint {
	switch node := expression.(type) {
	case *hclsyntax.ParenthesesExpr:
		return f.analyzeExpression(node.Expression)
	case *hclsyntax.ScopeTraversalExpr:
		return f.analyzeReference(node.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return traverseTaint(f.analyzeExpression(node.Source), node.Traversal)
	case *hclsyntax.FunctionCallExpr:
		return f.analyzeCall(node)
	case *hclsyntax.ObjectConsExpr:
		return f.analyzeObject(node)
	}
	return f.analyzeOperands(expression)
}

// analyzeOperands taints all of expression if any operand is tainted.
func (f *configFile) analyzeOperands(expression hclsyntax.Expression) Taint {
	walker := &operandWalker{file: f}
	_ = hclsyntax.Walk(expression, walker) // the walker returns no diagnostics
	return Taint{defaultTainted: walker.tainted}
}

// operandWalker analyses the outermost references and calls below the root node.
type operandWalker struct {
	file *configFile
	// operandDepth is the depth of the operand whose children are being skipped, or zero.
	depth, operandDepth int
	tainted             bool
}

func (w *operandWalker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	if w.depth++; w.depth == 1 || w.operandDepth > 0 {
		return nil
	}
	switch node.(type) {
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.FunctionCallExpr:
		w.operandDepth = w.depth
		w.tainted = w.file.analyzeExpression(node.(hclsyntax.Expression)).IsTainted() || w.tainted
	}
	return nil
}

func (w *operandWalker) Exit(hclsyntax.Node) hcl.Diagnostics {
	if w.depth == w.operandDepth {
		w.operandDepth = 0
	}
	w.depth--
	return nil
}

func (f *configFile) analyzeObject(object *hclsyntax.ObjectConsExpr) Taint {
	taint := Taint{members: map[string]Taint{}}
	for _, item := range object.Items {
		value := f.analyzeExpression(item.ValueExpr)
		if f.analyzeOperands(item.KeyExpr).IsTainted() {
			taint = taint.merge(tainted, false)
		} else if key := f.evaluateText(item.KeyExpr); key != "" {
			taint.members[key] = value
		} else if value.IsTainted() {
			taint = taint.merge(tainted, false)
		}
	}
	return taint
}

func (f *configFile) analyzeReference(reference hcl.Traversal) Taint {
	switch name := getKey(reference, 1); reference.RootName() {
	case "dependency", "feature":
		return tainted
	case "local":
		if name == "" {
			return Taint{defaultTainted: f.analyzeLocals().IsTainted()}
		}
		return traverseTaint(f.analyzeAttribute("local."+name), reference[2:])
	case "include":
		for _, include := range f.getBlocks("include") {
			if len(include.Labels) == 0 {
				return traverseTaint(f.analyzeInclude(include), reference[1:])
			}
			if include.Labels[0] == name {
				return traverseTaint(f.analyzeInclude(include), reference[2:])
			}
		}
		return tainted
	}
	return Taint{} // a loop variable is covered by its collection
}

// getKey returns the attribute name or string index at an index of a traversal, or "".
func getKey(traversal hcl.Traversal, index int) (key string) {
	if index >= len(traversal) {
		return ""
	}
	switch step := traversal[index].(type) {
	case hcl.TraverseAttr:
		key = step.Name
	case hcl.TraverseIndex:
		key, _ = eval.AsString(step.Key)
	}
	return key
}

func traverseTaint(taint Taint, steps hcl.Traversal) Taint {
	for i := range steps {
		key := getKey(steps, i)
		if key == "" {
			return Taint{defaultTainted: taint.IsTainted()}
		}
		taint = taint.Member(key)
	}
	return taint
}

func (f *configFile) analyzeCall(call *hclsyntax.FunctionCallExpr) (taint Taint) {
	switch {
	case call.Name == "merge" && !call.ExpandFinal:
		for _, argument := range call.Args {
			taint = taint.merge(f.analyzeExpression(argument), false)
		}
		return taint
	case call.Name == "get_env" && len(call.Args) > 0:
		return Taint{defaultTainted: os.Getenv(f.evaluateText(call.Args[0])) == ""}
	case call.Name == "read_terragrunt_config" && len(call.Args) > 0:
		return f.analyzeRead(call.Args[0], call.Args[1:])
	case slices.ContainsFunc(runDependentFunctions, func(prefix string) bool { return strings.HasPrefix(call.Name, prefix) }):
		return tainted
	}
	return f.analyzeOperands(call)
}

// analyzeRead returns the taint of read_terragrunt_config(pathExpression, fallback...).
func (f *configFile) analyzeRead(pathExpression hclsyntax.Expression, fallback []hclsyntax.Expression) Taint {
	path := f.evaluateText(pathExpression)
	if path == "" {
		return tainted
	}
	path = f.resolvePath(path)
	info, err := os.Stat(path)
	if err != nil && len(fallback) > 0 {
		return f.analyzeExpression(fallback[0])
	}
	if err == nil && info.IsDir() {
		path = filepath.Join(path, "terragrunt.hcl")
	}
	return f.analyzer.loadFile(path, filepath.Dir(path)).analyzeConfig()
}
