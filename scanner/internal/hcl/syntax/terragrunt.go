package syntax

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Terragrunt is an unevaluated Terragrunt configuration. body is nil after a parse error, which Terragrunt itself reports.
type Terragrunt struct{ body *hclsyntax.Body }

// ParseTerragrunt parses a file such as terragrunt.hcl.
func ParseTerragrunt(path string, text []byte) Terragrunt {
	body, _ := ParseFile(path, text)
	native, _ := body.(*hclsyntax.Body)
	return Terragrunt{native}
}

// HasInclude reports whether the file has an include block.
func (t Terragrunt) HasInclude() bool {
	return t.body != nil && slices.ContainsFunc(t.body.Blocks, func(block *hclsyntax.Block) bool { return block.Type == "include" })
}

// MayHaveSource returns false only if the file parses and does not set terraform.source.
func (t Terragrunt) MayHaveSource() bool {
	return t.body == nil || slices.ContainsFunc(t.body.Blocks, func(block *hclsyntax.Block) bool {
		return block.Type == "terraform" && block.Body.Attributes["source"] != nil
	})
}

// UsesValues reports whether the file refers to `values`, which a stack passes to a unit.
func (t Terragrunt) UsesValues() bool {
	return t.body != nil && slices.ContainsFunc(listBodyReferences(t.body), func(reference hcl.Traversal) bool { return reference.RootName() == "values" })
}
