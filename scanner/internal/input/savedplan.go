package input

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/resource"
)

// MaxArchiveBytes bounds the configuration in a saved plan, once unpacked.
const MaxArchiveBytes = 256 << 20

var zipMagic = []byte("PK\x03\x04")

func isZip(content *bufio.Reader) bool {
	start, _ := content.Peek(len(zipMagic)) // format.Read reports a short file
	return bytes.Equal(start, zipMagic)
}

func (o *Opener) openSavedPlan(ctx context.Context, spec Spec, input *resource.Input, _ io.Reader) (*resource.Input, error) {
	if input.File == "" {
		return nil, errors.New("a saved plan cannot be piped; give the path of its file, or pipe `terraform show -json PLANFILE`")
	}
	archive, lock, err := unpackPlan(spec.Path)
	if err != nil {
		return nil, err
	}
	return o.showPlan(ctx, spec, input, archive, isTofuLockFile(lock))
}

// openCachedPlan opens a plan in a unit's cache, where `terragrunt plan -out=tfplan` writes it.
func (o *Opener) openCachedPlan(ctx context.Context, spec Spec) (*resource.Input, error) {
	unit, err := o.renderUnit(ctx, filepath.Dir(spec.Path))
	if err != nil {
		return nil, newNoInputError(os.ErrNotExist)
	}
	input := &resource.Input{Name: spec.Path, File: filepath.Join(unit.workDir, filepath.Base(spec.Path))}
	if !pathExists(input.File) {
		return nil, newNoInputError(os.ErrNotExist)
	}
	spec.Path, spec.Source = input.File, cmp.Or(spec.Source, unit.dir)
	return o.openSavedPlan(ctx, spec, input, nil)
}

// findPlanSource locates the HCL of a saved plan, and the providers that `show -json` needs.
func (o *Opener) findPlanSource(ctx context.Context, spec Spec) (sourceLocation, error) {
	location := sourceLocation{dir: filepath.Dir(spec.Path)}
	initialised := pathExists(getDataDir(location.dir))
	if dir := o.findPlanUnit(spec); dir != "" {
		unit, err := o.renderUnit(ctx, dir)
		if err == nil && !pathExists(getDataDir(unit.workDir)) {
			err = errUnitNotInitialised
		}
		if err == nil {
			return o.getSourceLocation(unit, "").applySpec(Spec{VarFiles: spec.VarFiles}), nil
		}
		if !initialised {
			return location, fmt.Errorf("it is a plan of %s: %w", dir, err)
		}
	}
	if !initialised && o.hcl.HasFiles(".") { // as after plan -out=../tfplan
		location.dir = "."
	}
	return location.applySpec(spec), nil
}

// openEncrypted tries an encrypted file as a saved plan, because OpenTofu uses one envelope for plans and states. It returns readErr if that fails.
func (o *Opener) openEncrypted(ctx context.Context, spec Spec, readErr error) (*resource.Input, error) {
	input, err := o.showPlan(ctx, spec, &resource.Input{Name: spec.Path, File: spec.Path}, nil, true)
	if err != nil {
		return nil, readErr
	}
	return input, nil
}

func (o *Opener) showPlan(ctx context.Context, spec Spec, input *resource.Input, archive *hcl.Archive, tofu bool) (*resource.Input, error) {
	location, err := o.findPlanSource(ctx, spec)
	if err != nil {
		return nil, err
	}
	location.archive = archive
	terraform, err := o.newProgram(cmp.Or(location.workDir, location.dir), tofu, "show -json "+spec.Path)
	if err != nil {
		return nil, err
	}
	err = terraform.streamOutput(ctx, func(output io.Reader) (err error) {
		input, err = o.readInput(ctx, input, location, output)
		return err
	}, "show", "-json", "-no-color", makeAbsolute(spec.Path))
	return input, err
}

// unpackPlan reads the configuration and the lock file from a saved plan.
func unpackPlan(name string) (archive *hcl.Archive, lock []byte, err error) {
	plan, err := zip.OpenReader(name)
	if err != nil {
		return nil, nil, errors.New("it is a damaged zip file; make the plan again with `terraform plan -out=tfplan`")
	}
	defer plan.Close() //nolint:errcheck // it was only read
	if !slices.ContainsFunc(plan.File, func(file *zip.File) bool { return file.Name == "tfplan" }) {
		return nil, nil, fmt.Errorf("it is a zip file, but %w; make one with `terraform plan -out=tfplan`", format.ErrUnrecognized)
	}
	// The zip reader rejects a file that exceeds its declared size, so the declared sizes are reliable.
	var total uint64
	for _, file := range plan.File {
		if isConfiguration(file) {
			total += min(file.UncompressedSize64, MaxArchiveBytes+1)
		}
		if total > MaxArchiveBytes || file.UncompressedSize64 > format.MaxBytes {
			return nil, nil, fmt.Errorf("it unpacks to more than the limit of %d MiB of HCL or %d MiB of plan", MaxArchiveBytes>>20, format.MaxBytes>>20)
		}
	}
	archive = &hcl.Archive{Files: map[string]map[string][]byte{}}
	for _, file := range plan.File {
		if !isConfiguration(file) {
			continue
		}
		content, err := unpackFile(file)
		if err != nil {
			return nil, nil, fmt.Errorf("%s in it cannot be read: %w", file.Name, err)
		}
		dir, base := path.Split(file.Name)
		if key, inModule := strings.CutPrefix(dir, "tfconfig/m-"); inModule {
			key = strings.TrimSuffix(key, "/")
			if archive.Files[key] == nil {
				archive.Files[key] = map[string][]byte{}
			}
			archive.Files[key][base] = content
		} else if base == lockFile {
			lock = content
		} else if json.Unmarshal(content, &archive.Modules) != nil {
			return nil, nil, errors.New("its list of modules is damaged; make the plan again")
		}
	}
	return archive, lock, nil
}

func isConfiguration(file *zip.File) bool {
	return file.Name == lockFile || file.Name == "tfconfig/modules.json" || strings.HasPrefix(file.Name, "tfconfig/m-")
}

func unpackFile(file *zip.File) ([]byte, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	return text.ReadAll(content, syntax.GetSizeLimit(file.Name))
}
