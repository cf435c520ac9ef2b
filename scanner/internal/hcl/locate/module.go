package locate

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// Instance evaluates expressions in one module instance.
type Instance interface {
	// FindChild returns the instance of the module call that step names.
	FindChild(step resource.ModuleStep) *Module
	// NewScope returns the scope of the instance key of block. name is unique among the blocks of the module.
	NewScope(block *syntax.Block, name string, key resource.Key) eval.Scope
	// EvaluateKeys evaluates the for_each of block to an object, or its count to a tuple of that length.
	EvaluateKeys(block *syntax.Block, name string) cty.Value
	// IsDownloadedFile reports whether the file at path, which the module reads, is downloaded code.
	IsDownloadedFile(path string) bool
}

// Module is one module instance.
type Module struct {
	Instance
	// Parent and Call are nil for the root module.
	Parent *Module
	Call   *syntax.Block
	// CallPath is the dotted list of call names from the root module.
	CallPath string
	Key      resource.Key
	// Syntax is nil if the module cannot be read.
	Syntax    *syntax.Module
	Directory string
	// IsDownloaded is true if the module is not the user's own code.
	IsDownloaded bool

	// includes is set only for a Terragrunt file, and holds its include blocks by label.
	includes trace
}

// callScope returns the scope of the arguments of m.Call.
func (m *Module) callScope() blockScope {
	return blockScope{m.Parent, m.Call, "module." + m.CallPath, m.Key}
}

// isCalledBy reports whether call is the call of m or of one of its ancestors.
func (m *Module) isCalledBy(call *syntax.Block) bool {
	return m.Parent != nil && (m.Call == call || m.Parent.isCalledBy(call))
}

// isWithin reports whether outer is m, an ancestor of m, or has no parent.
func (m *Module) isWithin(outer *Module) bool {
	return m != nil && (m == outer || outer.Parent == nil || m.Parent.isWithin(outer))
}

// blockScope identifies one instance of a block. Only module is set for the scope of a local or an output.
type blockScope struct {
	module *Module
	block  *syntax.Block
	name   string
	key    resource.Key
}

// Resolve implements eval.Scope.
func (s blockScope) Resolve(reference hcl.Traversal) (cty.Value, hcl.Diagnostics) {
	return s.module.NewScope(s.block, s.name, s.key).Resolve(reference)
}
