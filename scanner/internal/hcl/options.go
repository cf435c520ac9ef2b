package hcl

import (
	"ecsaudit/scanner/internal/hcl/terragrunt"
)

// Options specifies the location of a configuration.
type Options struct {
	// Dir is the root module's directory.
	Dir string
	// Boundary is the directory that `file` and `templatefile` may not leave.
	Boundary string
	// WorkDir is Terraform's working directory, if that is not Dir.
	WorkDir string
	// DataDir is the root module's .terraform directory.
	DataDir   string
	Workspace string
	// VarFiles are loaded in this order, after the files that Terraform loads automatically.
	VarFiles []string
	// Unit is nil unless Terragrunt runs the module.
	Unit *terragrunt.Unit
	// Archive replaces the files on disk with those of a saved plan.
	Archive *Archive
	// Cache is shared with other trees. It may be nil.
	Cache *Cache
}

// Archive is the configuration inside a saved plan.
type Archive struct {
	Modules []InstalledModule
	// Files maps a module's key to its files by name.
	Files map[string]map[string][]byte
}

// InstalledModule is one entry of a module manifest.
type InstalledModule struct {
	Key string
	Dir string
}
