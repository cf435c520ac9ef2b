package hcl

import (
	"context"
	"path/filepath"
	"slices"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// Callers find these optional interfaces by type assertion.
var (
	_ resource.ModuleTree     = (*Tree)(nil)
	_ resource.KeyFinder      = (*Resource)(nil)
	_ resource.ListenerFinder = (*Resource)(nil)
)

// SetReferences implements resource.Evaluator.
func (t *Tree) SetReferences(references *resource.References) { t.references = references }

// SetContext implements resource.Evaluator.
func (t *Tree) SetContext(ctx context.Context) { t.evaluator.Context = ctx }

// FindDeclaration implements resource.Evaluator.
func (t *Tree) FindDeclaration(object *resource.Object) (resource.Declaration, error) {
	declaration, err := t.FindResource(object)
	if err != nil {
		return nil, err
	}
	return declaration, nil
}

// HasExpressions implements resource.Evaluator.
func (t *Tree) HasExpressions() bool { return true }

// ReadWaivers implements resource.Evaluator.
func (t *Tree) ReadWaivers(file string) []*resource.Waiver {
	if !slices.Contains([]string{".tf", ".tofu", ".tfvars", ".hcl"}, filepath.Ext(file)) {
		return nil
	}
	content, _ := text.ReadFile(file, syntax.MaxFileBytes) // a deleted file has no waivers
	return syntax.FindWaivers(file, content)
}

// Expressions implements resource.Declaration.
func (r *Resource) Expressions() resource.Expressions { return r }
