package input

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/syntax"
)

const (
	keyPrefixArgument = "workspace_key_prefix"
	// workspaceTagsArgument is set if a cloud block selects its workspaces by tags.
	workspaceTagsArgument = "workspaces.tags"
)

// locationArguments are the arguments of the s3 and local backends that determine the location of a state.
var locationArguments = []string{"bucket", "key", keyPrefixArgument, "path", "workspace_dir"}

// backend is the state storage configuration of a root module.
type backend struct {
	syntax.Backend
	// initialised is true when Terraform has recorded a backend in the directory.
	initialised bool
	// hasConflict is true if that record differs from the HCL, in which case only Terraform can locate the state.
	hasConflict bool
}

// convertBackend converts the config that Terraform records or that Terragrunt renders.
func convertBackend(backendType string, config map[string]jsontext.Value) syntax.Backend {
	arguments := map[string]string{}
	for name, raw := range config {
		value := syntax.NonLiteral
		if raw.Kind() == '"' {
			_ = json.Unmarshal(raw, &value) // it is a string
		}
		if raw.Kind() != 'n' && (value != "" || name == keyPrefixArgument) {
			arguments[name] = value
		}
		var nested struct {
			Tags jsontext.Value `json:"tags"`
		}
		if name == "workspaces" && json.Unmarshal(raw, &nested) == nil && len(nested.Tags) > 0 && nested.Tags.Kind() != 'n' {
			arguments[workspaceTagsArgument] = syntax.NonLiteral
		}
	}
	return syntax.Backend{Type: backendType, Arguments: arguments}
}

// readRecordedBackend reads the backend that `init` recorded in dir, which includes the values of -backend-config.
func readRecordedBackend(dir string) (recorded syntax.Backend, initialised bool) {
	var settings struct {
		Backend *struct {
			Type   string                    `json:"type"`
			Config map[string]jsontext.Value `json:"config"`
		} `json:"backend"`
		Store *struct{} `json:"state_store"`
	}
	content, err := text.ReadFile(filepath.Join(getDataDir(dir), stateFile), syntax.MaxJSONBytes)
	if err != nil || json.Unmarshal(content, &settings) != nil {
		return recorded, false
	}
	if settings.Backend == nil {
		return recorded, settings.Store != nil
	}
	return convertBackend(settings.Backend.Type, settings.Backend.Config), true
}

// mergeBackends returns override, with the remaining arguments of base if both have the same type.
func mergeBackends(base, override syntax.Backend) syntax.Backend {
	if override.Type == "" {
		return base
	}
	arguments := map[string]string{}
	if base.Type == override.Type {
		maps.Copy(arguments, base.Arguments)
	}
	maps.Copy(arguments, override.Arguments)
	return syntax.Backend{Type: override.Type, Arguments: arguments}
}

// resolveBackend merges a backend block with the record in dir, the directory in which Terraform runs.
func resolveBackend(block syntax.Backend, dir string) backend {
	recorded, initialised := readRecordedBackend(dir)
	if !initialised {
		return backend{Backend: block}
	}
	_, isComplete := backend{Backend: block}.getS3Location()
	hasMoved := slices.ContainsFunc(locationArguments, func(name string) bool {
		configured, set := block.Arguments[name]
		return set && configured != syntax.NonLiteral && configured != recorded.Arguments[name]
	})
	return backend{mergeBackends(block, recorded), true, block.Type != recorded.Type || hasMoved && (isComplete || block.Type == "local")}
}

// isResolved reports whether all of locationArguments are known.
func (b backend) isResolved() bool {
	return !b.hasConflict && !slices.ContainsFunc(locationArguments, func(name string) bool { return b.Arguments[name] == syntax.NonLiteral })
}

func (b backend) isLocal() bool {
	return b.isResolved() && (b.Type == "local" || b.Type == "" && !b.initialised)
}

func (b backend) hasAnyArgument(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return b.Arguments[name] != "" })
}

// hasEndpoints reports whether the HCL makes Terraform send requests or credentials to a custom address.
func (b backend) hasEndpoints() bool {
	return b.Type == "s3" && b.hasAnyArgument("endpoints", "endpoint", "sts_endpoint", "iam_endpoint", "dynamodb_endpoint",
		"http_proxy", "https_proxy", "ec2_metadata_service_endpoint")
}

// hasCredentials reports whether the backend overrides the default AWS credential chain.
func (b backend) hasCredentials() bool {
	return b.hasAnyArgument("profile", "role_arn", "assume_role", "assume_role_with_web_identity", "access_key", "sse_customer_key",
		"shared_credentials_file", "shared_credentials_files", "shared_config_files")
}

// mayCreateOnPull reports whether `state pull` could create a workspace although `workspace list` printed it.
// listsWorkspaces is false if that command is not supported.
func (b backend) mayCreateOnPull(workspace string, listsWorkspaces bool) bool {
	switch b.Type {
	case "", "local", "s3", "http", "consul", "pg", "oss", "cos", "oci": // these never create the default workspace
		return false
	case "remote": // with workspaces.name there is no list; with workspaces.prefix it comes from the server
		return !listsWorkspaces
	case "cloud": // with workspaces.name or TF_WORKSPACE, the name is printed without a request to the server
		return !b.hasAnyArgument(workspaceTagsArgument)
	}
	// kubernetes, gcs and azurerm always list the default workspace, and store a blank state if it has none.
	return workspace == defaultWorkspace
}

// Location identifies the objects in which an S3 backend stores the states of its workspaces.
type Location struct {
	Bucket, Key string
	// WorkspacePrefix is the key prefix of all workspaces except the default.
	WorkspacePrefix string
	region          string
}

// getS3Location returns the location, and true if the backend is S3 and the location is completely known.
func (b backend) getS3Location() (Location, bool) {
	location := Location{Bucket: b.Arguments["bucket"], Key: b.Arguments["key"], WorkspacePrefix: workspacePrefix}
	if prefix, set := b.Arguments[keyPrefixArgument]; set && prefix == "" {
		location.WorkspacePrefix = ""
	} else if set {
		location.WorkspacePrefix = path.Clean(prefix) + "/"
	}
	if region := b.Arguments["region"]; region != syntax.NonLiteral {
		location.region = region
	}
	return location, b.Type == "s3" && b.isResolved() && location.Bucket != "" && location.Key != ""
}

func (l Location) formatStateKey(workspace string) string {
	if workspace == defaultWorkspace {
		return l.Key
	}
	return l.WorkspacePrefix + workspace + "/" + l.Key
}

// parseWorkspace returns the workspace whose state is at key, and whether there is one.
func (l Location) parseWorkspace(stateKey string) (string, bool) {
	if stateKey == l.Key {
		return defaultWorkspace, true
	}
	workspace, _, _ := strings.Cut(strings.TrimPrefix(stateKey, l.WorkspacePrefix), "/")
	return workspace, workspace != "" && stateKey == l.formatStateKey(workspace)
}

// getLocalStatePath returns the state file of workspace, for a local backend that runs in dir.
func (b backend) getLocalStatePath(dir, workspace string) string {
	if workspace == defaultWorkspace {
		return resolvePath(dir, cmp.Or(b.Arguments["path"], stateFile))
	}
	return filepath.Join(b.getLocalWorkspacesDir(dir), workspace, stateFile)
}

func (b backend) getLocalWorkspacesDir(dir string) string {
	return resolvePath(dir, cmp.Or(b.Arguments["workspace_dir"], workspacesDir))
}
