package input

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/input/terraform"
	"ecsaudit/scanner/internal/resource"
)

// fileFormat is an input format that is not a JSON document. Package format lists those that are.
type fileFormat struct {
	// matches may peek at content, but must not consume it.
	matches func(content *bufio.Reader) bool
	// open completes input. input.File is empty if content is a pipe.
	open func(o *Opener, ctx context.Context, spec Spec, input *resource.Input, content io.Reader) (*resource.Input, error)
}

var fileFormats = []fileFormat{{isZip, (*Opener).openSavedPlan}}

func (o *Opener) openFile(ctx context.Context, spec Spec) (*resource.Input, error) {
	file, err := os.Open(spec.Path)
	if err != nil {
		return nil, text.UnwrapPathError(err)
	}
	defer file.Close() //nolint:errcheck // it was only read
	info, err := file.Stat()
	if err != nil {
		return nil, text.UnwrapPathError(err)
	}
	if err := text.CheckSize(file, format.MaxBytes); err != nil {
		return nil, err
	}
	input := &resource.Input{Name: spec.Path, File: spec.Path}
	location := sourceLocation{dir: filepath.Dir(spec.Path)}
	if !info.Mode().IsRegular() { // such as <(terraform show -json)
		input.File, location.dir = "", "."
	}
	input, err = o.readFile(ctx, spec, input, location, file)
	if errors.Is(err, terraform.ErrEncrypted) {
		return o.openEncrypted(ctx, spec, err)
	}
	return input, err
}

func (o *Opener) openStdin(ctx context.Context, spec Spec) (*resource.Input, error) {
	if err := text.CheckSize(o.Stdin, format.MaxBytes); err != nil {
		return nil, err
	}
	return o.readFile(ctx, spec, &resource.Input{Name: formatInputName(Stdin)}, sourceLocation{dir: "."}, o.Stdin)
}

// readFile reads file with the source code in spec.Source, which may be a unit, or else with defaultSource.
func (o *Opener) readFile(ctx context.Context, spec Spec, input *resource.Input, defaultSource sourceLocation, file io.Reader) (*resource.Input, error) {
	content := bufio.NewReader(file)
	for _, candidate := range fileFormats {
		if candidate.matches(content) {
			return candidate.open(o, ctx, spec, input, content)
		}
	}
	if spec.Source == "" || !isUnit(spec.Source) || o.hcl.HasFiles(spec.Source) {
		return o.readInput(ctx, input, defaultSource.applySpec(spec), content)
	}
	unit, err := o.renderUnit(ctx, spec.Source)
	if err == nil {
		location := o.getSourceLocation(unit, "").applySpec(Spec{VarFiles: spec.VarFiles})
		location.ownsState = false
		return o.readInput(ctx, input, location, content)
	}
	input.Problem = fmt.Sprintf("the HCL for %s cannot be used: %s: %v", input.Name, spec.Source, err)
	return o.readInput(ctx, input, sourceLocation{}, content)
}
