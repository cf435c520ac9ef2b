package syntax

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// NonLiteral is the value in Backend.Arguments of an argument that is not a string literal.
const NonLiteral = "\x00"

// Backend is the state storage configuration. Type is empty if there is none, and "cloud" or "state_store" for those blocks.
type Backend struct {
	Type      string
	Arguments map[string]string
}

// Settings holds the configuration that is specific to a root module.
type Settings struct {
	Backend Backend
	// HasEncryption is true if the module has OpenTofu's encryption block.
	HasEncryption bool
	// HasProvider is true if the module has a provider block.
	HasProvider bool
}

var settingsSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "backend", LabelNames: []string{"type"}}, {Type: "state_store", LabelNames: []string{"type"}}, {Type: "cloud"}, {Type: "encryption"},
}}

// mergeTerraformBlock reads a terraform block. A later backend, as in an override file, entirely replaces an earlier one.
func (s *Settings) mergeTerraformBlock(terraform hcl.Body) {
	content, _, _ := terraform.PartialContent(settingsSchema)
	for _, block := range content.Blocks {
		switch block.Type {
		case "encryption":
			s.HasEncryption = true
		case "backend":
			s.Backend = Backend{block.Labels[0], readStringArguments(&Block{bodies: []hcl.Body{block.Body}})}
		default:
			s.Backend = Backend{Type: block.Type}
		}
	}
}

func readStringArguments(block *Block) map[string]string {
	arguments := map[string]string{}
	for _, name := range block.MemberNames() {
		arguments[name] = NonLiteral
		if value := block.Constant(name); value != cty.NilVal && value.Type() == cty.String {
			arguments[name] = value.AsString()
		}
	}
	return arguments
}
