package config

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Scope selects resources. Every key that is set must match, and * matches anything.
type Scope struct {
	// The address that findings show.
	Resource string `yaml:"resource,omitempty"`
	// The name, cluster/name, ARN or address of a service or a scheduled task.
	Service string `yaml:"service,omitempty"`
	// An AWS account id.
	Account string `yaml:"account,omitempty"`
	// An AWS region.
	Region string `yaml:"region,omitempty"`
	// An input, or a directory or S3 prefix that holds inputs.
	Input string `yaml:"input,omitempty"`
}

// Target holds the values of a resource that a Scope is matched against. They may be sensitive.
type Target struct {
	Resource, Account, Region string
	// Service lists the names of a service or a scheduled task; nil for any other resource.
	Service []string
	// Input lists the names of the resource's input; nil if no input manages it.
	Input []string
}

// Matches reports whether every key of the scope matches target. Only * matches an unknown value.
func (s Scope) Matches(target *Target) bool {
	matches := func(pattern string, names ...string) bool {
		return pattern == "" || slices.ContainsFunc(names, func(name string) bool { return Match(pattern, name) })
	}
	if !matches(s.Resource, target.Resource) || !matches(s.Account, target.Account) || !matches(s.Region, target.Region) || !matches(s.Service, target.Service...) {
		return false
	}
	input := strings.TrimSuffix(s.Input, "/")
	if input != "" && !strings.Contains(input, "://") {
		input = path.Clean(input)
	}
	return s.Input == "" || matches(cmp.Or(input, "/"), target.Input...) || matches(input+"/*", target.Input...)
}

// ExactAddress returns the scope's address if that is its only key and has no wildcard, and otherwise "".
func (s Scope) ExactAddress() string {
	address := cmp.Or(s.Resource, s.Service)
	if s.Account+s.Region+s.Input != "" || s.Service != "" && s.Service != address || strings.Contains(address, "*") {
		return ""
	}
	return address
}
