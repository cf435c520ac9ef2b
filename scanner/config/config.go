// Package config reads .ecsaudit.yaml. The comments on its types become the file's JSON schema.
package config

// Version is the version of the file's format.
const Version = 1

// DefaultPath, or the same name with the extension .yml, is the file that Load searches for if no path is given.
const (
	DefaultPath        = ".ecsaudit.yaml"
	shortExtensionPath = ".ecsaudit.yml"
)

// Off is the level of a rule that does not run.
const Off = "off"

// File is the configuration. Paths in it are relative to the file.
type File struct {
	// The version of this file's format.
	Version int `yaml:"version" jsonschema:"enum=1"`
	// What to audit when the command line names no input.
	Inputs []Input `yaml:"inputs,omitempty"`
	// Roles to assume, one for each account other than the credentials' own.
	Accounts []Account `yaml:"accounts,omitempty"`
	// The regions that --sweep looks in, unless --region is given.
	Regions []string `yaml:"regions,omitempty"`
	// Packs of rules to add.
	Packs []string `yaml:"packs,omitempty"`
	// Directories of your own Rego rules.
	Policies []string `yaml:"policies,omitempty"`
	// A level for each rule id: error, warning, note or off.
	Levels map[string]string `yaml:"levels,omitempty"`
	// The task definition fields that CI owns, besides the images.
	CIOwns []Ownership `yaml:"ci_owns,omitempty"`
	// Additions to the built-in classification of image tags.
	Tags Tags `yaml:"tags,omitempty"`
	// Findings that you accept.
	Waivers []Waiver `yaml:"waivers,omitempty"`

	// Path is where the file was read from; empty when there is none.
	Path string `yaml:"-"`
}

// Input is one state, plan, directory, glob or S3 location.
type Input struct {
	// Anything that the command line takes as an input.
	Path string `yaml:"path"`
	// Its root module's directory.
	Source string `yaml:"source,omitempty"`
}

// Account is access to one account.
type Account struct {
	// The role to assume.
	RoleARN string `yaml:"role_arn"`
	// The external id that the role's trust policy asks for.
	ExternalID string `yaml:"external_id,omitempty"`
}

// Ownership says what CI may change in some services' task definitions.
type Ownership struct {
	Scope `yaml:",inline"`
	// Field paths as findings show them, such as containers.*.environment.GIT_SHA. A path covers all
	// below it, so * is everything. Leave it out to say that CI owns only the images.
	Fields []string `yaml:"fields,omitempty"`
}

// Tags holds patterns of image tags, in which * matches anything.
type Tags struct {
	// Tags that get pushed again, although they look like one build.
	Floating []string `yaml:"floating,omitempty"`
	// Tags that name one build, although they do not look like it.
	Fixed []string `yaml:"fixed,omitempty"`
}

// Waiver suppresses findings and skipped checks.
type Waiver struct {
	// The rule's id, or another tool's id for it.
	Rule  string `yaml:"rule"`
	Scope `yaml:",inline"`
	// A container's name. The waiver then covers only findings that are about no other container.
	Container string `yaml:"container,omitempty"`
	// Why this is acceptable.
	Reason string `yaml:"reason"`
	// The person or team that is responsible for it.
	Owner string `yaml:"owner,omitempty"`
	// The last day on which the waiver holds, as YYYY-MM-DD in UTC.
	Expires string `yaml:"expires,omitempty" jsonschema:"format=date"`
}
