package terragrunt

import "encoding/json/jsontext"

// Unit is a Terragrunt unit, which runs the root module that its terraform.source names.
type Unit struct {
	// Dir is the directory of the unit's terragrunt.hcl.
	Dir string
	// Downloaded is true if the module is remote, and so not the user's own code.
	Downloaded bool
	// Files lists the files that may set inputs, by precedence: the unit's terragrunt.hcl, then those that it includes.
	Files []string
	// Inputs holds the known values that Terragrunt passes to the module's variables.
	Inputs map[string]jsontext.Value
}
