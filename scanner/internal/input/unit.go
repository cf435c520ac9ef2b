package input

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/hcl/terragrunt"
	"ecsaudit/scanner/internal/resource"
)

const (
	unitFile       = "terragrunt.hcl"
	unitCache      = ".terragrunt-cache"
	stackFile      = "terragrunt.stack.hcl"
	valuesFile     = "terragrunt.values.hcl"
	generatedStack = ".terragrunt-stack"
)

var errNoModule = errors.New("its terragrunt.hcl names no module")

func isUnit(dir string) bool {
	return pathExists(filepath.Join(dir, unitFile)) || pathExists(filepath.Join(dir, unitFile+".json"))
}

func getUnitFile(dir string) string {
	if path := filepath.Join(dir, unitFile); pathExists(path) {
		return path
	}
	return filepath.Join(dir, unitFile+".json")
}

func readTerragrunt(path string) syntax.Terragrunt {
	content, err := text.ReadFile(path, syntax.MaxFileBytes)
	if err != nil {
		return syntax.Terragrunt{}
	}
	return syntax.ParseTerragrunt(path, content)
}

// renderUnit builds the root for the unit in dir from its rendered configuration.
func (o *Opener) renderUnit(ctx context.Context, dir string) (*rootModule, error) {
	analyzer := terragrunt.NewAnalyzer(makeAbsolute(dir))
	taint := analyzer.AnalyzeInputs(makeAbsolute(getUnitFile(dir)))
	config, err := renderConfig(ctx, dir, analyzer)
	if err != nil {
		return nil, err
	}
	r := &rootModule{dir: dir, unit: &terragrunt.Unit{Dir: dir, Files: config.listFiles(dir)}}
	r.resolveModule(config)
	if !analyzer.HasTaintedVarFiles() {
		r.unit.Inputs, r.varFiles = config.selectInputs(taint), config.listVarFiles(r)
	}

	block := mergeBackends(o.hcl.Settings(r.module).Backend, o.hcl.Settings(dir).Backend)
	for _, name := range slices.Sorted(maps.Keys(config.Generate)) {
		file := config.Generate[name].Value
		generated, err := syntax.Load(dir, syntax.SelectFiles([]string{filepath.Base(file.Path)}), func(string) ([]byte, error) { return []byte(file.Contents), nil })
		if err == nil && !file.Disable {
			block = mergeBackends(block, generated.Settings.Backend)
			r.generatesECS = r.generatesECS || len(generated.Resources)+len(generated.Calls) > 0
		}
	}
	if r.module == dir && !o.hcl.HasFiles(dir) && !r.generatesECS {
		return nil, errNoModule
	}
	block = mergeBackends(block, convertBackend(config.RemoteState.Value.Backend, config.RemoteState.Value.Config))
	if r.backend = resolveBackend(block, r.workDir); r.backend.hasConflict && block.Type != "" {
		r.backend = backend{Backend: block} // Terragrunt would initialise again
	}
	if r.backend.isLocal() && r.module == "" { // the backend may be in the module
		return nil, resource.NotInstalledError{Command: "terragrunt init", Dir: dir}
	}
	return r, nil
}

// resolveModule sets r.module from terraform.source. It is empty for a remote module that is not in the cache.
func (r *rootModule) resolveModule(config *renderedUnit) {
	address, _, _ := strings.Cut(strings.TrimPrefix(config.Terraform.Value.Source, "file://"), "?")
	_, withoutScheme, remote := strings.Cut(address, "://")
	_, subdirectory, _ := strings.Cut(cmp.Or(withoutScheme, address), "//")
	cached := findCachedModule(r.dir, cmp.Or(os.Getenv("TG_DOWNLOAD_DIR"), config.DownloadDir.Value, unitCache), subdirectory)
	r.module, r.workDir = matchPathStyle(r.dir, resolvePath(r.dir, address)), cmp.Or(cached, r.dir)
	if address == "" {
		r.module = r.dir
	}
	if remote || !strings.HasPrefix(address, ".") && !filepath.IsAbs(address) && !isDir(r.module) {
		r.module, r.unit.Downloaded = cached, true
	}
}

// listFiles lists the unit's configuration file, and then the files that set its inputs, deepest first.
func (config *renderedUnit) listFiles(dir string) []string {
	unitPath := getUnitFile(dir)
	var included []string
	for _, input := range config.Inputs {
		if file := input.Metadata.File; file != "" && makeAbsolute(resolvePath(dir, file)) != makeAbsolute(unitPath) {
			included = append(included, matchPathStyle(dir, resolvePath(dir, file)))
		}
	}
	slices.SortFunc(included, func(a, b string) int {
		return cmp.Or(cmp.Compare(len(filepath.Dir(makeAbsolute(b))), len(filepath.Dir(makeAbsolute(a)))), cmp.Compare(a, b))
	})
	return append([]string{unitPath}, slices.Compact(included)...)
}

// selectInputs omits the inputs for which Terragrunt may have printed a placeholder.
func (config *renderedUnit) selectInputs(taint terragrunt.Taint) map[string]jsontext.Value {
	inputs := map[string]jsontext.Value{}
	for name, input := range config.Inputs {
		if !taint.Member(name).IsTainted() && input.Value != nil && input.Value.Kind() != 'n' {
			inputs[name] = input.Value
		}
	}
	return inputs
}

// listVarFiles lists the files that override a unit's inputs: those that Terragrunt copies to the module, and those that it passes as arguments.
func (config *renderedUnit) listVarFiles(r *rootModule) (files []string) {
	if r.module != r.dir {
		files = []string{"terraform.tfvars", "terraform.tfvars.json"}
		automatic, _ := fs.Glob(os.DirFS(r.dir), "*.auto.tfvars*") // the pattern is valid
		files = append(files, automatic...)
	}
	extra := config.Terraform.Value.ExtraArguments
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		if slices.Contains(extra[name].Commands, "apply") {
			files = slices.Concat(files, extra[name].Required, extra[name].Optional)
		}
	}
	for i, file := range files {
		files[i] = matchPathStyle(r.dir, resolvePath(r.dir, file))
	}
	return slices.DeleteFunc(files, func(file string) bool { return !pathExists(file) })
}

// findPlanUnit returns the directory of the unit that created a saved plan, or "".
func (o *Opener) findPlanUnit(spec Spec) string {
	dir := filepath.Dir(spec.Path)
	if before, _, cached := strings.Cut(makeAbsolute(dir), unitCache); cached {
		dir = matchPathStyle(dir, before)
	}
	candidates := []string{dir, "."}
	if spec.Source != "" {
		candidates = []string{spec.Source}
	}
	for _, candidate := range candidates {
		if pathExists(getDataDir(candidate)) { // Terraform itself runs there
			break
		}
		if isUnit(candidate) {
			return candidate
		}
	}
	return ""
}
