package syntax

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/scanner/internal/resource"
)

// Block is a block merged with its overrides.
type Block struct {
	Range   hcl.Range
	Waivers []*resource.Waiver
	// Dynamic is true for a `dynamic` block, whose body has for_each and content.
	Dynamic bool
	// bodies holds the block's body and those of its overrides, with the last override first.
	bodies []hcl.Body
	// parsedBodies is bodies with each lazyBody parsed. parseBodies sets it.
	parsedBodies []hcl.Body
	parseOnce    sync.Once
	// err is the parse error of a lazyBody in bodies.
	err atomic.Pointer[error]
}

func (b *Block) parseBodies() []hcl.Body {
	b.parseOnce.Do(func() {
		b.parsedBodies = slices.Clone(b.bodies)
		for i, body := range b.parsedBodies {
			if lazy, ok := body.(*lazyBody); ok {
				var err error
				if b.parsedBodies[i], err = lazy.parseBody(); err != nil {
					b.err.Store(&err)
				}
			}
		}
	})
	return b.parsedBodies
}

// Validate parses ignore_changes and container_definitions, so that a syntax error in them is not mistaken for their absence.
func (b *Block) Validate() error {
	b.findIgnoreChanges()
	b.Attribute(containerDefinitions)
	if err := b.err.Load(); err != nil {
		return *err
	}
	return nil
}

// asLazy returns the block's body if it is a lazyBody without an override, and otherwise nil.
func (b *Block) asLazy() *lazyBody {
	if body, ok := b.bodies[0].(*lazyBody); ok && len(b.bodies) == 1 {
		return body
	}
	return nil
}

// Attribute returns the named argument after overrides are applied, or nil.
func (b *Block) Attribute(name string) *hcl.Attribute {
	if lazy := b.asLazy(); lazy != nil {
		if lazy.lacksMember(name) {
			return nil
		}
		if attribute := lazy.parseArgument(name); attribute != nil {
			return attribute
		}
	}
	for _, body := range b.parseBodies() {
		if native, ok := body.(*hclsyntax.Body); ok {
			if attribute := native.Attributes[name]; attribute != nil {
				return attribute.AsHCLAttribute()
			}
			continue
		}
		content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
		if attribute := content.Attributes[name]; attribute != nil {
			return attribute
		}
	}
	return nil
}

// Constant returns the value of the named argument if it is a primitive literal, and otherwise cty.NilVal.
func (b *Block) Constant(name string) cty.Value {
	attribute := b.Attribute(name)
	if attribute == nil || ContainsFor(attribute.Expr) {
		return cty.NilVal
	}
	value, diagnostics := attribute.Expr.Value(nil)
	if diagnostics.HasErrors() || !value.IsKnown() || value.IsNull() || !value.Type().IsPrimitiveType() {
		return cty.NilVal
	}
	return value
}

// Blocks returns the static and dynamic nested blocks of blockType. An override replaces all of them.
func (b *Block) Blocks(blockType string) []*Block {
	if lazy := b.asLazy(); lazy != nil && lazy.lacksMember(blockType) {
		return nil
	}
	for _, body := range b.parseBodies() {
		if blocks := findNestedBlocks(body, blockType); len(blocks) > 0 {
			return blocks
		}
	}
	return nil
}

// MemberNames returns the sorted argument names and nested block types.
func (b *Block) MemberNames() []string {
	var names []string
	for _, body := range b.parseBodies() {
		dynamic, rest, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "dynamic", LabelNames: []string{"type"}}}})
		for _, block := range dynamic.Blocks {
			names = append(names, block.Labels[0])
		}
		attributes, _ := rest.JustAttributes() // in JSON, nested blocks are attributes too
		names = slices.AppendSeq(names, maps.Keys(attributes))
		if native, ok := body.(*hclsyntax.Body); ok {
			for _, block := range native.Blocks {
				names = append(names, block.Type)
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "dynamic" })
}

