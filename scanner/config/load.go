package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/result"
)

// MaxBytes is the limit on the file.
const MaxBytes = 4 << 20

var accountPattern = regexp.MustCompile(`^(|\d{12}|\d*\*[\d*]*)$`)

// Load reads the named file or, given no name, the nearest default one, if there is any.
func Load(path string) (file *File, err error) {
	if path == "" {
		path, err = findFile()
	}
	if err != nil {
		return nil, err
	}
	if path == "" {
		return &File{Version: Version}, nil
	}
	file = &File{Path: path}
	content, err := text.ReadFile(path, MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file.Path, err)
	}
	if err := file.parse(content); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	file.resolvePaths()
	return file, nil
}

func (f *File) parse(content []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	err := decoder.Decode(f)
	switch {
	case f.Version > Version: // takes precedence over errors about keys that only the newer version has
		return fmt.Errorf("it is of version %d, and this ecsaudit reads version %d; upgrade ecsaudit", f.Version, Version)
	case err != nil && !errors.Is(err, io.EOF):
		return translateYAMLError(err)
	case f.Version != Version:
		return fmt.Errorf("it needs the line `version: %d`", Version)
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return errors.New("it has a second YAML document, which would be ignored; remove the `---`")
	}
	return f.validate()
}

// translateYAMLError replaces the Go type names in the YAML library's error messages.
func translateYAMLError(err error) error {
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n  ")
	message = regexp.MustCompile(`field (.+) not found in type \S+`).ReplaceAllString(message, `unknown key "$1"`)
	message = regexp.MustCompile(`cannot unmarshal .* into \[\]\S+`).ReplaceAllString(message, "this must be a list")
	message = regexp.MustCompile(`cannot unmarshal .* into (config\.|map)\S+`).ReplaceAllString(message, "this must be a mapping")
	message = regexp.MustCompile(`cannot unmarshal .* into \S+`).ReplaceAllString(message, "this must be a single value of the right type")
	return fmt.Errorf("%s; see docs/configuration.md", strings.ReplaceAll(message, "\n  ", "; "))
}

func (f *File) validate() error {
	var problems []error
	require := func(list string, index int, key, value string) {
		if strings.TrimSpace(value) == "" {
			problems = append(problems, fmt.Errorf("entry %d of %s needs a %s", index+1, list, key))
		}
	}
	requireScope := func(list string, index int, scope Scope, container string) {
		require(list, index, "resource, service, account, region or input", scope.Resource+scope.Service+scope.Account+scope.Region+scope.Input+container)
		if !accountPattern.MatchString(scope.Account) {
			problems = append(problems, fmt.Errorf("entry %d of %s has the account %q; write its id of 12 digits", index+1, list, scope.Account))
		}
	}
	for i, input := range f.Inputs {
		require("inputs", i, "path", input.Path)
	}
	for i, account := range f.Accounts {
		require("accounts", i, "role_arn", account.RoleARN)
	}
	for i, ownership := range f.CIOwns {
		requireScope("ci_owns", i, ownership.Scope, "")
	}
	for i, waiver := range f.Waivers {
		require("waivers", i, "rule", waiver.Rule)
		requireScope("waivers", i, waiver.Scope, waiver.Container)
		require("waivers", i, "reason", waiver.Reason)
		if _, err := time.Parse(time.DateOnly, waiver.Expires); waiver.Expires != "" && err != nil {
			problems = append(problems, fmt.Errorf("entry %d of waivers expires on %q; write the date as YYYY-MM-DD", i+1, waiver.Expires))
		}
	}
	for rule, level := range f.Levels {
		if _, err := result.ParseLevel(level); err != nil && level != Off {
			return fmt.Errorf("levels gives %s the level %q; use error, warning, note or off", rule, level)
		}
	}
	return cmp.Or(problems...)
}

func (f *File) resolvePaths() {
	resolve := func(path *string) {
		if *path != "" && *path != "-" && !filepath.IsAbs(*path) && !strings.Contains(*path, "://") {
			*path = filepath.Join(filepath.Dir(f.Path), filepath.FromSlash(*path))
		}
	}
	for i := range f.Inputs {
		resolve(&f.Inputs[i].Path)
		resolve(&f.Inputs[i].Source)
	}
	for i := range f.Policies {
		resolve(&f.Policies[i])
	}
}
