package syntax

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"ecsaudit/internal/text"
)

// VarFile is a parsed tfvars file.
type VarFile struct {
	Path       string
	Attributes hcl.Attributes
	// Err is set if the file cannot be read or parsed.
	Err error
}

// ReadVarFile reads and parses the tfvars file at path.
func ReadVarFile(path string) VarFile {
	content, err := text.ReadFile(path, GetSizeLimit(path))
	if err != nil {
		return VarFile{Path: path, Err: fmt.Errorf("%s cannot be read: %w", path, text.UnwrapPathError(err))}
	}
	body, err := ParseFile(path, content)
	if err != nil {
		return VarFile{Path: path, Err: err}
	}
	attributes, diagnostics := body.JustAttributes()
	if diagnostics.HasErrors() {
		return VarFile{Path: path, Err: fmt.Errorf("%s must hold only lines of the form name = value", path)}
	}
	return VarFile{Path: path, Attributes: attributes}
}
