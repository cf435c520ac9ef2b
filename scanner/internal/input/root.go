package input

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl"
	"ecsaudit/scanner/internal/hcl/terragrunt"
	"ecsaudit/scanner/internal/resource"
)

const (
	defaultWorkspace = "default"
	stateFile        = "terraform.tfstate"
	workspacesDir    = "terraform.tfstate.d"
	workspaceFile    = "environment"
)

// rootModule is a root module, or a Terragrunt unit.
type rootModule struct {
	// dir is the name of the root, module has the HCL, and Terraform runs in workDir. The three differ only for a unit.
	dir, module, workDir string
	backend              backend
	// discovered is true if a search found the root, and false if the user named it.
	discovered bool
	// shared is true if other roots have the same state. The state is then named by its address, and read without HCL.
	shared bool

	unit *terragrunt.Unit
	// listVarFiles are the variable files of a unit.
	varFiles []string
	// generatesECS is true if a unit generates HCL that may declare ECS resources.
	generatesECS bool
}

// newModuleRoot describes a directory in which Terraform runs without Terragrunt.
func (o *Opener) newModuleRoot(dir string) *rootModule {
	return &rootModule{dir: dir, module: dir, workDir: dir, backend: resolveBackend(o.hcl.Settings(dir).Backend, dir)}
}

// hasState reports whether the directory has a recorded backend or a local state.
func (r *rootModule) hasState() bool { return r.backend.initialised || len(r.listLocalStates()) > 0 }

// isRootModule reports whether r has a backend, a provider block or a state.
func (o *Opener) isRootModule(r *rootModule) bool {
	return r.backend.Type != "" || o.hcl.Settings(r.module).HasProvider || r.hasState()
}

func (o *Opener) mayDeclareECS(r *rootModule) bool {
	if r.generatesECS || r.unit != nil && r.unit.Downloaded {
		return true
	}
	mayDeclare := func(dir string) bool {
		return hcl.MayDeclareECS(hcl.Options{Dir: dir, WorkDir: r.workDir, DataDir: getDataDir(r.workDir), Cache: &o.hcl})
	}
	// Terragrunt copies a unit's own files over its module.
	return mayDeclare(r.module) || r.dir != r.module && o.hcl.HasFiles(r.dir) && mayDeclare(r.dir)
}

// getSourceLocation returns the location of the HCL of one workspace of r.
func (o *Opener) getSourceLocation(r *rootModule, workspace string) sourceLocation {
	if r.shared {
		return sourceLocation{workspace: workspace}
	}
	hasHCL := r.unit != nil || o.hcl.HasFiles(r.module)
	return sourceLocation{dir: r.module, workDir: r.workDir, explicit: hasHCL, ownsState: hasHCL, workspace: workspace, unit: r.unit, varFiles: r.varFiles}
}

func (r *rootModule) newInput(workspace string) *resource.Input {
	if r.shared {
		return &resource.Input{Name: r.formatName(workspace)}
	}
	return &resource.Input{Name: r.formatName(workspace), Root: r.dir}
}

func (r *rootModule) formatName(workspace string) string {
	if r.shared {
		return r.getStateAddress(workspace)
	}
	if workspace == defaultWorkspace {
		return r.dir
	}
	return r.dir + " (workspace " + workspace + ")"
}

// getRequestedWorkspace returns the only workspace to read, or "" to read all. A fresh clone has no selected workspace, so a search that read only the
// selected one would silently skip the others.
func (r *rootModule) getRequestedWorkspace() string {
	if override := os.Getenv("TF_WORKSPACE"); override != "" || r.discovered {
		return override
	}
	return readSelectedWorkspace(r.workDir)
}

func readSelectedWorkspace(dir string) string {
	name, _ := text.ReadFile(filepath.Join(getDataDir(dir), workspaceFile), 1<<20) // the default workspace has no file
	return cmp.Or(strings.TrimSpace(string(name)), defaultWorkspace)
}

// listLocalWorkspaces lists the workspaces that a local backend would have.
func (r *rootModule) listLocalWorkspaces() []string {
	workspaces := []string{defaultWorkspace}
	entries, _ := os.ReadDir(r.backend.getLocalWorkspacesDir(r.workDir)) // the directory exists only if there is a second workspace
	for _, entry := range entries {
		if entry.IsDir() {
			workspaces = append(workspaces, entry.Name())
		}
	}
	return workspaces
}

// listLocalStates lists the state files that exist on disk.
func (r *rootModule) listLocalStates() (files []string) {
	for _, workspace := range r.listLocalWorkspaces() {
		files = append(files, r.backend.getLocalStatePath(r.workDir, workspace))
	}
	return slices.DeleteFunc(files, func(file string) bool { return !pathExists(file) })
}
