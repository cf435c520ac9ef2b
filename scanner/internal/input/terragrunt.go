package input

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/hcl/terragrunt"
)

// renderedValue is a part of a rendered configuration, with the file that sets it.
type renderedValue[T any] struct {
	Value    T `json:"value"`
	Metadata struct {
		File string `json:"found_in_file"`
	} `json:"metadata"`
}

// renderedUnit is the output of `terragrunt render` for a unit.
type renderedUnit struct {
	Terraform renderedValue[struct {
		Source         string `json:"source"`
		ExtraArguments map[string]struct {
			Commands []string `json:"commands"`
			Required []string `json:"required_var_files"`
			Optional []string `json:"optional_var_files"`
		} `json:"extra_arguments"`
	}] `json:"terraform"`
	RemoteState renderedValue[struct {
		Backend string                    `json:"backend"`
		Config  map[string]jsontext.Value `json:"config"`
	}] `json:"remote_state"`
	Generate map[string]renderedValue[struct {
		Path     string `json:"path"`
		Contents string `json:"contents"`
		Disable  bool   `json:"disable"`
	}] `json:"generate"`
	Inputs      map[string]renderedValue[jsontext.Value] `json:"inputs"`
	DownloadDir renderedValue[string]                    `json:"download_dir"`
}

var (
	errNeedsMocks = errors.New("terragrunt cannot render it without the outputs of a dependency, and ecsaudit does not let it run Terraform; " +
		"in each dependency block, add `mock_outputs` with every output that the unit uses, " +
		"and `mock_outputs_allowed_terraform_commands = [\"render\"]` so that no apply uses them")
	errRenderFailed = errors.New("`terragrunt render --format json` failed there; run it yourself to see why " +
		"(its output can hold secrets, so it is not repeated here)")
)

// renderConfig runs the user's terragrunt to get the configuration of the unit in dir. If that fails because a dependency has no outputs, it renders a
// temporary copy whose inputs have fallbacks.
func renderConfig(ctx context.Context, dir string, analyzer *terragrunt.Analyzer) (*renderedUnit, error) {
	tempDir, err := os.MkdirTemp("", "ecsaudit")
	if err != nil {
		return nil, fmt.Errorf("terragrunt needs a temporary directory: %w", text.UnwrapPathError(err))
	}
	defer os.RemoveAll(tempDir) //nolint:errcheck // nothing of value is in it
	downloads, overlayRoot := filepath.Join(tempDir, "downloads"), filepath.Join(resolveLinks(tempDir), "overlay")
	stdout, err := runRender(ctx, dir, downloads)
	if errors.Is(err, errNeedsMocks) {
		if files := analyzer.AddFallbacks(); len(files) > 0 && createOverlay(overlayRoot, makeAbsolute(dir), files) == nil {
			stdout, err = runRender(ctx, filepath.Join(overlayRoot, makeAbsolute(dir)), downloads)
			stdout = bytes.ReplaceAll(stdout, []byte(overlayRoot), nil)
		}
	}
	if err != nil {
		return nil, err
	}
	// The configuration is the last line. A run_cmd prints before it.
	unit := &renderedUnit{}
	if json.Unmarshal(stdout[max(bytes.LastIndex(stdout, []byte("\n{")), 0):], unit) != nil {
		return nil, errRenderFailed
	}
	return unit, nil
}

// runRender returns the standard output of `terragrunt render` in dir.
func runRender(ctx context.Context, dir, downloadDirectory string) ([]byte, error) {
	path, err := exec.LookPath("terragrunt")
	if err != nil {
		return nil, errors.New("it is a Terragrunt unit, and terragrunt is not on the PATH; install it, or scan the unit's state or plan as JSON")
	}
	ctx, cancel := withOperationTimeout(ctx)
	defer cancel()
	command := exec.CommandContext(ctx, makeAbsolute(path), "render", "--format", "json", "--with-metadata")
	command.Dir, command.WaitDelay = dir, time.Second
	// For a dependency's outputs, Terragrunt would run `init`, which is slow and can write to a backend. TG_TF_PATH disables that, and it continues without
	// the outputs. From version 1.2 it would otherwise read the states itself.
	command.Env = append(removeVariables(command.Environ(), "TG_RENDER_", "TG_ALL=", "TG_WORKING_DIR=", "TG_DEPENDENCY_FETCH_"),
		"TG_TF_PATH="+os.DevNull, "TG_DOWNLOAD_DIR="+downloadDirectory, "TG_NO_AUTO_INIT=true", "TG_NON_INTERACTIVE=false",
		"TG_NO_DEPENDENCY_FETCH_OUTPUT_FROM_STATE=true",
		"TG_BACKEND_BOOTSTRAP=false", "TG_BACKEND_REQUIRE_BOOTSTRAP=true", "TG_DISABLE_BUCKET_UPDATE=true")
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be run in %s: %w", path, dir, text.UnwrapPathError(err))
	}
	stdout, readErr := text.ReadAll(io.NopCloser(output), syntax.MaxJSONBytes)
	_ = output.Close() // a process that exceeds the limit must not block on the pipe
	err = command.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil && missingOutput.Match(stderr.Bytes()) {
		return nil, errNeedsMocks
	}
	if err != nil || readErr != nil {
		return nil, errRenderFailed
	}
	return bytes.TrimSpace(stdout), nil
}

// missingOutput matches HCL's diagnostic for a missing key, with a source line that refers to a dependency.
var missingOutput = regexp.MustCompile(`(?s)(Unsupported attribute|Invalid index|Attempt to get attribute from null value).*\bdependency[.\[]`)

func removeVariables(environment []string, prefixes ...string) []string {
	return slices.DeleteFunc(environment, func(variable string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
}

// findCachedModule returns the copy of a unit's module in which Terragrunt last ran Terraform, or "".
func findCachedModule(dir, downloads, subdirectory string) (newest string) {
	sum := sha1.Sum([]byte(filepath.ToSlash(makeAbsolute(dir)))) // as Terragrunt names it
	cacheDir := filepath.Join(resolvePath(dir, downloads), base64.RawURLEncoding.EncodeToString(sum[:]))
	sources, _ := os.ReadDir(cacheDir) // a fresh clone has none
	var latest time.Time
	for _, entry := range sources {
		copied := filepath.Join(cacheDir, entry.Name(), filepath.FromSlash(subdirectory))
		if info, err := os.Stat(copied); err == nil && info.IsDir() && info.ModTime().After(latest) {
			newest, latest = copied, info.ModTime()
		}
	}
	return newest
}