func findNestedBlocks(body hcl.Body, blockType string) []*Block {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: blockType}, {Type: "dynamic", LabelNames: []string{"type"}},
	}})
	var blocks []*Block
	for _, block := range content.Blocks {
		if dynamic := block.Type == "dynamic"; !dynamic || block.Labels[0] == blockType {
			blocks = append(blocks, &Block{Range: block.DefRange, Dynamic: dynamic, bodies: []hcl.Body{block.Body}})
		}
	}
	return blocks
}

// findIgnoreChanges returns the ignore_changes argument, or nil. Unlike other blocks, lifecycle is overridden per argument, and
// an empty list is not an override.
func (b *Block) findIgnoreChanges() *hcl.Attribute {
	if lazy := b.asLazy(); lazy != nil && lazy.lacksMember("ignore_changes") {
		return nil
	}
	for _, body := range b.parseBodies() {
		for _, lifecycle := range findNestedBlocks(body, "lifecycle") {
			attribute := lifecycle.Attribute("ignore_changes")
			if attribute == nil {
				continue
			}
			if elements, diagnostics := hcl.ExprList(attribute.Expr); len(elements) > 0 || diagnostics.HasErrors() {
				return attribute
			}
		}
	}
	return nil
}

// IgnoredPath is one element of ignore_changes.
type IgnoredPath struct {
	// Path is dotted attribute names without indexes, or "all".
	Path  string
	Range hcl.Range
}

// IgnoredPaths returns the elements of ignore_changes.
func (b *Block) IgnoredPaths() []IgnoredPath {
	attribute := b.findIgnoreChanges()
	if attribute == nil {
		return nil
	}
	elements, diagnostics := hcl.ExprList(attribute.Expr)
	if diagnostics.HasErrors() {
		elements = []hcl.Expression{attribute.Expr} // the keyword all
	}
	var ignored []IgnoredPath
	for _, element := range elements {
		if path := parseIgnoredPath(element); path != "" {
			ignored = append(ignored, IgnoredPath{path, element.Range()})
		}
	}
	return ignored
}

func parseIgnoredPath(element hcl.Expression) string {
	if template, quoted := element.(*hclsyntax.TemplateExpr); quoted && template.IsStringLiteral() {
		literal, _ := template.Value(nil)
		if literal.AsString() == "*" {
			return "all"
		}
		element, _ = hclsyntax.ParseExpression([]byte(literal.AsString()), "", hcl.InitialPos)
	}
	traversal, _ := hcl.AbsTraversalForExpr(element)
	return strings.Join(ListTraversalNames(traversal), ".")
}

// References returns the variable traversals in the block and its nested blocks.
func (b *Block) References() []hcl.Traversal {
	var references []hcl.Traversal
	for _, body := range b.parseBodies() {
		references = append(references, listBodyReferences(body)...)
	}
	return references
}

func listBodyReferences(body hcl.Body) []hcl.Traversal {
	var references []hcl.Traversal
	attributes, _ := body.JustAttributes() // in JSON, nested blocks are attributes too
	for _, attribute := range attributes {
		references = append(references, attribute.Expr.Variables()...)
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, block := range native.Blocks {
			references = append(references, listBodyReferences(block.Body)...)
		}
	}
	return references
}

func findLastLine(block *hcl.Block) int {
	if native, ok := block.Body.(*hclsyntax.Body); ok {
		return native.SrcRange.End.Line
	}
	if lazy, ok := block.Body.(*lazyBody); ok {
		return lazy.start.Line + bytes.Count(lazy.text[:bytes.LastIndexByte(lazy.code, '}')], []byte("\n"))
	}
	return 0
}

// KeyKind returns the kind of the block's instance keys, which count or for_each determines.
func (b *Block) KeyKind() resource.KeyKind {
	switch {
	case b.Attribute("count") != nil:
		return resource.IndexKey
	case b.Attribute("for_each") != nil:
		return resource.NameKey
	}
	return resource.NoKey
}
