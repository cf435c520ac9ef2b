// Package policies holds the built-in Rego: the rules, their helpers, their tests and the schema of their input.
package policies

import "embed"

//go:generate go run ../internal/policy/precompile compiled.txt

// Files holds every Rego file.
//
//go:embed lib rules packs testing
var Files embed.FS

// InputSchema is the JSON schema of model.Document.
//
//go:embed input.schema.json
var InputSchema []byte

// Compiled holds the rules and their helpers as OPA compiled them. It is generated.
//
//go:embed compiled.txt
var Compiled string
