// Package scanner runs an audit: it reads and links the inputs, loads live data from AWS, runs the checks, and
// evaluates the policies. Each stage is a package under internal, and scan.go calls them in order.
package scanner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/config"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/input"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// RuleOptions choose the rules, together with the configuration file.
type RuleOptions struct {
	Config    *config.File
	Packs     []string
	SkipRules []string
	Policies  []string
}

// Options describe one audit.
type Options struct {
	RuleOptions
	Inputs []string
	Source string
	// VarFiles hold the variables that the states were applied with.
	VarFiles []string
	Stdin    io.Reader
	// Services are patterns. If there are any, only the workloads that match one are audited.
	Services []string

	Offline  bool
	Snapshot string
	Record   string
	Sweep    bool
	Profile  string
	Regions  []string
	Roles    []string

	Baseline      string
	NoWaivers     bool
	FailOn        result.Level
	FailOnSkipped bool
	Category      string
	// ResolveScopes asks AWS for the account of a first plan that names none, for Report.InputScopes.
	ResolveScopes bool

	// CheckInputs, if it is set, is called with the files that the inputs resolve to, before they are read. Its error ends the audit.
	CheckInputs func(files []string) error

	// OnAWSRead is called when the reading of AWS begins, with a function that counts finished calls.
	// What it returns is called when the reading ends.
	OnAWSRead func(calls func() int64) (done func())

	// isDiagnosis is true for Why.
	isDiagnosis bool
	// displayedFacts are the facts that the command shows, whichever rules are enabled.
	displayedFacts []model.Fact
}

func (o *Options) validate() error {
	switch {
	case o.Offline && o.Snapshot != "":
		return errors.New("--snapshot already makes no AWS call, and checks more; remove --offline")
	case o.Record != "" && (o.Offline || o.Snapshot != ""):
		return errors.New("--record saves what is read from AWS, so you cannot use it with --offline or --snapshot")
	case o.Sweep && o.Offline:
		return errors.New("--sweep looks for services in AWS, so you cannot use it with --offline")
	}
	if slices.Contains(o.Services, "") {
		return errors.New("a service's name cannot be empty; give a name, cluster/name, an ARN or an address")
	}
	if o.Source != "" {
		if info, err := os.Stat(o.Source); err != nil || !info.IsDir() {
			return fmt.Errorf("--source %s is not a directory; give the directory of the root module", o.Source)
		}
	}
	for _, file := range o.VarFiles {
		info, err := os.Stat(file)
		if err != nil {
			return fmt.Errorf("--var-file %s cannot be read: %w; give its path from the working directory", file, text.UnwrapPathError(err))
		}
		if !info.Mode().IsRegular() { // a pipe would serve only the first input
			return fmt.Errorf("--var-file %s is not a regular file; name a .tfvars or .tfvars.json file", file)
		}
	}
	return nil
}

// InputSpecs returns the inputs: those on the command line, or else those in the configuration, or else the working directory.
func (o *Options) InputSpecs() []input.Spec {
	var specs []input.Spec
	for _, path := range o.Inputs {
		specs = append(specs, input.Spec{Path: path})
	}
	for _, configuredInput := range o.Config.Inputs {
		if len(o.Inputs) == 0 {
			specs = append(specs, input.Spec{Path: configuredInput.Path, Source: configuredInput.Source})
		}
	}
	if len(specs) == 0 && !o.Sweep {
		specs = []input.Spec{{Path: "."}}
	}
	for i := range specs {
		if specs[i].Source == "" {
			specs[i].Source = o.Source
		}
		specs[i].VarFiles = o.VarFiles
	}
	return specs
}

// withoutUnmanagedRule returns a copy of the options. Without an input it disables service-unmanaged, which would report every service.
func (o *Options) withoutUnmanagedRule() *Options {
	copied := *o
	if len(o.InputSpecs()) == 0 {
		copied.SkipRules = append(slices.Clone(o.SkipRules), "service-unmanaged")
	}
	return &copied
}

// AllRoles returns the roles of the command line and of the configuration.
func (o *Options) AllRoles() []awsclient.Role {
	var roles []awsclient.Role
	for _, account := range o.Config.Accounts {
		roles = append(roles, awsclient.Role{ARN: account.RoleARN, ExternalID: account.ExternalID})
	}
	for _, role := range o.Roles {
		roles = append(roles, awsclient.Role{ARN: role})
	}
	return roles
}

func (o *Options) effectiveRegions() []string {
	if len(o.Regions) > 0 {
		return o.Regions
	}
	return o.Config.Regions
}

func (o *Options) mode() string {
	switch {
	case o.Offline:
		return result.ModeOffline
	case o.Snapshot != "":
		return result.ModeSnapshot
	}
	return result.ModeLive
}
