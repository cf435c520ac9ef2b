package hcl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/locate"
	"ecsaudit/scanner/internal/resource"
)

// Resource is the block that declares an instance in the state or plan. It implements resource.Declaration.
type Resource struct {
	blockScope
	object *resource.Object
	// Block is nil for a Resource that is only evaluated as the target of a reference.
	*locate.Block
}

// ErrUndeclared means that the HCL has no block for an object.
var ErrUndeclared = errors.New("so the HCL does not match the input")

// FindResource returns the block that declares object.
func (t *Tree) FindResource(object *resource.Object) (*Resource, error) {
	object = cmp.Or(object.Original, object)
	module := t.instances[object.Module]
	if module == nil {
		steps, ok := resource.ParseModule(object.Module)
		if !ok {
			return nil, fmt.Errorf("%s is not a module's address, %w", object.Module, ErrUndeclared)
		}
		module = t.rootInstance.getDescendant(steps)
	}
	if module.node.err != nil {
		return nil, module.node.err
	}
	declaration := module.newResource(object)
	if declaration.block == nil {
		return nil, fmt.Errorf("%s does not declare %s, %w", module.node.dir, object.LocalAddress(), ErrUndeclared)
	}
	if err := declaration.block.Validate(); err != nil {
		return nil, resource.InvalidSourceError{Err: err}
	}
	declaration.Block = t.locator.NewBlock(module.locatorModule, object)
	return declaration, nil
}

func (m *moduleInstance) newResource(object *resource.Object) *Resource {
	return &Resource{blockScope: blockScope{m, m.node.module.Resources[object.LocalAddress()], object.LocalAddress(), object.Key}, object: object}
}

// Ignores implements resource.Declaration.
func (r *Resource) Ignores() []string {
	var paths []string
	for _, ignored := range r.block.IgnoredPaths() {
		paths = append(paths, ignored.Path)
	}
	return paths
}

// Waivers returns the inline waivers on the block and on the module calls that lead to it. It omits those in downloaded code,
// so that a module's author cannot waive findings for its users.
func (r *Resource) Waivers() []*resource.Waiver {
	var waivers []*resource.Waiver
	block := r.block
	for module := r.module.node; module != nil; block, module = module.call, module.parent {
		if !module.isDownloaded {
			waivers = append(waivers, block.Waivers...)
		}
	}
	return waivers
}

// Argument implements resource.Expressions.
func (r *Resource) Argument(name string) resource.Value {
	var value resource.Value
	unknownReason := r.module.tree.evaluator.Run(func() { value = r.evaluateArgument(name) })
	value.UnavailableReason = unknownReason
	return value
}

func (r *Resource) evaluateArgument(name string) resource.Value {
	block, names := r.block, strings.Split(name, ".")
	for _, blockType := range names[:len(names)-1] {
		nested := block.Blocks(blockType)
		if len(nested) != 1 || nested[0].Dynamic {
			return resource.Value{Text: unknown.Placeholder}
		}
		block = nested[0]
	}
	attribute := block.Attribute(names[len(names)-1])
	if attribute == nil {
		return resource.Value{}
	}
	evaluated := r.module.tree.evaluator.Evaluate(attribute.Expr, r.blockScope)
	unmarked, marks := evaluated.UnmarkDeep()
	value := resource.Value{Text: unknown.Placeholder}
	if eval.IsSensitive(evaluated) {
		value.Text = unknown.SensitivePlaceholder
	}
	if converted, err := convert.Convert(unmarked, cty.String); err == nil && converted.IsKnown() {
		value.Text, _ = eval.AsString(converted)
	}
	for mark := range marks {
		if origin, ok := mark.(resource.Origin); ok {
			value.Origins = append(value.Origins, origin)
		}
		value.Uncertain = value.Uncertain || mark == eval.Uncertain
	}
	slices.SortFunc(value.Origins, func(a, b resource.Origin) int {
		return cmp.Or(cmp.Compare(a.Object.Address, b.Object.Address), cmp.Compare(a.Attribute, b.Attribute))
	})
	return value
}

// ConfiguredAttributes implements resource.Expressions.
func (r *Resource) ConfiguredAttributes(names ...string) resource.Attributes {
	values := map[string]cty.Value{}
	for _, name := range names {
		r.module.tree.evaluator.Run(func() { values[name] = r.evaluateMember(r.block, name, r.blockScope) })
	}
	return resource.Attributes{JSON: eval.EncodeJSON(cty.ObjectVal(values))}
}
