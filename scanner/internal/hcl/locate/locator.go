// Package locate finds the line to edit for a finding, by tracing a value from a resource's argument to the literal
// that sets it. It follows variables, locals, modules, templates, tfvars files and Terragrunt inputs.
package locate

import (
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/depgraph"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/hcl/terragrunt"
	"ecsaudit/scanner/internal/resource"
)

// Environment supplies the values from outside the modules.
type Environment interface {
	// References resolves the placeholders in evaluated strings.
	References() *resource.References
	// ListVarFiles returns the tfvars files that Terraform loaded, in load order, and those that -var-file may have named.
	ListVarFiles() (loaded, candidates []syntax.VarFile)
	// LookupVariable returns the value of a root variable. It is cty.NilVal if the variable is unset or isAmbiguous is true.
	LookupVariable(name string) (value cty.Value, isAmbiguous bool)
	// ConvertVariable converts value to the type in the variable block declaration.
	ConvertVariable(value cty.Value, declaration *syntax.Block) cty.Value
	// NewLocalsModule returns a module without a parent that evaluates the locals in code.
	NewLocalsModule(code *syntax.Module, directory string) *Module
}

// Locator locates values in one configuration. It is not safe for concurrent use.
type Locator struct {
	Environment
	Root      *Module
	Graph     *depgraph.Module
	Evaluator *eval.Evaluator
	// HasPlannedVariables is true if the input records the values of the root variables.
	HasPlannedVariables bool
	// Unit is nil unless Terragrunt runs the root module.
	Unit *terragrunt.Unit

	// tracers[0] assumes no tfvars file. Each other tracer assumes one candidate, or that none was passed.
	tracers []*tracer
}

// Block locates the attributes of one resource instance.
type Block struct {
	locator *Locator
	scope   blockScope
	object  *resource.Object
	// keyPositions holds the results of FindKey by path and container.
	keyPositions map[[2]string]resource.Position
}

// NewBlock returns the Block of object, which module declares.
func (l *Locator) NewBlock(module *Module, object *resource.Object) *Block {
	name := object.LocalAddress()
	return &Block{locator: l, scope: blockScope{module, module.Syntax.Resources[name], name, object.Key}, object: object}
}
